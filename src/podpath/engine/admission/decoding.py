"""Reads a manifest as the API server's typed decoder does. What comes out has the types that the schema promises.

Nulls, empty lists and maps, and zeros that Go cannot tell from absence are dropped. Fields that always exist (a
container's `name` and `resources`) are filled in. Quantities become canonical text.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

import msgspec

from podpath.engine.state.reason import Reason, Refusal
from podpath.kube.gotext import quote
from podpath.kube.kinds import Resource
from podpath.kube.objects import FieldPath, Obj, format_path
from podpath.kube.quantity import Quantity, QuantityError, parse_quantity
from podpath.kube.schema import Field, fields_of

_METADATA = Field("meta.v1.ObjectMeta", go="v1.ObjectMeta")
_AS_WRITTEN: dict[str, type] = {"string": str, "bool": bool}
_BITS = {"int32": 31, "int64": 63, "intstr": 31}
_ZEROS = {"string": "", "bytes": "", "bool": False, "int32": 0, "int64": 0, "float": 0, "intstr": 0, "quantity": "0"}
_JSON_NAMES = {str: "string", bool: "bool", int: "number", float: "number", list: "array", dict: "object"}
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", re.ASCII)
_BASE64_RUN = re.compile(r"[A-Za-z0-9+/\r\n]*")


class WrongType(Reason, frozen=True, kw_only=True):
    """Both fields hold JSON's names for types."""

    found: str
    wanted: str


class UnknownField(Reason, frozen=True, kw_only=True):
    nearest: str | None
    """A known field with nearly the same name."""


class _Place(msgspec.Struct, gc=False):
    """A struct's field, which is what a type error names however deep in the field's lists the value is."""

    struct: str
    field: Field
    path: FieldPath


class _Decoder:
    def __init__(self, minor: int | None = None, *, strict: bool = True) -> None:
        self.minor = minor
        self.strict = strict
        """Otherwise unknown fields are passed over."""
        self.aborts: list[Reason] = []
        """Values that their own type refuses. Go stops at the first, so it hides any other error."""
        self.mismatches: list[Reason] = []
        self.unknown: list[Reason] = []

    def failure(self) -> tuple[str, list[Reason]] | None:
        """The error that Go reports, and the reasons for it. kubectl sends keys in sorted order."""
        if not (self.aborts or self.mismatches or self.unknown):
            return None
        aborts, mismatches, unknown = (
            sorted(reasons, key=lambda reason: reason.path) for reasons in (self.aborts, self.mismatches, self.unknown)
        )
        if wrong := aborts + mismatches:
            return wrong[0].message, wrong
        return "strict decoding error: " + ", ".join(reason.message for reason in unknown), unknown

    def struct(self, name: str, written: Obj, path: FieldPath) -> Obj:
        fields = fields_of(name, self.minor)
        decoded = {}
        for key, value in written.items():
            field = fields.get(key)
            if value is None:
                continue
            if field is None:
                if self.strict:
                    self.unknown.append(unknown_field((*path, key), fields))
                continue
            kind = field.type
            if type(value) is not _AS_WRITTEN.get(kind):
                here = (*path, key)
                if type(value) is dict and "." in kind and kind[0] not in "[{":
                    value = self.struct(kind, value, here)
                else:
                    value = self.value(kind, value, here, _Place(name, field, here))
            if value or not (value is None or field.omit_zero or kind[0] in "[{"):
                decoded[key] = value
        for key, field in _always_present(name, self.minor):
            if key not in decoded:
                decoded[key] = self.struct(field.type, {}, path) if field.default == {} else field.default
        return decoded

    def value(self, kind: str, value: Any, path: FieldPath, place: _Place) -> Any:
        if reader := _SCALARS.get(kind):
            return _ZEROS.get(kind) if value is None else reader(self, kind, value, path, place)
        if not isinstance(value, list if kind[0] == "[" else dict):
            if value is not None:
                self.mismatch(kind, value, path, place)
            value = [] if kind[0] == "[" else {}
        if kind[0] == "[":
            return [self.value(kind[2:], item, (*path, i), place) for i, item in enumerate(value)]
        if kind[0] == "{":
            return self.map(kind[2:], value, path, place)
        return self.struct(kind, value, path)

    def map(self, kind: str, written: Obj, path: FieldPath, place: _Place) -> Obj:
        decoded, ready = {}, _AS_WRITTEN.get(kind)
        read = _SCALARS.get(kind, _Decoder.value)
        for key, value in written.items():
            if type(value) is ready:
                decoded[key] = value
            elif value is not None:
                decoded[key] = read(self, kind, value, (*path, key), place)
        return decoded

    def mismatch(self, kind: str, value: Any, path: FieldPath, place: _Place, literal: bool = False) -> None:
        found = _JSON_NAMES.get(type(value), "object")
        wanted = (place.field.go if path == place.path else place.field.go_item) or kind
        dotted = ".".join(part for part in place.path if isinstance(part, str))
        message = (
            f"json: cannot unmarshal {found}{f' {value}' if literal else ''} into Go struct field "
            f"{place.struct.rpartition('.')[2]}.{dotted} of type {wanted}"
        )
        reason = WrongType("wrong-type", message, path, found=found, wanted=_json_type(kind))
        (self.aborts if kind in ("intstr", "time") else self.mismatches).append(reason)

    def plain(self, kind: str, value: Any, path: FieldPath, place: _Place) -> Any:
        if kind == "any":
            return without_nulls(value)
        if type(value) in {"string": (str,), "bool": (bool,), "float": (int, float)}[kind]:
            return value
        return self.mismatch(kind, value, path, place)

    def integer(self, kind: str, value: Any, path: FieldPath, place: _Place) -> Any:
        if kind == "intstr" and type(value) is str:
            return value
        if type(value) is float and value.is_integer() and abs(value) < 1e21:
            value = int(value)
        if type(value) is int and -(1 << _BITS[kind]) <= value < 1 << _BITS[kind]:
            return value
        return self.mismatch(kind, value, path, place, literal=type(value) in (int, float))

    def quantity(self, kind: str, value: Any, path: FieldPath, place: _Place) -> str:
        try:
            return canonical_quantity(
                value if type(value) in (str, int, float) else "", place.field.go == "v1.ResourceList"
            )
        except QuantityError as error:
            self.aborts.append(Reason("quantity-invalid", str(error), path))
            return "0"

    def time(self, kind: str, value: Any, path: FieldPath, place: _Place) -> Any:
        if not isinstance(value, str):
            return self.mismatch(kind, value, path, place)
        if not TIME.fullmatch(value):
            text = quote(value)
            message = f'parsing time {text} as "2006-01-02T15:04:05Z07:00": cannot parse {text} as "2006"'
            self.aborts.append(Reason("time-invalid", message, path))
        return value

    def base64(self, kind: str, value: Any, path: FieldPath, place: _Place) -> Any:
        if not isinstance(value, str):
            return self.mismatch(kind, value, path, place)
        if (offset := _first_bad_base64(value)) is not None:
            self.mismatches.append(Reason("base64-invalid", f"illegal base64 data at input byte {offset}", path))
        return value.replace("\n", "").replace("\r", "")


def unknown_field(path: FieldPath, fields: Iterable[str]) -> Reason:
    import difflib

    known = {name.lower(): name for name in fields}
    near = difflib.get_close_matches(str(path[-1]).lower(), known, n=1, cutoff=0.75)
    nearest = known[near[0]] if near else None
    return UnknownField("unknown-field", f"unknown field {quote(format_path(path))}", path, nearest=nearest)


_SCALARS: dict[str, Callable[[_Decoder, str, Any, FieldPath, _Place], Any]] = {
    **dict.fromkeys(("string", "bool", "float", "any"), _Decoder.plain),
    **dict.fromkeys(_BITS, _Decoder.integer),
    "quantity": _Decoder.quantity,
    "time": _Decoder.time,
    "bytes": _Decoder.base64,
}


def decode(obj: Obj, resource: Resource, minor: int | None = None, *, patched: bool = False) -> Obj:
    """A decoded copy. Of a kind with no built-in schema, only the metadata is decoded."""
    decoder = _Decoder(minor)
    decoded = _object(decoder, obj, resource)
    if failure := decoder.failure():
        raise undecodable(resource, failure[0], *failure[1], patched=patched)
    return decoded


def decode_stored(obj: Obj, resource: Resource) -> Obj:
    """A decoded copy of existing state. A newer server's fields are dropped; values of the wrong type are refused."""
    decoder = _Decoder(strict=False)
    decoded = _object(decoder, obj, resource)
    if failure := decoder.failure():
        raise undecodable(resource, failure[0], *failure[1])
    return decoded


def undecodable(resource: Resource, cause: str, *reasons: Reason, patched: bool = False) -> Refusal:
    """For an update the server quotes the whole patch, which may hold secret values, so that is left out."""
    if patched:
        return Refusal(f'The request is invalid: patch: Invalid value: "...": {cause}', *reasons, status="Invalid")
    message = f"{resource.kind} in version {quote(resource.version)} cannot be handled as a {resource.kind}: {cause}"
    return Refusal(message, *reasons, status="BadRequest")


def metadata_failure(obj: Obj) -> tuple[str, list[Reason]] | None:
    """kubectl reads the metadata before it sends anything, and overlooks unknown fields."""
    decoder = _Decoder(strict=False)
    _metadata(decoder, obj)
    return decoder.failure()


def without_nulls(value: Any) -> Any:
    """A copy without the null fields, which `kubectl apply` never sends."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def _object(decoder: _Decoder, obj: Obj, resource: Resource) -> Obj:
    if resource.struct:
        return decoder.struct(resource.struct, obj, ())
    return {**without_nulls(obj), "metadata": _metadata(decoder, obj)}


def _metadata(decoder: _Decoder, obj: Obj) -> Any:
    path = ("metadata",)
    return decoder.value(_METADATA.type, obj.get("metadata"), path, _Place("metadataOnlyObject", _METADATA, path))


@cache
def _always_present(struct: str, minor: int | None) -> list[tuple[str, Field]]:
    return [(name, field) for name, field in fields_of(struct, minor).items() if field.default is not None]


@lru_cache(maxsize=4096)
def canonical_quantity(written: str | float, whole_thousandths: bool) -> str:
    amount = parse_quantity(written.strip() if isinstance(written, str) else written)
    return str(Quantity(amount.milli * 10**6, amount.notation) if whole_thousandths else amount)


def _json_type(kind: str) -> str:
    if kind in ("string", "bytes", "time", "bool"):
        return "bool" if kind == "bool" else "string"
    return "number" if kind in _SCALARS else "array" if kind[0] == "[" else "object"


def _first_bad_base64(text: str) -> int | None:
    """The offset at which Go's decoder gives up. It skips line breaks and insists on padding."""
    run = _BASE64_RUN.match(text)
    end = run.end() if run else 0
    partial = (end - text.count("\n", 0, end) - text.count("\r", 0, end)) % 4
    if end == len(text):
        return end - partial if partial else None
    if text[end] != "=" or partial < 2:
        return end
    rest = text[end + 1 :].lstrip("\r\n")
    if partial == 2:
        if not rest.startswith("="):
            return len(text) - len(rest) - 1 if rest else len(text)
        rest = rest[1:].lstrip("\r\n")
    return len(text) - len(rest) if rest else None
