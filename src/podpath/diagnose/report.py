"""From a run to its report: find the causes, prove their remedies, and put both into the report's words."""

from collections.abc import Callable, Collection, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Literal

import msgspec

from podpath.diagnose import causes, charts
from podpath.diagnose.cause import Cause, address
from podpath.diagnose.context import DiagnosisContext
from podpath.diagnose.coverage import Standings
from podpath.diagnose.excerpts import locations
from podpath.diagnose.identity import id_of
from podpath.diagnose.needs import needs_of
from podpath.diagnose.proof import Proposal, Prover, TrialsFor
from podpath.diagnose.rows import plain_report, with_waiting_rows
from podpath.diagnose.scale_up import unseen_autoscaler, with_scale_up
from podpath.diagnose.trial import Budget
from podpath.engine.controllers.pod_maker import CREATE_ERRORS
from podpath.engine.loop.simulation import Run
from podpath.engine.state.scenario import Progress
from podpath.engine.workloads import lineage
from podpath.kube.objects import TEMPLATE_PATHS, Key, dig
from podpath.report import Finding, Report
from podpath.sources.workspace import stop_if_cancelled

IGNORE = "podpath/ignore"
"""An annotation that lists the finding codes that are accepted for an object."""
SHOWN_FIXES: ContextVar[Literal["all", "new", "none"]] = ContextVar("SHOWN_FIXES", default="all")
"""Which findings a command will show fixes for; the others are spared their proof. `new` leaves out what was broken."""
_SEVERITIES = ("error", "unknown", "warning")
_OUT_OF_BUDGET = "the input is large, so some fixes were not tried; check the failing workloads on their own for more"

Retell = Callable[[DiagnosisContext, Budget, Sequence[charts.Proved]], tuple[charts.Proved, ...]]
"""Puts causes and their fixes in terms of what a person edits, where the objects were rendered."""


class Diagnosis(msgspec.Struct, frozen=True):
    context: DiagnosisContext
    findings: tuple[Finding, ...]
    proposals: tuple[tuple[Cause, list[Proposal]], ...]
    """For each finding, what is behind it."""
    notices: tuple[str, ...]

    def report(self, notices: tuple[str, ...] = ()) -> Report:
        needs = needs_of(self.context)
        report = with_scale_up(plain_report(self.context.cluster), self.context.store)
        report = with_waiting_rows(report, self.context)
        checked = Standings(self.context).checked()
        return replace(report, findings=self.findings, needs=needs, checked=checked, notices=notices + self.notices)


def report_on(run: Run, notices: tuple[str, ...] = (), progress: Progress | None = None) -> Report:
    return diagnose(DiagnosisContext(run), progress=progress).report(notices)


def diagnose(
    context: DiagnosisContext,
    found: list[Cause] | None = None,
    progress: Progress | None = None,
    *,
    try_fixes: bool = True,
    fixes: bool | Collection[str] = True,
    since: int = 0,
    trials_for: TrialsFor | None = None,
    retell: Retell = charts.all_in_values,
) -> Diagnosis:
    """`found` are the causes to report, for a command that has finders of its own.

    Trouble that the first `since` steps left behind counts as existing. Without `try_fixes` remedies are given
    unverified. `fixes` says whether any is given, or has the ids of the findings that get them.
    """
    found = causes.everything(context) if found is None else found
    fixes = SHOWN_FIXES.get() != "none" and fixes
    if fixes is not True:
        wanted = {each.partition(".")[0] for each in fixes or ()}
        found = [cause if wanted and id_of(cause) in wanted else replace(cause, remedies=()) for cause in found]
    before = (
        DiagnosisContext(Run(context.run.steps[:since], context.run.states[: since + 1])) if context.run.steps else None
    )
    were_there = [bool(before and _was_there(before, context, cause)) for cause in found]
    if SHOWN_FIXES.get() == "new":
        found = [replace(cause, remedies=()) if old else cause for cause, old in zip(found, were_there, strict=True)]
    existing = {id(cause) for cause, old in zip(found, were_there, strict=True) if old}
    found = sorted(found, key=lambda cause: (id(cause) in existing, _SEVERITIES.index(cause.severity)))
    budget = Budget.for_run(context.run) if try_fixes and fixes else Budget(0)
    budget.before_replay = stop_if_cancelled

    def tick(done: int) -> None:
        if progress:
            progress("Trying fixes", done, len(found))

    proposals = Prover(context, budget, causes.failures, trials_for).prove(found, tick)
    pairs = retell(context, budget, list(zip(found, proposals, strict=True)))
    findings = tuple(
        _finding(context, cause, each, id(old) in existing, id_of(old))
        for old, (cause, each) in zip(found, pairs, strict=True)
    )
    scaling = unseen_autoscaler(context) if any(cause.stage == "scheduler" for cause in found) else ()
    untried = budget.left <= 0 and any(not remedy.is_advice for cause in found for remedy in cause.remedies)
    return Diagnosis(context, findings, pairs, (*context.notices, *scaling, *[_OUT_OF_BUDGET] * untried))


def _finding(
    context: DiagnosisContext, cause: Cause, proposals: list[Proposal], existing: bool, own_id: str
) -> Finding:
    from podpath.diagnose.fixes import fix_of

    return Finding(
        code=cause.code,
        severity=cause.severity,
        namespace=cause.workload.namespace,
        workload=str(cause.workload),
        summary=cause.summary,
        stage=cause.stage,
        locations=locations(cause.marks),
        fixes=tuple(fix_of(context, proposal) for proposal in proposals),
        message=cause.message or None,
        notes=tuple(dict.fromkeys(cause.notes)),
        nodes=cause.nodes,
        also=tuple(map(address, cause.also)),
        existing=existing,
        accepted=all(cause.code in _accepted_codes(context, key, cause) for key in cause.workloads),
        id=own_id,
    )


def _was_there(before: DiagnosisContext, after: DiagnosisContext, cause: Cause) -> bool:
    """Whether the cluster had this trouble before the steps, in the very same pods."""

    def unchanged(key: Key) -> bool:
        was, now = ({p.key for p in context.pods_by_workload.get(key, ()) if p.blocker} for context in (before, after))
        same_errors = _creation_errors(before, key) == _creation_errors(after, key)
        refused = key in after.refused_keys and key not in before.refused_keys
        return (bool(was) or key in before.troubled) and now <= was and same_errors and not refused

    return cause.run is None and all(map(unchanged, cause.workloads))


def _creation_errors(context: DiagnosisContext, workload: Key) -> set[tuple[Key, str]]:
    errors = context.store.read(CREATE_ERRORS).items()
    return {
        (key, error.refusal.reasons[0].code) for key, error in errors if lineage(context.store, key)[-1] == workload
    }


def _accepted_codes(context: DiagnosisContext, key: Key, cause: Cause) -> set[str]:
    documents = [written.document] if (written := context.written(key)) else []
    documents += [mark.document for mark in cause.marks[:1] if key == cause.workload]
    holders = [dig(each.obj, *base) for each in documents for base in ((), TEMPLATE_PATHS.get(each.obj["kind"], ()))]
    return {code.strip() for each in holders for code in str(dig(each, "metadata", "annotations", IGNORE)).split(",")}
