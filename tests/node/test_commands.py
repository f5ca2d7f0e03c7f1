"""What the two commands say when they cannot start, and how the plugin reads Slurm's programs."""

import asyncio
import sys

import pytest

from podpath.cli.main import main
from podpath.node.protocol import CreateRequest
from podpath.node.slurm import commands
from podpath.node.slurm.commands import Unavailable
from podpath.node.slurm.jobs import Jobs
from podpath.node.slurm.pod import read_pod
from podpath.node.slurm.site import Site
from tests.node.pods import pod


@pytest.mark.parametrize("command", [["node", "--plugin", "unix://plugin.sock"], ["slurm-plugin"]])
def test_a_missing_extra_names_the_install_command(monkeypatch, capsys, command):
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    assert main(command) == 2
    assert 'needs aiohttp: run `pip install ".[node]"` in a clone' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("plugin", "kubeconfig", "cause"),
    [
        ("plugin.sock", None, "--plugin must look like"),
        ("unix://plugin.sock", None, "no cluster to join"),
        ("unix://plugin.sock", "users: [{token: hunter2", "not a valid kubeconfig"),
    ],
)
def test_the_node_says_what_is_wrong(tmp_path, capsys, plugin, kubeconfig, cause):
    if kubeconfig:
        (tmp_path / "config").write_text(kubeconfig)
    assert main(["node", "--plugin", plugin, "--kubeconfig", str(tmp_path / "config")]) == 2
    said = capsys.readouterr().err
    assert cause in said and "hunter2" not in said


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Writes a stand-in for one of Slurm's programs, for what a real one cannot be made to do quickly."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def write(name, script):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o700)

    return write


def test_capacity_counts_each_machine_once(program):
    rows = [
        "a|4|1000|gpu:a100:2(S:0-1),gpu:1",
        "a|4|1000|gpu:a100:2(S:0-1),gpu:1",
        "b|8|500|(null)",
        "c|1|1|gpu:2080:4",
    ]
    program("sinfo", "\n".join(f"echo '{row}'" for row in rows))
    found = asyncio.run(commands.capacity(None))
    assert (found.cpu, found.memory, found.accelerators[0].available) == ("13", "1501Mi", "7")


def test_an_outage_of_slurm_neither_doubles_a_job_nor_ends_it(program, tmp_path):
    wanted = pod()
    checked = read_pod(wanted)

    async def scenario(jobs):
        program("sbatch", "echo 'sbatch: error: Socket timed out on send/recv operation' >&2; exit 1")
        program("squeue", "echo 'Unable to contact slurm controller' >&2; exit 1")
        program("scancel", "exit 1")
        for _ in range(2):
            with pytest.raises(Unavailable):
                await jobs.create(CreateRequest(wanted), checked)
        program("sbatch", "echo 13")
        with pytest.raises(Unavailable):
            await jobs.reports([checked])
        program("squeue", f"echo '12|PENDING|podpath-{checked.metadata.uid}|Priority'")
        assert await jobs.create(CreateRequest(wanted), checked) == "12"
        with pytest.raises(Unavailable):
            await jobs.delete(checked)
        assert (await jobs.reports([checked]))[0].known

    (tmp_path / "jobs").mkdir()
    with (tmp_path / "lock").open("w") as lock:
        asyncio.run(scenario(Jobs(Site(tmp_path / "jobs", "apptainer"), lock.fileno())))
