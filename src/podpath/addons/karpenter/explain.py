"""Why no NodePool would launch a node for a pod, in Karpenter's words and ours, and what would change that."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from podpath.addons.karpenter import wording
from podpath.addons.karpenter.objects import ALIASES
from podpath.addons.karpenter.pools import SOURCE, pools_from, why_idle
from podpath.diagnose import amounts
from podpath.diagnose.cause import Cause, Harm, Mark, Remedy, name
from podpath.diagnose.context import Subject
from podpath.diagnose.written import Written
from podpath.engine.loop.autoscaler import Market, wants_a_node
from podpath.engine.nodes.table import INSTANCE_TYPE, ZONE
from podpath.engine.pools.offers import NODES, AtLimit, Excluded, Objection, Offer, Stock, TooSmall, Untolerated
from podpath.engine.pools.packing import Packing, PlannedNode
from podpath.kube.objects import FieldPath, Obj, dig, key_of, labels_of, with_value
from podpath.kube.quantity import amount_of
from podpath.words import plural

_REQUIREMENTS = ("spec", "template", "spec", "requirements")
_CLOSENESS = (Untolerated, Excluded, TooSmall, AtLimit, Offer)
_ROUND = {"cpu": 100, "memory": 2**29}
_SMALL_CUT = 0.8
_MORE_NODES = "the price of the nodes that it then launches"


class _Refusal(NamedTuple):
    """One NodePool's reason."""

    text: str
    """To follow the pool's name."""
    said: str
    """Karpenter's own words."""
    marks: tuple[Mark, ...] = ()
    remedies: tuple[Remedy, ...] = ()


def refine(subject: Subject, cause: Cause) -> Cause:
    if not wants_a_node(subject.pod) or cause.severity != "error":
        return cause
    market = Market(subject.context.cluster)
    cases: dict[str, _Case] = {}
    for stock in market.stocks:
        if stock.pool.source == SOURCE:
            case = _Case(subject, market, stock)
            if stock.pool.name not in cases or case.closeness > cases[stock.pool.name].closeness:
                cases[stock.pool.name] = case
    if not cases:
        return cause
    closest = sorted(cases.values(), key=lambda each: -each.closeness)
    refusals = [(f"NodePool {each.stock.pool.name}", each.refusal()) for each in closest]
    lines = [f"{pool} {each.text}" for pool, each in refusals]
    said = "; ".join(dict.fromkeys(each.said for _, each in refusals))
    own = [remedy for _, each in refusals for remedy in each.remedies]
    marks: dict[object, Mark] = {}
    for mark in (*(mark for _, each in refusals for mark in each.marks), *cause.marks):
        marks.setdefault((mark.document, mark.path), mark)
    taken = {each.summary for each in own}
    return replace(
        cause,
        summary=f"{name(subject.workload)} fits no node, and Karpenter launches none: {lines[0]}",
        notes=(
            *(f"{line}." for line in lines[1:]),
            f"Karpenter will say: Failed to schedule pod, {said}",
            f"On the present nodes, {cause.summary}.",
        ),
        marks=tuple(marks.values()),
        remedies=(*own, *(each for each in cause.remedies if not each.added and each.summary not in taken)),
        root=None,
    )


class _Case:
    """One pod before one NodePool."""

    def __init__(self, subject: Subject, market: Market, stock: Stock) -> None:
        self.subject, self.market, self.stock = subject, market, stock
        self.verdict: Offer | Objection = market.offer(stock, subject.pod)
        self.pool = Written(stock.pool.document)
        self.obj: Obj = subject.store.get(key_of(stock.pool.document.obj)._replace(namespace="")) or {}
        self.title = f"NodePool {stock.pool.name}"

    @property
    def closeness(self) -> int:
        has_nothing = isinstance(self.verdict, Excluded) and self.verdict.wanted is None
        return -1 if has_nothing else _CLOSENESS.index(type(self.verdict))

    def refusal(self) -> _Refusal:
        if idle := why_idle(self.subject.store, self.obj):
            mark = self.pool.mark(("metadata", "name"), idle)
            return _Refusal(f"is not used, as {idle}", wording.NO_POOLS, (mark,))
        match self.verdict:
            case Untolerated() as objection:
                return self._untolerated(objection)
            case Excluded() as objection:
                return self._excluded(objection)
            case TooSmall() as objection:
                return self._too_small(objection)
            case AtLimit() as objection:
                return self._at_limit(objection)
            case Offer() as offer:
                [verdicts] = self.market.verdicts([(self.subject.pod, offer)])
                reasons = [reason for each in verdicts.values() for reason in each]
                text = "; ".join(dict.fromkeys(each.message for each in reasons)) or "its limits run out first"
                return _Refusal(f"has no node that would take it: {text}", wording.filtered(reasons))

    def _untolerated(self, objection: Untolerated) -> _Refusal:
        taint, written = objection.taint, self.subject.written
        index = self.stock.table.nodes[0].taints.index(taint)
        marks = (
            written.mark(("spec", "tolerations"), f"nothing here tolerates {taint}"),
            self.pool.mark(("spec", "template", "spec", "taints", index), f"the nodes of {self.title} have the taint"),
        )
        edit = written.append(("spec", "tolerations"), taint.toleration())
        selects_it = any(each in self.subject.pod.shape.spec for each in ("nodeSelector", "affinity"))
        harm = Harm.SLIGHT if selects_it else Harm.SEVERE
        remedy = Remedy(f"tolerate {taint}", "it shares nodes that were set aside", harm, (edit,))
        text = f"has the taint {taint}, which it does not tolerate"
        return _Refusal(text, wording.untolerated(taint), marks, (remedy,))

    def _excluded(self, objection: Excluded) -> _Refusal:
        marks, remedies = self._widened()
        if objection.wanted is None:
            text = "has no instance type and zone that it may use"
            return _Refusal(text, wording.NOTHING_LEFT, marks or (self.pool.mark(_REQUIREMENTS),), remedies)
        wanted, path, claim = objection.wanted
        asker = f"the volume of claim {claim.name}" if claim else "it"
        own = self.subject.written.mark(path, f"{asker} needs {wanted}")
        rules = dig(self.obj, *_REQUIREMENTS) or []
        key = ALIASES.get(wanted.key, wanted.key)
        same = next((each for each in rules if ALIASES.get(each["key"], each["key"]) == key), None)
        offered = self._offered(wanted.key)
        said = wording.incompatible(wanted, same, offered, of_volume=claim is not None)
        if same is None and not offered and wanted.operator == "In" and not wanted.key.startswith(wording.WELL_KNOWN):
            edit = self.pool.edit(("spec", "template", "metadata", "labels", wanted.key), wanted.values[0])
            summary = f"give the nodes of {self.title} the label {wanted.key}={wanted.values[0]}"
            remedies += (Remedy(summary, "Karpenter replaces the pool's present nodes", Harm.CLUSTER, (edit,)),)
        has = f" (it has {', '.join(offered[:5])}{', ...' * (len(offered) > 5)})" if offered else ""
        text = f"launches no node with {wanted}{has}, which {asker} needs"
        return _Refusal(text, said, (own, *(marks or [self.pool.mark(_REQUIREMENTS)])), remedies)

    def _too_small(self, objection: TooSmall) -> _Refusal:
        resource, shape = objection.resource, self.subject.pod.shape
        asked = shape.requests.get(resource, 1)
        size = labels_of(self.stock.pool.sizes[objection.size]).get(INSTANCE_TYPE)
        text = f"has no instance type with {amounts.of(resource, asked)}"
        if objection.room > 0:
            beside = f" beside {amounts.alone(resource, objection.daemons)} for DaemonSets" * bool(objection.daemons)
            text += f": the largest, {size}, leaves {amounts.alone(resource, objection.room)}{beside}"
        marks, remedies = self._widened()
        if resource == "ephemeral-storage":
            summary = f"give the nodes of {self.title} a larger disk in its node class (`blockDeviceMappings` on EC2)"
            remedies += (Remedy(summary, "the price of the disks", Harm.CLUSTER),)
        paths = amounts.shares(shape.spec, "requests", resource)
        own = [self.subject.written.mark(path, f"it asks for {amounts.of(resource, asked)}") for path in paths][:1]
        rounded = objection.room - objection.room % _ROUND.get(resource, asked + 1)
        if rounded >= asked * _SMALL_CUT:
            edits = amounts.lowered(self.subject.written, shape.spec, "requests", resource, rounded)
            summary = f"lower the pod's {amounts.noun(resource)} request to {amounts.shown(resource, rounded)}"
            cost = f"each pod is sure of {amounts.of(resource, rounded)}, not {amounts.alone(resource, asked)}"
            remedies += (Remedy(summary, cost, Harm.MODERATE, edits),) * bool(edits)
        return _Refusal(text, wording.too_small(shape.requests), (*own, *marks), remedies)

    def _at_limit(self, objection: AtLimit) -> _Refusal:
        resource = objection.resource
        is_static = resource == NODES and self.stock.pool.most is not None
        path: FieldPath = self.stock.pool.most_at if is_static else ("spec", "limits", resource)
        limit = amount_of(resource, dig(self.obj, *path))
        wanted = limit - objection.left + max(objection.takes, self._needed(path, resource))
        unit = 2**30 if resource in ("memory", "ephemeral-storage") else 1000 if resource == "cpu" else 1
        value = amounts.shown(resource, math.ceil(wanted / unit) * unit)
        field, left = ".".join(map(str, path[1:])), amounts.alone(resource, max(objection.left, 0))
        edit = self.pool.edit(path, int(value) if is_static else value)
        remedy = Remedy(f"raise {field} of {self.title} to {value}", _MORE_NODES, Harm.SLIGHT, (edit,))
        text = f"is at its limit of {plural(limit, 'node') if resource == NODES else amounts.of(resource, limit)}"
        if resource != NODES:
            text += f": {left} is left, and the smallest node for it takes {amounts.alone(resource, objection.takes)}"
        said = wording.at_limit(self.stock.pool.name, of_nodes=resource == NODES)
        return _Refusal(text, said, (self.pool.mark(path, "the pool grows no further"),), (remedy,))

    def _needed(self, path: FieldPath, resource: str) -> int:
        """The capacity that it would take to seat all the waiting pods, were there no such limit."""
        stock = self._stock_with(with_value(self.obj, path, None))
        if not isinstance(offer := self.market.offer(stock, self.subject.pod), Offer):
            return 0
        packing = Packing(self.subject.store)
        packing.add(self.subject.pod.shape, len(self.subject.pods), [offer])
        return sum(int(stock.table.whole(resource)[node.size]) or node.used[resource] for node in packing.nodes)

    def _widened(self) -> tuple[tuple[Mark, ...], tuple[Remedy, ...]]:
        """Each set of requirements without which the pool would take the pod, and the least widening of them."""
        every = range(len(dig(self.obj, *_REQUIREMENTS) or ()))
        sets = [[index] for index in every if self._offer_without([index])]
        if not sets and self._offer_without(every):
            sets = [list(every)]
            for index in every:
                fewer = [each for each in sets[0] if each != index]
                sets = [fewer] if self._offer_without(fewer) else sets
        marks = (self.pool.mark((*_REQUIREMENTS, at), "this requirement is in the way") for each in sets for at in each)
        return tuple(marks), tuple(map(self._widening, sets))

    def _offer_without(self, indexes: Collection[int]) -> Offer | None:
        kept = [each for at, each in enumerate(dig(self.obj, *_REQUIREMENTS)) if at not in indexes]
        offer = self.market.offer(self._stock_with(with_value(self.obj, _REQUIREMENTS, kept)), self.subject.pod)
        return offer if isinstance(offer, Offer) else None

    def _widening(self, indexes: list[int]) -> Remedy:
        offer = self._offer_without(indexes)
        assert offer is not None
        families = {each.partition(".")[0] for each in self.stock.table.label(INSTANCE_TYPE).values}
        alike = offer.stock.table.where(lambda size: size.labels.get(INSTANCE_TYPE, "").partition(".")[0] in families)
        zone, sizes = next(iter(offer.zones)), offer.sizes & alike
        node = PlannedNode(
            structs.replace(offer, sizes=sizes if sizes.any() else offer.sizes, zones={zone: offer.zones[zone]})
        )
        labels, edits, changes = labels_of(node.template()), [], []
        for index in reversed(indexes):
            path, rule = (*_REQUIREMENTS, index), dig(self.obj, *_REQUIREMENTS, index)
            if rule["operator"] == "In" and rule["key"] in labels:
                edits.append(self.pool.append((*path, "values"), labels[rule["key"]]))
                changes.append(f"allow {rule['key']}={labels[rule['key']]}")
            else:
                edits.append(self.pool.edit(path, None))
                changes.append(f"drop the one on {rule['key']}")
        summary = f"widen the requirements of {self.title}: {' and '.join(reversed(changes))}"
        return Remedy(summary, "other pods may get such nodes too", Harm.SLIGHT, tuple(edits))

    def _stock_with(self, obj: Obj) -> Stock:
        return self.market.stock_of(pools_from(self.subject.store, obj)[self.stock.pool.doubt is not None])

    def _offered(self, key: str) -> list[str]:
        chosen = self.stock.pool.choose((), {}) or {}
        in_zones = [labels[key] for labels in self.stock.zones.values() if key in labels]
        rules = (each for each in dig(self.obj, *_REQUIREMENTS) or () if each["operator"] == "In")
        allowed = [value for each in rules if each["key"] == key != ZONE for value in each.get("values") or ()]
        return sorted(in_zones or self.stock.table.label(key).values or allowed or filter(None, [chosen.get(key)]))
