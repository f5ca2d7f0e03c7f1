"""Every single change that is tried on a policy or a binding."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from podpath.cel import parse, syntax
from podpath.engine.admission.policy.model import POLICIES
from podpath.engine.admission.policy.mutations import FIELDS
from podpath.kube.document import Position
from podpath.kube.objects import FieldPath, Obj, dig, with_value
from podpath.policytest.excerpts import line_of
from podpath.policytest.mutation import resource_rules
from podpath.policytest.mutation.rewrites import rewrites
from podpath.policytest.running.documents import Subject

_RULE_LISTS = ("operations", "resources", "apiGroups", "apiVersions", "resourceNames")
_WRITES = ["CREATE", "UPDATE", "DELETE"]
_OPPOSITES = {"Fail": "Ignore", "Ignore": "Fail", "Deny": "Allow", "Allow": "Deny"}


class Mutant(NamedTuple):
    path: FieldPath
    value: Any
    change: str
    position: Position
    equivalent: str = ""


def mutants_of(subject: Subject) -> list[Mutant]:
    if subject.obj["kind"] in POLICIES:
        found = [*_matching(subject, "matchConstraints"), *_expressions(subject), *_failure_policy(subject)]
        found += _mutations(subject)
    else:
        found = [*_matching(subject, "matchResources"), *_binding(subject)]
    distinct = {(each.path, repr(each.value)): each for each in found}
    return sorted(distinct.values(), key=lambda mutant: mutant.position.line)


def deciding_expressions(spec: Obj) -> dict[FieldPath, str]:
    """The expressions that a verdict depends on, by their path in the spec. A message has no part in it."""
    found: dict[FieldPath, str] = {
        (field, index, "expression"): entry["expression"]
        for field in ("matchConditions", "validations")
        for index, entry in enumerate(spec.get(field) or ())
    }
    for index, mutation in enumerate(spec.get("mutations") or ()):
        for field in filter(mutation.get, FIELDS.values()):
            found["mutations", index, field, "expression"] = mutation[field]["expression"]
    for index, variable in reversed(list(enumerate(spec.get("variables") or ()))):
        nodes = (node for source in found.values() for node in syntax.walk(parse(source)))
        if any(syntax.dotted_name(node) == f"variables.{variable['name']}" for node in nodes):
            found["variables", index, "expression"] = variable["expression"]
    return found


def _expressions(subject: Subject) -> Iterator[Mutant]:
    spec = subject.obj["spec"]
    for (field, index, *below), source in deciding_expressions(spec).items():
        path = ("spec", field, index, *below)
        start = subject.where.at(*path).position
        if field in ("matchConditions", "validations") and source.strip() != "true":
            name = f"match condition `{dig(spec, field, index, 'name')}`"
            change = f"drop {f'validation {int(index) + 1}' if field == 'validations' else name}"
            yield Mutant(path, "true", change, start)
        for each in rewrites(source, values=field == "mutations"):
            position = Position(start.file, line_of(source, each.offset, start))
            yield Mutant(path, each.source, each.change, position, each.equivalent)


def _mutations(subject: Subject) -> Iterator[Mutant]:
    nothing = {"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": "Object{}"}}
    for index, _ in enumerate(subject.obj["spec"].get("mutations") or ()):
        path: FieldPath = ("spec", "mutations", index)
        yield Mutant(path, nothing, f"drop mutation {index + 1}", subject.where.at(*path).position)
    path = ("spec", "reinvocationPolicy")
    if dig(subject.obj, *path) == "IfNeeded":
        yield Mutant(path, "Never", "change reinvocationPolicy to Never", subject.where.at(*path).position)


def _failure_policy(subject: Subject) -> Iterator[Mutant]:
    path, spec = ("spec", "failurePolicy"), subject.obj["spec"]
    other = _OPPOSITES[spec.get("failurePolicy") or "Fail"]
    yield Mutant(path, other, f"change failurePolicy to {other}", subject.where.at(*path).position)


def _binding(subject: Subject) -> Iterator[Mutant]:
    path: FieldPath = ("spec", "validationActions")
    if "Deny" in (actions := dig(subject.obj, *path) or []):
        warning = ["Warn" if action == "Deny" else action for action in actions]
        yield Mutant(path, warning, "change Deny to Warn", subject.where.at(*path, actions.index("Deny")).position)
    path = ("spec", "paramRef", "parameterNotFoundAction")
    if other := _OPPOSITES.get(dig(subject.obj, *path)):
        yield Mutant(path, other, f"change parameterNotFoundAction to {other}", subject.where.at(*path).position)


def _matching(subject: Subject, field: str) -> Iterator[Mutant]:
    for name, noun in (("resourceRules", "rule"), ("excludeResourceRules", "exclusion")):
        path: FieldPath = ("spec", field, name)
        rules = dig(subject.obj, *path) or []
        for at, remaining, change in _fewer_rules(rules, noun):
            reason = "what remains covers it" if resource_rules.covers(remaining or [], rules) else ""
            yield Mutant(path, remaining or None, change, _position(subject, (*path, *at)), reason)
    for name in ("namespaceSelector", "objectSelector"):
        path = ("spec", field, name)
        for at, change in _selector_parts(dig(subject.obj, *path) or {}):
            selector = with_value(dig(subject.obj, *path), at, None)
            yield Mutant(path, selector, f"drop {change} from the {name}", _position(subject, (*path, *at)))


def _position(subject: Subject, path: FieldPath) -> Position:
    """Of a list of words in a chart, only the key's line is known, so the entry is looked for from there."""
    position, entries = subject.where.at(*path).position, dig(subject.obj, *path[:-1])
    if not (isinstance(path[-1], int) and isinstance(dig(entries, path[-1]), str)):
        return position
    offset = sum(len(entry) + 1 for entry in entries[: path[-1]])
    line = line_of(" ".join(entries), offset, subject.where.at(*path[:-1]).position)
    return Position(position.file, max(position.line, line))


class _Narrowed(NamedTuple):
    at: FieldPath
    rules: list[Obj]
    change: str


def _fewer_rules(rules: list[Obj], noun: str) -> Iterator[_Narrowed]:
    for index, rule in enumerate(rules):
        if len(rules) > 1 or noun == "exclusion":
            change = f"drop the {noun} for {', '.join(rule['resources'])}"
            yield _Narrowed((index,), with_value(rules, (index,), None), change)
        for field in _RULE_LISTS:
            entries = _WRITES if field == "operations" and rule[field] == ["*"] else rule.get(field) or []
            for place, entry in enumerate(entries if len(entries) > 1 else ()):
                rest = with_value(rules, (index, field), with_value(entries, (place,), None))
                yield _Narrowed((index, field, place), rest, f"drop `{entry or '(core)'}` from {field}")


def _selector_parts(selector: Obj) -> Iterator[tuple[FieldPath, str]]:
    for name in selector.get("matchLabels") or ():
        yield ("matchLabels", name), f"`{name}`"
    for index, requirement in enumerate(selector.get("matchExpressions") or ()):
        yield ("matchExpressions", index), f"the requirement on `{requirement['key']}`"
        values = requirement.get("values") or ()
        for place, value in enumerate(values if len(values) > 1 else ()):
            yield ("matchExpressions", index, "values", place), f"`{value}`"
