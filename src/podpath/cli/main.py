"""The `podpath` command. Only the chosen command's module is imported, which keeps start-up short.

A command is a module of this package with a docstring (its `--help`), `configure(parser)` and `run(args) -> int`.
"""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from podpath.errors import InputError

COMMANDS = {
    "check": "say which pods will start, why not, and how to fix it",
}


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="podpath", description="Will these pods start? If not, why, and what is the smallest fix?"
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        if name == chosen:
            module = importlib.import_module(f"podpath.cli.{name.replace('-', '_')}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.configure(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # halves NumPy's import time; nothing here multiplies matrices
    args = build_parser(arguments[0] if arguments else None).parse_args(arguments)
    try:
        return int(args.run(args))
    except InputError as error:
        print(f"podpath: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
