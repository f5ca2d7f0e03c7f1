"""Finds assertion trees that cannot tell right from wrong."""

import difflib
from collections.abc import Iterator
from typing import Any, NamedTuple

from podpath.kube import kinds
from podpath.kube.objects import FieldPath, Obj
from podpath.kube.schema import fields_of
from podpath.policytest.expressions.evaluate import Context, expression_in, jmespath_tree, nodes_of
from podpath.policytest.expressions.trees import mismatches, projection
from podpath.policytest.failures import Failure, Mistake

_UNRELATED = ("dial tcp: connection refused", 'the server could not find "it"')
_OUTCOMES = ("error", "stdout", "stderr")
_CONSTANT_FIELDS = ("null", "true", "false")
"""JMESPath reads these as field names, which give null."""
_OPPOSITES = {"eq": "ne", "ne": "eq"}


class Misspelling(NamedTuple):
    path: FieldPath
    nearest: str | None


def passes(check: Obj, *, failed: bool, program: bool) -> bool:
    """Whether a check holds for an operation that succeeded, or for one that failed for some unrelated reason."""
    outcomes = [
        {"error": ("exit status 1" if program else noise) if failed else None, "stdout": "", "stderr": noise * failed}
        for noise in _UNRELATED
    ]
    try:
        return not any(mismatches(check, None if program else {}, Context(outcome)) for outcome in outcomes)
    except Failure:
        return False


def reads_only_outcome(check: Obj) -> bool:
    """Whether `passes` can judge it: it looks at nothing but `$error`, `$stdout` and `$stderr`."""
    trees = [_parsed(key) for key in check]
    return all(tree and _inputs(tree) <= {f"${name}" for name in _OUTCOMES} for tree in trees)


def mentions(tree: Any, *names: str) -> bool:
    return any(f"${name}" in repr(tree) or f'resolve("{name}")' in repr(tree) for name in names)


def tautologies(tree: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    """The entries that hold whatever they are compared with."""
    entries = tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, list) else ()
    for key, branch in entries:
        if isinstance(key, str) and _always_holds(key, branch):
            yield (*path, key)
        else:
            yield from tautologies(branch, (*path, key))


def names_only_a_kind(tree: Obj) -> bool:
    return not any(_says_something(branch) for key, branch in tree.items() if key not in ("apiVersion", "kind"))


def misspellings(tree: Obj) -> Iterator[Misspelling]:
    """The plain keys that no object of the tree's kind can have. Only built-in kinds are known."""
    resource = kinds.known(tree["apiVersion"], tree["kind"])
    return _unknown_fields(tree, resource.struct, ()) if resource and resource.struct else iter(())


def _unknown_fields(tree: Any, struct: str, path: FieldPath) -> Iterator[Misspelling]:
    if isinstance(tree, list) and struct.startswith("[]"):
        for index, item in enumerate(tree):
            yield from _unknown_fields(item, struct[2:], (*path, index))
    elif isinstance(tree, dict) and (fields := fields_of(struct)):
        for key, branch in tree.items():
            if key in fields:
                yield from _unknown_fields(branch, fields[key].type, (*path, key))
            elif key.isalnum():
                yield Misspelling((*path, key), next(iter(difflib.get_close_matches(key, list(fields), 1)), None))


def _says_something(branch: Any) -> bool:
    return not isinstance(branch, dict) or any(map(_says_something, branch.values()))


def _always_holds(key: str, branch: Any) -> bool:
    value = expression_in(branch)
    if value and value.source.strip() == "@":
        return True
    tree = _parsed(key)
    if tree is None or projection(key).each or projection(key).name:
        return False
    if value:
        return _parsed(branch) == tree and all(name[0] == "$" for name in _inputs(tree))
    if _inputs(tree):
        return branch is True and _is_truism(tree)
    try:
        return not isinstance(branch, dict | list) and not mismatches({key: branch}, None, Context({}))
    except Failure:
        return False


def _is_truism(tree: Obj) -> bool:
    if tree["type"] not in ("comparator", "or_expression", "and_expression"):
        return tree["type"] == "literal" and tree["value"] is True
    left, right = tree["children"]
    if tree["type"] == "and_expression":
        return _is_truism(left) and _is_truism(right)
    if tree["type"] == "or_expression":
        opposite = left["type"] == "comparator" and {**left, "value": _OPPOSITES.get(left["value"])} == right
        return opposite or _is_truism(left) or _is_truism(right)
    counts = left["type"] == "function_expression" and left["value"] == "length" and right["type"] == "literal"
    if counts and (tree["value"], right["value"]) in (("gte", 0), ("gt", -1)):
        return True
    return bool(left == right and tree["value"] == "eq")


def _parsed(key: str) -> Obj | None:
    expression = projection(key).expression
    try:
        return jmespath_tree(expression.source) if expression and expression.compiler != "cel" else None
    except Mistake:
        return None


def _inputs(tree: Obj) -> set[str]:
    """What an expression depends on: bindings, with their `$`, and parts of the object or of the world."""
    found = set()
    for node in nodes_of(tree):
        if node["type"] == "variable_ref":
            found.add(f"${node['value']}")
        elif node["type"] in ("current", "root", "identity"):
            found.add("@")
        elif node["type"] == "field" and node["value"] not in _CONSTANT_FIELDS:
            found.add(f".{node['value']}")
        elif node["type"] == "function_expression" and node["value"] == "env":
            found.add("env")
    return found
