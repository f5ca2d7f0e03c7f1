"""Starting the pods that have a node. One that cannot start is tried again each time, as a kubelet would."""

from collections.abc import Sequence
from functools import cache, partial

from podpath.engine.controllers.namespace import namespace_defaults
from podpath.engine.existing.status import lasting_blocker
from podpath.engine.kubelet import config, images
from podpath.engine.kubelet.attach import volume_blocker
from podpath.engine.kubelet.files import Files, mounted_volumes
from podpath.engine.kubelet.lookup import Unknown
from podpath.engine.kubelet.node_admission import may_be_unsuitable, reject, unsuitable
from podpath.engine.kubelet.runtime import Machine, Outcome, Runtime
from podpath.engine.nodes.table import IDEAL
from podpath.engine.state.pod import Blocker, Pod, Shape, changed
from podpath.engine.state.pod_json import as_json
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Store
from podpath.kube.objects import KEYS_UNKNOWN_ANNOTATION, Key, Obj, annotations_of, dig
from podpath.kube.virtual_node import TAINT

_NO_KUBELET = Blocker(None, Reason("node-missing", "", ("spec", "nodeName")))
_NOTHING_WRONG = Outcome()
_NO_DRIVER = (
    "kubernetes.io/csi: mounter.SetUpAt failed to get CSI client: "
    "driver name {} not found in the list of registered CSI drivers"
)
_TOKEN_KEYS = dict.fromkeys(("token", "ca.crt", "namespace"), "")


class DriverMissing(Reason, frozen=True, kw_only=True):
    driver: str
    drivers: tuple[str, ...]
    """The CSI drivers that the node has."""


def start_pods(store: Store, pods: Sequence[Pod]) -> None:
    outcomes: dict[tuple[Shape, Machine], Outcome] = {}
    unhindered: set[tuple[Shape, Machine]] = set()
    tokens: dict[str, Files] = {}
    answers = images.ask(store, pods)
    machine_named = cache(lambda name: _machine(store.get(Key("Node", "", name)) or {}))
    is_picky = cache(lambda shape: may_be_unsuitable(shape.metadata, shape.spec))
    has_csi = bool(store.all("CSINode") or store.all("CSIDriver"))
    for pod in pods:
        machine = machine_named(pod.node or "") or _made_up_machine(pod.shape)
        if (pod.shape, machine) in unhindered and pod.started and not pod.blocker:
            store.tick()
            store.put_pod(changed(pod, phase="Running", ready=True))
            continue
        shape = pod.shape if pod.shape.spec.get("setHostnameAsFQDN") else pod.shape.unnumbered
        if (outcome := outcomes.get((shape, machine))) is None:
            obj = as_json(pod)
            resolution = config.resolve(obj, partial(_look_up, store), tokens=tokens)
            outcome = Runtime(machine, answers, pod.shape.is_outline).outcome(obj, resolution)
            outcomes[shape, machine] = outcome
        elif outcome == _NOTHING_WRONG and not (has_csi or shape.claim_volumes or is_picky(shape)):
            unhindered.add((pod.shape, machine))
        if is_picky(shape) and (rejection := unsuitable(store, pod)):
            reject(store, pod, rejection)
        elif (blocker := _blocker(store, pod, has_csi) or outcome.blocker_of(pod)) is None:
            store.tick()
            # Nothing waits for a pod that is meant to end to be ready.
            unready = outcome.unready if outcome.unready and pod.shape.spec.get("restartPolicy") == "Always" else None
            store.put_pod(changed(pod, phase="Running", ready=not outcome.unready, blocker=unready))
        elif blocker != pod.blocker:
            store.put_pod(changed(pod, blocker=blocker))


def machine_of(store: Store, pod: Pod) -> Machine:
    return _machine(store.get(Key("Node", "", pod.node or "")) or {}) or _made_up_machine(pod.shape)


def _machine(node: Obj) -> Machine | None:
    return Machine.of(node) if node and IDEAL not in annotations_of(node) else None


def _made_up_machine(shape: Shape) -> Machine:
    """A node that was not given is whatever the pod asks for."""
    selector = shape.spec.get("nodeSelector") or {}
    system = dig(shape.spec, "os", "name") or selector.get("kubernetes.io/os", "linux")
    is_virtual = any(each.get("key") == TAINT["key"] for each in shape.tolerations)
    return Machine(system, selector.get("kubernetes.io/arch", ""), is_virtual)


def resolve(store: Store, pod: Pod) -> config.Resolution:
    return config.resolve(as_json(pod), partial(_look_up, store))


def _look_up(store: Store, key: Key) -> Obj | Unknown | None:
    obj = store.get(key) or namespace_defaults(key.namespace).get(key)
    if obj is None:
        return config.UNKNOWN if store.is_unknown(key) else None
    if KEYS_UNKNOWN_ANNOTATION in annotations_of(obj):
        return config.UNKNOWN
    if obj.get("type") == "kubernetes.io/service-account-token":
        return obj | {"data": _TOKEN_KEYS | (obj.get("data") or {})}
    return obj


def _blocker(store: Store, pod: Pod, has_csi: bool) -> Blocker | None:
    """What stops a pod that its spec alone does not decide."""
    if not pod.started:
        return _NO_KUBELET
    if pod.blocker and (blocker := lasting_blocker(pod)):
        return blocker
    if pod.shape.claim_volumes and (blocker := volume_blocker(store, pod)):
        return blocker
    return (_missing_driver(store, pod) or _not_inline(store, pod)) if has_csi else None


def _missing_driver(store: Store, pod: Pod) -> Blocker | None:
    """Only a CSINode can tell that a node lacks the driver of an inline CSI volume."""
    csi_node = store.get(Key("CSINode", "", pod.node or ""))
    drivers = [each.get("name") for each in dig(csi_node, "spec", "drivers") or ()]
    for path, volume in mounted_volumes(pod.shape.spec) if csi_node else ():
        if (driver := dig(volume, "csi", "driver")) and driver not in drivers:
            message, place = _NO_DRIVER.format(driver), (*path, "csi", "driver")
            reason = DriverMissing("csi-driver-missing", message, place, driver=driver, drivers=tuple(drivers))
            return config.mount_failure(volume["name"], reason)
    return None


def _not_inline(store: Store, pod: Pod) -> Blocker | None:
    """A CSIDriver says whether a pod may name the driver itself, without a claim."""
    for path, volume in mounted_volumes(pod.shape.spec) if any("csi" in each for each in pod.shape.volumes) else ():
        key = Key("CSIDriver", "", dig(volume, "csi", "driver") or "")
        modes = dig(store.get(key), "spec", "volumeLifecycleModes") or ["Persistent"]
        if store.get(key) and "Ephemeral" not in modes:
            message = (
                "kubernetes.io/csi: mounter.SetupAt failed to check volume lifecycle mode: "
                f'volume mode "Ephemeral" not supported by driver {key.name} (only supports ["Persistent"])'
            )
            reason = Reason("csi-not-inline", message, (*path, "csi", "driver"), (key,))
            return config.mount_failure(volume["name"], reason)
    return None
