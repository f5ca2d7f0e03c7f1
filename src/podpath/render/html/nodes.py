"""How full the nodes end up: the cluster's totals, a tile for each node, and a table with the fullest first."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from podpath.render.html.elements import el, row, table
from podpath.report import NodeRow

_ALWAYS = ("cpu", "memory", "pods")
_NEARLY_FULL = 0.9
_FEW_NODES = 12


def fill(nodes: Sequence[NodeRow]) -> list[Element]:
    allocatable, requested = Counter[str](), Counter[str]()
    for node in nodes:
        allocatable.update(node.allocatable)
        requested.update(node.requested)
    resources = [name for name in _ALWAYS if allocatable[name]]
    resources += sorted(name for name, amount in requested.items() if amount and name not in _ALWAYS)
    totals = (el("div", el("b", name), _bar(name, requested[name], allocatable[name])) for name in resources)
    rows = (_row(node, resources) for node in sorted(nodes, key=_fullest, reverse=True))
    tiles = [_tiles(nodes)] if len(nodes) > _FEW_NODES else []
    return [el("div.totals", *totals), *tiles, el("div.fill", table(("node", *resources), rows))]


def _share(used: int, total: int) -> float:
    return used / total if total else float(used > 0)


def _fullest(node: NodeRow) -> float:
    return max((_share(used, node.allocatable.get(name, 0)) for name, used in node.requested.items()), default=0)


def _tiles(nodes: Sequence[NodeRow]) -> Element:
    tiles = []
    for node in nodes:
        share = _fullest(node)
        level = "full" if share >= _NEARLY_FULL else f"level{int(share * 4)}"
        tiles.append(el(f"i.{level}", title=f"{node.name}: {share:.0%}"))
    legend = f"A tile for each node: bluer as its scarcest resource fills, and amber from {_NEARLY_FULL:.0%}."
    return el("div", el("div.tiles", *tiles, role="img", aria_label=legend), el("p.muted", legend))


def _row(node: NodeRow, resources: Sequence[str]) -> Element:
    return row(
        node.name, *(_bar(name, node.requested.get(name, 0), node.allocatable.get(name, 0)) for name in resources)
    )


def _bar(resource: str, used: int, total: int) -> Element | None:
    if not (used or total):
        return None
    share = _share(used, total)
    text = f"{_amount(resource, used)} of {_amount(resource, total)}"
    return el("div.bar.full" if share >= _NEARLY_FULL else "div.bar", text, style=f"--fill:{min(share, 1):.0%}")


def _amount(resource: str, amount: int) -> str:
    """Rounded for the eye: `3.9` cores, `11.2Gi`."""
    if resource == "cpu":
        return _rounded(amount / 1000, 3)
    if resource == "memory" or resource.endswith("storage") or resource.startswith("hugepages-"):
        for suffix, power in (("Ti", 40), ("Gi", 30), ("Mi", 20), ("Ki", 10)):
            if amount >= 2**power:
                return _rounded(amount / 2**power, 1) + suffix
    return f"{amount:,}"


def _rounded(number: float, places: int) -> str:
    return f"{number:,.{places}f}".rstrip("0").rstrip(".")
