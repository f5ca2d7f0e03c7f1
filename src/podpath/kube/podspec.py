"""What a pod spec adds up to: its requests, limits, quality of service and host ports."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from podpath.kube.objects import FieldPath, Obj, dig
from podpath.kube.quantity import Quantity, parse_quantity

Resources = dict[str, Quantity]
Bound = Literal["requests", "limits"]
ANY_ADDRESS = "0.0.0.0"


class HostPort(NamedTuple):
    address: str
    protocol: str
    port: int

    def clashes(self, other: "HostPort") -> bool:
        same_address = self.address == other.address or ANY_ADDRESS in (self.address, other.address)
        return self.port == other.port and self.protocol == other.protocol and same_address


def containers(spec: Obj) -> list[tuple[FieldPath, Obj]]:
    """Init containers, then app containers, each with its path below the spec."""
    apps: Sequence[Obj] = spec.get("containers") or ()
    if len(apps) == 1 and "initContainers" not in spec:
        return [(("containers", 0), apps[0])]
    fields = (("initContainers", spec.get("initContainers") or ()), ("containers", apps))
    return [((field, index), container) for field, listed in fields for index, container in enumerate(listed)]


def is_sidecar(init_container: Obj) -> bool:
    return init_container.get("restartPolicy") == "Always"


def resource_list(written: Mapping[str, object] | None) -> Resources:
    return {name: parse_quantity(amount) for name, amount in (written or {}).items()}


def add_resources(left: Resources, right: Resources) -> Resources:
    if not (left and right):
        return left | right
    return left | {name: left[name] + amount if name in left else amount for name, amount in right.items()}


def max_resources(left: Resources, right: Resources) -> Resources:
    return left | {name: amount for name, amount in right.items() if name not in left or amount > left[name]}


def is_pod_level(resource: str) -> bool:
    """Whether `spec.resources` may set this resource for the whole pod."""
    return resource in ("cpu", "memory") or resource.startswith("hugepages-")


def container_totals(spec: Obj, bound: Bound, floor: Resources | None = None) -> Resources:
    """The most that the containers need at one time. `floor` stands in for what a container does not state."""
    running: Resources = {}
    peak: Resources = {}
    for (field, _), container in containers(spec):
        together = add_resources(running, (floor or {}) | resource_list(dig(container, "resources", bound)))
        if field == "containers" or is_sidecar(container):
            running = together
        else:
            peak = max_resources(peak, together)
    return max_resources(running, peak) if peak else running


def pod_totals(spec: Obj, bound: Bound, floor: Resources | None = None) -> Resources:
    """The pod's requests or limits, with pod-level resources and the RuntimeClass overhead."""
    if "resources" not in spec and "overhead" not in spec:
        return container_totals(spec, bound, floor)
    own = {name: amount for name, amount in resource_list(dig(spec, "resources", bound)).items() if is_pod_level(name)}
    totals = container_totals(spec, bound, floor) | own
    overhead = resource_list(spec.get("overhead"))
    if bound == "limits":
        overhead = {name: amount for name, amount in overhead.items() if totals.get(name)}
    return add_resources(totals, overhead)


def qos_class(spec: Obj) -> str:
    holders = [spec] if spec.get("resources") else [container for _, container in containers(spec)]
    pairs = []
    for resources in [holder.get("resources") or {} for holder in holders]:
        requests, limits = resources.get("requests") or {}, resources.get("limits") or {}
        for name in ("cpu", "memory"):
            request, limit = parse_quantity(requests.get(name) or "0"), parse_quantity(limits.get(name) or "0")
            pairs.append((request.nanos, limit.nanos))
    if not any(request or limit for request, limit in pairs):
        return "BestEffort"
    return "Guaranteed" if all(limit and request == limit for request, limit in pairs) else "Burstable"


def host_ports(spec: Obj) -> dict[HostPort, FieldPath]:
    """The host ports that the pod holds while it runs, each with the path of its entry below the spec."""
    return {
        HostPort(port.get("hostIP") or ANY_ADDRESS, port.get("protocol") or "TCP", port["hostPort"]): (
            *path,
            "ports",
            i,
        )
        for path, container in containers(spec)
        if path[0] == "containers" or is_sidecar(container)
        for i, port in enumerate(container.get("ports") or ())
        if port.get("hostPort")
    }


RESTART_ALL = "RestartAllContainers"
NODE_FEATURES = ("RestartAllContainersOnContainerExits", "UserNamespacesHostNetworkSupport")
"""The features that a pod can need its node to declare."""


def node_features(spec: Obj) -> dict[str, FieldPath]:
    """Those that this pod needs, each with the field that needs it."""
    needed: dict[str, FieldPath] = {}
    for path, container in containers(spec):
        for index, rule in enumerate(container.get("restartPolicyRules") or ()):
            if rule.get("action") == RESTART_ALL:
                needed.setdefault(NODE_FEATURES[0], ("spec", *path, "restartPolicyRules", index, "action"))
    if spec.get("hostNetwork") and spec.get("hostUsers") is False:
        needed[NODE_FEATURES[1]] = ("spec", "hostUsers")
    return needed
