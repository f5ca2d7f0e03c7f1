"""What Kueue and the Spark operator would have written, for a test's cluster that runs either."""

from podpath.addons.kueue.names import WORKLOAD
from podpath.engine.loop.cluster import Cluster
from podpath.kube.objects import Key, Obj, kind_of
from podpath.policytest.targets.reported import kueue, spark
from podpath.policytest.targets.reported.reports import Reports


class BatchReports(Reports):
    def __init__(self, cluster: Cluster, jobs_succeed: bool) -> None:
        super().__init__(cluster)
        self._jobs_succeed = jobs_succeed
        self._has_kueue, self._has_spark = map(cluster.store.settings.addons.runs, ("kueue", "spark"))

    def catch_up(self) -> None:
        """An application that fails gives up its quota, which may start another."""
        while self._has_spark:
            before = self._store.time
            spark.catch_up(self._store)
            if self._store.time == before:
                return
            self._cluster.settle()

    def end_a_job(self) -> bool:
        if not (self._has_spark and (running := spark.running(self._store))):
            return False
        spark.succeed(self._store, running[0])
        self._cluster.settle()
        self.catch_up()
        return True

    def made(self, kind: str) -> dict[Key, Obj]:
        if self._has_spark and kind == "Service":
            return spark.services(self._store)
        return kueue.workloads(self._store) if self._has_kueue and kind == WORKLOAD else {}

    def completed(self, obj: Obj, api_version: str) -> Obj:
        obj = super().completed(obj, api_version)
        return kueue.in_version(kueue.with_status(self._store, obj), api_version) if self._has_kueue else obj

    def events(self, namespace: str) -> list[Obj]:
        return [each for (key, _), each in self._store.read(spark.EVENTS).items() if namespace in ("", key.namespace)]

    def has_events_about(self, kind: str) -> bool:
        return self._has_spark and any(each.partition(".")[0] == kind for each in spark.KINDS)

    def beyond_the_model(self, obj: Obj, tree: Obj) -> str | None:
        if self._has_spark and kind_of(obj) in spark.KINDS:
            return spark.beyond_the_model(self._store, obj, tree, self._jobs_succeed)
        return super().beyond_the_model(obj, tree)
