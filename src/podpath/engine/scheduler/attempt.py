"""One pod held against every node: the filters' verdicts and the scores.

An attempt follows pods as they come and go, so it serves a whole run of replicas and the trials of preemption.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from msgspec import structs

from podpath.engine.nodes.table import Ints, Mask
from podpath.engine.scheduler.chooser import SMALLEST_SAMPLE
from podpath.engine.scheduler.plugin import ALL, Context, Plugin, Rejection, having
from podpath.engine.scheduler.plugins import PLUGINS
from podpath.engine.scheduler.ranking import Ranking
from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Reason

NOT_NAMED = Reason("node-not-named", "node(s) didn't satisfy plugin(s) [NodeAffinity]")


class Attempt:
    def __init__(self, context: Context) -> None:
        """Raises `Unschedulable` if a plugin turns the pod down outright."""
        self.context = context
        self.table = context.table
        profile = context.profile
        plugins = [plugin for name in profile.plugins if name in PLUGINS and (plugin := PLUGINS[name].for_pod(context))]
        self.filters = [p for p in having(plugins, "filter") if p.name in profile.filters and not p.only_scores]
        self.ranking = Ranking(self.table, [plugin for plugin in plugins if plugin.weight])
        self.may_abort = any(plugin.may_abort for plugin in self.filters)
        self._reserving = having(self.filters, "reserve")
        self._counters = having(plugins, "count")
        self._counting_filters = having(self.filters, "count")
        self._local = [plugin for plugin in self.filters if plugin.local]
        self._changeable = [p for p in self._local if p.reads_occupancy or p in self._counting_filters]
        self._global = [plugin for plugin in self.filters if not plugin.local]
        self._narrowed = next((plugin.narrowed for plugin in self.filters if plugin.narrowed is not None), None)
        self._fixed = self._passing([plugin for plugin in self._local if plugin not in self._changeable])
        self._fits: Mask | None = None
        self._rows: Ints | None = None
        self._stale: set[int] = set()
        percentage = profile.percentage_to_score or max(5, 50 - self.table.size // 125)
        self.sample_size = max(SMALLEST_SAMPLE, self.table.size * percentage // 100)
        """How many feasible nodes the scheduler finds before it stops looking."""
        self.trials: dict[int, Any] = {}
        """What preemption found on each row, kept until a pod that matters to that row moves."""

    def count(self, pod: Pod, row: int, times: int) -> None:
        """Follows a real change. The occupancy's columns are the caller's to update."""
        for plugin in self._counters:
            plugin.count(pod, row, times)
        self._stale.add(row)
        self.ranking.stale.add(row)
        if self.trials:
            self.forget_trial(row)

    def forget_trial(self, row: int) -> None:
        if self._global:
            self.trials.clear()
        self.trials.pop(row, None)

    def suppose(self, pod: Pod, row: int, times: int) -> None:
        """Adds or removes a pod in a trial. The caller undoes it."""
        self.context.occupancy.charge(pod.shape, row, times)
        for plugin in self._counting_filters:
            plugin.suppose(pod, row, times)

    @contextmanager
    def supposing(self, pods: Iterable[Pod], row: int, times: int) -> Iterator[None]:
        pods = list(pods)
        for pod in pods:
            self.suppose(pod, row, times)
        try:
            yield
        finally:
            for pod in pods:
                self.suppose(pod, row, -times)

    def feasible_rows(self) -> Ints:
        """The nodes that pass every filter, in ascending order. Do not change the result."""
        passing = self._fits
        if passing is None:
            passing = self._fits = self._fixed & self._passing(self._changeable)
        else:
            for row in self._stale:
                fits = not _rejects(self._changeable, row) and self._fixed.item(row)
                if fits != passing.item(row):
                    passing[row], self._rows = fits, None
        self._stale.clear()
        if self._global:
            return (passing & self._passing(self._global)).nonzero()[0]
        if self._rows is None:
            self._rows = passing.nonzero()[0]
        return self._rows

    def fits(self, row: int, nominees: list[Pod]) -> bool:
        """Whether one node passes, both with the pods that were promised a place on it and without them."""
        return not (self.rejections(row, nominees) if nominees else _rejects(self.filters, row))

    def rejections(self, row: int, nominees: list[Pod]) -> list[Rejection]:
        """What the first failing filter says of one node."""
        if nominees:
            with self.supposing(nominees, row, 1):
                if found := self.rejections(row, []):
                    return found
        for plugin in self.filters:
            if found := [each for each in plugin.filter(row) if each.nodes]:
                return found[:1] if plugin.first_reason_only else found
        return []

    def verdicts(self) -> list[Rejection]:
        """Each node's reasons as Kubernetes gives them: those of its first failing filter only."""
        found, undecided = [], self.table.mask(True)
        if self._narrowed is not None:
            found.append(Rejection(NOT_NAMED, ~self._narrowed))
            undecided &= self._narrowed
        for plugin in self.filters:
            before = undecided.copy()
            for each in plugin.filter(ALL):
                found.append(
                    structs.replace(each, nodes=each.nodes & (undecided if plugin.first_reason_only else before))
                )
                undecided &= ~each.nodes
        return [each for each in found if each.nodes.any()]

    def errors(self) -> list[Reason]:
        """Any of these aborts the cycle, however many nodes would fit."""
        if not self.may_abort:
            return []
        return [each.reason for each in self.verdicts() if each.aborts]

    def every_rejection(self) -> list[Rejection]:
        """All that is wrong with every node, whichever filter comes first."""
        return [each for plugin in self.filters for each in plugin.filter(ALL) if each.nodes.any()]

    def is_hopeless(self) -> bool:
        ruled_out = self.table.mask(False)
        for plugin in self.filters:
            ruled_out |= plugin.always_rejects()
        return bool(ruled_out.all())

    def reserve(self, row: int) -> None:
        for plugin in self._reserving:
            plugin.reserve(row)

    def _passing(self, plugins: list[Plugin]) -> Mask:
        failing = np.zeros(self.table.size, np.bool_)
        for plugin in plugins:
            for each in plugin.filter(ALL):
                failing |= each.nodes
        return ~failing


def _rejects(plugins: list[Plugin], row: int) -> bool:
    for plugin in plugins:  # noqa: SIM110 (a generator would take twice as long)
        if plugin.rejects(row):
            return True
    return False
