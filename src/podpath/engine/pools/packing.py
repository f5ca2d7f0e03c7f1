"""Packs waiting pods onto nodes that are yet to be added. A planned node grows with the pods that it takes."""

from collections import Counter

import msgspec
import numpy as np
from msgspec import Struct, structs

from podpath.engine.nodes.table import HOSTNAME, LARGEST, Ints
from podpath.engine.nodes.terms import terms_of
from podpath.engine.pools.offers import Offer, takes
from podpath.engine.state.pod import Shape
from podpath.engine.state.store import Store
from podpath.kube.objects import Obj
from podpath.kube.quantity import quantity_of

_OPEN_NODES = 12
"""How many of the latest planned nodes are tried for a pod, which keeps packing linear."""


class PlannedNode(Struct, eq=False):
    offer: Offer
    """Narrowed to one zone, and to the sizes that hold its pods."""
    used: Counter[str] = msgspec.field(default_factory=Counter)
    shapes: Counter[Shape] = msgspec.field(default_factory=Counter)

    @property
    def size(self) -> int:
        return int(self.offer.sizes.argmax())

    def template(self) -> Obj:
        """The Node, without a name."""
        stock, [zone] = self.offer.stock, self.offer.zones.values()
        size = stock.pool.sizes[self.size]
        node = size | {"metadata": {"labels": {**size["metadata"].get("labels", {}), **zone, **self.offer.labels}}}
        if stock.pool.doubt:
            amounts = {name: str(quantity_of(name, amount)) for name, amount in self._with_daemons().items()}
            node["status"] = size["status"] | {"capacity": amounts, "allocatable": amounts}
        return node

    def charge(self, times: int) -> None:
        """Takes its capacity from what its pool's limits leave, or with -1 gives it back."""
        stock = self.offer.stock
        cut = self._with_daemons() if stock.pool.doubt else Counter[str]()
        for resource in stock.left:
            stock.left[resource] -= times * (int(stock.table.whole(resource)[self.size]) + cut[resource])

    def _with_daemons(self) -> Counter[str]:
        return self.used + Counter({name: int(each[0]) for name, each in self.offer.stock.share(self.offer).items()})


class Packing:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.nodes: list[PlannedNode] = []

    def add(self, shape: Shape, count: int, offers: list[Offer]) -> list[PlannedNode]:
        """Returns the planned node of each pod that has one. Pods that spread out go to the zones in turn."""
        placed: list[PlannedNode] = []
        for offer in offers:
            zones = sorted(offer.zones, key=offer.stock.per_zone.__getitem__)
            if _spreads_widely(self.store, shape):
                left = count - len(placed)
                shares = (len(range(index, left, len(zones))) for index in range(len(zones)))
                each_zone = [self._pack(shape, n, offer, [zone]) for zone, n in zip(zones, shares, strict=True)]
                placed += [nodes[turn] for turn in range(left) for nodes in each_zone if turn < len(nodes)]
            else:
                placed += self._pack(shape, count - len(placed), offer, zones)
        return placed

    def _pack(self, shape: Shape, count: int, offer: Offer, zones: list[str]) -> list[PlannedNode]:
        placed: list[PlannedNode] = []
        for node in self.nodes[-_OPEN_NODES:]:
            if len(placed) < count and self._is_open(node, shape, offer, zones):
                node.charge(-1)
                placed += [node] * self._fill(node, shape, count - len(placed), offer)
                node.charge(1)
        while len(placed) < count:
            zone = min(zones, key=offer.stock.per_zone.__getitem__)
            node = PlannedNode(structs.replace(offer, zones={zone: offer.zones[zone]}))
            if not (taken := self._fill(node, shape, count - len(placed), offer)):
                break
            node.charge(1)
            offer.stock.per_zone[zone] += 1
            self.nodes.append(node)
            placed += [node] * taken
        return placed

    def _is_open(self, node: PlannedNode, shape: Shape, offer: Offer, zones: list[str]) -> bool:
        if node.offer.stock is not offer.stock or node.offer.labels != offer.labels:
            return False
        return not node.offer.zones.keys().isdisjoint(zones) and not any(
            _keep_apart(self.store, shape, other) for other in node.shapes
        )

    def _fill(self, node: PlannedNode, shape: Shape, count: int, offer: Offer) -> int:
        """Puts as many on the node as its largest size holds."""
        stock, asked = offer.stock, takes(shape)
        holds: Ints = (node.offer.sizes & offer.sizes & stock.within_limits()) * np.int64(LARGEST)
        for resource, amount in asked.items():
            holds = np.minimum(holds, (stock.room(node.offer, resource) - node.used[resource]) // amount)
        taken = min(count, int(holds.max()), _most_on_a_node(self.store, shape) - node.shapes[shape])
        if taken <= 0:
            return 0
        node.offer = structs.replace(node.offer, sizes=holds >= taken)
        node.used.update({resource: amount * taken for resource, amount in asked.items()})
        node.shapes[shape] += taken
        return taken


def _keep_apart(store: Store, one: Shape, other: Shape) -> bool:
    if one.host_ports and {each.port for each in one.host_ports} & {each.port for each in other.host_ports}:
        return True
    return any(
        term.anti and term.required and term.matches(store, second)
        for first, second in ((one, other), (other, one))
        for term in terms_of(first)
    )


def _most_on_a_node(store: Store, shape: Shape) -> int:
    skews = (each.get("maxSkew") or 1 for each in _hard_spread(shape) if each.get("topologyKey") == HOSTNAME)
    return 1 if _keep_apart(store, shape, shape) else min(skews, default=LARGEST)


def _spreads_widely(store: Store, shape: Shape) -> bool:
    """Over something larger than a node, which is nearly always a zone."""
    keys = [each.get("topologyKey") for each in shape.spec.get("topologySpreadConstraints") or ()]
    keys += [term.topology_key for term in terms_of(shape) if term.anti and term.matches(store, shape)]
    return any(key != HOSTNAME for key in keys)


def _hard_spread(shape: Shape) -> list[Obj]:
    constraints = shape.spec.get("topologySpreadConstraints") or ()
    return [each for each in constraints if each.get("whenUnsatisfiable") == "DoNotSchedule"]
