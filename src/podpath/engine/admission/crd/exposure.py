"""How rules see a schema: the CEL type of `self`, its largest size, and values converted to that type."""

import base64
import re
from functools import lru_cache
from typing import Any, NamedTuple

from podpath.cel import EvalError, types
from podpath.cel.estimate import Extent
from podpath.cel.library.time import parse_timestamp
from podpath.cel.parser import RESERVED
from podpath.cel.types import Type
from podpath.cel.values import UnorderedList
from podpath.engine.admission.crd.schema import Schema
from podpath.engine.admission.crd.string_formats import parse_duration
from podpath.kube.gotext import byte_length

REQUEST_SIZE = 3 * 1024 * 1024

_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}
_NAMEABLE = re.compile(r"[A-Za-z_./-][A-Za-z0-9_./-]*")
_TEXT = Schema(type="string")
_OBJECT_FIELDS = {
    "apiVersion": _TEXT,
    "kind": _TEXT,
    "metadata": Schema(type="object", properties={"name": _TEXT, "generateName": _TEXT}),
}


class Exposed(NamedTuple):
    type: Type
    extent: Extent
    smallest: int
    """The fewest bytes that such a value takes in a request, which bounds how many a request can hold."""


_SCALARS = {
    "boolean": Exposed(types.BOOL, Extent(1), 4),
    "integer": Exposed(types.INT, Extent(1), 1),
    "number": Exposed(types.DOUBLE, Extent(1), 1),
}
_FORMATTED = {
    "duration": Exposed(types.DURATION, Extent(1), 3),
    "date": Exposed(types.TIMESTAMP, Extent(1), 12),
    "date-time": Exposed(types.TIMESTAMP, Extent(1), 21),
}


def escaped(name: str) -> str | None:
    """The identifier by which a rule names a property, if it can."""
    if name in RESERVED:
        return f"__{name}__"
    return re.sub("__|[./-]", lambda found: _ESCAPES[found.group()], name) if _NAMEABLE.fullmatch(name) else None


@lru_cache(maxsize=16384)
def exposed(schema: Schema, whole: bool = False, name: str = "selfType") -> Exposed | None:
    """None for a schema with no type, which rules cannot see. `whole` marks the root of a resource."""
    if schema.int_or_string:
        length = REQUEST_SIZE - 2 if schema.max_length is None else 4 * schema.max_length
        return Exposed(types.DYN, Extent(length), 1)
    if schema.type == "string":
        return _FORMATTED.get(schema.format) or _text(schema)
    if schema.type == "array":
        if not (item := schema.items and exposed(schema.items, name=f"{name}.@idx")):
            return None
        count = (REQUEST_SIZE - 2) // (item.smallest + 1) if schema.max_items is None else schema.max_items
        return Exposed(types.list_of(item.type), Extent(count, item.extent), 2)
    if schema.type == "object" and schema.values:
        if not (item := exposed(schema.values, name=f"{name}.@elem")):
            return None
        count = (REQUEST_SIZE - 2) // (item.smallest + 6) if schema.max_properties is None else schema.max_properties
        return Exposed(types.map_of(types.STRING, item.type), Extent(count, item.extent), 2)
    return _object(schema, whole, name) if schema.type == "object" else _SCALARS.get(schema.type)


def _text(schema: Schema) -> Exposed:
    binary = schema.format == "byte"
    if schema.max_length is not None:
        length = schema.max_length * (1 if binary else 4)
    else:
        length = max((byte_length(str(each)) for each in schema.enum), default=REQUEST_SIZE - 2)
    return Exposed(types.BYTES if binary else types.STRING, Extent(length), 2)


def _properties(schema: Schema, whole: bool) -> dict[str, Schema]:
    return schema.properties | _OBJECT_FIELDS if whole or schema.embedded else schema.properties


def _spellings(name: str) -> list[str]:
    """A reserved word may be used as it is, too."""
    return [spelling for spelling in (escaped(name), name in RESERVED and name) if spelling]


def _object(schema: Schema, whole: bool, type_name: str) -> Exposed:
    fields: dict[str, Exposed] = {}
    smallest = 2
    for name, child in _properties(schema, whole).items():
        if field := exposed(child, name=f"{type_name}.{name}"):
            fields |= dict.fromkeys(_spellings(name), field)
            if name in schema.required and child.default is None:
                smallest += len(name) + field.smallest + 4
    own = types.object_of(type_name, {name: field.type for name, field in fields.items()})
    return Exposed(own, Extent(0, fields={name: field.extent for name, field in fields.items()}), smallest)


def converted(schema: Schema, value: Any, whole: bool = False) -> Any:
    """The value as its rules see it."""
    if isinstance(value, list) and schema.items:
        items = [converted(schema.items, item) for item in value]
        return UnorderedList(items) if schema.list_type in ("set", "map") else items
    if isinstance(value, dict) and schema.values:
        return {name: converted(schema.values, item) for name, item in value.items()}
    if isinstance(value, dict):
        properties = _properties(schema, whole)
        fields: dict[str, Any] = {}
        for name, item in value.items():
            if item is not None:
                field = converted(properties[name], item) if name in properties else item
                fields |= dict.fromkeys(_spellings(name) or [name], field)
        return fields
    if isinstance(value, str):
        return _formatted(schema.format, value)
    return float(value) if schema.type == "number" and type(value) is int and abs(value) < 1e308 else value


def _formatted(form: str, text: str) -> Any:
    """Text that does not parse, which only a stored value can be, stays text."""
    try:
        match form:
            case "byte":
                return base64.b64decode(text)
            case "duration":
                return parse_duration(text)
            case "date" | "date-time":
                return parse_timestamp(f"{text}T00:00:00Z" if form == "date" else text.upper())
    except (EvalError, ValueError):
        return text
    return text
