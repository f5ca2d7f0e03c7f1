import subprocess
import sys

import pytest

from tests.builders import deployment, node, write

HEAVY = {"podpath.cel", "re2", "jmespath", "importlib.metadata", "tomllib", "subprocess", "tempfile"}


@pytest.mark.parametrize(
    ("objects", "code", "unused"),
    [
        ([deployment("web")], 0, {*HEAVY, "hashlib"}),
        ([node("a"), deployment("web", cpu="1")], 0, {*HEAVY, "hashlib"}),
        ([node("a"), deployment("web", cpu="500")], 1, HEAVY),
    ],
    ids=["no-nodes", "starts", "pending"],
)
def test_a_plain_check_imports_nothing_heavy_that_it_does_not_use(tmp_path, objects, code, unused):
    program = "import sys; from podpath.cli.main import main; print(main(sys.argv[1:]), *sys.modules, file=sys.stderr)"
    files = write(tmp_path, objects)
    done = subprocess.run([sys.executable, "-c", program, "check", *files], capture_output=True, text=True, check=True)
    returned, *loaded = done.stderr.split()
    assert (returned, "podpath.api" in loaded) == (str(code), True)
    assert not unused.intersection(loaded)


def test_the_process_ends_with_its_code_after_the_handlers_that_a_command_registered():
    program = (
        "import atexit; from podpath.cli import main;"
        "main._run = lambda _: atexit.register(print, 'tidied', end='') and 1;"
        "main.script()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "tidied")
