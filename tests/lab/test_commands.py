import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import podpath
from podpath.errors import InputError
from podpath.lab.programs import CONTROL_PLANE
from podpath.lab.record import read_case, record
from tests.conformance.cases import case
from tests.programs import require


def podpath_lab(*arguments):
    return subprocess.run([sys.executable, "-m", "podpath", "lab", *arguments], capture_output=True, text=True)


@pytest.mark.slow
def test_a_lab_stays_up_until_it_is_taken_down(tmp_path, monkeypatch):
    for program in CONTROL_PLANE:
        require(program)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "mine"))
    try:
        kubeconfig = Path(shlex.split(podpath_lab("up", "--nodes", "2x4cpu,8Gi").stdout)[1].partition("=")[2])
        kubectl = ["kubectl", f"--kubeconfig={kubeconfig}", f"--cache-dir={tmp_path}", "get", "nodes", "-o", "name"]
        assert subprocess.check_output(kubectl, text=True).split() == ["node/node-1", "node/node-2"]
        assert str(kubeconfig) in podpath_lab("status").stdout
        assert "already up" in podpath_lab("up").stderr
    finally:
        podpath_lab("down")

    assert podpath_lab("status").returncode == 1
    assert not kubeconfig.parent.exists()
    assert not (tmp_path / "mine").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["preemption-breaks-a-budget-when-it-must", "daemonset-surge-pod-is-refused"])
def test_recording_a_case_again_gives_the_same_result(session_lab, tmp_path, name):
    known = case(name)
    folder = shutil.copytree(known.folder, tmp_path / "case", ignore=shutil.ignore_patterns("expected.json"))

    recorded = json.loads(record(session_lab, read_case(folder)).read_text())

    assert recorded == {**known.expected, "recordedWith": f"Kubernetes {session_lab.release}"}


@pytest.mark.parametrize(
    ("files", "error"),
    [
        ({}, "this has none"),
        ({"01.yaml": "", "case.json": "{\n,}"}, "case.json:2: not JSON"),
        ({"01.yaml": "", "case.json": "[]"}, "one JSON object"),
        ({"01.yaml": "", "case.json": '{"kueue": true}'}, "needs Kueue"),
    ],
)
def test_a_folder_that_cannot_be_recorded(tmp_path, files, error):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=error):
        read_case(tmp_path)


def test_an_unknown_version_is_answered_as_the_nearest_with_a_notice():
    steps = case("every-taint-must-be-tolerated").steps
    report = podpath.check(*steps, complete=True, kube_version="1.29")

    assert report.pods == podpath.check(*steps, complete=True, kube_version="1.33").pods
    assert report.pods != podpath.check(*steps, complete=True).pods
    assert "podpath answers as 1.33" in report.notices[0]
