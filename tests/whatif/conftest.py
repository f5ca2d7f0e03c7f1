"""Asking the command a question about a cluster of manifests, or a dump."""

import json

import pytest

from podpath.cli.main import main
from tests.builders import write


@pytest.fixture
def what_if(tmp_path, capsys):
    """`words` are the arguments; each of `steps` is a list of objects, and becomes a PATH."""

    def ask(words, *steps):
        code = main(["what-if", *words.split(), "-o", "json", *map(str, write(tmp_path, *steps))])
        out, error = capsys.readouterr()
        return (json.loads(out) if out else {}) | {"exit": code, "error": error}

    return ask
