"""The report of a question. The cluster that it was asked of is the baseline: its own trouble is shown apart."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from podpath.diagnose import causes
from podpath.diagnose.cause import Cause, name
from podpath.diagnose.causes import losses, unknowns
from podpath.diagnose.report import diagnose
from podpath.diagnose.scale_up import unseen_autoscaler
from podpath.diagnose.scene import Scene
from podpath.engine.cluster import Progress
from podpath.engine.outage import ASSUMED_OWNERS
from podpath.engine.scenario import Step
from podpath.engine.simulation import Run
from podpath.kube.objects import Key
from podpath.report import Answer, Report
from podpath.words import some_of


def after(run: Run, step: Step, progress: Progress | None = None) -> Scene:
    cluster = run.cluster.fork()
    cluster.run(step, progress)
    return Scene(Run((*run.steps, step), (*run.states, cluster)))


def usual_causes(before: Run, scene: Scene, asked: frozenset[Key] = frozenset()) -> list[Cause]:
    """What `check` would find. A failure of an `asked` workload is the question's own, even if it had some before."""
    found = [
        replace(cause, run=scene.run) if asked.intersection(cause.workloads) else cause
        for cause in causes.failures(scene)
    ]
    known = {cause.summary for cause in losses.find_warnings(Scene(before))}
    warnings = [replace(cause, run=scene.run) for cause in losses.find_warnings(scene) if cause.summary not in known]
    return found + causes.merged((*warnings, *unknowns.find_doubts(scene)))


def report_of(
    before: Run,
    scene: Scene,
    found: list[Cause],
    answer: Answer,
    progress: Progress | None,
    notices: Iterable[str] = (),
) -> Report:
    report = diagnose(scene, found, progress, since=len(before.steps)).report()
    remarks = (*notices, *assumed_owners(scene.store.read(ASSUMED_OWNERS)), *unseen_autoscaler(scene), *report.notices)
    return replace(report, answers=(answer, *report.answers), notices=tuple(dict.fromkeys(remarks)))


def assumed_owners(owners: Iterable[Key]) -> Iterator[str]:
    if names := [name(key) for key in owners]:
        yield (
            "pods are taken to come back as they are where their controller is an operator, or is not in the input: "
            + some_of(names)
        )
