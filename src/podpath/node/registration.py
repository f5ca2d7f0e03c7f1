"""Keeps the Node object and its Lease true: present, renewed, and Ready only while the plugin answers."""

import asyncio
import contextlib
import logging
import time
from datetime import UTC, datetime
from importlib.metadata import version

from podpath.kube import virtual_node
from podpath.kube.objects import Obj, dig
from podpath.kube.quantity import QuantityError, parse_quantity
from podpath.node.kube import LEASE_NAMESPACE, ApiError, Kube
from podpath.node.plugin import Plugin, PluginError
from podpath.node.protocol import Ping, timestamp
from podpath.node.service import next_turn
from podpath.node.settings import DEFAULT_CAPACITY, NodeSettings

LEASE_SECONDS = 40
_LEASES = f"apis/coordination.k8s.io/v1/namespaces/{LEASE_NAMESPACE}/leases"
_PLUGIN_TAINTS = "virtual-node.interlink/plugin-taints"
"""The keys of the taints that came from the plugin. Taints that others set, such as a cordon, are left alone."""

log = logging.getLogger(__name__)


class NameTaken(Exception):
    """The Node of this name belongs to a real kubelet."""


class Registration:
    def __init__(self, kube: Kube, plugin: Plugin, settings: NodeSettings, port: int) -> None:
        self._kube = kube
        self._plugin = plugin
        self._settings = settings
        self._port = port
        self._path = f"api/v1/nodes/{settings.name}"
        self._version = virtual_node.PODPATH_VERSION_PREFIX + version("podpath")
        self._ping = Ping()
        self._trouble: str | None = None
        self._news = asyncio.Event()
        self.capacity = {**DEFAULT_CAPACITY, **settings.capacity}

    async def keep_pinging(self) -> None:
        """Apart from the heartbeat, so that a plugin that hangs cannot let the lease lapse."""
        while True:
            await asyncio.sleep(self._settings.retry_interval if self._trouble else self._settings.heartbeat_interval)
            await self.ping()

    async def keep_beating(self) -> None:
        while True:
            await next_turn(self._news, self._settings.heartbeat_interval)
            try:
                await self.beat()
            except ApiError as error:
                log.warning("cannot renew the node: %s", error)

    async def ping(self) -> None:
        before = self._ping, self._trouble
        try:
            self._ping, self._trouble = await self._plugin.ping(), None
            self.capacity = {**DEFAULT_CAPACITY, **_reported_capacity(self._ping), **self._settings.capacity}
        except PluginError as error:
            self._trouble = str(error)[:500]
        if self._trouble != before[1]:
            log.warning("the node is %s", f"not ready: {self._trouble}" if self._trouble else "ready")
        if (self._ping, self._trouble) != before:
            self._news.set()

    async def beat(self) -> None:
        node = await self._kube.get(self._path) or await self._register()
        if dig(node, "metadata", "labels", virtual_node.TYPE_LABEL) != virtual_node.TYPE:
            raise NameTaken(f"the node {self._settings.name} exists and is not a virtual node; choose another --name")
        await self._renew_lease(node)
        status = self._status(node)
        if any(dig(node, "status", key) != value for key, value in status.items() if key != "nodeInfo") or (
            dig(node, "status", "nodeInfo", "kubeletVersion") != self._version
        ):
            dropped = dict.fromkeys(dig(node, "status", "capacity") or ())
            resources = dict.fromkeys(("capacity", "allocatable"), dropped | self.capacity)
            node = await self._kube.patch(f"{self._path}/status", {"status": status | resources})
        await self._update_marks(node)

    async def _register(self) -> Obj:
        metadata = {"name": self._settings.name, "labels": self._labels()}
        node = {"metadata": metadata, "spec": {"taints": [virtual_node.TAINT]}, "status": self._status({})}
        return await self._kube.create("api/v1/nodes", node)

    def _labels(self) -> dict[str, str]:
        return {
            "kubernetes.io/hostname": self._settings.name,
            "kubernetes.io/role": "agent",
            "kubernetes.io/os": virtual_node.TYPE,
            "node.kubernetes.io/exclude-from-external-load-balancers": "true",
            **self._settings.labels,
            virtual_node.TYPE_LABEL: virtual_node.TYPE,
        }

    def _status(self, node: Obj) -> Obj:
        old = {condition["type"]: condition for condition in dig(node, "status", "conditions") or ()}
        reason = "PluginUnavailable" if self._trouble else "PluginReady"
        health = {"status": str(not self._trouble), "reason": reason, "message": self._trouble or "the plugin answers"}
        calm = {"status": "False", "reason": "VirtualNode", "message": "the batch system manages its own machines"}
        wanted = dict.fromkeys(("MemoryPressure", "DiskPressure", "PIDPressure"), calm)
        wanted |= dict.fromkeys(("InterlinkConnectivity", "Ready"), health)
        capacity = {name: str(parse_quantity(amount)) for name, amount in self.capacity.items()}
        return {
            "capacity": capacity,
            "allocatable": capacity,
            "conditions": [
                *(old | {kind: _condition(kind, new, old.get(kind)) for kind, new in wanted.items()}).values()
            ],
            "addresses": [{"type": "InternalIP", "address": self._settings.address}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self._port}},
            "nodeInfo": {"kubeletVersion": self._version, "operatingSystem": "linux"},
        }

    async def _update_marks(self, node: Obj) -> None:
        old = dig(node, "spec", "taints") or []
        theirs = dig(node, "metadata", "annotations", _PLUGIN_TAINTS) or ""
        taints = [taint for taint in old if taint["key"] != virtual_node.TAINT["key"]]
        if self._ping.taints is not None:
            given = [_plain_taint(taint) for taint in self._ping.taints]
            given = [taint for taint in given if taint.get("key") not in (None, virtual_node.TAINT["key"])]
            keys = [taint["key"] for taint in given]
            taints = [taint for taint in taints if taint["key"] not in (*theirs.split(","), *keys)] + given
            theirs = ",".join(keys)
        taints.append(virtual_node.TAINT)
        labels = self._labels()
        if sorted(map(_identity, taints)) != sorted(map(_identity, old)) or not (
            labels.items() <= node["metadata"]["labels"].items()
        ):
            metadata = {
                "resourceVersion": node["metadata"]["resourceVersion"],
                "labels": labels,
                "annotations": {_PLUGIN_TAINTS: theirs or None},
            }
            try:
                await self._kube.patch(self._path, {"metadata": metadata, "spec": {"taints": taints}})
            except ApiError as error:
                if error.status != 409:
                    raise
                self._news.set()

    async def _renew_lease(self, node: Obj) -> None:
        name = self._settings.name
        owner = {"apiVersion": "v1", "kind": "Node", "name": name, "uid": node["metadata"]["uid"]}
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        lease = {
            "metadata": {"name": name, "ownerReferences": [owner]},
            "spec": {"holderIdentity": name, "leaseDurationSeconds": LEASE_SECONDS, "renewTime": now},
        }
        try:
            await self._kube.patch(f"{_LEASES}/{name}", lease)
        except ApiError as error:
            if error.status != 404:
                raise
            await self._kube.create(_LEASES, lease)


def _condition(kind: str, wanted: Obj, old: Obj | None) -> Obj:
    if old and wanted.items() <= old.items():
        return old
    now = timestamp(time.time())
    since = old.get("lastTransitionTime") if old and old["status"] == wanted["status"] else now
    return {"type": kind, **wanted, "lastHeartbeatTime": now, "lastTransitionTime": since}


def _plain_taint(taint: Obj) -> Obj:
    return {part: str(taint[part]) for part in ("key", "value", "effect") if taint.get(part)}


def _identity(taint: Obj) -> list[str]:
    return list(_plain_taint(taint).values())


def _reported_capacity(ping: Ping) -> dict[str, str]:
    """An amount that is not a quantity is left out, and so keeps its default."""
    if not (given := ping.resources):
        return {}
    amounts = {"cpu": given.cpu, "memory": given.memory, "pods": given.pods}
    amounts |= {accelerator.resource: accelerator.available for accelerator in given.accelerators}
    capacity = {}
    for name, amount in amounts.items():
        with contextlib.suppress(QuantityError):
            capacity[name] = str(parse_quantity(amount))
    return capacity
