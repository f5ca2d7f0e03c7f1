"""Checks a repository: each target as a cluster of its own, and with --base as an upgrade from another revision."""

import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from msgspec import structs

from podpath.diagnose import catalogue, causes, changes
from podpath.diagnose.cause import Cause
from podpath.diagnose.context import DiagnosisContext
from podpath.diagnose.merging import merged
from podpath.diagnose.repair import Repair
from podpath.diagnose.report import Diagnosis, diagnose
from podpath.diagnose.repository import AtSource, cause_of, unless_guessed
from podpath.engine.loop.simulation import Run
from podpath.engine.state.addons import Addons
from podpath.engine.state.scenario import Scenario
from podpath.errors import InputError
from podpath.report import Answer, Report, TargetRow
from podpath.sources.cluster.state import Progress
from podpath.sources.repository import git
from podpath.sources.repository.discovery import Target
from podpath.sources.repository.repository import Deployment, Repository
from podpath.sources.repository.scan import Scan
from podpath.sources.repository.units import APPLICATION_SET
from podpath.sources.text.edit import Rewrite, rewrites
from podpath.words import plural

Play = Callable[[Deployment], tuple[Scenario, Run, tuple[str, ...]]]
"""Loads a target and simulates it. It also gives the notices."""


@dataclass(frozen=True)
class Judged:
    deployment: Deployment
    scenario: Scenario
    diagnosis: Diagnosis
    report: Report


@dataclass
class Judge:
    repository: Repository
    addons: Addons
    play: Play
    progress: Progress
    fixes: bool | Collection[str] = True

    def report(self, confirm: Callable[[Judged], Report] = lambda each: each.report) -> Report:
        repository, chosen = self.repository, self.repository.chosen()
        if not chosen:
            raise InputError("; ".join(["there are no Kubernetes objects to check", *repository.notices()]))
        parts: list[tuple[TargetRow, Report]] = []
        rows: list[changes.Row] = []
        with ExitStack() as stack:
            base = self.base(stack)
            for target in chosen:
                if base and not _has_changed(base, repository, target):
                    parts.append((TargetRow(target.name, target.why, changed=False), Report()))
                    continue
                earlier = self.earlier(base, target)
                judged = self.judged(target, earlier)
                parts.append((_row(judged), confirm(judged)))
                if base:
                    rows += changes.changes(
                        target.name, earlier.diagnosis.context if earlier else None, judged.diagnosis.context
                    )
            notices = [*repository.notices(), *(_about_the_base(base, repository) if base else ())]
        report = merged(parts, notices)
        if base:
            answer = Answer(
                "changes", f"What changes for pods since {repository.inputs.base}", changes.COLUMNS, (*rows,)
            )
            report = replace(report, answers=(*report.answers, answer))
        return report

    def repaired(self, choose: Callable[[Diagnosis], Repair]) -> tuple[Repair, list[Rewrite]]:
        """Each target is fixed on top of the fixes before it. Edits that would break another target are not made."""
        total, changed = Repair([], [], []), dict[str, Rewrite]()
        with ExitStack() as stack:
            base, chosen = self.base(stack), self.repository.chosen()
            for target in (each for each in chosen if not base or _has_changed(base, self.repository, each)):
                judge = self._over(changed)
                found = choose(judge.judged(target, self.earlier(base, target)).diagnosis)
                more = {
                    each.file: Rewrite(changed.get(each.file, each).before, each.after)
                    for each in rewrites(found.edits)
                }
                others = {name for file in more for name in self._sharing(target, self.repository.tree.path(file))}
                if any(self._over(changed | more)._errors(each) - judge._errors(each) for each in others):
                    found, more = Repair([], [], [*(finding for finding, _ in found.made), *found.left]), {}
                changed |= more
                total = Repair([*total.made, *found.made], [], [*total.left, *found.left])
        return total, list(changed.values())

    def _over(self, changed: Mapping[str, Rewrite]) -> "Judge":
        contents = {file: each.before.encode(each.after) for file, each in changed.items()}
        return replace(self, repository=self.repository.with_contents(contents))

    def _errors(self, name: str) -> set[str]:
        target = next(each for each in self.repository.targets if each.name == name)
        findings = self._judged(self.repository.deployment(target), fixes=False).diagnosis.findings
        return {each.id for each in findings if each.severity == "error"}

    def base(self, stack: ExitStack) -> Repository | None:
        if (revision := self.repository.inputs.base) is None:
            return None
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="podpath-")))
        tree = git.at_revision(self.repository.tree, revision, folder)
        return Repository(Scan.of(tree), self.repository.inputs, self.progress, like=self.repository)

    def earlier(self, base: Repository | None, target: Target) -> Judged | None:
        """The target as it was. What Kubernetes refused then is taken out, as it never came to exist."""
        found = next((each for each in base.targets if each.name == target.name), None) if base else None
        if base is None or found is None:
            return None
        judged = self._judged(base.deployment(found), fixes=False)
        refused = {each.document for each in judged.diagnosis.context.cluster.refused}
        plan = judged.deployment.plan
        kept = (replace(step, documents=tuple(d for d in step.documents if d not in refused)) for step in plan.steps)
        judged.deployment.plan = replace(plan, steps=tuple(each for each in kept if each.documents))
        return judged

    def judged(self, target: Target, earlier: Judged | None = None) -> Judged:
        deployment = self.repository.deployment(target)
        deployment.before = earlier.deployment if earlier else None
        judged = self._judged(deployment, fixes=self.fixes)
        ignored = {self._code(each) for each in self.repository.settings.ignored(target.name)}
        findings = tuple(
            replace(
                finding,
                existing=finding.existing or bool(earlier and _was_there(earlier, judged, index)),
                accepted=finding.accepted or finding.code in ignored,
            )
            for index, finding in enumerate(judged.diagnosis.findings)
        )
        report, diagnosis = (
            replace(judged.report, findings=findings),
            structs.replace(judged.diagnosis, findings=findings),
        )
        return replace(judged, diagnosis=diagnosis, report=report)

    def _judged(self, deployment: Deployment, *, fixes: bool | Collection[str]) -> Judged:
        scenario, run, notices = self.play(deployment)
        context = DiagnosisContext(run)
        found = [unless_guessed(each) for each in _of_this_revision(deployment, context, causes.everything(context))]
        retell = AtSource(deployment, partial(self._sharing, deployment.target))
        found += map(cause_of, deployment.plan.problems)
        diagnosis = diagnose(context, found, self.progress, fixes=fixes, retell=retell)
        return Judged(deployment, scenario, diagnosis, diagnosis.report(notices))

    def _sharing(self, target: Target, file: Path) -> list[str]:
        others = (each for each in self.repository.targets if each.name != target.name)
        return [each.name for each in others if self.repository.is_checked(each) and file in each.files]

    def _code(self, written: str) -> str:
        try:
            return catalogue.entry(self.addons, written).code
        except InputError as error:
            raise InputError(f"ignore: {error.cause}", self.repository.settings.file) from None


def _of_this_revision(deployment: Deployment, context: DiagnosisContext, found: list[Cause]) -> list[Cause]:
    """Less those of objects that only the earlier revision has. An old ReplicaSet may repeat the new one's."""
    earlier = deployment.before.plan.steps if deployment.before else ()
    now = {each for step in deployment.plan.steps for each in step.documents}
    old = {each for step in earlier for each in step.documents} - now
    present = {*map(context.key_of, now), *context.troubled}
    kept = (each for each in found if each.workload in present or not (each.marks and each.marks[0].document in old))
    return list({(each.code, each.workload, each.summary): each for each in kept}.values())


def _was_there(earlier: Judged, judged: Judged, index: int) -> bool:
    """The same cause, with no fewer pods running than before."""
    finding, (cause, _) = judged.diagnosis.findings[index], judged.diagnosis.proposals[index]
    before, after = earlier.diagnosis.context, judged.diagnosis.context
    twins = [
        old
        for each, (old, _) in zip(earlier.diagnosis.findings, earlier.diagnosis.proposals, strict=True)
        if (each.id, each.severity) == (finding.id, finding.severity)
    ]
    same_workloads = {*cause.workloads} <= {key for each in twins for key in each.workloads}
    return same_workloads and all(after.running[key] >= before.running[key] for key in cause.workloads)


def _has_changed(base: Repository, repository: Repository, target: Target) -> bool:
    """Whether any file differs that the target reads now or read then, or that its settings name."""
    earlier = next((each for each in base.targets if each.name == target.name), None)
    if earlier is None:
        return True
    names = {each.relative_to(repository.tree.top) for each in (*target.files, *repository.settings_files(target))}
    then = {each.relative_to(base.tree.top) for each in earlier.files}
    return any(_content(base, each) != _content(repository, each) for each in names | then)


def _content(repository: Repository, relative: Path) -> bytes | None:
    try:
        return repository.tree.read(repository.tree.top / relative).replace(b"\r\n", b"\n")
    except OSError:
        return None


def _about_the_base(base: Repository, repository: Repository) -> Iterator[str]:
    revision = str(repository.inputs.base)
    if ahead := git.commits_ahead(repository.tree, revision):
        yield f"{revision} has {plural(ahead, 'commit')} that HEAD lacks, whose changes count as undone; merge it"
    now = {each.name for each in repository.targets}
    yield from (f"the target {each.name} is no more" for each in base.targets if each.name not in now)


def _row(judged: Judged) -> TargetRow:
    target = judged.deployment.target
    units = [each for each in judged.deployment.plan.units if each.key.kind not in ("Manifests", APPLICATION_SET)]
    units = [each for each in units if not each.children]
    return TargetRow(target.name, target.why, len(units), sum(each.rendered and not each.has_gaps for each in units))
