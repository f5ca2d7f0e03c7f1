"""Webhooks and mutating policies run code that podpath does not have, so one that matches a write casts a doubt."""

from collections.abc import Iterator

from podpath.engine.admission.policy.match import Match, match_resources, webhook_criteria
from podpath.engine.admission.request import Request
from podpath.engine.reason import Doubt
from podpath.kube.kinds import Resource
from podpath.kube.objects import Key, Obj, dig

_POWERS = {"MutatingWebhookConfiguration": "change or refuse", "ValidatingWebhookConfiguration": "refuse"}
_POLICY = "MutatingAdmissionPolicy"


def cast_doubts(request: Request, resource: Resource) -> None:
    """Doubts: `webhook` and `mutating-policy`. The server never sends admission's own objects to either."""
    if not request.store.settings.assume_webhooks_allow and resource.group != "admissionregistration.k8s.io":
        request.doubts += [*_from_policies(request, resource), *_from_webhooks(request, resource)]


def _from_webhooks(request: Request, resource: Resource) -> Iterator[Doubt]:
    for kind, power in _POWERS.items():
        for key, configuration in request.store.all(kind).items():
            for webhook in configuration.get("webhooks") or ():
                match = None if _is_kueue(webhook) else webhook_criteria(webhook).match(request, resource)
                if match and not _ruled_out(webhook, request, resource, match):
                    text = f"webhook {webhook.get('name')} may {power} this {resource.kind}"
                    yield Doubt("webhook", _qualified(text, match), key)


def _from_policies(request: Request, resource: Resource) -> Iterator[Doubt]:
    for binding in request.store.all(f"{_POLICY}Binding").values():
        key = Key(_POLICY, "", dig(binding, "spec", "policyName") or "")
        spec = dig(request.store.get(key), "spec")
        if not spec or not dig(spec, "matchConstraints", "resourceRules"):
            continue
        match = match_resources(spec["matchConstraints"]).match(request, resource)
        bound = match_resources(binding["spec"].get("matchResources") or {}).match(request, resource)
        if match and bound and not _ruled_out(spec, request, resource, match):
            text = f"{_POLICY} {key.name} may change this {resource.kind}"
            yield Doubt("mutating-policy", _qualified(text, match if match.unsure else bound), key)


def _is_kueue(webhook: Obj) -> bool:
    """What Kueue's own webhooks do is part of the model."""
    service = dig(webhook, "clientConfig", "service", "name") or ""
    return "kueue" in service and str(webhook.get("name")).endswith(".kb.io")


def _ruled_out(holder: Obj, request: Request, resource: Resource, match: Match) -> bool:
    if not holder.get("matchConditions"):
        return False
    from podpath.engine.admission.policy.conditions import rule_out

    return rule_out(holder["matchConditions"], request, resource, match.resource)


def _qualified(text: str, match: Match) -> str:
    return f"{text}, if it applies ({match.unsure})" if match.unsure else text
