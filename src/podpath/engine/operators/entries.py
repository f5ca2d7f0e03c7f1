"""From the entries of a description's `makes`, filled in for one resource, to the children and roles of its plan."""

import base64
from collections.abc import Callable

from msgspec import structs

from podpath.engine.admission.decoding import decode, decode_stored
from podpath.engine.controllers.job import pods_at_once
from podpath.engine.operators.expressions import of_type
from podpath.engine.operators.plan import Child, Dial, Role, Unworkable
from podpath.engine.operators.templates import Compiler
from podpath.engine.operators.traced import RESOURCE, Field, Made, Traced
from podpath.engine.state.reason import Refusal
from podpath.kube import kinds
from podpath.kube.objects import (
    BUILT_IN_GROUPS,
    KEYS_UNKNOWN_ANNOTATION,
    TEMPLATE_PATHS,
    FieldPath,
    Key,
    Obj,
    dig,
    format_path,
    group_of,
    kind_of,
    with_value,
)
from podpath.words import near_miss

KEYS = (
    *("name", "object", "count", "numbered", "after", "afterCompletion", "onChange"),
    *("keys", "otherKeys", "existing", "scaledBy", "lenient", "sizes", "note", "queuedWithout", "duringUpdate"),
)
_ON_CHANGE = ("update", "inTurn", "keep", "replace", "surge")
_SIZE = ("setBy", "amount", "unit", "suffix", "working")
_UNKNOWN_VALUE = "{}"
"""It is not empty, and is valid for each type of Secret."""


def check(compiler: Compiler, entry: Obj, path: FieldPath) -> None:
    obj = entry["object"]
    version, kind = dig(obj, "apiVersion"), dig(obj, "kind")
    if not (isinstance(version, str) and isinstance(kind, str)):
        raise compiler.error((*path, "object"), "an object needs `apiVersion` and `kind`")
    if group_of(version) in BUILT_IN_GROUPS and "${" not in version + kind and not kinds.known(version, kind):
        raise compiler.error((*path, "object", "kind"), f"Kubernetes has no kind {kind} in {version}")
    if entry.get("onChange", "keep") not in _ON_CHANGE and "${" not in str(entry["onChange"]):
        raise compiler.error((*path, "onChange"), f"onChange must be one of {', '.join(_ON_CHANGE)}")
    if entry.get("existing", "extend") not in ("extend", "replace", "require") and "${" not in str(entry["existing"]):
        raise compiler.error((*path, "existing"), "existing must be extend, replace or require")
    for name, fitting in (("count", "Pod"), ("numbered", "Pod"), ("keys", "Secret ConfigMap")):
        if name in entry and kind not in fitting.split():
            raise compiler.error((*path, name), f"`{name}` is for a {' or '.join(fitting.split())}")
    if "sizes" in entry:
        compiler.check_keys(entry["sizes"], (*path, "sizes"), ("cpu", "memory"))
        for name, size in entry["sizes"].items():
            compiler.check_keys(size, (*path, "sizes", name), (*_SIZE, "$if"), _SIZE[:2])
    if not compiler.is_bundled and (resource := kinds.known(version, kind)):
        try:
            decode(_fixed_part(obj), resource)
        except Refusal as refusal:
            reason = refusal.reasons[0]
            raise compiler.error((*path, "object", *reason.path), reason.message) from None


def check_stages(compiler: Compiler, makes: list[Obj], path: FieldPath) -> None:
    """A stage that a child waits for must be one that can exist, or the child would wait for nothing."""
    names = [str(each.get("name") or each["object"]["kind"].lower()) for each in makes]
    for index, entry in enumerate(makes):
        for key in (key for key in ("after", "afterCompletion") if key in entry and "${" not in str(entry[key])):
            if not isinstance(entry[key], list):
                raise compiler.error((*path, index, key), f"`{key}` must be a list of names")
            for stage in map(str, entry[key]):
                if stage not in names and not stage.startswith("Pod/") and not any("${" in each for each in names):
                    hint = f"; did you mean `{meant}`?" if (meant := near_miss(stage, names)) else ""
                    raise compiler.error((*path, index, key), f"no child is named `{stage}`{hint}")


def _fixed_part(value: object) -> Obj:
    """A template with None for whatever an expression decides, so that the rest can be checked against a schema."""

    def fixed(each: object) -> object:
        if isinstance(each, dict):
            computed = "$value" in each or "$hash" in each
            return None if computed else {k: fixed(item) for k, item in each.items() if "$" not in k}
        if isinstance(each, list):
            return [item for item in map(fixed, each) if item is not None]
        return None if isinstance(each, str) and "${" in each else each

    found = fixed(value)
    return found if isinstance(found, dict) else {}


def children_from(owner: Key, resource: Traced, entries: list[Traced]) -> tuple[Child, ...]:
    children: dict[Key, Child] = {}
    for entry in entries:
        child = _child(owner, resource, entry)
        if children.setdefault(child.key, child) is not child:
            origin = entry.at("name").origin or entry.at("object", "metadata", "name").origin
            raise Unworkable(origin.path if origin else (), f"it would make {child.key} twice")
    return tuple(children.values())


def _child(owner: Key, resource: Traced, entry: Traced) -> Child:
    trace = entry.at("object")
    obj = _with_keys(_decoded(owner, trace, decode_stored if entry.value.get("lenient") else decode), entry)
    metadata = obj.setdefault("metadata", {})
    if not (metadata.get("name") or metadata.get("generateName")):
        metadata["name"] = owner.name
    if kinds.is_namespaced(obj["apiVersion"], obj["kind"]) is not False:
        metadata.setdefault("namespace", owner.namespace)
    name = of_type(entry.at("name"), str, "`name`") or obj["kind"].lower()
    count = of_type(entry.at("count"), int, "`count`")
    counters = (entry.at("scaledBy"), entry.at("count"), trace.at("spec", "replicas"), trace.at("spec", "parallelism"))
    sizes = {each: entry.at("sizes", each) for each in entry.value.get("sizes", ())}
    return Child(
        name,
        Made(obj, trace=trace, maker=owner, role=name, resource=resource),
        count=1 if count is None else max(count, 0),
        numbered=bool(entry.value.get("numbered")),
        after=_names(entry, "after"),
        after_completion=_names(entry, "afterCompletion"),
        during_update=bool(entry.value.get("duringUpdate")),
        existing=of_type(entry.at("existing"), str, "`existing`") or "",
        on_change=entry.value.get("onChange") or ("keep" if kind_of(obj) in ("Pod", "Job") else "update"),
        count_at=next(((RESOURCE, *e.origin.path) for e in counters if e.origin and e.origin.key == owner), ()),
        dials={each: _dial(size, origin) for each, size in sizes.items() if (origin := size.at("setBy").origin)},
        note=str(entry.value.get("note", "")),
        queued_spec=_without_containers(obj, _names(entry, "queuedWithout")),
    )


def _without_containers(obj: Obj, names: tuple[str, ...]) -> Obj | None:
    spec: Obj | None = dig(obj, *TEMPLATE_PATHS.get(kind_of(obj), ()), "spec")
    if not (names and spec):
        return None
    lists = (field for field in ("initContainers", "containers") if field in spec)
    return spec | {field: [each for each in spec[field] if each.get("name") not in names] for field in lists}


def _decoded(owner: Key, trace: Traced, read: Callable[[Obj, kinds.Resource], Obj]) -> Obj:
    version, kind = (of_type(trace.at(name), str, f"`{name}`") or "" for name in ("apiVersion", "kind"))
    resource = kinds.known(version, kind) or kinds.Resource(group_of(version), "", kind, "", True)
    try:
        return read(trace.value, resource)
    except Refusal as refusal:
        reason = refusal.reasons[0]
        origin = trace.at(*reason.path).origin
        path = origin.path if origin and origin.key == owner else ()
        message = reason.message.replace(format_path(reason.path), format_path(path)) if path else reason.message
        raise Unworkable(path, message) from None


def _with_keys(obj: Obj, entry: Traced) -> Obj:
    value = base64.b64encode(_UNKNOWN_VALUE.encode()).decode() if obj["kind"] == "Secret" else _UNKNOWN_VALUE
    if keys := _names(entry, "keys"):
        obj["data"] = dict.fromkeys(keys, value) | obj.get("data", {})
    if of_type(entry.at("otherKeys"), bool, "`otherKeys`"):
        obj = with_value(obj, ("metadata", "annotations", KEYS_UNKNOWN_ANNOTATION), "true")
    return obj


def _names(entry: Traced, key: str) -> tuple[str, ...]:
    of_type(entry.at(key), list, f"`{key}`")
    return tuple(of_type(each, str, f"an item of `{key}`") or "" for each in entry.at(key).items())


def _dial(size: Traced, origin: Field) -> Dial:
    unit, amount = (of_type(size.at(name), int, f"`{name}`") for name in ("unit", "amount"))
    written_as = (unit, str(size.value.get("suffix", ""))) if unit else None
    return Dial((RESOURCE, *origin.path), amount or 0, str(size.value.get("working", "")), written_as)


def roles_of(children: tuple[Child, ...]) -> tuple[Role, ...]:
    """Children of one name make one role, as the Jobs of a JobSet's stage do. Their pods are taken to be alike."""
    roles: dict[str, Role] = {}
    for child in children:
        obj, kind = child.document.obj, child.key.kind
        if child.during_update or kind not in TEMPLATE_PATHS or not dig(obj, *TEMPLATE_PATHS[kind], "spec"):
            continue
        spec, path = obj["spec"], TEMPLATE_PATHS[kind]
        count = child.count if kind == "Pod" else pods_at_once(spec) if kind == "Job" else spec.get("replicas", 1)
        if child.name in roles:
            roles[child.name] = structs.replace(roles[child.name], count=roles[child.name].count + count)
        else:
            after = next((each for each in child.after if each in roles), None)
            template = dig(obj, *path)
            role = Role(child.name, count, template, path, child.count_at, child.dials, after)
            roles[child.name] = structs.replace(role, queued_spec=child.queued_spec, child=child)
    return tuple(roles.values())
