"""A card for each finding, with its grid of nodes by constraints."""

from xml.etree.ElementTree import Element

from podpath.render import wording
from podpath.render.diagnostic import excerpt_of
from podpath.render.html.elements import el, table
from podpath.render.options import Options
from podpath.report import Finding, Fix, Location, NodeVerdict
from podpath.words import plural, some_of

_MOST_GROUPS = 25
_MOST_NAMES = 100


def card(finding: Finding, anchor: str, options: Options) -> Element:
    also = some_of(finding.also, options.limit(_MOST_NAMES))
    return el(
        f"article.card.{finding.severity}",
        el("p.tags", el("span.badge", finding.severity), " ", el("code", finding.code), f" at {finding.stage}"),
        el("h3", wording.cause(finding)),
        *map(_location, finding.locations),
        el("blockquote", el("b", wording.message_label(finding, options)), finding.message)
        if finding.message
        else None,
        *(el("p.note", note) for note in finding.notes),
        el("p.note", el("b", f"{wording.also_label(finding).capitalize()} "), also) if also else None,
        _grid(finding, options) if finding.nodes else None,
        *map(_fix, finding.fixes),
        id=anchor,
    )


def _location(location: Location) -> Element:
    caption = el("figcaption", wording.place(location))
    if not location.excerpt.strip():
        return el("figure", caption, el("pre", el("span.pointer", location.label)) if location.label else None)
    excerpt = excerpt_of(location)
    pointer = el("span.pointer", f"{' ' * excerpt.indent}{excerpt.carets} {location.label}")
    return el("figure", caption, el("pre", f"{excerpt.text}\n", pointer))


def _grid(finding: Finding, options: Options) -> Element:
    """Nodes that fail alike share a row, and those nearest to fitting come first."""
    groups = sorted(finding.nodes, key=lambda group: len(group.failures))
    shown = groups[: options.limit(_MOST_GROUPS)]
    constraints = list(dict.fromkeys(name for group in shown for name in group.failures))
    rows = [el("tr", _nodes(group, options), *(_cell(group, name) for name in constraints)) for group in shown]
    hidden = sum(len(group.nodes) for group in groups[len(shown) :])
    rest = el("p.muted", f"and {plural(hidden, 'more node')} (-v lists them)") if hidden else None
    return el("div.grid", table(("nodes", *constraints), rows, paged=False), rest)


def _nodes(group: NodeVerdict, options: Options) -> Element:
    if len(group.nodes) <= 3:
        return el("th", ", ".join(group.nodes), scope="row")
    summary = el("summary", f"{plural(len(group.nodes), 'node')} like {group.nodes[0]}")
    return el("th", el("details", summary, some_of(group.nodes, options.limit(_MOST_NAMES))), scope="row")


def _cell(group: NodeVerdict, constraint: str) -> Element:
    if constraint in group.failures:
        return el("td.fails", group.failures[constraint] or "fails")
    return el("td.passes", "passes")


def _fix(fix: Fix) -> Element:
    return el(
        "div.fix.ok" if fix.verified else "div.fix",
        el("p", el("span.badge", wording.fix_label(fix)), " ", fix.summary),
        el("p.muted", f"Cost: {fix.cost}") if fix.cost else None,
        *(el("pre", text.rstrip()) for text in (fix.command, fix.patch) if text),
    )
