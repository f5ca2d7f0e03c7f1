"""Drains, with what becomes of the pods. The engine and real kubectl are both held to these.

The objects are applied while only the drained nodes exist, so their pods are there. Then come the others, and `later`.
"""

from dataclasses import dataclass, field

from tests.builders import HOST, affinity, daemon_set, deployment, job, obj, pod, stateful_set


def budget(app="web", name=None, selector=None, **spec):
    selector = {"matchLabels": {"app": app}} if selector is None else selector
    return obj("PodDisruptionBudget", name or app, "policy/v1", spec={"selector": selector, **spec})


def webhook(resource):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [resource]}
    hook = {"name": "a.example.org", "rules": [rule], "sideEffects": "None", "admissionReviewVersions": ["v1"]}
    hook["clientConfig"] = {"service": {"namespace": "default", "name": "guard"}}
    return obj("ValidatingWebhookConfiguration", "guard", "admissionregistration.k8s.io/v1", webhooks=[hook])


@dataclass(frozen=True)
class Drain:
    objects: list
    outcomes: dict
    """For each workload, how many of its pods have each outcome."""
    others: tuple = ("4",)
    """The CPU of each node that stays. A drained one has 4."""
    later: list = field(default_factory=list)
    drained: int = 1
    unready: int = 0
    """How many of the pods fail their readiness probe, which only a cluster's own state can say."""


def web(**counts):
    return {"Deployment/web": counts}


def labelled(workload, **labels):
    workload["spec"]["template"].setdefault("metadata", {}).setdefault("labels", {}).update(labels)
    return workload


SCRATCH = [{"name": "scratch", "emptyDir": {}}]
APART = affinity("podAntiAffinity", {"app": "web"}, HOST)

DRAINS = {
    "no-budget": Drain([deployment("web", 3)], web(moves=3)),
    "one-at-a-time": Drain([deployment("web", 2), budget(maxUnavailable=1)], web(moves=2)),
    "lone-replica": Drain([deployment("web"), budget(minAvailable=1)], web(blocked=1)),
    "none-unavailable": Drain([deployment("web", 2), budget(maxUnavailable=0)], web(blocked=2)),
    "minimum-rounds-up": Drain([deployment("web", 3), budget(minAvailable="70%")], web(blocked=3)),
    "maximum-rounds-up": Drain([deployment("web"), budget(maxUnavailable="1%")], web(moves=1)),
    "no-room": Drain([deployment("web", 2, cpu="2")], web(moves=1, stranded=1), others=("3",)),
    "no-room-and-a-budget": Drain(
        [deployment("web", 3, cpu="1"), budget(maxUnavailable=1)], web(moves=1, stranded=1, blocked=1), others=("1",)
    ),
    "anti-affinity": Drain([deployment("web", 2, affinity=APART), budget(minAvailable=1)], web(stranded=1)),
    "a-pending-replica-uses-the-budget": Drain(
        [deployment("web", 2, cpu="3"), budget(maxUnavailable=1)], web(blocked=1), others=("1",)
    ),
    "two-budgets": Drain(
        [deployment("web"), budget(maxUnavailable=1), budget(name="again", minAvailable=0)], web(blocked=1)
    ),
    "empty-selector": Drain([deployment("web"), budget(selector={}, minAvailable=1)], web(blocked=1)),
    "budget-for-others": Drain([deployment("web"), budget("db", minAvailable=1)], web(moves=1)),
    "budget-with-no-number": Drain([deployment("web"), budget()], web(blocked=1)),
    "shared-budget": Drain(
        [labelled(deployment("web"), tier="a"), budget(selector={"matchLabels": {"tier": "a"}}, minAvailable=1)],
        web(moves=1),
        later=[labelled(deployment("api", cpu="5"), tier="a")],
        others=("6",),
    ),
    "stateful-set": Drain([stateful_set("db", 2), budget("db", maxUnavailable=1)], {"StatefulSet/db": {"moves": 2}}),
    "daemon-set-stays": Drain([daemon_set("log"), budget("log", minAvailable=2), deployment("web")], web(moves=1)),
    "bare-pod": Drain([pod("solo")], {"Pod/solo": {"gone": 1}}),
    "bare-pod-has-no-scale": Drain(
        [pod("solo", {"app": "solo"}), budget("solo", maxUnavailable=1)], {"Pod/solo": {"blocked": 1}}
    ),
    "job-has-no-scale": Drain(
        [labelled(job("sum"), app="sum"), budget("sum", maxUnavailable=1)], {"Job/sum": {"blocked": 1}}
    ),
    "local-data": Drain([deployment("web", volumes=SCRATCH)], web(moves=1)),
    "pending-pod-ignores-its-budget": Drain(
        [deployment("web", container={"envFrom": [{"configMapRef": {"name": "none"}}]}), budget(minAvailable=1)],
        web(stranded=1),
    ),
    "tolerates-the-cordon": Drain([deployment("web", tolerations=[{"operator": "Exists"}])], web(returns=1), others=()),
    "two-nodes": Drain([deployment("web", 2, cpu="3")], web(moves=1, stranded=1), drained=2),
    "unready-and-budget-unmet": Drain([deployment("web"), budget(minAvailable=1)], web(blocked=1), unready=1),
    "unready-and-budget-met": Drain([deployment("web", 2), budget(minAvailable=1)], web(moves=2), unready=1),
    "unready-and-nothing-desired": Drain([deployment("web"), budget(maxUnavailable=1)], web(blocked=1), unready=1),
    "unready-always-allowed": Drain(
        [deployment("web"), budget(minAvailable=1, unhealthyPodEvictionPolicy="AlwaysAllow")], web(moves=1), unready=1
    ),
}


def expected(drain):
    return {(workload, outcome): n for workload, counts in drain.outcomes.items() for outcome, n in counts.items()}
