"""Dynamic resource allocation: slices on nodes, and claims with counts, selectors, alternatives and constraints."""

from podpath.kube.objects import Obj
from podpath.lab.differential.world import Change, Feature, Workload, World, make

_API = "resource.k8s.io/v1"
_DRIVER = "gpu.example.org"
_ATTRIBUTES = f'device.attributes["{_DRIVER}"]'
_SELECTORS = (
    f'{_ATTRIBUTES}.model == "large"',
    f'{_ATTRIBUTES}.model != "large"',
    f'"numa" in {_ATTRIBUTES} && {_ATTRIBUTES}.numa == 1',
    f'device.capacity["{_DRIVER}"].memory.compareTo(quantity("40Gi")) >= 0',
    f'device.capacity["{_DRIVER}"].memory.isGreaterThan(quantity("16Gi"))',
    f'{_ATTRIBUTES}.firmware.isLessThan(semver("2.0.0"))',
)


def _selectors(*expressions: str) -> list[Obj]:
    return [{"cel": {"expression": each}} for each in expressions]


class Devices(Feature):
    """A node has one slice, because Kubernetes visits several in no fixed order."""

    def __init__(self) -> None:
        self._slices: list[Obj] = []
        self._shared: dict[str, str] = {}

    def cluster(self, world: World) -> list[Obj]:
        spec = {"selectors": _selectors(f'device.driver == "{_DRIVER}"')}
        return [make(_API, "DeviceClass", "gpu", spec=spec)] if world.version.has_dynamic_resources else []

    def node(self, world: World, node: Obj) -> list[Obj]:
        if not world.version.has_dynamic_resources or world.chance(0.2):
            return []
        name = node["metadata"]["name"]
        devices = [_device(world, number) for number in range(world.pick(1, 2, 3, 4, 6))]
        pool = {"name": name, "generation": 1, "resourceSliceCount": 1}
        spec = {"driver": _DRIVER, "nodeName": name, "pool": pool, "devices": devices}
        self._slices.append(make(_API, "ResourceSlice", name, spec=spec))
        return self._slices[-1:]

    def workload(self, world: World, workload: Workload) -> None:
        if not world.version.has_dynamic_resources or "nodeName" in workload.pod:
            return
        for entry in ("gpu", "spare")[: world.pick(1, 1, 1, 2)]:
            source = self._shared_claim(world, workload) if world.chance(0.25) else _template(world, workload)
            workload.pod.setdefault("resourceClaims", []).append({"name": entry, **source})
            if "resourceClaimName" in source:
                break

    def change(self, world: World) -> Change | None:
        if not self._slices:
            return None
        grown = world.pick(*self._slices)
        grown["spec"]["devices"].append(_device(world, len(grown["spec"]["devices"])))
        return Change("add-device", [grown])

    def _shared_claim(self, world: World, workload: Workload) -> Obj:
        if workload.namespace not in self._shared:
            name = self._shared[workload.namespace] = world.name("shared")
            workload.companions.append(make(_API, "ResourceClaim", name, workload.namespace, spec=_claim(world)))
        return {"resourceClaimName": self._shared[workload.namespace]}


def _template(world: World, workload: Workload) -> Obj:
    name = world.name("gpus")
    if world.chance(0.95):
        spec = {"spec": _claim(world)}
        workload.companions.append(make(_API, "ResourceClaimTemplate", name, workload.namespace, spec=spec))
    return {"resourceClaimTemplateName": name}


def _device(world: World, number: int) -> Obj:
    attributes = {
        "model": {"string": world.pick("small", "large")},
        "firmware": {"version": world.pick("1.9.0", "1.10.2", "2.0.0")},
        **({"numa": {"int": world.pick(0, 1)}} if world.chance(0.8) else {}),
    }
    capacity = {"memory": {"value": world.pick("16Gi", "40Gi", "80Gi")}}
    return {"name": f"gpu-{number}", "attributes": attributes, "capacity": capacity}


def _claim(world: World) -> Obj:
    requests = [
        {"name": name, "firstAvailable": [{"name": each, **_option(world)} for each in ("best", "next")]}
        if world.chance(0.2)
        else {"name": name, "exactly": _option(world)}
        for name in ("first", "second")[: world.pick(1, 1, 1, 2)]
    ]
    constraint = {
        "matchAttribute": f"{_DRIVER}/{world.pick('numa', 'model')}",
        **world.pick({}, {"requests": ["first"]}),
    }
    return {"devices": {"requests": requests, "constraints": [constraint] if world.chance(0.3) else []}}


def _option(world: World) -> Obj:
    return {
        "deviceClassName": "gpu" if world.chance(0.97) else "tpu",
        "selectors": _selectors(*world.some(_SELECTORS)) if world.chance(0.4) else [],
        **world.pick({}, {}, {}, {"count": 2}, {"count": 2}, {"count": 3}, {"allocationMode": "All"}),
    }
