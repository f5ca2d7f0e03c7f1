"""Whether a pod's requests fit, and the two scores that look at how full a node would be."""

from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
from msgspec import Struct

from podpath.engine.devices import extended
from podpath.engine.nodes.occupancy import SCORED
from podpath.engine.nodes.table import LARGEST, Capacity, Ints, Mask
from podpath.engine.scheduler.plugin import MAX_SCORE, Context, Plugin, Rejection, Rows
from podpath.engine.state.reason import Reason
from podpath.kube.objects import Obj

_ALWAYS_CHECKED = ("pods", "cpu", "memory", "ephemeral-storage")
_DEFAULT_RESOURCES = ({"name": "cpu"}, {"name": "memory"})
_EXACT_AS_FLOAT = 2**52 // MAX_SCORE


class Insufficient(Reason, frozen=True, kw_only=True):
    resource: str
    requested: int


_HALF = MAX_SCORE // 2


class _Gauge(Struct, frozen=True):
    """One resource's part in a score. Nodes that lack the resource are scored without it."""

    used: Ints
    wanted: int
    capacity: Capacity
    weight: int

    def percent(self, amounts: Ints) -> Ints:
        """Of each node's capacity, rounded down. Floats divide several times as fast, where they are exact."""
        if self.capacity.largest < _EXACT_AS_FLOAT:
            scaled = amounts * float(MAX_SCORE)
            scaled /= self.capacity.float_divisor
            return scaled.astype(np.int64)
        return amounts * MAX_SCORE // self.capacity.divisor

    def taken(self) -> Ints:
        """What each node would have in use with the pod, up to its capacity."""
        return np.minimum(self.used + self.wanted, self.capacity.divisor)


def _gauges(context: Context, resources: list[Obj] | None, *, with_floor: bool) -> list[_Gauge]:
    shape, gauges = context.shape, []
    for each in resources or _DEFAULT_RESOURCES:
        name = column = each.get("name") or ""
        wanted = shape.requests.get(name, 0)
        if with_floor and name in SCORED:
            column, wanted = SCORED[name], shape.scored_as_newcomer[name == "memory"]
        if wanted or name in _ALWAYS_CHECKED:
            used, capacity = context.occupancy.used(column), context.table.capacity(name)
            gauges.append(_Gauge(used, min(wanted, LARGEST), capacity, int(each.get("weight") or 1)))
    return gauges


class NodeResourcesFit(Plugin):
    """Each resource is a rejection of its own."""

    name = "NodeResourcesFit"
    reads_occupancy = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        requests = {**context.shape.requests, "pods": 1}
        self._checks = []
        served = extended.served(context.store, context.shape)
        for resource in dict.fromkeys([*_ALWAYS_CHECKED, *sorted(requests)]):
            if resource in requests and not self._is_ignored(resource):
                message = "Too many pods" if resource == "pods" else f"Insufficient {resource}"
                reason = Insufficient("resource", message, resource=resource, requested=requests[resource])
                limit = context.table.allocatable(resource) - min(requests[resource], LARGEST)
                if resource in served:
                    limit = np.where(context.table.allocatable(resource) > 0, limit, LARGEST)
                self._checks.append((reason, context.occupancy.used(resource), limit, resource == "pods"))
        strategy = context.profile.argument(self.name, "scoringStrategy") or {}
        self._strategy = strategy.get("type") or "LeastAllocated"
        self._points = (strategy.get("requestedToCapacityRatio") or {}).get("shape") or []
        self._scored = _gauges(context, strategy.get("resources"), with_floor=True)

    @cached_property
    def _limits(self) -> list[tuple[memoryview, memoryview]]:
        """Like `_cells`, these serve only a second look at a node."""
        return [(used.data, limit.data) for _, used, limit, _ in self._checks]

    @cached_property
    def _cells(self) -> list[tuple[memoryview, int, list[int], int]]:
        return [(each.used.data, each.wanted, each.capacity.amounts, each.weight) for each in self._scored]

    def filter(self, rows: Rows) -> list[Rejection]:
        return [
            Rejection(reason, used[rows] > limit[rows], always_curable or limit[rows] >= 0)
            for reason, used, limit, always_curable in self._checks
        ]

    def rejects(self, row: int) -> bool:
        for used, limit in self._limits:  # noqa: SIM110 (a generator would take twice as long)
            if used[row] > limit[row]:
                return True
        return False

    def always_rejects(self) -> Mask | bool:
        too_small = self.context.table.mask(False)
        for reason, _, limit, _ in self._checks:
            too_small |= limit < 0 if reason.resource in _ALWAYS_CHECKED else False
        return too_small

    def rate_all(self) -> Ints:
        total = self.context.table.zeros()
        weights: Any = 0
        for gauge in self._scored:
            taken, weight = gauge.taken(), gauge.capacity.present * gauge.weight
            score = gauge.percent(gauge.capacity.divisor - taken if self._strategy == "LeastAllocated" else taken)
            if self._strategy == "RequestedToCapacityRatio":
                score = self._on_curve(score)
                weight = weight * (score > 0)
            total += score * weight
            weights = weights + weight
        return np.asarray(self._mean(total, weights))

    def rate(self, row: int) -> int:
        total = weights = 0
        for used, wanted, capacities, weight in self._cells:
            if (capacity := capacities[row]) > 0:
                free = capacity - used[row] - wanted
                if self._strategy == "LeastAllocated":
                    score = free * MAX_SCORE // capacity if free > 0 else 0
                else:
                    score = (capacity - max(free, 0)) * MAX_SCORE // capacity
                    if self._strategy == "RequestedToCapacityRatio" and not (score := int(self._on_curve(score))):
                        continue
                total += score * weight
                weights += weight
        return int(self._mean(total, weights)) if self._points or not weights else total // weights

    def _is_ignored(self, resource: str) -> bool:
        if "/" not in resource:
            return False
        setting = partial(self.context.profile.argument, self.name)
        names, groups = setting("ignoredResources") or (), setting("ignoredResourceGroups") or ()
        return resource in names or resource.partition("/")[0] in groups

    def _mean(self, total: Any, weights: Any) -> Any:
        weights = weights + (weights == 0)
        return (2 * total + weights) // (2 * weights) if self._points else total // weights

    def _on_curve(self, percent: Any) -> Any:
        """The profile's broken line from utilisation to score, whose scores run from 0 to 10."""
        points = [(point.get("utilization") or 0, (point.get("score") or 0) * 10) for point in self._points]
        score = points[0][1] if points else 0
        for (left, low), (right, high) in pairwise(points):
            along = np.clip(percent, left, right) - left
            score = score + np.sign(high - low) * (abs(high - low) * along // max(right - left, 1))
        return score


class BalancedAllocation(Plugin):
    """Prefers the node whose resources would be used most evenly."""

    name = "NodeResourcesBalancedAllocation"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._scored = _gauges(context, context.profile.argument(self.name, "resources"), with_floor=False)
        self._by_gain = context.store.settings.version.scores_balance_gained

    @cached_property
    def _cells(self) -> list[tuple[memoryview, int, list[int]]]:
        return [(each.used.data, each.wanted, each.capacity.amounts) for each in self._scored]

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        plugin = cls(context)
        return plugin if any(gauge.wanted for gauge in plugin._scored) else None

    def rate_all(self) -> Ints:
        after = self._balances([gauge.taken() for gauge in self._scored])
        if not self._by_gain:
            return after
        before = self._balances([np.minimum(gauge.used, gauge.capacity.amounts) for gauge in self._scored])
        return _HALF + (_HALF + after - before) // 2

    def rate(self, row: int) -> int:
        after = self._balance(row, 1)
        return _HALF + (_HALF + after - self._balance(row, 0)) // 2 if self._by_gain else after

    def _balances(self, taken: list[Ints]) -> Ints:
        shares = [amounts / gauge.capacity.float_divisor for amounts, gauge in zip(taken, self._scored, strict=True)]
        present = [gauge.capacity.present for gauge in self._scored]
        if len(shares) == 2:
            deviation = abs((shares[0] - shares[1]) / 2)
            if (has_both := present[0] & present[1]) is not True:
                deviation *= has_both
        else:
            deviation = _standard_deviation(shares, present)
        ratings: Ints = ((1 - deviation) * MAX_SCORE).astype(np.int64)
        return ratings

    def _balance(self, row: int, newcomers: int) -> int:
        shares, cells = [], self._cells
        for used, wanted, capacities in cells:
            if (capacity := capacities[row]) > 0:
                taken = used[row] + wanted * newcomers
                shares.append(taken / capacity if taken < capacity else 1.0)
        if len(cells) == len(shares) == 2:
            return int((1 - abs((shares[0] - shares[1]) / 2)) * MAX_SCORE)
        return int((1 - _standard_deviation(shares, [True] * len(shares))) * MAX_SCORE) if shares else MAX_SCORE


def _standard_deviation(shares: list[Any], present: list[Any]) -> Any:
    """Among the resources that are present; for one node, or for all at once."""
    number = np.maximum(sum(present), 1)
    mean = sum(share * has for share, has in zip(shares, present, strict=True)) / number
    return np.sqrt(sum((share - mean) ** 2 * has for share, has in zip(shares, present, strict=True)) / number)
