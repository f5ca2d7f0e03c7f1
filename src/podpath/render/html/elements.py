"""Builds the page as a tree, so that text can become nothing but text."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from podpath.render.text import printable

Child = Element | str | None


def el(selector: str, *children: Child, **attributes: str) -> Element:
    """`el("p.note", "text", aria_label="x")` is `<p class="note" aria-label="x">text</p>`. None is left out."""
    tag, *classes = selector.split(".")
    element = Element(tag, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), printable(value, multiline=True))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child, multiline=True)
        elif child:
            element.text = (element.text or "") + printable(child, multiline=True)
    return element


def table(columns: Iterable[str], rows: Iterable[Element], *, paged: bool = True) -> Element:
    head = el("thead", el("tr", *(el("th", column, scope="col") for column in columns)))
    return el("div.scroll", el("table", head, el("tbody.list" if paged else "tbody", *rows)))


def row(*cells: Child) -> Element:
    return el("tr", *(el("td", cell) for cell in cells))


def section(anchor: str, title: str, *children: Child) -> Element:
    return el("section", el("h2", title), *children, id=anchor)
