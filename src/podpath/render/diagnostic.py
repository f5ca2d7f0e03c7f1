"""One finding in the style of a compiler's diagnostic: the cause, the lines that disagree, and what to do."""

import re

import msgspec

from podpath.render import wording
from podpath.render.options import Options
from podpath.render.page import Page, Span
from podpath.render.text import display_width, printable
from podpath.report import Finding, Fix, Location
from podpath.words import plural, some_of

_TOKEN = re.compile(r"""("[^"]*"|'[^']*'|[^\s,\[\]{}]+?)(?=[\s,\]}]|:(?:\s|$)|$)""")
_LONGEST_EXCERPT = 120
_CONTEXT = 40
MOST_FIXES = 3


class Excerpt(msgspec.Struct, frozen=True):
    """A printable source line, and the carets that go under it."""

    text: str
    indent: int
    carets: str


def excerpt_of(location: Location) -> Excerpt:
    """A very long line, such as a whole JSON file, is cut down to what surrounds the column."""
    line = location.excerpt.rstrip()
    start = min(max(location.column - 1, len(line) - len(line.lstrip())), len(line))
    before, after = line[:start], line[start:]
    if len(line) > _LONGEST_EXCERPT:
        before = before if len(before) <= _CONTEXT else f"...{before[-_CONTEXT:]}"
        room = _LONGEST_EXCERPT - len(before)
        after = after if len(after) <= room else f"{after[:room]}..."
    before, after = (printable(part.replace("\t", "    ")) for part in (before, after))
    token = _TOKEN.match(after)
    return Excerpt(before + after, display_width(before), "^" * max(display_width(token[0]) if token else 1, 1))


def as_text(finding: Finding, options: Options) -> str:
    """The whole diagnostic without colour, for the formats that quote it."""
    page = Page(Options(verbose=options.verbose))
    write_finding(page, finding)
    return str(page).rstrip("\n")


def locations_as_text(finding: Finding) -> str:
    page = Page(Options())
    _write_locations(page, finding)
    return str(page).rstrip("\n")


def write_headline(page: Page, finding: Finding, indent: int = 0) -> None:
    lead = [Span(" " * indent), Span(wording.headline(finding), finding.severity), Span(": ")]
    page.paragraph(lead, Span(wording.cause(finding), "" if indent else "bold"), hang=indent + 4)


def write_finding(page: Page, finding: Finding) -> None:
    write_headline(page, finding)
    _write_locations(page, finding)
    if finding.message:
        _write_item(page, Span(wording.message_label(finding, page.options), "bold"), finding.message)
    for note in finding.notes:
        _write_item(page, Span("note", "bold"), note)
    if finding.also:
        _write_item(page, Span(wording.also_label(finding), "bold"), some_of(finding.also, page.options.limit(5)))
    if page.options.verbose:
        _write_nodes(page, finding)
    fixes = finding.fixes[: page.options.limit(MOST_FIXES)]
    for fix in fixes:
        _write_fix(page, fix)
    if hidden := len(finding.fixes) - len(fixes):
        page.line(Span(f"  and {hidden} more (-v lists every fix)", "dim"))


def _write_item(page: Page, label: Span, text: str) -> None:
    page.paragraph([Span("  "), label, Span(": ")], Span(text), hang=4)


def _write_locations(page: Page, finding: Finding) -> None:
    digits = max([2, *(len(str(location.line)) for location in finding.locations)])
    margin = " " * digits
    shown = None
    for index, location in enumerate(finding.locations):
        arrow = [Span(margin), Span(":::" if index else "-->", "frame"), Span(f" {wording.place(location)}")]
        if not location.excerpt.strip():
            page.paragraph([*arrow, Span(": " if location.label else "")], Span(location.label), hang=digits + 4)
            shown = None
            continue
        if location.file != shown:
            page.line(*arrow)
            shown = location.file
        excerpt, style = excerpt_of(location), "frame" if index else finding.severity
        page.line(Span(f"{location.line:>{digits}} | ", "frame"), Span(excerpt.text))
        _write_label(page, Span(f"{margin} | ", "frame"), excerpt, Span(location.label, style))


def _write_label(page: Page, gutter: Span, excerpt: Excerpt, label: Span) -> None:
    """Beside the carets where it fits, and otherwise below them."""
    pointer = [gutter, Span(" " * excerpt.indent), Span(excerpt.carets, label.style)]
    start = len(gutter.text) + excerpt.indent
    width = page.options.width
    if width is None or start + len(excerpt.carets) + 1 + len(label.text) <= width:
        page.line(*pointer, Span(" "), label)
        return
    page.line(*pointer)
    if label.text:
        indent = max(min(excerpt.indent, width - len(gutter.text) - len(label.text)), 0)
        page.paragraph([gutter, Span(" " * indent)], label, hang=len(gutter.text) + indent)


def _write_nodes(page: Page, finding: Finding) -> None:
    for verdict in finding.nodes:
        count = len(verdict.nodes)
        _write_item(page, Span("node" if count == 1 else plural(count, "node"), "bold"), some_of(verdict.nodes, 20))
        for constraint, reason in verdict.failures.items():
            page.paragraph([Span("    "), Span(constraint, "code"), Span(": ")], Span(reason), hang=6)
        if not verdict.failures:
            page.line(Span("    the pod fits"))


def _write_fix(page: Page, fix: Fix) -> None:
    _write_item(page, Span(wording.fix_label(fix), "ok" if fix.verified else "bold"), fix.summary)
    if fix.cost:
        page.paragraph([Span("    cost: ", "dim")], Span(fix.cost), hang=6)
    for label, text in (("command", fix.command), ("patch", fix.patch)):
        if text:
            page.line(Span(f"    {label}:", "dim"))
            page.verbatim(text, indent=6)
