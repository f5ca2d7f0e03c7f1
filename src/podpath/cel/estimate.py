"""The most that an expression could cost, worked out from the largest values that its variables may hold.

The API server refuses a CRD whose rules could cost too much. Where a size is not followed here it counts as small,
so the figure may be under the server's but is not over it.
"""

from collections.abc import Mapping
from typing import NamedTuple

from podpath.cel import syntax, types
from podpath.cel.checker import Checked, Resolved
from podpath.cel.cost import LIST_COST, MAP_COST, scan
from podpath.cel.macros import Macro
from podpath.cel.parser import room_to_recurse
from podpath.cel.syntax import Node


class Extent(NamedTuple):
    """An upper bound on a value's length, and on the lengths of what it holds."""

    size: int
    item: "Extent | None" = None
    fields: "Mapping[str, Extent] | None" = None


class _Estimate(NamedTuple):
    cost: int
    extent: Extent


_SMALL = Extent(1)
_UNBOUNDED = Extent(2**64)
_PER_TURN = {"all": 3, "exists": 4, "exists_one": 2, "filter": LIST_COST + 3, "map": LIST_COST + 2}
_COMPARISONS = frozenset({"_==_", "_!=_", "_<_", "_<=_", "_>_", "_>=_"})
_SAME_LENGTH = frozenset({"lowerAscii", "upperAscii", "substring", "trim"})
_SEARCHES = frozenset({"isSorted", "sum", "min", "max", "indexOf", "lastIndexOf"})


def worst_cost(checked: Checked, variables: Mapping[str, Extent]) -> int:
    with room_to_recurse():
        return _estimate(checked, checked.root, variables).cost


def _estimate(checked: Checked, node: Node, scope: Mapping[str, Extent]) -> _Estimate:
    if macro := checked.macros.get(node):
        return _loop(checked, macro, scope)
    if isinstance(node, syntax.Name) or node in checked.globals:
        return _Estimate(1, scope.get(syntax.dotted_name(node) or "", _SMALL))
    if isinstance(node, syntax.Literal):
        return _Estimate(0, Extent(len(node.value)) if isinstance(node.value, str | bytes) else _SMALL)
    call = checked.calls.get(node)
    parts = [_estimate(checked, child, scope) for child in (call.args if call else node.children())]
    total, extents = sum(part.cost for part in parts), [part.extent for part in parts]
    if call:
        own = _call(call, [checked.types[arg] for arg in call.args], extents)
        return _Estimate(total + own.cost, own.extent)
    return _compound(node, parts, total)


def _compound(node: Node, parts: list[_Estimate], total: int) -> _Estimate:
    extents = [part.extent for part in parts]
    match node:
        case syntax.Select():
            return _Estimate(total + 1, (extents[0].fields or {}).get(node.field) or extents[0].item or _SMALL)
        case syntax.Index():
            return _Estimate(total + 1, extents[0].item or _SMALL)
        case syntax.Conditional():
            return _Estimate(parts[0].cost + max(parts[1].cost, parts[2].cost), _largest(extents[1:]))
        case syntax.ListOf():
            return _Estimate(total + LIST_COST, Extent(len(parts), _largest(extents)))
        case syntax.MapOf():
            return _Estimate(total + MAP_COST, Extent(len(node.keys), _largest(extents[1::2])))
        case syntax.Call():  # has(), whose last step is free
            return _Estimate(total - 1, _SMALL)
    return _Estimate(total, _SMALL)


def _largest(extents: list[Extent]) -> Extent:
    return max(extents, key=lambda extent: extent.size, default=_SMALL)


def _loop(checked: Checked, macro: Macro, scope: Mapping[str, Extent]) -> _Estimate:
    target = _estimate(checked, macro.target, scope)
    once = macro.name in ("optMap", "optFlatMap")
    item = target.extent if once else target.extent.item or _SMALL
    keys = checked.types[macro.target].name == "map" and len(macro.variables) == 1
    bound = [Extent(0)] if keys else [Extent(0), item][-len(macro.variables) :]
    inner = {
        **scope,
        **{syntax.dotted_name(name) or "": each for name, each in zip(macro.variables, bound, strict=True)},
    }
    body = _estimate(checked, macro.body, inner)
    turn = body.cost + (_estimate(checked, macro.guard, inner).cost if macro.guard else 0)
    if once:
        return _Estimate(target.cost + turn, body.extent)
    cost = target.cost + target.extent.size * (turn + _PER_TURN.get(macro.name, 2))
    if macro.name in ("all", "exists", "exists_one"):
        return _Estimate(cost + (2 if macro.name == "exists_one" else 1), _SMALL)
    return _Estimate(cost + LIST_COST + 1, Extent(target.extent.size))


def _call(call: Resolved, given: list[types.Type], extents: list[Extent]) -> _Estimate:
    """The cost of a call apart from its arguments, and the extent of its result."""
    name, sizes = call.function, [extent.size for extent in extents]
    if name in _COMPARISONS:
        return _Estimate(scan(min(sizes)), _SMALL)
    if name == "string" and given[0] in (types.INT, types.UINT, types.DOUBLE):
        return _Estimate(1, _UNBOUNDED)
    if name in ("dyn", "value", "orValue", "optional.of"):
        return _Estimate(1, extents[0] if name == "dyn" else _SMALL)
    if any(each.name == "list" for each in given):
        return _list_call(name, given, extents)
    return _text_call(name, sizes) if given and given[0] in (types.STRING, types.DYN) else _Estimate(1, _SMALL)


def _list_call(name: str, given: list[types.Type], extents: list[Extent]) -> _Estimate:
    first, item = extents[0].size, extents[0].item or _SMALL
    if name == "@in":
        return _Estimate(extents[1].size, _SMALL)
    if name == "_+_":
        return _Estimate(1, Extent(first + extents[1].size))
    if name.startswith("sets."):
        return _Estimate(1 + first * extents[1].size * (2 if name == "sets.equivalent" else 1), _SMALL)
    if name == "join":
        length = first * item.size + sum(max(first - 1, 0) * separator.size for separator in extents[1:])
        return _Estimate(scan(length), Extent(length))
    if name in _SEARCHES:
        return _Estimate(first * (1 + (scan(item.size) if given[0].params == (types.STRING,) else 0)), _SMALL)
    return _Estimate(1, _SMALL)


def _text_call(name: str, sizes: list[int]) -> _Estimate:
    length = sizes[0]
    if name in ("matches", "find", "findAll"):
        return _Estimate(scan(length + 1) * ((sizes[1] + 3) // 4), Extent(length))
    if name == "contains":
        return _Estimate(scan(length) * scan(sizes[1]), _SMALL)
    if name in ("startsWith", "endsWith"):
        return _Estimate(scan(sizes[1]), _SMALL)
    if name == "_+_":
        return _Estimate(scan(sum(sizes)), Extent(sum(sizes)))
    if name in _SAME_LENGTH or name in _SEARCHES or name == "url":
        return _Estimate(scan(length), Extent(length) if name in _SAME_LENGTH else _SMALL)
    if name in ("replace", "split"):
        return _Estimate(scan(2 * length), Extent(length) if name == "replace" or len(sizes) == 2 else _SMALL)
    return _Estimate(1, _SMALL)
