"""A CSI driver can attach only so many volumes to a node."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np

from podpath.engine.nodes.occupancy import CLAIMS, occupies
from podpath.engine.nodes.table import LARGEST, Ints
from podpath.engine.scheduler.plugin import Context, Plugin, Rejection, Rows
from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Store
from podpath.engine.volumes.claims import claims_of, class_of, csi_volume, driver_of_class, needs_attaching
from podpath.kube.objects import Key, dig

MESSAGE = "node(s) exceed max volume count"


class TooManyVolumes(Reason, frozen=True, kw_only=True):
    driver: str
    wanted: int
    limits: Sequence[int]
    """How many volumes of the driver each node can attach, by row."""


class DriverAbsent(Reason, frozen=True, kw_only=True):
    """The CSIDriver asks that pods wait for it, and the node's CSINode does not list it."""

    driver: str


class NodeVolumeLimits(Plugin):
    """Each driver is a rejection of its own."""

    name = "NodeVolumeLimits"
    first_reason_only = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._wanted = _volumes(context.store, context.pod)
        self._limits: dict[str, Ints] = {driver: context.table.zeros() + LARGEST for driver, _ in sorted(self._wanted)}
        self._absent = {
            driver: context.table.mask(True) for driver in self._limits if _is_awaited(context.store, driver)
        }
        for key, csi_node in context.store.all("CSINode").items():
            for driver in dig(csi_node, "spec", "drivers") or ():
                if driver.get("name") in self._absent and key.name in context.table.rows:
                    self._absent[driver["name"]][context.table.rows[key.name]] = False
                limit = dig(driver, "allocatable", "count")
                if limit is not None and driver.get("name") in self._limits and key.name in context.table.rows:
                    self._limits[driver["name"]][context.table.rows[key.name]] = limit
        self._on_node: dict[int, Counter[tuple[str, str]]] = {}
        self._attached: dict[int, set[tuple[str, str]]] = {}
        """These keep their slot while preemption tries the node without their pod, so evicting it seems not to help."""

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        if not context.shape.claim_volumes:
            return None
        store = context.store
        applies = store.all("CSINode") or any(_is_awaited(store, key.name) for key in store.all("CSIDriver"))
        return cls(context) if applies else None

    def count(self, pod: Pod, row: int, times: int) -> None:
        self._in_use(row).update(dict.fromkeys(_volumes(self.context.store, pod), times))

    def filter(self, rows: Rows) -> list[Rejection]:
        rejections = []
        for driver, nodes in self._absent.items():
            text, objects = f"{driver} CSI driver is not installed on the node", (Key("CSIDriver", "", driver),)
            absent = DriverAbsent("volume-driver-absent", text, ("spec", "volumes"), objects, driver=driver)
            rejections.append(Rejection(absent, nodes[rows], True))
        for driver, limits in self._limits.items():
            wanted = {volume for volume in self._wanted if volume[0] == driver}
            over = self.context.occupancy.used(CLAIMS) + len(wanted) > limits
            for row in np.flatnonzero(over).tolist() if isinstance(rows, slice) else [rows]:
                present = {volume for volume in +self._in_use(row) if volume[0] == driver}
                taken = present | {volume for volume in self._attached[row] if volume[0] == driver}
                over[row] = not wanted <= present and len(wanted - present) + len(taken) > limits[row]
            reason = TooManyVolumes(
                "volume-limit", MESSAGE, ("spec", "volumes"), driver=driver, wanted=len(wanted), limits=limits.data
            )
            rejections.append(Rejection(reason, over[rows], True))
        return rejections

    def _in_use(self, row: int) -> Counter[tuple[str, str]]:
        if row not in self._on_node:
            store = self.context.store
            pods = list(filter(occupies, store.pods_by_node[self.context.table.names[row]].values()))
            bound = (use.bound_to for pod in pods for use in claims_of(store, pod) if use.bound_to)
            attached = (csi_volume(volume) for volume in bound if needs_attaching(store, volume))
            self._attached[row] = set(filter(None, attached))
            self._on_node[row] = Counter(volume for pod in pods for volume in _volumes(store, pod))
        return self._on_node[row]


def _is_awaited(store: Store, driver: str) -> bool:
    """Where the input may lack CSINodes, the driver is taken to run everywhere."""
    asks = dig(store.get(Key("CSIDriver", "", driver)), "spec", "preventPodSchedulingIfMissing")
    is_known = bool(store.all("CSINode")) or not store.is_unknown(Key("CSINode", "", ""))
    return bool(asks) and is_known and store.settings.version.has("VolumeLimitScaling")


def _volumes(store: Store, pod: Pod) -> set[tuple[str, str]]:
    """The driver and identity of each of a pod's CSI volumes, those that are yet to be made included."""
    volumes = set()
    for use in claims_of(store, pod):
        if use.bound_to is not None:
            if found := csi_volume(use.bound_to):
                volumes.add(found)
        elif use.claim is not None and (storage_class := class_of(store, use.claim)):
            volumes.add((driver_of_class(storage_class), f"{use.key.namespace}/{use.key.name}"))
    return volumes
