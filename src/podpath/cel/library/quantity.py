"""Resource quantities. The value is podpath's own `Quantity`."""

import math
import operator

from podpath.cel.cost import scan_first
from podpath.cel.errors import EvalError
from podpath.cel.functions import comparisons, overload, succeeds
from podpath.cel.values import MAX_INT, MIN_INT
from podpath.kube.quantity import Quantity, QuantityError, parse_quantity

_NANO = 10**9


def _quantity(text: str) -> Quantity:
    try:
        return parse_quantity(text)
    except QuantityError as error:
        raise EvalError(str(error)) from None


def _as_integer(quantity: Quantity) -> int:
    if quantity.nanos % _NANO or not MIN_INT <= quantity.value <= MAX_INT:
        raise EvalError("cannot convert value to integer")
    return quantity.value


def _as_double(quantity: Quantity) -> float:
    try:
        return quantity.nanos / _NANO
    except OverflowError:
        return math.inf if quantity.nanos > 0 else -math.inf


OVERLOADS = [
    overload("quantity(string) -> Quantity", _quantity, scan_first),
    overload("isQuantity(string) -> bool", succeeds(_quantity), scan_first),
    *comparisons("Quantity", lambda quantity: quantity.nanos),
    overload("sign(Quantity) -> int", lambda quantity: (quantity.nanos > 0) - (quantity.nanos < 0)),
    overload("Quantity asInteger() -> int", _as_integer),
    overload("Quantity isInteger() -> bool", succeeds(_as_integer)),
    overload("Quantity asApproximateFloat() -> double", _as_double),
    overload("Quantity add(Quantity) -> Quantity", operator.add),
    overload("Quantity sub(Quantity) -> Quantity", operator.sub),
    overload("Quantity add(int) -> Quantity", lambda quantity, amount: quantity + Quantity(amount * _NANO)),
    overload("Quantity sub(int) -> Quantity", lambda quantity, amount: quantity - Quantity(amount * _NANO)),
]
