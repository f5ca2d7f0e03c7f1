"""Tests that need a real program are skipped without it, except in CI, where they fail."""

import os
import shutil

import pytest


def skip_or_fail(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def require(program):
    return shutil.which(program) or skip_or_fail(f"{program} is not installed")
