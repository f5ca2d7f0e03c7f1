"""Zone and region labels on a volume keep its pod in that zone."""

from typing import Self

from podpath.engine.nodes.table import REGION, ZONE, Mask
from podpath.engine.scheduler.plugin import Context, Plugin, Rejection, Rows, Unschedulable
from podpath.engine.state.reason import Reason
from podpath.engine.volumes.claims import ClaimUse, claims_of, is_bound
from podpath.kube.objects import key_of, labels_of
from podpath.kube.selectors import Requirement

MESSAGE = "node(s) had no available volume zone"
CURRENT_LABEL = {
    "failure-domain.beta.kubernetes.io/zone": ZONE,
    "failure-domain.beta.kubernetes.io/region": REGION,
    ZONE: ZONE,
    REGION: REGION,
}


class ZoneMismatch(Reason, frozen=True, kw_only=True):
    requirement: Requirement
    """What the volume's zone or region label asks of a node."""


class VolumeZone(Plugin):
    """Each label is a rejection of its own, with the claim and the volume as objects and the fact `requirement`."""

    name = "VolumeZone"
    first_reason_only = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outside: list[tuple[Reason, Mask]] = []
        for use in claims_of(context.store, context.pod):
            if use.claim and is_bound(use.claim) and "persistentVolumeClaim" in use.volume:
                self._note(use)

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        return cls(context) if context.shape.claim_volumes else None

    def filter(self, rows: Rows) -> list[Rejection]:
        return [Rejection(reason, nodes[rows]) for reason, nodes in self._outside]

    def _note(self, use: ClaimUse) -> None:
        table = self.context.table
        if use.bound_to is None:
            if self.context.store.is_unknown(use.volume_key):
                return
            message = f'persistentvolume "{use.volume_key.name}" not found'
            raise Unschedulable(Reason("claim-lost", message, use.path, (use.key,)))
        for key, written in labels_of(use.bound_to).items():
            if key in CURRENT_LABEL and all(written.split("__")):
                wanted = Requirement(key, "In", tuple(written.split("__")))
                by_current = table.meeting([Requirement(key, "DoesNotExist"), wanted._replace(key=CURRENT_LABEL[key])])
                nowhere = table.meeting(Requirement(label, "DoesNotExist") for label in CURRENT_LABEL)
                objects = (use.key, key_of(use.bound_to))
                reason = ZoneMismatch("volume-zone", MESSAGE, use.path, objects, requirement=wanted)
                self._outside.append((reason, ~(table.meeting([wanted]) | by_current | nowhere)))
