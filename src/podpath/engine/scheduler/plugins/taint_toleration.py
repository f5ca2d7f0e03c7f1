"""Taints keep pods off nodes, or, with PreferNoSchedule, make the nodes less attractive."""

from typing import Self

from podpath.engine.nodes.table import Ints, Mask
from podpath.engine.scheduler.plugin import MAX_SCORE, Context, Plugin, Rejection, Rows, scaled_to_best
from podpath.engine.state.reason import Reason
from podpath.kube.taints import Taint, untolerated


class Untolerated(Reason, frozen=True, kw_only=True):
    taint: Taint


class TaintToleration(Plugin):
    """Each untolerated taint is a rejection of its own, with the fact `taint`."""

    name = "TaintToleration"
    first_reason_only = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        tolerations = context.shape.tolerations
        codes, groups = context.table.taint_groups
        tainted: dict[tuple[int, Taint], Mask] = {}
        for code, group in enumerate(groups):
            for rank, taint in enumerate(untolerated(group, tolerations)):
                tainted[rank, taint] = tainted.get((rank, taint), False) | (codes == code)
        self._tainted = [(self._reason(taint), tainted[rank, taint]) for rank, taint in sorted(tainted)]
        self._disliked = context.table.untolerated(tolerations, ("PreferNoSchedule",))
        self._any_disliked = bool(self._disliked.any())

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        return cls(context) if any(context.table.taint_groups[1]) else None

    def filter(self, rows: Rows) -> list[Rejection]:
        return [Rejection(reason, nodes[rows]) for reason, nodes in self._tainted]

    def always_rejects(self) -> Mask | bool:
        return self.context.table.untolerated(self.context.shape.tolerations) > 0

    def score(self, rows: Ints) -> Ints | None:
        return MAX_SCORE - scaled_to_best(self._disliked[rows]) if self._any_disliked else None

    def _reason(self, taint: Taint) -> Reason:
        named = self.context.store.settings.version.names_untolerated_taint
        ending = f" {{{taint.key}: {taint.value}}}" if named else "(s)"
        return Untolerated("taint", f"node(s) had untolerated taint{ending}", ("spec", "tolerations"), taint=taint)
