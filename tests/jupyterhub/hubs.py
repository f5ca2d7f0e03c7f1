"""The test chart, the examples, and ways to read a hub's report."""

from pathlib import Path

CHART = Path(__file__).parent / "chart"
EXAMPLES = Path(__file__).parents[2] / "examples" / "jupyterhub"
BAD_AFFINITY = EXAMPLES / "username-affinity.yaml"
BLOCKED_PULLERS = EXAMPLES / "blocked-pullers.yaml"
LONG_EMAIL = "research.assistant@example.org"
SHARED_HOME = {
    "hub": {"allowNamedServers": True},
    "singleuser": {"storage": {"dynamic": {"pvcNameTemplate": "claim-{username}"}}},
}


def codes(report):
    return {finding.code: finding.severity for finding in report.findings}


def finding(report, code):
    (found,) = (each for each in report.findings if each.code == code)
    return found


def users_of(found):
    return {each.partition("User/")[2] for each in (found.workload, *found.also)}


def answer(report, name):
    return next(each.rows for each in report.answers if each.name == name)


def python(code):
    return {"hub": {"extraConfig": {"ours": code}}}
