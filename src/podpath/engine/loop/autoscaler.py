"""Node autoscaling. When all else is at rest, pods that no node fits get nodes from the first pool that suits them.

It works in rounds. Each forks the cluster once, to hold the pods against one sample node for each offer with the
scheduler's own filters. It then packs all pods onto planned nodes, and adds those nodes together.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec import structs

from podpath.engine.loop.cluster import Cluster, NodeSupply
from podpath.engine.loop.new_nodes import join, withdraw
from podpath.engine.loop.outage import LOST_ZONES
from podpath.engine.pools.daemons import admitted_daemons, belongs_to_node
from podpath.engine.pools.offers import Objection, Offer, Stock, takes
from podpath.engine.pools.packing import Packing, PlannedNode
from podpath.engine.pools.requirements import alternatives, volume_terms
from podpath.engine.pools.sources import pools_of
from podpath.engine.scheduler.attempt import Attempt
from podpath.engine.scheduler.plugin import Unschedulable
from podpath.engine.state.pod import Pod, Shape
from podpath.engine.state.pools import Pool
from podpath.engine.state.reason import Reason
from podpath.kube.objects import Obj

Verdicts = dict[str, list[Reason]]
"""For each zone, what the scheduler has against a new node there."""


class Autoscaler(NodeSupply):
    """It acts after preemption has had its turn, as the real ones do, and never removes a node."""

    def at_rest(self, cluster: Cluster) -> None:
        cluster.notify()
        while _scale_up(cluster):
            cluster.react()


class Market:
    """What the pools offer while the cluster stays as it is."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    @cached_property
    def stocks(self) -> list[Stock]:
        return [self.stock_of(pool) for pool in pools_of(self.cluster.store)]

    @cached_property
    def _daemons(self) -> list[Shape]:
        return list(admitted_daemons(self.cluster.store))

    def stock_of(self, pool: Pool) -> Stock:
        return Stock(self.cluster.store, pool, self._daemons, self.cluster.store.read(LOST_ZONES))

    def offer(self, stock: Stock, pod: Pod) -> Offer | Objection:
        return stock.offer(pod.shape, alternatives(pod.shape.spec, volume_terms(self.cluster.store, pod)))

    def verdicts(self, trials: Sequence[tuple[Pod, Offer]]) -> list[Verdicts]:
        """Holds each pod against the largest node of its offer, in each of the offer's zones."""
        samples: dict[object, tuple[Stock, Obj]] = {}
        wanted: list[dict[str, object]] = []
        for pod, offer in trials:
            keys = {zone: _sample_key(pod, offer, zone) for zone in offer.zones}
            samples |= {key: _sample(pod, offer, zone) for zone, key in keys.items() if key not in samples}
            wanted.append(keys)
        trial = self.cluster.fork()
        names = dict(zip(samples, join(trial, list(samples.values())), strict=True))
        return [
            _judge(trial, pod, {zone: names[key] for zone, key in keys.items()})
            for (pod, _), keys in zip(trials, wanted, strict=True)
        ]


def wants_a_node(pod: Pod) -> bool:
    if pod.node or pod.nominated or pod.blocker is None or belongs_to_node(pod):
        return False
    return pod.blocker.cause.code in ("no-node-fits", "no-nodes")


def is_served_by(stock: Stock, pod: Pod) -> bool:
    return stock.pool.least_priority is None or pod.shape.priority >= stock.pool.least_priority


def _scale_up(cluster: Cluster) -> bool:
    """One round. Returns whether any pod got a node."""
    groups, market = _waiting(cluster.store.pods.values()), Market(cluster)
    trials = [
        (pods[0], offer)
        for pods in groups
        for stock in market.stocks
        if is_served_by(stock, pods[0]) and isinstance(offer := market.offer(stock, pods[0]), Offer)
    ]
    if not trials:
        return False
    offers: dict[object, list[Offer]] = {}
    for (pod, offer), verdicts in zip(trials, market.verdicts(trials), strict=True):
        if not all(verdicts.values()):
            offers.setdefault(pod.key, []).append(_in_open_zones(offer, verdicts))
    packing = Packing(cluster.store)
    seats = [(pods, packing.add(pods[0].shape, len(pods), offers.get(pods[0].key, []))) for pods in groups]
    return bool(packing.nodes) and _carry_out(cluster, packing.nodes, seats)


def _carry_out(cluster: Cluster, nodes: list[PlannedNode], seats: list[tuple[list[Pod], list[PlannedNode]]]) -> bool:
    names = dict(zip(nodes, join(cluster, [(each.offer.stock, each.template()) for each in nodes]), strict=True))
    unused = dict(names)
    for pods, planned in seats:
        waiting, left = iter(pods), list(planned)
        pod = next(waiting)
        # Spread constraints may let a pod onto a seat only once others are taken, hence the passes.
        while left:
            refused = []
            for node in left:
                if cluster.place(cluster.store.pods.get(pod.key), names[node]):
                    unused.pop(node, None)
                    pod = next(waiting, pod)
                else:
                    refused.append(node)
            left = refused if len(refused) < len(left) else []
    for name in unused.values():
        withdraw(cluster, name)
    cluster.notify()
    return len(unused) < len(nodes)


def _waiting(pods: Iterable[Pod]) -> list[list[Pod]]:
    """Groups of pods that any node treats alike: the most important first, and among those the largest."""
    groups: dict[object, list[Pod]] = {}
    for pod in sorted(filter(wants_a_node, pods), key=lambda each: each.created):
        groups.setdefault(pod.key if pod.shape.has_own_claims else pod.shape, []).append(pod)

    def urgency(group: list[Pod]) -> tuple[int, int, int]:
        shape = group[0].shape
        return -shape.priority, -shape.requests.get("cpu", 0), -shape.requests.get("memory", 0)

    return sorted(groups.values(), key=urgency)


def _in_open_zones(offer: Offer, verdicts: Verdicts) -> Offer:
    """A zone that is ahead in a spread opens once the others have caught up."""
    zones = [zone for zone, reasons in verdicts.items() if not reasons]
    zones += [zone for zone, reasons in verdicts.items() if reasons and reasons[0].code == "spread-skew"]
    return structs.replace(offer, zones={zone: offer.zones[zone] for zone in zones})


def _largest(offer: Offer) -> int:
    return len(offer.sizes) - 1 - int(offer.sizes[::-1].argmax())


def _sample_key(pod: Pod, offer: Offer, zone: str) -> object:
    return offer.stock, _largest(offer), zone, *offer.labels.items(), offer.stock.pool.doubt and pod.shape


def _sample(pod: Pod, offer: Offer, zone: str) -> tuple[Stock, Obj]:
    sizes = offer.stock.table.mask(False)
    sizes[_largest(offer)] = True
    node = PlannedNode(structs.replace(offer, sizes=sizes, zones={zone: offer.zones[zone]}))
    node.used.update(takes(pod.shape))
    return offer.stock, node.template()


def _judge(trial: Cluster, pod: Pod, nodes: dict[str, str]) -> Verdicts:
    try:
        attempt = Attempt(trial.scheduler.context(pod))
    except Unschedulable as refusal:
        return {zone: [refusal.reason] for zone in nodes}
    rows = attempt.table.rows
    return {zone: [each.reason for each in attempt.rejections(rows[name], [])] for zone, name in nodes.items()}
