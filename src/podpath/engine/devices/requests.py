"""What a claim asks for, as values that can be hashed: claims from one template then share all that is worked out."""

from collections.abc import Iterator
from typing import NamedTuple

from podpath.engine.devices.claims import CLASS, SLICE
from podpath.engine.devices.inventory import Device, inventory
from podpath.engine.nodes.table import NodeTable
from podpath.engine.state.store import Store
from podpath.kube.objects import FieldPath, Key, Obj, dig
from podpath.kube.quantity import parse_quantity
from podpath.kube.taints import Taint, untolerated

ANY_SLICE = Key(SLICE, "", "")


class Failure(NamedTuple):
    """An error that stops the scheduler. It is a claim's, whose name the message lacks, unless it is a class's."""

    text: str
    path: FieldPath = ()
    device_class: Key | None = None
    claim: int = 0
    device: Device | None = None


class Option(NamedTuple):
    """A request, or one of its `firstAvailable` alternatives."""

    name: str
    path: FieldPath
    """From the claim's root."""
    device_class: Key
    class_selectors: tuple[str, ...]
    selectors: tuple[str, ...]
    number: int | None
    """None is all that match."""
    admin: bool
    tolerations: tuple[tuple[tuple[str, str | int], ...], ...] = ()
    """Each as the items of its map."""
    capacity: tuple[tuple[str, int], ...] = ()
    """What it asks of each device, in billionths."""

    def untolerated(self, device: Device) -> list[Taint]:
        return untolerated(device.taints, [dict(each) for each in self.tolerations]) if device.taints else []

    def judge(self, device: Device) -> bool | Failure:
        verdict = _judge(self.class_selectors, ("spec",), device)
        if isinstance(verdict, Failure):
            return verdict._replace(device_class=self.device_class)
        return verdict and _judge(self.selectors, self.path, device)


class Match(NamedTuple):
    """The devices of these requests, or of all, must agree on an attribute, or all differ in it."""

    requests: tuple[str, ...]
    attribute: str
    path: FieldPath
    distinct: bool = False

    @property
    def field(self) -> str:
        return "distinctAttribute" if self.distinct else "matchAttribute"

    def binds(self, option: Option) -> bool:
        return not self.requests or option.name in self.requests or option.name.partition("/")[0] in self.requests


class Demand(NamedTuple):
    requests: tuple[tuple[Option, ...], ...]
    matches: tuple[Match, ...]

    @property
    def options(self) -> list[Option]:
        return [option for request in self.requests for option in request]


def demand_of(store: Store, claim: Obj) -> Demand:
    at: FieldPath = ("spec", "devices")
    requests = tuple(
        tuple(_options(store, request, (*at, "requests", index)))
        for index, request in enumerate(dig(claim, *at, "requests") or ())
    )
    matches = tuple(
        Match(tuple(each.get("requests") or ()), attribute, (*at, "constraints", index), not each.get("matchAttribute"))
        for index, each in enumerate(dig(claim, *at, "constraints") or ())
        if (attribute := each.get("matchAttribute") or each.get("distinctAttribute"))
    )
    return Demand(requests, matches)


def presumed(store: Store, table: NodeTable, option: Option) -> Key | None:
    """The object that was not given, if an option is taken to be met for lack of it.

    The slices given count as all there are of a class as soon as they hold one device of it.
    """
    if store.is_unknown(option.device_class):
        return option.device_class
    if not store.is_unknown(ANY_SLICE):
        return None
    made_up = table.size and table.nodes[0].ideal
    devices = () if made_up else inventory(store, table).devices
    return None if any(_judge(option.class_selectors, (), each) for each in devices) else ANY_SLICE


def _options(store: Store, request: Obj, path: FieldPath) -> Iterator[Option]:
    written = [(request["name"], (*path, "exactly"), request["exactly"])] if "exactly" in request else []
    for index, each in enumerate(request.get("firstAvailable") or ()):
        written.append((f"{request['name']}/{each['name']}", (*path, "firstAvailable", index), each))
    for name, at, each in written:
        key = Key(CLASS, "", each["deviceClassName"])
        number = None if each.get("allocationMode") == "All" else each.get("count", 1)
        own, inherited = _expressions(each), _expressions(dig(store.get(key), "spec"))
        tolerations = tuple(tuple(toleration.items()) for toleration in each.get("tolerations") or ())
        asked = (dig(each, "capacity", "requests") or {}).items()
        capacity = tuple((what, parse_quantity(amount).nanos) for what, amount in asked)
        yield Option(name, at, key, inherited, own, number, bool(each.get("adminAccess")), tolerations, capacity)


def _expressions(holder: Obj | None) -> tuple[str, ...]:
    return tuple(dig(each, "cel", "expression") or "" for each in dig(holder, "selectors") or ())


def _judge(expressions: tuple[str, ...], at: FieldPath, device: Device) -> bool | Failure:
    from podpath.engine.devices.selectors import accepts

    for index, expression in enumerate(expressions):
        verdict = accepts(expression, device)
        if isinstance(verdict, str):
            return Failure(
                f"selector #{index}: {verdict}", (*at, "selectors", index, "cel", "expression"), device=device
            )
        if not verdict:
            return False
    return True
