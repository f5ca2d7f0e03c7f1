"""What is fixed about the nodes, as columns. A table is rebuilt when a Node changes and shared by forks until then."""

import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from podpath.kube.objects import Obj, annotations_of, dig, labels_of, with_value
from podpath.kube.quantity import amount_of
from podpath.kube.selectors import NodeTerm, Requirement, labels_selector, node_terms
from podpath.kube.taints import BLOCKING_EFFECTS, Taint, taints, untolerated

Mask = NDArray[np.bool_]
Ints = NDArray[np.int64]
"""Loops read single cells through `.data`, a memoryview, which is several times as fast as indexing the array."""

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
IDEAL = "podpath/ideal"
"""The annotation of a made-up node that has as much of every resource as is asked of it."""
LARGEST = 2**55
"""Amounts are capped here, so that a score (a hundred times an amount) fits 64 bits."""


class Node(msgspec.Struct, frozen=True, eq=False, dict=True):
    obj: Obj

    @cached_property
    def name(self) -> str:
        return str(self.obj["metadata"]["name"])

    @cached_property
    def hash(self) -> int:
        return scattered(zlib.crc32(self.name.encode()))

    @cached_property
    def labels(self) -> Mapping[str, str]:
        return labels_of(self.obj)

    @cached_property
    def taints(self) -> tuple[Taint, ...]:
        return taints(dig(self.obj, "spec", "taints"))

    @cached_property
    def cordoned(self) -> bool:
        return bool(dig(self.obj, "spec", "unschedulable"))

    @cached_property
    def images(self) -> list[Obj]:
        return dig(self.obj, "status", "images") or []

    @cached_property
    def ideal(self) -> bool:
        return IDEAL in annotations_of(self.obj)

    @cached_property
    def allocatable(self) -> Mapping[str, int]:
        written = dig(self.obj, "status", "allocatable") or dig(self.obj, "status", "capacity") or {}
        return {name: _allocatable(name, amount) for name, amount in written.items()}


@lru_cache(maxsize=1024)
def _allocatable(resource: str, written: str | float) -> int:
    return min(amount_of(resource, written), LARGEST // 2)


class Column(NamedTuple):
    """One interned value for each node. A node without a value has the code -1."""

    codes: Ints
    values: dict[str, int]
    complete: bool
    """Whether every node has a value."""


class Capacity(NamedTuple):
    """What the nodes have of one resource, in the forms that scores need."""

    amounts: list[int]
    divisor: Ints
    """At least 1."""
    float_divisor: NDArray[np.float64]
    present: Mask | bool
    """Which nodes have any; True if all do."""
    largest: int


class NodeTable:
    def __init__(self, objects: Iterable[Obj], previous: "NodeTable | None" = None) -> None:
        known = {id(node.obj): node for node in previous.nodes} if previous else {}
        self.nodes: list[Node] = [known.get(id(obj)) or Node(obj) for obj in objects]
        self.names = [node.name for node in self.nodes]
        self.rows = {name: row for row, name in enumerate(self.names)}
        self.size = len(self.nodes)
        self._labels: dict[str, Column] = {}
        self._allocatable: dict[str, Ints] = {}
        self._capacities: dict[str, Capacity] = {}
        self._matching: dict[str, list[int]] = {}
        if previous and self._differs_only_in_cordons(previous):
            self._labels, self._allocatable = previous._labels, previous._allocatable
            self._capacities, self._matching = previous._capacities, previous._matching

    def _differs_only_in_cordons(self, other: "NodeTable") -> bool:
        pairs = zip(self.nodes, other.nodes, strict=False)
        return self.size == other.size and all(a is b or differs_only_in_cordon(a.obj, b.obj) for a, b in pairs)

    def mask(self, value: bool) -> Mask:
        return ~np.zeros(self.size, np.bool_) if value else np.zeros(self.size, np.bool_)

    def zeros(self) -> Ints:
        return np.zeros(self.size, np.int64)

    def where(self, test: Callable[[Node], object]) -> Mask:
        return np.array([bool(test(node)) for node in self.nodes], np.bool_)

    def named(self, names: Iterable[str]) -> Mask:
        mask = self.mask(False)
        mask[[self.rows[name] for name in names if name in self.rows]] = True
        return mask

    def allocatable(self, resource: str) -> Ints:
        if resource not in self._allocatable:
            amounts = [LARGEST // 2 if node.ideal else node.allocatable.get(resource, 0) for node in self.nodes]
            self._allocatable[resource] = np.array(amounts, np.int64)
        return self._allocatable[resource]

    def capacity(self, resource: str) -> Capacity:
        if resource not in self._capacities:
            column = self.allocatable(resource)
            present = bool((column > 0).all()) or column > 0
            divisor, largest = np.maximum(column, 1), int(column.max(initial=0))
            self._capacities[resource] = Capacity(column.tolist(), divisor, divisor.astype(float), present, largest)
        return self._capacities[resource]

    def label(self, key: str) -> Column:
        if key not in self._labels:
            values: dict[str, int] = {}
            found = (node.labels.get(key) for node in self.nodes)
            codes = [-1 if value is None else values.setdefault(value, len(values)) for value in found]
            self._labels[key] = Column(np.array(codes, np.int64), values, -1 not in codes)
        return self._labels[key]

    def meeting(self, requirements: Iterable[Requirement]) -> Mask:
        mask = self.mask(True)
        for requirement in requirements:
            codes, values, _ = self.label(requirement.key)
            if requirement.operator == "In":
                accepted = np.zeros(len(values) + 1, np.bool_)
                accepted[[values[value] for value in requirement.values if value in values]] = True
            else:
                accepted = np.array([*map(requirement.accepts, values), requirement.accepts(None)])
            mask &= accepted[codes]
        return mask

    def matching(self, terms: Iterable[NodeTerm] | None) -> Mask:
        """The nodes that match any of the terms; all of them for None."""
        mask = self.mask(terms is None)
        for term in terms or ():
            if term.labels or term.fields:
                matches = self.meeting(term.labels)
                for field in term.fields:
                    matches &= self.named(field.values) == (field.operator == "In")
                mask |= matches
        return mask

    def rows_matching(self, name: str, terms: Iterable[NodeTerm] | None) -> list[int]:
        """They are kept under `name`, which must stand for these terms alone."""
        if name not in self._matching:
            self._matching[name] = self.matching(terms).nonzero()[0].tolist()
        return self._matching[name]

    def selected_by(self, spec: Obj) -> Mask:
        """The nodes that a pod's node selector and required node affinity both allow."""
        mask = self.meeting(labels_selector(spec["nodeSelector"]).requirements if spec.get("nodeSelector") else ())
        terms = required_node_terms(spec)
        return mask if terms is None else mask & self.matching(terms)

    def untolerated(self, tolerations: Collection[Obj], effects: Collection[str] = BLOCKING_EFFECTS) -> Ints:
        """How many of each node's taints are not tolerated."""
        codes, groups = self.taint_groups
        counts = np.array([len(untolerated(group, tolerations, effects)) for group in groups], np.int64)
        return counts[codes]

    @cached_property
    def taint_groups(self) -> tuple[Ints, list[tuple[Taint, ...]]]:
        groups: dict[tuple[Taint, ...], int] = {}
        codes = [groups.setdefault(node.taints, len(groups)) for node in self.nodes]
        return np.array(codes, np.int64), list(groups)

    @cached_property
    def cordoned(self) -> Mask:
        return np.array([node.cordoned for node in self.nodes], np.bool_)

    @cached_property
    def has_cordons(self) -> bool:
        return bool(self.cordoned.any())

    @cached_property
    def images(self) -> dict[str, dict[int, int]]:
        """For each image name, its size on each row that has it."""
        found: dict[str, dict[int, int]] = {}
        for row, node in enumerate(self.nodes):
            for image in node.images:
                for name in image.get("names") or ():
                    found.setdefault(name, {})[row] = image.get("sizeBytes") or 0
        return found

    @cached_property
    def ring(self) -> Ints:
        """Every row, twice over, so that a run of rows that wraps round is a slice."""
        return np.tile(np.arange(self.size), 2)

    @cached_property
    def name_hashes(self) -> NDArray[np.uint64]:
        return np.array([node.hash for node in self.nodes], np.uint64)


REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def differs_only_in_cordon(old: Obj | None, new: Obj | None) -> bool:
    path = ("spec", "unschedulable")
    return bool(old and new) and with_value(old, path, True) == with_value(new, path, True)


def scattered(number: int) -> int:
    """64 bits that look random, and differ for numbers that are close."""
    golden = 0x9E3779B97F4A7C15
    mixed = number * golden & 2**64 - 1
    return (mixed ^ mixed >> 29) * golden & 2**64 - 1


def required_node_terms(spec: Obj) -> tuple[NodeTerm, ...] | None:
    return node_terms(dig(spec, "affinity", "nodeAffinity", REQUIRED))


class DomainCounts:
    """A number for each value of a topology label. Nodes without the label always read 0."""

    def __init__(self, table: NodeTable, key: str) -> None:
        self.codes, values, self.complete = table.label(key)
        self.counts: Ints = np.zeros(len(values) + 1, np.int64)
        self._one_each = len(values) == table.size
        """Each node is a domain of its own, so its code is its row."""
        self._code_cells, self._count_cells = self.codes.data, self.counts.data

    @property
    def slots(self) -> Ints:
        """Each node's place in `counts`, counted from the front."""
        return self.codes if self.complete else self.codes % len(self.counts)

    def at(self, rows: slice | int) -> Any:
        """The number for every node, or for one. Do not change the result."""
        return self.counts[:-1][rows] if self._one_each else self.counts[self.codes[rows]]

    def add(self, row: int, amount: int) -> None:
        code = self._code_cells[row]
        if code >= 0:
            self._count_cells[code] += amount
