"""Nothing outlives a lab. Shell scripts stand in for its programs, so these tests need no Kubernetes."""

import fcntl
import os
import signal
import subprocess
import sys
import time

import pytest

from podpath.errors import InputError
from podpath.kube.version import KubeVersion
from podpath.lab.programs import CONTROL_PLANE, find_control_plane, find_program, install_folder

NEVER_READY = (
    f"#!{sys.executable}\n"
    + """\
import fcntl, os, time
lock = open(os.environ["ALIVE"], "w")
fcntl.flock(lock, fcntl.LOCK_EX)
open("etcd.sock:0", "w").close()
print("up", file=lock, flush=True)
time.sleep(60)
"""
)


def program(folder, name, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    (folder / name).chmod(0o755)
    return folder / name


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Machine:
    def __init__(self, root):
        self.bin, self.tmp, self.alive = root / "bin", root / "tmp", root / "alive"
        self.tmp.mkdir()
        self.alive.touch()
        for name in CONTROL_PLANE:
            program(self.bin, name, "#!/bin/sh\nexec sleep 60\n")
        program(self.bin, "etcd", NEVER_READY)
        paths = {"KUBEBUILDER_ASSETS": self.bin, "TMPDIR": self.tmp, "ALIVE": self.alive, "XDG_CACHE_HOME": root}
        self.env = {**os.environ, **{name: str(path) for name, path in paths.items()}}

    def podpath(self, *arguments):
        command = [sys.executable, "-m", "podpath", "lab", *arguments]
        return subprocess.Popen(command, env=self.env, stderr=subprocess.PIPE, text=True)

    def is_clean(self):
        with self.alive.open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return not any(self.tmp.iterdir())


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("action", "ending"),
    [("run", signal.SIGINT), ("run", signal.SIGTERM), ("run", signal.SIGKILL), ("up", signal.SIGINT)],
)
def test_nothing_is_left_when_a_start_is_cut_short(machine, action, ending):
    owner = machine.podpath(action, *(["--", "true"] if action == "run" else []))
    eventually(machine.alive.read_text)
    assert not machine.is_clean()

    owner.send_signal(ending)

    assert owner.communicate()[1] == ""
    eventually(machine.is_clean)


@pytest.mark.parametrize("arguments", [["up"], ["run", "--", "true"]])
def test_a_failed_start_gives_the_programs_last_words_and_leaves_nothing(machine, arguments):
    program(machine.bin, "kube-apiserver", "#!/bin/sh\necho unknown flag\nexit 3\n")
    owner = machine.podpath(*arguments)

    assert "kube-apiserver exited with code 3:\nunknown flag" in owner.communicate()[1]
    assert owner.returncode == 2
    assert machine.is_clean()


def test_a_lab_name_cannot_leave_its_folder(machine):
    assert "cannot name a lab" in machine.podpath("up", "--name", "../x").communicate()[1]


@pytest.fixture
def empty_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("KUBEBUILDER_ASSETS", raising=False)
    return tmp_path / "path"


def test_missing_programs_say_how_to_get_them(empty_path):
    with pytest.raises(InputError, match=r"`podpath lab install --kube-version 1\.33`"):
        find_control_plane(KubeVersion(33))


def test_a_server_of_another_version_is_passed_over(empty_path):
    old = program(empty_path, "kube-scheduler", "#!/bin/sh\necho Kubernetes v1.33.4\n")
    new = program(install_folder(KubeVersion(34)) / "bin", "kube-scheduler", "#!/bin/sh\necho Kubernetes v1.34.3\n")

    assert find_program("kube-scheduler") == old
    assert find_program("kube-scheduler", KubeVersion(33)) == old
    assert find_program("kube-scheduler", KubeVersion(34)) == new
    assert find_program("kube-scheduler", KubeVersion(35)) is None
