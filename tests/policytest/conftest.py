from contextlib import nullcontext

import pytest


@pytest.fixture
def shared_lab(lab, monkeypatch):
    """Has `podpath test` use the run's own lab, emptied, where it would start one."""
    monkeypatch.setattr("podpath.lab.lab.Lab", lambda version: nullcontext(lab))
    return lab
