"""The result of a check. These classes are public: fields may be added, never renamed or removed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

Severity = Literal["error", "warning", "unknown"]
Fate = Literal["Running", "Succeeded", "Unschedulable", "Gated", "Stuck", "Failed", "Unknown"]
Stage = Literal["admission", "controller", "queue", "scheduler", "volumes", "kubelet"]


@dataclass(frozen=True, slots=True)
class Location:
    """A place in a file that a finding points at."""

    file: str
    line: int
    column: int = 1
    label: str = ""
    """What is wrong at this place."""
    excerpt: str = ""
    """The source line; empty where it could hold a secret value."""


@dataclass(frozen=True, slots=True)
class Point:
    """Both count from 1, and a column counts code points."""

    line: int
    column: int


@dataclass(frozen=True, slots=True)
class Range:
    """A stretch of a file's text."""

    start: Point
    end: Point
    """Just past the last character. It equals `start` for an insertion."""


@dataclass(frozen=True, slots=True)
class TextEdit:
    """One replacement in a file."""

    file: str
    range: Range
    text: str
    """What takes the range's place."""


@dataclass(frozen=True, slots=True)
class Fix:
    """A change that removes a finding's cause, or a next step towards that."""

    summary: str
    verified: bool
    """It was applied to a copy of the cluster, the pods started, and nothing else stopped."""
    cost: str
    command: str | None = None
    """For a fix that is no edit, such as a deletion. podpath never runs it."""
    patch: str | None = None
    """The change as YAML, for input that cannot be edited in place."""
    edits: tuple[TextEdit, ...] = ()
    """The whole fix, in the text that was checked. Empty if edits alone cannot make it, or could show a secret."""
    safe: bool = False
    """The workload keeps what it asked for. Otherwise the fix is a trade-off, and `cost` says what it gives up."""


@dataclass(frozen=True, slots=True)
class NodeVerdict:
    """Every constraint that rules out these nodes, by the constraint's name."""

    nodes: tuple[str, ...]
    failures: dict[str, str]


@dataclass(frozen=True, slots=True)
class Finding:
    """One root cause, however many pods it stops."""

    code: str
    severity: Severity
    namespace: str
    workload: str
    summary: str
    stage: Stage
    locations: tuple[Location, ...] = ()
    fixes: tuple[Fix, ...] = ()
    message: str | None = None
    """Kubernetes' own words."""
    notes: tuple[str, ...] = ()
    nodes: tuple[NodeVerdict, ...] = ()
    also: tuple[str, ...] = ()
    """Other workloads that the same cause stops, as `namespace/Kind/name`."""
    existing: bool = False
    """It was there before the change, and does not set the exit code."""
    accepted: bool = False
    """The user accepted it, and it does not set the exit code."""
    id: str = ""
    """Unique within a report, and the same after an unrelated edit."""
    target: str = ""
    """In a repository, the first of `targets`."""
    targets: tuple[str, ...] = ()
    """Every target in which this cause shows."""


@dataclass(frozen=True, slots=True)
class PodRow:
    """What becomes of one pod."""

    namespace: str
    workload: str
    name: str
    fate: Fate
    node: str | None = None
    reason: str | None = None
    message: str | None = None
    target: str = ""


@dataclass(frozen=True, slots=True)
class RefusedRow:
    """A document that the API server, or kubectl, refuses."""

    step: str
    kind: str
    name: str | None
    message: str
    namespace: str = ""
    target: str = ""


@dataclass(frozen=True, slots=True)
class CreateErrorRow:
    """A workload whose controller cannot create its pods."""

    namespace: str
    workload: str
    message: str
    target: str = ""


@dataclass(frozen=True, slots=True)
class QueueRow:
    """Where a workload stands in its queue."""

    namespace: str
    workload: str
    admitted: bool
    flavors: tuple[str, ...] = ()
    evicted: tuple[str, ...] = ()
    message: str | None = None
    target: str = ""


@dataclass(frozen=True, slots=True)
class PreemptedRow:
    """A pod that the scheduler evicts to make room for another."""

    namespace: str
    workload: str
    name: str
    by: str
    target: str = ""


@dataclass(frozen=True, slots=True)
class Need:
    """Something that the input takes for granted and does not contain."""

    kind: str
    name: str
    needed_by: tuple[str, ...]
    namespace: str = ""
    detail: str = ""
    target: str = ""


@dataclass(frozen=True, slots=True)
class NodeRow:
    """How full a node ends up. CPU is in millicores; other resources are in whole units."""

    name: str
    allocatable: dict[str, int]
    requested: dict[str, int]
    target: str = ""


@dataclass(frozen=True, slots=True)
class Answer:
    """A command's own result beside the findings, such as the pods that a drain moves."""

    name: str
    """Its key under `answers` in JSON."""
    title: str
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str | int | bool | None, ...], ...] = ()


@dataclass(frozen=True, slots=True)
class Coverage:
    """How many objects were given to apply, and how much podpath can say of them."""

    objects: int
    modelled: int
    inert: int
    """Known, or declared, to make and change no pod."""
    unchecked: int
    """Named in an `unknown` finding."""


@dataclass(frozen=True, slots=True)
class TargetRow:
    """A cluster, overlay or chart of a repository, which is judged apart from the others."""

    name: str
    why: str
    sources: int = 0
    """Its Kustomizations, releases, Applications and overlays."""
    rendered: int = 0
    """Those of them that could be rendered, and so were checked."""
    changed: bool = True
    """False if `--base` was given and nothing that it reads differs, so that it was not checked."""


@dataclass(frozen=True, slots=True)
class Report:
    """What becomes of every pod, and why."""

    pods: tuple[PodRow, ...] = ()
    refused: tuple[RefusedRow, ...] = ()
    create_errors: tuple[CreateErrorRow, ...] = ()
    queue: tuple[QueueRow, ...] = ()
    preempted: tuple[PreemptedRow, ...] = ()
    needs: tuple[Need, ...] = ()
    findings: tuple[Finding, ...] = ()
    nodes: tuple[NodeRow, ...] = field(default=(), repr=False)
    answers: tuple[Answer, ...] = ()
    notices: tuple[str, ...] = ()
    checked: Coverage | None = None
    targets: tuple[TargetRow, ...] = ()
    kube_version: str | None = None
    """The Kubernetes version that the answer is for, such as `1.34`."""

    def __post_init__(self) -> None:
        """Findings that would share an id are numbered in their order."""
        seen: dict[str, int] = {}
        findings = []
        for each in self.findings:
            own = each.id.partition(".")[0] or finding_id(each.code, (each.namespace, each.workload))
            seen[own] = seen.get(own, 0) + 1
            unique = own if seen[own] == 1 else f"{own}.{seen[own]}"
            findings.append(each if each.id == unique else replace(each, id=unique))
        object.__setattr__(self, "findings", tuple(findings))

    def accepting(self, codes: Collection[str]) -> "Report":
        """The same report, with the findings of these codes accepted."""
        findings = tuple(replace(each, accepted=True) if each.code in codes else each for each in self.findings)
        return replace(self, findings=findings)

    def exit_code(self, *, strict: bool = False) -> int:
        """1 if the change brings an error or, when strict, any finding; otherwise 0."""
        counted = (each for each in self.findings if not (each.existing or each.accepted))
        return int(any(strict or each.severity == "error" for each in counted))


def finding_id(code: str, names: Iterable[str]) -> str:
    import hashlib

    return hashlib.sha256(ascii([code, *names]).encode()).hexdigest()[:16]
