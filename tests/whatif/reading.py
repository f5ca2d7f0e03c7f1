"""The parts of a JSON report that the tests look at."""

from collections import Counter


def rows(report, answer):
    return report["answers"][answer]["rows"]


def outcomes(report):
    return Counter((row["workload"], row["outcome"]) for row in rows(report, "moves"))


def codes(report):
    return sorted(each["code"] for each in report["findings"] if not each["existing"])


def finding(report, code):
    [found] = [each for each in report["findings"] if each["code"] == code]
    return found


def verified(report, code):
    return [fix["summary"] for fix in finding(report, code)["fixes"] if fix["verified"]]
