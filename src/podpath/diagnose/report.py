"""From a run to its report."""

from dataclasses import replace

from podpath.diagnose.rows import plain_report
from podpath.engine.simulation import Run
from podpath.report import Finding, Report


def report_on(run: Run, notices: tuple[str, ...] = ()) -> Report:
    report = plain_report(run.cluster)
    findings = [
        Finding(
            "refused", "error", row.namespace, f"{row.kind}/{row.name}", "is refused", "admission", message=row.message
        )
        for row in report.refused
    ]
    findings += [
        Finding("not-created", "error", row.namespace, row.workload, "gets no pods", "controller", message=row.message)
        for row in report.create_errors
    ]
    findings += [
        Finding("not-started", "error", row.namespace, row.workload, "does not start", "scheduler", message=row.message)
        for row in report.pods
        if row.fate in ("Unschedulable", "Stuck", "Failed")
    ]
    return replace(report, findings=tuple(dict.fromkeys(findings)), notices=notices)
