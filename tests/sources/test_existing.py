"""`check --cluster` is an upgrade of what runs, whatever the dump leaves out."""

import pytest

import podpath
from podpath.errors import InputError
from tests.sources.clusters import node, owner, pod, replica, spec, workload, write

REPLICAS = [replica("web", "a", "n1"), replica("web", "b", "n1")]
ROLLED_OUT = {"replicas": 2, "updatedReplicas": 2}


@pytest.fixture
def check(tmp_path):
    def run(existing, *applied):
        return podpath.check(write(tmp_path / "new.json", *applied), cluster=write(tmp_path / "now.json", *existing))

    return run


def names(report):
    return {row.name for row in report.pods}


def names_of(pods):
    return {each["metadata"]["name"] for each in pods}


def test_an_unchanged_deployment_keeps_its_pods_though_the_dump_has_no_replica_sets(check):
    now = [node("n1"), workload("Deployment", "web", status=ROLLED_OUT, replicas=2), *REPLICAS]
    assert names(check(now, workload("Deployment", "web", replicas=2))) == names_of(REPLICAS)


@pytest.mark.parametrize("controllers", [[], [workload("Deployment", "web", status=ROLLED_OUT, replicas=2)]])
def test_a_changed_deployment_replaces_its_pods(check, controllers):
    report = check(
        [node("n1"), *controllers, *REPLICAS], workload("Deployment", "web", spec(image="web:2"), replicas=2)
    )
    assert [row.fate for row in report.pods] == ["Running", "Running"]
    assert not names(report) & names_of(REPLICAS)


def test_a_rollout_stalls_where_the_old_pods_leave_no_room(check):
    report = check([node("n1", cpu="1"), *REPLICAS], workload("Deployment", "web", spec(image="web:2"), replicas=2))
    assert sorted(row.fate for row in report.pods) == ["Running", "Running", "Unschedulable"]
    assert report.exit_code() == 1


@pytest.mark.parametrize(("image", "kept"), [("web:1", True), ("web:2", False)])
def test_a_daemon_sets_pods_are_replaced_only_if_its_template_changes(check, image, kept):
    labels = {"app": "agent", "controller-revision-hash": "abc"}
    running = pod("agent-x", "n1", labels=labels, ownerReferences=owner("DaemonSet", "agent"))
    report = check(
        [node("n1"), workload("DaemonSet", "agent"), running], workload("DaemonSet", "agent", spec(image=image))
    )
    assert [row.name == "agent-x" for row in report.pods] == [kept]


@pytest.mark.parametrize(
    ("holder", "host", "fate"),
    [
        (pod("old", "n1", status={"phase": "Succeeded"}), node("n1", "500m"), "Running"),
        (pod("old", "n1", deletionTimestamp="2026-01-01T00:00:00Z"), node("n1", "500m"), "Running"),
        (pod("old", "n1", deletionTimestamp="2026-01-01T00:00:00Z"), node("n1", "500m", "Unknown"), "Unschedulable"),
        (pod("old", "n1"), node("n1", "500m"), "Unschedulable"),
    ],
    ids=["finished", "terminating", "terminating on a lost node", "running"],
)
def test_a_pod_holds_its_place_until_it_is_gone(check, holder, host, fate):
    new = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "new"}, "spec": spec()}
    assert {row.name: row.fate for row in check([host, holder], new).pods}["new"] == fate


def test_a_failed_pull_lasts_until_the_image_changes(check):
    waiting = {"waiting": {"reason": "ImagePullBackOff", "message": "Back-off pulling image"}}
    status = {"phase": "Pending", "containerStatuses": [{"name": "main", "image": "web:1", "state": waiting}]}
    now = [
        node("n1"),
        workload("Deployment", "web", status={"updatedReplicas": 1}),
        replica("web", "a", "n1", None, status),
    ]
    [same] = check(now, workload("Deployment", "web")).pods
    assert (same.fate, same.reason) == ("Stuck", "ImagePullBackOff")
    assert [row.fate for row in check(now, workload("Deployment", "web", spec(image="web:2"))).pods] == ["Running"]


@pytest.mark.parametrize(
    ("broken", "error"),
    [
        (pod("a", pod_spec=spec(cpu="lots")), r"now.json:\d+: .*spec.containers\[0\].resources.requests.cpu"),
        (pod("a", pod_spec={"volumes": []}), "spec.containers is missing"),
        (workload("Deployment", "a", selector=None), "spec.selector is missing"),
        (node("a") | {"metadata": {}}, "metadata.name is missing"),
    ],
)
def test_what_no_cluster_could_hold_is_refused(check, broken, error):
    with pytest.raises(InputError, match=error):
        check([broken], node("new"))
