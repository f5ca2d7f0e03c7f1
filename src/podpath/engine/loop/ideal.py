"""With no nodes given, pods go to made-up ones: as many as they need, with whatever labels and room they ask for.

So only what no cluster could satisfy fails, and the nodes that it took are reported as a need.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice, product

from podpath.engine.controllers import daemon_set
from podpath.engine.loop.cluster import Cluster, NodeSupply
from podpath.engine.nodes.occupancy import occupies
from podpath.engine.nodes.table import HOSTNAME, IDEAL, REGION, ZONE, Ints, required_node_terms
from podpath.engine.nodes.terms import required_affinity, terms_of
from podpath.engine.pools.requirements import MAX_COMBINATIONS, values_meeting, volume_terms
from podpath.engine.pools.sources import PoolSource, has_pools
from podpath.engine.scheduler.chooser import Chooser
from podpath.engine.scheduler.plugin import Context
from podpath.engine.scheduler.plugins.inter_pod_affinity import ASSUMED_PARTNERS
from podpath.engine.state.pod import Pod
from podpath.engine.state.store import Store, Table
from podpath.engine.volumes import claims
from podpath.kube.objects import Key, Labels, Obj, dig, labels_of, with_value
from podpath.kube.selectors import NodeTerm, Requirement, labels_selector

ZONES = ("zone-a", "zone-b", "zone-c")
_ANYWHERE = (NodeTerm((), ()),)
_TOPOLOGY_KEYS: Table[str, bool] = Table("topology keys that every ideal node has")


class _Together(Chooser, frozen=True):
    """Pods with a single-node claim keep together, since some cluster would place them so."""

    def place(self, context: Context, pod: Pod, rows: Ints, scores: Ints) -> int:
        store = context.store
        held = [use.key for use in claims.claims_of(store, pod) if use.claim and claims.is_single_node(use.claim)]
        if not held:
            return super().place(context, pod, rows, scores)
        beside = context.table.named(
            p.node or "" for key in held for p in store.pods_by_claim[key].values() if occupies(p)
        )
        return int(rows[beside[rows].argmax()])


@dataclass(frozen=True)
class IdealNodes(NodeSupply):
    on_demand = True
    more_zones: bool = True
    """Whether a new zone is added for pods that do not fit in three."""

    def make_room(self, cluster: Cluster, pod: Pod) -> bool:
        if _label_topology(cluster.store, _topology_keys(pod)):
            return True
        if pod.owner and pod.owner.kind == daemon_set.KIND:
            return False
        if any(each.is_meant_for(cluster.store, pod) for each in cluster.store.settings.addons.parts(PoolSource)):
            return False
        for node in self._candidates(cluster.store, pod.shape.spec, _volume_terms(cluster.store, pod)):
            trial = cluster.fork()
            trial.store.put(node)
            trial.notify()
            if trial.scheduler.can_place(pod):
                cluster.store.put(node)
                return True
        return False

    def at_rest(self, cluster: Cluster) -> None:
        store = cluster.store
        for each in list(store.all(daemon_set.KIND).values()):
            spec = daemon_set.daemon_spec(each)
            if not daemon_set.suitable_nodes(cluster.scheduler.nodes(), spec).any():
                self._add_first(store, spec, [])
        for pod in list(store.pods.values()):
            if pod.node and store.is_unknown(Key("Node", "", pod.node)):
                self._add_first(store, pod.shape.spec | {"nodeName": pod.node}, _volume_terms(store, pod))
            elif pod.node is None and pod.shape not in store.read(ASSUMED_PARTNERS) and _partners_not_given(store, pod):
                store.set(ASSUMED_PARTNERS, pod.shape, True)
        if has_pools(store):
            from podpath.engine.loop.autoscaler import Autoscaler

            Autoscaler().at_rest(cluster)

    def _add_first(self, store: Store, spec: Obj, more: list[tuple[NodeTerm, ...]]) -> None:
        fallback = self._candidates(store, {"nodeName": spec["nodeName"]}, []) if spec.get("nodeName") else iter(())
        if node := next(self._candidates(store, spec, more), None) or next(fallback, None):
            store.put(node)

    def _candidates(self, store: Store, spec: Obj, more: list[tuple[NodeTerm, ...]]) -> Iterator[Obj]:
        """Nodes that a spec's selectors allow, and one term of each of `more`."""
        nodes = store.all("Node")
        zones = list(dict.fromkeys([*ZONES, *(labels_of(node).get(ZONE, ZONES[0]) for node in nodes.values())]))
        zones += [f"zone-{len(zones) + 1}"] * self.more_zones
        selector = labels_selector(spec.get("nodeSelector")).requirements
        for terms in islice(product(required_node_terms(spec) or _ANYWHERE, *more), MAX_COMBINATIONS):
            wanted = [*selector, *(each for term in terms for each in term.labels)]
            named = [each for term in terms for each in term.fields]
            named += [Requirement("metadata.name", "In", (spec["nodeName"],))] if spec.get("nodeName") else []
            free = next(f"node-{n}" for n in count(len(nodes) + 1) if Key("Node", "", f"node-{n}") not in nodes)
            for name in values_meeting(named, [free]):
                if name and Key("Node", "", name) not in nodes:
                    yield from _nodes_meeting(store, name, wanted, zones, dig(spec, "os", "name") or "linux")


def use_ideal_nodes(cluster: Cluster) -> None:
    cluster.supply = IdealNodes()
    cluster.scheduler.chooser = _Together(cluster.store.settings.seed)
    for number, zone in enumerate(ZONES, 1):
        cluster.store.put(next(_nodes_meeting(cluster.store, f"node-{number}", [], [zone], "linux")))
    cluster.react()


def _nodes_meeting(store: Store, name: str, wanted: list[Requirement], zones: list[str], system: str) -> Iterator[Obj]:
    usual = {HOSTNAME: [name], ZONE: zones, REGION: ["region-1"], "kubernetes.io/os": [system]}
    usual |= {key: [name] for key in store.read(_TOPOLOGY_KEYS) if key not in usual}
    keys = list(dict.fromkeys([*usual, *(each.key for each in wanted)]))
    options = [values_meeting([each for each in wanted if each.key == key], usual.get(key, [])) for key in keys]
    taken = {labels_of(node).get(HOSTNAME) for node in store.all("Node").values()}
    for values in islice(product(*options), MAX_COMBINATIONS):
        labels: Labels = {key: value for key, value in zip(keys, values, strict=True) if value is not None}
        if labels.get(HOSTNAME) not in taken:
            yield {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": name, "labels": labels, "annotations": {IDEAL: ""}},
            }


def _topology_keys(pod: Pod) -> list[str]:
    spread = pod.shape.spec.get("topologySpreadConstraints") or ()
    return [term.topology_key for term in terms_of(pod.shape)] + [each["topologyKey"] for each in spread]


def _label_topology(store: Store, keys: Iterable[str]) -> bool:
    """Gives every node a value of its own for topology keys that are new. Returns whether there were any."""
    new = [key for key in keys if key not in (HOSTNAME, ZONE, REGION) and key not in store.read(_TOPOLOGY_KEYS)]
    for key in new:
        store.set(_TOPOLOGY_KEYS, key, True)
        for node_key, node in list(store.all("Node").items()):
            store.put(with_value(node, ("metadata", "labels", key), labels_of(node).get(key, node_key.name)))
    return bool(new)


def _volume_terms(store: Store, pod: Pod) -> list[tuple[NodeTerm, ...]]:
    return [each.terms for each in volume_terms(store, pod)]


def _partners_not_given(store: Store, pod: Pod) -> bool:
    terms = required_affinity(pod.shape)
    if not terms or any(term.selector.never for term in terms):
        return False
    shapes = (shape for namespace in store.census.groups() for shape in store.census[namespace])
    return not any(all(term.matches(store, shape) for term in terms) for shape in shapes)
