"""Resource quantities."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache

from podpath.cel import types
from podpath.cel.cost import scan_first
from podpath.cel.errors import EvalError
from podpath.cel.functions import comparisons, overload, succeeds
from podpath.cel.values import MAX_INT, MIN_INT, Opaque
from podpath.kube.quantity import Notation, QuantityError, parse_quantity

_NANO = 10**9
_PARTS = re.compile(r"[+-]?0*([0-9]*)\.?([0-9]*)(.*)")
_DECIMAL_DIGITS = 18
_BINARY_DIGITS = {"Ki": 11, "Mi": 8, "Gi": 5, "Ti": 2}


@dataclass(frozen=True, slots=True)
class Amount(Opaque):
    type_name = types.QUANTITY.name
    nanos: int
    integral: bool = field(default=True, compare=False)
    """Whether Kubernetes holds it as an integer. That depends on how it was written: `1000m` and `1.5Gi` are not."""

    def plus(self, other: "Amount", sign: int = 1) -> "Amount":
        integral = all(each.integral or not each.nanos for each in (self, other))
        return Amount(self.nanos + sign * other.nanos, integral)


@lru_cache(maxsize=1024)
def parse_amount(text: str) -> Amount:
    """The value of `quantity(text)`. Raises EvalError."""
    try:
        quantity = parse_quantity(text)
    except QuantityError as error:
        raise EvalError(str(error)) from None
    whole, fraction, suffix = _PARTS.findall(text)[0]
    if quantity.notation is Notation.BINARY:
        return Amount(quantity.nanos, not fraction and len(whole) <= _BINARY_DIGITS.get(suffix, -1))
    last_digit = parse_quantity(f"0.{'1'.rjust(len(fraction), '0')}{suffix}" if fraction else f"1{suffix}")
    return Amount(quantity.nanos, last_digit.nanos >= _NANO and len(whole + fraction) <= _DECIMAL_DIGITS)


def _as_integer(amount: Amount) -> int:
    if not amount.integral or not MIN_INT <= amount.nanos // _NANO <= MAX_INT:
        raise EvalError("cannot convert value to integer")
    return amount.nanos // _NANO


def _as_double(amount: Amount) -> float:
    try:
        return amount.nanos / _NANO
    except OverflowError:
        return math.inf if amount.nanos > 0 else -math.inf


OVERLOADS = [
    overload("quantity(string) -> Quantity", parse_amount, scan_first),
    overload("isQuantity(string) -> bool", succeeds(parse_amount), scan_first),
    *comparisons("Quantity", lambda amount: amount.nanos),
    overload("sign(Quantity) -> int", lambda amount: (amount.nanos > 0) - (amount.nanos < 0)),
    overload("Quantity asInteger() -> int", _as_integer),
    overload("Quantity isInteger() -> bool", succeeds(_as_integer)),
    overload("Quantity asApproximateFloat() -> double", _as_double),
    overload("Quantity add(Quantity) -> Quantity", Amount.plus),
    overload("Quantity sub(Quantity) -> Quantity", lambda amount, other: amount.plus(other, -1)),
    overload("Quantity add(int) -> Quantity", lambda amount, units: amount.plus(Amount(units * _NANO))),
    overload("Quantity sub(int) -> Quantity", lambda amount, units: amount.plus(Amount(-units * _NANO))),
]
