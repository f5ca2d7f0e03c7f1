"""Functions on text. Positions count code points."""

import string
from typing import Any

from podpath.cel.cost import scan, scan_first
from podpath.cel.errors import CostLimitError, EvalError
from podpath.cel.functions import overload

_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
_QUOTED = str.maketrans({plain: f"\\{letter}" for plain, letter in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)})
_SPACES = string.whitespace + "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_MAX_TEXT = 10_000_000


def _position(text: str, index: int) -> int:
    if not 0 <= index <= len(text):
        raise EvalError(f"index out of range: {index}")
    return index


def _index_of(text: str, part: str, start: int = 0) -> int:
    if start < 0:
        raise EvalError(f"index out of range: {start}")
    return text.find(part, start) if part else start


def _last_index_of(text: str, part: str, start: int) -> int:
    if start < 0:
        raise EvalError(f"index out of range: {start}")
    if not part:
        return start
    return text.rfind(part, 0, start + len(part)) if start < len(text) else -1


def _substring(text: str, start: int, end: int) -> str:
    if start > end:
        raise EvalError(f"invalid substring range. start: {start}, end: {end}")
    return text[_position(text, start) : _position(text, end)]


def _replace(text: str, old: str, new: str, limit: int = -1) -> str:
    count = text.count(old) if limit < 0 else min(limit, text.count(old))
    if count * len(new) > _MAX_TEXT:
        raise CostLimitError
    return text.replace(old, new, count)


def _split(text: str, separator: str, limit: int = -1) -> list[str]:
    if limit == 0:
        return []
    if separator:
        return text.split(separator, max(limit - 1, -1))
    return [*text[: limit - 1], text[limit - 1 :]] if 0 < limit < len(text) else list(text)


def _join(parts: list[Any], separator: str = "") -> str:
    for part in parts:
        if not isinstance(part, str):
            raise EvalError(f"join: invalid input: {part if isinstance(part, int | float) else '<nested value>'}")
    return separator.join(parts)


def _join_cost(parts: list[Any], separator: str = "") -> int:
    return scan(2 * sum(len(part) + len(separator) for part in parts if isinstance(part, str)))


def _scan_twice(text: str, *_: object) -> int:
    return scan(2 * len(text))


OVERLOADS = [
    overload("string contains(string) -> bool", str.__contains__, lambda a, b: scan(len(a)) * scan(len(b))),
    overload("string startsWith(string) -> bool", str.startswith),
    overload("string endsWith(string) -> bool", str.endswith),
    overload("string charAt(int) -> string", lambda text, at: text[_position(text, at) : at + 1]),
    overload("string indexOf(string) -> int", _index_of, scan_first),
    overload("string indexOf(string, int) -> int", _index_of, scan_first),
    overload("string lastIndexOf(string) -> int", str.rfind, scan_first),
    overload("string lastIndexOf(string, int) -> int", _last_index_of, scan_first),
    overload("string lowerAscii() -> string", lambda text: text.translate(_LOWER), scan_first),
    overload("string upperAscii() -> string", lambda text: text.translate(_UPPER), scan_first),
    overload("string trim() -> string", lambda text: text.strip(_SPACES), scan_first),
    overload("string substring(int) -> string", lambda text, start: text[_position(text, start) :], scan_first),
    overload("string substring(int, int) -> string", _substring, scan_first),
    overload("string replace(string, string) -> string", _replace, _scan_twice, deep=True),
    overload("string replace(string, string, int) -> string", _replace, _scan_twice, deep=True),
    overload("string split(string) -> list(string)", _split, _scan_twice),
    overload("string split(string, int) -> list(string)", _split, _scan_twice),
    overload("list(string) join() -> string", _join, _join_cost, deep=True),
    overload("list(string) join(string) -> string", _join, _join_cost, deep=True),
    overload("strings.quote(string) -> string", lambda text: f'"{text.translate(_QUOTED)}"', scan_first),
]
