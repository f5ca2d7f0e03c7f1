"""What the API server demands of `x-kubernetes-validations` in a definition: they compile, and cannot cost too much.

The reasons are `expression-invalid` and `rule-too-costly`.
"""

from typing import NamedTuple

from podpath.cel.estimate import worst_cost
from podpath.cel.library import LATEST
from podpath.engine.admission.crd.exposure import REQUEST_SIZE, exposed
from podpath.engine.admission.crd.rules import compile_rule, field_path
from podpath.engine.admission.crd.schema import Rule
from podpath.engine.admission.crd.structural import Site
from podpath.engine.admission.field_errors import Errors, Path, shown_path

_RULE_LIMIT = 10_000_000
_SCHEMA_LIMIT = 100_000_000
_BLAMED = 4
_REASONS = ("FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired")
_UNTYPED = (
    "internal error: failed to construct type information for x-kubernetes-validations rules: "
    "unable to convert structural schema to CEL declarations"
)
_ADVICE = (
    "try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are "
    "declared"
)


class _Cost(NamedTuple):
    amount: int
    path: Path


def check_rule_fields(site: Site, errors: Errors) -> None:
    for index, rule in enumerate(site.schema.rules):
        path = (*site.path, "x-kubernetes-validations", index)
        if not rule.rule.strip():
            errors.required((*path, "rule"), "rule is not specified")
        elif rule.message and not rule.message.strip():
            errors.invalid((*path, "message"), rule.message, "must be non-empty if specified")
        elif "\n" in rule.message.strip():
            errors.invalid((*path, "message"), rule.message, "must not contain line breaks")
        elif "\n" in rule.rule.strip() and not rule.message:
            errors.required((*path, "message"), "message must be specified if rule contains line breaks")
        errors.one_of((*path, "reason"), rule.reason, _REASONS)
        if field_path(site.schema, rule.field_path) is None:
            errors.invalid((*path, "fieldPath"), rule.field_path, "must be a valid path")


def check_expressions(root: Site, minor: int, stored: set[Rule], errors: Errors) -> None:
    """`stored` are the rules that the definition had before, which may use newer libraries than a new rule may."""
    costs = []
    for site in root.walk():
        if site.schema.rules and exposed(site.schema) is None:
            errors.internal((*site.path, "x-kubernetes-validations"), _UNTYPED, "expression-invalid")
            continue
        for index, rule in enumerate(site.schema.rules):
            path = (*site.path, "x-kubernetes-validations", index)
            costs += _check(site, rule, path, LATEST if rule in stored else minor, errors)
    total = sum(cost.amount for cost in costs)
    if total > _SCHEMA_LIMIT:
        for cost in sorted(costs, key=lambda cost: -cost.amount)[:_BLAMED]:
            if cost.amount >= _SCHEMA_LIMIT // 100:
                detail = "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema"
                errors.forbidden(cost.path, detail, "rule-too-costly")
        subject = "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema"
        _too_costly(subject, total / _SCHEMA_LIMIT, root.path, errors)


def _check(site: Site, rule: Rule, path: Path, minor: int, errors: Errors) -> list[_Cost]:
    whole, costs = site.parent is None, []
    own = exposed(site.schema, whole)
    for field in ("rule", "messageExpression") if rule.message_expression else ("rule",):
        compiled = compile_rule(site.schema, whole, rule, message=field != "rule", minor=minor)
        if (program := compiled.program) is None or own is None:
            errors.invalid((*path, field), _as_go_struct(rule), compiled.problem, "expression-invalid")
            break
        amount = worst_cost(program.checked, {"self": own.extent, "oldSelf": own.extent})
        if field == "rule":
            amount *= _occurrences(site) or REQUEST_SIZE // (own.smallest + 1)
            _check_old_self(site, rule, path, "oldSelf" in program.uses, errors)
        if amount > _RULE_LIMIT:
            _too_costly(f"estimated {field} cost", amount / _RULE_LIMIT, (*path, field), errors)
        costs.append(_Cost(amount, (*path, field)))
    return costs


def _check_old_self(site: Site, rule: Rule, path: Path, used: bool, errors: Errors) -> None:
    if not used:
        if rule.optional_old_self is not None:
            detail = "may not be set if oldSelf is not used in rule"
            errors.invalid((*path, "optionalOldSelf"), rule.optional_old_self, detail)
        return
    outermost = None
    while site.parent:
        if site.is_item and site.parent.schema.list_type != "map":
            outermost = site.parent
        site = site.parent
    if outermost:
        detail = (
            f"oldSelf cannot be used on the uncorrelatable portion of the schema within {shown_path(outermost.path)}"
        )
        errors.invalid((*path, "rule"), rule.rule, detail, "expression-invalid")


def _occurrences(site: Site) -> int | None:
    """How many times a value can occur in one object. None if a list or map around it has no limit."""
    count = 1
    while site.parent:
        around = site.parent.schema
        if site.is_item or around.values is site.schema:
            limit = around.max_items if site.is_item else around.max_properties
            if limit is None:
                return None
            count *= max(limit, 1)
        site = site.parent
    return count


def _too_costly(subject: str, factor: float, path: Path, errors: Errors) -> None:
    shown = "more than 100x" if factor > 100 else f"{factor:f}x" if factor < 1.5 else f"{factor:.1f}x"
    errors.forbidden(path, f"{subject} exceeds budget by factor of {shown} ({_ADVICE})", "rule-too-costly")


def _as_go_struct(rule: Rule) -> dict[str, object]:
    return {name.title().replace("_", ""): getattr(rule, name) for name in rule.__struct_fields__}
