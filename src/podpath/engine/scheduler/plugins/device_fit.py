"""A pod's claims held against every node."""

import numpy as np

from podpath.engine.admission import chain
from podpath.engine.admission.request import Request
from podpath.engine.devices import claims, extended
from podpath.engine.devices.allocator import TimedOut, allocate, allocation_of
from podpath.engine.devices.claims import Use
from podpath.engine.devices.inventory import inventory
from podpath.engine.devices.requests import Demand, Failure, Option, demand_of, presumed
from podpath.engine.devices.sharing import Pick, held_in
from podpath.engine.nodes.table import Ints, Mask
from podpath.engine.scheduler.plugin import Context, Rejection, Unschedulable
from podpath.engine.state.reason import Reason, Refusal
from podpath.kube.objects import Obj, key_of, with_value
from podpath.kube.selectors import node_terms

_PATH = ("spec", "resourceClaims")
UNAVAILABLE = Reason("devices-unavailable", "cannot allocate all claims", _PATH)
_TIMED_OUT = Reason("devices-unavailable", "timed out trying to allocate devices", _PATH)
_INVALID_POOLS = Reason("devices-unavailable", "invalid resource pools were encountered", _PATH)
_MOST_CONSUMERS = 256
_MOST_ALTERNATIVES = 8


class DeviceClassMissing(Reason, frozen=True, kw_only=True):
    use: Use
    option: Option


class SelectorFailed(Reason, frozen=True, kw_only=True):
    use: Use
    failure: Failure


class Fit:
    def __init__(self, context: Context) -> None:
        """Raises `Unschedulable`."""
        self._context, store = context, context.store
        uses = claims.uses_of(store, context.pod)
        self._claims = {key_of(use.claim): (use, use.claim) for use in uses if use.claim}
        for use, claim in self._claims.values():
            self._check(use, claim)
        self.open = [(use, claim) for use, claim in self._claims.values() if use.allocation is None]
        """The claims that are still to be allocated."""
        self._extended = {} if any(not use.name for use in uses) else extended.classes_for(store, context.shape)
        if self._extended:
            claim = extended.claim_for(context.pod, self._extended)
            self.open.append((Use("", ("spec", "containers"), key_of(claim), claim), claim))
        self._narrowed: dict[tuple[str, ...], tuple[Demand, ...]] = {}
        self.demands = tuple(self._known_part(demand_of(store, claim)) for _, claim in self.open)
        self.stocks = inventory(store, context.table).stocks

    def rejections(self) -> list[Rejection]:
        table = self._context.table
        found: dict[Reason | Failure, Mask] = {}
        for row in range(table.size) if self.open else ():
            if not isinstance(outcome := self._allocate(row), list):
                cause = outcome if isinstance(outcome, Failure) else _TIMED_OUT if outcome else UNAVAILABLE
                if cause is UNAVAILABLE and self.stocks[row].invalid:
                    cause = _INVALID_POOLS
                if cause not in found:
                    found[cause] = table.mask(False)
                found[cause][row] = True
        rejections = [
            Rejection(self._error(cause), nodes, aborts=True) if isinstance(cause, Failure) else Rejection(cause, nodes)
            for cause, nodes in found.items()
        ]
        rejections += self._over_quota()
        for key, (use, _) in self._claims.items():
            if use.allocation is not None:
                message = "resourceclaim not available on the node"
                elsewhere = ~table.matching(node_terms(use.allocation.get("nodeSelector")))
                rejections.append(Rejection(Reason("device-claim-elsewhere", message, use.path, (key,)), elsewhere))
        return rejections

    def _over_quota(self) -> list[Rejection]:
        """The scheduler makes the claim for extended resources as it binds, and a quota may refuse it."""
        store, pod, table = self._context.store, self._context.pod, self._context.table
        if not (self._extended and store.all("ResourceQuota", pod.key.namespace)):
            return []
        claim = extended.claim_for(pod, self._extended)
        try:
            chain.charge(Request(store, "CREATE", key_of(claim), claim, store.settings.user))
        except Refusal as refusal:
            fitting = [row for row in range(table.size) if isinstance(self._allocate(row), list)]
            nodes = table.named(table.names[row] for row in fitting if self._served_on(row))
            if len(fitting) > nodes.sum():
                return [Rejection(UNAVAILABLE, nodes)]  # sooner or later it tries a node that needs no claim
            action = "create claim for extended resources " + f"{pod.key.namespace}/" * (
                store.settings.version.minor >= 35
            )
            message = f'running PreBind plugin "DynamicResources": {action}: {refusal.message}'
            path, objects = ("spec", "containers"), (key_of(claim),)
            reason = claims.ClaimRefused("device-claim-refused", message, path, objects, refusal=refusal)
            return [Rejection(reason, nodes, aborts=True)] if fitting else []
        return []

    def reserve(self, row: int) -> None:
        picks = self._allocate(row)
        assert isinstance(picks, list)
        updated = {key: claim for key, (_, claim) in self._claims.items()}
        for index, (use, written) in enumerate(self.open):
            if not use.name and not self._served_on(row):
                continue
            claim = written if use.name else extended.claim_for(self._context.pod, self._served_on(row))
            own = [each for each in picks if each.claim == index]
            allocation = allocation_of(own, self._context.table.names[row], key_of(claim))
            updated[key_of(claim)] = with_value(claim, ("status", "allocation"), allocation)
        for claim in updated.values():
            self._context.store.put(claims.with_consumer(claim, self._context.pod))

    def _allocate(self, row: int) -> list[Pick] | Failure | TimedOut | None:
        stock = self.stocks[row]
        return allocate(self._demands_on(row), stock, held_in(self._context.store, stock))

    def _served_on(self, row: int) -> dict[str, str]:
        """A node that advertises an extended resource serves it itself."""
        return {name: each for name, each in self._extended.items() if not self._context.table.allocatable(name)[row]}

    def _demands_on(self, row: int) -> tuple[Demand, ...]:
        if len(served := self._served_on(row)) == len(self._extended):
            return self.demands
        if (names := tuple(served)) not in self._narrowed:
            demand = demand_of(self._context.store, extended.claim_for(self._context.pod, served))
            self._narrowed[names] = (*self.demands[:-1], self._known_part(demand))
        return self._narrowed[names]

    def preferences(self, rows: Ints) -> Ints | None:
        """For each node, how early the alternatives come that it can serve. None if there are no alternatives."""
        points = {
            (claim, option): _MOST_ALTERNATIVES - rank
            for claim, demand in enumerate(self.demands)
            for request in demand.requests
            for rank, option in enumerate(request)
            if "/" in option.name
        }
        if not points:
            return None
        outcomes = (picks if isinstance(picks := self._allocate(row), list) else [] for row in rows.tolist())
        chosen = ({(each.claim, each.option) for each in picks} for picks in outcomes)
        return np.array([sum(points.get(each, 0) for each in options) for options in chosen], np.int64)

    def _check(self, use: Use, claim: Obj) -> None:
        store = self._context.store
        if len(claims.consumers(claim)) >= _MOST_CONSUMERS:
            raise Unschedulable(Reason("device-claim-full", "resourceclaim in use", use.path, (use.named,)))
        for option in demand_of(store, claim).options if use.allocation is None else ():
            key = option.device_class
            if store.get(key) is None and not store.is_unknown(key):
                message = f"request {option.name}: device class {key.name} does not exist"
                raise Unschedulable(
                    DeviceClassMissing("device-class-missing", message, use.path, (key,), use=use, option=option)
                )

    def _known_part(self, demand: Demand) -> Demand:
        store, table = self._context.store, self._context.table
        known = (each for each in demand.requests if not any(presumed(store, table, option) for option in each))
        return demand._replace(requests=tuple(known))

    def _error(self, failure: Failure) -> Reason:
        use, claim = self.open[failure.claim]
        key = failure.device_class or key_of(claim)
        subject = f"class {key.name}" if failure.device_class else f"claim {key.namespace}/{key.name}"
        separator = ", " if failure.text.startswith("request ") else ": "
        message = f'running "DynamicResources" filter plugin: {subject}{separator}{failure.text}'
        return SelectorFailed("device-selector-error", message, use.path, (key,), use=use, failure=failure)
