"""What the pods on the nodes use, as columns, and an index that finds those pods by trait without a scan."""

import copy
from collections.abc import Hashable, Iterable, Iterator

import numpy as np

from podpath.engine.nodes.table import LARGEST, Ints, Mask, NodeTable
from podpath.engine.nodes.terms import terms_of
from podpath.engine.state.index import Index
from podpath.engine.state.pod import FINISHED, Pod, Shape
from podpath.engine.state.store import Store
from podpath.kube.objects import Key
from podpath.kube.selectors import Selector

SCORED = {"cpu": "cpu as scored", "memory": "memory as scored"}
CLAIMS = "volumes from claims"
INLINE_DISKS = ("gcePersistentDisk", "awsElasticBlockStore", "iscsi", "rbd")


def occupies(pod: Pod | None) -> bool:
    """A terminating pod keeps its place until it is gone; a finished one has none."""
    return occupant(pod) is not None


def occupant(pod: Pod | None) -> Pod | None:
    """The pod, if it occupies a node."""
    return pod if pod and pod.node is not None and pod.phase not in FINISHED else None


def has_inline_disks(shape: Shape) -> bool:
    return any(not volume.keys().isdisjoint(INLINE_DISKS) for volume in shape.volumes)


class Occupancy:
    def __init__(self) -> None:
        self.table = NodeTable(())
        self.placed: Index[Shape, Key, Pod] = Index()
        self._by_trait: Index[Hashable, Shape, None] = Index()
        self._used: dict[str | int, Ints] = {}
        """By resource name; and under each priority, the number of pods that have it."""
        self._term_keys: tuple[tuple[str, ...], ...] = ()
        """Each set of label keys for which some term has asked for exact values."""
        self._has_had_terms = False
        self._node_revision = 0
        self._cells: dict[str | int, memoryview] = {}
        self._charges: dict[Shape, list[tuple[memoryview, int]]] = {}

    def fork(self) -> "Occupancy":
        other = copy.copy(self)
        other.placed, other._by_trait = self.placed.fork(), self._by_trait.fork()
        other._used = {name: column.copy() for name, column in self._used.items()}
        other._cells, other._charges = {}, {}
        return other

    def follow_nodes(self, store: Store) -> None:
        """Catches up with changed Nodes. Every pod change must have been passed to `update` first."""
        if self._node_revision == store.revision("Node"):
            return
        self._node_revision = store.revision("Node")
        old, self.table = self.table, NodeTable(store.all("Node").values(), self.table)
        before = np.array([old.rows.get(name, -1) for name in self.table.names], np.int64)
        self._used = {name: np.append(column, 0)[before] for name, column in self._used.items()}
        self._cells, self._charges = {}, {}
        for row in np.flatnonzero(before < 0).tolist():
            for pod in store.pods_by_node[self.table.names[row]].values():
                if occupies(pod):
                    self.charge(pod.shape, row, 1)

    def update(self, was: Pod | None, now: Pod | None) -> None:
        """Each is None unless it occupies a node."""
        if was and now and was.shape is now.shape and was.node == now.node:
            self.placed.put(now.shape, now.key, now)
            return
        if was:
            self._leave(was)
        if now:
            self.arrive(now)

    def used(self, resource: str | int) -> Ints:
        if resource not in self._used:
            self._used[resource] = self.table.zeros()
        return self._used[resource]

    def cells(self, resource: str | int) -> memoryview:
        """A view of `used`. NumPy is slow to make one."""
        if resource not in self._cells:
            self._cells[resource] = self.used(resource).data
        return self._cells[resource]

    def charge(self, shape: Shape, row: int, times: int) -> None:
        charges = self._charges.get(shape)
        if charges is None:
            amounts: list[tuple[str | int, int]] = [("pods", 1), (shape.priority, 1), *shape.requests.items()]
            amounts += [*zip(SCORED.values(), shape.scored_requests, strict=True), (CLAIMS, len(shape.claim_volumes))]
            charges = self._charges[shape] = [(self.cells(name), min(n, LARGEST)) for name, n in amounts if n]
        for column, amount in charges:
            try:
                column[row] += amount * times
            except ValueError:  # hundreds of absurd requests on one node; wrapping round lets them be taken off again
                column[row] = (column[row] + amount * times + 2**63) % 2**64 - 2**63

    def has_priority_below(self, priority: int) -> Mask:
        mask = self.table.mask(False)
        for name, column in self._used.items():
            if isinstance(name, int) and name < priority:
                mask |= column > 0
        return mask

    def pods_of(self, shapes: Iterable[Shape]) -> Iterator[tuple[Pod, int]]:
        """The placed pods of these shapes, each with its row."""
        rows = self.table.rows
        for shape in shapes:
            for pod in self.placed[shape].values():
                if pod.node in rows:
                    yield pod, rows[pod.node]

    def matching(self, selector: Selector) -> list[Shape]:
        """The placed shapes, in any namespace, whose labels match."""
        anchors = selector.anchors
        if exact := _exact_labels(selector):
            anchors = [min(exact.items(), key=lambda label: len(self._by_trait["label", *label]))]
        candidates = self.placed.groups() if anchors is None else self._with(("label", *each) for each in anchors)
        if anchors is not None and len(selector.requirements) == 1:
            return list(candidates)
        return [shape for shape in candidates if selector.matches(shape.labels)]

    def with_terms_about(self, shape: Shape) -> list[Shape]:
        """The placed shapes with an affinity term that might match this shape."""
        if not self._has_had_terms:
            return []
        exact = (("terms", keys, tuple(map(shape.labels.get, keys))) for keys in self._term_keys)
        return self._with([("term",), *(("term", *label) for label in shape.labels.items()), *exact])

    def with_host_ports(self, ports: Iterable[int]) -> list[Shape]:
        return self._with(("port", port) for port in ports)

    def with_inline_disks(self) -> list[Shape]:
        return self._with([("disk",)])

    def _with(self, traits: Iterable[Hashable]) -> list[Shape]:
        return list({shape: None for trait in traits for shape in self._by_trait[trait]})

    def arrive(self, pod: Pod) -> None:
        if pod.shape not in self.placed:
            for trait in _traits(pod.shape):
                self._by_trait.put(trait, pod.shape, None)
            for term in terms_of(pod.shape):
                self._has_had_terms = True
                if (keys := tuple(_exact_labels(term.selector))) and keys not in self._term_keys:
                    self._term_keys += (keys,)
        self.placed.put(pod.shape, pod.key, pod)
        if (row := self.table.rows.get(pod.node or "")) is not None:
            self.charge(pod.shape, row, 1)

    def _leave(self, pod: Pod) -> None:
        self.placed.discard(pod.shape, pod.key)
        if pod.shape not in self.placed:
            for trait in _traits(pod.shape):
                self._by_trait.discard(trait, pod.shape)
        if pod.node in self.table.rows:
            self.charge(pod.shape, self.table.rows[pod.node], -1)


def _traits(shape: Shape) -> Iterator[Hashable]:
    yield from (("label", *label) for label in shape.labels.items())
    yield from (("port", port.port) for port in shape.host_ports)
    if has_inline_disks(shape):
        yield ("disk",)
    for term in terms_of(shape):
        if exact := _exact_labels(term.selector):
            yield "terms", tuple(exact), tuple(exact.values())
        else:
            anchors = term.selector.anchors
            yield from [("term",)] if anchors is None else (("term", *anchor) for anchor in anchors)


def _exact_labels(selector: Selector) -> dict[str, str]:
    """Empty unless it asks for several. One of them alone, such as a component, may be on every pod."""
    if len(selector.requirements) < 2:
        return {}
    exact = {e.key: e.values[0] for e in selector.requirements if e.operator == "In" and len(e.values) == 1}
    return exact if len(exact) > 1 else {}
