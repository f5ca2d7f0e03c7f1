"""What a finder says: a cause, the places that show it, and remedies that have yet to be proved."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from podpath.engine.loop.simulation import Run
from podpath.engine.state.scenario import Step
from podpath.kube.document import Document, Edit
from podpath.kube.objects import FieldPath, Key
from podpath.report import NodeVerdict, Severity, Stage


class Harm(IntEnum):
    """What a remedy costs. Remedies are tried, and shown, from the least."""

    NONE = 0
    """It corrects a slip."""
    SLIGHT = 1
    """The workload keeps what it asked for; a rollout may have a gap."""
    MODERATE = 2
    """The workload gets somewhat less, or a rule is relaxed."""
    CLUSTER = 3
    """It changes something that others share."""
    NEW_NODES = 4
    """It takes more nodes or volumes."""
    SEVERE = 5
    """The workload gets much less."""
    DROPS_RULE = 6


_KEEPS_WHAT_WAS_ASKED = (Harm.NONE, Harm.SLIGHT, Harm.CLUSTER, Harm.NEW_NODES)


class Mark(NamedTuple):
    document: Document
    path: FieldPath
    label: str = ""


@dataclass(frozen=True)
class Remedy:
    summary: str
    cost: str | None
    """None if it costs nothing."""
    harm: Harm
    edits: tuple[Edit, ...] = ()
    added: tuple[Document, ...] = ()
    """Objects that are created: nodes and volumes after the steps, others before the last."""
    deleted: tuple[Document, ...] = ()
    """Objects that are deleted after them."""
    rewrite: Callable[[tuple[Step, ...]], tuple[Step, ...]] | None = None
    """Any other change of the steps, such as rendering a chart again."""
    file_edits: tuple[Edit, ...] = ()
    """What `rewrite` comes to in files that are no step's documents, such as Helm values."""
    victims: frozenset[Key] = frozenset()
    """Workloads that may lose pods. `cost` names them."""
    command: str | None = None
    patch: str | None = None
    """Shown in place of the one that is made from `edits`."""
    trade_off: bool = False
    """Set if it gives something up although its harm ranks it among the safe remedies."""

    @property
    def safe(self) -> bool:
        """Whether the workload keeps what it asked for, and no other workload loses a pod."""
        return self.harm in _KEEPS_WHAT_WAS_ASKED and not self.trade_off and not self.victims

    @property
    def idea(self) -> Hashable:
        """Remedies that differ only in a number, such as how many nodes they add, have the same idea."""
        if self.rewrite or self.deleted:
            return self.summary
        values = ((edit.path, None if type(edit.value) is int else repr(edit.value)) for edit in self.edits)
        return frozenset(values), frozenset(document.obj["kind"] for document in self.added)

    @property
    def is_advice(self) -> bool:
        """It is named and never tried, as for making up a Secret or loosening a security policy."""
        return not (self.edits or self.added or self.deleted or self.rewrite)


@dataclass(frozen=True)
class Cause:
    code: str
    workload: Key
    summary: str
    stage: Stage
    marks: tuple[Mark, ...] = ()
    notes: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()
    message: str | None = None
    severity: Severity = "error"
    nodes: tuple[NodeVerdict, ...] = ()
    root: Hashable = None
    """Causes with the same code and root are one finding. By default each workload's is its own."""
    also: tuple[Key, ...] = ()
    run: Run | None = None
    """Where the trouble shows, if in a longer run than the one that was checked."""
    headline: str = ""
    """The trouble without its subject, for those who put it into a sentence of their own."""

    @property
    def workloads(self) -> tuple[Key, ...]:
        return self.workload, *self.also


def name(key: Key) -> str:
    """`Deployment shop/api`, as summaries name an object."""
    return f"{key.bare_kind} {key.namespace}/{key.name}" if key.namespace else f"{key.bare_kind} {key.name}".rstrip()


def address(key: Key) -> str:
    """`shop/Deployment/api`, as lists name one."""
    return f"{key.namespace}/{key}" if key.namespace else str(key)
