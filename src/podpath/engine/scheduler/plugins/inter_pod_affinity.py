"""Affinity and anti-affinity between pods, in both directions."""

from typing import Any, Self

import numpy as np

from podpath.engine.nodes.table import DomainCounts, Ints
from podpath.engine.nodes.terms import Term, terms_of
from podpath.engine.scheduler.plugin import MAX_SCORE, Context, Plugin, Rejection, Rows
from podpath.engine.state.pod import Pod, Shape
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Table

AFFINITY = "node(s) didn't match pod affinity rules"
ANTI_AFFINITY = "node(s) didn't match pod anti-affinity rules"
SHUNNED = Reason("existing-anti-affinity", "node(s) didn't satisfy existing pods anti-affinity rules")

ASSUMED_PARTNERS: Table[Shape, bool] = Table("shapes whose required affinity is to pods that were not given")


class TermUnmet(Reason, frozen=True, kw_only=True):
    """The node fails one of the pod's own required affinity or anti-affinity terms."""

    term: Term


class InterPodAffinity(Plugin):
    """Each of the pod's own required terms is a rejection of its own, with the fact `term`."""

    name = "InterPodAffinity"
    local = False
    first_reason_only = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        store, shape, occupancy = context.store, context.shape, context.occupancy
        terms = terms_of(shape)
        assumed = shape in store.read(ASSUMED_PARTNERS)
        self._partners = [self._tally(term) for term in terms if term.required and not term.anti and not assumed]
        self._rivals = [self._tally(term) for term in terms if term.required and term.anti]
        self._preferences = [term for term in terms if not term.required]
        self._shunned: dict[str, DomainCounts] = {}
        self._shunners = 0
        """Placed pods that keep this one away. With none, and no required term, Kubernetes skips the whole filter, and
        so overlooks the anti-affinity of a pod that is only promised a node."""
        self._liking: dict[str, DomainCounts] = {}
        self._may_be_first = all(term.matches(store, shape) for term, _, _ in self._partners)
        self._effects: dict[Shape, list[tuple[DomainCounts, int]]] = {}
        others = occupancy.with_terms_about(shape) + [s for term in terms for s in occupancy.matching(term.selector)]
        for pod, row in occupancy.pods_of(other for other in dict.fromkeys(others) if self._effects_of(other)):
            self.count(pod, row, 1)

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        applies = terms_of(context.shape) or context.occupancy.with_terms_about(context.shape)
        return cls(context) if applies else None

    def count(self, pod: Pod, row: int, times: int) -> None:
        for domains, weight in self._effects_of(pod.shape):
            domains.add(row, weight * times)
            if domains in self._shunned.values() and domains.codes.item(row) >= 0:
                self._shunners += times

    def suppose(self, pod: Pod, row: int, times: int) -> None:
        for domains, weight in self._effects_of(pod.shape):
            domains.add(row, weight * times)

    def filter(self, rows: Rows) -> list[Rejection]:
        if not (self._partners or self._rivals or self._shunners):
            return []
        rejections = []
        first = self._may_be_first and not any(domains.counts.any() for _, _, domains in self._partners)
        for _, reason, domains in self._partners:
            codes = domains.codes[rows]
            rejections.append(Rejection(reason, codes < 0 if first else domains.counts[codes] <= 0))
        for _, reason, domains in self._rivals:
            rejections.append(Rejection(reason, domains.at(rows) > 0, True))
        for domains in self._shunned.values():
            rejections.append(Rejection(SHUNNED, domains.at(rows) > 0, True))
        return rejections

    def score(self, rows: Ints) -> Ints | None:
        if not self._liking:
            return None
        raw: Any = sum(domains.counts[domains.codes[rows]] for domains in self._liking.values())
        low, high = raw.min(), raw.max()
        return None if low == high else np.asarray(MAX_SCORE * ((raw - low) / (high - low)), np.int64)

    def _tally(self, term: Term) -> tuple[Term, Reason, DomainCounts]:
        code, message = ("pod-anti-affinity", ANTI_AFFINITY) if term.anti else ("pod-affinity", AFFINITY)
        reason = TermUnmet(code, message, term.path, term=term)
        return term, reason, DomainCounts(self.context.table, term.topology_key)

    def _effects_of(self, other: Shape) -> list[tuple[DomainCounts, int]]:
        """What one pod of another shape adds to the counts of its node's domains."""
        if other not in self._effects:
            store = self.context.store
            effects = [(domains, 1) for term, _, domains in self._rivals if term.matches(store, other)]
            if all(term.matches(store, other) for term, _, _ in self._partners):
                effects += [(domains, 1) for _, _, domains in self._partners]
            effects += [self._preference(term) for term in self._preferences if term.matches(store, other)]
            for term in terms_of(other):
                if term.matches(store, self.context.shape):
                    effects += self._their_say(term)
            self._effects[other] = effects
        return self._effects[other]

    def _their_say(self, term: Term) -> list[tuple[DomainCounts, int]]:
        """The effect of a placed pod's term that matches the incoming pod."""
        profile = self.context.profile
        if term.required and term.anti:
            return [(self._domains(self._shunned, term), 1)]
        if profile.argument(self.name, "ignorePreferredTermsOfExistingPods") and not self._preferences:
            return []
        if not term.required:
            return [self._preference(term)]
        weight = profile.argument(self.name, "hardPodAffinityWeight")
        return [(self._domains(self._liking, term), 1 if weight is None else weight)]

    def _preference(self, term: Term) -> tuple[DomainCounts, int]:
        return self._domains(self._liking, term), (term.weight or 0) * (-1 if term.anti else 1)

    def _domains(self, by_key: dict[str, DomainCounts], term: Term) -> DomainCounts:
        if term.topology_key not in by_key:
            by_key[term.topology_key] = DomainCounts(self.context.table, term.topology_key)
        return by_key[term.topology_key]
