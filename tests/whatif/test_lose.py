"""`lose`, of one thing and of each."""

from podpath.diagnose.whatif.lose import lose_each
from tests.builders import (
    ZONE,
    claim,
    daemon_set,
    deployment,
    job,
    node,
    nodes,
    obj,
    pod,
    run,
    stateful_set,
    storage_class,
)
from tests.whatif.drains import budget, webhook
from tests.whatif.reading import codes, finding, outcomes, rows, verified

ZONED = [node(f"{zone}{n}", labels={ZONE: f"zone-{zone}"}) for zone in "ab" for n in (1, 2)]


def test_no_budget_stops_a_loss_and_a_daemon_is_not_missed(what_if):
    report = what_if("lose node-1", [*nodes(2), daemon_set("log"), deployment("web", 2), budget(minAvailable=2)])
    assert (report["exit"], outcomes(report)) == (0, {("Deployment/web", "moves"): 1})


def test_a_volume_keeps_its_pod_in_the_lost_zone(what_if):
    zonal = storage_class(
        volumeBindingMode="WaitForFirstConsumer",
        allowedTopologies=[{"matchLabelExpressions": [{"key": ZONE, "values": ["zone-a"]}]}],
    )
    report = what_if("lose zone-a", [*ZONED, zonal, claim("data"), stateful_set("db", claim="data")])
    assert (report["exit"], outcomes(report)) == (1, {("StatefulSet/db", "stranded"): 1})
    assert "PersistentVolume's node affinity" in report["findings"][0]["message"]


def test_a_zones_nodes_go_at_once_so_a_job_loses_its_pod_only_once(what_if):
    report = what_if("lose zone/zone-a", [*ZONED[:2], job("sum", {"backoffLimit": 1})], [node("b1", "1", "1Gi")])
    assert (report["exit"], outcomes(report)) == (0, {("Job/sum", "moves"): 1})


def test_a_job_with_no_retries_is_gone(what_if):
    report = what_if("lose a1", [ZONED[0], job("sum", {"backoffLimit": 0})], ZONED[2:])
    assert (codes(report), outcomes(report)) == (["job-failed"], {("Job/sum", "gone"): 1})


def test_each_node_is_lost_on_its_own_and_the_worst_comes_first(what_if):
    cluster = [*nodes(2), node("big", "16"), deployment("db", cpu="9"), pod("solo", nodeName="node-2")]
    report = what_if("lose --each node", cluster)
    table = [(row["node"], row["notBack"], row["workloads"]) for row in rows(report, "losses")]
    assert table == [("big", 1, "default/Deployment/db"), ("node-2", 1, "default/Pod/solo"), ("node-1", 0, None)]
    assert (report["exit"], {row["fate"] for row in report["pods"]}) == (1, {"Running"})
    assert finding(report, "request-exceeds-node")["summary"].startswith("without big, ")
    assert verified(report, "request-exceeds-node")


def test_a_workload_that_no_zone_can_be_spared_for_is_one_finding(what_if):
    report = what_if("lose --each zone", [*ZONED, deployment("web", 4, cpu="3")])
    assert [(row["zone"], row["notBack"]) for row in rows(report, "losses")] == [("zone-a", 2), ("zone-b", 2)]
    assert any("zone-b" in note for note in finding(report, "insufficient-resources")["notes"])


def test_a_cluster_with_room_to_spare_passes_and_shows_progress():
    seen = []
    report = lose_each(run([*nodes(3), deployment("web", 3, cpu="2")]), "node", lambda *told: seen.append(told))
    assert (report.exit_code(strict=True), seen) == (0, [("Losing each node", done, 3) for done in range(3)])


def test_a_webhook_that_sees_the_replacements_leaves_the_survey_unsure(what_if):
    report = what_if("lose --each node", [*nodes(2), deployment("web", 2)], [webhook("pods")])
    assert [each["severity"] for each in report["findings"]] == ["unknown"]


def test_a_pod_that_its_quota_already_in_breach_keeps_from_returning_fails_the_loss(what_if):
    quota = obj("ResourceQuota", "team", spec={"hard": {"pods": "1"}})
    report = what_if("lose node-1", [*nodes(2), deployment("web", 2)], [quota, deployment("web", 3)])
    assert (report["exit"], codes(report)) == (1, ["quota-exceeded"])
