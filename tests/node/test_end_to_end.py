"""Both commands as a user starts them, between a real API server and a real Slurm."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.node.pods import NODE, container, eventually, pod

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "deploy" / "first-job.yaml"


def test_a_pod_with_missing_optional_sources_runs_on_slurm(cluster, slurm, slurm_plugin):
    command = [sys.executable, "-m", "podpath", "node", "--name", NODE, "--plugin", f"unix://{slurm_plugin.socket}"]
    environment = {**cluster.lab.environment, "KUBECONFIG": str(cluster.node_kubeconfig)}
    with subprocess.Popen([*command, "--port", "0", "--status-interval", "0.2"], env=environment) as node:
        try:
            eventually(lambda: cluster.api.get(f"/api/v1/nodes/{NODE}") or node.poll() is not None)
            cluster.lab.kubectl("apply", "-f", str(EXAMPLE), check=True)
            first = cluster.api.get("/api/v1/namespaces/default/pods/first-job")
            long = cluster.api.create(pod(container("echo started; sleep 600")))

            assert cluster.status(first)["phase"] == "Succeeded"
            assert cluster.lab.kubectl("logs", "first-job", check=True).stdout.splitlines() == [
                "hello from first-job",
                "/in",
                "/in/bundle",
                "/in/bundle/greeting.txt",
                "/in/overrides",
                "/in/tls",
            ]
            assert slurm.jobs(first, "%A") == [cluster.read(first)["metadata"]["annotations"]["JobID"]]

            cluster.status(long, "Running")
            follow = [cluster.lab.programs["kubectl"], "logs", "--follow", long["metadata"]["name"]]
            with subprocess.Popen(follow, env=cluster.lab.environment, stdout=subprocess.PIPE) as logs:
                assert logs.stdout.readline() == b"started\n"
                cluster.lab.kubectl("delete", "pods", "--all", check=True)
                assert logs.wait(60) == 0
            assert slurm.jobs(long) == ["CANCELLED"]
            assert not slurm_plugin.folder(long).exists()
            assert cluster.records() == []
        finally:
            node.terminate()
    assert node.returncode == 0
