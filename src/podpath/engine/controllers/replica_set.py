"""ReplicaSets and ReplicationControllers keep a number of pods."""

import heapq
from collections.abc import Callable, Iterable
from functools import cache

from podpath.engine.controllers.controller import Controller, World
from podpath.engine.controllers.pod_maker import create_pods, pod_from_template
from podpath.engine.controllers.roster import Roster, set_membership
from podpath.engine.state.pod import FINISHED, Pod, Shape, changed
from podpath.engine.state.removal import remove_pod
from podpath.engine.state.store import Store
from podpath.kube.objects import Key, Obj, dig
from podpath.kube.selectors import label_selector, labels_selector

_NAMES = {"ReplicaSet": "replicaset-controller", "ReplicationController": "replication-controller"}
_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"


class _Replicas(Roster):
    """Its basis is the ReplicaSets of its Deployment."""

    basis: frozenset[Key]

    def __init__(self, store: Store, owner: Key, basis: frozenset[Key]) -> None:
        super().__init__(store, owner, basis)
        own = store.pods_by_owner[owner].items()
        self.active = {key: pod for key, pod in own if not pod.terminating and pod.phase not in FINISHED}
        self.ready = {key for key, pod in self.active.items() if pod.ready}
        self.leaving = {key for key, pod in own if pod.terminating}
        self.pods.clear()
        self._by_worth: list[tuple[tuple[int, ...], Key]] = []
        """A heap. A pod goes in again whenever its worth may have changed, so an entry may be out of date."""
        self._unranked = set(self.active)

    def enter(self, key: Key, pod: Pod | None) -> None:
        set_membership(self.leaving, key, pod and pod.terminating)
        if pod and pod.active:
            self.active[key] = pod
            self._unranked.add(key)
        else:
            self.active.pop(key, None)
        set_membership(self.ready, key, pod and pod.ready and key in self.active)

    def surplus(self, world: World, count: int) -> list[Pod]:
        store = world.store

        @cache
        def crowding(node: str | None) -> int:
            return sum(pod.owner in self.basis and pod.active for pod in store.pods_by_node[node or ""].values())

        def worth(pod: Pod) -> tuple[int, ...]:
            running = pod.phase == "Running"
            return pod.node is not None, running, pod.ready, _deletion_cost(pod.shape), -crowding(pod.node)

        is_kept = store.followers.get(self.owner) is self
        pods = self._least_worth(store, count, worth) if is_kept else list(self.active.values())
        return world.scheduler.chooser.surplus(pods, count, worth)

    def _least_worth(self, store: Store, count: int, worth: Callable[[Pod], tuple[int, ...]]) -> list[Pod]:
        def rank(key: Key) -> tuple[int, ...]:
            pod = self.active[key]
            return *worth(pod), -pod.started, -pod.created

        self._unranked.update(*(store.pods_by_node[node] for node in self.nodes or ()))
        for key in self._unranked & self.active.keys():
            heapq.heappush(self._by_worth, (rank(key), key))
        found: dict[Key, Pod] = {}
        while len(found) < count:
            entered, key = heapq.heappop(self._by_worth)
            if key in self.active and entered == rank(key):
                found[key] = self.active[key]
        self._unranked, self.nodes = set(found), set()
        return list(found.values())


def reconcile(world: World, key: Key) -> None:
    store = world.store
    replica_set = store.get(key)
    if replica_set is None:
        return
    if key not in store.owners:
        _adopt(store, key, replica_set["spec"])
    family = frozenset(store.family_of(key))
    replicas = _Replicas.of(store, key, family)
    if missing := replica_set["spec"].get("replicas", 1) - len(replicas.active):
        if missing > 0:
            pod = pod_from_template(replica_set, replica_set["spec"].get("template") or {})
            create_pods(store, replica_set, pod, missing, _NAMES[key.kind])
        else:
            for surplus in replicas.surplus(world, min(-missing, len(replicas.active))):
                remove_pod(store, surplus)
        replicas = _Replicas.of(store, key, family)
    ready, leaving = len(replicas.ready), len(replicas.leaving)
    status = {"readyReplicas": ready, "availableReplicas": ready, "terminatingReplicas": leaving}
    store.set_status(replica_set, {"replicas": len(replicas.active)} | status)


def _deletion_cost(shape: Shape) -> int:
    cost = str(dig(shape.metadata, "annotations", _DELETION_COST))
    return int(cost) if cost.isascii() and cost.removeprefix("-").isdigit() else 0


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
