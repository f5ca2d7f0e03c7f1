"""Runs one policy on one request with one parameter object, and lists what did not pass."""

from collections.abc import Iterator
from typing import NamedTuple

from podpath.cel import Program, Undecided
from podpath.engine.admission.expressions import BUDGET, usable_message
from podpath.engine.admission.policy import conditions
from podpath.engine.admission.policy.inputs import Failure, Inputs, OutOfBudget
from podpath.engine.admission.policy.model import Policy, Validation
from podpath.kube.objects import FieldPath


class Objection(NamedTuple):
    code: str
    message: str
    place: FieldPath
    """The field of the policy that raised it."""
    program: Program | None = None
    status: str = "Invalid"
    binding_decides: bool = True
    """Whether the binding's actions apply. If not, it denies even under Warn or Audit."""
    unsure: str | None = None
    """What it depends on that is unknown."""


def objections(policy: Policy, inputs: Inputs) -> list[Objection]:
    expressions = policy.expressions
    unsure = None
    try:
        if expressions.conditions and not conditions.all_hold(expressions.conditions, inputs):
            return []
    except Undecided as undecided:
        unsure = str(undecided)
    except conditions.ConditionFailure as failure:
        place = ("spec", "matchConditions", failure.index, "expression")
        return _error(policy, failure, place, expressions.conditions[failure.index].program)
    try:
        found = _validate(policy, inputs)
        if expressions.annotations:
            found += _annotate(policy, inputs)
    except OutOfBudget as error:
        found = _error(policy, error, ("spec", "validations"))
    return [each._replace(unsure=each.unsure or unsure) for each in found] if unsure else found


def _error(policy: Policy, error: Exception, place: FieldPath, program: Program | None = None) -> list[Objection]:
    return [] if policy.ignores_failure else [Objection("policy-error", str(error), place, program)]


def _validate(policy: Policy, inputs: Inputs) -> list[Objection]:
    found = []
    inputs.begin(BUDGET, policy.expressions.variables)
    for index, validation in enumerate(policy.expressions.validations):
        place, program = ("spec", "validations", index, "expression"), validation.test.program
        try:
            if inputs.evaluate(validation.test) is not True:
                found.append(
                    Objection("policy-denied", _message(validation, inputs), place, program, validation.status)
                )
        except Undecided as undecided:
            found.append(Objection("policy-denied", validation.message, place, program, unsure=str(undecided)))
        except Failure as failure:
            found += _error(policy, failure, place, program)
    return found


def _message(validation: Validation, inputs: Inputs) -> str:
    try:
        text = inputs.evaluate(validation.message_expression) if validation.message_expression else None
    except (Failure, Undecided):
        text = None
    return usable_message(text) or validation.message


def _annotate(policy: Policy, inputs: Inputs) -> Iterator[Objection]:
    """An audit annotation's value goes to a log that is not modelled, but failing to work it out denies."""
    inputs.begin(BUDGET, policy.expressions.variables)
    for index, annotation in enumerate(policy.expressions.annotations):
        try:
            inputs.evaluate(annotation)
        except Undecided:
            continue
        except Failure as failure:
            place = ("spec", "auditAnnotations", index, "valueExpression")
            for objection in _error(policy, failure, place, annotation.program):
                yield objection._replace(binding_decides=False)
