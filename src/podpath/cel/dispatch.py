"""Compiles a call: picks the overload from the arguments' run-time types, and charges for it."""

from typing import Any

from podpath.cel.checker import Resolved
from podpath.cel.cost import Code, Frame, Run
from podpath.cel.errors import NO_OVERLOAD, EvalError
from podpath.cel.functions import Overload
from podpath.cel.library import overloads_of
from podpath.cel.types import Type, is_open
from podpath.cel.values import MISSING, Duration, Optional, Timestamp, equal, type_name

_TERSE = frozenset({"contains", "matches", "find", "findAll", "@in", "!_"})
_BY_FIRST_ARGUMENT = frozenset({"size", "-_", "_+_", "_-_", "_*_", "_/_", "_%_", "_<_", "_<=_", "_>_", "_>=_"})
_SHORT_TEXT = 10


def call(resolved: Resolved, args: list[Code]) -> Code:
    runs = [arg.run for arg in args]
    cost = 1 + sum(arg.cost for arg in args)
    if resolved.function in ("_==_", "_!=_"):
        return Code(_equality(runs[0], runs[1], resolved.function == "_!=_"), cost)
    if resolved.function in ("or", "orValue"):
        return Code(_alternative(resolved, args[0].run, args[1]), args[0].cost)
    if resolved.function in ("startsWith", "endsWith"):
        return Code(_affix(resolved.overloads[0], runs[0], runs[1]), cost)
    return Code(_dynamic(resolved, runs), cost)


def _affix(overload: Overload, first: Run, second: Run) -> Run:
    """The commonest call in policies goes without the general search for an overload."""
    test = overload.run

    def run(frame: Frame) -> Any:
        text, affix = first(frame), second(frame)
        if type(text) is not str or type(affix) is not str:
            raise EvalError(NO_OVERLOAD)
        frame.left -= (len(text) - 1) // 10 if text else 0
        return test(text, affix)

    return run


def _equality(first: Run, second: Run, negated: bool) -> Run:
    def run(frame: Frame) -> bool:
        left, right = first(frame), second(frame)
        kind = type(left)
        if kind is type(right):
            if kind is str:
                if len(left) > _SHORT_TEXT:
                    frame.charge((min(len(left), len(right)) - 1) // 10)
                return (left == right) is not negated
            if kind is int or kind is bool:
                return (left == right) is not negated
        if right is not None:
            frame.visit((left,))
        return equal(left, right) is not negated

    return run


def _alternative(resolved: Resolved, first: Run, fallback: Code) -> Run:
    """`or` and `orValue` evaluate their argument only if it is needed."""
    unwrap = resolved.function == "orValue"

    def run(frame: Frame) -> Any:
        value = first(frame)
        if type(value) is not Optional:
            return value
        if value.value is not MISSING:
            return value.value if unwrap else value
        frame.left -= fallback.cost
        return fallback.run(frame)

    return run


def _dynamic(resolved: Resolved, runs: list[Run]) -> Run:
    chosen: dict[tuple[type, ...], Overload] = {}
    # Kubernetes prices an operator by size only when the checker could tell which overload it is.
    priced = len(resolved.overloads) == 1 or resolved.function[0].isalpha()

    def invoke(frame: Frame, classes: tuple[type, ...], *values: Any) -> Any:
        overload = chosen.get(classes)
        if overload is None:
            overload = _choose(resolved, values)
            if len(resolved.overloads) == 1 or not overload.deep:
                chosen[classes] = overload
        if overload.deep:
            frame.visit(values)
        if overload.cost:
            (frame.charge if priced else frame.labour)(overload.cost(*values) - 1)
        return overload.run(*values)

    if len(runs) == 1:
        (only,) = runs
        return lambda frame: invoke(frame, (type(value := only(frame)),), value)
    if len(runs) == 2:
        first, second = runs
        return lambda frame: invoke(frame, (type(a := first(frame)), type(b := second(frame))), a, b)

    def run(frame: Frame) -> Any:
        values = [each(frame) for each in runs]
        return invoke(frame, tuple(map(type, values)), *values)

    return run


def _choose(resolved: Resolved, values: tuple[Any, ...]) -> Overload:
    function = resolved.function
    for overload in resolved.overloads:
        if all(map(_fits, overload.params, values)):
            return overload
    if function in _TERSE:
        raise EvalError(NO_OVERLOAD)
    if function not in _BY_FIRST_ARGUMENT:
        raise EvalError(f"{NO_OVERLOAD}: {function}({', '.join(map(type_name, values))})")
    supported = any(_fits(overload.params[0], values[0]) for overload in overloads_of(function))
    terse = supported or isinstance(values[0], str | Duration | Timestamp)
    raise EvalError(NO_OVERLOAD if terse else f"{NO_OVERLOAD}: {function}")


def _fits(param: Type, value: Any) -> bool:
    if is_open(param):
        return True
    if param.name != type_name(value):
        return False
    return param.name != "list" or not value or _fits(param.params[0], value[0])
