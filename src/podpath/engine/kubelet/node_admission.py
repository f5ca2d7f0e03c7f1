"""A kubelet's own check of a pod that was put on its node by `nodeName`, past the scheduler. A rejection is final."""

from collections.abc import Iterable

from msgspec import structs

from podpath.engine.controllers.controller import Controller, World
from podpath.engine.controllers.pod_maker import LOOPING
from podpath.engine.kubelet import sysctls
from podpath.engine.nodes.occupancy import occupies
from podpath.engine.scheduler.attempt import Attempt
from podpath.engine.scheduler.plugin import Context
from podpath.engine.scheduler.plugins.node_affinity import MISMATCH
from podpath.engine.scheduler.plugins.node_ports import PortTaken
from podpath.engine.scheduler.plugins.node_resources import Insufficient
from podpath.engine.scheduler.plugins.taint_toleration import Untolerated
from podpath.engine.scheduler.profile import Profile
from podpath.engine.state.pod import Blocker, Pod, changed
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Store
from podpath.kube.objects import Key, Obj, dig, labels_of
from podpath.kube.taints import untolerated
from podpath.kube.virtual_node import has_kubelet

_CHECKS = Profile(filters=("NodeResourcesFit", "NodePorts"), weights={})
_WRONG_OS = "Failed to admit pod as the OS field doesn't match node OS"
_OS_LABEL = "kubernetes.io/os"
_WRONG_OS_LABEL = f"Failed to admit pod as the `{_OS_LABEL}` label doesn't match node label"
_TAINTED = "node(s) had taints that the pod didn't tolerate"


def reconcile(world: World, key: Key) -> None:
    store = world.store
    if (node := store.get(key)) is None:
        return
    newcomers = [pod for pod in store.pods_by_node[key.name].values() if not pod.started and occupies(pod)]
    rejected: list[Pod] = []
    for position, pod in enumerate(newcomers):
        if has_kubelet(node) and (blocker := _rejection(world, pod, [*rejected, *newcomers[position:]])):
            rejected.append(pod)
            reject(store, pod, blocker)
        else:
            store.put_pod(changed(pod, started=store.tick()))


def reject(store: Store, pod: Pod, blocker: Blocker) -> None:
    cause = structs.replace(blocker.cause, message=f"Pod was rejected: {blocker.cause.message}")
    failed = changed(pod, phase="Failed", blocker=Blocker(blocker.reason, cause))
    store.put_pod(failed)
    if pod.owner:
        store.set(LOOPING, pod.owner, failed)


def may_be_unsuitable(metadata: Obj, spec: Obj) -> bool:
    return "os" in spec or bool(dig(spec, "securityContext", "sysctls") or dig(metadata, "labels", _OS_LABEL))


def unsuitable(store: Store, pod: Pod) -> Blocker | None:
    """The scheduler looks at none of this, so any pod can fail it."""
    node = store.get(Key("Node", "", pod.node or "")) or {}
    if not has_kubelet(node):
        return None
    if sysctl := next((each for each in sysctls.unsafe(pod.shape.spec) if not each.can_be_allowed), None):
        return Blocker("SysctlForbidden", sysctl)
    labelled, wanted = pod.shape.labels.get(_OS_LABEL), dig(pod.shape.spec, "os", "name")
    if labelled and labelled != labels_of(node).get(_OS_LABEL, labelled):
        reason = Reason("wrong-os", _WRONG_OS_LABEL, ("metadata", "labels", _OS_LABEL))
        return Blocker("PodOSSelectorNodeLabelDoesNotMatch", reason)
    if wanted and wanted != labels_of(node).get(_OS_LABEL, wanted):
        return Blocker("PodOSNotSupported", Reason("wrong-os", _WRONG_OS, ("spec", "os", "name")))
    return None


def _rejection(world: World, pod: Pod, absent: list[Pod]) -> Blocker | None:
    """`absent` are the pods that the occupancy counts on the node, and the kubelet does not."""
    context = structs.replace(world.scheduler.context(pod), profile=_CHECKS)
    attempt, table = Attempt(context), context.table
    row = table.rows[pod.node or ""]
    with attempt.supposing(absent, row, -1):
        found = [each for plugin in attempt.filters for each in plugin.filter(row) if each.nodes]
        shortages = (_shortage(context, row, each.reason) for each in found if isinstance(each.reason, Insufficient))
        if blocker := unsuitable(world.store, pod) or next(filter(None, shortages), None):
            return blocker
    if not table.selected_by(pod.shape.spec)[row]:
        return _predicate("NodeAffinity", structs.replace(MISMATCH, path=("spec", "nodeName")))
    if port := next((each.reason for each in found if isinstance(each.reason, PortTaken)), None):
        return _predicate("NodePorts", port)
    if taints := untolerated(table.nodes[row].taints, pod.shape.tolerations, ("NoExecute",)):
        return _predicate("TaintToleration", Untolerated("taint", _TAINTED, ("spec", "nodeName"), taint=taints[0]))
    return None


def _shortage(context: Context, row: int, reason: Insufficient) -> Blocker | None:
    resource, requested = reason.resource, reason.requested
    if "/" in resource and resource not in context.table.nodes[row].allocatable:
        return None
    used, capacity = int(context.occupancy.used(resource)[row]), int(context.table.allocatable(resource)[row])
    message = (
        f"Node didn't have enough resource: {resource}, requested: {requested}, used: {used}, capacity: {capacity}"
    )
    return Blocker(f"OutOf{resource}", structs.replace(reason, message=message))


def _predicate(name: str, cause: Reason) -> Blocker:
    return Blocker(name, structs.replace(cause, message=f"Predicate {name} failed: {cause.message}"))


def _woken_by_pod(_: Store, old: Pod | None, new: Pod | None) -> Iterable[Key]:
    return (Key("Node", "", new.node),) if new and new.node and not new.started else ()


CONTROLLER = Controller(reconcile, watches=("Node",), woken_by_pod=_woken_by_pod, pod_events=("created",))
