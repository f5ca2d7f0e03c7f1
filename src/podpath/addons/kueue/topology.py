"""Topology-aware scheduling: Kueue counts the pods that each node could hold, and picks the racks or blocks itself."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from podpath.addons.kueue import names
from podpath.addons.kueue.objects import Flavor, levels_of
from podpath.addons.kueue.workload import Domain, Placement, PodSet, PodSetReason
from podpath.engine.nodes.occupancy import occupies
from podpath.engine.nodes.table import HOSTNAME, Node, NodeTable, required_node_terms
from podpath.engine.state.store import Store
from podpath.kube.gotext import parse_int, quote
from podpath.kube.objects import Key, Labels, dig
from podpath.kube.selectors import labels_selector
from podpath.kube.taints import untolerated

_Values = tuple[str, ...]


class NoRoomInTopology(PodSetReason, frozen=True, kw_only=True):
    fits: int
    wanted: int
    level: str | None
    excluded: Counter[str]
    """How many nodes each cause rules out."""


class TopologyRequest(NamedTuple):
    """What a pod set's annotations ask for."""

    level: str | None
    """None leaves the pods free to go anywhere."""
    required: bool
    slice_level: str | None
    slice_size: int

    @property
    def levels(self) -> list[str]:
        return [each for each in (self.level, self.slice_level) if each]


ANYWHERE = TopologyRequest(None, False, None, 1)


def topology_request(annotations: Labels) -> TopologyRequest | None:
    if not any(each in annotations for each in names.TOPOLOGY_ANNOTATIONS):
        return None
    return TopologyRequest(
        annotations.get(names.REQUIRED_LEVEL) or annotations.get(names.PREFERRED_LEVEL),
        names.REQUIRED_LEVEL in annotations,
        annotations.get(names.SLICE_LEVEL),
        max(parse_int(annotations.get(names.SLICE_SIZE, "")) or 1, 1),
    )


@dataclass(eq=False)
class _Area:
    """A domain at any level, and how many pods, and whole slices of them, it could hold."""

    values: _Values
    pods: int = 0
    slices: int = 0
    children: list["_Area"] = field(default_factory=list)


class Floor:
    """The nodes that Kueue would use, with the room that is left after the pods that Kueue does not manage."""

    def __init__(self, store: Store, table: NodeTable) -> None:
        self._store = store
        self.made_up = any(node.ideal for node in table.nodes)
        self._nodes = [node for node in table.nodes if _is_ready(node) and not dig(node.obj, "spec", "unschedulable")]
        self._free: dict[str, Counter[str]] = {}

    def place(
        self, flavor: Flavor, index: int, pod_set: PodSet, wanted: Placement, taken: Iterable[Placement]
    ) -> tuple[Domain, ...] | NoRoomInTopology:
        """No domains where the nodes or the Topology are not known. `index` is that of the pod set."""
        levels = levels_of(self._store, flavor.topology or "")
        request = topology_request(pod_set.annotations) or ANYWHERE
        if self.made_up or levels is None or not wanted.pods:
            return ()
        leaves, topology = self._leaves(flavor, levels), Key(names.TOPOLOGY, "", flavor.topology or "")
        excluded: Counter[str] = Counter()
        promised = _promised(taken)
        room = {
            values: self._room(flavor, pod_set, wanted, nodes, promised.get(_labels(levels, values)), levels, excluded)
            for values, nodes in leaves.items()
        }
        chosen = _Search(levels, request, room).spread(wanted.pods)
        if not isinstance(chosen, int):
            return tuple(Domain(_labels(levels, values), pods) for values, pods in sorted(chosen.items()))
        message = _shortfall(topology.name, chosen, wanted.pods, request, len(leaves), excluded)
        if not leaves:
            message = f"no topology domains at level: {request.level or levels[0 if request.slice_level else -1]}"
        return NoRoomInTopology(
            "topology-no-fit",
            message,
            objects=(flavor.key, topology),
            pod_set=index,
            fits=chosen * request.slice_size,
            wanted=wanted.pods,
            level=request.level,
            excluded=excluded,
        )

    def _leaves(self, flavor: Flavor, levels: _Values) -> dict[_Values, list[Node]]:
        leaves: dict[_Values, list[Node]] = {}
        for node in self._nodes:
            if flavor.labels.items() <= node.labels.items() and all(level in node.labels for level in levels):
                leaves.setdefault(tuple(node.labels[level] for level in levels), []).append(node)
        return leaves

    def _room(
        self,
        flavor: Flavor,
        pod_set: PodSet,
        wanted: Placement,
        nodes: list[Node],
        promised: Mapping[str, int] | None,
        levels: _Values,
        excluded: Counter[str],
    ) -> int:
        """If the lowest level is not the node, Kueue sums the capacity of a domain and checks no single node."""
        if levels[-1] == HOSTNAME and (why := _unsuitable(nodes[0], pod_set, flavor)):
            excluded[why] += 1
            return 0
        pods, scarcest = min(
            (max(sum(self._free_on(node)[name] for node in nodes) - (promised or {}).get(name, 0), 0) // amount, name)
            for name, amount in {**wanted.requests, "pods": 1}.items()
            if amount
        )
        if not pods:
            excluded[f"resource {quote(scarcest)}"] += 1
        return pods

    def _free_on(self, node: Node) -> Counter[str]:
        if node.name not in self._free:
            free = self._free[node.name] = Counter(node.allocatable)
            for pod in self._store.pods_by_node[node.name].values():
                if occupies(pod) and topology_request(pod.shape.metadata.get("annotations") or {}) is None:
                    free.subtract({**pod.shape.requests, "pods": 1})
        return self._free[node.name]


class _Search:
    """With a level requested, pods go to the fewest, smallest domains that fit. Otherwise the fullest fill first."""

    def __init__(self, levels: _Values, request: TopologyRequest, room: Mapping[_Values, int]) -> None:
        self._request, self._packs = request, request.level is not None
        self._slice_depth = levels.index(request.slice_level) if request.slice_level in levels else len(levels) - 1
        free_depth = 0 if request.slice_level else len(levels) - 1
        self._depth = levels.index(request.level) if request.level in levels else free_depth
        self._areas: list[list[_Area]] = [[_Area(values, pods) for values, pods in room.items()]]
        for depth in reversed(range(len(levels))):
            for area in self._areas[0]:
                below = sum(child.slices for child in area.children)
                area.slices = area.pods // request.slice_size if depth >= self._slice_depth else below
            if depth:
                self._areas.insert(0, _parents(self._areas[0]))

    def spread(self, pods: int) -> dict[_Values, int] | int:
        """The pods for each leaf; or, if they do not fit, how many slices do."""
        slices, depth = pods // self._request.slice_size, self._depth
        while self._packs and not self._request.required and depth and self._largest(depth) < slices:
            depth -= 1
        areas = self._areas[depth]
        room = self._largest(depth) if self._request.required else sum(area.slices for area in areas)
        if room < slices:
            return room
        whole = [area for area in self._ordered(areas) if area.slices >= slices]
        shares = self._take([min(whole, key=lambda area: area.slices)] if whole else areas, slices)
        for _ in range(depth, self._slice_depth):
            shares = self._take([child for area in shares for child in area.children], slices)
        shares = {area: count * self._request.slice_size for area, count in shares.items()}
        while any(area.children for area in shares):
            for area in shares:
                for child in area.children:
                    child.slices = child.pods
            shares = {c: n for area, count in shares.items() for c, n in self._take(area.children, count).items()}
        return {area.values: count for area, count in shares.items()}

    def _largest(self, depth: int) -> int:
        return max((area.slices for area in self._areas[depth]), default=0)

    def _ordered(self, areas: list[_Area]) -> list[_Area]:
        sign = -1 if self._packs else 1
        return sorted(areas, key=lambda area: (sign * area.slices, area.pods, area.values))

    def _take(self, areas: list[_Area], count: int) -> dict[_Area, int]:
        shares: dict[_Area, int] = {}
        ordered = [area for area in self._ordered(areas) if area.slices]
        for index, area in enumerate(ordered):
            if area.slices >= count:
                enough = (each for each in ordered[index:] if each.slices >= count)
                return shares | {min(enough, key=lambda each: each.slices): count}
            shares[area] = area.slices
            count -= area.slices
        return shares


def _parents(areas: list[_Area]) -> list[_Area]:
    parents: dict[_Values, _Area] = {}
    for area in areas:
        parent = parents.setdefault(area.values[:-1], _Area(area.values[:-1]))
        parent.pods += area.pods
        parent.children.append(area)
    return list(parents.values())


def _labels(levels: _Values, values: _Values) -> tuple[tuple[str, str], ...]:
    pairs = tuple(zip(levels, values, strict=True))
    return pairs[-1:] if levels[-1] == HOSTNAME else pairs


def _promised(placements: Iterable[Placement]) -> dict[tuple[tuple[str, str], ...], Counter[str]]:
    promised: dict[tuple[tuple[str, str], ...], Counter[str]] = {}
    for each in placements:
        for labels, pods in each.domains:
            amounts = {name: amount * pods for name, amount in {**each.requests, "pods": 1}.items()}
            promised.setdefault(labels, Counter()).update(amounts)
    return promised


def _is_ready(node: Node) -> bool:
    """A node that was written without conditions is taken to be ready, as everywhere else."""
    conditions = dig(node.obj, "status", "conditions") or ()
    return all(each.get("status") == "True" for each in conditions if each.get("type") == "Ready")


def _unsuitable(node: Node, pod_set: PodSet, flavor: Flavor) -> str | None:
    if found := untolerated(node.taints, [*(pod_set.spec.get("tolerations") or ()), *flavor.tolerations]):
        return f"taint {quote(str(found[0]))}"
    if not labels_selector(pod_set.spec.get("nodeSelector")).matches(node.labels):
        return "nodeSelector"
    terms = required_node_terms(pod_set.spec)
    return None if terms is None or any(term.matches(node.name, node.labels) for term in terms) else "affinity"


def _shortfall(
    topology: str, fits: int, pods: int, request: TopologyRequest, nodes: int, excluded: Counter[str]
) -> str:
    wanted = f"{pods // request.slice_size} {'pod' if request.slice_size == 1 else 'slice'}(s)"
    words = f"allows to fit only {fits} out of {wanted}" if fits else f"doesn't allow to fit any of {wanted}"
    causes = ", ".join(sorted(f"{why}: {count}" for why, count in excluded.items()))
    return f"topology {quote(topology)} {words}" + (f". Total nodes: {nodes}; excluded: {causes}" if causes else "")
