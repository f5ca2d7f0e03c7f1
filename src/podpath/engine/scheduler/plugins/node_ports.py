"""Two pods on one node cannot hold the same host port."""

from collections.abc import Mapping
from typing import Self

from podpath.engine.scheduler.plugin import Context, Plugin, Rejection, Rows
from podpath.engine.state.pod import Pod, Shape
from podpath.engine.state.reason import Reason
from podpath.kube.objects import FieldPath
from podpath.kube.podspec import HostPort

MESSAGE = "node(s) didn't have free ports for the requested pod ports"


class PortTaken(Reason, frozen=True, kw_only=True):
    port: HostPort


class NodePorts(Plugin):
    """Each port is a rejection of its own, with the fact `port`."""

    name = "NodePorts"
    first_reason_only = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        ports = self._ports_of(context.shape)
        self._holders = [
            (port, PortTaken("host-port", MESSAGE, ("spec", *path), port=port), context.table.zeros())
            for port, path in ports.items()
        ]
        for pod, row in context.occupancy.pods_of(context.occupancy.with_host_ports(port.port for port in ports)):
            self.count(pod, row, 1)

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        return cls(context) if context.shape.host_ports else None

    def count(self, pod: Pod, row: int, times: int) -> None:
        for port, _, holders in self._holders:
            if any(map(port.clashes, self._ports_of(pod.shape))):
                holders[row] += times

    def filter(self, rows: Rows) -> list[Rejection]:
        return [Rejection(reason, holders[rows] > 0, True) for _, reason, holders in self._holders]

    def _ports_of(self, shape: Shape) -> Mapping[HostPort, FieldPath]:
        if self.context.store.settings.version.counts_sidecar_ports:
            return shape.host_ports
        return {port: path for port, path in shape.host_ports.items() if path[0] == "containers"}
