"""Steps that cannot fail. What is said of a script is checked against a real shell."""

import subprocess

import pytest

from podpath.policytest.lint.review import review
from podpath.policytest.lint.shell import findings
from podpath.policytest.running.documents import Files
from podpath.policytest.suite.read import read_suite
from tests.policytest.suites import config_map, do, named, pod, run, trying, write, written_at
from tests.programs import require

# `broken` is a program that fails, and `fine` one that does not.
LOST = [
    "broken\nfine",
    "broken; exit 0",
    "#!/bin/bash -e\nbroken\nfine",
    "set -e\nset +e\nbroken\nfine",
    "set -u\nbroken\necho $?",
    "set -e\nbroken || true",
    "set -e\nbroken || echo ignored",
    "set -e\nbroken <<EOF || :\ntext\nEOF",
    "set -e\nbroken | tee /dev/null",
    "set -e\nbroken 2>&1 | fine",
    "set -e\nbroken && fine\nfine",
    "set -e\n! fine\nfine",
    "set -e\nif broken; then echo yes; else echo no; fi",
    "if fine; then broken; fine; fi",
    "(set -e; fine)\nbroken\nfine",
    "step() { broken; fine; }\nstep",
    "[ a = b ]\nfine",
    "case a in a) broken; fine;; esac",
    "for each in broken fine; do $each; done",
]
KEPT = [
    "echo starting\nbroken",
    "set -e\nbroken\nfine",
    "set -o errexit\nbroken\nfine",
    "set -euo pipefail\nbroken | tee /dev/null\nfine",
    "set -e\nbroken | grep -q word\nfine",
    "broken && fine",
    "broken || exit 1\nfine",
    "broken || { echo no; exit 1; }\nfine",
    "broken || failed=1\nexit $failed",
    "broken\n[ $? -eq 0 ] || exit 1\nfine",
    "if ! broken; then exit 1; fi\nfine",
    'set -e\n[ -n "$DEBUG" ] && set -x\nbroken',
    "set -e\nstep() { broken; fine; }\nstep\nfine",
    "die() { exit 1; }\nbroken || die\nfine",
    "trap 'exit 1' ERR\nbroken\nfine",
    "set -e\ncat <<EOF | broken\ntext\nEOF\nfine",
    "! fine",
]


@pytest.mark.parametrize("script", LOST + KEPT)
def test_a_failure_is_called_lost_exactly_when_bash_loses_it(script):
    programs = "broken() { return 1; }; fine() { return 0; }\n"
    survives = subprocess.run([require("bash"), "-c", programs + script], capture_output=True).returncode == 0
    assert survives is (script in LOST)
    assert any(finding.loss for finding in findings(script)) is survives


def test_the_shells_own_arguments_count():
    assert findings("broken | fine\nfine", ["-e", "-o", "pipefail", "-c"]) == []


@pytest.mark.parametrize(
    ("script", "weak"),
    [
        ("! kubectl apply -f bad.yaml", True),
        ("if kubectl -n a label pod b c=d 2>/dev/null; then exit 1; fi", True),
        ("kubectl create -f bad.yaml && exit 1 || exit 0", True),
        ("if cat a | kubectl apply -f -; then exit 1; fi", True),
        ("kubectl apply -f bad.yaml 2>&1 | grep -q 'is locked'", False),
        ("if kubectl apply -f bad.yaml 2>said; then exit 1; fi; grep -q locked said", False),
        ("! kubectl get pod gone", False),
    ],
)
def test_a_denial_that_nobody_reads_is_satisfied_by_any_error(script, weak):
    assert [finding.loss for finding in findings(script)] == ([None] if weak else [])


def reviewed(folder, test):
    suite = read_suite([write(folder / "chainsaw-test.yaml", test)])
    return [(weakness.code, written_at(weakness)) for weakness in review(suite.cases, (), Files())]


def expecting(check):
    return do("create", config_map(), expect=[{"check": check}])


@pytest.mark.parametrize(
    ("operation", "code", "line"),
    [
        (expecting({"($error != null)": True}), "any-error", "($error != null): true"),
        (expecting({"($error == null)": False}), "any-error", "($error == null): false"),
        (expecting({"(contains($error, ''))": True}), "any-error", "(contains($error, '')): true"),
        (expecting({}), "matches-anything", "- check: {}"),
        ({"script": {"content": "a", "check": {"($error)": "exit status 1"}}}, "any-error", "($error): exit status 1"),
        ({"script": {"content": "a", "check": {"(contains($stdout, 'bad'))": False}}}, "failure-lost", "check:"),
        ({"command": {"entrypoint": "sh", "args": ["-c", "a; b"]}}, "failure-lost", "- a; b"),
        (do("assert", {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {}}), "matches-anything", "resource:"),
        (do("assert", named(pod(), **{"(length(a) >= `0`)": True})), "matches-anything", "(length(a) >= `0`): true"),
        (do("assert", {"(a == null || a != null)": True}), "matches-anything", "(a == null || a != null): true"),
        (do("assert", named(pod(), spec="(@)")), "matches-anything", "spec: (@)"),
        (do("error", named(pod(), spec={"hostNetwrok": True})), "never-applies", "hostNetwrok: true"),
    ],
)
def test_a_weak_check_is_reported_at_its_line(tmp_path, operation, code, line):
    assert reviewed(tmp_path, trying(operation)) == [(code, line)]


@pytest.mark.parametrize(
    "operation",
    [
        expecting({"($error != null)": True, "(contains($error, 'locked'))": True}),
        expecting({"($error)": None}),
        {"script": {"content": "a\nb", "check": {"($error != null)": True, "(contains($stderr, 'locked'))": True}}},
        {"script": {"content": "a\nb", "shell": "python3"}},
        do("assert", named(pod())),
        do("assert", named(pod(), **{"(length(spec.containers) > `0`)": True})),
        do("error", {"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": {"anything": "goes"}}}),
    ],
)
def test_a_sound_check_is_left_alone(tmp_path, operation):
    assert reviewed(tmp_path, trying(operation)) == []


def test_a_scripts_line_is_found_and_its_arguments_are_not_repeated(tmp_path):
    test = """\
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  steps:
  - try:
    - script:
        content: |  # kubectl
          set -e
          # kubectl twice
          kubectl get pods

          kubectl create secret generic a --from-literal=word=swordfish || true
"""
    [weakness] = review(read_suite([write(tmp_path / "chainsaw-test.yaml", test)]).cases, (), Files())
    assert weakness.line == 13
    assert weakness.summary.startswith("if `kubectl create` fails")


def test_an_expectation_that_matches_no_object_is_reported(tmp_path):
    expect = [{"match": {"metadata": {"name": "setings"}}, "check": {"(contains($error, 'denied'))": True}}]
    results = run(tmp_path, trying(do("create", config_map(), expect=expect)))
    assert [(each.code, written_at(each)) for each in results.weaknesses] == [("never-applies", "- match:")]
    assert (results.exit_code(), results.exit_code(strict=True)) == (0, 1)
