"""The one place where the engine, as a test's cluster, asks what the running add-ons would have written."""

from podpath.addons.kueue.names import WORKLOAD
from podpath.engine.loop.cluster import Cluster
from podpath.engine.operators.parts import operator_of
from podpath.kube.objects import Key, Obj, kind_of
from podpath.policytest.targets.reported.policy_engines import with_policy_status

_ON_A_CLOCK = ("PodsReadyTimeout", "MaximumExecutionTimeExceeded")


class Reports:
    """For a cluster without Kueue and Spark. `BatchReports` adds theirs."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._store = cluster, cluster.store

    def catch_up(self) -> None:
        """Writes what the add-ons would have written by now."""

    def end_a_job(self) -> bool:
        """Lets the oldest running application succeed. Returns whether one did."""
        return False

    def made(self, kind: str) -> dict[Key, Obj]:
        """Objects that can be read and are not in the store."""
        return {}

    def completed(self, obj: Obj, api_version: str) -> Obj:
        return with_policy_status(obj)

    def events(self, namespace: str) -> list[Obj]:
        return []

    def has_events_about(self, kind: str) -> bool:
        return False

    def beyond_the_model(self, obj: Obj, tree: Obj) -> str | None:
        """Why an assertion that failed on this object proves nothing."""
        kind = kind_of(obj)
        if kind == WORKLOAD:
            return next((f"{reason} takes a clock" for reason in _ON_A_CLOCK if reason in repr(tree)), None)
        if "status" in tree and "status" not in obj and operator_of(self._store, kind):
            return f"podpath's model of the operator makes a {obj['kind']}'s pods, and does not write its status"
        return None
