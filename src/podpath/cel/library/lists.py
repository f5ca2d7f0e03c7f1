"""Functions on lists, and on lists taken as sets."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from podpath.cel.errors import NO_OVERLOAD, EvalError
from podpath.cel.functions import Overload, overload
from podpath.cel.library.operators import ORDERED, checked_int, checked_uint
from podpath.cel.values import NUMBERS, Duration, Timestamp, Uint, contains, equal

_ZEROS = {"int": 0, "uint": Uint(0), "double": 0.0, "duration": Duration(0)}


def _comparable(items: list[Any]) -> list[Any]:
    kinds = set(map(type, items))
    if not (kinds <= NUMBERS or (len(kinds) == 1 and kinds <= {bool, str, bytes, Duration, Timestamp})):
        raise EvalError(NO_OVERLOAD)
    return items


def sorted_by(items: list[Any], keys: list[Any]) -> list[Any]:
    if len(set(map(type, keys))) > 1:
        raise EvalError("list elements must have the same type")
    return [item for _, item in sorted(zip(_comparable(keys), items, strict=True), key=lambda pair: pair[0])]


def _extreme(pick: Callable[[list[Any]], Any]) -> Callable[[list[Any]], Any]:
    """Kubernetes passes over the items that do not compare with the first."""

    def run(items: list[Any]) -> Any:
        if not items:
            raise EvalError(f"{pick.__name__} called on empty list")
        kinds = NUMBERS if type(items[0]) in NUMBERS else {type(items[0])}
        return pick(_comparable([item for item in items if type(item) in kinds]))

    return run


def _sum(zero: Any) -> Callable[[list[Any]], Any]:
    def run(items: list[Any]) -> Any:
        if any(type(item) is not type(zero) for item in items):
            raise EvalError(NO_OVERLOAD)
        if isinstance(zero, Duration):
            return Duration(checked_int(sum(item.nanos for item in items)))
        total = sum(items, zero)
        return total if isinstance(zero, float) else (checked_uint if isinstance(zero, Uint) else checked_int)(total)

    return run


def _is_sorted(items: list[Any]) -> bool:
    return all(earlier <= later for earlier, later in pairwise(_comparable(items)))


def _positions(items: list[Any], wanted: Any) -> list[int]:
    return [position for position, item in enumerate(items) if equal(item, wanted)] or [-1]


def _slice(items: list[Any], start: int, end: int) -> list[Any]:
    if start < 0 or end < 0:
        raise EvalError(f"cannot slice({start}, {end}), negative indexes not supported")
    if start > end:
        raise EvalError(f"cannot slice({start}, {end}), start index must be less than or equal to end index")
    if end > len(items):
        raise EvalError(f"cannot slice({start}, {end}), list is length {len(items)}")
    return items[start:end]


def _flatten(items: list[Any], depth: int = 1) -> list[Any]:
    if depth < 0:
        raise EvalError("level must be non-negative")
    return [leaf for item in items for leaf in (_flatten(item, depth - 1) if depth and type(item) is list else [item])]


def _distinct(items: list[Any]) -> list[Any]:
    return [item for position, item in enumerate(items) if not contains(items[:position], item)]


def _includes(items: list[Any], others: list[Any]) -> bool:
    return all(contains(items, other) for other in others)


def _length(items: list[Any], *_: object) -> int:
    return len(items)


def _pairs(items: list[Any], others: list[Any] | None = None) -> int:
    return 1 + len(items) * len(items if others is None else others)


def _typed() -> Iterator[Overload]:
    for name in ORDERED:
        yield overload(f"list({name}) isSorted() -> bool", _is_sorted, _length, deep=True)
        yield overload(f"list({name}) min() -> {name}", _extreme(min), _length, deep=True)
        yield overload(f"list({name}) max() -> {name}", _extreme(max), _length, deep=True)
        yield overload(f"list({name}) sort() -> list({name})", lambda a: sorted_by(a, a), _pairs, deep=True, since=34)
    for name, zero in _ZEROS.items():
        yield overload(f"list({name}) sum() -> {name}", _sum(zero), _length, deep=True)


OVERLOADS = [
    *_typed(),
    overload("list(A) indexOf(A) -> int", lambda items, item: _positions(items, item)[0], _length, deep=True),
    overload("list(A) lastIndexOf(A) -> int", lambda items, item: _positions(items, item)[-1], _length, deep=True),
    overload("sets.contains(list(A), list(A)) -> bool", _includes, _pairs, deep=True),
    overload(
        "sets.equivalent(list(A), list(A)) -> bool",
        lambda a, b: _includes(a, b) and _includes(b, a),
        lambda a, b: 2 * _pairs(a, b) - 1,
        deep=True,
    ),
    overload(
        "sets.intersects(list(A), list(A)) -> bool", lambda a, b: any(contains(b, x) for x in a), _pairs, deep=True
    ),
    overload("list(A) slice(int, int) -> list(A)", _slice, _length, since=34),
    overload("list(list(A)) flatten() -> list(A)", _flatten, _length, deep=True, since=34),
    overload("list(dyn) flatten(int) -> list(dyn)", _flatten, _length, deep=True, since=34),
    overload("list(A) distinct() -> list(A)", _distinct, _pairs, deep=True, since=34),
    overload("list(A) reverse() -> list(A)", lambda items: items[::-1], _length, since=34),
    overload("lists.range(int) -> list(int)", lambda n: list(range(n)), lambda n: max(n, 1), since=34),
]
