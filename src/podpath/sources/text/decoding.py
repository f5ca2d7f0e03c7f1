"""A file's bytes as text, decoded as kubectl decodes them, and the way back to the same bytes."""

import codecs
import io
import re
import sys
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import IO

import msgspec

from podpath.errors import InputError
from podpath.kube.document import Position
from podpath.sources import access, workspace
from podpath.sources.text.limits import MAX_MANIFEST_BYTES

STDIN = "<stdin>"
SURROGATE = re.compile("[\ud800-\udfff]")

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_LINE_END = re.compile(r"\r\n?|\n")
_LONGEST_EXCERPT = 2000
_BLOCK = 2**20


class Text(msgspec.Struct, frozen=True, eq=False, dict=True):
    """Bytes that are not UTF-8 are held as surrogates, so that `encode` gives them back."""

    content: str
    file: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @cached_property
    def readable(self) -> str:
        """The content as kubectl sees it: each undecodable byte is U+FFFD. Offsets are the same in both."""
        return self.content if self.content.isascii() else SURROGATE.sub("\ufffd", self.content)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *map(re.Match.end, _LINE_END.finditer(self.content))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line_at(offset) - 1]

    def line_end(self, offset: int) -> int:
        """Where the line that holds `offset` ends, before its line break."""
        match = _LINE_END.search(self.content, offset)
        return match.start() if match else len(self.content)

    def position(self, offset: int) -> Position:
        line, start = self.line_at(offset), self.line_start(offset)
        end = self._line_starts[line] if line < len(self._line_starts) else len(self.content)
        excerpt = self.readable[start:end].rstrip("\r\n") if end - start <= _LONGEST_EXCERPT else ""
        return Position(self.file, line, offset - start + 1, excerpt)

    def error(self, cause: str, offset: int) -> InputError:
        return InputError(cause, self.file, self.line_at(offset))

    def notice(self, remark: str, offset: int) -> str:
        return str(self.error(remark, offset))

    def encode(self, content: str) -> bytes:
        return self.mark + content.encode(self.encoding, "surrogateescape")


def decode(data: bytes, file: str) -> Text:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise InputError("the file is UTF-32, which kubectl does not read; save it as UTF-8", file)
    if data.startswith(_ARCHIVES):
        raise InputError("the file is compressed; unpack it first (a Helm chart's archive must end in .tgz)", file)
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    encoding = _MARKS.get(mark, "utf-8")
    if not mark and b"\0" in data[:2]:
        raise InputError("the file is binary, or UTF-16 with no byte order mark; save it as UTF-8", file)
    try:
        errors = "surrogateescape" if encoding == "utf-8" else "strict"
        return Text(str(memoryview(data)[len(mark) :], encoding, errors), file, encoding, mark)
    except UnicodeDecodeError:
        raise InputError("the file starts as UTF-16 but does not go on so; save it as UTF-8", file) from None


def name_of(path: str) -> str:
    return STDIN if path == "-" else path


def read_bytes(path: str, limit: int = MAX_MANIFEST_BYTES) -> bytes:
    """All of a file or, for `-`, of standard input. Unsaved text comes before the disk."""
    workspace.stop_if_cancelled()
    access.require_readable(path)
    if path != "-" and (unsaved := workspace.unsaved(path)) is not None:
        return read_up_to(io.BytesIO(unsaved), limit, path)
    try:
        if path != "-":
            with Path(path).open("rb") as stream:
                return read_up_to(stream, limit, path, Path(path).stat().st_size)
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("`-` reads standard input, but nothing is piped in")
        return read_up_to(sys.stdin.buffer, limit, STDIN)
    except OSError as error:
        raise os_error(error, name_of(path)) from None


def os_error(error: OSError, file: str) -> InputError:
    cause = error.strerror or str(error)
    return InputError(cause[:1].lower() + cause[1:], file)


def read_up_to(stream: IO[bytes] | io.BufferedIOBase, limit: int, file: str, expected: int = 0) -> bytes:
    blocks: list[bytes] = []
    size = 0
    while max(size, expected) <= limit:
        block = stream.read(max(expected - size, _BLOCK))
        if not block:
            return b"".join(blocks)
        blocks.append(block)
        size += len(block)
    raise InputError(f"larger than {limit // 2**20:,} MiB, which is the limit", file)
