"""A line of progress for long work. It shows only on a terminal, and only once the wait is noticeable."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from podpath.render.text import printable

Progress = Callable[[str, int, int], None]
"""Called with a label, the units done and their total (0 if not known). Cheap enough to call for every pod."""

_DELAY = 0.5
_INTERVAL = 0.1
_BAR = 20
_ERASE = "\r\x1b[K"


class _Line:
    def __init__(self, stream: TextIO, clock: Callable[[], float]) -> None:
        self._stream = stream
        self._clock = clock
        self._due = clock() + _DELAY
        self._drawn = False

    def update(self, label: str, done: int, total: int) -> None:
        now = self._clock()
        if now < self._due:
            return
        self._due, self._drawn = now + _INTERVAL, True
        text = f"{printable(label)} {_amount(done, total)}"
        self._write(_ERASE + text[: shutil.get_terminal_size().columns - 1])

    def erase(self) -> None:
        if self._drawn:
            self._write(_ERASE)

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()


def _amount(done: int, total: int) -> str:
    if total <= 0:
        return f"{done:,}" if done else "..."
    return f"[{'#' * (_BAR * min(done, total) // total):-<{_BAR}}] {done:,}/{total:,}"


@contextmanager
def show_progress(clock: Callable[[], float] = time.monotonic) -> Iterator[Progress]:
    """Gives `progress(label, done, total)`. The line is erased when the block ends, also by an error or Ctrl-C."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda label, done, total: None
        return
    line = _Line(sys.stderr, clock)
    try:
        yield line.update
    finally:
        line.erase()
