"""What a scheduler plugin is: one rule, set up for one pod, that judges all nodes at once."""

from typing import Any, ClassVar, Self

import msgspec

from podpath.engine.nodes.occupancy import Occupancy
from podpath.engine.nodes.table import Ints, Mask, NodeTable
from podpath.engine.scheduler.profile import Profile
from podpath.engine.state.pod import Pod, Shape
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Store

Rows = slice | int
"""Every node (`ALL`), or one. Indexing a column with either lets one expression serve both."""
ALL = slice(None)
MAX_SCORE = 100


class Context(msgspec.Struct, frozen=True):
    store: Store
    occupancy: Occupancy
    profile: Profile
    pod: Pod

    @property
    def shape(self) -> Shape:
        return self.pod.shape

    @property
    def table(self) -> NodeTable:
        return self.occupancy.table


class Rejection(msgspec.Struct, frozen=True):
    reason: Reason
    nodes: Any
    """A mask over the rows that were asked about: an array, or one boolean for one row."""
    curable: Any = False
    """Whether evicting pods might help; a boolean or a mask."""
    aborts: bool = False
    """It is an error, which ends the cycle as soon as one of these nodes gets as far as this plugin."""


class Unschedulable(Exception):
    """The pod is turned down before any node is looked at."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.message)
        self.reason = reason


class ScoringFailed(Exception):
    """A plugin cannot rank the nodes, which leaves the pod pending although several would take it."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.message)
        self.reason = reason


class Plugin:
    name: ClassVar[str]
    local: bool = True
    """A node's verdict depends on no other node's pods, so only the node that changed needs another look."""
    reads_occupancy: ClassVar[bool] = False
    """Its verdict on a node changes with the occupancy's columns, though it counts nothing itself."""
    only_scores: bool = False
    """It has no rejections for this pod."""
    first_reason_only: ClassVar[bool] = False
    """Kubernetes reports just the first of this plugin's rejections for a node."""
    may_abort: bool = False
    """Some of its rejections abort the cycle."""
    narrowed: Mask | None = None
    """If set, the only nodes that the scheduler looks at."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.weight = context.profile.weights.get(self.name, 0)

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        """None if the plugin has nothing to say about this pod. May raise `Unschedulable`."""
        return cls(context)

    def filter(self, rows: Rows) -> list[Rejection]:
        return []

    def rejects(self, row: int) -> bool:
        return any(each.nodes for each in self.filter(row))

    def always_rejects(self) -> Mask | bool:
        """The nodes that it rejects for as long as their labels, taints and size stay as they are."""
        return False

    def rate_all(self) -> Ints:
        """From 0 to 100 for each node, where a node's score depends on that node alone."""
        raise NotImplementedError

    def rate(self, row: int) -> int:
        """What `rate_all` would now give for one node."""
        raise NotImplementedError

    def score(self, rows: Ints) -> Ints | None:
        """From 0 to 100 for each of these feasible rows, where nodes are held against each other.

        None if all are alike. May raise `ScoringFailed`.
        """
        return None

    def weighted_score(self, rows: Ints) -> Ints | None:
        scores = self.score(rows)
        return None if scores is None else scores * self.weight

    def count(self, pod: Pod, row: int, times: int) -> None:
        """A pod came to a node (1) or left it (-1)."""

    def suppose(self, pod: Pod, row: int, times: int) -> None:
        """The same in a trial, which will be undone."""
        self.count(pod, row, times)

    def reserve(self, row: int) -> None:
        """The pod goes to this node: take what it was promised there."""


def having(plugins: list[Plugin], method: str) -> list[Plugin]:
    default = getattr(Plugin, method)
    return [plugin for plugin in plugins if getattr(type(plugin), method) is not default]


def scaled_to_best(raw: Ints) -> Ints:
    best = int(raw.max())
    return raw * MAX_SCORE // best if best else raw
