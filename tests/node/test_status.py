"""From a plugin's reply, in any of its dialects, to a pod's phase."""

import json

import pytest

from podpath.node.protocol import PodReport, decode
from podpath.node.status import Progress
from tests.node.pods import container, pod

SIDECAR = container(name="side", restartPolicy="Always")
SPEC = pod(container(name="a"), container(name="b"), initContainers=[SIDECAR, container(name="init")])["spec"]
RUNNING, WAITING = {"running": {}}, {"waiting": {}}


def ended(code, **more):
    return {"terminated": {"exitCode": code, **more}}


def after(*rounds):
    progress = Progress(SPEC, "2026-01-01T00:00:00Z")
    for states in rounds:
        rows = [{"name": name, "state": state} for name, state in states.items()]
        progress = progress.reported(decode(json.dumps({"uid": "u", "Containers": rows}).encode(), PodReport), 1e9)
    return progress


@pytest.mark.parametrize(
    ("states", "phase"),
    [
        ({}, "Pending"),
        ({"a": {}, "b": None}, "Pending"),
        ({"side": RUNNING, "init": RUNNING, "a": WAITING, "b": WAITING}, "Pending"),
        ({"init": ended(2), "a": WAITING, "b": WAITING}, "Failed"),
        ({"a": RUNNING, "b": ended(1)}, "Running"),
        ({"a": ended(0)}, "Running"),
        ({"a": ended(0), "stranger": ended(0)}, "Running"),
        ({"a": ended(0), "b": ended(0), "side": ended(143)}, "Succeeded"),
        ({"a": ended(0), "b": ended(1)}, "Failed"),
        ({"a": ended(0), "b": {"terminated": {}}}, "Failed"),
        ({"a": ended(0), "b": ended("0")}, "Failed"),
        ({"a": ended(0), "b": {"terminated": {"exit_code": 3}}}, "Failed"),
        ({"a": ended(0), "b": {"terminated": {"exit_code": 0}, "running": None}}, "Succeeded"),
        ({"a": ended(0), "b": ended(0, reason="SlurmJobTimeout")}, "Failed"),
    ],
)
def test_phase(states, phase):
    assert after(states).phase == phase


def test_a_container_never_goes_back():
    progress = after({"a": ended(1, reason="OOMKilled"), "b": RUNNING}, {"a": ended(0), "b": WAITING})
    assert (progress.states["a"]["terminated"]["reason"], list(progress.states["b"])) == ("OOMKilled", ["running"])


def test_unreported_init_containers_have_succeeded_once_the_others_run():
    status = after({"a": RUNNING, "b": RUNNING}).status({}, "10.0.0.1", 1e9)
    assert status["initContainerStatuses"][1]["state"]["terminated"]["exitCode"] == 0
    assert all(condition["status"] == "True" for condition in status["conditions"])


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00Z", "yesterday", "2026-01-01 00:00", 5])
def test_a_time_that_the_api_server_would_refuse_is_dropped(time):
    assert "startedAt" not in after({"a": ended(0, startedAt=time)}).states["a"]["terminated"]
