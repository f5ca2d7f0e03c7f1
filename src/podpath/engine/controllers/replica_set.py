"""ReplicaSets and ReplicationControllers keep a number of pods."""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter

from podpath.engine.controllers.controller import Controller, World
from podpath.engine.controllers.pod_maker import create_pods, pod_from_template
from podpath.engine.pod import Pod, changed
from podpath.engine.removal import remove_pod
from podpath.engine.store import Store
from podpath.kube.objects import Key, Obj, controller_of, dig
from podpath.kube.selectors import label_selector, labels_selector

_NAMES = {"ReplicaSet": "replicaset-controller", "ReplicationController": "replication-controller"}
_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"


def reconcile(world: World, key: Key) -> None:
    store = world.store
    replica_set = store.get(key)
    if replica_set is None:
        return
    parent = controller_of(replica_set)
    if parent is None:
        _adopt(store, key, replica_set["spec"])
    pods = _active(store, key)
    missing = replica_set["spec"].get("replicas", 1) - len(pods)
    if missing > 0:
        pod = pod_from_template(replica_set, replica_set["spec"].get("template") or {})
        create_pods(store, replica_set, pod, missing, _NAMES[key.kind])
    elif missing < 0:
        related = [pod for sibling in (store.owned[parent] if parent else ()) for pod in _active(store, sibling)]
        crowding = Counter(pod.node for pod in related)
        for surplus in world.scheduler.chooser.surplus(pods, -missing, lambda each: _worth(each, crowding[each.node])):
            remove_pod(store, surplus)
    pods = _active(store, key) if missing else pods
    ready = sum(map(attrgetter("ready"), pods))
    leaving = sum(map(attrgetter("terminating"), store.pods_by_owner[key].values()))
    status = {"replicas": len(pods), "readyReplicas": ready, "availableReplicas": ready, "terminatingReplicas": leaving}
    store.set_status(replica_set, status)


def _active(store: Store, key: Key) -> list[Pod]:
    return [pod for pod in store.pods_by_owner[key].values() if pod.active]


def _worth(pod: Pod, crowding: int) -> tuple[int, ...]:
    """Scaling down removes the pods that sort first."""
    cost = str(dig(pod.shape.metadata, "annotations", _DELETION_COST))
    number = int(cost) if cost.isascii() and cost.removeprefix("-").isdigit() else 0
    return pod.node is not None, pod.phase == "Running", pod.ready, number, -crowding


def _adopt(store: Store, key: Key, spec: Obj) -> None:
    """A matching pod that nothing controls becomes one of the replicas."""
    selector = (label_selector if key.kind == "ReplicaSet" else labels_selector)(spec.get("selector"))
    if any(selector.matches(s.labels) and "ownerReferences" not in s.metadata for s in store.census[key.namespace]):
        for pod in list(store.pods_in(key.namespace)):
            if pod.owner is None and pod.active and selector.matches(pod.shape.labels):
                store.put_pod(changed(pod, owner=key))


def _woken_by_pod(store: Store, old: Pod | None, new: Pod | None) -> Iterable[Key]:
    if new is None or new.owner:
        return ()
    candidates = (item for kind in _NAMES for item in store.all(kind, new.key.namespace).items())
    return [key for key, each in candidates if "ownerReferences" not in each["metadata"]]


CONTROLLER = Controller(reconcile, tuple(_NAMES), woken_by_pod=_woken_by_pod, pod_events=("created",))
