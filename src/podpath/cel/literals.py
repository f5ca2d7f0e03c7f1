"""Checks on literals that follow type checking: lists of mixed types, and constants that could never work."""

from collections.abc import Callable, Iterator

from podpath.cel import syntax
from podpath.cel.checker import Checked
from podpath.cel.errors import CompileError, ConstantError, EvalError, Problem
from podpath.cel.library import interpolation, regex, time
from podpath.cel.syntax import Node

_READERS: dict[str, Callable[[str], object]] = {
    "duration": time.parse_duration,
    "timestamp": time.parse_timestamp,
    "matches": regex.compiled,
}


def check_literals(checked: Checked) -> None:
    problems = [*_mixed_literals(checked), *_bad_arguments(checked), *_bad_formats(checked)]
    if problems:
        raise CompileError(checked.source, problems)
    for call in checked.calls.values():
        if call.function in ("matches", "find", "findAll") and (pattern := _text(call.args[1])):
            try:
                regex.compiled(pattern)
            except EvalError as error:
                raise ConstantError(checked.source, [Problem(call.args[1].at, str(error))]) from None


def _text(node: Node) -> str | None:
    return node.value if isinstance(node, syntax.Literal) and isinstance(node.value, str) else None


def _mixed_literals(checked: Checked) -> Iterator[Problem]:
    pending = [checked.root]
    while pending:
        node = pending.pop()
        if isinstance(node, syntax.Call) and node.function == "format":
            continue
        pending.extend(node.children())
        if isinstance(node, syntax.ListOf):
            yield from _odd_ones(checked, node.items, node.optional)[:1]
        elif isinstance(node, syntax.MapOf):
            yield from _odd_ones(checked, node.keys, frozenset())
            yield from _odd_ones(checked, node.values, node.optional)


def _odd_ones(checked: Checked, nodes: tuple[Node, ...], optional: frozenset[int]) -> list[Problem]:
    found = [checked.types[node] for node in nodes]
    found = [each.params[0] if index in optional and each.params else each for index, each in enumerate(found)]
    return [
        Problem(node.at, f"expected type '{found[0]}' but found '{each}'")
        for node, each in zip(nodes, found, strict=True)
        if each != found[0] and not each.name == found[0].name == "type"
    ]


def _bad_arguments(checked: Checked) -> Iterator[Problem]:
    for node in checked.calls:
        if not isinstance(node, syntax.Call) or node.function not in _READERS:
            continue
        if (text := _text(node.args[0])) is not None:
            try:
                _READERS[node.function](text)
            except EvalError:
                yield Problem(node.args[0].at, f"invalid {node.function} argument")


def _shown_type(checked: Checked, node: Node) -> str:
    """The name of an argument's type or, for a list or map literal, of something in it that `%s` cannot print."""
    inner = node.children() if isinstance(node, syntax.ListOf | syntax.MapOf) else ()
    names = (_shown_type(checked, child) for child in inner)
    return next((name for name in names if name not in (*interpolation.PRINTABLE, "dyn")), checked.types[node].name)


def _bad_formats(checked: Checked) -> Iterator[Problem]:
    for node, call in checked.calls.items():
        if call.function != "format":
            continue
        template, values = _text(call.args[0]), call.args[1]
        if template is None or not isinstance(values, syntax.ListOf):
            continue
        if fault := interpolation.static_fault(template, [_shown_type(checked, item) for item in values.items]):
            yield Problem(node.at if fault.argument is None else values.items[fault.argument].at, fault.text)
