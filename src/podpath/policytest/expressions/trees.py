"""Assertion trees: a partial object whose keys and values may be expressions, compared with a whole one."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from podpath.kube.gotext import to_json
from podpath.kube.objects import FieldPath, format_path
from podpath.policytest.expressions.evaluate import Context, Expression, expression_in
from podpath.policytest.failures import Failure

_EACH = re.compile(r"~(\w+)?\.(.*)")
_BINDS = re.compile(r"(.*?)\s*->\s*(\w+)")
_ESCAPED = re.compile(r"\\(.+)\\")
_ABSENT = object()


class Projection(NamedTuple):
    """A key of a tree: `~index.(expression)->name` at its fullest."""

    field: str
    expression: Expression | None
    each: bool
    index_name: str | None
    name: str | None


class Mismatch(NamedTuple):
    path: FieldPath
    expected: Any
    found: Any

    def describe(self, *, hide: bool = False) -> str:
        path = format_path(self.path) or "the object"
        if self.found is _ABSENT:
            return f"{path} is absent"
        if hide:
            return f"{path} differs (a Secret's values are not shown)"
        return f"{path}: expected {_shown(self.expected)}, found {_shown(self.found)}"


@lru_cache(maxsize=4096)
def projection(key: str) -> Projection:
    each = _EACH.fullmatch(key)
    key = each[2] if each else key
    binds = _BINDS.fullmatch(key)
    key = binds[1] if binds else key
    escaped = _ESCAPED.fullmatch(key)
    return Projection(
        escaped[1] if escaped else key, expression_in(key), bool(each), each and each[1], binds and binds[2]
    )


def mismatches(tree: Any, value: Any, context: Context) -> list[Mismatch]:
    """Empty if the value matches. Raises `Failure` if the two cannot be compared."""
    return list(_compare(tree, value, context, ()))


def _compare(tree: Any, value: Any, context: Context, path: FieldPath) -> Iterator[Mismatch]:
    if isinstance(tree, dict):
        yield from _compare_map(tree, value, context, path)
    elif isinstance(tree, list):
        if value is not None and not isinstance(value, list):
            raise _incomparable(path, tree, value)
        if value is None or len(value) != len(tree):
            yield Mismatch(path, tree, value)
            return
        for index, (branch, item) in enumerate(zip(tree, value, strict=True)):
            yield from _compare(branch, item, context, (*path, index))
    else:
        expression, escaped = expression_in(tree), isinstance(tree, str) and _ESCAPED.fullmatch(tree)
        expected = context.evaluate(expression, value) if expression else escaped[1] if escaped else tree
        if not _contains(value, expected, path):
            yield Mismatch(path, expected, value)


def _compare_map(tree: dict[str, Any], value: Any, context: Context, path: FieldPath) -> Iterator[Mismatch]:
    if not tree and value is None:
        yield Mismatch(path, tree, value)
    for key, branch in tree.items():
        step, here = projection(key), (*path, key)
        if step.expression:
            found = context.evaluate(step.expression, value)
        elif value is not None and not isinstance(value, dict):
            raise _incomparable(path, tree, value)
        elif (found := (value or {}).get(step.field, _ABSENT)) is _ABSENT:
            yield Mismatch(here, branch, found)
            continue
        context = context.bind(**{step.name: found}) if step.name else context
        if not step.each:
            yield from _compare(branch, found, context, here)
            continue
        if not isinstance(found, list | dict):
            raise Failure(f"{format_path(here)}: `~` needs a list or a map, and found {_kind(found)}")
        for index, item in found.items() if isinstance(found, dict) else enumerate(found):
            inner = context.bind(**{step.index_name: index}) if step.index_name else context
            yield from _compare(branch, item, inner, (*here, index))


def _contains(value: Any, expected: Any, path: FieldPath) -> bool:
    """Maps may have more keys than are expected; lists must have the same length."""
    if expected is None or (value is None and not isinstance(expected, list | dict)):
        return value is expected
    if _kind(value) != _kind(expected):
        raise _incomparable(path, expected, value)
    if isinstance(expected, dict):
        return all(key in value and _contains(value[key], item, path) for key, item in expected.items())
    if isinstance(expected, list):
        return len(value) == len(expected) and all(_contains(a, b, path) for a, b in zip(value, expected, strict=True))
    return bool(value == expected)


def _kind(value: Any) -> str:
    kinds = ((bool, "true or false"), (int | float, "a number"), (str, "text"), (list, "a list"), (dict, "a map"))
    return next((name for kind, name in kinds if isinstance(value, kind)), "null")


def _incomparable(path: FieldPath, expected: Any, value: Any) -> Failure:
    return Failure(f"{format_path(path) or 'the object'}: expected {_kind(expected)}, found {_kind(value)}")


def _shown(value: Any) -> str:
    """A collection is only described: it may be a whole object, and a Secret at that."""
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return to_json(value) if isinstance(value, str | int | float | None) else _kind(value)
