"""A pod whose volumes keep it off nodes: by where they are, who holds them, or how many a node can take."""

from podpath.diagnose.cause import Harm, Remedy, name
from podpath.diagnose.causes import sharing
from podpath.diagnose.causes.scheduling.analysis import Analysis, Constraint, Explainer, Explanation
from podpath.diagnose.causes.scheduling.stranded import explain_location
from podpath.diagnose.causes.unbound import unbound
from podpath.engine.scheduler.plugins.node_volume_limits import TooManyVolumes
from podpath.engine.scheduler.plugins.volume_restrictions import disks_conflict
from podpath.engine.state.reason import Reason
from podpath.engine.volumes import claims
from podpath.kube.objects import Key, dig
from podpath.kube.quantity import parse_quantity
from podpath.words import plural


def _claim(reason: Reason) -> str:
    return reason.objects[0].name


def _explain_unavailable(analysis: Analysis, constraint: Constraint) -> Explanation:
    found = unbound(analysis.subject, constraint.reason, analysis.node)
    return Explanation(found.code, found.headline, found.marks, found.notes, found.remedies)


def _explain_capacity(analysis: Analysis, constraint: Constraint) -> Explanation:
    key, path = constraint.reason.objects[0], ("spec", "resources", "requests", "storage")
    claim = analysis.store.get(key) or {}
    reports = (
        r
        for r in analysis.store.all("CSIStorageCapacity").values()
        if r.get("storageClassName") == claims.class_name(claim)
    )
    sizes = [parse_quantity(r.get("maximumVolumeSize") or r.get("capacity") or 0) for r in reports]
    written, remedies = analysis.context.written(key), []
    for size in sorted(set(filter(None, sizes)), reverse=True)[:2] if written else ():
        edits = (written.edit(path, str(size)),) if written else ()
        remedies.append(Remedy(f"lower the claim's size to {size}", "a smaller volume", Harm.MODERATE, edits))
    headline = f"no node that it may use reports room for the {claims.requested_size(claim)} of claim {key.name}"
    marks = analysis.context.marks(key, path, f"the most that any node reports is {max(sizes, default=0)}")
    return Explanation("storage-capacity", headline, marks, (), tuple(remedies))


def _explain_driver(analysis: Analysis, constraint: Constraint) -> Explanation:
    key = constraint.reason.objects[0]
    marks = (
        analysis.written.mark(("spec", "volumes"), f"this needs {key.name}"),
        *analysis.context.marks(key, ("spec", "preventPodSchedulingIfMissing"), "pods wait for the driver"),
    )
    nodes = analysis.names(constraint.failing & analysis.pool)
    remedy = Remedy(f"run the node plugin of {key.name} on those nodes", None, Harm.CLUSTER)
    return Explanation("volume-unavailable", f"{key.name} has not registered on {nodes}", marks, (), (remedy,))


def _explain_limit(analysis: Analysis, constraint: Constraint) -> Explanation:
    reason, row = constraint.reason.narrowed(TooManyVolumes), analysis.best_among(constraint)
    node, limit = analysis.table.names[row], reason.limits[row]
    marks = (analysis.written.mark(("spec", "volumes"), f"each pod attaches {reason.wanted} of {reason.driver}"),)
    csi_node = analysis.context.marks(Key("CSINode", "", node), ("spec", "drivers"), f"{node} takes {limit}")
    headline = (
        f"{node} attaches at most {plural(limit, 'volume')} of {reason.driver}, and it needs {reason.wanted} more"
    )
    holders = [pod for pod in analysis.pods_on(row) if pod.shape.claim_volumes]
    users = holders and analysis.store.pods_by_claim[holders[-1].claims()[0]].values()
    remedies = tuple(sharing.remove_holders([pod for pod in users if pod.node == node])) if users else ()
    return Explanation("volume-limit", headline, marks + csi_node, (), remedies)


def _explain_disk(analysis: Analysis, constraint: Constraint) -> Explanation:
    path, written = constraint.reason.path, analysis.written
    volume = dig({"spec": analysis.shape.spec}, *path)
    on_node = analysis.pods_on(analysis.best_among(constraint))
    holders = [pod for pod in on_node if any(disks_conflict(volume, other) for other in pod.shape.volumes)]
    kind = next(field for field in volume if field != "name")
    summary = "if neither pod writes to the disk, mount it read-only in both"
    remedy = Remedy(summary, "it cannot write", Harm.SEVERE)
    mark = written.mark(path, "two pods on a node can share this disk only if both are read-only")
    return Explanation(
        "disk-conflict",
        f"its {kind} disk is in use by {analysis.who(holders)}",
        (mark,),
        (),
        (remedy, *sharing.remove_holders(holders)),
    )


def _explain_single_pod(analysis: Analysis, constraint: Constraint) -> Explanation:
    claim, *held_by = constraint.reason.objects
    holders = [analysis.store.pods[key] for key in held_by]
    marks, remedies = sharing.single_pod(analysis.subject, constraint.reason, holders)
    headline = f"{name(claim)} is ReadWriteOncePod, and pod {holders[0].key.name} holds it"
    return Explanation("volume-single-pod", headline, marks, (), remedies)


_LOCATION = Explainer(lambda reason: f"volume of {_claim(reason)}", lambda *_: "is elsewhere", explain_location)
EXPLAINERS = {
    "volume-node-affinity": _LOCATION,
    "volume-zone": _LOCATION,
    "volume-unavailable": Explainer(
        lambda r: f"a volume for {_claim(r)}", lambda *_: "none suits", _explain_unavailable
    ),
    "volume-capacity": Explainer(lambda r: f"room for {_claim(r)}", lambda *_: "too little storage", _explain_capacity),
    "volume-limit": Explainer(
        lambda r: f"volumes of {r.narrowed(TooManyVolumes).driver}", lambda *_: "at its limit", _explain_limit
    ),
    "volume-driver-absent": Explainer(
        lambda r: f"driver {r.objects[0].name}", lambda *_: "not installed", _explain_driver
    ),
    "disk-conflict": Explainer(lambda _: "inline disk", lambda *_: "in use", _explain_disk),
    "volume-single-pod": Explainer(
        lambda reason: f"claim {_claim(reason)}",
        lambda _, reason, __: f"held by {reason.objects[1].name}",
        _explain_single_pod,
    ),
}
