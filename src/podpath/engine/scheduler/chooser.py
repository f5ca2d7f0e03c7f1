"""Where the real scheduler rolls dice, a chooser decides. Swap it to explore other outcomes or to follow a real run."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from podpath.engine.pod import Pod
from podpath.engine.scheduler.nodes import Ints
from podpath.engine.scheduler.plugin import Context

_GOLDEN = 0x9E3779B97F4A7C15
_MIX = np.uint64(0xBF58476D1CE4E5B9)


@dataclass(frozen=True)
class Chooser:
    """Keyed on a seed and the names of the pod and the node, so that a fork does not move unrelated pods."""

    seed: int = 0

    def place(self, context: Context, pod: Pod, rows: Ints, scores: Ints) -> int:
        """One of the feasible rows."""
        return self.break_tie(context, pod, rows[scores == scores.max()])

    def break_tie(self, context: Context, pod: Pod, rows: Ints) -> int:
        """One of rows that are equally good, as places or for preemption."""
        if len(rows) == 1:
            return int(rows[0])
        luck = self._luck(pod)
        draws = (context.table.name_hashes[rows] ^ np.uint64(luck)) * _MIX * np.uint64(luck | 1)
        return int(rows[draws.argmax()])

    def sample(self, context: Context, pod: Pod, rows: Ints, size: int) -> Ints:
        """In a large cluster the scheduler looks at only so many nodes in a row, from wherever it last stopped."""
        if len(rows) <= size:
            return rows
        start = int(rows.searchsorted((self._luck(pod) >> 32) % context.table.size))
        window = rows[start : start + size]
        return window if len(window) == size else np.concatenate((rows[: size - len(window)], window))

    def surplus(self, pods: list[Pod], count: int, worth: Callable[[Pod], tuple[int, ...]]) -> list[Pod]:
        """The pods that a controller removes: those worth least to it and, among equals, the newest."""
        return sorted(pods, key=lambda pod: (worth(pod), -pod.started, -pod.created))[:count]

    def _luck(self, pod: Pod) -> int:
        identity = zlib.crc32(f"{pod.key.namespace}/{pod.key.name}".encode())
        luck = (identity + (self.seed << 32)) * _GOLDEN % 2**64
        return (luck ^ luck >> 29) * _GOLDEN % 2**64
