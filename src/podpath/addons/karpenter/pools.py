"""The NodePools of a cluster, as pools that grow."""

from collections.abc import Iterator

from msgspec import structs

from podpath.addons.karpenter import AUTO_MODE_NODE_CLASS, EC2_NODE_CLASS, NODE_POOL, POOL_LABEL
from podpath.addons.karpenter.launcher import Launcher, class_key_of
from podpath.addons.karpenter.objects import NodeClass, NodePool
from podpath.engine.existing.typed import read_as
from podpath.engine.nodes.table import INSTANCE_TYPE, ZONE
from podpath.engine.pools.offers import capacity_of
from podpath.engine.pools.requirements import alternatives
from podpath.engine.pools.sources import ADDED, lost_nodes
from podpath.engine.state.documents import DOCUMENTS
from podpath.engine.state.memo import per_object
from podpath.engine.state.pod import Pod
from podpath.engine.state.pools import Pool
from podpath.engine.state.reason import Doubt
from podpath.engine.state.removal import is_deleting
from podpath.engine.state.store import Store
from podpath.kube.document import Document
from podpath.kube.objects import Obj, dig, key_of, labels_of
from podpath.kube.quantity import amount_of

SOURCE = "karpenter"
_USUAL_ZONES = 3


def pools_in(store: Store) -> Iterator[Pool]:
    """By falling weight. Nodes of unknown types come after all others, as they give no sure answer."""
    pairs = [pools_from(store, obj) for obj in sorted(store.all(NODE_POOL).values(), key=_precedence)]
    yield from (known for known, _ in pairs)
    yield from (unknown for _, unknown in pairs)


def pools_from(store: Store, obj: Obj) -> tuple[Pool, Pool]:
    """A NodePool's nodes of the types that podpath knows, and of those that it does not."""
    key, spec = key_of(obj), _read(obj).spec
    members = [node for node in _given_nodes(store) if labels_of(node).get(POOL_LABEL) == key.name]
    launcher, idle = launcher_for(store, obj, members), why_idle(store, obj)
    limits = {
        name: amount_of(name, amount) - _unseen(store, obj, members, name) for name, amount in spec.limits.items()
    }
    known = Pool(
        key.name,
        () if idle else launcher.sizes,
        launcher.zones,
        frozenset(key_of(node).name for node in members),
        store.read(DOCUMENTS).get(key) or Document(obj),
        most=spec.replicas,
        most_at=("spec", "replicas"),
        limits=limits,
        choose=launcher.choose,
        least_priority=None,
        source=SOURCE,
    )
    text = (
        f"NodePool {key.name} must launch a node for it, of an instance type whose size podpath does not know "
        "(describe the types under `instanceTypes` in --pools)"
    )
    sizes = () if idle else launcher.unknown_size
    return known, structs.replace(
        known, sizes=sizes, choose=launcher.choose_unknown, doubt=Doubt("instance-type", text, key)
    )


def launcher_for(store: Store, obj: Obj, members: list[Obj]) -> Launcher:
    pool = _read(obj)
    class_key = class_key_of(pool)
    node_class = store.get(class_key) if class_key.kind in (EC2_NODE_CLASS, AUTO_MODE_NODE_CLASS) else None
    sized = (node for node in members if INSTANCE_TYPE in labels_of(node) and dig(node, "status", "allocatable"))
    witnesses = tuple({labels_of(node)[INSTANCE_TYPE]: node for node in sized}.values())
    zones, described = _cluster_zones(store), store.settings.instance_types
    inputs = (node_class, zones, described, [(labels_of(node), node["status"]) for node in witnesses])
    latest = _latest(obj)
    if not latest or latest[0][0] != inputs:
        launcher = Launcher(key_of(obj).name, pool, read_as(NodeClass, node_class or {}), witnesses, described, zones)
        latest[:] = [(inputs, launcher)]
    return latest[0][1]


def why_idle(store: Store, obj: Obj) -> str | None:
    """Why Karpenter passes over this NodePool, if it does. One without a status is taken to be ready."""
    pool = _read(obj)
    class_key = class_key_of(pool)
    if is_deleting(obj):
        return "it is being deleted"
    if pool.status.not_ready:
        return "it is not ready" + f" ({pool.status.not_ready.message})" * bool(pool.status.not_ready.message)
    if store.settings.addons.kinds.get(class_key.kind) and not (store.get(class_key) or store.is_unknown(class_key)):
        return f"its {class_key.bare_kind} {class_key.name} does not exist"
    if class_key.kind == EC2_NODE_CLASS and read_as(NodeClass, store.get(class_key) or {}).status.not_ready:
        return f"its {class_key.bare_kind} {class_key.name} is not ready"
    return None


def is_meant_for(store: Store, pod: Pod) -> bool:
    """It asks for a label that only Karpenter's nodes have."""
    own = [_read(obj).spec.template.metadata.labels for obj in store.all(NODE_POOL).values()]
    keys = {key for labels in own for key in labels if "kubernetes.io/" not in key}
    return bool(own) and all(
        any(
            wanted.operator in ("In", "Exists") and (wanted.key.startswith("karpenter.") or wanted.key in keys)
            for wanted, _, _ in way.labels
        )
        for way in alternatives(pod.shape.spec)
    )


def gaps(store: Store) -> Iterator[str]:
    if not store.all(NODE_POOL):
        yield "the cluster runs Karpenter, and the input has none of its NodePools (`kubectl get nodepools` lists them)"


@per_object
def _read(obj: Obj) -> NodePool:
    return read_as(NodePool, obj)


@per_object
def _latest(obj: Obj) -> list[tuple[object, Launcher]]:
    """Holds a NodePool's last launcher, with all else that it was made from."""
    return []


def _precedence(obj: Obj) -> tuple[int, str]:
    return -_read(obj).spec.weight, key_of(obj).name


def _given_nodes(store: Store) -> list[Obj]:
    added = store.read(ADDED)
    return [node for key, node in store.all("Node").items() if key.name not in added]


def _cluster_zones(store: Store) -> tuple[str, ...]:
    """Those of the nodes, made up to the three that a region usually has."""
    zones = sorted({zone for node in _given_nodes(store) if (zone := labels_of(node).get(ZONE))})
    stem = zones[0][:-1] if zones else "zone-"
    endings = "123" if zones and zones[0][-1].isdigit() else "abc"
    return tuple(dict.fromkeys([*zones, *(stem + each for each in endings)]))[: max(len(zones), _USUAL_ZONES)]


def _unseen(store: Store, obj: Obj, members: list[Obj], resource: str) -> int:
    """What the status says is in use, beyond the nodes that were given."""
    nodes = [*members, *(node for node in lost_nodes(store) if labels_of(node).get(POOL_LABEL) == key_of(obj).name)]
    in_use = amount_of(resource, _read(obj).status.resources.get(resource, 0))
    return max(in_use - sum(capacity_of(node, resource) for node in nodes), 0)
