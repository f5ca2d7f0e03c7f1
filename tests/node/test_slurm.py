"""The plugin's command against a real Slurm."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.node.pods import container, eventually, pod

pytestmark = pytest.mark.slow

TOO_BIG = {"limits": {"cpu": "64"}}
"""Slurm accepts this, and leaves it pending."""


def logs(plugin, wanted, name="main", **options):
    request = {"Namespace": "default", "PodUID": wanted["metadata"]["uid"], "ContainerName": name, "Opts": options}
    return plugin.call("/getLogs", request)


def test_the_ping_reports_the_whole_machine(slurm_plugin):
    assert slurm_plugin.call("/status", [])[1]["resources"] == {"cpu": "8", "memory": "2000Mi"}


def test_a_job_has_the_pods_size_exit_code_and_logs(slurm, slurm_plugin):
    main = container("echo out; echo err >&2; exit 3", resources={"limits": {"cpu": "1500m", "memory": "64Mi"}})
    wanted = pod(main, initContainers=[container("echo first", "init")])
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(slurm_plugin.create, [wanted] * 4))
    assert logs(slurm_plugin, wanted, Follow=True) == (200, "out\nerr\n")
    assert slurm_plugin.state(wanted, "terminated")["exitCode"] == 3
    assert logs(slurm_plugin, wanted, "init") == (200, "first\n")
    (job_id,) = slurm.jobs(wanted, "%A")
    assert [*replies, slurm_plugin.create(wanted)] == [
        (200, {"PodUID": wanted["metadata"]["uid"], "PodJID": job_id})
    ] * 5
    assert slurm.jobs(wanted, "%c %m") == ["2 64M"]


def test_delete_ends_the_processes_and_can_be_repeated(slurm, slurm_plugin):
    wanted = pod(container("trap '' TERM; sleep 600"))
    slurm_plugin.create(wanted)
    slurm_plugin.state(wanted, "running")
    assert [slurm_plugin.call("/delete", wanted)[0] for _ in range(2)] == [200, 200]
    assert (slurm.jobs(wanted), slurm_plugin.folder(wanted).exists()) == (["CANCELLED"], False)
    assert slurm_plugin.call("/status", [wanted])[1][0]["containers"][0]["state"] == {}


def test_a_job_cancelled_in_the_queue_has_failed(slurm, slurm_plugin):
    wanted = pod(container(resources=TOO_BIG))
    job_id = slurm_plugin.create(wanted)[1]["PodJID"]
    assert slurm_plugin.state(wanted, "waiting")["message"].startswith(f"Slurm job {job_id} is pending")
    slurm.run("scancel", job_id)
    end = slurm_plugin.state(wanted, "terminated")
    assert (end["exitCode"], end["reason"]) == (137, "Cancelled")


def test_slurms_refusal_is_passed_on(slurm_plugin):
    wanted = pod(annotations={"slurm-job.vk.io/flags": "--partition=nowhere"})
    status, text = slurm_plugin.create(wanted)
    assert (status, slurm_plugin.folder(wanted).exists()) == (400, False)
    assert "invalid partition" in text


def test_a_killed_plugin_finds_its_jobs_and_finishes_its_deletions(slurm, slurm_plugin):
    unrecorded, half_deleted = pod(container(resources=TOO_BIG)), pod(container(resources=TOO_BIG))
    first = slurm_plugin.create(unrecorded)
    slurm_plugin.create(half_deleted)
    slurm_plugin.kill()
    (slurm_plugin.folder(unrecorded) / "job-id").write_text("")
    (slurm_plugin.folder(half_deleted) / "deleted").write_text("yes")
    slurm_plugin.start()
    assert (slurm_plugin.create(unrecorded), slurm.jobs(unrecorded)) == (first, ["PENDING"])
    eventually(lambda: not slurm_plugin.folder(half_deleted).exists())
    assert slurm.jobs(half_deleted) == ["CANCELLED"]
    shutil.rmtree(slurm_plugin.folder(unrecorded))
    slurm_plugin.call("/delete", unrecorded)
    assert slurm.jobs(unrecorded) == ["CANCELLED"]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/create", "{", 400),
        ("/create", {"pod": {}}, 400),
        ("/create", {"pod": pod(), "jobScript": "id"}, 400),
        ("/status", [7], 400),
        ("/delete", {"metadata": {"uid": ".."}}, 400),
        ("/getLogs", {"Namespace": "default", "PodUID": "u", "ContainerName": "../../x"}, 400),
        ("/getLogs", {"namespace": "default", "pod_uid": "u", "container_name": "main"}, 404),
    ],
)
def test_bad_requests_get_a_plain_answer(slurm_plugin, path, body, status):
    assert slurm_plugin.call(path, body)[0] == status


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "another plugin is using this folder"), (["--data-dir", "other", "--listen", "0.0.0.0:4000"], "loopback")],
)
def test_the_plugin_refuses_to_start_unsafely(slurm, slurm_plugin, tmp_path, options, cause):
    command = [*slurm_plugin.command, *options]
    done = subprocess.run(command, cwd=tmp_path, env=slurm.environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and cause in done.stderr


def test_only_the_owner_can_call(slurm_plugin):
    assert slurm_plugin.socket.stat().st_mode & 0o077 == 0
    assert slurm_plugin.call("/status", [], {"Origin": "https://example.org"})[0] == 403
