"""What may be secret, so that no excerpt, patch, diff or snapshot shows it.

In an object, the place of a value decides. In Helm values and raw text, which have no schema, the name of its key does.
"""

import re
from collections.abc import Iterator
from typing import Any

from podpath.kube.objects import FieldPath, Obj, dig, with_value

MARK = "<withheld>"
DATA_FIELDS = ("data", "stringData", "binaryData")
WORD_LISTS = ("args", "command")
NAMED_VALUES = ("env", "httpHeaders")
VALUE_MAPS = ("volumeAttributes", "options", "parameters")
URL_LOGIN = re.compile(r"(?<=//)[^/\s]*@")

_FIELDS = frozenset(each.lower() for each in (*DATA_FIELDS, *VALUE_MAPS, "httpHeaders", "annotations"))
_PREFIXES = ("arg", "command", "cmd")
"""Matched loosely, since a misspelt field holds the same value, and is just what a finding points at."""
_ENV = ("env", "envs", "environment")
_TELLING_WORDS = r"passw|secret|token|credential|api_?key|access_?key|private_?key"
_INLINE = re.compile(rf"""\b({"|".join((*DATA_FIELDS, *WORD_LISTS, *NAMED_VALUES))})["']?\s*:\s*[^\s#]""")
_SECRET_NAME = re.compile(rf"{_TELLING_WORDS}|keys?$|env", re.IGNORECASE)
_SECRET_KEY = re.compile(rf"""(env|args|command|passw\w*|{_TELLING_WORDS})s?["']?\s*:""", re.IGNORECASE)
_SUSPECT = re.compile(rf"""\bvalue["']?\s*:|{_TELLING_WORDS}""", re.IGNORECASE)


def is_secret_name(key: str) -> bool:
    """For a key of Helm values or of a program's configuration."""
    return bool(_SECRET_NAME.search(key))


def has_private_field(line: str) -> bool:
    """For a line of a manifest that a finding points at, which is shown unless it does hold such a value."""
    return bool(_INLINE.search(line) or URL_LOGIN.search(line))


def has_secret_key(values: str) -> bool:
    """For Helm values as text."""
    return bool(_SECRET_KEY.search(values) or URL_LOGIN.search(values))


def is_suspect(line: str) -> bool:
    """For a line that is only context, and costs little to leave out."""
    return bool(_SUSPECT.search(line)) or has_private_field(line)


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
