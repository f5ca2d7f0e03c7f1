"""How the command ends when something other than the pods goes wrong."""

import os
import resource
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from podpath.cli.exits import run_guarded
from podpath.cli.main import COMMANDS, main
from podpath.errors import InputError

PRINTS = """
import sys
from podpath.cli.exits import run_guarded
from podpath.cli.output import write
sys.exit(run_guarded(lambda: write("é" * int(sys.argv[1])) or 0))
"""


def print_in_a_process(size, stdout, environment=(), **options):
    command = [sys.executable, "-c", PRINTS, str(size)]
    environment = os.environ | {"PYTHONUNBUFFERED": ""} | dict(environment)
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment, **options)


def raising(error):
    def command():
        raise error

    return command


@pytest.mark.parametrize("size", [10, 1_000_000])
def test_a_closed_pipe_is_silent(size):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        done = print_in_a_process(size, pipe)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("size", [10, 1_000_000])
def test_a_full_disk_is_named(size):
    with Path("/dev/full").open("w") as full:
        done = print_in_a_process(size, full)
    assert (done.returncode, done.stderr) == (2, "podpath: No space left on device\n")


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_taken_back(unbuffered, tmp_path):
    (tmp_path / "report").write_text("earlier\n")
    with (tmp_path / "report").open("a") as file:
        done = print_in_a_process(
            100_000,
            file,
            {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert (done.returncode, done.stderr) == (2, "podpath: File too large\n")
    assert (tmp_path / "report").read_text() == "earlier\n"


def test_a_locale_that_cannot_spell_a_name_is_no_failure():
    done = print_in_a_process(1, subprocess.PIPE, {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stdout) == (0, r"\xe9")


def test_a_bug_is_no_verdict_and_quotes_no_input(capsys, monkeypatch):
    monkeypatch.delenv("PODPATH_DEBUG", raising=False)
    assert run_guarded(raising(KeyError("hunter2"))) == 70
    message = capsys.readouterr().err
    assert message.startswith("podpath: internal error: KeyError at ")
    assert "hunter2" not in message
    monkeypatch.setenv("PODPATH_DEBUG", "1")
    assert run_guarded(raising(KeyError("hunter2"))) == 70
    assert "Traceback" in capsys.readouterr().err


def test_ctrl_c_is_silent(capsys):
    assert run_guarded(raising(KeyboardInterrupt())) == 130
    assert capsys.readouterr() == ("", "")


def test_an_input_error_cannot_drive_the_terminal(capsys):
    assert run_guarded(raising(InputError("bad name \u202eevil", "a\x1b[2J.yaml", 3))) == 2
    assert capsys.readouterr().err == "podpath: a\\x1b[2J.yaml:3: bad name \\u202eevil\n"


def test_a_usage_error_cannot_drive_the_terminal(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["completion", "bash", "\x1b[2J"])
    assert capsys.readouterr().err == "podpath: unrecognized arguments: \\x1b[2J\nSee `podpath --help`.\n"


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"podpath {version('podpath')}\n"


def test_no_arguments_gives_the_help_and_no_verdict(capsys):
    assert main([]) == 2
    assert set(COMMANDS) < set(capsys.readouterr().err.split())
