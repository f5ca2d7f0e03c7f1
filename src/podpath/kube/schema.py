"""The built-in kinds and their fields, as `scripts/generate_schema.py` read them from a real API server.

A type is a scalar (`string`, `bool`, `int32`, `int64`, `float`, `bytes`, `quantity`, `intstr`, `time`, `any`), a list
(`[]T`), a map (`{}T`) or the name of a struct (`core.v1.Pod`). Each struct is parsed when it is first asked for.
"""

import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

_FILE = Path(__file__).parent / "data" / "schema.json.gz"
_GZIP = 16 + zlib.MAX_WBITS


class Field(msgspec.Struct, frozen=True):
    type: str
    go: str = ""
    """The Go type that a decoding error names, where that is not `type`."""
    go_item: str = ""
    """The same for the items of a list or map."""
    default: Any = None
    """What the field holds when it is not written."""
    omit_zero: bool = False
    """Writing "", 0 or false is the same as not writing the field."""
    merge_key: str | None = None
    """For a list that a patch merges: the field that identifies an item, or "" for a list of scalars."""
    retain_keys: bool = False
    """A patch to this union drops the members that it does not name."""


class ServedKind(msgspec.Struct, frozen=True):
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    has_status: bool
    struct: str


class _Schema(msgspec.Struct):
    kinds: list[ServedKind]
    structs: dict[str, msgspec.Raw]


@cache
def _schema() -> _Schema:
    return msgspec.json.decode(zlib.decompress(_FILE.read_bytes(), _GZIP), type=_Schema)


def served_kinds() -> list[ServedKind]:
    return _schema().kinds


@cache
def fields_of(struct: str) -> Mapping[str, Field]:
    """A struct's fields by name; nothing for any other type."""
    raw = _schema().structs.get(struct)
    return {} if raw is None else msgspec.json.decode(raw, type=dict[str, Field])
