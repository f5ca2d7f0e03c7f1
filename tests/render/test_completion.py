"""Completion scripts, loaded into the real shells."""

import subprocess

import pytest

from podpath.cli.main import main
from tests.programs import require

BASH = """
source ./_podpath
read -ra COMP_WORDS <<< "$1"
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
$(complete -p podpath | sed 's/.*-F //; s/ .*//')
printf '%s\\n' "${COMPREPLY[@]}"
"""
FISH = "source ./_podpath; complete --do-complete $argv[1]"
ZSH = "fpath=($PWD $fpath); autoload compinit; compinit -uD; zsh -n _podpath && echo $_comps[podpath]"


@pytest.fixture
def in_shell(capsys, tmp_path):
    def run(shell, *arguments):
        assert main(["completion", shell]) == 0
        (tmp_path / "_podpath").write_text(capsys.readouterr().out)
        (tmp_path / "manifest.yaml").touch()
        done = subprocess.run([require(shell), *arguments], cwd=tmp_path, capture_output=True, text=True, check=True)
        return [line.split("\t")[0] for line in done.stdout.splitlines()]

    return run


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("podpath che", "check"),
        ("podpath check --stri", "--strict"),
        ("podpath check -o sar", "sarif"),
        ("podpath check manif", "manifest.yaml"),
        ("podpath check --cluster manif", "manifest.yaml"),
    ],
)
def test_bash_and_fish_complete_commands_options_and_files(typed, offered, in_shell):
    assert in_shell("bash", "-c", BASH, "bash", typed) == [offered]
    assert in_shell("fish", "--no-config", "-c", FISH, typed) == [offered]


def test_zsh_registers_the_script(in_shell):
    (function,) = in_shell("zsh", "-f", "-c", ZSH)
    assert function == "_podpath"
