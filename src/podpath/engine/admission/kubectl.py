"""What `kubectl apply` does before the server sees anything: it finds the object's address and builds the update."""

from typing import Any

from podpath.engine.admission import resources
from podpath.engine.admission.decoding import metadata_failure
from podpath.engine.state.reason import Reason, Refusal
from podpath.engine.state.store import Store
from podpath.kube import kinds
from podpath.kube.gotext import quote
from podpath.kube.kinds import Resource
from podpath.kube.names import path_segment
from podpath.kube.objects import BUILT_IN_GROUPS, Key, Obj, deep_copy, dig, group_of, kind_of
from podpath.kube.schema import Field, fields_of

_UNTYPED = Field("any")


class UnknownKind(Reason, frozen=True, kw_only=True):
    api_version: str
    served_as: tuple[str, ...]
    """The API versions in which the server does have this kind."""
    removed_in: str | None
    since: int = 0
    """The later minor version that does serve it."""


def target(store: Store, obj: Obj) -> Key:
    """Where an object goes. The name is empty if the server is to generate it.

    Once this returns, `metadata` is a map whose fields have the right types.
    """
    if failure := metadata_failure(obj):
        raise Refusal(f'error: unable to decode "STDIN": {failure[0]}', *failure[1], status="BadRequest")
    name, namespace = dig(obj, "metadata", "name") or "", dig(obj, "metadata", "namespace") or ""
    resource = resources.find(store, obj["apiVersion"], obj["kind"])
    if resource is None:
        raise _unknown_kind(store, obj, name, namespace)
    key = Key(kind_of(obj), (namespace or store.settings.namespace) if resource.namespaced else "", name)
    if not name and not dig(obj, "metadata", "generateName") and resource.kind != "KubeSchedulerConfiguration":
        raise _unaddressable(resource, key, Reason("name-missing", "resource name may not be empty", ("metadata",)))
    for field, label, value in (("name", "resource name", name), ("namespace", "namespace", key.namespace)):
        if problems := path_segment(value):
            message = f"invalid {label} {quote(value)}: [{' '.join(problems)}]"
            reason = Reason("name-invalid", message, ("metadata", field))
            raise _unaddressable(resource, key, reason)
    return key


def merged(last_applied: Obj | None, live: Obj, wanted: Obj) -> Obj:
    """The three-way merge: `wanted` over `live`, less what was applied before and no longer is. It shares nothing."""
    resource = kinds.known(wanted["apiVersion"], wanted["kind"])
    root = Field(resource.struct) if resource and resource.struct else _UNTYPED
    result: Obj = deep_copy(_merge(root, last_applied, live, wanted))
    for field in ("name", "namespace", "uid", "creationTimestamp"):
        if value := dig(live, "metadata", field):
            result.setdefault("metadata", {})[field] = value
    return result


def _merge(field: Field, last: Any, live: Any, wanted: Any) -> Any:
    if isinstance(wanted, dict) and isinstance(live, dict):
        return _merge_map(field, last if isinstance(last, dict) else {}, live, wanted)
    if isinstance(wanted, list) and isinstance(live, list) and field.merge_key is not None:
        return _merge_list(field, last if isinstance(last, list) else [], live, wanted)
    return wanted


def _merge_map(field: Field, last: Obj, live: Obj, wanted: Obj) -> Obj:
    members = fields_of(field.type)
    result = {name: value for name, value in live.items() if name not in last or name in wanted}
    for name, value in wanted.items():
        if value is None:
            result.pop(name, None)
        else:
            result[name] = _merge(members.get(name, _UNTYPED), last.get(name), live.get(name), value)
    if "annotations" in live and "annotations" not in wanted and field.type == "meta.v1.ObjectMeta" and "uid" in live:
        # kubectl always sends an annotation of its own, so the object's map is merged even when none is written.
        result["annotations"] = _merge(_UNTYPED, last.get("annotations"), live["annotations"], {})
    if field.retain_keys and wanted and result != live:
        return {name: value for name, value in result.items() if name in wanted}
    return result


def _merge_list(field: Field, last: list[Any], live: list[Any], wanted: list[Any]) -> list[Any]:
    def identity(item: Any) -> str:
        return repr(dig(item, field.merge_key) if field.merge_key else item)

    item_field = Field(field.type[2:], retain_keys=field.retain_keys)
    before, present = ({identity(item): item for item in items} for items in (last, live))
    order = [identity(item) for item in wanted]
    if len(set(order)) < len(order):
        return wanted
    written = [
        (name, _merge(item_field, before.get(name), present.get(name), item))
        for name, item in zip(order, wanted, strict=True)
    ]
    # Items that only the server has keep their place before any written item that they already preceded.
    position = {name: index for index, name in enumerate(present)}
    others = [name for name in present if name not in before and name not in order]
    result = []
    for name, item in written:
        while others and position[others[0]] < position.get(name, -1):
            result.append(present[others.pop(0)])
        result.append(item)
    return result + [present[name] for name in others]


def _unknown_kind(store: Store, obj: Obj, name: str, namespace: str) -> Refusal:
    api_version, kind = obj["apiVersion"], obj["kind"]
    cause = f"no matches for kind {quote(kind)} in version {quote(api_version)}"
    group = group_of(api_version)
    built_in = group in BUILT_IN_GROUPS
    served_as = [each for each in kinds.served_as(kind) if built_in and resources.find(store, each, kind)]
    removed_in, known = kinds.removed_in(api_version, kind), kinds.known(api_version, kind)
    objects = () if built_in else (Key(resources.DEFINITION, "", f"{kinds.guess_plural(kind)}.{group}"),)
    return Refusal(
        f'error: resource mapping not found for name: {quote(name)} namespace: {quote(namespace)} from "STDIN": '
        f"{cause}\nensure CRDs are installed first",
        UnknownKind(
            "unknown-kind",
            cause,
            ("apiVersion" if served_as else "kind",),
            objects,
            api_version=api_version,
            served_as=tuple(served_as),
            removed_in=removed_in,
            since=known.since if known and (api_version, kind) not in kinds.PREVIEWS else 0,
        ),
        status="NotFound",
    )


def _unaddressable(resource: Resource, key: Key, reason: Reason) -> Refusal:
    version = f"{resource.group}/{resource.version}"
    message = (
        "error: error when retrieving current configuration of:\n"
        f'Resource: "{version}, Resource={resource.plural}", GroupVersionKind: "{version}, Kind={resource.kind}"\n'
        f"Name: {quote(key.name)}, Namespace: {quote(key.namespace)}\n"
        f'from server for: "STDIN": {reason.message}'
    )
    return Refusal(message, reason, status="BadRequest")
