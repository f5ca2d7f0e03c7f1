"""Which values of an object may be secret, so that no excerpt, patch or diff shows them."""

from collections.abc import Iterator
from typing import Any

from podpath.kube.objects import FieldPath, Obj, dig, with_value

MARK = "<withheld>"
_FIELDS = frozenset(
    {"data", "stringdata", "binarydata", "httpheaders", "annotations", "parameters", "volumeattributes"}
)
_PREFIXES = ("arg", "command", "cmd")
"""Matched loosely, since a misspelt field holds the same value, and is just what a finding points at."""
_ENV = ("env", "envs", "environment")


def is_private(obj: Obj, path: FieldPath) -> bool:
    fields = [part.lower() for part in path if isinstance(part, str)]
    if obj.get("kind") == "Secret" and fields[:1] not in (["apiversion"], ["kind"], ["metadata"], ["type"]):
        return True
    env_value = any(field in _ENV for field in fields[:-1]) and "valuefrom" not in fields and fields[-1] != "name"
    return env_value or any(field in _FIELDS or field.startswith(_PREFIXES) for field in fields)


def private_values(obj: Obj, value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Those in `value`, which is, or is to be, at `path` in the object."""
    if isinstance(value, dict | list):
        for part, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from private_values(obj, item, (*path, part))
    elif value is not None and is_private(obj, path):
        yield path, value


def withheld(part: Obj, before: Obj | None = None) -> Obj:
    """A spec, or another part of an object, fit to print. Values that differ from `before` are marked as changed."""
    for path, value in list(private_values({}, part)):
        part = with_value(part, path, MARK if before is None or dig(before, *path) == value else "<withheld, changed>")
    return part
