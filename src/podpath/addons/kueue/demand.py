"""What Kueue expects a pod to request, before the pod exists, and the mistakes that it finds in that."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from podpath.addons.kueue.configuration import Transformation, settings_of
from podpath.addons.kueue.devices import with_devices
from podpath.addons.kueue.workload import PodSet
from podpath.engine.admission.field_errors import Errors, FieldError, Path, printed_as
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Store
from podpath.kube import podspec
from podpath.kube.gotext import aggregate
from podpath.kube.objects import FieldPath, Key, Obj, dig, with_value
from podpath.kube.podspec import Resources, resource_list
from podpath.kube.quantity import Quantity, amount_of, parse_quantity


class BadAmount(FieldError, frozen=True, kw_only=True):
    pod_set: int
    resources: tuple[str, ...]
    bound: str | None
    """The LimitRange field that they break, `min` or `max`. None for a request above its own limit."""


class InvalidResources(Reason, frozen=True, kw_only=True):
    errors: tuple[FieldError, ...]


class _Bounds(NamedTuple):
    """The tightest that a namespace's LimitRanges set for one type."""

    least: Resources
    most: Resources


def expected_spec(store: Store, namespace: str, spec: Obj) -> Obj:
    """The spec with its RuntimeClass's overhead and the LimitRanges' defaults; limits stand in for missing requests.

    The API server fills those last two in the other order, so Kueue can count less than the pod will take.
    """
    defaults: dict[str, Obj] = {"default": {}, "defaultRequest": {}}
    for item in _items(store, namespace, "Container"):
        defaults = {field: (item.get(field) or {}) | found for field, found in defaults.items()}
    for path, container in podspec.containers(spec):
        filled = _filled(container, defaults["default"], defaults["defaultRequest"])
        spec = with_value(spec, (*path, "resources"), filled)
    if spec.get("resources"):
        spec = spec | {"resources": _filled(spec, {}, {})}
    runtime_class = store.get(Key("RuntimeClass", "", spec.get("runtimeClassName") or ""))
    return spec | {"overhead": spec.get("overhead") or dig(runtime_class, "overhead", "podFixed")}


def requests_of(store: Store, namespace: str, pod_set: PodSet) -> dict[str, int]:
    """Of one pod. A request of zero is kept: it still takes a flavor."""
    totals = podspec.pod_totals(expected_spec(store, namespace, pod_set.spec), "requests")
    resources = settings_of(store).resources
    totals = {name: each for name, each in totals.items() if not name.startswith(resources.exclude_resource_prefixes)}
    totals = _transformed(totals, resources.transformations)
    return with_devices(store, namespace, pod_set.spec, {name: amount_of(name, each) for name, each in totals.items()})


def objection(store: Store, namespace: str, pod_sets: tuple[PodSet, ...]) -> Reason | None:
    specs = [expected_spec(store, namespace, each.spec) for each in pod_sets]
    above_limits, out_of_range = Errors(), Errors()
    containers, pod = _bounds(store, namespace, "Container"), _bounds(store, namespace, "Pod")
    for index, spec in enumerate(specs):
        for path, holder in podspec.containers(spec):
            requests, limits = (resource_list(holder["resources"][side]) for side in ("requests", "limits"))
            _report(above_limits, index, path, _exceeding(requests, limits), "requests must not exceed its limits")
            _check_range(out_of_range, index, path, containers, limits | requests, requests | limits)
        totals = podspec.pod_totals(spec, "requests")
        _check_range(out_of_range, index, (), pod, totals, totals)
    for errors, opening in (
        (above_limits, "resources validation failed"),
        (out_of_range, "resources didn't satisfy LimitRange constraints"),
    ):
        if errors:
            message = f"{opening}: {aggregate(each.message for each in errors.reasons)}"
            ranges = tuple(store.all("LimitRange", namespace))
            return InvalidResources("resources-invalid", message, objects=ranges, errors=tuple(errors.reasons))
    return None


def _transformed(requests: Resources, transformations: tuple[Transformation, ...]) -> Resources:
    """Each output is a multiple of its input. Outputs of one name add up, but never take from a request."""
    kept, nanos = dict(requests), Counter[str]()
    for each in (each for each in transformations if each.input in requests):
        amount = requests[each.input].nanos
        if each.multiply_by in requests:
            amount = amount * requests[each.multiply_by].nanos // 10**9
        nanos.update({name: amount * parse_quantity(factor).nanos // 10**9 for name, factor in each.outputs.items()})
        if each.strategy == "Replace":
            kept.pop(each.input, None)
    return kept | {name: Quantity(max(more, 0) + kept.get(name, Quantity(0)).nanos) for name, more in nanos.items()}


def _filled(holder: Obj, default_limits: Obj, default_requests: Obj) -> Obj:
    limits = default_limits | (dig(holder, "resources", "limits") or {})
    return {"limits": limits, "requests": limits | default_requests | (dig(holder, "resources", "requests") or {})}


def _items(store: Store, namespace: str, item_type: str) -> Iterator[Obj]:
    for limit_range in store.all("LimitRange", namespace).values():
        yield from (item for item in dig(limit_range, "spec", "limits") or () if item.get("type") == item_type)


def _bounds(store: Store, namespace: str, item_type: str) -> _Bounds:
    least: Resources = {}
    most: Resources = {}
    for item in _items(store, namespace, item_type):
        least = podspec.max_resources(least, resource_list(item.get("min")))
        most |= {name: min(amount, most.get(name, amount)) for name, amount in resource_list(item.get("max")).items()}
    return _Bounds(least, most)


def _check_range(errors: Errors, index: int, path: FieldPath, bounds: _Bounds, low: Resources, high: Resources) -> None:
    _report(errors, index, path, _exceeding(high, bounds.most), "requests must not be above the limitRange max", "max")
    _report(errors, index, path, _exceeding(bounds.least, low), "requests must not be below the limitRange min", "min")


def _exceeding(amounts: Resources, caps: Resources) -> list[str]:
    return sorted(name for name, amount in amounts.items() if name in caps and amount > caps[name])


def _report(
    errors: Errors, index: int, path: FieldPath, resources: list[str], detail: str, bound: str | None = None
) -> None:
    if resources:
        place: Path = (printed_as(f"spec.podSets[{index}].template"), "spec", *path)
        errors.invalid(
            place, resources, detail, make=partial(BadAmount, pod_set=index, resources=tuple(resources), bound=bound)
        )
