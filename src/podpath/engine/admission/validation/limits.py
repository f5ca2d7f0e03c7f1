"""ResourceQuotas and LimitRanges themselves."""

from collections.abc import Mapping, Sequence
from typing import Any

from podpath.engine.admission.field_errors import Errors, Path, key, printed_as, unprinted
from podpath.engine.admission.validation import amounts, printing
from podpath.kube import names, podspec
from podpath.kube.objects import Obj, dig
from podpath.kube.quantity import Quantity

_COMPUTE_SCOPES = ("Terminating", "NotTerminating", "NotBestEffort", "PriorityClass", "CrossNamespacePodAffinity")
_POD_RESOURCES = ("pods", "cpu", "memory", "limits.cpu", "limits.memory", "requests.cpu", "requests.memory")
_SCOPED_RESOURCES = {
    **dict.fromkeys(_COMPUTE_SCOPES, _POD_RESOURCES),
    "BestEffort": ("pods",),
    "VolumeAttributesClass": ("persistentvolumeclaims", "requests.storage"),
}
_OPPOSITES = ({"BestEffort", "NotBestEffort"}, {"Terminating", "NotTerminating"})
_BOUNDS = ("max", "min", "default", "defaultRequest", "maxLimitRequestRatio")
_WORDS = {"min": "min", "max": "max", "default": "default", "defaultRequest": "default request"}
# Each row: the bound that may not be above the second, where it is reported, and which of the two is shown.
_ORDERINGS = (
    ("min", "max", "min", "min"),
    ("min", "defaultRequest", "defaultRequest", "defaultRequest"),
    ("defaultRequest", "max", "defaultRequest", "defaultRequest"),
    ("defaultRequest", "default", "defaultRequest", "defaultRequest"),
    ("min", "default", "default", "min"),
    ("default", "max", "default", "max"),
)


def check_quota(errors: Errors, quota: Obj) -> None:
    spec = quota["spec"]
    hard = spec.get("hard", {})
    for name in sorted(hard):
        here = ("spec", "hard", key(name))
        amounts.check_resource_name(errors, here, name)
        if "/" not in name and not amounts.is_quota_resource(name):
            errors.invalid(here, name, "must be a standard resource for quota", "resource-name-invalid")
        amounts.check_amount(errors, here, name, hard[name])
    scopes = spec.get("scopes", [])
    for scope in scopes:
        _check_scope(errors, ("spec", "scopes"), scope, hard, scopes)
    _check_opposites(errors, ("spec", "scopes"), scopes, scopes)
    expressions, path = (
        dig(spec, "scopeSelector", "matchExpressions") or (),
        ("spec", "scopeSelector", "matchExpressions"),
    )
    for index, expression in enumerate(expressions):
        _check_scope_expression(errors, (*path, unprinted(index)), expression, spec)
    _check_opposites(errors, path, [each["scopeName"] for each in expressions], spec.get("scopes"))


def check_quota_update(errors: Errors, quota: Obj, old: Obj) -> None:
    scopes, before = quota["spec"].get("scopes"), old["spec"].get("scopes")
    if set(scopes or ()) != set(before or ()):
        errors.immutable(("spec", "scopes"), scopes, before)


def check_limit_range(errors: Errors, limit_range: Obj) -> None:
    seen: set[str] = set()
    for index, item in enumerate(limit_range["spec"].get("limits", ())):
        path, kind = ("spec", "limits", index), item["type"]
        if problems := names.qualified_name(kind):
            errors.invalid_each((*path, "type"), kind, problems)
        elif "/" not in kind and kind not in ("Pod", "Container", "PersistentVolumeClaim"):
            errors.invalid((*path, "type"), kind, "must be a standard limit type or fully qualified")
        errors.unique((*path, "type"), kind, seen)
        bounds = _check_bounds(errors, path, item)
        for name in sorted({name for each in bounds.values() for name in each}):
            given = {bound: each[name] for bound, each in bounds.items() if name in each}
            _check_order(errors, path, name, given)
            _check_ratio(errors, path, name, given)


def _check_scope(errors: Errors, path: Path, scope: str, hard: Obj, shown: Any) -> None:
    if scope not in _SCOPED_RESOURCES:
        errors.invalid(path, shown, "unsupported scope")
    elif any(amounts.is_quota_resource(name) and name not in _SCOPED_RESOURCES[scope] for name in hard):
        errors.invalid(path, shown, "unsupported scope applied to resource")


def _check_opposites(errors: Errors, path: Path, scopes: Sequence[str], shown: Any) -> None:
    if any(pair <= set(scopes) for pair in _OPPOSITES):
        errors.invalid(path, shown, "conflicting scopes")


def _check_scope_expression(errors: Errors, path: Path, expression: Obj, spec: Obj) -> None:
    scope, operator, values = expression["scopeName"], expression["operator"], expression.get("values")
    if scope not in _SCOPED_RESOURCES:
        errors.invalid((*path, "scopeName"), scope, "unsupported scope")
    else:
        _check_scope(errors, path, scope, spec.get("hard", {}), printing.scope_selector(spec["scopeSelector"]))
    if scope in _SCOPED_RESOURCES and scope not in ("PriorityClass", "VolumeAttributesClass") and operator != "Exists":
        detail = (
            "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, "
            "ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or "
            "ResourceQuotaScopeCrossNamespacePodAffinity"
        )
        errors.invalid((*path, "operator"), operator, detail)
    if operator in ("In", "NotIn"):
        if not values:
            errors.required(
                (*path, "values"), "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector"
            )
    elif operator not in ("Exists", "DoesNotExist"):
        errors.invalid((*path, "operator"), operator, "not a valid selector operator")
    elif values:
        errors.invalid(
            (*path, "values"),
            values,
            "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector",
        )


def _check_bounds(errors: Errors, path: Path, item: Obj) -> dict[str, podspec.Resources]:
    """Returns the bounds that apply to the item's type."""
    kind, bounds = item["type"], {}
    check_name = amounts.check_container_resource_name if kind in ("Pod", "Container") else amounts.check_resource_name
    for bound in filter(item.__contains__, _BOUNDS):
        if kind == "Pod" and bound.startswith("default"):
            errors.forbidden((*path, bound), "may not be specified when `type` is 'Pod'")
            continue
        bounds[bound] = podspec.resource_list(item[bound])
        for name in sorted(item[bound]):
            check_name(errors, (*path, bound, key(name)), name)
    if kind == "PersistentVolumeClaim" and not any("storage" in item.get(bound, ()) for bound in ("min", "max")):
        errors.required(
            (*path, printed_as("limits")),
            "either minimum or maximum storage value is required, but neither was provided",
        )
    return bounds


def _check_order(errors: Errors, path: Path, name: str, given: Mapping[str, Quantity]) -> None:
    for low, high, reported, shown in _ORDERINGS:
        if low in given and high in given and given[low] > given[high]:
            upper = "default limit" if (low, high) == ("defaultRequest", "default") else _WORDS[high]
            detail = f"{_WORDS[low]} value {given[low]} is greater than {upper} value {given[high]}"
            errors.invalid((*path, reported, key(name)), str(given[shown]), detail, "limit-range-contradictory")


def _check_ratio(errors: Errors, path: Path, name: str, given: Mapping[str, Quantity]) -> None:
    if (ratio := given.get("maxLimitRequestRatio")) is not None:
        here = (*path, "maxLimitRequestRatio", key(name))
        if ratio.milli < 1000:
            errors.invalid(here, str(ratio), f"ratio {ratio} is less than 1")
        least = given["min"].milli if "min" in given else 0
        if least and "max" in given and ratio.milli / 1000 > (widest := given["max"].milli / least):
            errors.invalid(here, str(ratio), f"ratio {ratio} is greater than max/min = {widest:f}")
    limit, request = given.get("default"), given.get("defaultRequest")
    if not amounts.can_overcommit(name) and None not in (limit, request) and limit != request:
        detail = f"default value {limit} must equal to defaultRequest value {request} in {name}"
        errors.invalid((*path, "defaultRequest", key(name)), str(request), detail)
