"""`scale` and `fit`."""

import pytest

from tests.builders import deployment, job, node, nodes, obj, pod, stateful_set
from tests.sources import clusters
from tests.whatif.reading import codes, rows, verified

KUEUE = "kueue.x-k8s.io/v1beta1"
QUOTA = obj("ResourceQuota", "team", spec={"hard": {"requests.cpu": "3"}})


def queues(cpu):
    flavor = {"name": "plain", "resources": [{"name": "cpu", "nominalQuota": cpu}]}
    spec = {"namespaceSelector": {}, "resourceGroups": [{"coveredResources": ["cpu"], "flavors": [flavor]}]}
    return [
        obj("ResourceFlavor", "plain", KUEUE),
        obj("ClusterQueue", "shared", KUEUE, spec=spec),
        obj("LocalQueue", "team", KUEUE, spec={"clusterQueue": "shared"}),
    ]


def queued(workload):
    workload["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "team"}
    return workload


def counts(report):
    return [(row["workload"], row["fit"], row["runsOut"]) for row in rows(report, "fit")]


@pytest.mark.parametrize(("replicas", "running", "lacking"), [(0, 0, None), (8, 8, None), (10, 8, "CPU")])
def test_scaling_says_how_many_run(what_if, replicas, running, lacking):
    report = what_if(f"scale deploy/web {replicas}", [*nodes(2), deployment("web", 2, cpu="1")])
    [row] = rows(report, "scale")
    assert (row["before"], row["running"], row["runsOut"], report["exit"]) == (2, running, lacking, bool(lacking))


def test_scaling_a_workload_that_was_short_already_still_fails(what_if):
    report = what_if("scale web 9", [*nodes(2), QUOTA, deployment("web", 4, cpu="1")])
    assert (report["exit"], codes(report)) == (1, ["quota-exceeded"])


def test_a_fix_for_scaling_is_proved_at_the_new_size(what_if):
    report = what_if("scale sts/db 4", [*nodes(2), stateful_set("db", cpu="3")])
    assert "add 2 nodes like node-1" in verified(report, "insufficient-resources")


@pytest.mark.parametrize(
    ("subject", "more", "expected"),
    [
        (pod("web", memory="3Gi"), [], ("Pod/web", 4, "memory")),
        (deployment("web", 3, cpu="1"), [], ("Deployment/web", 8, "CPU")),
        (deployment("web", 1, cpu="1"), [deployment("web", 3, cpu="1")], ("Deployment/web", 5, "CPU")),
        (pod("web", cpu="1"), [pod("web", cpu="1")], ("Pod/web", 7, "CPU")),
        (job("sum", {"parallelism": 3}, cpu="1"), [], ("Job/sum", 2, "CPU")),
        (stateful_set("db", cpu="1"), [QUOTA], ("StatefulSet/db", 3, "requests.cpu of ResourceQuota default/team")),
        (
            queued(job("sum", {"parallelism": 2}, cpu="1")),
            queues(5),
            ("Job/sum", 2, "CPU quota of ClusterQueue shared"),
        ),
        (queued(job("sum", {"parallelism": 2}, cpu="1")), queues(50), ("Job/sum", 4, "CPU")),
        (queued(deployment("web", cpu="1")), queues(5), ("Deployment/web", 5, "CPU quota of ClusterQueue shared")),
        (queued(stateful_set("db", cpu="1")), queues(5), ("StatefulSet/db", 5, "CPU quota of ClusterQueue shared")),
    ],
)
def test_how_many_more_fit_and_what_runs_out(what_if, subject, more, expected):
    report = what_if("fit", [subject], [*nodes(2), *more])
    assert (counts(report), report["exit"], report["findings"]) == ([expected], 0, [])


def test_each_workload_is_counted_beside_the_others(what_if):
    report = what_if("fit --nodes 2x4cpu,8Gi", [deployment("web", 2, cpu="1"), deployment("db", cpu="3")])
    assert counts(report) == [("Deployment/web", 5, "CPU"), ("Deployment/db", 2, "CPU")]


def test_where_none_fits_the_cause_is_a_finding_with_a_fix(what_if):
    report = what_if("fit --nodes 2x4cpu,8Gi", [pod("big", cpu="5")])
    assert (counts(report), report["exit"]) == ([("Pod/big", 0, "CPU")], 1)
    assert verified(report, "request-exceeds-node")


def test_a_job_that_its_queue_has_no_room_for_now_is_warned_of_as_check_does(what_if):
    report = what_if("fit", [queued(job("next", cpu="1"))], [*nodes(2), *queues(1), queued(job("first", cpu="1"))])
    assert (counts(report), report["exit"]) == ([("Job/next", 0, "CPU quota of ClusterQueue shared")], 0)
    assert [(each["workload"], each["severity"]) for each in report["findings"]] == [("Job/next", "warning")]


def test_with_no_nodes_only_quota_is_counted(what_if):
    report = what_if("fit", [pod("web", cpu="1")], [QUOTA])
    assert counts(report)[0][1] == 3
    assert "no nodes were given, so only quotas were counted" in report["notices"]


def test_a_pod_taken_from_a_cluster_is_not_tied_to_its_node(what_if):
    assert counts(what_if("fit", [clusters.replica("web", "a", "node-1")], nodes(2)))[0][1] == 16


def test_the_cluster_may_not_be_named_first(what_if):
    report = what_if("fit", [node("n1"), deployment("db")], [pod("web")])
    assert (report["exit"], "name what is to fit first" in report["error"]) == (2, True)
