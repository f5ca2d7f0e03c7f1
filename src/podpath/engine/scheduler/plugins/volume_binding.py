"""A pod goes only where its claims' volumes are, or can be found or made."""

from typing import NamedTuple, Self

from podpath.engine.nodes.table import Mask, NodeTable
from podpath.engine.scheduler.plugin import Context, Plugin, Rejection, Rows, Unschedulable
from podpath.engine.state.reason import Reason
from podpath.engine.volumes import binder, claims
from podpath.engine.volumes.claims import ClaimUse, Unbound
from podpath.kube.objects import Key, Obj, annotations_of, controller_of, dig, key_of, with_value
from podpath.kube.quantity import parse_quantity
from podpath.kube.selectors import label_selector

ELSEWHERE = "node(s) didn't match PersistentVolume's node affinity"
NO_VOLUME = "node(s) didn't find available persistent volumes to bind"
NO_SPACE = "node(s) did not have enough free storage"
UNBOUND = "pod has unbound immediate PersistentVolumeClaims"


class _Plan(NamedTuple):
    """For a claim that waits for its first consumer: the existing volume that it would take on each node."""

    claim: Obj
    volumes: dict[int, Obj]


class VolumeBinding(Plugin):
    """Each claim gives rejections of its own, with the claim (and its volume, if bound) as objects."""

    name = "VolumeBinding"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        store = context.store
        uses = claims.claims_of(store, context.pod)
        usable = [(use, self._usable(use)) for use in uses]  # a claim that is listed twice must be served twice
        unbound = [(use, claim) for use, claim in usable if not claims.is_bound(claim)]
        for use, claim in unbound:
            if not claims.waits_for_consumer(store, claim):
                raise Unschedulable(Reason("claim-unbound", UNBOUND, use.path, (use.key,)))
        self._rejected: list[tuple[Reason, Mask]] = []
        self._plans: list[_Plan] = []
        for use, _ in usable:
            if use.bound_to is not None and (terms := claims.volume_terms(use.bound_to)) is not None:
                reason = Reason("volume-node-affinity", ELSEWHERE, use.path, (use.key, key_of(use.bound_to)))
                self._rejected.append((reason, ~context.table.matching(terms)))
        failed = context.table.mask(False)
        for use, claim in sorted(unbound, key=lambda pair: claims.requested_size(pair[1])):
            self._plan(use, claim, failed)

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        return cls(context) if context.shape.claim_volumes else None

    def filter(self, rows: Rows) -> list[Rejection]:
        return [Rejection(reason, nodes[rows]) for reason, nodes in self._rejected]

    def reserve(self, row: int) -> None:
        store = self.context.store
        for plan in {key_of(plan.claim): plan for plan in reversed(self._plans)}.values():
            if volume := plan.volumes.get(row):
                binder.reserve(store, plan.claim, volume)
            else:
                path = ("metadata", "annotations", claims.SELECTED_NODE)
                store.put(with_value(plan.claim, path, self.context.table.names[row]))

    def _usable(self, use: ClaimUse) -> Obj:
        pod, name = self.context.pod.key, use.key.name
        if use.claim is None:
            raise Unschedulable(claims.missing_claim(use))
        if dig(use.claim, "status", "phase") == "Lost":
            code = "claim-lost"
            message = f'persistentvolumeclaim "{name}" bound to non-existent persistentvolume "{use.volume_key.name}"'
        elif dig(use.claim, "metadata", "deletionTimestamp"):
            code, message = "claim-deleting", f'persistentvolumeclaim "{name}" is being deleted'
        elif "ephemeral" in use.volume and controller_of(use.claim) != pod:
            code = "claim-not-owned"
            message = (
                f"PVC {pod.namespace}/{name} was not created for pod {pod.namespace}/{pod.name} (pod is not owner)"
            )
        else:
            return use.claim
        raise Unschedulable(Reason(code, message, use.path, (use.key,)))

    def _plan(self, use: ClaimUse, claim: Obj, failed: Mask) -> None:
        """Finds the claim a volume on each node. `failed` has the nodes where an earlier claim already has none."""
        store, table = self.context.store, self.context.table
        selected = annotations_of(claim).get(claims.SELECTED_NODE)
        unbound = binder.unbound_volumes(store)
        reserved = binder.reserved_for(unbound, claim)
        volumes = self._first_on_each_node([] if selected else reserved or binder.candidates(unbound, claim))
        self._plans.append(_Plan(claim, volumes))
        unserved = table.mask(True)
        unserved[list(volumes)] = False
        storage_class = claims.class_of(store, claim) or {}
        possible = table.matching(claims.allowed_topologies(storage_class)) & claims.can_provision(store, claim)
        if selected:
            possible &= table.named([selected])
        elif reserved:  # the scheduler would ask for a new volume, fail to bind it, and try again
            possible = table.mask(False)
        no_volume = unserved & ~possible & ~failed
        no_space = unserved & possible & ~failed & ~self._has_space(claim, storage_class, table)
        failed |= no_volume | no_space
        self._rejected.append((Reason("volume-unavailable", NO_VOLUME, use.path, (use.key,)), no_volume))
        self._rejected.append((Reason("volume-capacity", NO_SPACE, use.path, (use.key,)), no_space))

    def _first_on_each_node(self, volumes: list[Unbound]) -> dict[int, Obj]:
        """Less those that the pod's earlier claims take there. No node needs more volumes than the pod has claims."""
        found: dict[int, Obj] = {}
        table, earlier, looked_at = self.context.table, [plan.volumes for plan in self._plans], dict[str, int]()
        for each in volumes:
            times = looked_at[each.place] = looked_at.get(each.place, 0) + 1
            for row in table.rows_matching(each.place, each.terms) if times <= len(earlier) + 1 else ():
                if row not in found and not (earlier and any(taken.get(row) is each.obj for taken in earlier)):
                    found[row] = each.obj
        return found

    def _has_space(self, claim: Obj, storage_class: Obj, table: NodeTable) -> Mask:
        store = self.context.store
        driver = store.get(Key("CSIDriver", "", storage_class.get("provisioner", "")))
        reports = store.all("CSIStorageCapacity")
        unknown = not reports and store.is_unknown(Key("CSIStorageCapacity", "", ""))
        if unknown or not dig(driver, "spec", "storageCapacity"):
            return table.mask(True)
        enough = table.mask(False)
        for report in reports.values():
            largest = report.get("maximumVolumeSize") or report.get("capacity")
            topology = label_selector(report.get("nodeTopology"))
            if report.get("storageClassName") != claims.class_name(claim) or largest is None or topology.never:
                continue
            if parse_quantity(largest) >= claims.requested_size(claim):
                enough |= table.meeting(topology.requirements)
        return enough
