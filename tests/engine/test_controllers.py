"""What the recorded cases cannot show: which revision each pod has, and what goes when its owner does."""

from collections import Counter

import pytest

from podpath.errors import InputError
from tests.builders import (
    Deleted,
    check,
    claim,
    daemon_set,
    deployment,
    fates,
    job,
    node,
    nodes,
    obj,
    pod,
    priority_class,
    run,
    stateful_set,
    storage_class,
)


def images(*steps):
    pods = run(*steps).cluster.store.pods.values()
    return Counter((each.shape.spec["containers"][0]["image"], each.phase) for each in pods)


@pytest.mark.parametrize("make", [deployment, stateful_set])
def test_an_update_replaces_every_pod(make):
    assert images([*nodes(2), make("web", 5)], [make("web", 5, image="app:2")]) == {("app:2", "Running"): 5}


@pytest.mark.parametrize("limits", [{"maxUnavailable": 1}, {"maxUnavailable": 0, "maxSurge": 1}])
def test_a_daemon_set_update_reaches_every_node(limits):
    strategy = {"updateStrategy": {"rollingUpdate": limits}}
    steps = [*nodes(3), daemon_set("agent", strategy)], [daemon_set("agent", strategy, image="app:2")]
    assert images(*steps) == {("app:2", "Running"): 3}


def test_a_rollback_reuses_the_old_replica_set():
    versions = [[deployment("web", 2, image=image)] for image in ("app:1", "app:2", "app:1")]
    sets = run(nodes(1), *versions).cluster.store.all("ReplicaSet").values()
    assert [each["spec"]["replicas"] for each in sets] == [2, 0]


def test_a_stalled_rollout_keeps_the_old_pods():
    steps = [*nodes(1), deployment("web", 3)], [deployment("web", 3, image="app:2", cpu="9")]
    assert images(*steps) == {("app:1", "Running"): 3, ("app:2", "Pending"): 1}


def test_scaling_a_stalled_rollout_is_shared_between_its_replica_sets():
    strategy = {"strategy": {"rollingUpdate": {"maxSurge": 3, "maxUnavailable": 2}}}
    broken = [[deployment("web", replicas, strategy, image="app:2", cpu="9")] for replicas in (10, 15)]
    steps = [*nodes(1), deployment("web", 10, strategy)], *broken
    assert images(*steps) == {("app:1", "Running"): 11, ("app:2", "Pending"): 7}


def test_a_paused_deployment_scales_and_does_not_roll():
    steps = [*nodes(1), deployment("web", 1)], [deployment("web", 3, {"paused": True}, image="app:2")]
    assert images(*steps) == {("app:1", "Running"): 3}


def test_a_partition_keeps_the_low_ordinals_on_the_old_template():
    strategy = {"updateStrategy": {"rollingUpdate": {"partition": 2}}}
    steps = [*nodes(1), stateful_set("db", 3)], [stateful_set("db", 3, strategy, image="app:2")], Deleted([pod("db-0")])
    assert images(*steps) == {("app:1", "Running"): 2, ("app:2", "Running"): 1}


@pytest.mark.parametrize(("policy", "left"), [("Retain", 2), ("Delete", 0)])
def test_claims_outlive_their_stateful_set_unless_it_says_otherwise(policy, left):
    spec = {"volumeClaimTemplates": [claim("data")], "persistentVolumeClaimRetentionPolicy": {"whenDeleted": policy}}
    database = stateful_set("db", 2, spec)
    store = run([*nodes(1), storage_class(), database], Deleted([database])).cluster.store
    assert (len(store.pods), len(store.all("PersistentVolumeClaim"))) == (0, left)


def test_deleting_a_namespace_deletes_what_is_in_it():
    team = obj("Namespace", "team")
    report = check([*nodes(1), team, pod("inside", namespace="team"), pod("outside")], Deleted([team]))
    assert [row.name for row in report.pods] == ["outside"]


def test_pods_of_a_deleted_node_come_back_elsewhere():
    report = check([node("old"), deployment("web", 2)], [node("new")], Deleted([node("old")]))
    assert [(row.fate, row.node) for row in report.pods] == [("Running", "new")] * 2


@pytest.mark.parametrize(("suspend", "pods"), [(False, 1), (True, 0)])
def test_a_cron_job_runs_once(suspend, pods):
    spec = {"schedule": "0 3 * * *", "suspend": suspend, "jobTemplate": {"spec": job("nightly")["spec"]}}
    report = check([*nodes(1), obj("CronJob", "nightly", "batch/v1", spec=spec)])
    assert fates(report)["CronJob/nightly", "Running"] == pods


def test_a_preempted_pod_counts_against_its_jobs_backoff_limit():
    first = [*nodes(1), priority_class("high", 9), job("batch", {"backoffLimit": 0}, cpu="3")]
    report = check(first, [pod("urgent", cpu="3", priorityClassName="high")])
    assert fates(report) == {("Pod/urgent", "Running"): 1}
    assert "job-failed" in [each.code for each in report.findings]


def test_a_controller_whose_pods_a_kubelet_keeps_rejecting_is_reported_and_ends():
    report = check([*nodes(1), deployment("web", cpu="9", nodeName="node-1")])
    assert [(row.fate, row.reason) for row in report.pods] == [("Failed", "OutOfcpu")]
    assert [each.code for each in report.findings] == ["node-rejects-pod"]


def test_a_controller_whose_pods_a_taint_keeps_evicting_is_reported_and_ends():
    taint = {"key": "drain", "effect": "NoExecute"}
    report = check([node("node-1", taints=[taint]), deployment("web", tolerations=[taint | {"tolerationSeconds": 0}])])
    assert [(each.code, each.severity) for each in report.findings] == [("evicted-by-taint", "error")]


def test_a_pod_put_on_a_node_sticks_while_another_holds_its_single_pod_claim():
    cluster = [*nodes(1), storage_class(), claim("data", "ReadWriteOncePod"), pod("first", claim="data")]
    second = check(cluster, [pod("second", claim="data", nodeName="node-1")]).pods[1]
    assert (second.fate, second.reason) == ("Stuck", "FailedMount")
    assert second.message.endswith("volume uses the ReadWriteOncePod access mode and is already in use by another pod")


@pytest.mark.parametrize("make", [deployment, stateful_set])
def test_more_replicas_than_any_cluster_holds_are_refused_by_line(make):
    with pytest.raises(InputError, match=r"1\.yaml:\d+: this makes more than 500,000 pods"):
        check([*nodes(1), make("web", 2_000_000_000)])


@pytest.mark.parametrize(("cpu", "finishes"), [("1", True), ("3", False)])
def test_a_daemon_set_update_on_many_nodes_finishes_only_if_every_node_takes_it(cpu, finishes):
    cluster = [node("small", cpu="2"), *nodes(60), daemon_set("agent")]
    pods = images(cluster, [daemon_set("agent", image="app:2", cpu=cpu)])
    assert (pods == {("app:2", "Running"): 61}) == finishes
    assert pods["app:2", "Pending"] == (not finishes)
