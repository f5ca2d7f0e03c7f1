"""Two pods on one node cannot hold the same host port."""

from typing import Self

from podpath.engine.pod import Pod
from podpath.engine.reason import Reason
from podpath.engine.scheduler.plugin import Context, Plugin, Rejection, Rows

MESSAGE = "node(s) didn't have free ports for the requested pod ports"


class NodePorts(Plugin):
    """Each port is a rejection of its own, with the fact `port`."""

    name = "NodePorts"
    first_reason_only = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        ports = context.shape.host_ports
        self._holders = [
            (port, Reason("host-port", MESSAGE, ("spec", *path), facts={"port": port}), context.table.zeros())
            for port, path in ports.items()
        ]
        for pod, row in context.occupancy.pods_of(context.occupancy.with_host_ports(port.port for port in ports)):
            self.count(pod, row, 1)

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        return cls(context) if context.shape.host_ports else None

    def count(self, pod: Pod, row: int, times: int) -> None:
        for port, _, holders in self._holders:
            if any(map(port.clashes, pod.shape.host_ports)):
                holders[row] += times

    def filter(self, rows: Rows) -> list[Rejection]:
        return [Rejection(reason, holders[rows] > 0, True) for _, reason, holders in self._holders]
