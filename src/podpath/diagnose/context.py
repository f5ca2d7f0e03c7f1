"""A settled run as the finders see it: who is in trouble, and where each object was written."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

import msgspec

from podpath.diagnose.cause import Mark, name
from podpath.diagnose.written import Written
from podpath.engine.admission import kubectl
from podpath.engine.controllers import daemon_set, job
from podpath.engine.controllers.pod_maker import CREATE_ERRORS, LOOPING
from podpath.engine.loop.outage import HELD
from podpath.engine.loop.simulation import Run
from podpath.engine.loop.waits import Deadlock, deadlocks
from podpath.engine.operators.traced import role_of
from podpath.engine.state.documents import DOCUMENTS, SOURCES
from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Refusal
from podpath.engine.state.removal import DISRUPTED
from podpath.engine.state.store import Store
from podpath.engine.volumes.claims import CLAIM_SOURCES
from podpath.engine.workloads import lineage, workload_of
from podpath.kube.document import Document
from podpath.kube.objects import FieldPath, Key, Obj, dig, kind_of
from podpath.kube.podspec import containers
from podpath.report import QueueRow
from podpath.words import plural

_FROM_STATUS = ("image-pull", "crash-loop", "pod-ended")
"""Troubles outside the model, which only an existing pod's status tells of. No edit could be shown to cure them."""


class Queue(msgspec.Struct, frozen=True):
    """An add-on's part: it holds workloads back until it admits them."""

    held_back: Callable[[Store], Iterable[Key]]
    rows: Callable[[Store], Iterable[QueueRow]] = lambda store: ()
    """For the report's `queue` table."""
    shortages: Callable[["DiagnosisContext", frozenset[Key]], Iterable[tuple[str, str | None]]] = lambda *_: ()
    """What these workloads lack, in a few words, each with the queue's own message."""
    gates: tuple[Obj, ...] = ()
    """The scheduling gates that it sets. The queue explains a pod that waits at one."""
    quota_kinds: tuple[str, ...] = ()
    """Kinds whose objects limit how much may run, however many nodes there are."""


class Subject(msgspec.Struct, frozen=True, dict=True):
    """Pods of one workload that the same thing stops. `pod`, the newest, stands for them."""

    context: "DiagnosisContext"
    workload: Key
    pods: tuple[Pod, ...]

    @property
    def pod(self) -> Pod:
        return self.pods[-1]

    @property
    def store(self) -> Store:
        return self.context.store

    @property
    def title(self) -> str:
        """The workload's name, with the number of these pods if it has others too."""
        if role := role_of(self.pod):
            return f"{plural(len(self.pods), f'{role} pod')} of {name(self.workload)}"
        if self.workload.kind == "Pod" or len(self.pods) == len(self.context.pods_by_workload[self.workload]):
            return name(self.workload)
        return f"{plural(len(self.pods), 'pod')} of {name(self.workload)}"

    @cached_property
    def written(self) -> Written:
        """The pod's template as it was last applied."""
        return self.context.template_of(self.pod)

    @property
    def top(self) -> Written:
        """The workload's own document."""
        return Written(self.written.document)


class DiagnosisContext:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.cluster = run.cluster
        self.store = run.cluster.store
        self.notices: list[str] = []

    @cached_property
    def applied(self) -> dict[Key, Document]:
        """The objects that the steps wrote and that still exist."""
        in_steps = {document for step in self.run.steps for document in step.documents}
        written = self.store.read(DOCUMENTS).items() if in_steps else ()
        return {
            key: each for key, each in written if each in in_steps and (key in self.store.pods or self.store.get(key))
        }

    @cached_property
    def pods_by_workload(self) -> dict[Key, list[Pod]]:
        grouped: dict[Key, list[Pod]] = {}
        for owner in self.store.pods_by_owner.groups():
            pods = list(self.store.pods_by_owner[owner].values())
            grouped.setdefault(workload_of(self.store, pods[0]), []).extend(pods)
        return grouped | {key: [pod] for key, pod in self.store.pods.items() if pod.owner is None}

    @cached_property
    def running(self) -> Counter[Key]:
        return Counter({key: sum(map(has_started, pods)) for key, pods in self.pods_by_workload.items()})

    @cached_property
    def blocked_pods(self) -> list[Pod]:
        return [pod for pod in self.store.pods.values() if pod.blocker and self._is_blocked(pod)]

    @cached_property
    def subjects(self) -> list[Subject]:
        """In the order of their owners, with bare pods last."""
        places: dict[Key | None, int] = {owner: place for place, owner in enumerate(self.store.pods_by_owner.groups())}
        return self.subjects_among(sorted(self.blocked_pods, key=lambda pod: places.get(pod.owner, len(places))))

    def subjects_among(self, blocked: Iterable[Pod]) -> list[Subject]:
        subjects = []
        for workload, pods in by_workload(self.store, blocked).items():
            groups: dict[object, list[Pod]] = {}
            for pod in sorted(pods, key=lambda each: each.created):
                cause = pod.blocker.cause if pod.blocker else None
                trouble = cause and (cause.code, cause.path if pod.node else cause.message)
                groups.setdefault((trouble, role_of(pod)), []).append(pod)
            subjects += [Subject(self, workload, tuple(group)) for group in reversed(groups.values())]
        return subjects

    @cached_property
    def troubled(self) -> set[Key]:
        """The workloads and documents that do not get what they ask for. A remedy must take its target off this."""
        return {key for source in TROUBLES for key in source(self)}

    @cached_property
    def deadlocks(self) -> list[Deadlock]:
        return deadlocks(self.run.steps, [each.store for each in self.run.states])

    @cached_property
    def queues(self) -> tuple[Queue, ...]:
        return self.store.settings.addons.parts(Queue)

    @cached_property
    def held_back(self) -> set[Key]:
        """The workloads that a queue does not let start."""
        return {key for queue in self.queues for key in queue.held_back(self.store)}

    @cached_property
    def refused_keys(self) -> set[Key]:
        return {self.key_of(each.document) for each in self.cluster.refused}

    def key_of(self, document: Document) -> Key:
        return key_of_document(self.store, document)

    def written(self, key: Key) -> Written | None:
        """Where an object is written: its own document, or for a claim that a controller made, its template."""
        if document := self.store.read(DOCUMENTS).get(key):
            return Written(document)
        source = self.store.read(CLAIM_SOURCES).get(key)
        return Written(*source) if source else None

    def marks(self, key: Key, path: FieldPath, label: str) -> tuple[Mark, ...]:
        """A mark on another object, if it is written anywhere."""
        written = self.written(key)
        return (written.mark(path, label),) if written else ()

    def template_of(self, pod: Pod) -> Written:
        source = self.store.read(SOURCES).get(workload_of(self.store, pod)) or pod.shape.source
        held = {"spec": pod.shape.spec}
        if source is None:
            return Written(Document({"apiVersion": "v1", "kind": "Pod", **held}))
        return Written(*source, held, pod.shape.origins)

    def names(self, kind: str, namespace: str | None = None) -> list[str]:
        return [key.name for key in self.store.all(kind, namespace)]

    def _is_blocked(self, pod: Pod) -> bool:
        if pod.blocker is None or pod.terminating or pod.blocker.cause.code in _FROM_STATUS:
            return False
        return not pod.finished or pod.owner is None or pod.owner in self.store.read(LOOPING)


def key_of_document(store: Store, document: Document) -> Key:
    """Also for a document that the API server cannot place."""
    with suppress(Refusal):
        return kubectl.target(store, document.obj)
    namespace, name = (dig(document.obj, "metadata", field) for field in ("namespace", "name"))
    return Key(kind_of(document.obj), str(namespace or store.settings.namespace), str(name or ""))


def by_workload(store: Store, pods: Iterable[Pod]) -> dict[Key, list[Pod]]:
    grouped: dict[Key, list[Pod]] = {}
    for pod in pods:
        grouped.setdefault(workload_of(store, pod), []).append(pod)
    return grouped


def has_started(pod: Pod) -> bool:
    return pod.phase in ("Running", "Succeeded") and not pod.terminating


def is_placeholder(pod: Pod) -> bool:
    """A pause pod of negative priority that no DaemonSet owns: it exists to be evicted, and may wait."""
    if pod.shape.priority >= 0 or (pod.owner and pod.owner.kind == daemon_set.KIND):
        return False
    images = [container.get("image") or "" for path, container in containers(pod.shape.spec) if path[0] == "containers"]
    return all("pause" in image.rpartition("/")[2] for image in images)


def is_gated(pod: Pod) -> bool:
    return pod.blocker is not None and pod.blocker.cause.code == "gated"


def _blocked(context: DiagnosisContext) -> Iterator[Key]:
    """Cached subjects point back at the context, and would keep a trial's fork alive until Python looks for cycles."""
    subjects = context.subjects_among(context.blocked_pods)
    return (each.workload for each in subjects if not is_placeholder(each.pod) and not is_gated(each.pod))


def _refused(context: DiagnosisContext) -> Iterator[Key]:
    return iter(context.refused_keys)


def _without_pods(context: DiagnosisContext) -> Iterator[Key]:
    jobs = context.store.all("Job")
    failed = [key for key in context.store.read(DISRUPTED) if key in jobs and job.ending(jobs[key]) == "Failed"]
    keys = (*context.store.read(CREATE_ERRORS), *context.store.read(LOOPING), *failed)
    return (lineage(context.store, key)[-1] for key in keys)


def _not_evicted(context: DiagnosisContext) -> Iterator[Key]:
    store = context.store
    return (workload_of(store, store.pods[key]) for key in store.read(HELD) if key in store.pods)


def _queued(context: DiagnosisContext) -> Iterator[Key]:
    return iter(context.held_back)


TROUBLES: tuple[Callable[[DiagnosisContext], Iterator[Key]], ...] = (
    _blocked,
    _refused,
    _without_pods,
    _not_evicted,
    _queued,
    lambda context: (each.key for each in context.deadlocks),
)
