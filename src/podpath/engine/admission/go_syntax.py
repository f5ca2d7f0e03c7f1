"""Values in validation errors as servers before 1.34 print them: in Go's syntax, which names their types.

Quantities and most structs would show memory addresses or the digits as they were first parsed. Those stay JSON.
"""

from typing import Any

from podpath.kube.gotext import quote, to_json
from podpath.kube.objects import Obj

_LIST_ITEMS = {
    "scopes": "core.ResourceQuotaScope",
    "accessModes": "core.PersistentVolumeAccessMode",
    "validationActions": "admissionregistration.ValidationAction",
}
_COUNTS_OR_PERCENTS = ("maxSurge", "maxUnavailable", "minAvailable")


def printed(value: Any, field: str, code: str, *, untyped: bool) -> str | None:
    """None where it is printed as in later versions. `untyped` is for a custom resource."""
    name = field.rpartition(".")[2]
    if untyped:
        return _untyped(value) if isinstance(value, dict | list) else None
    if isinstance(value, str) and code == "resource-name-invalid":
        return value
    if name in _COUNTS_OR_PERCENTS and isinstance(value, int | str):
        kind, number, text = (1, 0, value) if isinstance(value, str) else (0, value, "")
        return f"intstr.IntOrString{{Type:{kind}, IntVal:{number}, StrVal:{quote(text)}}}"
    if name == "labels" and not isinstance(value, str):
        return _string_map(value)
    if name == "selector" and isinstance(value, dict) and value.keys() <= {"matchLabels", "matchExpressions"}:
        return _selector(value)
    if isinstance(value, list) and value and all(isinstance(each, str) for each in value):
        return _slice(_LIST_ITEMS.get(name, "string"), list(map(quote, value)))
    return None


def _slice(item_type: str, items: list[str]) -> str:
    return f"[]{item_type}{{{', '.join(items)}}}" if items else f"[]{item_type}(nil)"


def _string_map(written: Obj | None) -> str:
    pairs = ", ".join(f"{quote(key)}:{quote(value)}" for key, value in sorted((written or {}).items()))
    return f"map[string]string{{{pairs}}}" if written else "map[string]string(nil)"


def _selector(written: Obj) -> str:
    kind = "v1.LabelSelectorRequirement"
    expressions = [
        f"{kind}{{Key:{quote(each['key'])}, Operator:{quote(each['operator'])}, "
        f"Values:{_slice('string', list(map(quote, each.get('values', ()))))}}}"
        for each in written.get("matchExpressions", ())
    ]
    labels = _string_map(written.get("matchLabels"))
    return f"v1.LabelSelector{{MatchLabels:{labels}, MatchExpressions:{_slice(kind, expressions)}}}"


def _untyped(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{quote(key)}:{_untyped(item)}" for key, item in sorted(value.items()))
        return f"map[string]interface {{}}{{{pairs}}}"
    if isinstance(value, list):
        return f"[]interface {{}}{{{', '.join(map(_untyped, value))}}}"
    return "interface {}(nil)" if value is None else quote(value) if isinstance(value, str) else to_json(value)
