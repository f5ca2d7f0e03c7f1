"""RuntimeClass: a pod's class adds its overhead, node selector and tolerations."""

from podpath.engine.admission.denial import Denial, assume
from podpath.engine.admission.request import Request
from podpath.engine.state.reason import Reason
from podpath.kube.gotext import quote
from podpath.kube.objects import Key, Obj, dig
from podpath.kube.podspec import resource_list

_OVERHEAD = ("spec", "overhead")


def applies(request: Request) -> bool:
    return _class_key(request) is not None


def admit(request: Request) -> None:
    key = _class_key(request)
    if key is None:
        return
    found = request.store.get(key)
    if found is None:
        if assume(request, key):
            return
        message = f"pod rejected: RuntimeClass {quote(key.name)} not found"
        raise Denial(Reason("runtime-class-missing", message, ("spec", "runtimeClassName"), (key,)))
    if fixed := dig(found, "overhead", "podFixed"):
        with request.step("runtime-class", key, ("overhead", "podFixed")):
            _set_overhead(request, key, fixed)
    with request.step("runtime-class", key, ("scheduling",)):
        _add_selector(request, key, dig(found, "scheduling", "nodeSelector") or {})
        _add_tolerations(request, dig(found, "scheduling", "tolerations") or [])


def validate(request: Request) -> None:
    key = _class_key(request)
    if request.operation != "CREATE" or "overhead" not in request.obj["spec"] or key in request.assumed:
        return
    if key is None or not dig(request.store.get(key), "overhead", "podFixed"):
        message = "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead"
        raise Denial(Reason("overhead-mismatch", message, _OVERHEAD, (key,) if key else ()))


def _class_key(request: Request) -> Key | None:
    name = request.obj["spec"].get("runtimeClassName")
    return Key("RuntimeClass", "", name) if name is not None and request.operation == "CREATE" else None


def _set_overhead(request: Request, key: Key, fixed: Obj) -> None:
    if resource_list(request.obj["spec"].setdefault("overhead", dict(fixed))) != resource_list(fixed):
        message = "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead"
        raise Denial(Reason("overhead-mismatch", message, _OVERHEAD, (key,)))


def _add_selector(request: Request, key: Key, wanted: dict[str, str]) -> None:
    for label, value in wanted.items():
        selector, path = request.obj["spec"].setdefault("nodeSelector", {}), ("spec", "nodeSelector", label)
        if label not in selector:
            selector[label] = value
        elif selector[label] != value:
            message = (
                f"conflict: runtimeClass.scheduling.nodeSelector[{label}] = {value}; "
                f"pod.spec.nodeSelector[{label}] = {selector[label]}"
            )
            raise Denial(Reason("runtime-class-conflict", message, path, (key,)))


def _add_tolerations(request: Request, wanted: list[Obj]) -> None:
    tolerations = request.obj["spec"].setdefault("tolerations", [])
    for toleration in wanted:
        if toleration not in tolerations:
            tolerations.append(dict(toleration))
