"""Runs the user's own helm, kustomize and kubectl, so that their versions, plugins and logins count."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from podpath.errors import InputError
from podpath.kube.version import DEFAULT_VERSION, KubeVersion

_TIMEOUT = 300


class ProgramError(InputError):
    """The program ran and failed. `said` is its standard error."""

    def __init__(self, program: str, said: str, file: str | None) -> None:
        super().__init__(f"{program} failed: {said}", file)
        self.said = said


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "podpath"


def install_folder(version: KubeVersion) -> Path:
    """Where `podpath lab install` puts programs."""
    return cache_folder() / "programs" / str(version)


def find(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path=install_folder(DEFAULT_VERSION) / "bin")


def missing(name: str, purpose: str, file: str | None = None) -> InputError:
    extra = "" if name == "kubectl" else f" --with {name}"
    return InputError(f"{purpose} needs {name} on PATH; install it, or run `podpath lab install{extra}`", file)


def output_of(command: Sequence[str], file: str | None = None) -> bytes:
    """Standard input is left to the program, as a login plugin may ask for a password."""
    program = Path(command[0]).stem
    try:
        done = subprocess.run(command, capture_output=True, timeout=_TIMEOUT)
    except subprocess.TimeoutExpired:
        raise InputError(f"{program} did not finish within {_TIMEOUT} seconds", file) from None
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}", file) from None
    if done.returncode:
        lines = [line for line in done.stderr.decode(errors="replace").splitlines() if line.strip()]
        said = "\n".join(line for line in lines if not line.startswith("Use --debug"))
        said = said.removeprefix("Error: ").removeprefix("error: ")
        raise ProgramError(program, said or f"exit code {done.returncode}", file)
    return done.stdout
