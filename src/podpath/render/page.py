"""Lines for a terminal: colour, wrapping and tables. All text passes through here, and is made printable here."""

import textwrap
from collections.abc import Sequence

import msgspec

from podpath.render.options import Options
from podpath.render.text import display_width, printable

_SGR = {
    "error": "1;31",
    "warning": "1;33",
    "unknown": "1;35",
    "ok": "1;32",
    "frame": "1;34",
    "code": "36",
    "bold": "1",
    "dim": "2",
}
_NARROWEST = 30


class Span(msgspec.Struct, frozen=True):
    text: str
    style: str = ""


class Page:
    def __init__(self, options: Options) -> None:
        self.options = options
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self._lines)

    def line(self, *spans: Span) -> None:
        self._lines.append("".join(map(self._paint, spans)).rstrip(" "))

    def gap(self) -> None:
        """One blank line between blocks."""
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def paragraph(self, lead: Sequence[Span], body: Span, hang: int) -> None:
        """`lead`, then `body`, whose later lines are indented by `hang`."""
        used = sum(display_width(printable(span.text)) for span in lead)
        for line in printable(body.text, multiline=True).rstrip("\n").split("\n"):
            for piece in self._wrap(line, used, hang):
                self.line(*lead, Span(piece, body.style))
                lead, used = [Span(" " * hang)], hang

    def verbatim(self, text: str, indent: int) -> None:
        """Text to be copied, such as a command: never wrapped."""
        for line in printable(text, multiline=True).rstrip("\n").split("\n"):
            self.line(Span(" " * indent), Span(line, "code"))

    def table(self, columns: Sequence[str], rows: Sequence[Sequence[Span]]) -> None:
        """Columns as kubectl prints them."""
        grid = [[Span(column.upper(), "dim") for column in columns], *rows]
        sizes = [[display_width(printable(cell.text)) for cell in row] for row in grid]
        widths = [max(column) + 2 for column in zip(*sizes, strict=True)]
        for row, row_sizes in zip(grid, sizes, strict=True):
            spans = [Span("  ")]
            for cell, size, width in zip(row, row_sizes, widths, strict=True):
                spans += [cell, Span(" " * (width - size))]
            self.line(*spans)

    def _wrap(self, line: str, used: int, hang: int) -> list[str]:
        width = self.options.width
        if width is None or used + len(line) <= width or width - hang < _NARROWEST:
            return [line]
        first, *rest = textwrap.wrap(
            line,
            width,
            initial_indent=" " * used,
            subsequent_indent=" " * hang,
            break_long_words=False,
            break_on_hyphens=False,
        ) or [""]
        return [first[used:], *(piece[hang:] for piece in rest)]

    def _paint(self, span: Span) -> str:
        text = printable(span.text)
        return f"\x1b[{_SGR[span.style]}m{text}\x1b[0m" if self.options.color and span.style and text else text
