import pytest

from tests.conformance.cases import CASES, VERDICT_KEYS


@pytest.mark.parametrize("case", CASES, ids=str)
def test_podpath_says_what_kubernetes_said(case):
    for section in VERDICT_KEYS:
        recorded, simulated = case.rows(section)
        assert simulated == recorded, section
    if case.fails:
        assert case.report.exit_code() == 1
