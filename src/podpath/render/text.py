"""Small pieces of wording that every format shares, and the one guard between users' text and a terminal."""

import re
import unicodedata
from collections.abc import Sequence

# Controls, bidi marks and overrides, line separators, surrogates, and the two code points that XML forbids.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def printable(text: str, *, multiline: bool = False) -> str:
    r"""Spells out, as `\x1b` or `\u202e`, each character that could move the cursor or reorder what is shown.

    With `multiline`, line ends stay and tabs become spaces.
    """
    if multiline:
        return "\n".join(printable(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n"))
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def display_width(text: str) -> int:
    """How many terminal cells printable text takes."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(each) else 2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text
    )


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], limit: int | None = 3, separator: str = ", ") -> str:
    """`a, b, c and 9 more`."""
    if limit is None or len(names) <= limit + 1:
        return separator.join(names)
    return f"{separator.join(names[:limit])} and {len(names) - limit:,} more"


def qualified(namespace: str, name: str) -> str:
    return f"{namespace}/{name}" if namespace and name else name or namespace
