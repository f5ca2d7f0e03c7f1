"""The eviction API: whether a pod's disruption budget lets it go.

Reasons, with the budgets as their objects: `budget-exhausted` (fact `status`, a `BudgetStatus`) and `budgets-overlap`.
"""

from collections import Counter
from collections.abc import Iterable

from podpath.engine.state.disruption import Budgets, BudgetStatus
from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Store
from podpath.kube.objects import Key, dig

_EXHAUSTED = "Cannot evict pod as it would violate the pod's disruption budget."
_OVERLAP = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."


class BudgetExhausted(Reason, frozen=True, kw_only=True):
    status: BudgetStatus


def refusals(store: Store, pods: Iterable[Pod]) -> dict[Key, Reason]:
    """Asks for all of these evictions at once, before any replacement is ready. Returns those that are refused."""
    budgets, spent = Budgets(store), Counter[Key]()
    refused = {}
    for pod in pods:
        covering = budgets.covering(pod) if _is_running(pod) else []
        if len(covering) > 1:
            refused[pod.key] = Reason("budgets-overlap", _OVERLAP, objects=tuple(covering))
        elif covering:
            [key] = covering
            status = budgets.status(key)
            status = status._replace(healthy=status.healthy - spent[key])
            always = dig(store.get(key), "spec", "unhealthyPodEvictionPolicy") == "AlwaysAllow"
            if not pod.ready and (always or 0 < status.desired <= status.healthy):
                continue
            if status.allowed:
                spent[key] += pod.ready
            else:
                refused[pod.key] = BudgetExhausted("budget-exhausted", _EXHAUSTED, objects=(key,), status=status)
    return refused


def _is_running(pod: Pod) -> bool:
    """A pod whose container keeps crashing has not started by our count, but its phase is Running."""
    return pod.active and (pod.phase == "Running" or dig(pod.given_status, "phase") == "Running")
