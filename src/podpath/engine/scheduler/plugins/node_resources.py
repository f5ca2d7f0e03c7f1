"""Whether a pod's requests fit, and the two scores that look at how full a node would be."""

from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from podpath.engine.pod import Pod
from podpath.engine.reason import Reason
from podpath.engine.scheduler.nodes import LARGEST, Ints
from podpath.engine.scheduler.occupancy import SCORED
from podpath.engine.scheduler.plugin import ALL, MAX_SCORE, Context, Plugin, Rejection, Rows
from podpath.kube.objects import Obj

_ALWAYS_CHECKED = ("pods", "cpu", "memory", "ephemeral-storage")
_DEFAULT_RESOURCES = ({"name": "cpu"}, {"name": "memory"})


class _Gauge(NamedTuple):
    """One resource's part in a score. Nodes that lack the resource are scored without it."""

    used: Ints
    wanted: int
    capacity: Ints
    """At least 1, so that it can divide."""
    weight: Ints
    """0 where the node has none of the resource."""

    def read(self, rows: Rows) -> tuple[Any, Any, Any]:
        """What would be used with the pod, the capacity and the weight. For one row, as quick Python numbers."""
        if isinstance(rows, int):
            return self.used.item(rows) + self.wanted, self.capacity.item(rows), self.weight.item(rows)
        return self.used + self.wanted, self.capacity, self.weight


class _FullnessScore(Plugin):
    """A node's score depends on that node alone, so it is kept, and only rows whose pods changed are redone."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._scores: Ints | None = None
        self._stale: set[int] = set()

    def count(self, pod: Pod, row: int, times: int) -> None:
        self._stale.add(row)

    def score(self, rows: Ints) -> Ints | None:
        if self._scores is None:
            self._scores = self.context.table.zeros()
            self._scores[:] = self._formula(ALL)
        else:
            for row in self._stale:
                self._scores[row] = self._formula(row)
        self._stale.clear()
        return self._scores.take(rows)

    def _formula(self, rows: Rows) -> Any:
        raise NotImplementedError

    def _gauges(self, resources: list[Obj] | None, *, with_floor: bool) -> list[_Gauge]:
        shape, gauges = self.context.shape, []
        for each in resources or _DEFAULT_RESOURCES:
            name = column = each.get("name") or ""
            wanted = shape.requests.get(name, 0)
            if with_floor and name in SCORED:
                column, wanted = SCORED[name], shape.scored_requests[name == "memory"]
            if wanted or name in _ALWAYS_CHECKED:
                capacity = self.context.table.allocatable(name)
                weight = (capacity > 0) * np.int64(each.get("weight") or 1)
                gauges.append(
                    _Gauge(self.context.occupancy.used(column), min(wanted, LARGEST), np.maximum(capacity, 1), weight)
                )
        return gauges


class NodeResourcesFit(_FullnessScore):
    """Each resource is a rejection of its own, with the facts `resource` and `requested`."""

    name = "NodeResourcesFit"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        requests = {**context.shape.requests, "pods": 1}
        self._checks = []
        for resource in dict.fromkeys([*_ALWAYS_CHECKED, *sorted(requests)]):
            if resource in requests and not self._is_ignored(resource):
                message = "Too many pods" if resource == "pods" else f"Insufficient {resource}"
                reason = Reason("resource", message, facts={"resource": resource, "requested": requests[resource]})
                limit = context.table.allocatable(resource) - min(requests[resource], LARGEST)
                curable = context.table.mask(True) if resource == "pods" else limit >= 0
                self._checks.append((reason, context.occupancy.used(resource), limit, curable))
        strategy = context.profile.argument(self.name, "scoringStrategy") or {}
        self._strategy = strategy.get("type") or "LeastAllocated"
        self._points = (strategy.get("requestedToCapacityRatio") or {}).get("shape") or []
        self._scored = self._gauges(strategy.get("resources"), with_floor=True)

    def filter(self, rows: Rows) -> list[Rejection]:
        return [
            Rejection(reason, used[rows] > limit[rows], curable[rows]) for reason, used, limit, curable in self._checks
        ]

    def rejects(self, row: int) -> bool:
        return any(used.item(row) > limit.item(row) for _, used, limit, _ in self._checks)

    def _is_ignored(self, resource: str) -> bool:
        names = self.context.profile.argument(self.name, "ignoredResources") or ()
        groups = self.context.profile.argument(self.name, "ignoredResourceGroups") or ()
        return "/" in resource and (resource in names or resource.partition("/")[0] in groups)

    def _formula(self, rows: Rows) -> Any:
        total: Any = 0
        weights: Any = 0
        for gauge in self._scored:
            used, capacity, weight = gauge.read(rows)
            free = capacity - used
            free = free * (free > 0)
            if self._strategy == "LeastAllocated":
                score = free * MAX_SCORE // capacity
            else:
                score = (capacity - free) * MAX_SCORE // capacity
            if self._strategy == "RequestedToCapacityRatio":
                score = self._on_curve(score)
                weight = weight * (score > 0)
            total, weights = total + score * weight, weights + weight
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


class BalancedAllocation(_FullnessScore):
    """Prefers the node whose resources would be used most evenly."""

    name = "NodeResourcesBalancedAllocation"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._scored = self._gauges(context.profile.argument(self.name, "resources"), with_floor=False)

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        plugin = cls(context)
        return plugin if any(gauge.wanted for gauge in plugin._scored) else None

    def _formula(self, rows: Rows) -> Any:
        shares, present = [], []
        for gauge in self._scored:
            used, capacity, weight = gauge.read(rows)
            shares.append((used - (used - capacity) * (used > capacity)) / capacity)
            present.append(weight > 0)
        deviation: Any
        if len(shares) == 2:
            deviation = abs((shares[0] - shares[1]) / 2) * (present[0] & present[1])
        else:
            number = np.maximum(sum(present), 1)
            mean = sum(share * has for share, has in zip(shares, present, strict=True)) / number
            deviation = np.sqrt(
                sum((share - mean) ** 2 * has for share, has in zip(shares, present, strict=True)) / number
            )
        return (1 - deviation) * MAX_SCORE // 1
