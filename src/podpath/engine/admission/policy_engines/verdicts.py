"""How a policy engine's webhook says no, warns, or cannot say."""

import base64
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from msgspec import structs

from podpath.engine.admission import resources
from podpath.engine.admission.decoding import decode
from podpath.engine.admission.defaults import apply_defaults
from podpath.engine.admission.policy.match import webhook_criteria
from podpath.engine.admission.policy_engines.implied import Suspect
from podpath.engine.admission.policy_engines.shapes import Malformed
from podpath.engine.admission.request import Request
from podpath.engine.admission.webhook.calls import is_trusted
from podpath.engine.state.addons import WEBHOOK_CONFIGURATIONS
from podpath.engine.state.memo import per_object
from podpath.engine.state.reason import Doubt, Reason, Refusal
from podpath.kube.gotext import quote
from podpath.kube.objects import FieldPath, Key, Obj, deep_copy, dig
from podpath.kube.privacy import MARK

WITHHELD = "it reads a value that the snapshot withholds"
VIOLATED, FAILED = "policy-denied", "policy-error"

_SHORTEST_SECRET = 4
_criteria = per_object(webhook_criteria)


class RuleObjection(Reason, frozen=True, kw_only=True):
    """`objects` holds the policy, then any other that has its rule. `message` is the rule's own."""

    rule: str = ""
    place: FieldPath = ()
    """The part of the last of `objects` that decided."""
    edits: tuple[Suspect, ...] = ()
    """Values that the rule implies, and with which the object passes it."""


class MalformedPolicy(Reason, frozen=True):
    """`message` is what is wrong with the field."""

    line: int = 0
    """The one at fault in the field's own text, counted from 1."""


def denial(request: Request, webhook: str, text: str, reasons: Sequence[Reason]) -> Refusal:
    refusal = Refusal(f"admission webhook {quote(webhook)} denied the request: {text}", *reasons)
    refusal.judged = request.obj
    return refusal


def replace_object(request: Request, mutated: Obj) -> None:
    """As after any webhook's patch, the API server decodes the result and fills in its defaults."""
    minor = request.store.settings.version.minor
    decoded = decode(deep_copy(mutated), resources.resource_of(request), minor, patched=True)
    request.stored_form = False
    apply_defaults(decoded)
    request.obj.clear()
    request.obj.update(decoded)


def malformed(read: Callable[[Obj], object], obj: Obj) -> Reason | None:
    try:
        read(obj)
    except Malformed as error:
        return MalformedPolicy("policy-invalid", error.trouble, error.path, line=error.line)
    return None


def doubt(request: Request, policy: Key, power: str, why: str) -> None:
    """The user can trust a policy by its name, as they can a webhook."""
    found = Doubt("webhook", f"{policy.bare_kind} {policy.name} may {power}: {why}", policy, policy.name)
    if found not in request.doubts and not is_trusted(request.store.settings, policy.name):
        request.doubts.append(found)


def rests_on_withheld(obj: Obj, message: str, paths: Iterable[FieldPath]) -> bool:
    """Whether a rule objects to what a snapshot put in place of a value that may be secret."""
    values = (dig(obj, *path) for path in paths)
    return MARK[:-1] in message or any(MARK[:-1] in str(each) for each in values if not isinstance(each, dict))


def warn(request: Request, text: str) -> None:
    if text not in request.warnings:
        request.warnings.append(text)


def without_secrets(request: Request, text: str) -> str:
    """A message may quote what its rule read."""
    for obj in (request.obj, request.old or {}) if request.key.kind == "Secret" else ():
        for value in (*obj.get("data", {}).values(), *obj.get("stringData", {}).values()):
            forms = [value]
            with suppress(ValueError):
                forms.append(base64.b64decode(value).decode())
            for form in (each for each in forms if len(each) >= _SHORTEST_SECRET):
                text = text.replace(form, "(hidden)")
    return text


def is_selected(request: Request, is_own: Callable[[Obj], bool]) -> bool | None:
    """Whether an engine's webhooks take this namespace and these labels. None if the cluster has none of them.

    Their `rules` are left out, as an engine may rewrite those to suit its policies.
    """
    configurations = (each for kind in WEBHOOK_CONFIGURATIONS for each in request.store.all(kind).values())
    own = [each for holder in configurations for each in holder.get("webhooks") or () if is_own(each)]
    resource = partial(resources.resource_of, request)
    return any(structs.replace(_criteria(each), rules=None).match(request, resource()) for each in own) if own else None
