"""From a run to its report: find the causes, prove their remedies, and put both into the report's words."""

from dataclasses import dataclass, replace

from podpath.diagnose import causes, charts
from podpath.diagnose.cause import Cause, address
from podpath.diagnose.excerpts import locations
from podpath.diagnose.fixes import fix_of
from podpath.diagnose.needs import needs_of
from podpath.diagnose.proof import Proposal, Prover
from podpath.diagnose.rows import plain_report
from podpath.diagnose.scale_up import unseen_autoscaler, with_scale_up
from podpath.diagnose.scene import Scene
from podpath.diagnose.trial import Budget
from podpath.engine.cluster import Progress
from podpath.engine.controllers.pod_maker import CREATE_ERRORS
from podpath.engine.simulation import Run
from podpath.engine.workloads import lineage
from podpath.kube.objects import TEMPLATE_PATHS, Key, dig
from podpath.report import Finding, Report

IGNORE = "podpath/ignore"
"""An annotation that lists the finding codes that are accepted for an object."""
_SEVERITIES = ("error", "unknown", "warning")
_OUT_OF_BUDGET = "the input is large, so some fixes were not tried; check the failing workloads on their own for more"


@dataclass(frozen=True)
class Diagnosis:
    scene: Scene
    findings: tuple[Finding, ...]
    proposals: tuple[tuple[Cause, list[Proposal]], ...]
    """For each finding, what is behind it."""
    notices: tuple[str, ...]

    def report(self, notices: tuple[str, ...] = ()) -> Report:
        needs = needs_of(self.scene)
        report = with_scale_up(plain_report(self.scene.cluster), self.scene.store)
        return replace(report, findings=self.findings, needs=needs, notices=notices + self.notices)


def report_on(run: Run, notices: tuple[str, ...] = (), progress: Progress | None = None) -> Report:
    return diagnose(Scene(run), progress=progress).report(notices)


def diagnose(
    scene: Scene,
    found: list[Cause] | None = None,
    progress: Progress | None = None,
    *,
    try_fixes: bool = True,
    since: int = 0,
) -> Diagnosis:
    """`found` are the causes to report, for a command that has finders of its own.

    Trouble that the first `since` steps left behind counts as existing.
    """
    found = causes.everything(scene) if found is None else found
    before = Scene(Run(scene.run.steps[:since], scene.run.states[: since + 1])) if scene.run.steps else None
    existing = {id(cause) for cause in found if before and _was_there(before, scene, cause)}
    found = sorted(found, key=lambda cause: (id(cause) in existing, _SEVERITIES.index(cause.severity)))
    budget = Budget.for_run(scene.run) if try_fixes else Budget(0)

    def tick(done: int) -> None:
        if progress:
            progress("Trying fixes", done, len(found))

    proposals = Prover(scene, budget, causes.failures).prove(found, tick)
    pairs = tuple(charts.in_values(scene, budget, *pair) for pair in zip(found, proposals, strict=True))
    findings = tuple(
        _finding(scene, cause, each, id(old) in existing) for old, (cause, each) in zip(found, pairs, strict=True)
    )
    scaling = unseen_autoscaler(scene) if any(cause.stage == "scheduler" for cause in found) else ()
    untried = budget.left <= 0 and any(not remedy.is_advice for cause in found for remedy in cause.remedies)
    return Diagnosis(scene, findings, pairs, (*scene.notices, *scaling, *[_OUT_OF_BUDGET] * untried))


def _finding(scene: Scene, cause: Cause, proposals: list[Proposal], existing: bool) -> Finding:
    return Finding(
        code=cause.code,
        severity=cause.severity,
        namespace=cause.workload.namespace,
        workload=str(cause.workload),
        summary=cause.summary,
        stage=cause.stage,
        locations=locations(cause.marks),
        fixes=tuple(fix_of(scene, proposal) for proposal in proposals),
        message=cause.message or None,
        notes=tuple(dict.fromkeys(cause.notes)),
        nodes=cause.nodes,
        also=tuple(map(address, cause.also)),
        existing=existing,
        accepted=all(cause.code in _accepted_codes(scene, key, cause) for key in cause.workloads),
    )


def _was_there(before: Scene, after: Scene, cause: Cause) -> bool:
    """Whether the cluster had this trouble before the steps, in the very same pods."""

    def unchanged(key: Key) -> bool:
        was, now = ({p.key for p in scene.pods_by_workload.get(key, ()) if p.blocker} for scene in (before, after))
        same_errors = _creation_errors(before, key) == _creation_errors(after, key)
        refused = key in after.refused_keys and key not in before.refused_keys
        return (bool(was) or key in before.troubled) and now <= was and same_errors and not refused

    return cause.run is None and all(map(unchanged, cause.workloads))


def _creation_errors(scene: Scene, workload: Key) -> set[tuple[Key, str]]:
    errors = scene.store.read(CREATE_ERRORS).items()
    return {(key, error.refusal.reasons[0].code) for key, error in errors if lineage(scene.store, key)[-1] == workload}


def _accepted_codes(scene: Scene, key: Key, cause: Cause) -> set[str]:
    documents = [written.document] if (written := scene.written(key)) else []
    documents += [mark.document for mark in cause.marks[:1] if key == cause.workload]
    holders = [dig(each.obj, *base) for each in documents for base in ((), TEMPLATE_PATHS.get(each.obj["kind"], ()))]
    return {code.strip() for each in holders for code in str(dig(each, "metadata", "annotations", IGNORE)).split(",")}
