"""The functions named after types, which convert between numbers, text and bytes."""

import math
import re
from decimal import Decimal

from podpath.cel.errors import EvalError
from podpath.cel.functions import overload
from podpath.cel.library.operators import checked_int, checked_uint
from podpath.cel.values import MAX_INT, MAX_UINT, MIN_INT, TypeValue, Uint, type_name

_BOOLEANS = {
    **dict.fromkeys(("1", "t", "T", "true", "TRUE", "True"), True),
    **dict.fromkeys(("0", "f", "F", "false", "FALSE", "False"), False),
}
_INTEGER = re.compile(r"([+-]?)0*([0-9]{1,20})")
_DOUBLE = re.compile(r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)|nan", re.IGNORECASE)


def unconvertible(source: str, target: str) -> EvalError:
    return EvalError(f"type conversion error from '{source}' to '{target}'")


def double_text(number: float) -> str:
    """The shortest text that reads back as the number, with an exponent where Go's `%g` would use one."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "+Inf" if number > 0 else "-Inf"
    exact = Decimal(repr(number)).normalize()
    exponent = exact.adjusted() if number else 0
    if -4 <= exponent < 6:
        return f"{exact:f}"
    return f"{exact.scaleb(-exponent):f}e{exponent:+03d}"


def _int_of_text(text: str) -> int:
    match = _INTEGER.fullmatch(text)
    if not match or not MIN_INT <= (number := int(match[1] + match[2])) <= MAX_INT:
        raise unconvertible("string", "int")
    return number


def _uint_of_text(text: str) -> Uint:
    match = _INTEGER.fullmatch(text)
    if not match or match[1] or int(match[2]) > MAX_UINT:
        raise unconvertible("string", "uint")
    return Uint(match[2])


def _double_of_text(text: str) -> float:
    if not _DOUBLE.fullmatch(text) or (math.isinf(float(text)) and "inf" not in text.lower()):
        raise unconvertible("string", "double")
    return float(text)


def _bool_of_text(text: str) -> bool:
    if text not in _BOOLEANS:
        raise unconvertible("string", "bool")
    return _BOOLEANS[text]


def _text_of_bytes(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise EvalError("invalid UTF-8 in bytes, cannot convert to string") from None


OVERLOADS = [
    *(
        overload(f"{name}({name}) -> {name}", lambda value: value)
        for name in ("bool", "bytes", "double", "duration", "int", "string", "timestamp", "uint")
    ),
    overload("dyn(A) -> dyn", lambda value: value),
    overload("type(A) -> type(A)", lambda value: TypeValue(type_name(value))),
    overload("bool(string) -> bool", _bool_of_text),
    overload("bytes(string) -> bytes", lambda text: text.encode(errors="replace"), lambda text: len(text) // 10 + 1),
    overload("double(int) -> double", float),
    overload("double(uint) -> double", float),
    overload("double(string) -> double", _double_of_text, deep=True),
    overload("int(uint) -> int", lambda number: checked_int(int(number))),
    overload("int(double) -> int", lambda number: checked_int(int(number) if abs(number) < 2**63 else 2**63)),
    overload("int(string) -> int", _int_of_text, deep=True),
    overload("uint(int) -> uint", checked_uint),
    overload("uint(double) -> uint", lambda number: checked_uint(int(number) if 0 <= number < 2**64 else -1)),
    overload("uint(string) -> uint", _uint_of_text, deep=True),
    overload("string(bool) -> string", lambda value: "true" if value else "false"),
    overload("string(int) -> string", str),
    overload("string(uint) -> string", str),
    overload("string(double) -> string", double_text),
    overload("string(bytes) -> string", _text_of_bytes, lambda data: len(data) // 10 + 1),
]
