"""`--pools`: which pool grows and by how much, why none does, and the file itself."""

import pytest
import yaml

from podpath.errors import InputError
from tests.builders import (
    HOST,
    ZONE,
    affinity,
    check,
    daemon_set,
    deployment,
    node,
    nodes,
    obj,
    only_finding,
    pod,
    priority_class,
)
from tests.sources import clusters
from tests.whatif.drains import budget
from tests.whatif.reading import outcomes, rows

MAIN = {"name": "main", "like": "node-1", "max": 5}
GPU = {"name": "gpu", "template": "8cpu,32Gi,1gpu,gpu:NoSchedule", "max": 2}
WANTS_A_GPU = {
    "container": {"resources": {"limits": {"nvidia.com/gpu": 1}}},
    "tolerations": [{"key": "gpu", "operator": "Exists"}],
}


@pytest.fixture
def pools(tmp_path):
    def written(*entries):
        (tmp_path / "pools.yaml").write_text(yaml.safe_dump({"pools": list(entries)}, sort_keys=False))
        return tmp_path / "pools.yaml"

    return written


def gains(report):
    [answer] = report.answers
    return {row[0]: row[1] for row in answer.rows}


def test_each_pool_gains_the_nodes_that_its_pods_need(pools):
    cluster = [*nodes(1), deployment("web", 5, cpu="2"), pod("train", **WANTS_A_GPU)]
    report = check(cluster, pools=pools(GPU, MAIN))
    assert (report.exit_code(), gains(report)) == (0, {"gpu": 1, "main": 2})
    assert [row.message for row in report.pods].count("starts after scale-up") == 4


def test_daemon_sets_take_their_share_of_a_new_node_first(pools):
    report = check([*nodes(1), daemon_set("log", cpu="500m"), deployment("web", 3, cpu="2")], pools=pools(MAIN))
    assert (report.exit_code(), gains(report), {row.fate for row in report.pods}) == (0, {"main": 2}, {"Running"})


def test_a_pod_that_no_pool_can_take_fails_with_each_pools_reason(pools):
    report = check([*nodes(1), daemon_set("log", cpu="500m"), pod("big", cpu="4")], pools=pools(MAIN, GPU))
    assert (report.exit_code(), gains(report)) == (1, {"main": 0, "gpu": 0})
    assert only_finding(report).notes[-2:] == (
        "A new node of pool main would not take it: Insufficient cpu.",
        "A new node of pool gpu would not take it: node(s) had untolerated taint(s).",
    )


def test_the_maximum_counts_the_nodes_that_a_pool_has(pools):
    report = check([*nodes(3), node("other", "2"), deployment("web", 7, cpu="3")], pools=pools(MAIN))
    assert gains(report) == {"main": 2}
    assert "Pool main would take it, but is at its maximum of 5 nodes." in only_finding(report).notes


def test_a_providers_label_says_which_nodes_are_in_the_pool(pools):
    cluster = [
        node(f"node-{n}", labels={"eks.amazonaws.com/nodegroup": g, "id": f"i{n}"}) for n, g in enumerate("aaab")
    ]
    assert gains(check([*cluster, deployment("web", 9, cpu="3")], pools=pools(MAIN))) == {"main": 2}


def test_preemption_comes_before_scale_up_and_the_placeholder_gets_the_node(pools):
    holder = deployment("holder", cpu="3", image="pause:3", priorityClassName="low")
    report = check([*nodes(1), priority_class("low", -10), holder], [pod("user", cpu="3")], pools=pools(MAIN))
    assert {row.workload: row.node for row in report.pods} == {"Pod/user": "node-1", "Deployment/holder": "main-new-1"}


def test_an_expendable_pod_gets_no_node(pools):
    cluster = [*nodes(1), priority_class("low", -11), deployment("web", 2, cpu="3", priorityClassName="low")]
    assert "priority below -10" in only_finding(check(cluster, pools=pools(MAIN))).notes[-1]


def test_a_pool_grows_from_nothing_into_the_zones_that_pods_need(pools):
    template = {"status": {"allocatable": {"cpu": 4, "memory": "8Gi", "pods": 9}}}
    pool = {"name": "main", "template": template, "max": 9, "zones": ["a", "b"]}
    report = check(
        [deployment("web", 3, affinity=affinity("podAntiAffinity", {"app": "web"}, ZONE))], pools=pools(pool)
    )
    assert (gains(report), sorted(row.fate for row in report.pods)) == (
        {"main": 2},
        ["Running", "Running", "Unschedulable"],
    )


def test_a_new_node_has_neither_the_name_nor_the_cordon_of_its_model(pools):
    model = node(
        "node-1", unschedulable=True, taints=[{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}]
    )
    report = check([model, pod("any"), pod("pinned", nodeSelector={HOST: "node-1"})], pools=pools(MAIN))
    assert {row.name: row.node for row in report.pods} == {"any": "main-new-1", "pinned": None}


def test_a_scale_up_lets_a_drain_finish(what_if, pools):
    cluster = [*nodes(1), deployment("web", 2, cpu="1"), budget(maxUnavailable=1)]
    report = what_if(f"drain node-1 --pools {pools(MAIN)}", cluster)
    assert (report["exit"], outcomes(report)) == (0, {("Deployment/web", "moves"): 2})


@pytest.mark.parametrize(("lost", "gained"), [("node-1", 1), ("a", 0)])
def test_a_lost_node_is_replaced_but_not_in_a_lost_zone(what_if, pools, lost, gained):
    cluster = [node("node-1", labels={ZONE: "a"}), deployment("web")]
    report = what_if(f"lose {lost} --pools {pools(MAIN | {'max': 1})}", cluster)
    assert (rows(report, "pools")[0]["gains"], report["exit"]) == (gained, 1 - gained)


def test_fit_counts_up_to_the_maximum(what_if, pools):
    [row] = rows(what_if(f"fit --pools {pools(MAIN)}", [pod("web", cpu="2")], nodes(2)), "fit")
    assert (row["fit"], row["newNodes"]) == (10, 3)


@pytest.mark.parametrize(
    "sign",
    [obj("ConfigMap", "cluster-autoscaler-status", namespace="kube-system"), deployment("karpenter")],
)
def test_an_autoscaler_whose_pools_are_not_given_is_pointed_out(pools, sign):
    cluster = [*nodes(1), sign, deployment("web", 2, cpu="3")]
    assert any("--pools" in each for each in check(cluster).notices)
    assert not check(cluster, pools=pools(MAIN)).notices


@pytest.mark.parametrize(
    ("entries", "line", "said"),
    [
        ([], None, "there are no pools"),
        (["main"], 2, "a pool is a map"),
        ([MAIN | {"min": 1}], 5, "no field `min`"),
        ([MAIN | {"max": True}], 4, "needs `max`"),
        ([MAIN | {"name": "Main"}], 2, "needs a `name`"),
        ([MAIN | {"like": "node1"}], 3, "did you mean node-1?"),
        ([MAIN | GPU], 2, "one of `like`"),
        ([MAIN, dict(MAIN)], 5, "two pools named main"),
        ([MAIN | {"zones": "a"}], 5, "`zones` is a list"),
        ([MAIN | {"selector": {"a": 1}}], 5, "`selector` is a map"),
        ([GPU | {"template": "3x4cpu,8Gi"}], 3, "leave the count out"),
        ([GPU | {"template": "4cpu"}], 3, "give CPU and memory"),
        ([GPU | {"template": {"status": {"allocatable": {"cpu": "many"}}}}], 6, "not what that field can hold"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(pools, entries, line, said):
    with pytest.raises(InputError, match=said) as caught:
        check(nodes(1), pools=pools(*entries))
    assert caught.value.line == line


def test_a_daemon_set_that_a_dump_shows_only_by_its_pods_takes_its_share_too(pools, tmp_path):
    agent = clusters.pod("log-a", "node-1", ownerReferences=clusters.owner("DaemonSet", "log"))
    dump = clusters.write(tmp_path / "dump.json", clusters.node("node-1"), agent)
    report = check([deployment("web", 3, cpu="1")], complete=False, cluster=dump, pools=pools(MAIN))
    assert (gains(report), [row.fate for row in report.pods]) == ({"main": 2}, ["Running"] * 6)
