"""A running cluster's queues, applications and devices: what runs stays, and keeps what it holds."""

import pytest

from tests.batch.queues import API, PREFIX, flavor, job, priorities, queue, rows
from tests.batch.test_spark import application
from tests.builders import Deleted, check, fates, node, obj, pod, write

DEVICES = "resource.k8s.io/v1"
POOL = {"pool": "a"}


def owned(manifest, api, kind, name, **fields):
    reference = {"apiVersion": api, "kind": kind, "name": name, "uid": "1", "controller": True}
    return manifest | {"metadata": manifest["metadata"] | {"ownerReferences": [reference]}, **fields}


def admitted_job(with_workload):
    running = owned(pod("etl-x", cpu="3", nodeName="big"), "batch/v1", "Job", "etl", status={"phase": "Running"})
    spec = {"queueName": "batch", "podSets": [{"name": "main", "template": job("etl", "3")["spec"]["template"]}]}
    admission = {"clusterQueue": "batch", "podSetAssignments": [{"name": "main", "flavors": {"cpu": "standard"}}]}
    workload = owned(
        obj("Workload", "job-etl", API, spec=spec), "batch/v1", "Job", "etl", status={"admission": admission}
    )
    queues = [flavor(nodeLabels=POOL), *queue(preemption={"withinClusterQueue": "LowerPriority"}), *priorities(9)]
    return [
        node("big", "64", labels=POOL),
        *queues,
        job("etl", "3", nodeSelector=POOL),
        running,
        *[workload] * with_workload,
    ]


@pytest.mark.parametrize("with_workload", [True, False])
def test_a_running_job_keeps_its_pod_and_its_quota_until_it_is_preempted(with_workload, tmp_path):
    (dump,) = write(tmp_path, admitted_job(with_workload))
    report = check([job("new", "2")], cluster=dump)
    assert [row.name for row in report.pods] == ["etl-x"]
    assert rows(report).keys() == {"etl", "new"}
    assert rows(report)["new"].message == f"{PREFIX}insufficient unused quota for cpu in flavor standard, 1 more needed"
    report = check([job("new", "2", priority=9)], cluster=dump)
    assert (fates(report), rows(report)["etl"].evicted) == ({("Job/new", "Running"): 1}, ("Preempted",))


@pytest.mark.parametrize(("state", "new_pods"), [("RunningHealthy", 0), ("Submitted", 3)])
def test_an_application_gets_pods_only_if_its_operator_has_yet_to_make_them(state, new_pods, tmp_path):
    (dump,) = write(
        tmp_path, [node("big"), application() | {"status": {"currentState": {"currentStateSummary": state}}}]
    )
    assert len(check([obj("ConfigMap", "other")], cluster=dump, operators="spark").pods) == new_pods


def test_an_allocated_device_is_free_again_only_when_its_pod_goes(tmp_path):
    def claim(name, **fields):
        request = {"name": "gpu", "exactly": {"deviceClassName": "gpu"}}
        return obj("ResourceClaim", name, DEVICES, spec={"devices": {"requests": [request]}}, **fields)

    def user(name, **spec):
        return pod(name, resourceClaims=[{"name": "gpu", "resourceClaimName": name}], **spec)

    pool = {"name": "big", "resourceSliceCount": 1}
    offer = {"driver": "gpu.example.org", "nodeName": "big", "pool": pool, "devices": [{"name": "only"}]}
    result = {"request": "gpu", "driver": "gpu.example.org", "pool": "big", "device": "only"}
    holder = user("old", nodeName="big") | {"status": {"phase": "Running"}}
    devices = [obj("DeviceClass", "gpu", DEVICES, spec={}), obj("ResourceSlice", "big", DEVICES, spec=offer)]
    held = claim("old", status={"allocation": {"devices": {"results": [result]}}})
    (dump,) = write(tmp_path, [node("big"), *devices, held, holder])
    new = [claim("new"), user("new")]
    assert fates(check(new, cluster=dump))["Pod/new", "Unschedulable"] == 1
    assert fates(check(new, Deleted([holder]), cluster=dump)) == {("Pod/new", "Running"): 1}
