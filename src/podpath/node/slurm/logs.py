"""A container's log with Kubernetes' options, read in pieces so that its size does not matter."""

import asyncio
import bisect
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import BinaryIO

from podpath.node.protocol import LogOptions, seconds_of, timestamp

_PIECE = 1 << 16
_FOLLOW_SECONDS = 0.25


class _Marks:
    """Dates the log's bytes, to the second, from the lengths that the job's script noted as it grew."""

    def __init__(self, folder: Path, log: BinaryIO) -> None:
        self._path = folder / "marks"
        self._log = log
        self._read = 0
        self._lengths: list[int] = []
        self._times: list[int] = []
        self._latest = 0
        self.refresh()

    def refresh(self) -> None:
        self._latest = int(os.fstat(self._log.fileno()).st_mtime)
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            file.seek(self._read)
            for line in filter(lambda line: line.endswith(b"\n"), file):
                self._read += len(line)
                if len(mark := line.split()) == 2:
                    self._lengths.append(int(mark[0]))
                    self._times.append(int(mark[1]))

    def time_at(self, offset: int) -> int:
        index = bisect.bisect_right(self._lengths, offset)
        return self._times[index] if index < len(self._times) else self._latest


class _Reader:
    def __init__(self, folder: Path, log: BinaryIO, options: LogOptions) -> None:
        self._log = log
        self._marks = _Marks(folder, log)
        self._timestamps = options.timestamps
        self._since = time.time() - options.since_seconds if options.since_seconds else seconds_of(options.since_time)
        self._at_line_start = True
        self._showing = True
        log.seek(_start_of_last_lines(log, options.tail) if options.tail > 0 else 0)

    def next_piece(self) -> bytes | None:
        """None at the end of what has been written."""
        offset, piece = self._log.tell(), self._log.read(_PIECE)
        if not piece or not (self._timestamps or self._since > 0):
            return piece or None
        self._marks.refresh()
        *whole, rest = piece.split(b"\n")
        shown = []
        for part in filter(None, [*(line + b"\n" for line in whole), rest]):
            if self._at_line_start:
                written = self._marks.time_at(offset)
                self._showing = written >= int(self._since)
                shown += [f"{timestamp(written)} ".encode()] if self._showing and self._timestamps else []
            shown += [part] if self._showing else []
            offset, self._at_line_start = offset + len(part), part.endswith(b"\n")
        return b"".join(shown)


async def read_log(folder: Path, options: LogOptions, is_over: Callable[[], Awaitable[bool]]) -> AsyncIterator[bytes]:
    """`folder` is the container's. `is_over` says that nothing more will be written, or read."""
    left = options.bytes if options.bytes > 0 else None
    last_round = not options.follow
    with (folder / "log").open("rb") as log:
        reader = await asyncio.to_thread(_Reader, folder, log, options)
        while left != 0:
            if (piece := await asyncio.to_thread(reader.next_piece)) is not None:
                yield piece[:left]
                left = None if left is None else max(left - len(piece), 0)
            elif last_round:
                return
            elif not (last_round := await is_over()):
                await asyncio.sleep(_FOLLOW_SECONDS)


def _start_of_last_lines(log: BinaryIO, count: int) -> int:
    end = log.seek(0, os.SEEK_END) - 1  # a newline at the very end starts no line
    while end > 0:
        start = log.seek(max(end - _PIECE, 0))
        piece = log.read(end - start)
        if (found := piece.count(b"\n")) >= count:
            return start + len(piece.rsplit(b"\n", count)[0]) + 1
        count, end = count - found, start
    return 0
