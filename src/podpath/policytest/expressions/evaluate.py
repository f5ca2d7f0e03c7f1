"""Evaluates the JMESPath or CEL between a test's parentheses."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import jmespath
from jmespath import ast, exceptions
from jmespath.parser import ParsedResult

from podpath import cel
from podpath.cel import syntax, types
from podpath.errors import InputError
from podpath.kube.objects import Obj
from podpath.policytest.expressions.functions import Library
from podpath.policytest.failures import Failure, Mistake

_EXPRESSION = re.compile(r"\((?:(cel|jp);)?(.+)\)")
_CEL_NAMES = {"object": types.DYN, "bindings": types.map_of(types.STRING, types.DYN)}

if not hasattr(ast, "let_expression"):
    raise InputError(
        "the package jmespath has overwritten jmespath-community, which `podpath test` needs; "
        "install podpath in an environment of its own, as pipx and `uv tool install` do"
    )
_OPTIONS = jmespath.Options(custom_functions=Library())


class Expression(NamedTuple):
    source: str
    compiler: str | None


@dataclass(frozen=True, slots=True)
class Context:
    """The bindings that are in reach, and the language of an expression that names none."""

    bindings: Mapping[str, Any]
    compiler: str = "jp"

    def bind(self, /, **values: Any) -> "Context":
        return Context({**self.bindings, **values}, self.compiler)

    def using(self, compiler: str | None) -> "Context":
        return replace(self, compiler=compiler) if compiler else self

    def evaluate(self, expression: Expression, value: Any = None) -> Any:
        run = _run_cel if (expression.compiler or self.compiler) == "cel" else _run_jmespath
        return run(expression.source, value, self.bindings)

    def fill(self, template: Any, value: Any = None) -> Any:
        """A copy with each expression replaced by its result. `@` is the part of `value` that is in the same place."""
        if isinstance(template, dict):
            held = value if isinstance(value, dict) else {}
            return {key: self.fill(item, held.get(key)) for key, item in template.items()}
        if isinstance(template, list):
            beside = dict(enumerate(value)) if isinstance(value, list) else {}
            return [self.fill(item, beside.get(index)) for index, item in enumerate(template)]
        expression = expression_in(template)
        return self.evaluate(expression, value) if expression else template

    def text(self, template: str) -> str:
        filled = self.fill(template)
        if not isinstance(filled, str):
            raise Mistake(f"{template} must give text")
        return filled


def expression_in(written: Any) -> Expression | None:
    found = _EXPRESSION.fullmatch(written) if isinstance(written, str) and written[:1] == "(" else None
    return Expression(found[2], found[1]) if found else None


@lru_cache(maxsize=4096)
def jmespath_tree(source: str) -> Obj:
    try:
        tree: Obj = jmespath.compile(source).parsed
    except (exceptions.JMESPathError, RecursionError) as error:
        cause = str(error).partition("\n")[0].removesuffix(", for expression:").removesuffix(":")
        raise Mistake(
            f"({source}) is not valid JMESPath: {cause}\n"
            "Text in parentheses is an expression; `template: false` leaves an object's text alone."
        ) from None
    return tree


def nodes_of(tree: Obj) -> Iterator[Obj]:
    yield tree
    for child in tree["children"]:
        if isinstance(child, dict):
            yield from nodes_of(child)


@lru_cache(maxsize=4096)
def _variables(source: str) -> frozenset[str]:
    return frozenset(node["value"] for node in nodes_of(jmespath_tree(source)) if node["type"] == "variable_ref")


def _run_jmespath(source: str, value: Any, bindings: Mapping[str, Any]) -> Any:
    """The library has no way to pass variables in, so the expression is wrapped in a `let`."""
    assigned = [ast.assign(name, ast.literal(bindings[name])) for name in _variables(source) if name in bindings]
    try:
        result = ParsedResult(source, ast.let_expression(assigned, jmespath_tree(source))).search(value, _OPTIONS)
    except exceptions.UndefinedVariable:
        missing = ", ".join(f"${name}" for name in sorted(_variables(source) - bindings.keys()))
        raise Mistake(f"({source}): {missing} is not bound here") from None
    except exceptions.JMESPathTypeError as error:  # its own text would quote the value
        wanted = " or ".join(error.expected_types)
        raise Failure(f"({source}): {error.function_name}() needs {wanted}, not {error.actual_type}") from None
    except (ValueError, TypeError, ArithmeticError, cel.EvalError) as error:
        raise Failure(f"({source}): {error}") from None
    return int(result) if isinstance(result, float) and result.is_integer() else result


def _run_cel(source: str, value: Any, bindings: Mapping[str, Any]) -> Any:
    try:
        result = _program(source).evaluate({"object": value, "bindings": dict(bindings)})
        return json.loads(json.dumps(result))
    except TypeError:
        raise Mistake(f"({source.strip()}) must give a JSON value; string() makes one") from None
    except cel.CompileError as error:
        raise Mistake(f"({source.strip()}) is not valid CEL: {error}") from None
    except (cel.EvalError, cel.CostLimitError) as error:
        raise Failure(f"({source.strip()}): {error}") from None


@lru_cache(maxsize=1024)
def _program(source: str) -> cel.Program:
    """Chainsaw's `bindings.resolve(name)` becomes `bindings[name]`."""
    for node in syntax.walk(cel.parse(source)):
        match node:
            case syntax.Call(target=syntax.Name(name="bindings"), function="resolve", args=(name,)):
                return _program(f"{source[: node.start]}bindings[{source[name.start : name.end]}]{source[node.end :]}")
    return cel.Program(source, _CEL_NAMES)
