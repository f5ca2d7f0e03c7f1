import pytest

from podpath.diagnose import catalogue
from tests.conformance.cases import CASES, VERDICT_KEYS


@pytest.mark.parametrize("case", CASES, ids=str)
def test_podpath_says_what_kubernetes_said(case):
    for section in VERDICT_KEYS:
        recorded, simulated = case.rows(section)
        assert simulated == recorded, section
    if case.fails:
        assert case.report.exit_code() == 1


@pytest.mark.parametrize("case", CASES, ids=str)
def test_each_finding_has_a_known_code_and_points_at_a_line(case):
    for finding in case.report.findings:
        assert finding.severity in catalogue.entry(finding.code).severity
        assert finding.locations, finding.summary
    if case.folder.name.endswith("-fixed"):
        assert case.report.exit_code() == 0
