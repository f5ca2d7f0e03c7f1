"""Quota for devices: Kueue counts what a pod's claim templates ask for, under the names that its configuration gives.

`devices-refused` is the reason for a Workload whose devices it cannot count.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from podpath.addons.kueue.configuration import may_differ, settings_of
from podpath.addons.kueue.workload import PodSet, PodSetReason
from podpath.engine.devices.claims import CLASS, SLICE, TEMPLATE
from podpath.engine.devices.inventory import Device, devices_by_slice
from podpath.engine.devices.requests import ANY_SLICE, Option, demand_of
from podpath.engine.state.store import Store
from podpath.kube.objects import FieldPath, Key, Obj, dig

KINDS = (TEMPLATE, CLASS, SLICE)
_GATE = "KueueDRAIntegration"

Fault = Literal["switched-off", "shared-claim", "missing", "unsupported", "unmapped", "too-few"]


class DevicesRefused(PodSetReason, frozen=True, kw_only=True):
    """`path` is in the pod. `objects` holds the claim template, if the fault is there, and then the class."""

    fault: Fault
    at: FieldPath = ()
    """In the claim template."""


class Request(NamedTuple):
    """One request of a claim template, whose `option.path` starts from the template's `spec`."""

    entry: int
    template: Key
    option: Option


def requests_in(store: Store, namespace: str, spec: Obj) -> Iterator[Request]:
    for index, key in _templates(namespace, spec):
        for option in demand_of(store, dig(store.get(key), "spec") or {}).options:
            yield Request(index, key, option)


def with_devices(store: Store, namespace: str, spec: Obj, requests: dict[str, int]) -> dict[str, int]:
    """Adds the devices that are claimed. An extended resource that a mapped class serves takes the mapped name."""
    resources = settings_of(store).resources
    if not resources.device_class_mappings or not settings_of(store).has(_GATE):
        return requests
    found = Counter(requests)
    for key, obj in store.all(CLASS).items():
        extended, mapping = dig(obj, "spec", "extendedResourceName"), resources.mapping_of(key.name)
        if mapping and extended in found:
            amount = found.pop(extended)
            found[mapping.name] += amount
    for each in requests_in(store, namespace, spec):
        if (mapping := resources.mapping_of(each.option.device_class.name)) and not mapping.sources:
            found[mapping.name] += each.option.number or 0
    return dict(found)


def objection(store: Store, namespace: str, pod_sets: tuple[PodSet, ...]) -> DevicesRefused | None:
    claiming = [(index, each) for index, each in enumerate(pod_sets) if each.spec.get("resourceClaims")]
    found = (r for check in (_in_pod, _in_templates) for each in claiming for r in check(store, namespace, *each))
    return next(found, None)


def left_open(store: Store, namespace: str, spec: Obj) -> Iterator[str]:
    """What keeps podpath from counting these devices as Kueue would."""
    for _, key in _templates(namespace, spec):
        if store.is_unknown(key):
            yield f"Kueue counts the devices of {key}, which was not given"
    for each in requests_in(store, namespace, spec):
        name = each.option.device_class.name
        if may_differ(store):
            yield f"Kueue admits a claim for {name} only if its configuration, which was not given, maps that class"
        elif (mapping := settings_of(store).resources.mapping_of(name)) and mapping.sources:
            yield f"Kueue counts {name} by its devices' counters or capacity, which is not modelled"


def _templates(namespace: str, spec: Obj) -> Iterator[tuple[int, Key]]:
    for index, entry in enumerate(spec.get("resourceClaims") or ()):
        if name := entry.get("resourceClaimTemplateName"):
            yield index, Key(TEMPLATE, namespace, name)


def _in_pod(store: Store, namespace: str, index: int, pod_set: PodSet) -> Iterator[DevicesRefused]:
    for entry, written in enumerate(pod_set.spec.get("resourceClaims") or ()):
        if not settings_of(store).has(_GATE):
            message = f"Workload uses DRA resources but the {_GATE} feature gate is not enabled"
            yield _refused("switched-off", index, entry, message)
        if written.get("resourceClaimName"):
            yield _refused("shared-claim", index, entry, f"{_GATE} feature does not support use of resource claims")
    for entry, key in _templates(namespace, pod_set.spec):
        if store.get(key) is None and not store.is_unknown(key):
            message = (
                f"{_place(index, entry)}: Internal error: failed to get claim spec for {TEMPLATE} {key.name} in podset "
                f'{pod_set.name}: {TEMPLATE}.resource.k8s.io "{key.name}" not found'
            )
            yield _refused("missing", index, entry, message, key)


def _in_templates(store: Store, namespace: str, index: int, pod_set: PodSet) -> Iterator[DevicesRefused]:
    taken: dict[int, set[Device]] = {}
    for entry, key, option in requests_in(store, namespace, pod_set.spec):
        request, name = f"{_place(index, entry)}.devices.requests[{option.path[3]}]", option.device_class.name
        at, about = ("spec", *option.path), f"{TEMPLATE} {key.name}"
        if "firstAvailable" in option.path:
            message = f"{request}: Invalid value: null: {about}: FirstAvailable device selection is not supported"
            yield _refused("unsupported", index, entry, message, key, at=at[:-1])
        if option.admin:
            message = f"{request}.exactly.adminAccess: Invalid value: null: {about}: AdminAccess is not supported"
            yield _refused("unsupported", index, entry, message, key, at=(*at, "adminAccess"))
        if option.number is None:
            detail = f"{about}: AllocationMode 'All' is not supported"
            message = f'{request}.exactly.allocationMode: Invalid value: "All": {detail}'
            yield _refused("unsupported", index, entry, message, key, at=(*at, "allocationMode"))
        elif (matching := _matching(store, option, taken.setdefault(entry, set()))) < option.number:
            message = (
                f"{request}.exactly.selectors: Internal error: {about}: insufficient matching devices for CEL selector "
                f"in DeviceClass {name}: {matching} device(s) match in the cluster but {option.number} requested"
            )
            yield _refused("too-few", index, entry, message, key, option.device_class, at=(*at, "selectors"))
        if settings_of(store).resources.mapping_of(name) is None and not may_differ(store):
            detail = f"DeviceClass {name} is not mapped in DRA configuration for podset {pod_set.name}"
            message = f'{_place(index, entry)}.resourceClaimTemplateName: Not found: "{detail}"'
            yield _refused("unmapped", index, entry, message, key, option.device_class, at=(*at, "deviceClassName"))


def _refused(fault: Fault, index: int, entry: int, message: str, *objects: Key, at: FieldPath = ()) -> DevicesRefused:
    path = ("spec", "resourceClaims", entry)
    return DevicesRefused("devices-refused", message, path, objects, pod_set=index, fault=fault, at=at)


def _place(index: int, entry: int) -> str:
    return f"spec.podSets[{index}].template.spec.resourceClaims[{entry}]"


def _matching(store: Store, option: Option, taken: set[Device]) -> int:
    """Kueue looks for devices, in use or not, only if a request has selectors. Each counts for one request."""
    devices = [each for found in devices_by_slice(store).values() for each in found] if option.selectors else []
    of_class = option._replace(selectors=())
    untold = store.is_unknown(ANY_SLICE) and not any(of_class.judge(each) is True for each in devices)
    if not option.selectors or untold or store.is_unknown(option.device_class):
        return option.number or 0
    found = [each for each in devices if each not in taken and option.judge(each) is True][: option.number]
    taken.update(found)
    return len(found)
