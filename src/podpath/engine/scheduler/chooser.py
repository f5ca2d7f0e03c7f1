"""Where the real scheduler rolls dice, a chooser decides. Swap it to explore other outcomes or to follow a real run."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from podpath.engine.pod import Pod
from podpath.engine.scheduler.nodes import Ints, scattered
from podpath.engine.scheduler.plugin import Context
from podpath.kube.objects import Key


@dataclass(frozen=True)
class Chooser:
    """Keyed on a seed and the names of the pod and the node, so that a fork does not move unrelated pods."""

    seed: int = 0

    def place(self, context: Context, pod: Pod, rows: Ints, scores: Ints) -> int:
        """One of the feasible rows."""
        return self.break_tie(context, pod, rows[scores == scores.item(scores.argmax())])

    def break_tie(self, context: Context, pod: Pod, rows: Ints) -> int:
        """One of rows that are equally good, as places or for preemption."""
        if len(rows) == 1:
            return int(rows[0])
        draws = context.table.name_hashes.take(rows) * (_luck(self.seed, pod.key) | 1)
        return int(rows.item(draws.argmax()))

    def sample(self, context: Context, pod: Pod, rows: Ints, size: int) -> Ints:
        """In a large cluster the scheduler looks at only so many nodes in a row, from wherever it last stopped."""
        if len(rows) <= size:
            return rows
        start = int(rows.searchsorted((_luck(self.seed, pod.key) >> 32) % context.table.size))
        window = rows[start : start + size]
        return window if len(window) == size else np.concatenate((rows[: size - len(window)], window))

    def preemption_order(self, context: Context, pod: Pod, rows: Ints) -> Ints:
        """Preemption stops once it has enough candidates, so it starts anywhere. Replicas start at the same node."""
        start = rows.searchsorted((_luck(self.seed, pod.owner or pod.key) >> 32) % context.table.size)
        return np.concatenate((rows[start:], rows[:start]))

    def surplus(self, pods: list[Pod], count: int, worth: Callable[[Pod], tuple[int, ...]]) -> list[Pod]:
        """The pods that a controller removes: those worth least to it and, among equals, the newest."""
        return sorted(pods, key=lambda pod: (worth(pod), -pod.started, -pod.created))[:count]


@lru_cache(maxsize=1)
def _luck(seed: int, pod: Key) -> int:
    return scattered(zlib.crc32(f"{pod.namespace}/{pod.name}".encode()) + (seed << 32))
