"""A custom resource's steps on the write path: it is fitted to its schema, validated, and read back."""

import re
from collections.abc import Iterator

from podpath.engine.admission.crd.coercion import fill_defaults, prune
from podpath.engine.admission.crd.constraints import WRONG_TYPE, check_lists, check_value
from podpath.engine.admission.crd.rules import check_rules
from podpath.engine.admission.crd.schema import Pair, Schema, parts, schemas_of
from podpath.engine.admission.decoding import undecodable, unknown_field
from podpath.engine.admission.field_errors import Errors
from podpath.engine.admission.request import Request
from podpath.engine.state.reason import Doubt
from podpath.kube.kinds import Resource
from podpath.kube.objects import FieldPath, Obj, deep_copy, dig, key_of, with_value

_BLOCKING = (WRONG_TYPE, "field-required", "field-unsupported", "field-too-long", "field-too-many")
_REMEMBERED = 500
_NOT_CHECKED = (
    "some validation rules were not checked because the object was invalid; "
    "correct the existing errors to complete validation"
)


def coerce(request: Request, resource: Resource, definition: Obj) -> None:
    """Refuses unknown fields and fills in defaults. The stored object is read through today's schema too."""
    schema = schemas_of(definition).get(resource.version)
    if schema is None:
        why = f"{key_of(definition)} has no readable schema for {resource.version}, so this is not validated"
        request.doubts.append(Doubt("schema-unreadable", why, key_of(definition)))
        return
    _warn_if_deprecated(request, resource, definition)
    stale: set[FieldPath] = set()
    if request.old is not None:
        request.old = {**deep_copy(request.old), "apiVersion": resource.api_version}
        stale = {pruned.path for pruned in prune(schema, request.old, whole=True)}
        fill_defaults(schema, request.old)
    unknown = [unknown_field(*each) for each in prune(schema, request.obj, whole=True) if each.path not in stale]
    if unknown and not request.subresource:
        cause = "strict decoding error: " + ", ".join(reason.message for reason in unknown)
        raise undecodable(resource, cause, *unknown, patched=request.old is not None)
    with request.step("schema-default", key_of(definition)):
        fill_defaults(schema, request.obj)


def validate(request: Request, resource: Resource, definition: Obj, errors: Errors) -> None:
    schema = schemas_of(definition).get(resource.version)
    if schema is None:
        return
    # Each trial of a fix applies the same resources again, and only their uids differ.
    content = repr(with_value(request.obj, ("metadata", "uid"), None)) if request.old is None else None
    if content not in schema.valid_objects:
        before = len(errors), len(request.warnings)
        _check(request, schema, errors)
        if content and before == (0, len(request.warnings)) and not errors and len(schema.valid_objects) < _REMEMBERED:
            schema.valid_objects.add(content)


def _check(request: Request, schema: Schema, errors: Errors) -> None:
    pair = Pair(request.obj, request.old)
    check_value(schema, pair, (), errors)
    for path, embedded in _embedded(schema, request.obj, ()):
        for field in ("apiVersion", "kind"):
            if field not in embedded:
                errors.required((*path, field))
    tolerated = Errors()
    check_lists(schema, request.old, (), tolerated)
    if not tolerated:
        check_lists(schema, request.obj, (), errors)
    if not schema.has_rules:
        return
    if any(reason.code in _BLOCKING for reason in errors.reasons):
        errors.invalid((), None, _NOT_CHECKED, "rules-not-checked")
    else:
        check_rules(schema, pair, errors, request.warnings)


def read_back(request: Request, resource: Resource, definition: Obj) -> None:
    """Defaults apply on reading too, so a new object gets a default status that admission never saw."""
    if schema := schemas_of(definition).get(resource.version):
        fill_defaults(schema, request.obj)


def _embedded(schema: Schema, value: object, path: FieldPath) -> Iterator[tuple[FieldPath, Obj]]:
    if schema.embedded and isinstance(value, dict):
        yield path, value
    for step, child, part in parts(schema, Pair(value)) if schema.has_embedded else ():
        yield from _embedded(child, part.new, (*path, step))


def _warn_if_deprecated(request: Request, resource: Resource, definition: Obj) -> None:
    versions = definition["spec"]["versions"]
    used = next(each for each in versions if each.get("name") == resource.version)
    if not used.get("deprecated"):
        return
    warning = f"{resource.api_version} {resource.kind} is deprecated"
    current = [each["name"] for each in versions if each.get("served") and not each.get("deprecated")]
    if (best := max(current, key=_maturity, default=None)) and _maturity(best) > _maturity(resource.version):
        warning += f"; use {resource.group}/{best} {resource.kind}"
    request.warnings.append(dig(used, "deprecationWarning") or warning)


def _maturity(version: str) -> tuple[int, int, int]:
    """Orders versions as Kubernetes does: v1alpha1, v1beta1, v1, v2."""
    match = re.fullmatch(r"v([0-9]{1,9})(?:(alpha|beta)([0-9]{1,9}))?", version)
    return ({"alpha": 1, "beta": 2, None: 3}[match[2]], int(match[1]), int(match[3] or 0)) if match else (0, 0, 0)
