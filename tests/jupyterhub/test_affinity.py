"""A user's servers must share a node, and the rule that says so must match their pods."""

import pytest
import yaml

from podpath.jupyterhub.users import AWKWARD
from tests.builders import only_finding
from tests.jupyterhub.hubs import (
    BAD_AFFINITY,
    EXAMPLES,
    LONG_EMAIL,
    SHARED_HOME,
    answer,
    codes,
    finding,
    python,
    users_of,
)

BAD = yaml.safe_load(BAD_AFFINITY.read_text())
AFFINITY = BAD["singleuser"]["extraPodConfig"]["affinity"]
(RULE,) = AFFINITY["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]


@pytest.mark.parametrize("nodes", [(), ("2x4cpu,16Gi",)])
def test_a_long_email_never_matches_its_own_affinity(check, nodes):
    report = check(BAD_AFFINITY, users=[LONG_EMAIL, "ada@example.org"], nodes=nodes, made_up=AWKWARD)

    found = finding(report, "hub-affinity-mismatch")
    assert found.severity == "error"
    assert {LONG_EMAIL, "first.last", "20261234"} <= users_of(found)
    assert users_of(found).isdisjoint({"ada@example.org", "student1"})
    assert "didn't match pod affinity rules" in found.message
    assert found.notes[0].endswith("=research-assistant-example-org---4e9afab7")
    assert found.notes[1].endswith("=research-assistant-ex---4e9afab7")
    assert "{username}" in found.locations[0].excerpt
    assert check(SHARED_HOME, yaml.safe_load(found.fixes[0].patch), users=[LONG_EMAIL], nodes=nodes).findings == ()


def test_it_is_a_warning_when_only_made_up_users_fail(check):
    assert codes(check(BAD_AFFINITY, users=["ada"])) == {
        "hub-affinity-mismatch": "warning",
        "hub-node-affinity-lost": "warning",
    }


def test_a_template_that_is_not_filled_in_is_refused_for_everyone(check):
    found = finding(check({"singleuser": {"extraPodAffinity": {"required": [RULE]}}}), "hub-affinity-mismatch")

    assert (found.code, found.stage) == ("hub-affinity-mismatch", "admission")
    assert found.summary.startswith("2 of 2 users")
    assert "{username}" not in found.fixes[0].patch


def test_a_rule_that_placeholders_get_too_is_moved_to_the_spawner(check):
    rule = {**RULE, "labelSelector": {"matchLabels": {"component": "singleuser-server"}}}
    rule["matchLabelKeys"] = ["hub.jupyter.org/username"]
    values = {
        "singleuser": {"extraPodAffinity": {"required": [rule]}},
        "scheduling": {"podPriority": {"enabled": True}, "userPlaceholder": {"replicas": 2}},
    }

    found = only_finding(check(values, nodes=("2x4cpu,16Gi",)))

    assert found.code == "hub-placeholder-tied"
    assert "didn't match pod affinity rules" in found.message
    fixed = check(values, yaml.safe_load(found.fixes[0].patch), nodes=("2x4cpu,16Gi",))
    assert {row.fate for row in fixed.pods} == {"Running"}


def test_a_rule_written_in_python_is_fixed_with_the_hook(check):
    report = check(SHARED_HOME, python(f"c.KubeSpawner.extra_pod_config = {{'affinity': {AFFINITY}}}"))

    (fix,) = finding(report, "hub-affinity-mismatch").fixes
    assert "colocate_after" in fix.patch


def test_a_shared_home_with_no_rule_meets_multi_attach(check):
    found = only_finding(check(SHARED_HOME, nodes=("1x4cpu,16Gi,pool=user", "1x4cpu,16Gi")))

    assert found.code == "hub-multi-attach"
    assert found.message.endswith("Volume is already used by pod(s) jupyter-student1")
    assert [check(SHARED_HOME, yaml.safe_load(fix.patch)).findings for fix in found.fixes] == [(), ()]


@pytest.mark.parametrize(
    ("values", "nodes"),
    [
        ([{"hub": {"allowNamedServers": True}}], ()),
        ([SHARED_HOME, {"hub": {"allowNamedServers": False}}], ()),
        ([SHARED_HOME, python("c.KubeSpawner.storage_access_modes = ['ReadWriteMany']")], ()),
        ([SHARED_HOME], ("1x4cpu,16Gi",)),
        ([EXAMPLES / "values.yaml"], ()),
    ],
    ids=["own claims", "one server", "ReadWriteMany", "one node", "the example"],
)
def test_hubs_whose_servers_cannot_part_from_their_volume(check, values, nodes):
    report = check(*values, nodes=nodes)

    assert report.findings == ()
    assert {row[2] for row in answer(report, "users")} == {"starts"}


def test_another_affinity_is_moved_to_where_it_keeps_the_node_affinity(check):
    apart = [{"weight": 1, "podAffinityTerm": {"labelSelector": {"matchLabels": {"a": "b"}}, "topologyKey": "zone"}}]
    affinity = {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": apart}}

    found = only_finding(check({"singleuser": {"extraPodConfig": {"affinity": affinity}}}))

    assert found.code == "hub-node-affinity-lost"
    assert yaml.safe_load(found.fixes[0].patch) == {"singleuser": {"extraPodAntiAffinity": {"preferred": apart}}}
