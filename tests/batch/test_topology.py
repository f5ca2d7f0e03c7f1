"""Topology-aware scheduling, on racks of nodes with four CPUs."""

from tests.batch.queues import API, PREFIX, admitted, codes, flavor, job, priorities, queue, rows
from tests.builders import HOST, check, node, obj, pod, verified

REQUIRED = {"required-topology": "rack"}


def floor(*names, odd=None, **options):
    """A node's rack is the first letter of its name. `odd` has more of the spec for some nodes."""
    nodes = [node(name, labels={"rack": name[0], "pool": "x"}, **(odd or {}).get(name, {})) for name in names]
    topology = obj("Topology", "racks", API, spec={"levels": [{"nodeLabel": "rack"}, {"nodeLabel": HOST}]})
    return [*nodes, topology, flavor(nodeLabels={"pool": "x"}, topologyName="racks"), *queue(cpu=100, **options)]


def places(report, name):
    return sorted(row.node for row in report.pods if row.workload == f"Job/{name}")


def test_a_required_level_takes_the_smallest_domain_that_holds_the_job():
    report = check(floor("a1", "a2", "a3", "b1", "b2", "c1"), [job("etl", "4", 2, topology=REQUIRED)])
    assert places(report, "etl") == ["b1", "b2"]


def test_a_required_level_does_not_spill_over():
    report = check(floor("a1", "a2", "b1"), [job("etl", "4", 3, topology=REQUIRED)])
    assert rows(report)["etl"].message == f'{PREFIX}topology "racks" allows to fit only 2 out of 3 pod(s)'
    assert codes(report) == {"etl": ("queue-topology", "error")}
    assert "make the level preferred" in verified(report.findings[0])


def test_with_no_annotation_nodes_are_still_counted_with_the_pods_of_others():
    others = [pod(f"on-{name}", cpu="1", nodeName=name) for name in ("a1", "a2")]
    report = check(floor("a1", "a2", "a3", "b1", "b2"), others, [job("etl", "4", 4)])
    assert rows(report)["etl"].message == (
        f'{PREFIX}topology "racks" allows to fit only 3 out of 4 pod(s). Total nodes: 5; excluded: resource "cpu": 2'
    )


def test_a_tainted_node_is_excluded_and_a_cordoned_one_is_not_counted():
    odd = {"a3": {"taints": [{"key": "k", "value": "v", "effect": "NoSchedule"}]}, "a4": {"unschedulable": True}}
    report = check(floor("a1", "a2", "a3", "a4", odd=odd), [job("etl", "5")])
    assert rows(report)["etl"].message == (
        f'{PREFIX}topology "racks" doesn\'t allow to fit any of 1 pod(s). '
        'Total nodes: 3; excluded: resource "cpu": 2, taint "k=v:NoSchedule": 1'
    )


def test_slices_stay_whole():
    sliced = {"preferred-topology": "rack", "slice-required-topology": "rack", "slice-size": "2"}
    report = check(floor("a1", "a2", "a3", "b1", "b2"), [job("etl", "4", 4, topology=sliced)])
    assert [each[0] for each in places(report, "etl")] == ["a", "a", "b", "b"]


def test_nodes_that_another_workload_holds_mean_waiting_or_preemption():
    jobs = [job("low", "4", 2)], [job("high", "4", 2, priority=9, topology=REQUIRED)]
    assert codes(check([*floor("a1", "a2"), *priorities(9)], *jobs)) == {"high": ("queue-waiting", "warning")}
    report = check([*floor("a1", "a2", preemption={"withinClusterQueue": "LowerPriority"}), *priorities(9)], *jobs)
    assert (admitted(report), places(report, "high")) == ({"high"}, ["a1", "a2"])
