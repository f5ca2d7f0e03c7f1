"""Decodes a well-formed object as `decode_stored` does, three times as fast, with msgspec types made from the schema.

The object is converted to structs and back. A field that has its struct's default is left out on the way back, which
is how nulls, zeros and empty lists go. Whatever these types refuse is left to `decode_stored`, which names the fault.
"""

from functools import cache, lru_cache
from operator import attrgetter, call
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from podpath.engine.admission.decoding import TIME, canonical_quantity
from podpath.kube.objects import Obj
from podpath.kube.schema import Field, fields_of


class _Refused:
    """Stands for the rare types, such as base64, that only the plain decoder reads."""

    def __init__(self, written: object) -> None:
        raise TypeError


class _Quantity:
    in_thousandths = False

    def __init__(self, written: str | float) -> None:
        if type(written) not in (str, int, float):
            raise TypeError
        self.text = canonical_quantity(written, self.in_thousandths)


class _ResourceAmount(_Quantity):
    in_thousandths = True


_INT32 = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
_SCALARS: dict[str, Any] = {
    "string": str,
    "bool": bool,
    "int32": _INT32,
    "int64": Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)],
    "intstr": _INT32 | str,
    "time": Annotated[str, Meta(pattern=rf"(?a)\A{TIME.pattern}\Z")],
}
_ZEROS = {"string": "", "bool": False, "int32": 0, "int64": 0}
_RECURSIVE = "apiextensions.v1.JSONSchemaProps"
_text = attrgetter("text")


def decode_well_formed(obj: Obj, struct: str) -> Obj | None:
    try:
        copy: Obj = msgspec.to_builtins(msgspec.convert(obj, _struct(struct), dec_hook=_read), enc_hook=_text)
    except msgspec.ValidationError:
        return None
    return copy


_read: Any = lru_cache(maxsize=4096, typed=True)(call)


@cache
def _struct(name: str) -> type[Struct]:
    fields = [(f"field{number}", *_field(*each)) for number, each in enumerate(sorted(fields_of(name).items()))]
    return msgspec.defstruct(name, fields, omit_defaults=True, gc=False)


def _field(key: str, field: Field) -> tuple[Any, Any]:
    """Its type and its default. A default that a factory makes is kept on the way back, unless it is [] or {}."""
    kind = _type(field.type, field)
    if field.default == {}:
        return kind, msgspec.field(name=key, default_factory=kind)
    if field.default is not None:
        written = Annotated[str, Meta(min_length=1)] if field.omit_zero and field.default else kind
        return written, msgspec.field(name=key, default_factory=lambda: field.default)
    if field.type[0] in "[{":
        return kind, msgspec.field(name=key, default_factory=list if field.type[0] == "[" else dict)
    if field.omit_zero:
        return kind, msgspec.field(name=key, default=_ZEROS[field.type])
    return kind | None, msgspec.field(name=key, default=None)


def _type(kind: str, field: Field) -> Any:
    if kind[0] in "[{":
        item = _type(kind[2:], field)
        return list[item] if kind[0] == "[" else dict[str, item]  # type: ignore[valid-type]
    if kind == "quantity":
        return _ResourceAmount if field.go == "v1.ResourceList" else _Quantity
    return _struct(kind) if "." in kind and kind != _RECURSIVE else _SCALARS.get(kind, _Refused)
