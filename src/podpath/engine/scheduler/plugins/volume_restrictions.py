"""Volumes that cannot be shared: a ReadWriteOncePod claim anywhere, and inline disks on one node."""

from typing import Self

from podpath.engine.nodes.occupancy import INLINE_DISKS, has_inline_disks, occupies
from podpath.engine.scheduler.plugin import Context, Plugin, Rejection, Rows, Unschedulable
from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Reason
from podpath.engine.volumes.claims import ClaimUse, claims_of, missing_claim
from podpath.kube.objects import Obj, dig

DISK_IN_USE = "node(s) had no available disk"
_DISK_IDENTITY = {"gcePersistentDisk": ("pdName",), "awsElasticBlockStore": ("volumeID",), "iscsi": ("iqn",)}


class VolumeRestrictions(Plugin):
    """The claim's rejection lists the claim and then its holders as objects."""

    name = "VolumeRestrictions"
    first_reason_only = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._disks = [
            (volume, Reason("disk-conflict", DISK_IN_USE, ("spec", "volumes", index)), context.table.zeros())
            for index, volume in enumerate(context.shape.volumes)
            if any(kind in volume for kind in INLINE_DISKS)
        ]
        self._single_pod: set[str] = set()
        self._held: list[Reason] = []
        for use in claims_of(context.store, context.pod):
            if "persistentVolumeClaim" in use.volume:
                self._note(use)
        self._conflicts = 0
        for pod, row in context.occupancy.pods_of(context.occupancy.with_inline_disks() if self._disks else ()):
            self.count(pod, row, 1)
        self._conflicts = len(self._held)
        self.local = not self._held

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        if not (context.shape.claim_volumes or has_inline_disks(context.shape)):
            return None
        plugin = cls(context)
        return plugin if plugin._disks or plugin._held else None

    def count(self, pod: Pod, row: int, times: int) -> None:
        for volume in pod.shape.volumes:
            # Kubernetes compares the claim's name here without its namespace, so a namesake can be evicted in vain.
            if dig(volume, "persistentVolumeClaim", "claimName") in self._single_pod:
                self._conflicts += times
            for wanted, _, holders in self._disks:
                if disks_conflict(wanted, volume):
                    holders[row] += times

    def filter(self, rows: Rows) -> list[Rejection]:
        rejections = [Rejection(reason, holders[rows] > 0, True) for _, reason, holders in self._disks]
        if self._conflicts > 0:
            rejections += [Rejection(reason, self.context.table.mask(True)[rows], True) for reason in self._held]
        return rejections

    def _note(self, use: ClaimUse) -> None:
        if use.claim is None:
            raise Unschedulable(missing_claim(use))
        if "ReadWriteOncePod" in use.access_modes and use.key.name not in self._single_pod:
            self._single_pod.add(use.key.name)
            users = self.context.store.pods_by_claim[use.key].values()
            if holders := [pod.key for pod in users if occupies(pod) and pod.key != self.context.pod.key]:
                message = self.context.store.settings.version.single_pod_conflict
                self._held.append(Reason("volume-single-pod", message, use.path, (use.key, *holders)))


def disks_conflict(one: Obj, other: Obj) -> bool:
    kind = next((kind for kind in INLINE_DISKS if kind in one and kind in other), None)
    if kind is None:
        return False
    left, right = one[kind], other[kind]
    if left.get("readOnly") and right.get("readOnly") and kind != "awsElasticBlockStore":
        return False
    if kind == "rbd" and not set(left.get("monitors") or ()) & set(right.get("monitors") or ()):
        return False
    return all(left.get(field) == right.get(field) for field in _DISK_IDENTITY.get(kind, ("pool", "image")))
