import stat

import pytest

from podpath.kube.objects import dig
from podpath.lab.client import ApiError, Client
from podpath.lab.processes import LabError
from podpath.lab.settle import settle
from tests import builders
from tests.lab.objects import deployment, node, pod

pytestmark = pytest.mark.slow


def phases(lab):
    return [dig(item, "status", "phase") for item in lab.api.items("/api/v1/pods")]


def test_a_deployment_runs_and_reset_leaves_nothing(lab):
    lab.add_node(node("a"))
    lab.add_namespace("shop")
    lab.api.create(deployment("web", 2, namespace="shop"))
    lab.processes.wait_until("two pods", lambda: phases(lab) == ["Running", "Running"])
    assert "web" in lab.kubectl("get", "deployments", "-n", "shop", check=True).stdout

    lab.reset()

    assert phases(lab) == []
    assert lab.api.items("/api/v1/nodes") == []
    assert lab.api.get("/api/v1/namespaces/shop") is None


def test_without_stand_ins_a_bound_pod_stays_pending(lab):
    lab.stand_ins.enabled = False
    lab.add_node(node("a"))
    path = lab.api.path_of(lab.api.create(pod("p")))
    lab.processes.wait_until("a node", lambda: dig(lab.api.get(path), "spec", "nodeName"))
    assert phases(lab) == ["Pending"]

    lab.stand_ins.enabled = True
    lab.processes.wait_until("the start", lambda: phases(lab) == ["Running"])


def test_a_token_gives_only_what_its_rules_allow(lab):
    token = lab.token_for("reader", [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}])
    kubeconfig = f"--kubeconfig={lab.kubeconfig_for(token)}"

    assert lab.kubectl(kubeconfig, "get", "nodes").returncode == 0
    assert "forbidden" in lab.kubectl(kubeconfig, "get", "secrets").stderr


def test_a_wrong_token_is_turned_away(lab):
    stranger = Client(lab.control_plane.port, lab.control_plane.certificate, "wrong")
    with pytest.raises(ApiError) as refusal:
        stranger.get("/api/v1/nodes")
    stranger.close()
    assert refusal.value.status == 401


def test_only_the_owner_can_read_its_files(lab):
    home = lab.processes.home
    paths = [home, *(path for path in home.iterdir() if path.name != "kubectl-cache")]
    assert [path.name for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_the_stand_ins_carry_on_after_an_outage(lab):
    with lab.control_plane.api_server_down(), pytest.raises(LabError, match="does not answer"):
        lab.api.get("/version")

    lab.add_node(node("a"))
    lab.api.create(pod("p", nodeName="a"))
    lab.processes.wait_until("the start", lambda: phases(lab) == ["Running"])


def test_a_lab_is_not_at_rest_while_a_job_backs_off(lab):
    lab.add_node(node("a"))
    job = lab.api.create(builders.job("work") | {"metadata": {"name": "work", "namespace": "default"}})
    lab.processes.wait_until("a pod", lambda: phases(lab) == ["Running"])
    lab.stand_ins.enabled = False
    lab.kubectl("delete", "pods", "--all", "--wait=false", check=True)
    lab.processes.wait_until("the failure", lambda: dig(lab.api.get(lab.api.path_of(job)), "status", "failed"))
    lab.stand_ins.enabled = True

    assert settle(lab)
    assert phases(lab) == ["Running"]
