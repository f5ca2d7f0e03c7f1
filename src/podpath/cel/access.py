"""Reading a field, a key or an index from a value of any type."""

from typing import Any

from podpath.cel.errors import EvalError
from podpath.cel.library.conversions import double_text
from podpath.cel.values import MISSING, NONE, Optional, Record, entry, type_name

_KEYS = (str, int, float)
_GO_TYPES = {"null_type": "types.Null", "list": "*types.baseList", "map": "*types.baseMap"}


def go_type(value: Any) -> str:
    """The name under which the API server's messages mention a value's type."""
    name = type_name(value)
    return _GO_TYPES.get(name) or f"types.{name.rpartition('.')[2].capitalize()}"


def read(holder: Any, key: Any) -> Any:
    """`holder.key` and `holder[key]`. Reading from an optional gives an optional."""
    if type(holder) is Optional:
        return read_optional(holder, key)
    value = holder.field(key) if isinstance(holder, Record) and type(key) is str else _find(holder, key)
    if value is not MISSING:
        return value
    shown = double_text(key) if type(key) is float else str(key).lower() if type(key) is bool else key
    raise EvalError(f"index out of bounds: {shown}" if isinstance(holder, list) else f"no such key: {shown}")


def read_optional(holder: Any, key: Any) -> Optional:
    """`holder.?key` and `holder[?key]`."""
    if type(holder) is Optional:
        holder = holder.value
    value = holder.get(key, MISSING) if type(holder) is dict and type(key) is str else _find(holder, key)
    return NONE if value is MISSING else Optional(value)


def _find(holder: Any, key: Any) -> Any:
    if not isinstance(key, _KEYS):
        raise EvalError(f"invalid qualifier type: {'<nil>' if key is None else go_type(key)}")
    if isinstance(holder, dict):
        return entry(holder, key)
    if isinstance(holder, list):
        if isinstance(key, str | bool):
            raise EvalError(f"unsupported index type '{type_name(key)}' in list")
        if isinstance(key, float) and not key.is_integer():
            raise EvalError(f"unsupported index value {double_text(key)} in list")
        return holder[int(key)] if 0 <= key < len(holder) else MISSING
    return holder.field(key) if isinstance(holder, Record) and type(key) is str else MISSING
