"""The ValidatingAdmissionPolicy plugin: runs every bound policy that matches a request.

A refusal has a reason for each objection, though its message, like the API server's, gives only the first.
"""

from functools import partial
from typing import NamedTuple

from podpath.cel import Undecided
from podpath.engine.admission.denial import assume
from podpath.engine.admission.policy.evaluation import Objection, objections
from podpath.engine.admission.policy.inputs import Inputs, converted
from podpath.engine.admission.policy.match import Match
from podpath.engine.admission.policy.model import (
    BINDING,
    BINDINGS,
    POLICIES,
    POLICY,
    Binding,
    Policy,
    read_binding,
    read_policy,
)
from podpath.engine.admission.policy.params import Misconfigured, find_params, param_resource
from podpath.engine.admission.policy.reads import nearest_present
from podpath.engine.admission.policy.server_fields import as_served
from podpath.engine.admission.request import Request
from podpath.engine.state.reason import Doubt, Reason, Refusal
from podpath.kube.gotext import quote
from podpath.kube.kinds import Resource
from podpath.kube.objects import FieldPath, Key, Obj, key_of

DOUBT = "policy-undecided"

EXEMPT = frozenset((*POLICIES, *BINDINGS))
_SHORTEST_SECRET = 4


class PolicyObjection(Reason, frozen=True, kw_only=True):
    """`policy-denied` if a validation was false, `policy-error` if an expression failed, or `policy-misconfigured`.

    `objects` holds the policy, the binding, and the parameter object if there is one, found or not. `path` is the
    first field that the expression reads, as far as it exists.
    """

    place: FieldPath
    """The path in the policy, or in the binding if that is what is misconfigured."""
    reads: tuple[FieldPath, ...]
    text: str
    """The policy's own message."""


class _Verdict(NamedTuple):
    policy: Policy
    binding: Binding
    objection: Objection
    param: Key | None = None


def validate(request: Request, resource: Resource) -> None:
    if request.key.kind in EXEMPT:
        return
    denials = []
    for stored in request.store.all(BINDING).values():
        for verdict in _verdicts(request, resource, stored):
            actions = verdict.binding.actions if verdict.objection.binding_decides else ("Deny",)
            if verdict.objection.unsure:
                if "Deny" in actions:
                    _doubt(request, verdict.policy.key, verdict.objection.unsure)
            elif "Deny" in actions:
                denials.append(verdict)
            elif "Warn" in actions:
                warning = f"Validation failed for {_names(verdict)}: {_text(request, verdict)}"
                request.warnings += [] if warning in request.warnings else [warning]
    if denials:
        raise _refusal(request, resource, denials)


def _verdicts(request: Request, resource: Resource, stored_binding: Obj) -> list[_Verdict]:
    binding = read_binding(stored_binding)
    stored_policy = request.store.get(binding.policy)
    if stored_policy is None:
        reached = binding.criteria is None or binding.criteria.match(request, resource)
        if reached and "Deny" in binding.actions and request.store.is_unknown(binding.policy):
            _doubt(request, binding.key, f"its policy, {binding.policy.name}, was not given")
        return []
    policy = read_policy(stored_policy)
    match = policy.criteria.match(request, resource)
    narrowed = binding.criteria.match(request, resource) if match and binding.criteria else match
    if not match or not narrowed:
        return []
    if "paramKind" in policy.spec:
        verdicts = _run_with_params(request, resource, match, policy, binding)
    else:
        verdicts = _judge(request, resource, match.resource, policy, binding, None)
    return verdicts and _unsure(verdicts, match.unsure or narrowed.unsure)


def _run_with_params(
    request: Request, resource: Resource, match: Match, policy: Policy, binding: Binding
) -> list[_Verdict]:
    """Once for each parameter object."""
    judge = partial(_judge, request, resource, match.resource, policy, binding)
    subject, place = "policy", "paramKind"
    try:
        kind = param_resource(request.store, policy.spec["paramKind"])
        subject, place = "binding", "paramRef"
        params = None if binding.param_ref is None else find_params(request, kind, binding.param_ref)
    except Misconfigured as error:
        message = f"failed to configure {subject}: {error}"
        objection = Objection("policy-misconfigured", message, ("spec", place), binding_decides=False)
        return [] if policy.ignores_failure else [_Verdict(policy, binding, objection, error.missing)]
    if params is None:
        return judge(None)
    verdicts = []
    for param in params.found:
        key = key_of(param)
        verdicts += judge(converted(as_served(request.store, key, param), kind), key)
    if (missing := params.unknown) and not params.found:
        which = f"{missing} was" if missing.name else f"the {missing.bare_kind} objects that it selects were"
        why = f"its parameters are unknown: {which} not given"
        if missing.name:
            assume(request, missing)
        verdicts += _unsure(judge(Undecided(why)), why)
    return verdicts


def _judge(
    request: Request,
    asked: Resource,
    seen: Resource,
    policy: Policy,
    binding: Binding,
    params: Obj | Undecided | None,
    key: Key | None = None,
) -> list[_Verdict]:
    inputs = Inputs(request, asked, seen, params)
    found = objections(policy, inputs)
    inputs.clear()  # it and its variables refer to each other, which would leave both to the cycle collector
    return [_Verdict(policy, binding, objection, key) for objection in found] if found else []


def _unsure(verdicts: list[_Verdict], why: str | None) -> list[_Verdict]:
    return [each._replace(objection=each.objection._replace(unsure=why)) for each in verdicts] if why else verdicts


def _doubt(request: Request, source: Key, why: str) -> None:
    doubt = Doubt(DOUBT, f"{source.kind} {source.name} may refuse it: {why}", source)
    if doubt not in request.doubts:
        request.doubts.append(doubt)


def _names(verdict: _Verdict) -> str:
    policy = f"{POLICY} '{verdict.policy.key.name}'"
    unbound = verdict.objection.place == ("spec", "paramKind")
    return policy if unbound else f"{policy} with binding '{verdict.binding.key.name}'"


def _text(request: Request, verdict: _Verdict) -> str:
    return without_secrets(verdict.objection.message, request, verdict.param)


def without_secrets(text: str, request: Request, param_key: Key | None) -> str:
    """A message may quote what the expression read, so a Secret's values are taken out of it."""
    param = request.store.get(param_key) if param_key else None
    for obj in (request.obj, request.old, param):
        if obj and (obj["apiVersion"], obj["kind"]) == ("v1", "Secret"):
            for value in (*obj.get("data", {}).values(), *obj.get("stringData", {}).values()):
                text = text.replace(value, "(hidden)") if len(value) >= _SHORTEST_SECRET else text
    return text


def _reason(request: Request, verdict: _Verdict) -> Reason:
    objection, text = verdict.objection, _text(request, verdict)
    reads = verdict.policy.reads(objection.program) if objection.program else ()
    return PolicyObjection(
        objection.code,
        f"{_names(verdict)} denied request: {text}",
        nearest_present(request.obj, reads[0]) if reads else (),
        (verdict.policy.key, verdict.binding.key, *filter(None, [verdict.param])),
        place=objection.place,
        reads=reads,
        text=text,
    )


def _refusal(request: Request, resource: Resource, denials: list[_Verdict]) -> Refusal:
    reasons = [_reason(request, verdict) for verdict in denials]
    name, status, cause = quote(request.key.name), denials[0].objection.status, reasons[0].message
    kubectl = f"The {resource.plural} {name} is invalid: : {cause}" if status == "Invalid" else None
    return Refusal(f"{resource.qualified} {name} is forbidden: {cause}", *reasons, kubectl=kubectl, status=status)
