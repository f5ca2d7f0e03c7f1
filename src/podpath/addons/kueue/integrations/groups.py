"""Workloads with no modelled owner: a pod group, or a Workload object whose owner podpath does not run."""

import hashlib

from podpath.addons.kueue import given, names
from podpath.addons.kueue.integrations import gates
from podpath.addons.kueue.integrations.integration import Integration, queue_name
from podpath.addons.kueue.integrations.pod import pod_set_of, queued_as
from podpath.addons.kueue.workload import Submission, Unqueued, Workload, forget
from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Reason
from podpath.engine.state.removal import remove_pod
from podpath.engine.state.store import Store
from podpath.kube.gotext import parse_int, to_json
from podpath.kube.objects import Key, Obj, dig

_SHAPE_FIELDS = (
    *("affinity", "nodeSelector", "overhead", "priority", "resourceClaims"),
    *("runtimeClassName", "tolerations", "topologySpreadConstraints"),
)
_SHARED = {
    ("labels", names.QUEUE_NAME): "queue names",
    ("annotations", names.GROUP_SIZE): f"'{names.GROUP_SIZE}' values",
}


class GroupIncomplete(Reason, frozen=True, kw_only=True):
    """`objects` holds the members that exist."""

    present: int
    total: int


def members(store: Store, key: Key) -> list[Pod]:
    return [pod for pod in store.pods_in(key.namespace) if names.MANAGED in pod.shape.labels and queued_as(pod) == key]


def scheduling_shape(spec: Obj) -> Obj:
    """The parts of a spec that make two pods alike to Kueue."""
    shape = {field: spec.get(field) for field in _SHAPE_FIELDS}
    for field in ("containers", "initContainers"):
        shape[field] = [
            {"ports": each.get("ports"), "resources": {"requests": _in_order(dig(each, "resources", "requests"))}}
            for each in spec.get(field) or ()
        ] or None
    return dict(sorted(shape.items()))


def role_hash(spec: Obj) -> str:
    """Names the pod set that a member belongs to."""
    return hashlib.sha256(to_json({"spec": scheduling_shape(spec)}).encode(errors="replace")).hexdigest()[:8]


def _in_order(amounts: Obj | None) -> Obj | None:
    return dict(sorted(amounts.items())) if amounts else None


def _role(pod: Pod) -> str:
    return dig(pod.shape.metadata, "annotations", names.ROLE_HASH) or role_hash(pod.shape.spec)


def _submission(store: Store, key: Key, workload: Workload | None) -> Submission | Unqueued | None:
    pods = members(store, key)
    if not pods:
        return given.submission(store, key)
    first, active = pods[0].shape.metadata, [pod for pod in pods if pod.active]
    if workload and workload.reservation and not all(pod.finished for pod in pods):
        return Submission(first, workload.pod_sets)
    if not active or not queue_name(first):
        return None
    total = parse_int(dig(first, "annotations", names.GROUP_SIZE) or "") or len(active)
    roles: dict[str, list[Pod]] = {}
    for pod in active[:total]:
        roles.setdefault(_role(pod), []).append(pod)
    if dig(first, "annotations", names.FAST_ADMISSION) == "true":
        roles = {_role(active[0]): active[:1] * total}
    pod_sets = tuple(pod_set_of(alike[0], role, len(alike)) for role, alike in sorted(roles.items()))
    submission = Submission(first, pod_sets, running=not all(map(gates.is_gated, active)))
    reason = _disagreement(active) or _shortfall(key, active, sum(each.count for each in pod_sets), total)
    return Unqueued(submission, reason) if reason and not submission.running else submission


def _shortfall(key: Key, pods: list[Pod], present: int, total: int) -> Reason | None:
    if present >= total:
        return None
    message, path = (
        f"'{key.name}' group has fewer runnable pods than expected",
        ("metadata", "annotations", names.GROUP_SIZE),
    )
    return GroupIncomplete(
        "pod-group-incomplete", message, path, tuple(p.key for p in pods), present=present, total=total
    )


def _disagreement(pods: list[Pod]) -> Reason | None:
    for path, what in _SHARED.items():
        value = dig(pods[0].shape.metadata, *path)
        for other in pods:
            if (found := dig(other.shape.metadata, *path)) != value:
                message = f"pods '{pods[0].key.name}' and '{other.key.name}' has different {what}: {value}!={found}"
                return Reason("pod-group-divided", message, ("metadata", *path), (pods[0].key, other.key))
    return None


def _start(store: Store, workload: Workload) -> None:
    """Members beyond the group's size are deleted."""
    if reservation := workload.reservation:
        pods = members(store, workload.key)
        for placement in reservation.placements:
            gates.ungate(store, [pod for pod in pods if _role(pod) == placement.name], reservation, placement)
        for pod in members(store, workload.key):
            if gates.is_gated(pod):
                remove_pod(store, pod)


def _stop(store: Store, workload: Workload) -> None:
    if pods := members(store, workload.key):
        gates.delete_started(store, pods)
        forget(store, workload.key)


INTEGRATION = Integration(_submission, _start, _stop)
