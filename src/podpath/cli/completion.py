"""Print a script that completes podpath's commands, options and paths.

examples:
  podpath completion bash > ~/.local/share/bash-completion/completions/podpath
  podpath completion zsh > "${fpath[1]}/_podpath"
  podpath completion fish > ~/.config/fish/completions/podpath.fish
"""

import argparse
from pathlib import Path

import shtab

from podpath.cli.main import COMMANDS, build_parser
from podpath.cli.output import write


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell to write it for")


def run(args: argparse.Namespace) -> int:
    parser = build_parser(COMMANDS)
    _mark_paths(parser)
    write(shtab.complete(parser, args.shell) + "\n")
    return 0


def _mark_paths(parser: argparse.ArgumentParser) -> None:
    """An argument takes file names if its help says so, which spares every command from importing shtab."""
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _mark_paths(command)
        elif action.metavar == "DIR":
            vars(action)["complete"] = shtab.DIRECTORY
        elif action.metavar in ("PATH", "FILE") or action.type is Path:
            vars(action)["complete"] = shtab.FILE
