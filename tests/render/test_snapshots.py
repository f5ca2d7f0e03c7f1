"""Whole outputs, compared with `snapshots/`. After a wanted change, run with UPDATE_SNAPSHOTS=1 and read the diff."""

import os
import re
from importlib.metadata import version
from pathlib import Path

import pytest

from podpath.cli.output import FORMATS
from podpath.report import Report
from tests.render.formats import rendered
from tests.render.reports import everything, tainted

SNAPSHOTS = Path(__file__).parent / "snapshots"


@pytest.mark.parametrize(
    ("name", "output", "options"),
    [
        ("report.txt", "text", {}),
        ("verbose-80-columns.txt", "text", {"verbose": True, "width": 80}),
        ("report.json", "json", {"verbose": True}),
        ("report.sarif", "sarif", {}),
        ("report.xml", "junit", {}),
        ("annotations.txt", "github", {}),
        ("report.md", "markdown", {}),
    ],
)
def test_output_matches_its_snapshot(name, output, options):
    text = rendered(output, everything(), **options).replace(f'"{version("podpath")}"', '"VERSION"')
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (SNAPSHOTS / name).write_text(text)
    assert text == (SNAPSHOTS / name).read_text()


@pytest.mark.parametrize("output", FORMATS)
def test_no_control_character_or_override_survives(output):
    report = tainted(everything(), "\x1b[2J\r\x00\x07\x7f\x9b\u202e\u2066\u2028\udcff")
    text = rendered(output, report, verbose=True)
    assert "[2J" in text
    assert re.fullmatch(r"[ -~\n]*", text)
    assert not re.search(r"&#\d{2,};", text.replace("&#10;", ""))


@pytest.mark.parametrize("output", FORMATS)
def test_an_empty_report_is_a_whole_document(output):
    text = rendered(output, Report())
    assert text.strip()
    assert text.endswith("\n")
