"""The body of `action.yml`: runs `podpath check` for annotations, and again for each file that was asked for.

Inputs arrive in the environment and never pass through a shell.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

VERDICTS = (0, 1)


def check(arguments: list[str], output: str) -> subprocess.CompletedProcess[bytes]:
    # -P: a folder named podpath in the checkout must not be taken for the program.
    command = [sys.executable, "-P", "-m", "podpath", "check", *arguments, "-o", output]
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)


def main() -> int:
    try:
        arguments = shlex.split(os.environ["INPUT_ARGS"])
    except ValueError as error:
        print(f"::error title=podpath::Cannot read args: {error}")
        return 2
    annotations = check(arguments, "github")
    sys.stdout.buffer.write(annotations.stdout)
    if annotations.returncode not in VERDICTS:
        return annotations.returncode
    files = {
        "markdown": os.environ["GITHUB_STEP_SUMMARY"] if os.environ["INPUT_SUMMARY"] == "true" else "",
        "sarif": os.environ["INPUT_SARIF_FILE"],
        "html": os.environ["INPUT_HTML_FILE"],
    }
    # Nothing is written until every run is over, since a report might land in a folder that is being checked.
    runs = {Path(file): check(arguments, output) for output, file in files.items() if file}
    for path, run in runs.items():
        if run.returncode not in VERDICTS:
            return run.returncode
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(run.stdout)
    return annotations.returncode


if __name__ == "__main__":
    sys.exit(main())
