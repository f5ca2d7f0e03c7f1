import subprocess
import sys

from tests.builders import deployment, write


def test_a_plain_check_imports_nothing_heavy_that_it_does_not_use(tmp_path):
    program = "import sys; from podpath.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", program, "check", *map(str, write(tmp_path, [deployment("web")]))]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "podpath.api" in loaded
    assert not loaded & {"podpath.cel", "re2", "jmespath", "importlib.metadata", "hashlib", "subprocess", "tempfile"}
