"""The report's rows gathered by workload, which is how people think of them and how every format lists them."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import msgspec

from podpath.render.text import qualified
from podpath.report import Finding, Report, Stage
from podpath.words import plural

Health = Literal["error", "warning", "unknown", "ok"]
WORST_FIRST: tuple[Health, ...] = ("error", "warning", "unknown", "ok")
STARTED = ("Running", "Succeeded")

_STAGE_OF_FATE: dict[str, Stage] = {"Gated": "queue", "Unschedulable": "scheduler"}
_VOLUME_REASONS = ("FailedAttachVolume", "FailedBinding")


class Obstacle(msgspec.Struct, frozen=True):
    """Where Kubernetes stops a workload, and in what words."""

    stage: Stage
    state: str
    message: str | None


class Workload(msgspec.Struct):
    namespace: str
    name: str
    target: str = ""
    fates: Counter[str] = msgspec.field(default_factory=Counter)
    obstacles: Counter[Obstacle] = msgspec.field(default_factory=Counter)
    """How many pods each obstacle stops; 0 for one that comes before there are pods."""
    nodes: set[str] = msgspec.field(default_factory=set)
    findings: list[Finding] = msgspec.field(default_factory=list)
    preempted: int = 0
    never_ready: bool = False

    @property
    def title(self) -> str:
        return qualified(self.namespace, self.name)

    @property
    def started(self) -> int:
        return sum(self.fates[fate] for fate in STARTED)

    @property
    def health(self) -> Health:
        """Findings decide where there are any, since they know a pending placeholder from a failure."""
        if self.findings:
            return min((finding.severity for finding in self.findings), key=WORST_FIRST.index)
        if self.obstacles:
            return "warning" if all(each.stage == "queue" for each in self.obstacles) else "error"
        if self.preempted:
            return "warning"
        return "unknown" if self.fates["Unknown"] else "ok"

    @property
    def excuse(self) -> str:
        """Why none of its findings counts against the change, if that is so."""
        if not self.findings or not all(each.existing or each.accepted for each in self.findings):
            return ""
        return "accepted" if all(each.accepted for each in self.findings) else "already broken"

    @property
    def pods(self) -> str:
        """`2/3`: the pods that start, of those that exist."""
        return f"{self.started:,}/{self.fates.total():,}" if self.fates else "-"

    @property
    def state(self) -> str:
        """`2 Running, 1 Unschedulable`; the count is left out where all pods share one fate."""
        states = Counter({fate: self.fates[fate] for fate in (*STARTED, "Unknown") if self.fates[fate]})
        for obstacle, pods in self.obstacles.items():
            states += Counter({obstacle.state: pods})
        parts = [f"{count:,} {state}" if len(states) > 1 else state for state, count in states.items()]
        parts += dict.fromkeys(each.state for each, pods in self.obstacles.items() if not pods)
        if self.preempted:
            parts.append(f"{plural(self.preempted, 'pod')} preempted")
        if self.never_ready:
            parts.append("never ready")
        state = ", ".join(parts) or "no pods"
        return f"{state} ({self.excuse})" if self.excuse and self.obstacles else state


class _Workloads(dict[tuple[str, str, str], Workload]):
    def __missing__(self, key: tuple[str, str, str]) -> Workload:
        return self.setdefault(key, Workload(*key))


def workloads_of(report: Report) -> list[Workload]:
    """Every workload and refused object of the report, the worst first."""
    found = _Workloads()
    _add_pods(found, report)
    for refused in report.refused:
        name = f"{refused.kind}/{refused.name}" if refused.name else refused.kind
        found[refused.namespace, name, refused.target].obstacles[Obstacle("admission", "refused", refused.message)] = 0
    for error in report.create_errors:
        found[error.namespace, error.workload, error.target].obstacles[
            Obstacle("controller", "cannot create pods", error.message)
        ] = 0
    for queued in report.queue:
        if not queued.admitted:
            found[queued.namespace, queued.workload, queued.target].obstacles[
                Obstacle("queue", "not admitted", queued.message)
            ] = 0
    for victim in report.preempted:
        found[victim.namespace, victim.workload, victim.target].preempted += 1
    _add_findings(found, report)
    return sorted(found.values(), key=_urgency)


def _urgency(workload: Workload) -> tuple[bool, bool, int, str, str]:
    """What the change breaks comes before what was broken already, so that a shortened list still shows it."""
    health = workload.health
    return health == "ok", bool(workload.excuse), WORST_FIRST.index(health), workload.namespace, workload.name


def shortlist(workloads: Sequence[Workload], limit: int | None) -> Sequence[Workload]:
    """All of a short list; of a long one, only the first few that need attention."""
    if limit is None or len(workloads) <= limit:
        return workloads
    return [each for each in workloads[:limit] if each.health != "ok"]


def _add_pods(found: _Workloads, report: Report) -> None:
    for pod in report.pods:
        workload = found[pod.namespace, pod.workload, pod.target]
        workload.fates[pod.fate] += 1
        if pod.node:
            workload.nodes.add(pod.node)
        workload.never_ready |= pod.fate == "Running" and pod.reason is not None
        if pod.fate not in STARTED and pod.fate != "Unknown":
            stage = _STAGE_OF_FATE.get(pod.fate, "volumes" if pod.reason in _VOLUME_REASONS else "kubelet")
            state = f"{pod.fate}: {pod.reason}" if pod.node and pod.reason else pod.fate
            workload.obstacles[Obstacle(stage, state, pod.message)] += 1


def _add_findings(found: _Workloads, report: Report) -> None:
    by_title = {(workload.target, workload.title): workload for workload in found.values()}
    for finding, target in ((each, target) for each in report.findings for target in each.targets or ("",)):
        for title in dict.fromkeys((qualified(finding.namespace, finding.workload), *finding.also)):
            # A refused document's row has no namespace if the document named none.
            if workload := by_title.get((target, title)) or by_title.get((target, title.partition("/")[2])):
                workload.findings.append(finding)
