"""The queue-lock chart, and the example that replays the review of its weak suite."""

import re
import subprocess

import pytest
import yaml

from podpath.policytest.session import Plan, run_tests
from podpath.sources.inputs import Inputs
from tests.policytest.suites import ROOT, problems, written_at
from tests.programs import require

CHART = ROOT / "charts" / "queue-lock"
CRDS = CHART / "tests" / "crds.yaml"
REVIEW = ROOT / "examples" / "queue-lock-review"
POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies"


def chart_suite(*set_values, **options):
    require("helm")
    return run_tests(Plan((str(CHART / "tests"),), Inputs((str(CRDS), str(CHART)), set_values=set_values), **options))


def helm(lab, *arguments):
    return subprocess.run([require("helm"), *map(str, arguments)], env=lab.environment, capture_output=True, text=True)


def test_the_values_table_is_values_yaml():
    text = (CHART / "values.yaml").read_text()
    comments = {name: comment for comment, name in re.findall(r"^# (.*)\n(\w+):", text, re.MULTILINE)}
    rows = re.findall(r"^\| `(\w+)` \| `(.*)` \| (.*) \|$", (CHART / "README.md").read_text(), re.MULTILINE)
    documented = {name: (yaml.safe_load(default), meaning) for name, default, meaning in rows}
    assert documented == {name: (default, comments[name]) for name, default in yaml.safe_load(text).items()}


def test_the_suite_passes_and_leaves_no_mutant_alive():
    results = chart_suite(min_score=100)
    assert (problems(results), results.weaknesses, results.exit_code()) == ([], (), 0)
    uncaught = [(each.change, each.fate) for each in results.mutation.mutants if each.fate != "caught"]
    assert uncaught == [("change failurePolicy to Ignore", "equivalent")]
    lines = {each.change: written_at(each) for each in results.mutation.mutants}
    assert lines["drop `'Suspended'` from the list"] == "'Suspended',"
    assert lines["drop `sparkclusters` from resources"] == "- sparkclusters"


@pytest.mark.parametrize(
    ("value", "locks"),
    [("namespaces={chainsaw-generated-1}", True), ("namespaces={other}", False), ("validationActions={Warn}", False)],
)
def test_values_narrow_the_lock(value, locks):
    results = chart_suite(value)
    assert (results.exit_code() == 0) is locks
    assert all("was admitted" in message for message in problems(results))


@pytest.mark.slow
def test_helm_installs_it_given_the_rights_and_the_suite_passes_there(shared_lab):
    everything_here = [{"apiGroups": [""], "resources": ["*"], "verbs": ["*"]}]
    reading = [{"apiGroups": ["admissionregistration.k8s.io"], "resources": ["*"], "verbs": ["get"]}]
    limited = shared_lab.kubeconfig_for(shared_lab.token_for("installer", everything_here + reading))
    refused = helm(shared_lab, "install", "denied", CHART, "--kubeconfig", limited)
    assert refused.returncode == 1
    assert re.search(r'cannot (create|patch) resource "validatingadmissionpolic', refused.stderr)

    installed = helm(shared_lab, "install", "lock", CHART, "--set", "labels.team=data")
    assert installed.returncode == 0, installed.stderr
    assert shared_lab.api.get(f"{POLICIES}/lock")["metadata"]["labels"]["team"] == "data"
    results = run_tests(Plan((str(CHART / "tests"),), Inputs((str(CRDS),)), lab=True))
    assert problems(results) == []
    assert {test.ran_on for test in results.tests} == {"lab"}


@pytest.mark.slow
@pytest.mark.usefixtures("shared_lab")
@pytest.mark.parametrize(
    ("suite", "flagged", "untested"),
    [
        ("weak", 2, {"Submitted", "Suspended", "ScheduledToRestart"}),
        ("with-set-e", 0, {"Submitted", "ScheduledToRestart"}),
    ],
)
def test_the_review_is_replayed(suite, flagged, untested):
    results = run_tests(Plan((str(REVIEW / suite),), Inputs((str(CRDS), str(REVIEW / "policy.yaml"))), mutate=True))
    assert results.exit_code() == 0
    assert [(each.code, written_at(each)[-7:]) for each in results.weaknesses] == [
        ("failure-lost", "=urgent")
    ] * flagged
    survivors = {each.change: each.witness for each in results.mutation.mutants if each.fate == "survived"}
    for state in untested:
        witness = survivors.pop(f"drop `'{state}'` from the list")
        assert witness.old_object["status"]["currentState"]["currentStateSummary"] == state
    assert bool(survivors) is (suite == "weak")
