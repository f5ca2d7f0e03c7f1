"""Regular expressions. RE2 has Go's syntax and runs in linear time; Python's `re` does neither."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from podpath.cel.cost import scan
from podpath.cel.errors import EvalError
from podpath.cel.functions import overload

_SHORT_TEXT = 256
_GO_WORDING = {
    "missing )": "missing closing )",
    "missing ]": "missing closing ]",
    "no argument for repetition operator": "missing argument to repetition operator",
    "bad repetition operator": "invalid nested repetition operator",
    "invalid repetition size": "invalid repeat count",
    "invalid perl operator": "invalid or unsupported Perl syntax",
    "invalid named capture group": "invalid named capture",
    "trailing \\": "trailing backslash at end of expression",
}


@lru_cache(maxsize=512)
def compiled(pattern: str) -> Any:
    """Raises EvalError with Go's account of what is wrong."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(_utf8(pattern), options)
    except re2.error as error:
        cause, _, part = error.args[0].decode(errors="replace").partition(": ")
        if part.startswith(("(?<=", "(?<!")):
            cause, part = "invalid named capture group", pattern[pattern.index(part[:4]) :]
        raise EvalError(f"error parsing regexp: {_GO_WORDING.get(cause, cause)}: `{part}`") from None


def matches(text: str, pattern: str) -> bool:
    return (_remembered if len(text) <= _SHORT_TEXT else _search)(text, pattern)


def _search(text: str, pattern: str) -> bool:
    return compiled(pattern).search(_utf8(text)) is not None


_remembered = lru_cache(maxsize=4096)(_search)


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _find_all(text: str, pattern: str, limit: int = -1) -> list[str]:
    try:
        expression = compiled(pattern)
    except EvalError as error:
        raise EvalError(f"Illegal regex: {error}") from None
    return list(islice(_successive(expression, _utf8(text)), limit if limit >= 0 else None))


def _successive(expression: Any, data: bytes) -> Iterator[str]:
    """Go passes over an empty match that touches the match before it."""
    previous_end = -1
    for match in expression.finditer(data):
        start, end = match.span()
        inside_character = start < len(data) and data[start] & 0xC0 == 0x80
        if end > previous_end and not inside_character:
            yield data[start:end].decode(errors="replace")
        previous_end = end


def _cost(text: str, pattern: str, *_: object) -> int:
    return scan(len(text) + 1) * max(1, (len(pattern) + 3) // 4)


OVERLOADS = [
    overload("matches(string, string) -> bool", matches, _cost),
    overload("string matches(string) -> bool", matches, _cost),
    overload("string find(string) -> string", lambda text, pattern: "".join(_find_all(text, pattern, 1)), _cost),
    overload("string findAll(string) -> list(string)", _find_all, _cost),
    overload("string findAll(string, int) -> list(string)", _find_all, _cost),
]
