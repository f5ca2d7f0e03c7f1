"""The JMESPath functions that compute with numbers, quantities and versions."""

import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from functools import reduce
from typing import Any

from podpath.cel.library.semver import parse_semver
from podpath.kube.quantity import Quantity, QuantityError, parse_quantity
from podpath.policytest.failures import Unsupported

_Amount = int | float | str
_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "!=": operator.ne,
    "!": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "": operator.eq,
}
_BOUND = re.compile(rf"({'|'.join(_COMPARISONS)})\s*(\d\S*)")


def _quantity(text: str) -> Quantity:
    try:
        return parse_quantity(text)
    except QuantityError:
        raise Unsupported("arithmetic on text is supported only for quantities, not for durations") from None


def _alike(combine: Callable[[Any, Any], Any]) -> Callable[[_Amount, _Amount], _Amount]:
    def function(left: _Amount, right: _Amount) -> Any:
        if isinstance(left, str) and isinstance(right, str):
            first = _quantity(left)
            return str(Quantity(combine(first.nanos, _quantity(right).nanos), first.notation))
        return combine(left, right)

    return function


def _multiply(left: _Amount, right: int | float) -> _Amount:
    if not isinstance(left, str):
        return left * right
    return str(Quantity(int(_quantity(left).nanos * Decimal(str(right))), _quantity(left).notation))


def _divide(left: _Amount, right: _Amount) -> _Amount:
    if isinstance(left, str) and not isinstance(right, str):
        return str(Quantity(int(_quantity(left).nanos / Decimal(str(right))), _quantity(left).notation))
    if isinstance(left, str) and isinstance(right, str):
        return _quantity(left).nanos / _quantity(right).nanos
    return float(operator.truediv(left, right))


def _remainder(left: Any, right: Any) -> Any:
    """Go's, which has the sign of the dividend."""
    return abs(left) % abs(right) * (-1 if left < 0 else 1)


def _round(number: int | float, places: int | float) -> float:
    return float(Decimal(str(number)).quantize(Decimal(1).scaleb(-int(places)), ROUND_HALF_UP))


def _semver_compare(version: str, ranges: str) -> bool:
    """`ranges` is such as `>=1.2.0 <2.0.0 || 3.0.0`."""
    found = parse_semver(version)
    alternatives = [_BOUND.findall(each) for each in ranges.split("||")]
    if not all(alternatives):
        raise ValueError("semver_compare() needs a range, such as >=1.2.0")
    return any(all(_COMPARISONS[sign](found, parse_semver(bound)) for sign, bound in each) for each in alternatives)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "add": _alike(operator.add),
    "divide": _divide,
    "modulo": _alike(_remainder),
    "multiply": _multiply,
    "round": _round,
    "semver_compare": _semver_compare,
    "subtract": _alike(operator.sub),
    "sum": lambda amounts: reduce(_alike(operator.add), amounts) if amounts else 0,
}
