"""The part by which an add-on says that some pods are bound together or not at all."""

from collections.abc import Callable, Mapping

import msgspec

from podpath.engine.state.pod import Shape
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Store
from podpath.kube.objects import FieldPath, Key


class Gang(msgspec.Struct, frozen=True):
    key: Key
    minimum: int
    minimum_at: FieldPath
    by_task: Mapping[str, int] = msgspec.field(default_factory=dict)
    """The least that each task must have, too."""
    held: str = ""
    """Why the scheduler does not try it at all."""


class GangScheduler(msgspec.Struct, frozen=True):
    """It filters and scores nodes as the default scheduler does."""

    name: str
    """The `schedulerName` that it has unless a KubeSchedulerConfiguration says otherwise."""
    group_of: Callable[[Shape], Key | None]
    gang: Callable[[Store, Key], Gang | None]
    message: Callable[[Gang, int, int], str]
    """Its words, given how many pods the gang has and how many of them could be placed."""
    task_of: Callable[[Shape], str] = lambda shape: ""
    preempts: bool = True
    plugin: str = ""
    """Its name in a profile, if it is a plugin of kube-scheduler."""


class GangUnmet(Reason, frozen=True, kw_only=True):
    """`objects` has the group, and `path` leads to its minimum."""

    minimum: int
    members: int
    placeable: int
    held: str
