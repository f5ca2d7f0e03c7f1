"""Recognises the calls that bind variables or test presence, for the checker and the compiler alike."""

from typing import NamedTuple

from podpath.cel.syntax import Call, Node


class Shape(NamedTuple):
    variables: int
    since: int = 0


_SHAPES = {
    ("all", 2): Shape(1),
    ("exists", 2): Shape(1),
    ("exists_one", 2): Shape(1),
    ("filter", 2): Shape(1),
    ("map", 2): Shape(1),
    ("map", 3): Shape(1),
    ("optMap", 2): Shape(1),
    ("optFlatMap", 2): Shape(1),
    ("sortBy", 2): Shape(1, since=34),
    **{(name, 3): Shape(2, since=32) for name in ("all", "exists", "exists_one", "existsOne")},
    **{
        (name, count): Shape(2, since=32)
        for name in ("transformList", "transformMap", "transformMapEntry")
        for count in (3, 4)
    },
}


class Macro(NamedTuple):
    """`target.name(variables..., guard, body)`"""

    name: str
    target: Node
    variables: tuple[Node, ...]
    guard: Node | None
    body: Node


def macro_of(call: Call, minor: int) -> Macro | None:
    shape = _SHAPES.get((call.function, len(call.args)))
    if shape is None or call.target is None or shape.since > minor:
        return None
    guard = call.args[-2] if len(call.args) == shape.variables + 2 else None
    name = "exists_one" if call.function == "existsOne" else call.function
    return Macro(name, call.target, call.args[: shape.variables], guard, call.args[-1])


def is_presence_test(call: Call) -> bool:
    return call.function == "has" and call.target is None and len(call.args) == 1
