"""LimitRanger: a namespace's LimitRanges give containers default resources, and bound pods and claims."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from podpath.engine.admission.denial import Denial
from podpath.engine.admission.request import Request
from podpath.engine.state.reason import Reason
from podpath.kube import podspec
from podpath.kube.objects import FieldPath, Key, Obj, dig
from podpath.kube.podspec import Resources, resource_list
from podpath.kube.quantity import Quantity

_ANNOTATION = "kubernetes.io/limit-ranger"


class OutOfRange(Reason, frozen=True, kw_only=True):
    type: str
    """Container, Pod or PersistentVolumeClaim."""
    resource: str
    item: int
    """The index in the LimitRange's `limits`."""
    rule: str
    """The field of that item: `min`, `max` or `maxLimitRequestRatio`."""
    bound: Quantity
    request: Quantity | None
    limit: Quantity | None


class _Subject(NamedTuple):
    """Something that a LimitRange item bounds, and where its `resources` are written."""

    path: FieldPath
    requests: Resources
    limits: Resources


class _Breach(NamedTuple):
    side: str
    """`requests` or `limits`"""
    text: str


def applies(request: Request) -> bool:
    return request.operation == "CREATE" and bool(request.store.all("LimitRange", request.key.namespace))


def admit(request: Request) -> None:
    for key, limit_range in request.store.all("LimitRange", request.key.namespace).items():
        if notes := list(_apply(request, key, dig(limit_range, "spec", "limits") or [])):
            annotations = request.obj["metadata"].setdefault("annotations", {})
            annotations[_ANNOTATION] = f"LimitRanger plugin set: {'; '.join(notes)}"


def validate(request: Request) -> None:
    if request.key.kind == "Pod" and request.operation != "CREATE":
        return
    for key, limit_range in request.store.all("LimitRange", request.key.namespace).items():
        reasons = [
            reason
            for index, item in enumerate(dig(limit_range, "spec", "limits") or ())
            for subject in _subjects(request.obj, item.get("type"))
            for reason in _breaches(key, index, item, subject)
        ]
        if reasons:
            raise Denial(*reasons)


def _containers(pod: Obj) -> list[tuple[FieldPath, Obj]]:
    """This plugin takes init containers last."""
    return sorted(podspec.containers(pod["spec"]), key=lambda each: each[0])


def _apply(request: Request, key: Key, items: list[Obj]) -> Iterator[str]:
    """Sets the defaults, of which a later item's win. Yields the annotation's words for what it set."""
    for path, container in _containers(request.obj):
        resources = container["resources"]
        for side, field in (("requests", "defaultRequest"), ("limits", "default")):
            giver = {
                name: index
                for index, item in enumerate(items)
                if item.get("type") == "Container"
                for name in item.get(field) or ()
            }
            missing = sorted(giver.keys() - resources.get(side, {}).keys())
            for index, names in groupby(missing, giver.__getitem__):
                with request.step("limit-range", key, ("spec", "limits", index, field)):
                    resources.setdefault(side, {}).update({name: items[index][field][name] for name in names})
            if missing:
                noun = "container" if path[0] == "containers" else "init container"
                yield f"{', '.join(missing)} {side.removesuffix('s')} for {noun} {container['name']}"


def _subjects(obj: Obj, item_type: str) -> Iterator[_Subject]:
    spec = obj["spec"]
    if item_type == obj["kind"] == "PersistentVolumeClaim":
        yield _Subject(("spec", "resources"), resource_list(spec["resources"].get("requests")), {})
    elif item_type == obj["kind"] == "Pod":
        without_overhead = {**spec, "overhead": None}
        totals = podspec.pod_totals(without_overhead, "requests"), podspec.pod_totals(without_overhead, "limits")
        yield _Subject(("spec", "containers", 0, "resources"), *totals)
    elif item_type == "Container" and obj["kind"] == "Pod":
        for path, container in _containers(obj):
            amounts = (resource_list(container["resources"].get(side)) for side in ("requests", "limits"))
            yield _Subject(("spec", *path, "resources"), *amounts)


def _breaches(key: Key, index: int, item: Obj, subject: _Subject) -> Iterator[Reason]:
    kind = item["type"]
    for field, code, opening, test in _CONSTRAINTS:
        if kind == "PersistentVolumeClaim" and field == "maxLimitRequestRatio":
            continue
        for name, bound in sorted(resource_list(item.get(field)).items()):
            request, limit = subject.requests.get(name), subject.limits.get(name)
            rule = _above_claim_max if (kind, field) == ("PersistentVolumeClaim", "max") else test
            if breach := rule(bound, request, limit):
                message = f"{opening.format(name)} per {kind} is {bound}{breach.text}"
                yield OutOfRange(
                    code,
                    message,
                    (*subject.path, breach.side, name),
                    (key,),
                    type=kind,
                    resource=name,
                    item=index,
                    rule=field,
                    bound=bound,
                    request=request,
                    limit=limit,
                )


def _missing(side: str) -> _Breach:
    return _Breach(side, f".  No {side.removesuffix('s')} is specified")


def _beyond(side: str, amount: Quantity) -> _Breach:
    return _Breach(side, f", but {side.removesuffix('s')} is {amount}")


def _below_min(bound: Quantity, request: Quantity | None, limit: Quantity | None) -> _Breach | None:
    if request is None:
        return _missing("requests")
    if request < bound:
        return _beyond("requests", request)
    return _beyond("limits", limit) if limit is not None and limit < bound else None


def _above_max(bound: Quantity, request: Quantity | None, limit: Quantity | None) -> _Breach | None:
    if limit is None:
        return _missing("limits")
    if limit > bound:
        return _beyond("limits", limit)
    return _beyond("requests", request) if request is not None and request > bound else None


def _above_claim_max(bound: Quantity, request: Quantity | None, limit: Quantity | None) -> _Breach | None:
    if request is None:
        return _missing("requests")
    return _beyond("requests", request) if request > bound else None


def _above_ratio(bound: Quantity, request: Quantity | None, limit: Quantity | None) -> _Breach | None:
    if not request:
        return _Breach("requests", ", but no request is specified or request is 0")
    if not limit:
        return _Breach("limits", ", but no limit is specified or limit is 0")
    ratio = limit.milli / request.milli
    return _Breach("limits", f", but provided ratio is {ratio:f}") if ratio * 1000 > bound.milli else None


_CONSTRAINTS = (
    ("min", "limit-range-min", "minimum {} usage", _below_min),
    ("max", "limit-range-max", "maximum {} usage", _above_max),
    ("maxLimitRequestRatio", "limit-range-ratio", "{} max limit to request ratio", _above_ratio),
)
