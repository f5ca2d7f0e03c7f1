"""How a command ends when it cannot give a verdict. No such ending is 0 or 1, which CI would take for one."""

import contextlib
import io
import os
import sys
from collections.abc import Callable
from typing import NoReturn, TextIO

from podpath.errors import InputError, describe_bug
from podpath.render.text import printable

BAD_INPUT = 2
INTERNAL_ERROR = 70  # EX_SOFTWARE
INTERRUPTED = 130  # what a shell reports for SIGINT
CLOSED_PIPE = 141  # and for SIGPIPE


def run_guarded(command: Callable[[], int]) -> int:
    try:
        return _run_and_flush(command)
    except InputError as error:
        return _complain(str(error), BAD_INPUT)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except OSError as error:
        return _complain(str(InputError(error.strerror or str(error), error.filename)), BAD_INPUT)
    except MemoryError:
        return _complain("out of memory", INTERNAL_ERROR)
    except Exception as error:
        return _complain(describe_bug(error), INTERNAL_ERROR)
    finally:
        _drain(sys.stdout)
        _drain(sys.stderr)


def exit_at_once(code: int) -> NoReturn:
    _drain(sys.stdout)
    _drain(sys.stderr)
    os._exit(code)


def _run_and_flush(command: Callable[[], int]) -> int:
    if sys.stdout is None:
        raise InputError("standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale cannot spell is no reason to fail
    try:
        return command()
    finally:
        sys.stdout.flush()


def _complain(message: str, code: int) -> int:
    if sys.stderr is not None:
        with contextlib.suppress(OSError):
            print(f"podpath: {printable(message, multiline=True)}", file=sys.stderr)
    return code


def _drain(stream: TextIO | None) -> None:
    """Discards what cannot be written. Python would try again as it exits, print an error and change the exit code."""
    if stream is None:
        return
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
