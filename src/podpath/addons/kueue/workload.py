"""What Kueue queues: a Workload, its sets of like pods, and the quota that it holds once admitted.

A Workload goes by the key of what it stands for: a Job, a StatefulSet, a pod or an operator's resource. A pod group,
and a Workload object with any other owner, go by a key of the Workload kind.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from podpath.addons.kueue.names import CLUSTER_QUEUE
from podpath.addons.kueue.objects import Slot
from podpath.engine.state.pod import Source
from podpath.engine.state.reason import Doubt, Reason
from podpath.engine.state.store import Store, Table
from podpath.kube.objects import Key, Labels, Obj

MAIN = "main"
EVERY_QUEUE = Key("", "", "every queue")


class PodSetReason(Reason, frozen=True, kw_only=True):
    """Why one pod set of a Workload gets no flavor or no nodes."""

    pod_set: int
    """Its index."""


@dataclass(frozen=True)
class PodSet:
    """`spec` and `annotations` are the pod's before Kueue adds anything."""

    name: str
    count: int
    spec: Obj
    annotations: Labels = field(default_factory=dict)
    min_count: int | None = None
    """Set if fewer pods will do."""
    source: Source | None = field(default=None, compare=False)


class Submission(NamedTuple):
    """What an object asks of Kueue."""

    metadata: Obj
    """Taken from the object that carries Kueue's labels."""
    pod_sets: tuple[PodSet, ...]
    running: bool = False
    """Whether it is running already, as a workload in existing state may be."""


class Domain(NamedTuple):
    """The lowest level of a topology, by its node labels, and how many pods go there."""

    labels: tuple[tuple[str, str], ...]
    pods: int


class Placement(NamedTuple):
    """What one pod set was given."""

    name: str
    pods: int
    requests: Mapping[str, int]
    """The requests of one pod."""
    flavors: Mapping[str, str]
    """The flavor of each resource."""
    domains: tuple[Domain, ...] = ()


@dataclass(frozen=True)
class Reservation:
    cluster_queue: str | None
    """None if it rests on queue objects that were not given, and so is counted against nothing."""
    placements: tuple[Placement, ...]
    time: int
    unanswered: tuple[str, ...] = ()
    """The admission checks that have yet to pass."""
    assumed: tuple[Key, ...] = ()
    doubts: tuple[Doubt, ...] = ()

    @cached_property
    def usage(self) -> Mapping[Slot, int]:
        return usage_of(self.placements)

    @property
    def flavors(self) -> list[str]:
        return sorted({flavor for each in self.placements for flavor in each.flavors.values()})


@dataclass(frozen=True)
class Workload:
    key: Key
    submission: Submission
    queue: str
    priority: int
    created: int
    assumed: tuple[Key, ...] = ()
    """Its priority class, if that was not given."""
    reservation: Reservation | None = None
    evictions: tuple[str, ...] = ()
    """Kueue's one-word reasons."""
    evicted_by: Key | None = None
    message: str | None = None
    """What Kueue last said of it, unless it is admitted."""
    replaces: Key | None = None
    """For a slice, which asks for more pods of an elastic job: that job."""

    @property
    def pod_sets(self) -> tuple[PodSet, ...]:
        return self.submission.pod_sets

    @property
    def admitted(self) -> bool:
        return self.reservation is not None and not self.reservation.unanswered

    @property
    def rank(self) -> tuple[int, int]:
        """The sort key that puts the head of the queue first."""
        return -self.priority, self.created

    @property
    def dispensability(self) -> tuple[int, int]:
        """The sort key of victims: lowest priority first, then the most recently admitted."""
        return self.priority, -(self.reservation.time if self.reservation else 0)


class Unqueued(NamedTuple):
    submission: Submission
    reason: Reason


WORKLOADS: Table[Key, Workload] = Table("Kueue's Workloads")
UNQUEUED: Table[Key, Unqueued] = Table("what Kueue holds back without making a Workload for it")
WAITING: Table[Key, bool] = Table("the Workloads that hold no quota")
TO_TRY: Table[Key, bool] = Table("waiting Workloads that have not been tried since room was last made")
QUEUES_TO_RETRY: Table[Key, bool] = Table("queues whose waiting Workloads are due another try")
USAGE: Table[str, Counter[Slot]] = Table("the quota that each ClusterQueue's Workloads hold")


def usage_of(placements: tuple[Placement, ...]) -> Counter[Slot]:
    usage: Counter[Slot] = Counter()
    for each in placements:
        for resource, flavor in each.flavors.items():
            usage[Slot(flavor, resource)] += each.pods * (1 if resource == "pods" else each.requests.get(resource, 0))
    return usage


def keep(store: Store, workload: Workload) -> None:
    """Stores a Workload, and updates the tables that are derived from it."""
    old = store.read(WORKLOADS).get(workload.key)
    store.set(WORKLOADS, workload.key, workload)
    for table in (WAITING, TO_TRY):
        if workload.reservation:
            store.unset(table, workload.key)
        else:
            store.set(table, workload.key, True)
    if (held := old.reservation if old else None) is not workload.reservation:
        _charge(store, held, -1)
        _charge(store, workload.reservation, 1)


def forget(store: Store, key: Key) -> None:
    if old := store.read(WORKLOADS).get(key):
        for table in (WAITING, TO_TRY):
            store.unset(table, key)
        store.unset(WORKLOADS, key)
        _charge(store, old.reservation, -1)


def _charge(store: Store, reservation: Reservation | None, times: int) -> None:
    if reservation and reservation.cluster_queue:
        usage = Counter(store.read(USAGE).get(reservation.cluster_queue))
        usage.update({slot: amount * times for slot, amount in reservation.usage.items()})
        store.set(USAGE, reservation.cluster_queue, usage)
        if times < 0:
            store.set(QUEUES_TO_RETRY, Key(CLUSTER_QUEUE, "", reservation.cluster_queue), True)
