"""Taking nodes out of service: draining them as `kubectl drain` does, upgrading them in turn, or losing them.

A drain is one with `--ignore-daemonsets --delete-emptydir-data --force`, so only an eviction can hold it up.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from msgspec import structs

from podpath.engine.apiserver import eviction
from podpath.engine.controllers.manager import Manager
from podpath.engine.pools.daemons import belongs_to_node
from podpath.engine.scheduler.scheduler import PREEMPTED
from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Reason
from podpath.engine.state.removal import remove_pod
from podpath.engine.state.scenario import Progress, Step
from podpath.engine.state.store import Store, Table
from podpath.kube.objects import Key, dig, key_of, with_value

_CORDON = ("spec", "unschedulable")


class Settling(Protocol):
    """What an outage needs of the cluster that plays it."""

    store: Store
    manager: Manager

    def settle(self) -> None: ...


class Turn(NamedTuple):
    evicted: int
    waiting: tuple[Pod, ...]
    """New pods that could not start while the node was away."""


DISPLACED: Table[int, Pod] = Table("pods that an outage took off their node, by their time of creation")
HELD: Table[Key, Reason] = Table("pods whose eviction is refused for good")
ASSUMED_OWNERS: Table[Key, bool] = Table("controllers outside the model that were taken to replace a pod")
TURNS: Table[str, Turn] = Table("the nodes that an upgrade has drained, or tried to")
LOST_ZONES: Table[str, bool] = Table("zones where no node can be added")


def take_out(cluster: Settling, step: Step, progress: Progress | None) -> None:
    store = cluster.store
    nodes = [key for each in step.documents if store.get(key := key_of(each.obj))]
    if step.outage == "drain":
        _drain(cluster, nodes)
    elif step.outage == "upgrade":
        _upgrade(cluster, nodes, progress)
    else:
        for zone in step.lost_zones:
            store.set(LOST_ZONES, zone, True)
        _lose(cluster, nodes)


def cordon(store: Store, key: Key, closed: bool) -> None:
    store.put(with_value(store.get(key), _CORDON, closed or None))


def _drain(cluster: Settling, nodes: Sequence[Key]) -> None:
    """Cordons all the nodes, then drains each. A drain that hangs is abandoned, as with `--timeout`."""
    store = cluster.store
    for key in nodes:
        cordon(store, key, True)
    cluster.settle()
    for key in nodes:
        pods = _tenants(store, key)
        while pods:
            refused = eviction.refusals(store, pods)
            if len(refused) == len(pods):
                for pod, reason in refused.items():
                    store.set(HELD, pod, reason)
                break
            evicted = [pod for pod in pods if pod.key not in refused]
            _displace(store, evicted)
            _recover(cluster, evicted)
            left = {pod.created for pod in pods if pod.key in refused}
            pods = [pod for pod in _tenants(store, key) if pod.created in left]


def _upgrade(cluster: Settling, nodes: Sequence[Key], progress: Progress | None) -> None:
    store = cluster.store
    for done, key in enumerate(nodes):
        if progress:
            progress("Draining each node", done, len(nodes))
        start, displaced = store.time, len(store.read(DISPLACED))
        was_closed = bool(dig(store.get(key), *_CORDON))
        _drain(cluster, [key])
        waiting = tuple(pod for pod in store.pods_since(start) if pod.blocker and pod.active)
        store.set(TURNS, key.name, Turn(len(store.read(DISPLACED)) - displaced, waiting))
        if store.read(HELD):
            return
        cordon(store, key, was_closed)
        cluster.settle()


def _lose(cluster: Settling, nodes: Sequence[Key]) -> None:
    """With no kubelet to stop them, the pods do not linger as terminating."""
    store = cluster.store
    pods = [pod for key in nodes for pod in _tenants(store, key)]
    _displace(store, pods)
    for key in nodes:
        for pod in list(store.pods_by_node[key.name]):
            store.remove_pod(pod)
        store.remove(key)
    _recover(cluster, pods)


def _tenants(store: Store, node: Key) -> list[Pod]:
    return [pod for pod in store.pods_by_node[node.name].values() if pod.active and not belongs_to_node(pod)]


def _displace(store: Store, pods: list[Pod]) -> None:
    for pod in pods:
        store.set(DISPLACED, pod.created, pod)
        remove_pod(store, pod, disrupted=True)


def _recover(cluster: Settling, pods: list[Pod]) -> None:
    """Settles the cluster. Displaced pods whose controller is not modelled are recreated unchanged."""
    store, preempted = cluster.store, len(cluster.store.read(PREEMPTED))
    while True:
        cluster.settle()
        victims = [each.victim for each in list(store.read(PREEMPTED).values())[preempted:]]
        orphans = [pod for pod in (*pods, *victims) if _has_unmodelled_owner(cluster, pod)]
        if not orphans:
            return
        pods, preempted = [], preempted + len(victims)
        for pod in orphans:
            _bring_back(store, pod)


def _has_unmodelled_owner(cluster: Settling, pod: Pod) -> bool:
    if pod.owner is None or belongs_to_node(pod) or pod.key in cluster.store.pods:
        return False
    return cluster.store.get(pod.owner) is None or not cluster.manager.handles(pod.owner.kind)


def _bring_back(store: Store, pod: Pod) -> None:
    assert pod.owner is not None
    shape = pod.shape
    if "nodeName" in shape.spec:
        shape = structs.replace(shape, spec=with_value(shape.spec, ("nodeName",), None))
    store.set(ASSUMED_OWNERS, pod.owner, True)
    store.put_pod(Pod(pod.key, shape, store.tick(), pod.owner))
