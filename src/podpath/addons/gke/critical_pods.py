"""GKE lists the two system priority classes under `limitedResources` in its quota configuration."""

import json

from podpath.addon import Explainer, Harm, Reason, Refusal, Remedy, Request, Webhook
from podpath.diagnose.causes.refusals.refused import Objection, Refused
from podpath.diagnose.written import stub
from podpath.engine.admission.denial import assume
from podpath.engine.admission.plugins import quota_usage
from podpath.engine.state.scenario import Step
from podpath.kube.objects import Key, Obj

CLASSES = ("system-node-critical", "system-cluster-critical")
_MESSAGE = f"insufficient quota to match these scopes: [{{PriorityClass In [{' '.join(CLASSES)}]}}]"
_FIELD = ("spec", "priorityClassName")


class NoScopedQuota(Reason, frozen=True, kw_only=True):
    priority_class: str


def _validate(request: Request) -> None:
    if request.key.kind != "Pod" or request.operation != "CREATE":
        return
    spec, namespace = request.obj["spec"], request.key.namespace
    if (name := spec.get("priorityClassName")) not in CLASSES or namespace == "kube-system":
        return
    if any(_covers(quota, spec) for quota in request.store.all("ResourceQuota", namespace).values()):
        return
    if not assume(request, Key("ResourceQuota", namespace, f"(one scoped to {name})")):
        reason = NoScopedQuota("critical-priority-without-quota", _MESSAGE, _FIELD, priority_class=name)
        raise Refusal(_MESSAGE, reason)


def _covers(quota: Obj, spec: Obj) -> bool:
    scopes = [each for each in quota_usage.scopes_of(quota) if each.key == "PriorityClass"]
    return any(quota_usage.pod_in_scopes(spec, [each]) for each in scopes)


def _explain(refused: Refused) -> Objection:
    reason, namespace = refused.reasons_of(NoScopedQuota)[0], refused.workload.namespace
    scope = {"scopeName": "PriorityClass", "operator": "In", "values": list(CLASSES)}
    quota = stub(
        Key("ResourceQuota", namespace, "critical-pods"),
        spec={"hard": {"pods": "1G"}, "scopeSelector": {"matchExpressions": [scope]}},
    )
    remedies = (
        Remedy(
            f"add a ResourceQuota for the system priority classes to {namespace}",
            f"any pod in {namespace} may then use them",
            Harm.SLIGHT,
            rewrite=lambda steps: (*steps, Step("the quota", (quota,))),
            patch=json.dumps(quota.obj),
        ),
        Remedy(
            "remove the priorityClassName",
            "its pods can be preempted, and preempt none",
            Harm.MODERATE,
            (refused.written.edit(_FIELD, None),),
        ),
    )
    headline = f"GKE admits {reason.priority_class} only under a quota that is scoped to it, and {namespace} has none"
    return Objection(
        reason.code, headline, (refused.written.mark(_FIELD, "this needs such a quota"),), remedies=remedies
    )


PARTS = (Webhook("gke", validate=_validate), Explainer(refusals={NoScopedQuota: _explain}))
