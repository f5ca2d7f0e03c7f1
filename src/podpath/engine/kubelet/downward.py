"""The downward API: what a pod may read about itself and its node, in env and in files."""

from collections.abc import Callable, Mapping

import msgspec

from podpath.engine.kubelet.lookup import Blocked
from podpath.engine.state.reason import Reason
from podpath.kube import podspec
from podpath.kube.gotext import quote
from podpath.kube.objects import FieldPath, Obj, dig
from podpath.kube.quantity import amount_of


class Host(msgspec.Struct, frozen=True):
    """What only a running node can supply. None of it decides whether a pod starts."""

    allocatable: Mapping[str, object] = msgspec.field(default_factory=dict)
    """Stands in for a limit that a container does not set."""
    token: Callable[[Obj], str] = lambda source: ""
    """The token for a `serviceAccountToken` source."""


def field_value(pod: Obj, selector: Obj) -> str:
    """The text for a `fieldRef`. A label, an annotation or an address that the pod lacks is empty."""
    path, _, subscript = str(selector.get("fieldPath") or "").partition("['")
    value = dig(pod, *path.split("."))
    if subscript:
        value = dig(value, subscript.removesuffix("']"))
    if isinstance(value, dict):
        return "\n".join(f"{key}={quote(str(text or ''))}" for key, text in sorted(value.items()))
    if isinstance(value, list):
        return ",".join(address["ip"] for address in value)
    return str(value or "")


def resource_value(pod: Obj, selector: Obj, host: Host, path: FieldPath, own_container: str = "") -> str:
    """The text for a `resourceFieldRef`: the amount in units of the divisor, rounded up. `path` leads to it."""
    name = selector.get("containerName") or own_container
    container = next((found for _, found in podspec.containers(pod["spec"]) if found.get("name") == name), None)
    if container is None:
        raise Blocked(Reason("container-missing", f"container {name} not found", (*path, "containerName")))
    bound, _, resource = str(selector.get("resource") or "").partition(".")
    candidates = [dig(container, "resources", bound, resource)]
    if bound == "limits" and not resource.startswith("hugepages-"):
        candidates += [dig(pod, "spec", "resources", "limits", resource), host.allocatable.get(resource)]
    amount = next(filter(None, (amount_of(resource, written or 0) for written in candidates)), 0)
    divisor = amount_of(resource, selector.get("divisor") or 0) or amount_of(resource, 1)
    return str(-(-amount // divisor))
