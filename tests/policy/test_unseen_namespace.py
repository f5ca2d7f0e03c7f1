"""`default` exists without being given, but a dump that lacks it does not show its labels."""

import pytest

from tests.policy.clusters import binding, policy
from tests.policy_engines.test_gatekeeper import constraint, in_cel
from tests.sources.clusters import node
from tests.versions.builders import mutating
from tests.webhooks.builders import check, fates, thing, web

SELECTOR = {"namespaceSelector": {"matchLabels": {"tier": "prod"}}}
KYVERNO_RULE = {
    "name": "no",
    "match": {"any": [{"resources": {"kinds": ["Pod"], **SELECTOR}}]},
    "validate": {"failureAction": "Enforce", "deny": {}},
}
POLICIES = {
    "validating": [policy("false", resources=["pods"]), binding(matchResources=SELECTOR)],
    "namespaceObject": [policy("!('tier' in namespaceObject.metadata.labels)", resources=["pods"]), binding()],
    "mutating": mutating("Object{spec: Object.spec{hostNetwork: true}}", binding={"matchResources": SELECTOR}),
    "kyverno": [thing("ClusterPolicy", "p", api_version="kyverno.io/v1", spec={"rules": [KYVERNO_RULE]})],
    "gatekeeper": [in_cel("false"), constraint(match={"kinds": [{"kinds": ["Pod"]}], **SELECTOR})],
}
ADMIN_CLAIM = thing(
    "ResourceClaim",
    "c",
    api_version="resource.k8s.io/v1",
    spec={"devices": {"requests": [{"name": "r", "exactly": {"deviceClassName": "gpu", "adminAccess": True}}]}},
)


def checked(existing, *applied):
    return check([node("n1"), *existing], *applied, kube_version="1.36")


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_that_depends_on_them_gives_unknown(name):
    report = checked(POLICIES[name], web())
    assert fates(report) == ["Unknown"]
    assert ["Namespace default" in each.summary for each in report.findings] == [True]


@pytest.mark.parametrize("name", POLICIES)
def test_the_namespace_settles_it(name):
    report = checked([*POLICIES[name], thing("Namespace", "default")], web())
    assert (fates(report), list(report.findings)) == (["Running"], [])


def test_its_name_is_known():
    report = checked([policy("namespaceObject.metadata.name == 'default'", resources=["pods"]), binding()], web())
    assert (fates(report), list(report.findings)) == (["Running"], [])


def test_admin_access_is_refused_only_where_the_label_is_known_to_be_missing():
    assert not checked([], ADMIN_CLAIM).refused
    assert "admin access to devices" in checked([thing("Namespace", "default")], ADMIN_CLAIM).refused[0].message
