"""What a controller is: what wakes it, and how it brings one object into line. All its state is in the store."""

from collections.abc import Callable, Iterable
from typing import Literal

import msgspec

from podpath.engine.scheduler.scheduler import Scheduler
from podpath.engine.state.pod import Pod
from podpath.engine.state.store import Change, Store
from podpath.kube.objects import Key, controller_of

PodEvent = Literal["created", "bound", "changed", "removed"]
"""A pod that is created with a node is not "bound" later."""
POD_EVENTS: tuple[PodEvent, ...] = ("created", "bound", "changed", "removed")


class World(msgspec.Struct, frozen=True):
    """What a controller may use. The scheduler is there to be asked about nodes, never to be run."""

    store: Store
    scheduler: Scheduler


class Controller(msgspec.Struct, frozen=True, eq=False):
    reconcile: Callable[[World, Key], None]
    """Called for each key that was woken, also one whose object is gone."""
    kinds: tuple[str, ...] = ()
    """An object of these kinds is woken when it changes, or when an object or pod that it controls does."""
    watches: tuple[str, ...] = ()
    """Kinds whose changes go to `woken_by`; "*" is every kind."""
    woken_by: Callable[[Store, Change], Iterable[Key]] = lambda _, change: (change.key,)
    woken_by_pod: Callable[[Store, Pod | None, Pod | None], Iterable[Key]] | None = None
    """Runs for every pod, so it must be quick."""
    pod_events: tuple[PodEvent, ...] = POD_EVENTS
    """When `woken_by_pod` runs."""
    then: "Controller | None" = None
    """Runs once after a spell of this controller's work, behind whatever else is already waiting."""


def owners_of(change: Change) -> list[Key]:
    _, old, new = change
    versions = (new,) if old and new and old.get("metadata") is new.get("metadata") else (old, new)
    return [owner for obj in versions if obj and (owner := controller_of(obj))]
