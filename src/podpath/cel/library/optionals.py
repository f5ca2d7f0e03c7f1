"""Optional values. Their syntax is in the parser, and `optMap` and `optFlatMap` are macros."""

from typing import Any

from podpath.cel.errors import EvalError
from podpath.cel.functions import overload
from podpath.cel.values import MISSING, NONE, Duration, Optional


def _value(optional: Optional) -> Any:
    if optional.value is MISSING:
        raise EvalError("optional.none() dereference")
    return optional.value


def _unless_zero(value: Any) -> Optional:
    return Optional(value) if value and value != Duration(0) else NONE


def _present(optionals: list[Any]) -> list[Any]:
    if not all(isinstance(each, Optional) for each in optionals):
        raise EvalError("value is not optional")
    return [each.value for each in optionals if each.value is not MISSING]


OVERLOADS = [
    overload("optional.of(A) -> optional(A)", Optional),
    overload("optional.ofNonZeroValue(A) -> optional(A)", _unless_zero),
    overload("optional.none() -> optional(A)", lambda: NONE),
    overload("optional.unwrap(list(optional(A))) -> list(A)", _present, deep=True),
    overload("list(optional(A)) unwrapOpt() -> list(A)", _present, deep=True),
    overload("optional(A) hasValue() -> bool", lambda optional: optional.value is not MISSING),
    overload("optional(A) value() -> A", _value),
    overload("optional(A) or(optional(A)) -> optional(A)", lambda a, b: b if a.value is MISSING else a),
    overload("optional(A) orValue(A) -> A", lambda a, b: b if a.value is MISSING else a.value),
    overload("list(A) first() -> optional(A)", lambda items: Optional(items[0]) if items else NONE),
    overload("list(A) last() -> optional(A)", lambda items: Optional(items[-1]) if items else NONE),
]
