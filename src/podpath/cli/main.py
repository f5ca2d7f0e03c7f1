"""The `podpath` command. Only the chosen command's module is imported, which keeps start-up short.

A command is a module of this package with a docstring (its `--help`), `configure(parser)` and `run(args) -> int`.
"""

import argparse
import atexit
import gc
import importlib
import os
import sys
from collections.abc import Collection, Sequence
from typing import Any, NoReturn

from podpath.cli.exits import exit_at_once, run_guarded
from podpath.render.text import printable

COMMANDS = {
    "check": "say which pods will start, why not, and how to fix it",
    "why": "say why pods in an existing cluster are not starting",
    "what-if": "say what a drain, a lost node or zone, or more replicas would do, and how many more fit",
    "test": "run Chainsaw tests of admission policies, and prove that they can fail",
    "jupyterhub": "say whether every user of a JupyterHub will get a server",
    "fix": "print the smallest verified fixes as a diff, or write them",
    "targets": "list the clusters, overlays and charts that a repository deploys",
    "init": "write a first podpath.toml for a repository",
    "explain": "say what a finding code means",
    "lsp": "serve an editor: findings as you type, and quick fixes",
    "mcp": "serve a coding agent: check, why, what-if and explain as read-only tools",
    "lab": "run a real Kubernetes control plane on this machine, with no Docker and no root",
    "snapshot": "save a cluster's state, without secrets, to check against later",
    "node": "run a virtual node that hands its pods to an interLink plugin",
    "slurm-plugin": "run such a node's pods as Slurm jobs",
    "completion": "print a completion script for bash, zsh or fish",
}

_EXAMPLES = """\
examples:
  podpath check app.yaml                        what does it need from a cluster?
  podpath check --nodes 3x4cpu,16Gi app.yaml    does it fit on three such nodes?
  podpath check --context prod app.yaml         will it start on this live cluster?
  helm template ./chart | podpath check -       read standard input
  podpath check -o html app.yaml > report.html  write a page to share

exit codes:
  0  everything starts
  1  something is refused or will not start
  2  bad input or usage

`podpath COMMAND --help` describes a command."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Short, since a command's whole usage would bury the cause, and printable, since it quotes arguments."""
        self.exit(2, f"{self.prog}: {printable(message)}\nSee `{self.prog} --help`.\n")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Any, list[str]]:
        """PATHs may stand on both sides of an option, which argparse alone does not allow."""
        parsed, rest = super().parse_known_args(args, namespace)
        if isinstance(getattr(parsed, "paths", None), list) and all(a == "-" or a[:1] != "-" for a in rest):
            parsed.paths, rest = [*parsed.paths, *rest], []
        return parsed, rest


class _Version(argparse.Action):
    """Looks the version up only when asked: reading package metadata is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print(f"podpath {version('podpath')}")
        parser.exit()


def build_parser(chosen: Collection[str]) -> argparse.ArgumentParser:
    """Has the chosen commands with their options or, if none is known, lists them all."""
    parser = _Parser(
        prog="podpath",
        description="Will these pods start? If not, why, and what is the smallest fix?",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [each for each in COMMANDS if each in chosen] or COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], formatter_class=argparse.RawDescriptionHelpFormatter)
        if name in chosen:
            module = importlib.import_module(f"podpath.cli.{name.replace('-', '_')}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.configure(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # halves NumPy's import time; nothing here multiplies matrices
    gc.set_threshold(200_000, 50, 100)  # a large cluster is millions of objects, nearly none of them garbage
    atexit.register(gc.freeze)  # nor need they be collected as the process ends
    return run_guarded(lambda: _run(arguments))


def script() -> NoReturn:
    """The whole process. It ends without taking each module apart, which would be a twentieth of a short check."""
    codes: list[int] = []
    atexit.register(lambda: codes and exit_at_once(codes[0]))  # Registered first, it runs after all other handlers.
    codes.append(main())
    sys.exit(codes[0])


def _run(arguments: list[str]) -> int:
    parser = build_parser(arguments[:1])
    if not arguments:
        parser.print_help(sys.stderr)
        return 2
    args = parser.parse_args(arguments)
    return int(args.run(args))
