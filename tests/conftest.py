"""Fixtures that several areas share."""

import gc
import os

import pytest

from podpath.lab.lab import Lab
from podpath.lab.programs import CONTROL_PLANE
from podpath.sources.programs import cache_folder
from tests.programs import require

# No test may reach a real chart repository. Those that serve one on loopback unset this.
os.environ["PODPATH_OFFLINE"] = "1"


def pytest_sessionfinish():
    """pytest ends with several full collections. xdist interrupts a worker that takes five seconds over them."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests use the programs that the user has installed, and write nothing into the user's cache."""
    root, installed = tmp_path_factory.mktemp("cache"), cache_folder() / "programs"
    (root / "podpath").mkdir()
    if installed.is_dir():
        (root / "podpath/programs").symlink_to(installed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(root))
        yield


@pytest.fixture(scope="session")
def session_lab():
    """One real control plane for the whole run. Nothing empties it between tests: most want `lab`."""
    for program in CONTROL_PLANE:
        require(program)
    with Lab() as running:
        yield running


@pytest.fixture
def lab(session_lab):
    """An empty real control plane, with stand-ins on. Mark the test `slow`."""
    session_lab.reset()
    return session_lab
