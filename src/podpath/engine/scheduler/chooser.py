"""Where the real scheduler rolls dice, a chooser decides. Swap it to explore other outcomes or to follow a real run."""

import zlib
from collections.abc import Callable

import msgspec
import numpy as np

from podpath.engine.nodes.table import Ints, scattered
from podpath.engine.scheduler.plugin import Context
from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Reason
from podpath.kube.objects import Key

SMALLEST_SAMPLE = 100


class Chooser(msgspec.Struct, frozen=True):
    """Keyed on a seed and the names of the pod and the node, so that a fork does not move unrelated pods."""

    seed: int = 0

    def place(self, context: Context, pod: Pod, rows: Ints, scores: Ints) -> int:
        """One of the sampled rows. A large sample starts at a random node, so its first best row is a fair draw."""
        if len(rows) >= SMALLEST_SAMPLE:
            return int(rows.item(scores.argmax()))
        return self.break_tie(context, pod, rows[scores == scores.item(scores.argmax())])

    def break_tie(self, context: Context, pod: Pod, rows: Ints) -> int:
        """One of rows that are equally good, as places or for preemption."""
        if len(rows) == 1:
            return int(rows[0])
        draws = context.table.name_hashes[rows]
        draws *= _luck(self.seed, pod.key) | 1
        return int(rows.item(draws.argmax()))

    def sample(self, context: Context, pod: Pod, rows: Ints, size: int) -> Ints:
        """In a large cluster the scheduler looks at only so many nodes in a row, from wherever it last stopped."""
        feasible, nodes = len(rows), context.table.size
        if feasible < SMALLEST_SAMPLE:
            return rows
        start = zlib.crc32(pod.key.name.encode(), self.seed) % nodes
        if feasible == nodes:
            return context.table.ring[start : start + min(size, nodes)]
        start = int(rows.searchsorted(start))
        over = start + min(size, feasible) - feasible
        return np.concatenate((rows[start:], rows[:over])) if over > 0 else rows[start : start + size]

    def preemption_order(self, context: Context, pod: Pod, rows: Ints) -> Ints:
        """Preemption stops once it has enough candidates, so it starts anywhere. Replicas start at the same node."""
        start = rows.searchsorted((_luck(self.seed, pod.owner or pod.key) >> 32) % context.table.size)
        return np.concatenate((rows[start:], rows[:start]))

    def first_error(self, context: Context, pod: Pod, errors: list[Reason]) -> Reason:
        """Nodes are filtered side by side, and the error that comes back first is the one reported."""
        return errors[0]

    def daemon_order(self, daemon_set: Key, nodes: list[str]) -> list[str]:
        """A DaemonSet's new pods race each other for quota and for volumes."""
        return nodes

    def next_to_update(self, pods: list[Pod], count: int) -> list[Pod]:
        """A DaemonSet's rollout goes through the nodes in no particular order."""
        return self.surplus(pods, count, lambda _: ())

    def surplus(self, pods: list[Pod], count: int, worth: Callable[[Pod], tuple[int, ...]]) -> list[Pod]:
        """The pods that a controller removes: those worth least to it and, among equals, the newest."""
        return sorted(pods, key=lambda pod: (worth(pod), -pod.started, -pod.created))[:count]


def _luck(seed: int, pod: Key) -> int:
    return scattered(zlib.crc32(f"{pod.namespace}/{pod.name}".encode()) + (seed << 32))
