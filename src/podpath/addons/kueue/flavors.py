"""Picking a flavor for each resource group of a pod set, or saying why none will do."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, partial
from typing import NamedTuple

from podpath.addons.kueue.configuration import settings_of
from podpath.addons.kueue.objects import ClusterQueue, Flavor, ResourceGroup, Slot, flavor_named, levels_of, shown
from podpath.addons.kueue.preemption import Preemptor
from podpath.addons.kueue.snapshot import Snapshot
from podpath.addons.kueue.topology import topology_request
from podpath.addons.kueue.workload import PodSet, PodSetReason, Workload
from podpath.engine.nodes.table import required_node_terms
from podpath.kube.gotext import quote
from podpath.kube.objects import Key
from podpath.kube.selectors import Selector
from podpath.kube.taints import Taint, untolerated


class Shortfall(PodSetReason, frozen=True, kw_only=True):
    slot: Slot
    wanted: int
    room: int
    """What is available now for `quota-in-use`, and the most that ever could be for `quota-too-small`."""


class FlavorTainted(PodSetReason, frozen=True, kw_only=True):
    taint: Taint


class NotCovered(PodSetReason, frozen=True, kw_only=True):
    resource: str


class Fit(IntEnum):
    NO = 0
    IF_FREED = 1
    """The quota is in use, and the queue may evict none of its holders."""
    BY_PREEMPTION = 2
    BY_RECLAIM = 3
    YES = 4


class Choice(NamedTuple):
    flavor: str
    fit: Fit
    borrowing: int = 0
    """How far up the cohort tree the quota comes from."""


class Choices(NamedTuple):
    """By resource. None if some resource has no flavor."""

    chosen: dict[str, Choice] | None
    reasons: list[PodSetReason]


@dataclass(frozen=True)
class Picker:
    snapshot: Snapshot
    queue: ClusterQueue
    workload: Workload
    index: int
    """The index of the pod set."""
    earlier: Counter[Slot]
    """What the Workload's earlier pod sets take."""

    def pick(self, totals: Mapping[str, int]) -> Choices:
        chosen: dict[str, Choice] = {}
        reasons: list[PodSetReason] = []
        lenient = settings_of(self.snapshot.store).resources.quota_check_strategy == "IgnoreUndeclared"
        for resource in sorted(totals, key=_visiting_order):
            group = self.queue.group_of(resource)
            if resource in chosen or (group is None and (lenient or not totals[resource])):
                continue
            if group is None:
                message = f"resource {resource} unavailable in ClusterQueue"
                return Choices(
                    None, [NotCovered("resource-not-covered", message, pod_set=self.index, resource=resource)]
                )
            found = self._pick_in(group, {name: totals[name] for name in totals if name in group.resources})
            if found.chosen is None:
                return found
            chosen |= found.chosen
            reasons += found.reasons
        return Choices(chosen, reasons)

    @property
    def _pod_set(self) -> PodSet:
        return self.workload.pod_sets[self.index]

    def _pick_in(self, group: ResourceGroup, totals: Mapping[str, int]) -> Choices:
        best: tuple[Choice, dict[str, Choice]] | None = None
        reasons: list[PodSetReason] = []
        for name in group.flavors:
            if mismatch := next(self._mismatches(flavor_named(self.snapshot.store, name), group), None):
                reasons.append(mismatch)
                continue
            choices = {each: self._weigh(Slot(name, each), amount, reasons) for each, amount in totals.items()}
            worst = min(choices.values(), key=self._merit)
            if self._ends_search(worst):
                best = worst, choices
                break
            if worst.fit and (best is None or self._merit(worst) > self._merit(best[0])):
                best = worst, choices
        if best is None:
            return Choices(None, reasons)
        return Choices(best[1], [] if best[0].fit is Fit.YES else reasons)

    def _merit(self, choice: Choice) -> tuple[int, ...]:
        tie = (
            (-choice.borrowing, choice.fit)
            if self.queue.fungibility.avoid_borrowing
            else (choice.fit, -choice.borrowing)
        )
        return min(choice.fit, Fit.BY_PREEMPTION), *tie

    def _ends_search(self, worst: Choice) -> bool:
        policy = self.queue.fungibility
        needed = Fit.YES if policy.next_if_preempting else Fit.BY_PREEMPTION
        return worst.fit >= needed and not (worst.borrowing and policy.next_if_borrowing)

    def _weigh(self, slot: Slot, amount: int, reasons: list[PodSetReason]) -> Choice:
        account, wanted = self.snapshot.accounts[self.queue.key], self.earlier[slot] + amount
        shortfall = partial(Shortfall, objects=(self._key(slot.flavor),), pod_set=self.index, slot=slot, wanted=wanted)
        where = f"{slot.resource} in flavor {slot.flavor}"
        if wanted > (ceiling := account.ceiling(slot)):
            earlier, own, most = (shown(slot.resource, each) for each in (self.earlier[slot], amount, ceiling))
            message = (
                f"insufficient quota for {where}, previously considered podsets requests ({earlier}) "
                f"+ current podset request ({own}) > maximum capacity ({most})"
            )
            reasons.append(shortfall("quota-too-small", message, room=ceiling))
            return Choice(slot.flavor, Fit.NO)
        lender = account.lender(slot, wanted)
        if wanted <= (free := account.available(slot)):
            return Choice(slot.flavor, Fit.YES, lender.height)
        message = f"insufficient unused quota for {where}, {shown(slot.resource, wanted - free)} more needed"
        reasons.append(shortfall("quota-in-use", message, room=free))
        policy = self.queue.preemption
        while_borrowing = policy.while_borrowing or (self.snapshot.fair_strategies and policy.reclaim != "Never")
        if wanted <= account.quota(slot).nominal or lender.parent or while_borrowing:
            return self._weigh_eviction(slot, wanted)
        return Choice(slot.flavor, Fit.NO)

    def _weigh_eviction(self, slot: Slot, wanted: int) -> Choice:
        account = self.snapshot.accounts[self.queue.key]
        victims = Preemptor(self.snapshot, self.queue, self.workload, {slot: wanted}, [slot]).victims()
        with self.snapshot.without(victims):
            borrowing = account.lender(slot, wanted).height
        at_home = any(self.snapshot.account_of(each) is account for each in victims)
        return Choice(
            slot.flavor, Fit.BY_PREEMPTION if at_home else Fit.BY_RECLAIM if victims else Fit.IF_FREED, borrowing
        )

    def _mismatches(self, flavor: Flavor, group: ResourceGroup) -> Iterator[PodSetReason]:
        name, spec = flavor.key.name, self._pod_set.spec
        if flavor.given and (words := self._topology_mismatch(flavor)):
            yield PodSetReason(
                "flavor-topology", f"Flavor {quote(name)} {words}", (), (flavor.key,), pod_set=self.index
            )
        for taint in untolerated(flavor.taints, [*(spec.get("tolerations") or ()), *flavor.tolerations]):
            message = f"untolerated taint {{{taint.key} {taint.value} {taint.effect} <nil>}} in flavor {name}"
            yield FlavorTainted("flavor-taint", message, (), (flavor.key,), pod_set=self.index, taint=taint)
        if not _selects(self._pod_set, flavor):
            yield PodSetReason(
                "flavor-affinity", f"flavor {name} doesn't match node affinity", (), (flavor.key,), pod_set=self.index
            )
        for held in self.snapshot.replaced_by(self.workload)[self.index : self.index + 1]:
            for original in {held.flavors.get(each, name) for each in group.resources} - {name}:
                message = f"could not assign {name} flavor since the original workload is assigned: {original}"
                yield PodSetReason("flavor-not-held", message, (), (flavor.key,), pod_set=self.index)

    def _topology_mismatch(self, flavor: Flavor) -> str | None:
        store, request = self.snapshot.store, topology_request(self._pod_set.annotations)
        if request is None:
            others = (flavor_named(store, name) for name in self.queue.flavors)
            mixed = flavor.topology and any(each.given and not each.topology for each in others)
            return "supports only TopologyAwareScheduling" if mixed else None
        if flavor.topology is None:
            return "does not support TopologyAwareScheduling"
        levels = levels_of(store, flavor.topology)
        return "does not contain the requested level" if levels and not set(request.levels) <= set(levels) else None

    def _key(self, flavor: str) -> Key:
        return flavor_named(self.snapshot.store, flavor).key


def _selects(pod_set: PodSet, flavor: Flavor) -> bool:
    """Kueue checks a pod's selector and required affinity only for the label keys that the flavor has."""
    labels, selector = flavor.labels, pod_set.spec.get("nodeSelector") or {}
    terms = [
        Selector(tuple(each for each in term.labels if each.key in labels))
        for term in required_node_terms(pod_set.spec) or ()
    ]
    agrees = all(labels.get(key, value) == value for key, value in selector.items())
    return agrees and (not terms or any(term.matches(labels) for term in terms))


@cache
def _visiting_order(resource: str) -> int:
    """Kueue keeps requests sorted by the 64-bit FNV-1a hash of their names, which decides the group that it reports."""
    value = 0xCBF29CE484222325
    for byte in resource.encode(errors="replace"):
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value
