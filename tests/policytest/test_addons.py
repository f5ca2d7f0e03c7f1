"""Kueue and the Spark operator act in a test on the engine, also for the kubectl in a script."""

import pytest

from tests.policytest.suites import denied, do, pod, policy, problems, run, trying, workload, write
from tests.programs import require

KUEUE, SPARK = "kueue.x-k8s.io/v1beta2", "spark.apache.org/v1"
QUEUE = "kueue.x-k8s.io/queue-name"


def obj(api_version, kind, name=None, labels=None, **fields):
    metadata = {field: value for field, value in (("name", name), ("labels", labels)) if value}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def cluster_queue(cpus, **spec):
    quotas = [{"name": "cpu", "nominalQuota": cpus}, {"name": "memory", "nominalQuota": "16Gi"}]
    group = {"coveredResources": ["cpu", "memory"], "flavors": [{"name": "plain", "resources": quotas}]}
    return obj(KUEUE, "ClusterQueue", "all", spec={"namespaceSelector": {}, "resourceGroups": [group], **spec})


def queues(cpus, **spec):
    flavor = obj(KUEUE, "ResourceFlavor", "plain", spec={"nodeLabels": {"kubernetes.io/os": "linux"}})
    local = obj(KUEUE, "LocalQueue", "team", spec={"clusterQueue": "all"})
    return [do("apply", each) for each in (flavor, cluster_queue(cpus, **spec), local)]


def application(name="pi", labels=None, **spec):
    conf = {"spark.executor.instances": "1", "spark.kubernetes.container.image": "spark"}
    return obj(SPARK, "SparkApplication", name, {QUEUE: "team", **(labels or {})}, spec={"sparkConf": conf, **spec})


def state(name, kind="SparkApplication", of="pi"):
    return do("assert", obj(SPARK, kind, of, status={"currentState": {"currentStateSummary": name}}))


def holds(condition, status="True"):
    return {f"(conditions[?type == '{condition}'].status)": [status]}


def outcomes(results):
    return [test.outcome for test in results.tests]


EXECUTOR = obj("v1", "Pod", labels={"spark-role": "executor"}, spec={"nodeSelector": {"kubernetes.io/os": "linux"}})
LOCKED = policy(
    f"object.metadata.labels['{QUEUE}'] == 'team' || !has(oldObject.status)",
    resources=["sparkapplications"],
    operations=["UPDATE"],
)


def test_an_application_waits_for_quota_and_then_gets_its_pods(tmp_path):
    pending = {"involvedObject": {"kind": "SparkApplication", "name": "pi"}, "reason": "KueueAdmissionPending"}
    sets = {"(podSets[].[name, count])": [["driver", 1], ["executor", 1]], "queueName": "team"}
    test = trying(
        *queues(1),
        do("apply", application()),
        do("assert", obj(KUEUE, "Workload", "sparkapplication-pi", spec=sets, status=holds("QuotaReserved", "False"))),
        do("assert", obj("v1", "Event", **pending)),
        do("assert", obj(KUEUE, "LocalQueue", "team", status={"pendingWorkloads": 1, **holds("Active")})),
        do("error", obj("v1", "Pod")),
        do("apply", application(labels={QUEUE: "other"})),
        do("apply", application()),
        do("apply", cluster_queue(2)),
        do("assert", obj(KUEUE, "Workload", "sparkapplication-pi", status=holds("Admitted") | holds("PodsReady"))),
        do("assert", obj(KUEUE, "ClusterQueue", "all", status={"(flavorsUsage[0].resources[0].total)": "2"})),
        do("assert", EXECUTOR),
        state("RunningHealthy"),
        denied("apply", application(labels={QUEUE: "other"})),
        do("apply", application(suspend=True)),
        state("Suspended"),
        do("error", obj("v1", "Pod")),
        do("error", obj(KUEUE, "Workload")),
    )
    results = run(tmp_path, test, setup=LOCKED, mutate=True)
    assert problems(results) == []
    assert {each.change: each.fate for each in results.mutation.mutants}["drop validation 1"] == "caught"


def test_an_assertion_on_what_the_queue_holds_back_fails(tmp_path):
    results = run(tmp_path, trying(*queues(1), do("apply", application()), do("assert", EXECUTOR)))
    assert problems(results) == ["there is no Pod with these labels"]


def test_a_job_has_a_workload(tmp_path):
    template = {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "a"}]}}
    template["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "2"}}
    jobs = [obj("batch/v1", "Job", name, {QUEUE: "team"}, spec={"template": template}) for name in "ab"]
    of = [{**obj(KUEUE, "Workload"), "(metadata.ownerReferences[0].name)": name} for name in "ab"]
    test = trying(
        *queues(3),
        *(do("create", each) for each in jobs),
        do("assert", {**of[0], "status": holds("Admitted")}),
        do("assert", {**of[1], "status": holds("QuotaReserved", "False")}),
        {"delete": {"ref": {"apiVersion": "batch/v1", "kind": "Job", "name": "a"}}},
        do("assert", {**of[1], "status": {"admission": {"clusterQueue": "all"}}}),
    )
    assert problems(run(tmp_path, test)) == []


def test_a_preempted_cluster_comes_back_when_the_application_ends(tmp_path):
    spec = {"clusterTolerations": {"instanceConfig": {"initWorkers": 1}}}
    test = trying(
        *queues(2, preemption={"withinClusterQueue": "LowerPriority"}),
        do("apply", obj(KUEUE, "WorkloadPriorityClass", "high", value=100)),
        do("apply", obj(SPARK, "SparkCluster", "shared", {QUEUE: "team"}, spec=spec)),
        state("RunningHealthy", "SparkCluster", "shared"),
        do("apply", application(labels={"kueue.x-k8s.io/priority-class": "high"})),
        state("Submitted", "SparkCluster", "shared"),
        do("assert", obj("v1", "Event", involvedObject={"kind": "SparkCluster"}, reason="Suspended")),
        state("ResourceReleased"),
        do("error", EXECUTOR),
        state("RunningHealthy", "SparkCluster", "shared"),
    )
    assert problems(run(tmp_path, test, assume_jobs_succeed=True)) == []
    results = run(tmp_path, test)
    assert outcomes(results) == ["unsupported"]
    assert "--assume-jobs-succeed" in problems(results)[0]


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        (state("Failed"), "takes a container that runs"),
        (do("error", obj("v1", "Event", involvedObject={"kind": "Pod"})), "makes no Event"),
        (do("patch", obj(KUEUE, "Workload", "sparkapplication-pi", spec={"active": False})), "not changed"),
    ],
)
def test_what_is_not_modelled_has_no_verdict(tmp_path, operation, cause):
    results = run(tmp_path, trying(*queues(2), do("apply", application()), operation), assume_jobs_succeed=True)
    assert outcomes(results) == ["unsupported"]
    assert cause in problems(results)[0]


def test_a_refused_driver_fails_the_application_and_frees_its_quota(tmp_path):
    history = {
        "stateTransitionHistory": {"(*.currentStateSummary)": ["Submitted", "SchedulingFailure", "ResourceReleased"]}
    }
    test = trying(
        *queues(2),
        do("apply", application()),
        do("assert", obj(SPARK, "SparkApplication", "pi", status=history)),
        do("error", obj(KUEUE, "Workload")),
    )
    assert problems(run(tmp_path, test, setup=policy("false", resources=["pods"]))) == []


def test_a_definition_starts_its_operator_only_together_with_a_deployment(tmp_path):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {"group": "spark.apache.org", "scope": "Namespaced"}
    spec["names"] = {"kind": "SparkApplication", "plural": "sparkapplications"}
    spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    crd = obj("apiextensions.k8s.io/v1", "CustomResourceDefinition", "sparkapplications.spark.apache.org", spec=spec)
    test = trying(do("apply", application()), state("RunningHealthy"))
    alone = run(tmp_path, test, setup=[crd])
    assert outcomes(alone) == ["failed"]
    assert "`--operator spark`" in alone.notices[0]
    assert outcomes(run(tmp_path, test, setup=[crd, workload()])) == ["passed"]


def test_the_kubectl_in_a_script_reaches_the_engine(tmp_path):
    def script(content, **fields):
        return {"script": {"content": f"set -e\n{content}", "timeout": "1m", **fields}}

    require("kubectl")
    write(tmp_path / "pi.yaml", application())
    quota = '[{"op": "replace", "path": "/spec/resourceGroups/0/flavors/0/resources/0/nominalQuota", "value": "2"}]'
    test = trying(
        *queues(1),
        script(
            f"kubectl apply -n $NAMESPACE -f pi.yaml >&2\nkubectl patch cq all --type json -p '{quota}' >&2\n"
            "kubectl get pods -n $NAMESPACE -l spark-role=driver -o name",
            check={"($stdout)": "pod/pi-0-driver\n"},
        ),
        state("RunningHealthy"),
        script(
            f"kubectl label -n $NAMESPACE sparkapplication pi --overwrite {QUEUE}=other",
            check={"(contains($stderr, 'ValidatingAdmissionPolicy'))": True},
        ),
        script("kubectl delete -n $NAMESPACE -f pi.yaml"),
    )
    other = trying(*queues(1), script("kubectl get pods --as someone || true"), name="impersonates")
    results = run(tmp_path, test, other, setup=LOCKED)
    assert results.tests[0].problems == (), results.tests[0].log
    assert [(each.ran_on, each.outcome) for each in results.tests] == [("engine", "passed"), ("engine", "unsupported")]


def forbidding_pods(api_version="kyverno.io/v1", kind="ClusterPolicy"):
    check = {"failureAction": "Enforce", "message": "name a team", "pattern": {"metadata": {"labels": {"team": "?*"}}}}
    rule = {"name": "team", "match": {"any": [{"resources": {"kinds": ["Pod"]}}]}, "validate": check}
    return obj(api_version, kind, "team", spec={"rules": [rule]})


@pytest.mark.parametrize("verb", ["apply", "create"])
def test_a_policy_engine_starts_when_a_step_turns_out_to_name_its_kind(tmp_path, verb):
    bindings = [{"name": "version", "value": "kyverno.io/v1"}, {"name": "kind", "value": "ClusterPolicy"}]
    steps = do(verb, forbidding_pods("($version)", "($kind)")), denied("create", pod(), "name a team")
    assert problems(run(tmp_path, trying(*steps, bindings=bindings))) == []


def test_a_policy_engine_runs_for_a_policy_that_only_a_script_applies(tmp_path):
    require("kubectl")
    write(tmp_path / "policy.txt", forbidding_pods())
    steps = {"script": {"content": "kubectl apply -f policy.txt"}}, denied("create", pod(), "name a team")
    results = run(tmp_path, trying(*queues("1"), *steps))
    assert (outcomes(results), problems(results)) == (["passed"], [])
