"""Topology spread constraints: hard ones filter, soft ones score, and a pod with none gets the scheduler's defaults."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from podpath.engine.nodes.table import HOSTNAME, ZONE, DomainCounts, Ints, Mask
from podpath.engine.scheduler.plugin import MAX_SCORE, Context, Plugin, Rejection, Rows
from podpath.engine.scheduler.tiers import MOST_TIERS, Skews, Tiers
from podpath.engine.state.pod import Pod, Shape
from podpath.engine.state.reason import Reason
from podpath.kube.objects import FieldPath, Obj, dig
from podpath.kube.selectors import Selector, label_selector, labels_selector

SKEWED = "node(s) didn't match pod topology spread constraints"
UNLABELLED = f"{SKEWED} (missing required label)"

_SYSTEM_DEFAULTS = [
    {"topologyKey": HOSTNAME, "maxSkew": 3, "whenUnsatisfiable": "ScheduleAnyway"},
    {"topologyKey": ZONE, "maxSkew": 5, "whenUnsatisfiable": "ScheduleAnyway"},
]


class SpreadViolated(Reason, frozen=True, kw_only=True):
    """The node is too full for a spread constraint, or lacks its label."""

    constraint: "Constraint"


class Constraint:
    """One constraint with its count of matching pods in each domain."""

    def __init__(
        self, context: Context, written: Obj, path: FieldPath, selector: Selector, labelled: Mask, placed: Ints
    ) -> None:
        """`placed` has the row of each matching pod."""
        table, shape = context.table, context.shape
        self.key: str = written.get("topologyKey") or ""
        self.max_skew: int = written.get("maxSkew") or 1
        self.min_domains: int = written.get("minDomains") or 1
        self.selector = selector
        self.namespace = shape.namespace
        self.counts_itself = int(selector.matches(shape.labels))
        self.counted = labelled
        """The nodes whose pods count."""
        if written.get("nodeAffinityPolicy") != "Ignore" and ("nodeSelector" in shape.spec or "affinity" in shape.spec):
            self.counted = self.counted & table.selected_by(shape.spec)
        if written.get("nodeTaintsPolicy") == "Honor":
            self.counted = self.counted & (table.untolerated(shape.tolerations) == 0)
        self.domains = DomainCounts(table, self.key)
        self.all_labelled = self.domains.complete
        self.skewed = SpreadViolated("spread-skew", SKEWED, path, constraint=self)
        self.unlabelled = SpreadViolated("spread-label", UNLABELLED, (*path, "topologyKey"), constraint=self)
        self._eligible: Ints | None = None
        self.on_node = table.zeros()
        self._on_node_cells, self._counted_cells = self.on_node.data, self.counted.data
        if len(placed):
            self.on_node += np.bincount(placed, minlength=table.size)
            codes = self.domains.codes[placed[self.counted[placed]]]
            self.domains.counts += np.bincount(codes[codes >= 0], minlength=len(self.domains.counts))

    def selects(self, shape: Shape) -> bool:
        matches = bool(self.selector.requirements) and self.selector.matches(shape.labels)
        return matches and shape.namespace == self.namespace

    def count(self, row: int, times: int) -> None:
        self._on_node_cells[row] += times
        if self._counted_cells[row]:
            self.domains.add(row, times)

    @property
    def eligible(self) -> Ints:
        """The codes of the domains that have a counted node."""
        if self._eligible is None:
            self._eligible = np.flatnonzero(np.bincount(self.domains.codes[self.counted]))
        return self._eligible

    def crowding(self, rows: Ints) -> NDArray[np.floating[Any]]:
        """What a soft constraint holds against each of these nodes. A pod weighs more where there are more domains."""
        codes = self.domains.codes[rows]
        if self.key == HOSTNAME:
            cost: NDArray[np.floating[Any]] = self.on_node[rows] * math.log(len(rows) + 2)
            cost += self.max_skew - 1
            return cost if self.all_labelled else cost * (codes >= 0)
        number = np.count_nonzero(np.bincount(codes if self.all_labelled else codes + 1))
        by_domain = self.domains.counts * math.log(number + 2) + (self.max_skew - 1)
        by_domain[-1] = 0
        return by_domain[codes]

    def most_allowed(self) -> int:
        """How many matching pods a domain may hold and still take this one."""
        counts = self.domains.counts[self.eligible]
        fewest: int = counts.item(counts.argmin()) if len(counts) >= self.min_domains else 0
        return fewest + self.max_skew - self.counts_itself


class PodTopologySpread(Plugin):
    """Each hard constraint gives two rejections, with the fact `constraint`."""

    name = "PodTopologySpread"
    first_reason_only = True

    def __init__(self, context: Context, written: list[Obj], default_selector: Selector | None) -> None:
        super().__init__(context)
        self._hard = self._constraints(written, "DoNotSchedule", default_selector)[0]
        self._soft, self._scorable = self._constraints(written, "ScheduleAnyway", default_selector)
        self._selecting: dict[Shape, list[Constraint]] = {}
        self._tiers: Tiers | None = None
        self._by_host = next((each for each in self._soft if each.key == HOSTNAME), None)
        self._times_scored = 0
        self._all_scorable = np.count_nonzero(self._scorable) == context.table.size
        self.local = self.only_scores = not self._hard

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        if own := context.shape.spec.get("topologySpreadConstraints"):
            return cls(context, own, None)
        if (selector := _default_selector(context)) is None:
            return None
        listed = context.profile.argument(cls.name, "defaultingType") == "List"
        defaults = context.profile.argument(cls.name, "defaultConstraints") if listed else _SYSTEM_DEFAULTS
        return cls(context, defaults, selector) if defaults and selector.requirements else None

    def count(self, pod: Pod, row: int, times: int) -> None:
        if not pod.terminating:
            self.suppose(pod, row, times)

    def suppose(self, pod: Pod, row: int, times: int) -> None:
        """Preemption takes a terminating pod off the count too, although it was never on it."""
        selecting = self._selecting.get(pod.shape)
        if selecting is None:
            selecting = self._selecting[pod.shape] = [c for c in self._hard + self._soft if c.selects(pod.shape)]
        for constraint in selecting:
            constraint.count(row, times)
            if self._tiers and constraint is self._by_host:
                self._tiers.add(row, times)

    def filter(self, rows: Rows) -> list[Rejection]:
        rejections = []
        for constraint in self._hard:
            codes = constraint.domains.codes[rows]
            if not constraint.all_labelled:
                rejections.append(Rejection(constraint.unlabelled, codes < 0))
            too_many = constraint.domains.counts > constraint.most_allowed()
            rejections.append(Rejection(constraint.skewed, too_many[codes], True))
        return rejections

    def weighted_score(self, rows: Ints) -> Ints | None:
        self._times_scored += 1
        if self._times_scored == 2:  # tiers are not worth making for a single pod
            self._tiers = self._make_tiers()
        scores = self._tiers.weighted_score(rows) if self._tiers else None
        return super().weighted_score(rows) if scores is None else scores

    def score(self, rows: Ints) -> Ints | None:
        if not self._soft:
            return None
        if self._all_scorable:
            return self._score(rows)
        scores, scorable = np.zeros(len(rows), np.int64), self._scorable[rows]
        if scorable.any():
            scores[scorable] = self._score(rows[scorable])
        return scores

    def _score(self, rows: Ints) -> Ints:
        crowding = self._soft[0].crowding(rows)
        for constraint in self._soft[1:]:
            crowding += constraint.crowding(rows)
        crowding += 0.5
        raw = crowding.astype(np.int64)
        low, high = raw.item(raw.argmin()), raw.item(raw.argmax())
        scores: Ints = (high + low - raw) * MAX_SCORE // high if high else raw + MAX_SCORE
        return scores

    def _make_tiers(self) -> Tiers | None:
        host, others = self._by_host, [each for each in self._soft if each is not self._by_host]
        if not (self._soft and self._all_scorable) or len(others) > 1 or (host and not host.all_labelled):
            return None
        zone = others[0] if others else None
        if zone and (zone.key == HOSTNAME or len(zone.domains.counts) > MOST_TIERS):
            return None
        skews = Skews(host.max_skew if host else 0, zone.max_skew if zone else 0)
        on_node = host.on_node if host else self.context.table.zeros()
        return Tiers(on_node, zone.domains if zone else None, skews, self.weight)

    def _constraints(self, written: list[Obj], action: str, default: Selector | None) -> tuple[list[Constraint], Mask]:
        """The constraints with this action, and the nodes that have the labels that they all need."""
        context = self.context
        chosen = [(index, each) for index, each in enumerate(written) if each.get("whenUnsatisfiable") == action]
        labelled = context.table.mask(True)
        if not chosen:
            return [], labelled
        if written is not _SYSTEM_DEFAULTS:
            for _, each in chosen:
                labelled &= context.table.label(each.get("topologyKey") or "").codes >= 0
        selectors = [spread_selector(context.shape, each) if default is None else default for _, each in chosen]
        placed = {selector: _matching_pods(context, selector) for selector in set(selectors)}
        return [
            Constraint(
                context, each, ("spec", "topologySpreadConstraints", index), selector, labelled, placed[selector]
            )
            for (index, each), selector in zip(chosen, selectors, strict=True)
        ], labelled


def _matching_pods(context: Context, selector: Selector) -> Ints:
    """The row of each. An empty selector counts none."""
    shapes = context.occupancy.matching(selector) if selector.requirements else ()
    namespace, placed, rows = context.shape.namespace, context.occupancy.placed, context.table.rows
    pods = [pod for shape in shapes if shape.namespace == namespace for pod in placed[shape].values()]
    return np.array([rows[pod.node] for pod in pods if pod.node in rows and not pod.terminating], np.int64)


def spread_selector(shape: Shape, written: Obj) -> Selector:
    selector = label_selector(written.get("labelSelector"))
    own = {key: shape.labels[key] for key in written.get("matchLabelKeys") or () if key in shape.labels}
    return selector._replace(requirements=selector.requirements + labels_selector(own).requirements)


def _default_selector(context: Context) -> Selector | None:
    """Pods are spread by default among those of the same controller and the same Services."""
    shape, owner = context.shape, context.pod.owner
    shared: dict[str, str] = {}
    for service in context.store.all("Service", shape.namespace).values():
        wanted = dig(service, "spec", "selector") or {}
        if wanted.items() <= shape.labels.items():
            shared |= wanted
    if not (owner or shared):
        return None
    written = dig(context.store.get(owner), "spec", "selector") if owner else None
    if owner and written and owner.kind == "ReplicationController":
        shared |= written
    of_controller = label_selector(written if owner and owner.kind in ("ReplicaSet", "StatefulSet") else None)
    return Selector(labels_selector(shared).requirements + of_controller.requirements)
