"""Queues and operators. Each hook costs nothing, and imports nothing, unless Kueue or an operator runs."""

from collections.abc import Iterable

from podpath.diagnose.cause import Cause
from podpath.diagnose.scene import Scene, Subject
from podpath.engine.operators.known import KINDS
from podpath.engine.queue.names import ADMISSION_GATE, KUEUE, TOPOLOGY_GATE
from podpath.kube.objects import Key


def find(scene: Scene, only: frozenset[Key] | None) -> Iterable[Cause]:
    if KUEUE not in scene.store.settings.operators:
        return ()
    from podpath.diagnose.causes.batch import queued

    return queued.find(scene, only)


def waits_for_kueue(subject: Subject) -> bool:
    """Then it is the Workload that gets the finding, not the gate."""
    if KUEUE not in subject.store.settings.operators or subject.workload not in subject.scene.held_by_kueue:
        return False
    return any(each in (ADMISSION_GATE, TOPOLOGY_GATE) for each in subject.pod.shape.spec.get("schedulingGates", ()))


def in_context(subject: Subject, cause: Cause) -> Cause:
    """Adds what the operator that made the pods, and the queue that admitted them, have to do with their trouble."""
    if subject.workload.kind in KINDS:
        from podpath.diagnose.causes.batch import operated

        cause = operated.in_context(subject, cause)
    if KUEUE in subject.store.settings.operators:
        from podpath.diagnose.causes.batch import admitted

        cause = admitted.in_context(subject, cause)
    return cause
