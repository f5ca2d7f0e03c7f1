"""Fields that the API server always writes. A policy sees one that is unset as null, so `has()` is true of it."""

from functools import cache
from types import GenericAlias
from typing import Any

import msgspec

from podpath.kube.objects import Obj, dig
from podpath.kube.schema import fields_of

_RECURSIVE = "apiextensions.v1.JSONSchemaProps"


def with_nulls(struct: str, obj: Obj, written: Obj | None = None) -> Obj:
    """`written` is the object as it was sent, in which an empty list is no null."""
    try:
        msgspec.convert(obj, _complete(struct))
    except msgspec.ValidationError:
        return dict(_filled(struct, obj, written))
    return obj


@cache
def _complete(kind: str) -> Any:
    """A type that only a value with none of these fields unset converts to. Most do, and that is quick to see."""
    if kind[0] in "[{":
        return (
            GenericAlias(list, _complete(kind[2:]))
            if kind[0] == "["
            else GenericAlias(dict, (str, _complete(kind[2:])))
        )
    nullable, holders = _plan(kind)
    types = dict.fromkeys(nullable, Any) | {name: _complete(inner) for name, inner in holders}
    fields = [(name, each) if name in nullable else (name, each, None) for name, each in types.items()]
    return msgspec.defstruct(kind, fields, kw_only=True, gc=False)


def _filled(kind: str, value: Any, written: Any) -> Any:
    if kind[0] == "[" and isinstance(value, list):
        return [_filled(kind[2:], item, dig(written, index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if kind[0] == "{":
        return {name: _filled(kind[2:], item, dig(written, name)) for name, item in value.items()}
    nullable, holders = _plan(kind)
    changes: dict[str, Any] = {name: [] if dig(written, name) == [] else None for name in nullable if name not in value}
    changes |= {name: _filled(inner, value[name], dig(written, name)) for name, inner in holders if name in value}
    return value | changes if changes else value


@cache
def _plan(struct: str) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...]]:
    """A struct's fields that may be null, and those with such a field somewhere below them, each with its type."""
    fields = {} if struct == _RECURSIVE else fields_of(struct)
    holders = tuple((name, each.type) for name, each in fields.items() if any(_plan(each.type.lstrip("[]{}"))))
    return tuple(name for name, each in fields.items() if each.null), holders
