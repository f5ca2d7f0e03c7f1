"""How a library declares a function: one signature for the checker, with its implementation and its cost."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from podpath.cel import types
from podpath.cel.errors import EvalError
from podpath.cel.types import Type

_SIGNATURE = re.compile(r"(?:(?P<receiver>\S*[^\s,]) )?(?P<name>[^\s(]+)\((?P<params>.*)\) -> (?P<result>.+)")
_ALIASES = {
    "optional": "optional_type",
    "duration": types.DURATION.name,
    "timestamp": types.TIMESTAMP.name,
    "Quantity": types.QUANTITY.name,
    "Semver": types.SEMVER.name,
}


@dataclass(frozen=True)
class Overload:
    name: str
    receiver: str | None
    written_params: str
    written_result: str
    run: Callable[..., Any]
    cost: Callable[..., int] | None
    """From the arguments. None means 1."""
    deep: bool
    """Whether it may walk all that its arguments hold."""
    since: int
    """The minor version of Kubernetes that brought it."""

    @cached_property
    def params(self) -> tuple[Type, ...]:
        """The receiver, if there is one, comes first."""
        return _parse_types(f"{self.receiver or ''},{self.written_params}")

    @cached_property
    def result(self) -> Type:
        return _parse_types(self.written_result)[0]


def overload(
    signature: str,
    run: Callable[..., Any],
    cost: Callable[..., int] | None = None,
    *,
    deep: bool = False,
    since: int = 0,
) -> Overload:
    """`size(string) -> int` declares a function and `list(A) first() -> optional(A)` a method. A and B are generic."""
    match = _SIGNATURE.fullmatch(signature)
    if match is None:
        raise ValueError(f"not a signature: {signature}")
    return Overload(match["name"], match["receiver"], match["params"], match["result"], run, cost, deep, since)


def _parse_types(written: str) -> tuple[Type, ...]:
    levels: list[list[Type]] = [[]]
    for word in re.findall(r"[\w.]+|[()]", written):
        if word == "(":
            levels.append([])
        elif word == ")":
            params = tuple(levels.pop())
            levels[-1][-1] = Type(levels[-1][-1].name, params)
        else:
            levels[-1].append(Type(_ALIASES.get(word, word), variable=len(word) == 1))
    return tuple(levels[0])


def succeeds(read: Callable[..., object]) -> Callable[..., bool]:
    """Makes `isX` from the function `x` that reads one."""

    def run(*args: object) -> bool:
        try:
            read(*args)
        except EvalError:
            return False
        return True

    return run


def comparisons(name: str, key: Callable[[Any], Any], since: int = 0) -> list[Overload]:
    """The three methods that order the values of an opaque type."""
    return [
        overload(f"{name} isLessThan({name}) -> bool", lambda a, b: key(a) < key(b), since=since),
        overload(f"{name} isGreaterThan({name}) -> bool", lambda a, b: key(a) > key(b), since=since),
        overload(f"{name} compareTo({name}) -> int", lambda a, b: (key(a) > key(b)) - (key(a) < key(b)), since=since),
    ]
