"""Stored policies and bindings, read once into the form in which they are run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import Struct

from podpath.cel import Program
from podpath.engine.admission.expressions import Expression
from podpath.engine.admission.policy.environment import (
    ANNOTATION,
    ANYTHING,
    CONDITION,
    MESSAGE,
    Environment,
)
from podpath.engine.admission.policy.match import Criteria, match_resources
from podpath.engine.admission.policy.mutations import APPLY, FIELDS, JSON_PATCH, RESULTS
from podpath.engine.admission.policy.reads import fields_read
from podpath.engine.state.memo import per_object
from podpath.kube.objects import FieldPath, Key, Obj, dig, key_of

POLICY = "ValidatingAdmissionPolicy"
BINDING = "ValidatingAdmissionPolicyBinding"
MUTATING_POLICY = "MutatingAdmissionPolicy"
MUTATING_BINDING = "MutatingAdmissionPolicyBinding"
POLICIES = (POLICY, MUTATING_POLICY)
BINDINGS = (BINDING, MUTATING_BINDING)


class Validation(Struct, frozen=True):
    test: Expression
    message_expression: Expression | None
    message: str
    status: str


class Expressions(Struct, frozen=True):
    conditions: tuple[Expression, ...]
    variables: Mapping[str, Expression]
    validations: tuple[Validation, ...]
    annotations: tuple[Expression, ...]
    mutations: tuple[tuple[str, Expression], ...]
    """Each with the field that holds it."""


@dataclass(frozen=True)
class Policy:
    key: Key
    spec: Obj
    criteria: Criteria
    ignores_failure: bool
    _reads: dict[Program, tuple[FieldPath, ...]] = field(default_factory=dict)

    def reads(self, program: Program) -> tuple[FieldPath, ...]:
        """The fields of the object that one of its expressions reads."""
        if program not in self._reads:
            self._reads[program] = tuple(fields_read(program, self.expressions.variables))
        return self._reads[program]

    @cached_property
    def expressions(self) -> Expressions:
        """Compiled when a request first matches."""
        environment = Environment("paramKind" in self.spec, ())
        variables = {}
        for written in self.spec.get("variables", ()):
            variables[written["name"]] = environment.compile(written["expression"], ANYTHING)
            environment = environment.with_variable(written["name"], variables[written["name"]])
        return Expressions(
            tuple(environment.compile(each["expression"], CONDITION) for each in self.spec.get("matchConditions", ())),
            variables,
            tuple(_validation(each, environment) for each in self.spec.get("validations", ())),
            tuple(
                environment.compile(each["valueExpression"], ANNOTATION)
                for each in self.spec.get("auditAnnotations", ())
            ),
            tuple(_mutation(each, environment) for each in self.spec.get("mutations", ())),
        )


class Binding(Struct, frozen=True):
    key: Key
    policy: Key
    criteria: Criteria | None
    param_ref: Obj | None
    actions: tuple[str, ...]


@per_object
def read_policy(obj: Obj) -> Policy:
    spec = obj.get("spec", {})
    criteria = match_resources(spec.get("matchConstraints", {}))
    return Policy(key_of(obj), spec, criteria, spec.get("failurePolicy") == "Ignore")


@per_object
def read_binding(obj: Obj) -> Binding:
    spec = obj.get("spec", {})
    criteria = match_resources(spec["matchResources"]) if "matchResources" in spec else None
    policy = Key(obj["kind"].removesuffix("Binding"), "", spec.get("policyName", ""))
    return Binding(key_of(obj), policy, criteria, spec.get("paramRef"), tuple(spec.get("validationActions", ())))


def _validation(written: Obj, environment: Environment) -> Validation:
    source, dynamic = written["expression"], written.get("messageExpression")
    return Validation(
        environment.compile(source, CONDITION),
        environment.compile(dynamic, MESSAGE) if dynamic else None,
        written.get("message", "").strip() or f"failed expression: {source.strip()}",
        written.get("reason", "Invalid"),
    )


def _mutation(written: Obj, environment: Environment) -> tuple[str, Expression]:
    kind = JSON_PATCH if written.get("patchType") == JSON_PATCH else APPLY
    return FIELDS[kind], environment.compile(dig(written, FIELDS[kind], "expression") or "", RESULTS[kind])
