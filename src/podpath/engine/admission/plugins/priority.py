"""Priority: a pod's class, or the cluster's default one, sets its priority and whether it preempts."""

from contextlib import nullcontext

from podpath.engine.admission.denial import Denial, assume
from podpath.engine.admission.request import Request
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Store
from podpath.kube.objects import Key, Obj, key_of

_PREEMPTS = "PreemptLowerPriority"
_LABELS = {"priority": "integer value of priority", "preemptionPolicy": "string value of PreemptionPolicy"}


def admit(request: Request) -> None:
    spec = request.obj["spec"]
    if request.old is not None:
        for field in _LABELS.keys() & request.old["spec"].keys():
            spec.setdefault(field, request.old["spec"][field])
        return
    if name := spec.get("priorityClassName"):
        key = Key("PriorityClass", "", name)
        if found := request.store.get(key):
            _take(request, found)
        elif assume(request, key):
            spec.setdefault("priority", 0)
            spec.setdefault("preemptionPolicy", _PREEMPTS)
        else:
            message = f"no PriorityClass with name {name} was found"
            raise Denial(Reason("priority-class-missing", message, ("spec", "priorityClassName"), (key,)))
        return
    default = default_class(request.store)
    if default:
        with request.step("default-priority-class", key_of(default), ("globalDefault",)):
            spec["priorityClassName"] = default["metadata"]["name"]
    _take(request, default)


def validate_class(request: Request) -> None:
    other = default_class(request.store)
    if request.obj.get("globalDefault") and other and key_of(other) != request.key:
        message = f"PriorityClass {key_of(other).name} is already marked as default. Only one default can exist"
        raise Denial(Reason("priority-default-taken", message, ("globalDefault",), (key_of(other),)))


def default_class(store: Store) -> Obj | None:
    defaults = (each for each in store.all("PriorityClass").values() if each.get("globalDefault"))
    return min(defaults, key=lambda each: each.get("value", 0), default=None)


def _take(request: Request, priority_class: Obj | None) -> None:
    spec, given = request.obj["spec"], priority_class or {}
    source = key_of(priority_class) if priority_class else None
    computed = {"priority": given.get("value", 0), "preemptionPolicy": given.get("preemptionPolicy") or _PREEMPTS}
    if source is None and computed.keys().isdisjoint(spec):
        spec |= computed
        return
    with request.step("priority-class", source, ("value",)) if source else nullcontext():
        spec |= computed | spec
    for field, value in computed.items():
        if spec[field] != value:
            message = (
                f"the {_LABELS[field]} ({spec[field]}) must not be provided in pod spec; "
                f"priority admission controller computed {value} from the given PriorityClass name"
            )
            raise Denial(Reason("priority-mismatch", message, ("spec", field), (source,) if source else ()))
