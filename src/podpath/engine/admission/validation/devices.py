"""The API server's rules for device classes, slices, claims and claim templates."""

from podpath.cel import EvalError
from podpath.cel.library.semver import parse_semver
from podpath.engine.admission.field_errors import Errors, Path, key, unprinted
from podpath.engine.admission.request import Request
from podpath.engine.admission.validation import device_features as features
from podpath.engine.devices.claims import CLAIM, CLASS, SLICE, TAINT_RULE, TEMPLATE
from podpath.engine.devices.selectors import compiled
from podpath.engine.state.documents import has_unseen_labels
from podpath.kube.names import dns_label, dns_subdomain, qualified_name
from podpath.kube.objects import Key, Obj, dig, labels_of

_ADMIN_LABEL = "resource.kubernetes.io/admin-access"
_NODE_FIELDS = ("nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection")
_ATTRIBUTES = {"matchAttribute", "distinctAttribute"}
_MOST_DEVICES = 128


def check(request: Request, errors: Errors) -> None:
    obj, kind = request.obj, request.key.kind
    if kind == CLASS:
        _selectors(request, ("spec",), obj["spec"], errors)
        if (name := obj["spec"].get("extendedResourceName")) is not None and not _is_extended(name):
            errors.invalid(("spec", "extendedResourceName"), name, "must be a valid extended resource name")
    elif kind == TAINT_RULE:
        features.check_taint(errors, ("spec", "taint"), obj["spec"]["taint"])
    elif kind == SLICE:
        _slice(obj["spec"], errors)
    elif request.old is not None:
        errors.immutable(("spec",), obj["spec"], request.old["spec"])
    elif kind in (CLAIM, TEMPLATE):
        at = ("spec", "devices") if kind == CLAIM else ("spec", "spec", "devices")
        _claim(request, at, dig(obj, *at) or {}, errors)


def _is_extended(name: str) -> bool:
    own = "/" not in name or "kubernetes.io/" in name or name.startswith("requests.")
    return not own and not qualified_name(f"requests.{name}")


def _name_at(errors: Errors) -> Path:
    """A newer server blames a duplicate name on the whole item."""
    return (unprinted("name") if errors.version.minor >= 35 else "name",)


def _claim(request: Request, at: Path, devices: Obj, errors: Errors) -> None:
    seen: set[str] = set()
    for index, each in enumerate(devices.get("requests") or ()):
        path = (*at, "requests", index)
        errors.invalid_each((*path, "name"), each["name"], dns_label(each["name"]))
        errors.unique((*path, *_name_at(errors)), each["name"], seen)
        if "exactly" in each and "firstAvailable" in each:
            errors.invalid(
                path, None, "exactly one of `exactly` or `firstAvailable` is required, but multiple fields are set"
            )
        elif "exactly" in each:
            _option(request, (*path, "exactly"), each["exactly"], errors)
        elif "firstAvailable" not in each:
            errors.required(path, "exactly one of `exactly` or `firstAvailable` is required")
        for position, option in enumerate(each.get("firstAvailable") or ()):
            seen.add(f"{each['name']}/{option['name']}")
            _option(request, (*path, "firstAvailable", position), option, errors)
    for index, each in enumerate(devices.get("constraints") or ()):
        _constraint((*at, "constraints", index), each, seen, errors)


def _option(request: Request, path: Path, option: Obj, errors: Errors) -> None:
    errors.name((*path, "deviceClassName"), option["deviceClassName"], dns_subdomain)
    _selectors(request, path, option, errors)
    mode, count = option.get("allocationMode"), option.get("count", 0)
    errors.one_of((*path, "allocationMode"), mode, ("All", "ExactCount"))
    if mode == "All" and count:
        errors.invalid((*path, "count"), count, "must not be specified when allocationMode is 'All'")
    elif mode == "ExactCount" and count <= 0:
        errors.invalid((*path, "count"), count, "must be greater than zero")
    features.check_tolerations(errors, (*path, "tolerations"), option.get("tolerations", ()))
    namespace = Key("Namespace", "", request.key.namespace)
    allowed = labels_of(request.store.get(namespace) or {}).get(_ADMIN_LABEL) == "true"
    unknown = request.store.is_unknown(namespace) or has_unseen_labels(request.store, namespace.name)
    if option.get("adminAccess") and not (allowed or unknown):
        detail = f"admin access to devices requires the `{_ADMIN_LABEL}: true` label on the containing namespace"
        errors.forbidden((*path[:-1], unprinted("exactly"), "adminAccess"), detail)


def _selectors(request: Request, at: Path, holder: Obj, errors: Errors) -> None:
    """A new expression may use only what the previous release had."""
    for index, selector in enumerate(holder.get("selectors") or ()):
        path = (*at, "selectors", index, "cel")
        if "cel" not in selector:
            errors.required(path)
        elif isinstance(
            problem := compiled(selector["cel"]["expression"], request.store.settings.version.minor - 1), str
        ):
            errors.invalid((*path, "expression"), selector["cel"]["expression"], problem, "expression-invalid")


def _constraint(path: Path, constraint: Obj, requests: set[str], errors: Errors) -> None:
    for index, name in enumerate(constraint.get("requests") or ()):
        if name not in requests:
            detail = (
                "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'"
            )
            errors.invalid((*path, "requests", index), name, detail)
    field = "distinctAttribute" if constraint.keys() & _ATTRIBUTES == {"distinctAttribute"} else "matchAttribute"
    if (attribute := constraint.get(field)) and "/" not in attribute:
        newer = "a fully qualified name must be a domain and a name separated by a slash"
        errors.invalid((*path, field), attribute, newer if errors.version.minor >= 35 else "must include a domain")
    elif not attribute and errors.version.has("DRAConsumableCapacity"):
        rule = 'exactly one of "matchAttribute" or "distinctAttribute" is required'
        errors.required(path, f"{rule}, but multiple fields are set")
    elif not attribute:
        errors.required((*path, "matchAttribute"))


def _slice(spec: Obj, errors: Errors) -> None:
    errors.name(("spec", "driver"), spec["driver"].lower(), dns_subdomain)
    errors.all_written(("spec", "pool"), spec["pool"], "name")
    if (count := spec["pool"].get("resourceSliceCount", 0)) <= 0:
        errors.invalid(("spec", "pool", "resourceSliceCount"), count, "must be greater than zero")
    chosen = [f"`{field}`" for field in _NODE_FIELDS if spec.get(field)]
    rule = "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required"
    if not chosen:
        errors.required(("spec",), rule)
    elif len(chosen) > 1:
        errors.invalid(("spec",), f"{{{', '.join(chosen)}}}", f"{rule}, but multiple fields are set")
    devices, seen = spec.get("devices") or (), set[str]()
    most = _MOST_DEVICES
    if errors.version.minor >= 35:
        if devices and "sharedCounters" in spec:
            errors.invalid(("spec",), "", "only one of `sharedCounters` or `devices` is allowed")
        if any("taints" in each or "consumesCounters" in each for each in devices):
            most //= 2
    if len(devices) > most:
        errors.too_many(("spec", "devices"), len(devices), most)
    for index, device in enumerate(devices):
        path = ("spec", "devices", index)
        errors.invalid_each((*path, "name"), device["name"], dns_label(device["name"]))
        errors.unique((*path, *_name_at(errors)), device["name"], seen)
        for name, value in (device.get("attributes") or {}).items():
            _attribute((*path, "attributes", key(name)), value, errors)
        features.check_device(errors, path, device, spec)
    features.check_counter_sets(errors, ("spec", "sharedCounters"), spec.get("sharedCounters", ()), "name")


def _attribute(path: Path, value: Obj, errors: Errors) -> None:
    if not value:
        errors.required(path, "exactly one value must be specified")
    elif len(value) > 1:
        errors.invalid(path, value, "exactly one value must be specified")
    elif "version" in value:
        try:
            parse_semver(value["version"])
        except EvalError:
            errors.invalid(
                (*path, "version"), value["version"], "must be a string compatible with semver.org spec 2.0.0"
            )
