"""Placeholders, pullers and users, and the seats that come of them."""

import pytest
import yaml

from podpath.jupyterhub.users import AWKWARD
from tests.builders import node, obj, only_finding, priority_class, write
from tests.jupyterhub.hubs import BLOCKED_PULLERS, EXAMPLES, answer, codes, finding, python

FULL_NODES = ("2x4cpu,16Gi,4pods",)


def priorities(replicas=2, enabled=True, **values):
    return {"scheduling": {"podPriority": {"enabled": enabled, **values}, "userPlaceholder": {"replicas": replicas}}}


def test_the_default_values_raise_no_alarm(check):
    assert check(made_up=AWKWARD).findings == ()


@pytest.mark.parametrize("nodes", [(), FULL_NODES])
def test_pullers_at_the_placeholders_priority_are_kept_out(check, nodes):
    found = only_finding(check(BLOCKED_PULLERS, nodes=nodes))

    assert (found.code, found.severity) == ("hub-puller-blocked", "error")
    assert "hook-image-puller" in found.summary and "continuous-image-puller" in found.summary
    assert "1 Too many pods" in found.message
    (fix,) = found.fixes
    assert yaml.safe_load(fix.patch) == {"scheduling": {"podPriority": {"imagePullerPriority": -5}}}
    assert fix.command == "kubectl delete priorityclass/puller --ignore-not-found"


def test_the_fix_holds_on_a_cluster_that_has_the_old_class(check, tmp_path):
    (dump,) = write(tmp_path, [node("node-1", pods="4"), priority_class("puller", -10)])

    found = finding(check(BLOCKED_PULLERS, cluster=(str(dump),)), "hub-puller-blocked")

    assert "delete the installed class" in found.fixes[0].cost


def test_on_nodes_with_slots_to_spare_the_order_is_only_a_warning(check):
    assert codes(check(BLOCKED_PULLERS, nodes=("2x4cpu,16Gi",))) == {"hub-priority-order": "warning"}


@pytest.mark.parametrize(
    ("values", "severity", "said"),
    [
        (priorities(enabled=False), "error", "take seats from users"),
        (priorities(imagePullerPriority=5), "error", "can evict a running server"),
        (priorities(imagePullerPriority=0), "warning", "does not make way"),
        (priorities(0, userPlaceholderPriority=3), "warning", "take seats from users"),
    ],
)
def test_any_other_order_is_found_and_put_right(check, values, severity, said):
    found = only_finding(check(values, nodes=("2x4cpu,16Gi",)))

    assert (found.code, found.severity) == ("hub-priority-order", severity)
    assert said in found.summary
    assert check(values, yaml.safe_load(found.fixes[0].patch)).findings == ()


def test_placeholders_that_wait_are_normal(check):
    report = check(priorities(20), nodes=FULL_NODES)

    assert any(row.fate == "Unschedulable" for row in report.pods)
    assert report.findings == ()


def test_seats_for_each_profile(check):
    report = check(EXAMPLES / "values.yaml", priorities(4), nodes=("1x4cpu,13Gi",))

    assert answer(report, "seats") == (("small", 13, 4, "memory"), ("large", 3, 1, "memory"))


def test_nodes_that_an_autoscaler_adds_give_seats_but_not_at_once(check, tmp_path):
    pools = tmp_path / "pools.yaml"
    pools.write_text("pools: [{name: user, template: '4cpu,4Gi', max: 2}]")

    assert answer(check(priorities(2), nodes=("1x2cpu,3Gi",), pools=str(pools)), "seats")[0][1:3] == (11, 2)


def test_a_seat_that_costs_a_puller_is_not_on_a_placeholder(check):
    ((_, seats, held, limit),) = answer(check(priorities(2), nodes=("1x4cpu,16Gi,5pods",)), "seats")

    assert (seats, held) == (4, 2)
    assert limit == "pod slots, once continuous-image-puller is evicted"


def test_a_quota_or_the_hub_can_run_out_before_the_nodes(check, tmp_path):
    quota = write(tmp_path, [obj("ResourceQuota", "class", spec={"hard": {"requests.storage": "3Gi"}})])
    limited = python("c.JupyterHub.active_server_limit = 2")

    assert answer(check(before=quota, nodes=("1x4cpu,16Gi",)), "seats") == (
        ("default", 3, 0, "requests.storage of ResourceQuota default/class"),
    )
    assert answer(check(limited, nodes=("1x4cpu,16Gi",)), "seats") == (
        ("default", 2, 0, "the hub's active_server_limit"),
    )
