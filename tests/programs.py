"""Tests that need a real program are skipped without it, except in CI, where they fail."""

import os
import shutil

import pytest

from podpath.kube.version import DEFAULT_VERSION
from podpath.sources.programs import install_folder

# What `podpath lab install` provides is found by the tests and by the commands that they start.
_FOLDERS = (os.environ.get("KUBEBUILDER_ASSETS"), *os.get_exec_path(), str(install_folder(DEFAULT_VERSION) / "bin"))
os.environ["PATH"] = os.pathsep.join(filter(None, _FOLDERS))


def skip_or_fail(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def require(program):
    return shutil.which(program) or skip_or_fail(f"{program} is not installed")
