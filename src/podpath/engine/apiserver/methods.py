"""Where the ways of applying an object differ: kubectl's client side, the server side, Helm 3 and Helm 4."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import structs

from podpath.engine.admission import kubectl, resources
from podpath.engine.admission.decoding import UnknownField, WrongType, unknown_field
from podpath.engine.admission.field_errors import invalid
from podpath.engine.admission.validation.metadata import ANNOTATIONS_LIMIT
from podpath.engine.apiserver import api, apply
from podpath.engine.state import ownership
from podpath.engine.state.reason import Reason, Refusal
from podpath.engine.state.scenario import Method, Step
from podpath.engine.state.store import Store, Table
from podpath.kube.document import Document
from podpath.kube.kinds import Resource
from podpath.kube.objects import LAST_APPLIED_ANNOTATION, FieldPath, Key, Obj, dig, with_value
from podpath.kube.privacy import MARK, is_private
from podpath.kube.schema import Field, fields_of

DROPPED: Table[Key, tuple[Reason, ...]] = Table("the unknown fields that were dropped from each object")
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
FLUX_FORCE, _FLUX_APPLY = "kustomize.toolkit.fluxcd.io/force", "kustomize.toolkit.fluxcd.io/ssa"
_KEY_DEFAULTS = {"protocol": "TCP"}


class TooLarge(Reason, frozen=True, kw_only=True):
    size: int


class Repeated(Reason, frozen=True, kw_only=True):
    """`path` leads to the second item with this key."""

    first: int
    key: str


class NotOwned(Reason, frozen=True, kw_only=True):
    owner: str | None
    """The release that has it, as `namespace/name`."""


def method_for(step: Step, obj: Obj) -> Method:
    options = _sync_options(step, obj)
    if "Replace=true" in options or "ServerSideApply=false" in options:
        return "client"
    return "server" if "ServerSideApply=true" in options else step.method


def is_lenient(step: Step) -> bool:
    """Argo CD leaves unknown fields to the server, and on the client side does not ask that to be strict."""
    return bool(step.deploy and step.deploy.tool == "argo" and not step.deploy.inferred)


def send(store: Store, document: Document, step: Step) -> Key:
    """Applies one of a step's documents as its tool would. Raises `Refusal`."""
    obj, method = document.obj, method_for(step, document.obj)
    key = kubectl.target(store, obj)
    if method == "client":
        if key.name and "Replace=true" not in _sync_options(step, obj):
            _check_size(store, obj, key)
        return _dropping_unknown(store, document) if is_lenient(step) else apply.apply(store, document, key=key)
    if step.deploy and step.deploy.tool == "flux" and key.name and api.get(store, key):
        return _reconciled(store, document, key)
    policy = str(dig(obj, "metadata", "annotations", "helm.sh/hook-delete-policy") or "before-hook-creation")
    if not key.name and step.run_to_completion and method != "server" and "before-hook-creation" in policy:
        message = "resource name may not be empty"  # Helm first deletes the last such hook, by its name.
        raise Refusal(message, Reason("name-missing", message, ("metadata", "name")), status="BadRequest")
    if (live := api.get(store, key)) and method != "server":
        if step.phase == "crds" and method == "helm3":
            return key
        _check_existing(store, step, obj, key, live)
    return _dropping_unknown(store, document) if method == "helm3" else _on_the_server(store, document, key)


def _reconciled(store: Store, document: Document, key: Key) -> Key:
    """An object that exists, under Flux. With `force`, one that cannot be changed is deleted and made anew."""
    marks = {
        name: str(dig(document.obj, "metadata", "annotations", name) or dig(document.obj, "metadata", "labels", name))
        for name in (FLUX_FORCE, _FLUX_APPLY)
    }
    if marks[_FLUX_APPLY].lower() in ("ifnotpresent", "ignore"):
        return key
    try:
        return _on_the_server(store, document, key)
    except Refusal as refusal:
        if marks[FLUX_FORCE].lower() != "enabled" or refusal.status != "Invalid":
            raise
    apply.delete(store, document)
    return _on_the_server(store, document, key)


def _sync_options(step: Step, obj: Obj) -> str:
    return str(dig(obj, "metadata", "annotations", SYNC_OPTIONS)) if step.deploy and step.deploy.tool == "argo" else ""


def _resource(store: Store, obj: Obj) -> Resource:
    resource = resources.find(store, obj["apiVersion"], obj["kind"])
    assert resource is not None
    return resource


def _check_size(store: Store, obj: Obj, key: Key) -> None:
    """kubectl copies the whole object into an annotation. Go spells each of `<`, `>` and `&` with six characters."""
    try:
        text = msgspec.json.encode(obj)
    except (msgspec.EncodeError, OverflowError, ValueError):
        text = json.dumps(obj).encode()
    if len(text) * 12 <= ANNOTATIONS_LIMIT:
        return
    annotations = {**(dig(obj, "metadata", "annotations") or {}), LAST_APPLIED_ANNOTATION: ""}
    size = (
        len(text)
        + 5 * sum(map(text.count, b"<>&"))
        - len(str(dig(obj, "metadata", "annotations", LAST_APPLIED_ANNOTATION) or ""))
    )
    own = sum(len(f"{name}{value}".encode(errors="replace")) for name, value in annotations.items())
    if own <= ANNOTATIONS_LIMIT < size + own:
        message = f"metadata.annotations: Too long: may not be more than {ANNOTATIONS_LIMIT} bytes"
        raise invalid(_resource(store, obj), key.name, [TooLarge("too-large-to-apply", message, ("kind",), size=size)])


def _check_existing(store: Store, step: Step, obj: Obj, key: Key, live: Obj) -> None:
    if step.deploy and not step.phase and (message := ownership.objection(step.deploy, {**live, "kind": obj["kind"]})):
        name, namespace = (
            dig(live, "metadata", "annotations", each) for each in (ownership.RELEASE_NAME, ownership.RELEASE_NAMESPACE)
        )
        owner = (
            f"{namespace}/{name}" if name and (name, namespace) != (step.deploy.name, step.deploy.namespace) else None
        )
        raise Refusal(message, NotOwned("not-owned", message, ("metadata", "name"), (key,), owner=owner))
    if step.run_to_completion and step.method == "helm3":
        message = f'{_resource(store, obj).qualified} "{key.name}" already exists'
        raise Refusal(message, Reason("hook-exists", message, ("metadata", "name")), status="AlreadyExists")


def _dropping_unknown(store: Store, document: Document) -> Key:
    """Unless it is asked for strict validation, the server only warns."""
    obj, dropped = document.obj, tuple[Reason, ...]()
    while True:
        try:
            key = apply.apply(store, document, obj)
        except Refusal as refusal:
            unknown = tuple(each for each in refusal.reasons if isinstance(each, UnknownField) and each not in dropped)
            if not unknown:
                raise
            dropped += unknown
            for each in unknown:
                obj = with_value(obj, each.path, None)
        else:
            store.set(DROPPED, key, dropped) if dropped else store.unset(DROPPED, key)
            return key


def _on_the_server(store: Store, document: Document, key: Key) -> Key:
    """The server first reads the object by its schema, in which a list with keys may hold each key once."""
    obj, resource = document.obj, _resource(store, document.obj)
    root = Field(resource.struct or "any")
    reasons = list(_faults(root, obj, ())) if key.name else []
    if not reasons:
        try:
            return apply.apply(store, document)
        except Refusal as refusal:
            if not (key.name and refusal.reasons and all(_in_schema_words(each, obj) for each in refusal.reasons)):
                raise
            reasons = [structs.replace(each, message=_in_schema_words(each, obj) or "") for each in refusal.reasons]
    lines = [
        f"{_spelt(root, obj, each.path[:-1] if isinstance(each, Repeated) else each.path)}: {each.message}"
        for each in reasons
    ]
    listed = lines[0] if len(lines) == 1 else "errors:" + "".join(f"\n  {line}" for line in lines)
    what = f"{key.namespace}/{key.name}; {resource.group}/{resource.version}, Kind={resource.kind}"
    raise Refusal(f"failed to create typed patch object ({what}): {listed}", *reasons, status="InternalError")


def _in_schema_words(reason: Reason, obj: Obj) -> str | None:
    if isinstance(reason, UnknownField):
        return "field not declared in schema"
    value = dig(obj, *reason.path)
    if isinstance(reason, WrongType) and reason.wanted == "string" and isinstance(value, int):
        shown = MARK if is_private(obj, reason.path) else json.dumps(value)
        return f"expected string, got &value.valueUnstructured{{Value:{shown}}}"
    return None


def _faults(field: Field, value: Any, path: FieldPath) -> Iterator[Reason]:
    if isinstance(value, list) and field.type[0] == "[":
        seen: dict[str, int] = {}
        for index, item in enumerate(value):
            if (key := _item_key(field, item)) and (first := seen.setdefault(key, index)) != index:
                yield Repeated("repeated-key", f"duplicate entries for key {key}", (*path, index), first=first, key=key)
            if isinstance(item, dict):
                yield from _faults(Field(field.type[2:]), item, (*path, index))
    elif isinstance(value, dict) and (members := fields_of(field.type)):
        for name in sorted(value):
            if name not in members:
                yield structs.replace(unknown_field((*path, name), members), message="field not declared in schema")
                return
            if isinstance(value[name], dict | list):
                yield from _faults(members[name], value[name], (*path, name))


def _item_key(field: Field, item: Any) -> str | None:
    if field.list_keys == ():
        return f"[={json.dumps(item)}]"
    keys = {name: dig(item, name) or _KEY_DEFAULTS.get(name) for name in sorted(field.list_keys or ())}
    if not keys or None in keys.values():
        return None
    return f"[{','.join(f'{name}={json.dumps(value)}' for name, value in keys.items())}]"


def _spelt(field: Field, value: Any, path: FieldPath) -> str:
    """`.spec.containers[name="web"].env`, as server-side apply names a field."""
    spelt = ""
    for part in path:
        value = dig(value, part)
        if isinstance(part, int):
            spelt, field = spelt + (_item_key(field, value) or f"[{part}]"), Field(field.type[2:] or "any")
        else:
            spelt, field = f"{spelt}.{part}", fields_of(field.type).get(part, Field("any"))
    return spelt
