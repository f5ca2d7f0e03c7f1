"""Small pieces of wording that every format shares, and the one guard between users' text and a terminal."""

import re
import unicodedata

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


def qualified(namespace: str, name: str) -> str:
    return f"{namespace}/{name}" if namespace and name else name or namespace
