"""Resource names and amounts: of containers, of whole pods, and wherever else a list of resources is written."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from podpath.engine.admission.field_errors import Errors, FieldError, Path, key, printed_as, unprinted
from podpath.kube import names, podspec
from podpath.kube.objects import Obj, dig
from podpath.kube.quantity import Quantity, QuantityError, parse_quantity

COMPUTE = ("cpu", "memory", "ephemeral-storage")
COUNTS = (
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
)
QUOTA_RESOURCES = frozenset(
    (
        *COMPUTE,
        *COUNTS,
        "requests.storage",
        *(f"{bound}.{name}" for bound in ("requests", "limits") for name in COMPUTE),
    )
)
NOT_STANDARD = "must be a standard resource type or fully qualified"
NameCheck = Callable[[Errors, Path, str], None]


class RequestAgainstLimit(FieldError, frozen=True, kw_only=True):
    """A request that its limit, or the lack of one, does not allow."""

    resource: str
    request: Quantity
    limit: Quantity | None


def is_native(resource: str) -> bool:
    return "/" not in resource or "kubernetes.io/" in resource


def is_extended(resource: str) -> bool:
    """Whether a device plugin or an operator, and not Kubernetes, defines this resource."""
    return not (is_native(resource) or resource.startswith("requests.") or names.qualified_name(f"requests.{resource}"))


def can_overcommit(resource: str) -> bool:
    return is_native(resource) and not resource.startswith("hugepages-")


def is_quota_resource(resource: str) -> bool:
    return resource in QUOTA_RESOURCES or resource.startswith(("hugepages-", "requests.hugepages-"))


def check_resource_name(errors: Errors, path: Path, name: str) -> None:
    if problems := names.qualified_name(name):
        errors.invalid_each(path, name, problems, "resource-name-invalid")
    elif "/" not in name and name != "storage" and not is_quota_resource(name):
        errors.invalid(path, name, NOT_STANDARD, "resource-name-invalid")


def check_container_resource_name(errors: Errors, path: Path, name: str) -> None:
    if name in COMPUTE:
        return
    check_resource_name(errors, path, name)
    if "/" not in name and not name.startswith("hugepages-"):
        errors.invalid(path, name, "must be a standard resource for containers", "resource-name-invalid")
    elif not is_native(name) and not is_extended(name):
        errors.invalid(path, name, "doesn't follow extended resource name standard", "resource-name-invalid")


def check_amount(errors: Errors, path: Path, resource: str, written: str) -> None:
    if written.rstrip("mkKMGTPEi" if resource == "cpu" else "kKMGTPEi").isdigit():
        return
    amount = parse_quantity(written)
    if amount.nanos < 0:
        errors.invalid(path, written, "must be greater than or equal to 0")
    if (resource in COUNTS or is_extended(resource)) and amount.milli % 1000:
        errors.invalid(path, written, "must be an integer", "resource-fractional")


def check_requirements(
    errors: Errors,
    path: Path,
    resources: Obj,
    claims: Collection[str] = (),
    check_name: NameCheck = check_container_resource_name,
) -> None:
    """Facts of `request-above-limit`, `request-not-limit` and `limit-missing`: `resource`, `request`, `limit`."""
    limits, requests = resources.get("limits", {}), resources.get("requests", {})
    for bound, written in (("limits", limits), ("requests", requests)):
        for name in sorted(written):
            here = (*path, bound, key(name))
            check_name(errors, here, name)
            check_amount(errors, here, name, written[name])
            if bound == "requests":
                _check_against_limit(errors, path, name, written[name], limits.get(name))
            if name.startswith("hugepages-") and not _is_whole_pages(name, written[name]):
                errors.invalid(here, written[name], f"{written[name]} is not positive integer multiple of {name}")
    named = limits.keys() | requests.keys()
    if named.isdisjoint(("cpu", "memory")) and any(name.startswith("hugepages-") for name in named):
        errors.forbidden(path, "HugePages require cpu or memory", "hugepages-alone")
    _check_claims(errors, (*path, "claims"), resources.get("claims", ()), claims)


def check_pod_resources(errors: Errors, path: Path, spec: Obj) -> None:
    """The resources of the pod as a whole, which must hold those of its containers."""
    resources, here = spec["resources"], (*path, "resources")
    if dig(spec, "os", "name") == "windows":
        errors.forbidden(here, "may not be set for a windows pod")
        return
    if "claims" in resources:
        errors.forbidden((*here, "claims"), "claims may not be set for Resources at pod-level")
    claims = [claim["name"] for claim in spec.get("resourceClaims", ())]
    check_requirements(errors, here, resources, claims, _check_pod_resource_name)
    for bound in ("requests", "limits"):
        own = podspec.resource_list(resources.get(bound))
        for name, total in sorted(podspec.container_totals(spec, bound).items()):
            if name in own and total > own[name] and (bound == "requests" or name.startswith("hugepages-")):
                detail = f"must be greater than or equal to aggregate container {bound} of {total}"
                errors.invalid((*here, bound, key(name)), str(own[name]), detail)
    ceilings = podspec.resource_list(resources.get("limits"))
    for index, container in enumerate(spec.get("containers", ())):
        for name, limit in sorted(podspec.resource_list(container["resources"].get("limits")).items()):
            if name in ceilings and limit > ceilings[name]:
                real = unprinted("containers", index, "resources", "limits", name)
                place = (*path, real, printed_as(f"resources.containers[{index}][{name}].limits"))
                errors.invalid(place, str(limit), f"must be less than or equal to pod limits of {ceilings[name]}")


def _check_pod_resource_name(errors: Errors, path: Path, name: str) -> None:
    before = len(errors)
    check_resource_name(errors, path, name)
    if len(errors) == before and not podspec.is_pod_level(name):
        errors.unsupported(path, name, ("cpu", "hugepages-", "memory"))


def _check_against_limit(errors: Errors, path: Path, name: str, request: str, limit: str | None) -> None:
    if name in COMPUTE and limit in (None, request):
        return
    wanted, allowed = parse_quantity(request), None if limit is None else parse_quantity(limit)
    make = partial(RequestAgainstLimit, resource=name, request=wanted, limit=allowed)
    if allowed is None:
        if not can_overcommit(name):
            detail = "Limit must be set for non overcommitable resources"
            place = (*path, "limits", unprinted(name))
            errors.required(place, detail, "limit-missing", make)
    elif wanted > allowed or (wanted != allowed and not can_overcommit(name)):
        relation, code = ("less than or equal", "request-above-limit")
        if not can_overcommit(name):
            relation, code = ("equal", "request-not-limit")
        detail = f"must be {relation} to {name} limit of {limit}"
        place = (*path, "requests", unprinted(name))
        errors.invalid(place, request, detail, code, make)


def _is_whole_pages(resource: str, written: str) -> bool:
    try:
        page = parse_quantity(resource.removeprefix("hugepages-"))
    except QuantityError:
        return False
    return page.nanos > 0 and page.milli % 1000 == 0 and parse_quantity(written).value % page.value == 0


def _check_claims(errors: Errors, path: Path, claims: Sequence[Obj], declared: Collection[str]) -> None:
    seen: list[str] = []
    for index, claim in enumerate(claims):
        here, name, request = (*path, index), claim["name"], claim.get("request")
        if not name:
            errors.required(here)
            continue
        identity = f"{name}/{request}" if request else name
        if name in seen or identity in seen:
            errors.duplicate(here, name if name in seen else identity)
        elif not request and any(each.startswith(f"{name}/") for each in seen):
            errors.duplicate(here, name)
        elif request:
            errors.invalid_each((*here, "request"), request, names.dns_label(request))
        seen.append(identity)
        if name not in declared:
            listed = f": {', '.join(sorted(set(declared)))}" if declared else " which is empty"
            errors.not_found(here, name, f"must be one of the names in pod.spec.resourceClaims{listed}")
