"""What may be secret, so that no excerpt, patch, diff or snapshot shows it.

In an object, the place of a value decides. In Helm values and raw text, which have no schema, the name of its key does.
"""

import base64
import re
from collections.abc import Iterator
from typing import Any

from podpath.kube.objects import FieldPath, Obj, dig, with_value

MARK = "<withheld>"
STAND_IN = "unknown-value"
"""For a variable of a repository that only the cluster has."""
DATA_FIELDS = ("data", "stringData", "binaryData")
WORD_LISTS = ("args", "command", "mountOptions")
NAMED_VALUES = ("env", "httpHeaders")
VALUE_MAPS = ("volumeAttributes", "options", "parameters")
URL_LOGIN = re.compile(r"(?<=//)[^/\s]*@")
URL_QUERY = re.compile(r"(?<=[\w/])\?[\w.%-]+=[^\s\"']*")

_FIELDS = frozenset(each.lower() for each in (*DATA_FIELDS, *VALUE_MAPS, "httpHeaders", "annotations", "mountOptions"))
_PREFIXES = ("arg", "command", "cmd")
"""Matched loosely, since a misspelt field holds the same value, and is just what a finding points at."""
_ENV = ("env", "envs", "environment")
_TELLING_WORDS = r"passw|secret|token|credential|api_?key|access_?key|private_?key"
# Most checks never use these patterns, so they are left for `re` to compile when one does.
_INLINE = rf"""\b({"|".join((*DATA_FIELDS, *WORD_LISTS, *NAMED_VALUES))})["']?\s*:\s*[^\s#]"""
_SECRET_NAME = rf"(?i){_TELLING_WORDS}|keys?$|env"
_SECRET_KEY = rf"""(?i)(env|args|command|passw\w*|{_TELLING_WORDS})s?["']?\s*:"""
_CREDENTIAL_FIELD = r"(?i)(passw(or)?d|passphrase|token|(secret|access|api|private|account)[._-]key|(api|private)key)$"
_SUSPECT = rf"""(?i)\bvalue["']?\s*:|{_TELLING_WORDS}"""
_SHORTEST_PIECE = 4
_LONGEST_HARMLESS = 7


def has_withheld_part(text: str) -> bool:
    """Whether something stands in it for what a snapshot or SOPS hides, or for what only the cluster has."""
    return MARK[:-1] in text or STAND_IN in text


def is_secret_name(key: str) -> bool:
    """For a key of Helm values or of a program's configuration."""
    return bool(re.search(_SECRET_NAME, key))


def is_credential_field(field: str) -> bool:
    """For a field of a custom resource. One that only names a Secret, a key or a file is none."""
    return bool(re.search(_CREDENTIAL_FIELD, field))


def without_assigned_value(name: str) -> str:
    """A variable's name that was written as `NAME=value`. Only a short value of a harmless name stays."""
    variable, _, value = name.partition("=")
    return f"{variable}={MARK}" if len(value) > _LONGEST_HARMLESS or (value and re.search(_SUSPECT, variable)) else name


def has_url_secret(text: str) -> bool:
    """A login or a query string, either of which may be a credential."""
    return bool(URL_LOGIN.search(text) or URL_QUERY.search(text))


def without_url_secrets(text: str) -> str:
    return URL_QUERY.sub("", URL_LOGIN.sub("", text))


def without_values(message: str, values: Any) -> str:
    """A program's error, less the text of the values that it was given, whole or as quoted pieces."""
    texts = {
        form for each in _texts_in(values) for form in (each, base64.b64encode(each.encode(errors="replace")).decode())
    }

    def unquoted(quoted: re.Match[str]) -> str:
        piece = quoted[2].removesuffix("...")
        is_value = len(piece) >= _SHORTEST_PIECE and any(piece in each for each in texts)
        return f"{quoted[1]}{MARK}{quoted[1]}" if is_value else quoted[0]

    message = re.sub(r"""(["'`])([^"'`\n]*)\1""", unquoted, without_url_secrets(message))
    lines = {line.strip() for each in texts for line in each.splitlines() if line.strip() in message}
    for line in sorted((each for each in lines if len(each) > _SHORTEST_PIECE), key=len, reverse=True):
        message = re.sub(rf"(?<![\w/.-]){re.escape(line)}(?![\w/-]|\.\w)", MARK, message)
    return message


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        yield from (text for each in (value.values() if isinstance(value, dict) else value) for text in _texts_in(each))
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def has_private_field(line: str) -> bool:
    """For a line of a manifest that a finding points at, which is shown unless it does hold such a value."""
    return bool(re.search(_INLINE, line)) or has_url_secret(line)


def has_secret_key(values: str) -> bool:
    """For Helm values as text."""
    return bool(re.search(_SECRET_KEY, values)) or has_url_secret(values)


def is_suspect(line: str) -> bool:
    """For a line that is only context, and costs little to leave out."""
    return bool(re.search(_SUSPECT, line)) or has_private_field(line)


def is_private(obj: Obj, path: FieldPath) -> bool:
    fields = [part.lower() for part in path if isinstance(part, str)]
    if obj.get("kind") == "Secret" and fields[:1] not in (["apiversion"], ["kind"], ["metadata"], ["type"]):
        return True
    if any(field in _ENV for field in fields) and "valuefrom" not in fields and fields[-1] != "name":
        return True
    return any(field in _FIELDS or field.startswith(_PREFIXES) for field in fields)


def private_values(obj: Obj, value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Those in `value`, which is, or is to be, at `path` in the object."""
    if isinstance(value, dict | list):
        for part, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from private_values(obj, item, (*path, part))
    elif value is not None and (is_private(obj, path) or _is_credential(path, value)):
        yield path, value


def _is_credential(path: FieldPath, value: Any) -> bool:
    return isinstance(value, str) and (has_url_secret(value) or is_credential_field(str(path[-1] if path else "")))


def withheld(part: Obj, before: Obj | None = None) -> Obj:
    """A spec, or another part of an object, fit to print. Values that differ from `before` are marked as changed."""
    for path, value in list(private_values({}, part)):
        part = with_value(part, path, MARK if before is None or dig(before, *path) == value else "<withheld, changed>")
    return part
