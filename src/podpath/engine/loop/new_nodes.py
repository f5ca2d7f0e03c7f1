"""A pool's new nodes join the cluster, with the daemons, attach limits and devices that the pool's other nodes have."""

from collections.abc import Iterator, Sequence
from itertools import count

from msgspec import structs

from podpath.engine.controllers import daemon_set
from podpath.engine.loop.cluster import Cluster
from podpath.engine.nodes.table import HOSTNAME, INSTANCE_TYPE
from podpath.engine.pools.offers import Stock
from podpath.engine.pools.sources import ADDED, NODE_DOUBTS
from podpath.engine.state.pod import Pod, logical_uid
from podpath.engine.state.store import Store
from podpath.kube.objects import Key, Obj, dig, key_of, labels_of, with_value


def join(cluster: Cluster, nodes: Sequence[tuple[Stock, Obj]]) -> list[str]:
    """Returns their names. Only the daemons are placed, so that they get their room before the pods that wait."""
    store = cluster.store
    free = {stock.pool.name: _free_names(store, stock.pool.name) for stock, _ in nodes}
    names = [next(free[stock.pool.name]) for stock, _ in nodes]
    for name, (stock, template) in zip(names, nodes, strict=True):
        node = template | {"metadata": {"name": name, "labels": {**labels_of(template), HOSTNAME: name}}}
        store.put(node)
        store.set(ADDED, name, stock.pool.name)
        if stock.pool.doubt:
            store.set(NODE_DOUBTS, name, stock.pool.doubt)
        _copy_drivers(store, stock, node)
    cluster.notify()
    table = cluster.scheduler.nodes()
    for name, (stock, _) in zip(names, nodes, strict=True):
        for key, owner, shape in stock.copied:
            if daemon_set.suitable_nodes(table, shape.spec)[table.rows[name]]:
                pinned = structs.replace(shape, spec=daemon_set.pinned_to(shape.spec, name))
                store.put_pod(Pod(key._replace(name=f"{key.name}-{name}"), pinned, store.tick(), owner))
    cluster.run_controllers()
    joined = set(names)
    for pod in [each for each in store.pods.values() if each.node is None and each.blocker is None]:
        if (name := daemon_set.pinned_node(pod.shape.spec)) in joined:
            cluster.place(pod, name)
    return names


def withdraw(cluster: Cluster, name: str) -> None:
    """Takes back a node that turned out to help no pod, as if it had never been added."""
    store = cluster.store
    for key in list(store.pods_by_node[name]):
        store.remove_pod(key)
    for key in (Key("Node", "", name), *map(key_of, _objects_of(store, name))):
        store.remove(key)
    store.unset(ADDED, name)
    store.unset(NODE_DOUBTS, name)


def _free_names(store: Store, pool: str) -> Iterator[str]:
    names = (f"{pool}-new-{number}" for number in count(1))
    return (each for each in names if each not in store.read(ADDED) and not store.get(Key("Node", "", each)))


def _copy_drivers(store: Store, stock: Stock, node: Obj) -> None:
    """From a member of the same instance type, as attach limits and devices go by the type."""
    name, wanted = key_of(node).name, labels_of(node).get(INSTANCE_TYPE)
    alike = (key_of(each).name for each in stock.nodes if labels_of(each).get(INSTANCE_TYPE) == wanted)
    model = next(alike, None) or (min(stock.pool.members, default=None) if stock.table.size == 1 else None)
    for obj in _objects_of(store, model) if model else ():
        own = key_of(obj).name
        copy = obj | {"metadata": {"name": name, "uid": logical_uid(store.tick())}}
        if obj["kind"] == "ResourceSlice":
            copy["metadata"]["name"] = f"{name}-{own}"
            copy = with_value(copy, ("spec", "nodeName"), name)
            copy = with_value(copy, ("spec", "pool", "name"), f"{name}-{dig(obj, 'spec', 'pool', 'name')}")
        store.put(copy)


def _objects_of(store: Store, node: str) -> list[Obj]:
    slices = [each for each in store.all("ResourceSlice").values() if dig(each, "spec", "nodeName") == node]
    return [*filter(None, [store.get(Key("CSINode", "", node))]), *slices]
