"""What every format says about a report, so that they agree: the order of findings, their labels, the verdict."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from msgspec import Struct, structs

from podpath.render.options import Options
from podpath.render.text import qualified
from podpath.render.workloads import STARTED, WORST_FIRST, Health, Workload
from podpath.report import Finding, Fix, Location, Need, Report, TargetRow
from podpath.words import plural, some_of

EXISTING = "Already broken before this change"
ACCEPTED = "Accepted"
NEEDS = "Needs (not in the input, and assumed to be in the cluster)"
_MOST_APART = 3


class Findings(Struct, frozen=True):
    """A report's findings by what they mean for the exit code, the worst first in each group."""

    new: list[Finding]
    existing: list[Finding]
    accepted: list[Finding]


class Verdict(Struct, frozen=True):
    word: str
    health: Health
    detail: str

    def __str__(self) -> str:
        return f"{self.word}: {self.detail}"


def findings_of(report: Report) -> Findings:
    ranked = sorted(report.findings, key=lambda finding: WORST_FIRST.index(finding.severity))
    return Findings(
        new=[each for each in ranked if not (each.existing or each.accepted)],
        existing=[each for each in ranked if each.existing and not each.accepted],
        accepted=[each for each in ranked if each.accepted],
    )


def folded(findings: Sequence[Finding], options: Options) -> list[list[Finding]]:
    """Many unknowns with one code and one remedy are told together, so that they do not fill the page."""
    groups: dict[object, list[Finding]] = {}
    for at, each in enumerate(findings):
        folds = each.severity == "unknown" and not options.verbose
        groups.setdefault((each.code, each.notes[:1]) if folds else at, []).append(each)
    return [
        part for group in groups.values() for part in ([group] if len(group) > _MOST_APART else ([e] for e in group))
    ]


def shared_notes(group: Sequence[Finding]) -> list[str]:
    return [note for note in group[0].notes if all(note in each.notes for each in group)]


def verdict_of(report: Report, options: Options) -> Verdict:
    """The closing line. It says `failed` exactly when the exit code is 1."""
    findings = findings_of(report)
    severities = Counter(finding.severity for finding in findings.new)
    counts = [plural(count, severity) for severity, count in severities.items()]
    if findings.existing:
        counts.append(f"{len(findings.existing):,} already broken")
    if findings.accepted:
        counts.append(f"{len(findings.accepted):,} accepted")
    version = report.kube_version and f"Kubernetes {report.kube_version}"
    detail = "; ".join(filter(None, (_outcome(report, options), ", ".join(counts), _checked(report), version)))
    if report.exit_code(strict=options.strict):
        return Verdict("failed", "error", detail if severities["error"] else f"{detail} (--strict)")
    if severities["unknown"] or any(pod.fate == "Unknown" for pod in report.pods):
        return Verdict("unknown", "unknown", detail)
    return Verdict("ok", "warning" if severities else "ok", detail)


def target_lines(report: Report, options: Options) -> list[tuple[TargetRow, Verdict]]:
    """Each target with the verdict on its own part of the report."""
    lines = []
    for target in report.targets:
        tables: dict[str, Any] = {
            table: tuple(each for each in getattr(report, table) if each.target == target.name)
            for table in ("pods", "refused", "create_errors", "queue")
        }
        own = Report(**tables, findings=tuple(each for each in report.findings if target.name in each.targets))
        verdict = verdict_of(own, options) if target.changed else Verdict("unchanged", "ok", "not checked")
        if target.rendered < target.sources:
            verdict = structs.replace(
                verdict, detail=f"{verdict.detail}; {target.rendered} of {target.sources} sources rendered"
            )
        lines.append((target, verdict))
    return lines


def _checked(report: Report) -> str:
    if not (checked := report.checked):
        return ""
    some = f"{checked.objects - checked.unchecked:,} of " if checked.unchecked else ""
    return f"{some}{plural(checked.objects, 'object')} checked"


def _outcome(report: Report, options: Options) -> str:
    fates = Counter(pod.fate for pod in report.pods)
    total, started = fates.total(), sum(count for fate, count in fates.items() if fate in STARTED)
    parts = [_starts(started, total, options)] if total else []
    if started and report.needs:
        parts[0] += f" if the cluster meets {plural(len(needs_of(report)), 'need')}"
    if fates["Unknown"]:
        parts.append(f"{fates['Unknown']:,} cannot be predicted")
    if report.refused:
        parts.append(f"{plural(len(report.refused), 'object')} refused")
    if blocked := {(row.target, row.namespace, row.workload) for row in report.create_errors}:
        parts.append(f"{plural(len(blocked), 'workload')} cannot create pods")
    if waiting := sum(not row.admitted for row in report.queue):
        parts.append(f"{plural(waiting, 'job')} not admitted")
    if report.targets and not any(each.changed for each in report.targets):
        return "no target has changed"
    return ", ".join(parts) or ("no pods" if options.present else "no pods to start")


def fails(finding: Finding, *, strict: bool) -> bool:
    """Whether this finding alone would make the exit code 1."""
    return bool(Report(findings=(finding,)).exit_code(strict=strict))


def headline(finding: Finding) -> str:
    return f"{finding.severity}[{finding.code}]"


def cause(finding: Finding) -> str:
    """The summary, with the workload's name if it does not give that itself."""
    kind, _, name = finding.workload.rpartition("/")
    where = f" [{some_of(finding.targets)}]" if finding.targets not in ((), (".",)) else ""
    if not name or re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", finding.summary):
        return f"{finding.summary}{where}"
    who = f"user {name}" if kind == "User" else f"{kind} {qualified(finding.namespace, name)}".lstrip()
    return f"{finding.summary} (affects {who}){where}"


def place(location: Location) -> str:
    return f"{location.file}:{location.line}" if location.line else location.file


def fix_label(fix: Fix) -> str:
    return f"fix ({'verified' if fix.verified else 'not verified'}, {'safe' if fix.safe else 'trade-off'})"


def message_label(finding: Finding, options: Options) -> str:
    return "Kubernetes says" if finding.existing or options.present else "Kubernetes will say"


def also_label(finding: Finding) -> str:
    return "also stops" if finding.severity == "error" else "also affects"


def needs_of(report: Report) -> list[Need]:
    """A need that several targets have is listed once. One that only some targets have names them."""
    found: dict[tuple[str, ...], Need] = {}
    targets: dict[tuple[str, ...], list[str]] = {}
    for need in report.needs:
        first = found.setdefault(key := (need.kind, need.namespace, need.name, need.detail), need)
        targets.setdefault(key, []).extend([need.target] if need.target else [])
        if first is not need:
            found[key] = replace(first, needed_by=tuple(dict.fromkeys((*first.needed_by, *need.needed_by))))
    return [
        replace(need, target=some_of(targets[key]) if 0 < len(targets[key]) < len(report.targets) else "")
        for key, need in found.items()
    ]


def need_title(need: Need) -> str:
    """For a need from `needs_of`."""
    return f"{need.kind} {qualified(need.namespace, need.name)}".strip() + (f" [{need.target}]" if need.target else "")


def rest_of(workloads: Sequence[Workload], shown: int, options: Options) -> str:
    """Sums up the workloads after the first `shown`."""
    rest = workloads[shown:]
    started, total = sum(each.started for each in rest), sum(each.fates.total() for each in rest)
    count = f"and {plural(len(rest), 'more workload')}" if shown else plural(len(rest), "workload")
    return f"{count}, where {_starts(started, total, options)}" if total else count


def _starts(started: int, total: int, options: Options) -> str:
    verb = "started" if options.present else "will start"
    return f"{f'{started:,} of ' if started < total else ''}{plural(total, 'pod')} {verb}"


def cell_text(value: str | int | bool | None) -> str:
    """A cell of an answer's table."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else str(value)
