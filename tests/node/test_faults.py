"""No pod runs twice, no job leaks, and no failure reads as success, even with a plugin that forgives nothing."""

import threading

import pytest

from tests.node.plain_plugin import PlainPlugin
from tests.node.pods import eventually, pod

pytestmark = pytest.mark.slow

LONG = {"seconds": "600"}


def drop_the_connection(_):
    raise ConnectionAbortedError


def asked_again(plugin, answer, times=3):
    """Has the plugin answer status requests in this way, and waits until the node has acted on that."""
    asked = []
    plugin.overrides["/status"] = lambda pods: pods and (asked.append(pods) or answer)
    eventually(lambda: len(asked) >= times)


def test_a_node_that_dies_during_a_create_adopts_the_job(cluster, plugin):
    with cluster.node(plugin.url):
        created = cluster.api.create(pod(annotations={"lag": "5"}))
        eventually(lambda: plugin.job(created))
    with cluster.node(plugin.url):
        assert cluster.status(created)["phase"] == "Succeeded"
    assert plugin.count("create", created) == 1


def test_a_create_whose_reply_is_lost_is_not_repeated(cluster, plugin, node):
    plugin.overrides["/create"] = lambda body: drop_the_connection(plugin.create(body))
    created = cluster.api.create(pod())
    assert (cluster.status(created)["phase"], plugin.count("create", created)) == ("Succeeded", 1)


def test_a_create_that_is_lost_is_repeated(cluster, plugin, node):
    plugin.overrides["/create"] = lambda _: drop_the_connection(plugin.overrides.clear())
    created = cluster.api.create(pod())
    assert (cluster.status(created)["phase"], plugin.count("create", created)) == ("Succeeded", 1)


def test_a_cached_reply_about_other_pods_does_not_settle_a_doubt(cluster, plugin):
    plugin.overrides["/status"] = lambda pods: pods and (200, [plugin.report(pod())])
    plugin.overrides["/create"] = lambda body: drop_the_connection(plugin.create(body))
    with cluster.node(plugin.url, doubt_time=0):
        created = cluster.api.create(pod())
        asked_again(plugin, (200, [plugin.report(pod())]), times=6)
    assert plugin.count("create", created) == 1


def test_pods_wait_for_a_plugin_that_is_away(cluster, scratch, tmp_path):
    with cluster.node(f"unix://{scratch}/late.sock"):
        created = cluster.api.create(pod())
        assert "cannot reach the plugin" in eventually(lambda: cluster.events(created).get("PluginUnavailable"))
        with PlainPlugin(scratch / "late.sock", tmp_path / "journal") as plugin:
            threading.Thread(target=plugin.serve_forever, args=[0.01], daemon=True).start()
            assert (cluster.status(created)["phase"], plugin.count("create", created)) == ("Succeeded", 1)
            plugin.shutdown()


def test_a_pod_that_is_force_deleted_while_the_node_is_down_loses_its_job(cluster, plugin):
    with cluster.node(plugin.url):
        created = cluster.api.create(pod(annotations=LONG))
        cluster.status(created, "Running")
    cluster.delete(created, gracePeriodSeconds=0)
    successor = cluster.api.create({**pod(), "metadata": {"name": created["metadata"]["name"]}})
    with cluster.node(plugin.url):
        eventually(lambda: not plugin.job(created))
        assert cluster.status(successor)["phase"] == "Succeeded"
        eventually(lambda: len(cluster.records()) == 1)


def test_a_pod_stays_until_its_job_is_cancelled(cluster, plugin, node):
    created = cluster.api.create(pod(annotations=LONG))
    cluster.status(created, "Running")
    refused = []
    plugin.overrides["/delete"] = lambda body: refused.append(body) or (500, "scancel failed")
    cluster.delete(created)
    eventually(lambda: len(refused) >= 2)
    assert cluster.read(created)
    plugin.overrides.clear()
    eventually(lambda: not cluster.read(created))
    assert not plugin.job(created)


def test_a_job_that_was_submitted_despite_an_error_is_cancelled(cluster, plugin, node):
    plugin.overrides["/create"] = lambda body: plugin.create(body) and (504, "sbatch: a warning")
    created = cluster.api.create(pod(annotations=LONG))
    assert cluster.status(created)["message"] == "sbatch: a warning"
    eventually(lambda: plugin.count("delete", created) == 1)


def test_a_copied_job_annotation_does_not_keep_a_pod_from_running(cluster, plugin, node):
    created = cluster.api.create(pod(annotations={"JobID": "77"}))
    assert (cluster.status(created)["phase"], plugin.count("create", created)) == ("Succeeded", 1)


def test_empty_and_broken_replies_change_nothing(cluster, plugin, node):
    created = cluster.api.create(pod(annotations=LONG))
    cluster.status(created, "Running")
    no_containers = [{**plugin.report(created), "containers": None}]
    for answer in ((200, no_containers), (200, "null"), (200, []), (200, "<html>"), (500, "down")):
        asked_again(plugin, answer)
        assert cluster.read(created)["status"]["phase"] == "Running"


def test_a_job_that_the_plugin_has_lost_fails_and_is_not_run_again(cluster, plugin):
    with cluster.node(plugin.url, lost_time=0.2):
        created = cluster.api.create(pod(annotations=LONG))
        cluster.status(created, "Running")
        plugin.delete(created)
        status = cluster.status(created)
    assert (status["phase"], status["message"]) == ("Failed", "the plugin no longer knows this pod's job")
    assert plugin.count("create", created) == 1


def test_the_node_rides_out_an_outage_of_the_api_server(cluster, plugin, node):
    ending, waiting = pod(annotations=LONG), pod(volumes={"v": {"configMap": {"name": "after-the-outage"}}})
    ending, waiting = cluster.api.create(ending), cluster.api.create(waiting)
    cluster.status(ending, "Running")
    with cluster.lab.control_plane.api_server_down():
        plugin.job(ending).update(ends=0, exit=5)
    cluster.add("ConfigMap", "after-the-outage")
    new = cluster.api.create(pod())
    assert [cluster.status(each)["phase"] for each in (ending, waiting, new)] == ["Failed", "Succeeded", "Succeeded"]
    assert [plugin.count("create", each) for each in (ending, waiting, new)] == [1, 1, 1]
