"""Compiles the macros that bind variables. Each turn of a loop costs what its expansion would in Kubernetes."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, structs

from podpath.cel.access import go_type
from podpath.cel.cost import LIST_COST, Code, Frame, Run
from podpath.cel.errors import NO_OVERLOAD, CostLimitError, EvalError, Undecided
from podpath.cel.library.lists import sorted_by
from podpath.cel.values import MISSING, NONE, Optional, map_of, type_name


class Loop(Struct, frozen=True):
    name: str
    target: Run
    slots: slice
    """Where in the frame's locals its one or two variables are."""
    guard: Code | None
    body: Code


def compile_loop(loop: Loop) -> Run:
    match loop.name:
        case "all" | "exists":
            return _quantifier(loop, decisive=loop.name == "exists")
        case "optMap" | "optFlatMap":
            return lambda frame: _map_optional(loop, frame)
        case "exists_one":
            return lambda frame: sum([truth(result) for result in _results(loop, frame, 1)]) == 1
        case "filter":
            chosen = structs.replace(loop, guard=loop.body, body=Code(lambda frame: frame.locals[loop.slots.start], 1))
            return lambda frame: list(_results(chosen, frame, LIST_COST + 2))
        case "sortBy":
            return lambda frame: _sort(loop, frame)
        case "transformMap":
            return lambda frame: map_of(list(_with_subjects(loop, frame, 2)))
        case "transformMapEntry":
            return lambda frame: _merge(_results(loop, frame, 2))
    return lambda frame: list(_results(loop, frame, LIST_COST + 2))


def truth(value: Any) -> bool:
    if value is True or value is False:
        return value
    raise EvalError(NO_OVERLOAD)


def graver(earlier: EvalError | None, later: EvalError) -> EvalError:
    """Which of two failed operands speaks for both."""
    if earlier is None or (isinstance(later, Undecided) and not isinstance(earlier, Undecided)):
        return later
    return earlier


def _range(loop: Loop, frame: Frame) -> tuple[int | slice, Iterable[Any]]:
    """The values to go through, and the place in the frame's locals that takes each."""
    target = loop.target(frame)
    single = loop.slots.stop - loop.slots.start == 1
    if type(target) is not list and not isinstance(target, list | dict):
        wording = "got '{}', expected iterable type" if single else "unsupported comprehension range type: {}"
        raise EvalError(wording.format(go_type(target)))
    if single:
        return loop.slots.start, target
    return loop.slots, target.items() if isinstance(target, dict) else enumerate(target)


def _quantifier(loop: Loop, *, decisive: bool) -> Run:
    body, step, neutral = loop.body.run, loop.body.cost + (4 if decisive else 3), not decisive

    def run(frame: Frame) -> bool:
        place, items = _range(loop, frame)
        variables, failure = frame.locals, None
        for variables[place] in items:
            frame.left -= step
            if frame.left < 0:
                raise CostLimitError
            try:
                result = body(frame)
                if result is not neutral and truth(result) is decisive:
                    return decisive
            except EvalError as error:
                failure = graver(failure, error)
        if failure:
            raise failure
        return neutral

    return run


def _results(loop: Loop, frame: Frame, overhead: int) -> Iterator[Any]:
    place, items = _range(loop, frame)
    guard, body = loop.guard, loop.body
    for frame.locals[place] in items:
        if guard:
            frame.charge(guard.cost or 1)
            if not truth(guard.run(frame)):
                continue
        frame.charge(body.cost + overhead)
        yield body.run(frame)


def _map_optional(loop: Loop, frame: Frame) -> Any:
    target = loop.target(frame)
    if type(target) is not Optional:
        raise EvalError(f"{NO_OVERLOAD}: hasValue({type_name(target)})")
    if target.value is MISSING:
        return NONE
    frame.locals[loop.slots.start] = target.value
    frame.charge(loop.body.cost + 2)
    result = loop.body.run(frame)
    return Optional(result) if loop.name == "optMap" else result


def _with_subjects(loop: Loop, frame: Frame, overhead: int) -> list[tuple[Any, Any]]:
    """Each result, after the value of the first variable that gave it."""
    return [(frame.locals[loop.slots.start], result) for result in _results(loop, frame, overhead)]


def _sort(loop: Loop, frame: Frame) -> list[Any]:
    pairs = _with_subjects(loop, frame, LIST_COST + 2)
    return sorted_by([item for item, _ in pairs], [key for _, key in pairs])


def _merge(parts: Iterable[Any]) -> dict[Any, Any]:
    merged: dict[tuple[type, Any], Any] = {}
    for part in parts:
        if not isinstance(part, dict):
            raise EvalError(NO_OVERLOAD)
        for key, value in part.items():
            if (type(key), key) in merged:
                raise EvalError(f"insert failed: key {str(key).lower() if type(key) is bool else key} already exists")
            merged[type(key), key] = value
    return map_of([(key, value) for (_, key), value in merged.items()])
