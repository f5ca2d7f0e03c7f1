"""Runs a schema's `x-kubernetes-validations` on a custom resource.

A rule that is false gives the reason `rule-failed`, and one that cannot be evaluated `rule-error`. Both have the
fact `rule`.
"""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from podpath.cel import Budget, CompileError, CostLimitError, EvalError, Program, types
from podpath.cel.errors import NO_OVERLOAD
from podpath.cel.library import LATEST
from podpath.cel.values import NONE, Optional
from podpath.engine.admission.crd.exposure import converted, exposed
from podpath.engine.admission.crd.schema import Pair, Rule, Schema, parts
from podpath.engine.admission.expressions import BUDGET, OUT_OF_BUDGET, Expression, usable_message
from podpath.engine.admission.field_errors import NO_VALUE, Errors, Path, key

_STEP = re.compile(r"\.([^.\[\]']+)|\['((?:[^'\\]|\\.)*)'\]")


@lru_cache(maxsize=4096)
def compile_rule(schema: Schema, whole: bool, rule: Rule, *, message: bool = False, minor: int = LATEST) -> Expression:
    """Compiles the rule, or its `messageExpression`."""
    source, own = rule.message_expression if message else rule.rule, exposed(schema, whole)
    if own is None:
        return Expression(source, None, "rule declared on schema that does not support validation rules")
    variables = {"self": own.type, "oldSelf": types.optional_of(own.type) if rule.optional_old_self else own.type}
    try:
        program = Program(source, variables, minor)
    except CompileError as error:
        return Expression(source, None, f"{'messageExpression ' if message else ''}{error.stage}: {error}")
    if program.type == (types.STRING if message else types.BOOL):
        return Expression(source, program)
    wanted = "messageExpression must evaluate to a string" if message else "cel expression must evaluate to a bool"
    return Expression(source, None, wanted)


def field_path(schema: Schema, written: str) -> Path | None:
    """Reads a rule's `fieldPath`. None if it is malformed or names no field."""
    if _STEP.sub("", written):
        return None
    path: Path = ()
    for plain, quoted in _STEP.findall(written):
        name = plain or re.sub(r"\\(.)", r"\1", quoted)
        child = schema.properties.get(name) or schema.values
        if child is None:
            return None
        schema, path = child, (*path, key(name) if child is schema.values else name)
    return path


class _Stop(Exception):
    """The cost limit ends all further validation."""


class _Run:
    def __init__(self, errors: Errors, warnings: list[str], root: Schema | None) -> None:
        self.errors, self.warnings, self.root = errors, warnings, root
        self.budget = Budget(BUDGET)

    def visit(self, schema: Schema, pair: Pair, path: Path) -> None:
        if pair.new is None or not schema.has_rules:
            return
        if schema.rules:
            new, old = (converted(schema, value, schema is self.root) for value in (pair.new, pair.old))
            for rule in schema.rules:
                self.apply(schema, rule, Pair(new, old, pair.unchanged), path)
        for step, child, part in parts(schema, pair):
            self.visit(child, part, (*path, key(str(step)) if child is schema.values else step))

    def apply(self, schema: Schema, rule: Rule, pair: Pair, path: Path) -> None:
        compiled = compile_rule(schema, schema is self.root, rule)
        if (program := compiled.program) is None:
            self.error(schema, rule, path, f"rule compile error: {compiled.problem}")
            return
        transition = "oldSelf" in program.uses
        if transition and pair.old is None and not rule.optional_old_self:
            return
        old = (NONE if pair.old is None else Optional(pair.old)) if rule.optional_old_self else pair.old
        bindings = {"self": pair.new, "oldSelf": old}
        if self.holds(schema, rule, program, bindings, path):
            return
        found = Errors(self.errors.version)
        _report(schema, rule, path, pair.new, self.message(schema, rule, bindings, path), found)
        if pair.inside_unchanged and not transition:
            self.warnings += [reason.message for reason in found.reasons]
        else:
            self.errors.reasons += found.reasons

    def holds(self, schema: Schema, rule: Rule, program: Program, bindings: dict[str, Any], path: Path) -> bool:
        """An error is reported here, and does not count as a failure as well."""
        try:
            result = program.evaluate(bindings, self.budget)
        except CostLimitError as error:
            detail = f"'{error}': no further validation rules will be run due to call cost exceeds limit for rule"
            self.error(schema, rule, path, f"{detail}: {_title(rule)}")
            raise _Stop from None
        except EvalError as error:
            mismatch = f"'{error}': call arguments did not match a supported operator, function or macro signature for"
            cause = mismatch if str(error).startswith(NO_OVERLOAD) else f"{error} evaluating"
            self.error(schema, rule, path, f"{cause} rule: {_title(rule)}")
            result = True
        if self.budget.left < 0:
            self.error(schema, rule, path, OUT_OF_BUDGET)
            raise _Stop
        return result is True

    def message(self, schema: Schema, rule: Rule, bindings: dict[str, Any], path: Path) -> str:
        program = (
            compile_rule(schema, schema is self.root, rule, message=True).program if rule.message_expression else None
        )
        try:
            text = program.evaluate(bindings, self.budget) if program else None
        except (EvalError, CostLimitError):
            text = None
        return usable_message(text) or rule.message.strip() or f"failed rule: {rule.rule.strip()}"

    def error(self, schema: Schema, rule: Rule, path: Path, detail: str) -> None:
        self.errors.invalid(path, schema.type, detail, "rule-error")


def check_rules(schema: Schema, pair: Pair, errors: Errors, warnings: list[str], *, whole: bool = True) -> None:
    """A rule that fails on a value that an update leaves alone gives a warning, unless it mentions `oldSelf`."""
    with suppress(_Stop):
        _Run(errors, warnings, schema if whole else None).visit(schema, pair, ())


def _title(rule: Rule) -> str:
    return rule.message.strip() or rule.rule.strip()


def _report(schema: Schema, rule: Rule, path: Path, value: Any, message: str, errors: Errors) -> None:
    if not errors.version.shows_value_of_failed_rule:
        value = schema.type
    elif schema.type in ("object", "array"):
        value = NO_VALUE
    path = (*path, *(field_path(schema, rule.field_path) or ()))
    match rule.reason:
        case "FieldValueRequired":
            errors.required(path, message, "rule-failed")
        case "FieldValueForbidden":
            errors.forbidden(path, message, "rule-failed")
        case "FieldValueDuplicate":
            errors.add("Duplicate value", path, value, "", "rule-failed")
        case _:
            errors.invalid(path, value, message, "rule-failed")
