"""What every cluster and every namespace has without anyone writing it."""

from podpath.engine.admission.validation.cluster import SYSTEM_PRIORITIES
from podpath.engine.controllers.controller import Controller, World
from podpath.engine.state.store import Change, Store
from podpath.kube.objects import NAMESPACE_NAME_LABEL, Key, Obj, key_of

ROOT_CA = "kube-root-ca.crt"
_NAMESPACES = ("default", "kube-system", "kube-public", "kube-node-lease")


def bootstrap_cluster(store: Store) -> None:
    for name in _NAMESPACES:
        metadata = {"name": name, "labels": {NAMESPACE_NAME_LABEL: name}}
        store.put({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata, "status": {"phase": "Active"}})
    for name, value in SYSTEM_PRIORITIES.items():
        fields = {"metadata": {"name": name}, "value": value, "preemptionPolicy": "PreemptLowerPriority"}
        store.put({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", **fields})
    api_server = {"metadata": {"name": "kubernetes", "namespace": "default"}, "spec": {"type": "ClusterIP"}}
    store.put({"apiVersion": "v1", "kind": "Service", **api_server})


def namespace_defaults(namespace: str) -> dict[Key, Obj]:
    account = {"kind": "ServiceAccount", "metadata": {"name": "default", "namespace": namespace}}
    root_ca = {"kind": "ConfigMap", "metadata": {"name": ROOT_CA, "namespace": namespace}, "data": {"ca.crt": ""}}
    return {key_of(each): {"apiVersion": "v1", **each} for each in (account, root_ca)}


def reconcile(world: World, key: Key) -> None:
    if world.store.get(key) is not None:
        for missing, obj in namespace_defaults(key.name).items():
            if world.store.get(missing) is None:
                world.store.put(obj)


def _woken_by(_: Store, change: Change) -> list[Key]:
    return [Key("Namespace", "", change.key.namespace)] if change.new is None else []


CONTROLLER = Controller(reconcile, ("Namespace",), ("ServiceAccount", "ConfigMap"), _woken_by)
