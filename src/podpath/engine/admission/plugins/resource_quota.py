"""ResourceQuota: a write is refused if it would take a namespace past one of its quotas.

Usage is always worked out from the store, never read from a quota's status.
"""

from collections.abc import Iterable, Iterator, Mapping
from weakref import WeakKeyDictionary

from podpath.engine.admission.denial import Denial
from podpath.engine.admission.plugins import quota_usage
from podpath.engine.admission.request import Request
from podpath.engine.admission.resources import resource_of
from podpath.engine.devices.claims import CLAIM
from podpath.engine.state.pod import Shape
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Store
from podpath.kube import podspec
from podpath.kube.objects import FieldPath, Key, Obj, dig
from podpath.kube.podspec import Resources, add_resources, resource_list
from podpath.kube.quantity import Quantity

_MUST_BE_STATED = ("cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory")
_shape_usage: WeakKeyDictionary[Shape, Resources] = WeakKeyDictionary()


class QuotaUnspecified(Reason, frozen=True, kw_only=True):
    """A container does not state a resource that the quota tracks."""

    resource: str
    """As the quota names it, such as `limits.cpu`."""
    container: str


class QuotaExceeded(Reason, frozen=True, kw_only=True):
    resource: str
    requested: Quantity
    used: Quantity
    limited: Quantity


def validate(request: Request) -> None:
    if request.operation == "DELETE" or request.subresource:
        return
    quotas = sorted(request.store.all("ResourceQuota", request.key.namespace).items())
    if request.key.kind != "Pod":
        _charge_object(request, quotas)
    elif request.operation == "CREATE":
        _charge_pod(request, quotas)


def used_by_pods(store: Store, quota: Obj, names: Iterable[str]) -> Resources:
    """What the unfinished pods within a quota's scopes use of these resources."""
    census: Mapping[Shape, int] = store.census[quota["metadata"]["namespace"]]
    if scopes := quota_usage.scopes_of(quota):
        census = {shape: count for shape, count in census.items() if quota_usage.pod_in_scopes(shape.spec, scopes)}
    used: Resources = {}
    for name in names:
        if name in ("pods", "count/pods"):
            used[name] = quota_usage.ONE * sum(census.values())
        elif amounts := [(usage[name], count) for shape, count in census.items() if name in (usage := _usage(shape))]:
            notation = next((each for each, _ in amounts if each), amounts[-1][0]).notation
            used[name] = Quantity(sum([each.nanos * count for each, count in amounts]), notation)
    return used


def _usage(shape: Shape) -> Resources:
    usage = _shape_usage.get(shape)
    if usage is None:
        usage = _shape_usage[shape] = quota_usage.pod_usage(shape.spec)
    return usage


def _charge_pod(request: Request, quotas: list[tuple[Key, Obj]]) -> None:
    spec = request.obj["spec"]
    quotas = [(key, quota) for key, quota in quotas if quota_usage.pod_in_scopes(spec, quota_usage.scopes_of(quota))]
    for key, quota in quotas:
        _require_stated(spec, key, _hard(quota))
    wanted = quota_usage.pod_usage(spec)
    for key, quota in quotas:
        hard = _hard(quota)
        if hard.keys().isdisjoint(wanted):
            continue
        used = used_by_pods(request.store, quota, hard.keys() & wanted.keys())
        used = add_resources(used, _claimed_as_extended(request.store, quota))
        if "count/pods" in hard:
            used = add_resources(used, {"count/pods": quota_usage.ONE * _finished_pods(request.store, quota)})
        _require_room(request, key, hard, wanted, used)


def _charge_object(request: Request, quotas: list[tuple[Key, Obj]]) -> None:
    resource = resource_of(request).qualified
    wanted = quota_usage.object_usage(request.obj, resource)
    is_new_claim = request.key.kind == CLAIM and request.old is None
    if is_new_claim:
        wanted |= quota_usage.as_extended_resources(request.store, request.obj)
    if request.old is not None:
        before = quota_usage.object_usage(request.old, resource)
        wanted = {name: amount - before.get(name, Quantity()) for name, amount in wanted.items()}
    for key, quota in quotas:
        hard, scopes = _hard(quota), quota_usage.scopes_of(quota)
        if hard.keys().isdisjoint(wanted) or not quota_usage.object_in_scopes(request.obj, scopes):
            continue
        used: Resources = {}
        if is_new_claim:
            by_pods = used_by_pods(request.store, quota, hard.keys() & wanted.keys())
            used = add_resources(by_pods, _claimed_as_extended(request.store, quota))
        for other in request.store.all(request.key.kind, key.namespace).values():
            if quota_usage.object_in_scopes(other, scopes):
                used = add_resources(used, quota_usage.object_usage(other, resource))
        _require_room(request, key, hard, wanted, used)


def _claimed_as_extended(store: Store, quota: Obj) -> Resources:
    used: Resources = {}
    for claim in () if quota_usage.scopes_of(quota) else store.all(CLAIM, quota["metadata"]["namespace"]).values():
        used = add_resources(used, quota_usage.as_extended_resources(store, claim))
    return used


def _hard(quota: Obj) -> Resources:
    return resource_list(dig(quota, "spec", "hard"))


def _finished_pods(store: Store, quota: Obj) -> int:
    scopes = quota_usage.scopes_of(quota)
    pods = store.pods_in(quota["metadata"]["namespace"])
    return sum(pod.finished and quota_usage.pod_in_scopes(pod.shape.spec, scopes) for pod in pods)


def _bound_and_name(quota_resource: str) -> tuple[str, str]:
    bound, _, name = quota_resource.partition(".")
    return (bound, name) if bound in ("requests", "limits") else ("requests", quota_resource)


def _unstated(spec: Obj, quota_resource: str) -> Iterator[tuple[FieldPath, str]]:
    bound, name = _bound_and_name(quota_resource)
    for path, container in podspec.containers(spec):
        if dig(container, "resources", bound, name) is None:
            yield ("spec", *path, "resources", bound, name), container["name"]


def _require_stated(spec: Obj, key: Key, hard: Resources) -> None:
    if any(map(podspec.is_pod_level, dig(spec, "resources", "requests") or ())):
        return
    clauses, reasons = [], []
    for resource in filter(hard.__contains__, _MUST_BE_STATED):
        if missing := dict(_unstated(spec, resource)):
            clause = f"{resource} for: {','.join(sorted(missing.values()))}"
            clauses.append(clause)
            reasons += [
                QuotaUnspecified(
                    "quota-unspecified",
                    f"must specify {clause}",
                    path,
                    (key,),
                    resource=resource,
                    container=name,
                )
                for path, name in missing.items()
            ]
    if reasons:
        raise Denial(*reasons, text=f"failed quota: {key.name}: must specify {'; '.join(clauses)}")


def _require_room(request: Request, key: Key, hard: Resources, wanted: Resources, used: Resources) -> None:
    amounts = {
        name: {"requested": wanted[name], "used": used.get(name, Quantity()), "limited": hard[name]}
        for name in sorted(hard.keys() & wanted.keys())
        if wanted[name].nanos > 0 and wanted[name] + used.get(name, Quantity()) > hard[name]
    }
    if not amounts:
        return
    columns = (
        f"{column}: " + ",".join(f"{name}={each[column]}" for name, each in amounts.items())
        for column in ("requested", "used", "limited")
    )
    message = f"exceeded quota: {key.name}, {', '.join(columns)}"
    raise Denial(
        *(
            QuotaExceeded("quota-exceeded", message, _largest_share(request, name), (key,), resource=name, **each)
            for name, each in amounts.items()
        )
    )


def _largest_share(request: Request, quota_resource: str) -> FieldPath:
    """The field that asks for most of a resource; the whole object where it is merely counted."""
    if request.key.kind == "PersistentVolumeClaim" and quota_resource.endswith("requests.storage"):
        return ("spec", "resources", "requests", "storage")
    if request.key.kind == "Service" and quota_resource.startswith("services."):
        return ("spec", "type")
    if request.key.kind != "Pod":
        return ()
    bound, name = _bound_and_name(quota_resource)
    spec = request.obj["spec"]
    shares = {
        ("spec", *path, "resources", bound, name): amount
        for path, holder in (((), spec), *podspec.containers(spec))
        if (amount := resource_list(dig(holder, "resources", bound)).get(name))
    }
    return max(shares, key=shares.__getitem__, default=())
