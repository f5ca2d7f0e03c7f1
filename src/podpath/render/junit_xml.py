"""JUnit XML, as CI servers read it. It knows nothing of reports, so any command with results can use it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from podpath.render.text import printable


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    outcome: Literal["passed", "failure", "error", "skipped"] = "passed"
    message: str = ""
    """Why it did not pass, in one line."""
    detail: str = ""
    file: str = ""
    line: int = 0


@dataclass(frozen=True, slots=True)
class Suite:
    name: str
    cases: Sequence[Case]


def to_xml(name: str, suites: Sequence[Suite]) -> str:
    """ASCII alone, so the bytes match the declared encoding in any locale."""
    root = ElementTree.Element("testsuites", _totals(name, (case for suite in suites for case in suite.cases)))
    for suite in suites:
        element = ElementTree.SubElement(root, "testsuite", _totals(suite.name, suite.cases))
        element.extend([_case(suite.name, case) for case in suite.cases])
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "us-ascii").decode()}\n'


def _totals(name: str, cases: Iterable[Case]) -> dict[str, str]:
    outcomes = Counter(case.outcome for case in cases)
    return {
        "name": printable(name),
        "tests": str(outcomes.total()),
        "failures": str(outcomes["failure"]),
        "errors": str(outcomes["error"]),
        "skipped": str(outcomes["skipped"]),
    }


def _case(suite: str, case: Case) -> ElementTree.Element:
    attributes = {"classname": suite, "name": case.name, "file": case.file, "line": str(case.line or "")}
    element = ElementTree.Element("testcase", {key: printable(value) for key, value in attributes.items() if value})
    detail = printable(case.detail, multiline=True)
    if case.outcome != "passed":
        ElementTree.SubElement(element, case.outcome, message=printable(case.message)).text = detail
    elif detail:
        ElementTree.SubElement(element, "system-out").text = detail
    return element
