import argparse
import json
import sys

import pytest

from podpath.cli.output import add_output_options, emit
from podpath.cli.progress import show_progress
from podpath.report import Report
from tests.render.reports import BAD_NAME, TOO_BIG, WAITS


def run(findings, *arguments):
    parser = argparse.ArgumentParser()
    add_output_options(parser)
    return emit(Report(findings=findings), parser.parse_args(arguments))


def pretend_terminal(monkeypatch, stream):
    monkeypatch.setattr(stream, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("NO_COLOR", raising=False)


def test_warnings_fail_only_when_strict():
    assert (run((WAITS,)), run((WAITS,), "--strict")) == (0, 1)


def test_ignore_accepts_only_the_codes_that_it_names(capsys):
    assert run((TOO_BIG, BAD_NAME), "--ignore", TOO_BIG.code, "-o", "json") == 1
    assert [each["accepted"] for each in json.loads(capsys.readouterr().out)["findings"]] == [True, False]
    assert (
        run(
            (TOO_BIG, BAD_NAME, WAITS),
            "--strict",
            "--ignore",
            f"{TOO_BIG.code},{WAITS.code}",
            "--ignore",
            BAD_NAME.code,
        )
        == 0
    )


@pytest.mark.parametrize(
    ("terminal", "no_color", "colored"), [(False, "", False), (True, "", True), (True, "1", False)]
)
def test_colour_needs_a_terminal_and_no_objection(terminal, no_color, colored, capsys, monkeypatch):
    if terminal:
        pretend_terminal(monkeypatch, sys.stdout)
    monkeypatch.setenv("NO_COLOR", no_color)
    run((TOO_BIG,))
    assert ("\x1b[" in capsys.readouterr().out) is colored


def report_progress_at(*times):
    with show_progress(clock=iter((0, *times)).__next__) as progress:
        for done, _ in enumerate(times, 1):
            progress("scheduling", done, 4)


def test_progress_appears_after_half_a_second_and_is_erased(capsys, monkeypatch):
    pretend_terminal(monkeypatch, sys.stderr)
    report_progress_at(0.1, 0.4)
    assert capsys.readouterr().err == ""
    report_progress_at(0.4, 0.6, 0.61)
    assert capsys.readouterr() == ("", "\r\x1b[Kscheduling [##########----------] 2/4\r\x1b[K")


def test_progress_stays_out_of_logs(capsys):
    report_progress_at(5, 10)
    assert capsys.readouterr() == ("", "")
