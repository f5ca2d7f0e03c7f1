"""Values as Go prints them, since Kubernetes' messages are made that way."""

import json
import re
from collections.abc import Iterable
from typing import Any

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\a": "\\a", "\b": "\\b", "\f": "\\f", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_ESCAPES["\v"] = "\\v"
_HTML_SAFE = str.maketrans({char: f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"})


def quote(text: str) -> str:
    """The `%q` verb."""
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return '"' + "".join(map(_escaped, text)) + '"'


def quote_all(texts: Iterable[str]) -> str:
    return ", ".join(map(quote, texts))


def to_json(value: Any) -> str:
    """Keys stay in the order given, because Go sorts those of a map and not those of a struct."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).translate(_HTML_SAFE)


def aggregate(messages: Iterable[str]) -> str:
    """Several errors as one, each said once."""
    distinct = list(dict.fromkeys(messages))
    return distinct[0] if len(distinct) == 1 else f"[{', '.join(distinct)}]"


def parse_int(text: str) -> int | None:
    """`strconv.Atoi`"""
    return int(text) if re.fullmatch(r"[+-]?[0-9]{1,18}", text) else None


def parse_bool(text: str) -> bool | None:
    """`strconv.ParseBool`"""
    if text in ("1", "t", "T", "true", "True", "TRUE"):
        return True
    return False if text in ("0", "f", "F", "false", "False", "FALSE") else None


def byte_length(text: str) -> int:
    """`len` of a string."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _escaped(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    if char.isprintable():
        return char
    code = ord(char)
    if code < 0x80:
        return f"\\x{code:02x}"
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"
