"""The webhooks that the API server would call for a write, and the part by which an add-on plays one."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

import msgspec

from podpath.engine.admission.policy.match import Criteria, Match, webhook_criteria
from podpath.engine.admission.request import Request
from podpath.engine.state.documents import DOCUMENTS
from podpath.engine.state.memo import per_object
from podpath.engine.state.reason import Doubt, Reason, Refusal
from podpath.engine.state.scenario import Settings
from podpath.engine.state.store import Store
from podpath.kube.gotext import quote
from podpath.kube.kinds import Resource
from podpath.kube.objects import FieldPath, Key, Obj

MUTATING = "MutatingWebhookConfiguration"
VALIDATING = "ValidatingWebhookConfiguration"
OWN_GROUP = "admissionregistration.k8s.io"
"""The server never sends objects of this group to a webhook."""

_criteria: Callable[[Obj], Criteria] = per_object(webhook_criteria)


class WebhookDenied(Reason, frozen=True, kw_only=True):
    webhook: str
    cause: str
    """The webhook's own words."""


class Call(msgspec.Struct, frozen=True):
    """One webhook that matches one write."""

    request: Request
    configuration: Key
    index: int
    webhook: Obj
    match: Match

    @property
    def name(self) -> str:
        return str(self.webhook.get("name"))

    @property
    def creates_pod(self) -> bool:
        return self.request.key.kind == "Pod" and self.request.operation == "CREATE" and not self.request.subresource

    def doubt(self, because: str = "") -> None:
        """Makes the result Unknown, unless the user trusts this webhook."""
        if not is_trusted(self.request.store.settings, self.name, self.configuration.name):
            power = "change or refuse" if self.configuration.kind == MUTATING else "refuse"
            text = f"webhook {self.name} may {power} this {self.match.resource.kind}"
            text = qualified(text, self.match) + (f": {because}" if because else "")
            self.request.doubts.append(Doubt("webhook", text, self.configuration, self.name))

    def denial(self, cause: str, path: FieldPath = ()) -> Refusal:
        message = f"admission webhook {quote(self.name)} denied the request: {cause}"
        reason = WebhookDenied("webhook-denied", message, path, (self.configuration,), webhook=self.name, cause=cause)
        return Refusal(message, reason, status="BadRequest")


class Handler(msgspec.Struct, frozen=True):
    """An add-on's part: it plays a configured webhook, for each write that the webhook's rules and selectors match.

    It may change a new pod in place, raise `call.denial(...)`, or `call.doubt(...)`. It is also called where the match
    is unsure, and must then doubt in place of acting.
    """

    handles: Callable[[Obj], bool]
    """Given an entry of a webhook configuration."""
    play: Callable[[Call], None]
    containers: frozenset[str] = frozenset()
    """The names of the containers that it injects."""
    advice: str = ""
    """A sentence on how to change those containers, for when they are part of the trouble."""
    is_fallback: bool = False
    """It plays a webhook only if no add-on owns that one."""


def calls_for(request: Request, resource: Resource, kind: str) -> Iterator[Call]:
    """In the server's order. Each is matched against the object as the calls before it left it."""
    configurations = request.store.all(kind)
    for key, configuration in sorted(configurations.items()) if configurations and resource.group != OWN_GROUP else ():
        yield from calls_in(request, resource, key, configuration)


def calls_in(request: Request, resource: Resource, key: Key, configuration: Obj) -> Iterator[Call]:
    for index, webhook in enumerate(configuration.get("webhooks") or ()):
        match = _criteria(webhook).match(request, resource, doubt_unseen=is_from_cluster(request.store, key))
        if match and not is_ruled_out(webhook, request, resource, match):
            yield Call(request, key, index, webhook, match)


def handler_of(settings: Settings, webhook: Obj) -> Handler | None:
    found = (each for each in settings.addons.parts(Handler) if each.handles(webhook))
    return next((each for each in found if not (each.is_fallback and is_owned(settings, webhook))), None)


def is_owned(settings: Settings, webhook: Obj) -> bool:
    return any(each.owns_webhook and each.owns_webhook(webhook) for each in settings.addons.running)


def is_trusted(settings: Settings, *names: str) -> bool:
    trusted = (fnmatchcase(name, pattern) for pattern in settings.trusted_webhooks for name in names)
    return settings.assume_webhooks_allow or any(trusted)


def is_from_cluster(store: Store, key: Key) -> bool:
    """Whether an object is as the cluster's existing state had it."""
    document = store.read(DOCUMENTS).get(key)
    return document is not None and document.medium == "cluster"


def is_ruled_out(holder: Obj, request: Request, resource: Resource, match: Match) -> bool:
    if not holder.get("matchConditions"):
        return False
    from podpath.engine.admission.policy.conditions import rule_out

    return rule_out(holder["matchConditions"], request, resource, match.resource)


def qualified(text: str, match: Match) -> str:
    return f"{text}, if it applies ({match.unsure})" if match.unsure else text
