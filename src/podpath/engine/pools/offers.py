"""What one pool can offer a pod, going by taints, labels, sizes and limits. All its sizes are judged at once."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

import msgspec
import numpy as np

from podpath.engine.nodes.table import HOSTNAME, LARGEST, ZONE, Ints, Mask, NodeTable
from podpath.engine.pools.daemons import Daemon, copied_daemons
from podpath.engine.pools.requirements import Alternative, Wanted, alternatives
from podpath.engine.pools.sources import nodes_of
from podpath.engine.state.pod import Shape
from podpath.engine.state.pools import Pool
from podpath.engine.state.store import Store
from podpath.kube.objects import Labels, Obj, dig, labels_of
from podpath.kube.quantity import amount_of
from podpath.kube.selectors import Requirement
from podpath.kube.taints import Taint, untolerated

NODES = "nodes"
"""Stands for the number of nodes among a pool's limits."""


class Untolerated(msgspec.Struct, frozen=True):
    taint: Taint


class Excluded(msgspec.Struct, frozen=True):
    """No node of the pool has labels that meet this, together with what the pod asks before it."""

    wanted: Wanted | None
    """None if the pod names its node, or if the pool has no node to offer at all."""


class TooSmall(msgspec.Struct, frozen=True):
    resource: str
    size: int
    """The row of the size that has the most of it."""
    room: int
    daemons: int


class AtLimit(msgspec.Struct, frozen=True):
    resource: str
    left: int
    size: int
    """The row of the smallest size that would take the pod."""
    takes: int


Objection = Untolerated | Excluded | TooSmall | AtLimit
"""In the order in which they are looked for."""


class Offer(msgspec.Struct, frozen=True, eq=False):
    stock: "Stock"
    sizes: Mask
    labels: Labels
    zones: Mapping[str, Labels]


class SizeTable(NodeTable):
    def __init__(self, sizes: Iterable[Obj]) -> None:
        super().__init__(each | {"metadata": {**each["metadata"], "name": str(row)}} for row, each in enumerate(sizes))
        self._whole: dict[str, Ints] = {}

    def whole(self, resource: str) -> Ints:
        """Each size's capacity, which is what a pool's limits count."""
        if resource not in self._whole:
            self._whole[resource] = np.array([capacity_of(node.obj, resource) for node in self.nodes], np.int64)
        return self._whole[resource]


class Stock:
    """A pool as it stands now. Plans take from `left` as they are made."""

    def __init__(self, store: Store, pool: Pool, daemons: Sequence[Shape], lost_zones: Iterable[str]) -> None:
        self.pool, self.table = pool, _table_of(_Sizes(pool.sizes))
        self.zones = {zone: labels for zone, labels in pool.zones.items() if zone not in lost_zones}
        self.nodes = nodes_of(store, pool)
        self.per_zone = Counter(labels_of(node).get(ZONE, "") for node in self.nodes)
        limits = {**pool.limits, **({} if pool.most is None else {NODES: pool.most})}
        self.left = {name: most - sum(capacity_of(node, name) for node in self.nodes) for name, most in limits.items()}
        self._store, self._daemons, self._lost_zones = store, daemons, lost_zones
        self._shares: dict[object, dict[str, Ints]] = {}

    @cached_property
    def copied(self) -> list[Daemon]:
        return list(copied_daemons(self._store, self.pool))

    def offer(self, shape: Shape, ways: Iterable[Alternative]) -> Offer | Objection:
        """The first alternative that the pool can serve, or else the objection to the one that came closest."""
        if self.table.size and (taints := untolerated(self.table.nodes[0].taints, shape.tolerations)):
            return Untolerated(taints[0])
        objections: list[Objection] = []
        for way in ways:
            labelled = self._narrowed(way, shape)
            found = self._sized(labelled, shape) if isinstance(labelled, Offer) else labelled
            if isinstance(found, Offer):
                return found
            objections.append(found)
        return max(objections, key=lambda each: (Excluded, TooSmall, AtLimit).index(type(each)), default=Excluded(None))

    def room(self, offer: Offer, resource: str) -> Ints:
        """What each size has for pods, beside its daemons."""
        room = self.table.allocatable(resource)
        if self.pool.doubt:
            room = np.minimum(room, self.left.get(resource, LARGEST))
        return room - self.share(offer).get(resource, 0)

    def share(self, offer: Offer) -> dict[str, Ints]:
        """What the daemons take of each size."""
        key = (*offer.labels.items(), *offer.zones)
        if key not in self._shares:
            totals = self._shares[key] = {}
            for shape in (*self._daemons, *(each.shape for each in self.copied)):
                runs = self._runs_on(shape, offer)
                for resource, amount in takes(shape).items():
                    totals[resource] = totals.get(resource, 0) + runs * amount
        return self._shares[key]

    def within_limits(self) -> Mask:
        mask = self.table.mask(True)
        for resource, left in self.left.items():
            mask &= self.table.whole(resource) <= left
        return mask

    def _narrowed(self, way: Alternative, shape: Shape) -> Offer | Excluded:
        labels = self.pool.choose([each.requirement for each in way.labels], shape.requests)
        if labels is None or any(each.operator == "In" for each in way.fields):
            return Excluded(None)
        zones = self.zones
        if ZONE in labels:
            zones = {} if labels[ZONE] in self._lost_zones else {labels[ZONE]: {}}
        offer = Offer(self, self.table.mask(True), labels, zones)
        if not (zones and self.table.size):
            return Excluded(None)
        for wanted in way.labels:
            if (narrower := self._meeting(offer, wanted.requirement)) is None:
                return Excluded(wanted)
            offer = narrower
        return offer

    def _meeting(self, offer: Offer, wanted: Requirement) -> Offer | None:
        if wanted.key == HOSTNAME:
            return offer if wanted.operator in ("NotIn", "Exists") else None
        if wanted.key in offer.labels:
            return offer if wanted.accepts(offer.labels[wanted.key]) else None
        if any(wanted.key in labels for labels in offer.zones.values()):
            zones = {zone: labels for zone, labels in offer.zones.items() if wanted.accepts(labels.get(wanted.key))}
            return Offer(self, offer.sizes, offer.labels, zones) if zones else None
        sizes = offer.sizes & self.table.meeting([wanted])
        return Offer(self, sizes, offer.labels, offer.zones) if sizes.any() else None

    def _sized(self, offer: Offer, shape: Shape) -> Offer | TooSmall | AtLimit:
        sizes = offer.sizes
        for resource, amount in takes(shape).items():
            room = self.room(offer, resource)
            if self.pool.doubt and resource in self.left and room[0] < amount:
                return AtLimit(resource, self.left[resource], 0, int(amount + self.left[resource] - room[0]))
            if not (sizes & (room >= amount)).any():
                best = int(np.where(sizes, room, -LARGEST).argmax())
                daemons = int(self.table.allocatable(resource)[best] - room[best])
                return TooSmall(resource, best, int(room[best]), daemons)
            sizes = sizes & (room >= amount)
        smallest = int(sizes.argmax())
        if (sizes := sizes & self.within_limits()).any():
            return Offer(self, sizes, offer.labels, offer.zones)
        resource = next(name for name, left in self.left.items() if self.table.whole(name)[smallest] > left)
        return AtLimit(resource, self.left[resource], smallest, int(self.table.whole(resource)[smallest]))

    def _runs_on(self, daemon: Shape, offer: Offer) -> Mask:
        runs = self.table.mask(False)
        if not untolerated(self.table.nodes[0].taints, daemon.tolerations):
            for way in alternatives(daemon.spec):
                found: Offer | None = None if way.fields else Offer(self, ~runs, offer.labels, offer.zones)
                for wanted in way.labels:
                    found = found and self._meeting(found, wanted.requirement)
                runs = runs | found.sizes if found else runs
        return runs


def takes(shape: Shape) -> dict[str, int]:
    return {**{name: min(amount, LARGEST) for name, amount in shape.requests.items()}, "pods": 1}


def capacity_of(node: Obj, resource: str) -> int:
    if resource == NODES:
        return 1
    return min(amount_of(resource, dig(node, "status", "capacity", resource) or 0), LARGEST)


class _Sizes(msgspec.Struct, frozen=True):
    """Compares by identity, as a pool's sizes are many and never change."""

    nodes: tuple[Obj, ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Sizes) and other.nodes is self.nodes

    def __hash__(self) -> int:
        return id(self.nodes)


@lru_cache(maxsize=64)
def _table_of(sizes: _Sizes) -> SizeTable:
    return SizeTable(sizes.nodes)
