import asyncio
import os

import pytest

from podpath.node.protocol import LogOptions
from podpath.node.slurm.logs import read_log

LONG_LINE = b"x" * 200_000 + b"\n"


def read(folder, is_over=None, **options):
    async def collect():
        return b"".join([piece async for piece in read_log(folder, LogOptions(**options), is_over)])

    return asyncio.run(collect())


@pytest.mark.parametrize(
    ("log", "options", "shown"),
    [
        (b"", {"tail": 1}, b""),
        (b"a\nb\nc\n", {"tail": 2}, b"b\nc\n"),
        (b"a\n\n\xff", {"tail": 2}, b"\n\xff"),
        (b"a\nb\n", {"tail": 9}, b"a\nb\n"),
        (b"a\nb\nc\n", {"bytes": 3}, b"a\nb"),
        pytest.param(b"a\n" + LONG_LINE * 2, {"tail": 2}, LONG_LINE * 2, id="long lines"),
    ],
)
def test_tail_and_limit(tmp_path, log, options, shown):
    (tmp_path / "log").write_bytes(log)
    assert read(tmp_path, **options) == shown


def test_lines_are_dated_by_the_scripts_marks(tmp_path):
    (tmp_path / "log").write_bytes(b"a\n" + LONG_LINE + b"c\n")
    (tmp_path / "marks").write_text("2 60\n9 120\n12")
    os.utime(tmp_path / "log", (180, 180))
    dated = b"1970-01-01T00:02:00Z " + LONG_LINE + b"1970-01-01T00:03:00Z c\n"
    assert read(tmp_path, timestamps=True, since_time="1970-01-01T00:01:30Z") == dated
    assert read(tmp_path, since_seconds=60) == b""


def test_following_gets_the_last_words(tmp_path):
    (tmp_path / "log").write_bytes(b"first\n")

    async def is_over():
        with (tmp_path / "log").open("ab") as log:
            return bool(log.write(b"last\n"))

    assert read(tmp_path, is_over, follow=True) == b"first\nlast\n"
