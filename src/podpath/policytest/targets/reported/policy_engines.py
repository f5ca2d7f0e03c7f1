"""The status by which a policy engine says that a policy is in force. Suites wait for it before they go on."""

from podpath.addons.gatekeeper.names import TEMPLATE
from podpath.addons.kyverno.names import CEL_POLICIES, RULE_POLICIES
from podpath.kube.objects import Obj, kind_of

ENGINES = {"kyverno": "kyverno.io", "gatekeeper": "gatekeeper.sh"}
"""Each with the end of its API groups. An engine starts when a test first names a kind in one of them."""


def _condition(name: str, message: str) -> Obj:
    return {"type": name, "status": "True", "reason": "Succeeded", "message": message}


_OF_CEL_KINDS = [
    _condition("WebhookConfigured", "Webhook configured."),
    _condition("RBACPermissionsGranted", "Policy is ready for reporting."),
]
_READY: dict[str, Obj] = {
    **{kind: {"conditions": [_condition("Ready", "Ready")]} for kind in RULE_POLICIES},
    **{kind: {"conditionStatus": {"ready": True, "conditions": _OF_CEL_KINDS}} for kind in CEL_POLICIES},
    TEMPLATE: {"created": True},
}


def with_policy_status(obj: Obj) -> Obj:
    return {"status": _READY[kind], **obj} if (kind := kind_of(obj)) in _READY else obj
