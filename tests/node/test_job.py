"""A job's folder and its script, run for real but without Slurm."""

import base64
import os
import stat
import subprocess
from dataclasses import replace

import pytest

from podpath.node.protocol import CreateRequest, Entry
from podpath.node.slurm.commands import Job
from podpath.node.slurm.folder import SCRIPT, JobFolder
from podpath.node.slurm.pod import read_pod
from podpath.node.slurm.report import FORGOTTEN, pod_report
from podpath.node.slurm.site import Rejected, Site
from tests.node.pods import container, pod, projected
from tests.programs import require

SCRATCH = {"scratch": {"emptyDir": {}}}
FLAGS = "slurm-job.vk.io/flags"


@pytest.fixture
def site(tmp_path, root):
    require("bwrap")
    (tmp_path / "the jobs").mkdir()
    return Site(tmp_path.resolve() / "the jobs", "bubblewrap", root=root)


@pytest.fixture(params=["bubblewrap", "apptainer"])
def any_site(request, site):
    require({"bubblewrap": "bwrap"}.get(request.param, request.param))
    return replace(site, runtime=request.param)


def named(name, **fields):
    return {"metadata": {"name": name}, **fields}


def prepare(site, wanted, **sent):
    checked = read_pod(wanted)
    folder = JobFolder.of(site, "default", checked.metadata.uid)
    folder.prepare(site, CreateRequest(wanted, [Entry(c.name, **sent) for _, c in checked.roles()]), checked)
    return folder


def run_script(folder):
    environment = {**os.environ, "SLURM_JOB_ID": "7", "SITE_SETTING": "the account's own"}
    output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.run(["bash", SCRIPT], cwd=folder.path, env=environment, timeout=60, **output).returncode


def run(site, wanted, **sent):
    folder = prepare(site, wanted, **sent)
    run_script(folder)
    return folder


def log(folder, name="main"):
    return folder.read(f"containers/{name}/log")


def ends(wanted, folder, state):
    states = dict(pod_report(read_pod(wanted), folder, Job("7", state)).states())
    return {
        name: (end["exitCode"], end["reason"]) for name, state in states.items() if (end := state.get("terminated"))
    }


def test_an_empty_object_is_an_empty_folder(any_site):
    volumes = {
        "map": {"configMap": {"name": "m", "optional": True, "items": [{"key": "k", "path": "k"}]}},
        "secret": {"secret": {"secretName": "s", "optional": True}},
        "bundle": projected(),
        **SCRATCH,
    }
    wanted = pod(container("find /mnt | sort", mounts=volumes), volumes=volumes)
    folder = run(any_site, wanted, config_maps=[named("m")], secrets=[named("s")], projected=[named("bundle")])
    assert log(folder).split() == ["/mnt", "/mnt/bundle", "/mnt/map", "/mnt/scratch", "/mnt/secret"]


def test_an_object_that_was_not_sent_is_an_error_even_if_optional(site):
    wanted = pod(volumes={"v": {"configMap": {"name": "m", "optional": True}}})
    with pytest.raises(Rejected, match="could not find configMap m in container main in pod pod-"):
        prepare(site, wanted)
    assert list(site.data.iterdir()) == []


def test_volumes_land_anywhere_in_the_image(any_site):
    volumes = {
        "tools": {"configMap": {"name": "m", "items": [{"key": "hi", "path": "bin/hi", "mode": 0o755}]}},
        "login": {"secret": {"secretName": "s", "defaultMode": 0o666}},
    }
    mounts = [
        {"name": "login", "mountPath": "/etc/tools/password", "subPath": "password"},
        {"name": "tools", "mountPath": "/etc/tools"},
        {"name": "login", "mountPath": '/var/run/a,b:"c'},
    ]
    script = "tools/bin/hi; cat issue tools/password /run/a*/password; touch tools/new 2>/dev/null || echo ' read-only'"
    sent = {
        "config_maps": [named("m", data={"hi": "#!/bin/sh\necho hi"})],
        "secrets": [named("s", data={"password": base64.b64encode(b"pw").decode()})],
    }
    folder = run(any_site, pod(container(script, mounts=mounts, workingDir="/etc"), volumes=volumes), **sent)
    assert log(folder) == "hi\nfrom the image\npwpw read-only"
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (folder.path, folder.path / "volumes/login/password")]
    assert modes == [0o700, 0o600]


def test_a_pods_text_stays_text(any_site, tmp_path):
    text = f"$(touch {tmp_path}/x) `touch {tmp_path}/x` '\"; touch {tmp_path}/x #\\\n#SBATCH -p x\n*"
    main = container(env=[{"name": "TEXT", "value": text}, {"name": "dotted.name", "value": "1"}])
    main["command"] = [
        "sh",
        "-c",
        'printf "<%s>" "$TEXT" "$@" "$SITE_SETTING"; grep -c "[a]ccount" /proc/1/environ',
        "sh",
    ]
    folder = run(any_site, pod({**main, "args": [text, "", "--bind"]}))
    assert log(folder).endswith(f"<{text}><{text}><><--bind><>0")
    assert not (tmp_path / "x").exists()
    assert (folder.path / "containers/main/command").read_text().count(text) == 1


def test_init_containers_run_in_turn_and_a_sidecar_ends_with_the_pod(site):
    def step(name, script, **fields):
        return container(script, name, SCRATCH, workingDir="/mnt/scratch", **fields)

    first = [
        step("one", "echo 1 >f"),
        step("side", "touch up; sleep 600", restartPolicy="Always"),
        step("two", "echo 2 >>f"),
    ]
    apps = [step("main", "until [ -e up -a -e done ]; do sleep 0.01; done; cat f"), step("other", "touch done; exit 3")]
    wanted = pod(*apps, volumes=SCRATCH, initContainers=first)
    folder = prepare(site, wanted)
    assert (run_script(folder), log(folder)) == (3, "1\n2")
    codes = {name: code for name, (code, _) in ends(wanted, folder, "FAILED").items()}
    assert codes == {"one": 0, "side": 143, "two": 0, "main": 0, "other": 3}


def test_a_failed_init_container_stops_the_pod(site):
    wanted = pod(container("echo ran"), initContainers=[container("exit 4", "init")])
    folder = prepare(site, wanted)
    assert (run_script(folder), log(folder)) == (4, "")
    assert ends(wanted, folder, FORGOTTEN) == {"init": (4, "Error"), "main": (4, "NotStarted")}


def test_a_second_run_of_the_script_runs_nothing(site):
    folder = run(site, pod(container("echo ran")))
    assert (run_script(folder), log(folder)) == (1, "ran")


def test_a_link_that_an_init_container_left_is_not_followed(site, tmp_path):
    plant = container(f"ln -s {tmp_path} /mnt/scratch/out", "plant", SCRATCH)
    main = container("ls /data", mounts=[{"name": "scratch", "mountPath": "/data", "subPath": "out/new"}])
    folder = run(site, pod(main, volumes=SCRATCH, initContainers=[plant]))
    assert "symbolic link" in log(folder)
    assert not (tmp_path / "new").exists()


def test_a_container_cannot_swap_the_sub_path_of_its_neighbour(any_site):
    swap = container("cd /mnt/scratch; mv a old 2>/dev/null || rmdir a/b 2>/dev/null || echo pinned", "swap", SCRATCH)
    main = container(mounts=[{"name": "scratch", "mountPath": "/data", "subPath": "a/b"}])
    assert log(run(any_site, pod(swap, main, volumes=SCRATCH)), "swap") == "pinned"


def test_removal_follows_no_link_and_opens_closed_folders(site, tmp_path):
    (tmp_path / "kept").mkdir(mode=0o750)
    script = f"cd /mnt/scratch; ln -s {tmp_path}/kept link; mkdir -p closed/in; chmod 0 closed"
    run(site, pod(container(script, mounts=SCRATCH), volumes=SCRATCH)).remove()
    assert (list(site.data.iterdir()), stat.S_IMODE((tmp_path / "kept").stat().st_mode)) == ([], 0o750)


def test_an_allowed_host_path_is_mounted(site, tmp_path):
    volumes = {"out": {"hostPath": {"path": f"{tmp_path}/shared/new", "type": "DirectoryOrCreate"}}}
    allowing = replace(site, host_paths=(tmp_path.resolve() / "shared",))
    run(
        allowing,
        pod(container("id -u >/mnt/out/id", mounts=volumes, securityContext={"runAsUser": 1000}), volumes=volumes),
    )
    assert (tmp_path / "shared/new/id").read_text() == "1000\n"


def test_a_site_can_turn_shell_annotations_on(site):
    wanted = pod(annotations={"slurm-job.vk.io/pre-exec": "echo $SLURM_JOB_ID >seen; cd /", FLAGS: "--mail-type=END"})
    folder = run(replace(site, shell_annotations=True), wanted)
    assert (folder.read("seen"), folder.options()[-1]) == ("7", "--mail-type=END")
    assert ends(wanted, folder, FORGOTTEN) == {"main": (0, "Completed")}


def test_a_pre_exec_that_ends_the_job_is_a_failure(site):
    folder = prepare(replace(site, shell_annotations=True), pod(annotations={"slurm-job.vk.io/pre-exec": "exit 0"}))
    assert run_script(folder) == 1


def mounting(**mount):
    return pod(container(mounts=[{"name": "scratch", "mountPath": "/data", **mount}]), volumes=SCRATCH)


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({**pod(), "metadata": {"uid": "../up"}}, "metadata.uid"),
        ({**pod(), "metadata": {"uid": "u", "namespace": "a/b"}}, "metadata.namespace"),
        (pod(container(name="../up")), "name"),
        (pod(container("a\0b")), "command"),
        (pod(container(), container()), "a different name"),
        (pod(container(image="../../etc")), "not an image name"),
        (pod(container(image="--bind=/")), "not an image name"),
        (pod(container(command=[])), "needs a command"),
        (pod(container(resources={"limits": {"cpu": "lots"}})), "quantities must match"),
        (pod(container(resources={"limits": {"example.org/fpga": 1}})), "example.org/fpga"),
        (mounting(subPath="../.."), "relative path"),
        (mounting(subPath="/etc"), "relative path"),
        (mounting(name="other"), "which the pod does not have"),
        (pod(volumes={"v": projected()}), "relative path"),
        (pod(volumes={"v": {"configMap": "m"}}), "malformed"),
        (pod(volumes={"v": {"hostPath": {"path": "/etc"}}}), "does not allow the host path"),
        (pod(volumes={"v": {"persistentVolumeClaim": {"claimName": "c"}}}), "persistentVolumeClaim"),
        (pod(annotations={"slurm-job.vk.io/pre-exec": "id"}), "carries shell"),
        (pod(annotations={"slurm-job.vk.io/flavor": "big"}), "does not support"),
        (pod(annotations={FLAGS: "--wrap=id"}), "is not allowed"),
        (pod(annotations={FLAGS: "-o /etc/passwd"}), "is not allowed"),
        (pod(annotations={FLAGS: "--time=1 script.sh"}), "is not allowed"),
    ],
)
def test_what_cannot_run_safely_is_rejected(site, wanted, cause):
    with pytest.raises(Rejected, match=cause):
        prepare(site, wanted, projected=[named("v", data={"../../escaped": ""})])
    assert list(site.data.iterdir()) == []


def test_the_job_is_as_large_as_the_whole_pod(site):
    apps = [container(name=name, resources={"requests": {"cpu": "700m"}, "limits": {"memory": "1G"}}) for name in "ab"]
    init = container(name="init", resources={"limits": {"memory": "100Mi", "nvidia.com/gpu": "2"}})
    wanted = pod(*apps, initContainers=[init], activeDeadlineSeconds=61, annotations={FLAGS: "-p long --qos high"})
    options = prepare(replace(site, runtime="apptainer", partition="short"), wanted).options()
    assert " ".join(options) == (
        "--cpus-per-task=2 --mem=1908M --gres=gpu:2 --partition=short --time=2 --partition=long --qos=high"
    )


@pytest.mark.parametrize(
    ("image", "found"),
    [("tools:1", "tools:1.sif"), ("tools:2", "tools"), ("x.org:5000/tools", "docker://x.org:5000/tools")],
)
def test_images_are_looked_up_by_name(site, tmp_path, image, found):
    (tmp_path / "tools/bin").mkdir(parents=True)
    (tmp_path / "tools:1.sif").touch()
    folder = prepare(replace(site, runtime="apptainer", images=tmp_path, root=None), pod(container(image=image)))
    assert folder.read("containers/main/command").split("\0")[-5].removeprefix(f"{tmp_path}/") == found


@pytest.mark.parametrize(
    ("state", "exit_file", "end"),
    [
        ("CANCELLED", None, (137, "Cancelled")),
        ("TIMEOUT", "143 5", (143, "SlurmJobTimeout")),
        ("OUT_OF_MEMORY", "137 5", (137, "OOMKilled")),
        ("NODE_FAIL", None, (137, "NodeFailure")),
        ("FAILED", None, (137, "Error")),
        (FORGOTTEN, None, (137, "ContainerStatusUnknown")),
        (FORGOTTEN, "0 5", (0, "Completed")),
        ("COMPLETED", None, (0, "Completed")),
        ("CONFIGURING", None, None),
        ("COMPLETING", "143 5", None),
        ("A_NEW_STATE", None, None),
    ],
)
def test_how_a_job_ended(site, state, exit_file, end):
    wanted = pod()
    folder = prepare(site, wanted)
    if exit_file:
        folder.write("containers/main/exit", exit_file)
    assert ends(wanted, folder, state).get("main") == end
