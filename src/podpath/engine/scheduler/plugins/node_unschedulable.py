"""A cordoned node takes only pods that tolerate the cordon."""

from typing import Self

from podpath.engine.scheduler.plugin import Context, Plugin, Rejection, Rows
from podpath.engine.state.reason import Reason
from podpath.kube.taints import Taint, untolerated

CORDONED = Reason("node-cordoned", "node(s) were unschedulable")
CORDON_TAINT = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")


class NodeUnschedulable(Plugin):
    name = "NodeUnschedulable"

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        applies = context.table.has_cordons and untolerated([CORDON_TAINT], context.shape.tolerations)
        return cls(context) if applies else None

    def filter(self, rows: Rows) -> list[Rejection]:
        return [Rejection(CORDONED, self.context.table.cordoned[rows])]
