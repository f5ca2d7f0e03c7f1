"""Tests with a script or a command, which run in a lab."""

import pytest

from podpath.errors import InputError
from tests.policytest.suites import config_map, do, policy, problems, run, trying

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_lab")]


def script(content, **fields):
    return {"script": {"content": content, "timeout": "1m", **fields}}


def test_programs_see_the_lab_and_nothing_of_the_users(tmp_path, monkeypatch, shared_lab):
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube" / "config").write_text("the user's own")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / ".kube" / "config"))
    only_the_lab = {"($stdout)": shared_lab.kubeconfig.read_text() * 2}
    arguments = ["get", "configmap", "$NAME", "-n", "${NAMESPACE}", "-o", "json"]
    read = {"entrypoint": "kubectl", "args": arguments, "env": [{"name": "NAME", "value": "settings"}], "timeout": "1m"}
    tests = [
        trying(script('cat "$KUBECONFIG" ~/.kube/config', check=only_the_lab, skipLogOutput=True)),
        trying(
            do("create", config_map(a="1")),
            {"command": {**read, "outputs": [{"name": "found", "value": "(json_parse($stdout))"}]}},
            do("assert", {"($found.data.a)": "1"}),
        ),
        trying(do("create", config_map())),
        trying(script("echo the cause >&2; exit 3")),
        trying(script("sleep 60 & sleep 60", timeout="100ms")),
    ]
    results = run(tmp_path, *tests)
    assert [test.ran_on for test in results.tests] == ["lab", "lab", "engine", "lab", "lab"]
    assert problems(results) == ["exit status 3", "it did not end within 0.1 s"]
    assert (results.tests[0].log, results.tests[3].log) == ((), ("the cause",))


def test_a_test_that_cannot_be_repeated_does_not_judge_mutants(tmp_path):
    with pytest.raises(InputError, match="fails when it is run again"):
        run(tmp_path, trying(script("mkdir left-behind")), setup=policy("true"), mutate=True)
