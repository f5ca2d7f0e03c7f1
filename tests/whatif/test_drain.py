"""`drain` and `upgrade`."""

import pytest

from tests.builders import HOST, deployment, node, nodes, pod, priority_class
from tests.sources import clusters
from tests.whatif.drains import DRAINS, SCRATCH, budget, expected, webhook
from tests.whatif.reading import codes, finding, outcomes, rows, verified


def ask(what_if, case):
    drain = DRAINS[case]
    old = [f"old-{number}" for number in range(drain.drained)]
    others = [node(f"new-{number}", cpu) for number, cpu in enumerate(drain.others)]
    return what_if(f"drain {' '.join(old)} --complete", [*map(node, old), *drain.objects], [*others, *drain.later])


@pytest.mark.parametrize("case", [case for case, drain in DRAINS.items() if not drain.unready])
def test_what_becomes_of_each_pod(what_if, case):
    assert outcomes(ask(what_if, case)) == expected(DRAINS[case])


@pytest.mark.parametrize(
    ("case", "found", "exit_code"),
    [
        ("one-at-a-time", [], 0),
        ("local-data", ["local-data-lost"], 0),
        ("tolerates-the-cordon", ["returns-to-node"], 0),
        ("bare-pod", ["pod-not-replaced"], 1),
        ("no-room-and-a-budget", ["drain-blocked", "insufficient-resources"], 1),
    ],
)
def test_findings_and_exit_code(what_if, case, found, exit_code):
    report = ask(what_if, case)
    assert (codes(report), report["exit"]) == (found, exit_code)


@pytest.mark.parametrize(
    ("case", "code", "fix"),
    [
        ("lone-replica", "drain-blocked", "raise replicas to 2"),
        ("none-unavailable", "drain-blocked", "set the budget's maxUnavailable to 1"),
        ("job-has-no-scale", "drain-blocked", "set the budget's minAvailable to 0 in place of maxUnavailable"),
        ("two-budgets", "budgets-overlap", "delete PodDisruptionBudget default/again"),
        ("no-room", "insufficient-resources", "add 1 node like new-0"),
    ],
)
def test_a_fix_is_proved_by_draining_again(what_if, case, code, fix):
    assert fix in verified(ask(what_if, case), code)


def test_more_replicas_are_not_offered_where_the_budget_would_grow_with_them(what_if):
    assert "raise replicas to 3" not in verified(ask(what_if, "none-unavailable"), "drain-blocked")


def test_what_was_broken_before_does_not_fail_the_drain(what_if):
    report = what_if("drain node-1", [*nodes(2), deployment("web", 2), pod("huge", cpu="9"), pod("Bad_Name")])
    assert (report["exit"], codes(report), len(report["findings"])) == (0, [], 2)


def test_a_moved_pod_that_preempts_a_bare_one_ends_it(what_if):
    first = [node("old"), priority_class("high", 9), deployment("web", cpu="3", priorityClassName="high")]
    report = what_if("drain old", first, [node("new"), pod("meek", cpu="3")])
    assert codes(report) == ["pod-not-replaced", "preempts-others"]


def test_a_webhook_for_evictions_makes_the_answer_unknown(what_if):
    cluster = [*nodes(2), deployment("web", 2), webhook("pods/eviction")]
    assert codes(what_if("drain node-1", cluster)) == ["eviction-intercepted"]
    assert codes(what_if("drain node-1 --assume-webhooks-allow", cluster)) == []


@pytest.fixture
def dump(tmp_path):
    return lambda *items: clusters.write(tmp_path / "dump.json", clusters.node("n1"), clusters.node("n2"), *items)


def test_a_pod_whose_controller_was_not_given_comes_back_as_it_is(what_if, dump):
    owned = clusters.pod("db-0", "n1", ownerReferences=clusters.owner("StatefulSet", "db"))
    static = clusters.pod("etcd-n1", "n1", ownerReferences=clusters.owner("Node", "n1"))
    report = what_if(f"drain node/n1 --cluster {dump(owned, static, clusters.replica('web', 'a', 'n1'))}")
    moved = [(row["workload"], row["to"]) for row in rows(report, "moves")]
    assert (report["exit"], moved) == (0, [("StatefulSet/db", "n2"), ("Deployment/web", "n2")])
    assert any("StatefulSet default/db" in each for each in report["notices"])
    assert any("no PodDisruptionBudget in default" in each for each in report["notices"])


def test_a_crashing_pod_is_held_by_its_budget_and_the_fix_is_a_command(what_if, dump):
    state = {"name": "main", "image": "web:1", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    crashing = clusters.replica("web", "a", "n1", status={"phase": "Running", "containerStatuses": [state]})
    report = what_if(f"drain n1 --cluster {dump(crashing, budget(minAvailable=1))}")
    commands = [fix["command"] for fix in finding(report, "drain-blocked")["fixes"] if fix["verified"]]
    assert (report["exit"], codes(report)) == (1, ["drain-blocked"])
    assert any("poddisruptionbudget/web" in each and "AlwaysAllow" in each for each in commands)


def pinned(name, on):
    return deployment(name, nodeSelector={HOST: on})


def test_an_upgrade_stops_at_the_first_node_that_hangs_and_its_fix_is_proved_up_to_there(what_if):
    guarded = [
        pinned("db", "node-2"),
        budget("db", minAvailable=1),
        pinned("mq", "node-10"),
        budget("mq", minAvailable=1),
    ]
    report = what_if("upgrade", [*nodes(10), *guarded])
    assert [row["outcome"] for row in rows(report, "upgrade")] == ["drains", "hangs", *["not reached"] * 8]
    assert finding(report, "drain-blocked")["workload"] == "Deployment/db"
    assert verified(report, "drain-blocked")


def test_an_upgrade_gives_each_node_back_as_it_was(what_if):
    cluster = [*nodes(2), node("parked", unschedulable=True), deployment("web", 2, cpu="3", volumes=SCRATCH)]
    report = what_if("upgrade", [*cluster, budget(maxUnavailable=1)])
    assert (report["exit"], codes(report)) == (0, ["local-data-lost", "waits-for-node"])
    assert sorted(row["node"] for row in report["pods"]) == ["node-1", "node-2"]
