"""From a hub and its users to the report: the chart's own pods, then each user's servers, fixes and seats."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from podpath.diagnose import causes
from podpath.diagnose.cause import Cause, name
from podpath.diagnose.context import DiagnosisContext
from podpath.diagnose.needs import needs_of
from podpath.diagnose.report import diagnose
from podpath.diagnose.trial import Budget, Trials
from podpath.engine.loop.ideal import IdealNodes
from podpath.jupyterhub.classroom import Classroom, profile_notices
from podpath.jupyterhub.hub import load_hub
from podpath.jupyterhub.proof import Changes, problems_of
from podpath.jupyterhub.seats import seats
from podpath.jupyterhub.servers import Result
from podpath.jupyterhub.spawning import Worker
from podpath.jupyterhub.study import Problem, Study, names_in, study
from podpath.jupyterhub.users import User
from podpath.report import Answer, Finding, Need, Report
from podpath.sources.cluster.state import Progress, no_progress
from podpath.sources.inputs import Inputs
from podpath.words import plural, some_of

_WITH_EVERY_PROFILE = 50
"""Later users get their default profile, and any that nobody before them was offered."""


def check_hub(inputs: Inputs, users: Sequence[User], worker: Worker, progress: Progress = no_progress) -> Report:
    hub, notices = load_hub(inputs, progress)
    if hub.release and not hub.context.store.get(hub.key) and hub.key in hub.context.refused_keys:
        untried = "the hub's Deployment is refused, so it has no config to run and no user was tried"
        return diagnose(hub.context, progress=progress).report((*notices, untried))
    users = [
        each if each.made_up or index < _WITH_EVERY_PROFILE else structs.replace(each, every_profile=False)
        for index, each in enumerate(users)
    ]
    tried = study(hub, users, worker, progress)
    remarks = (*notices, *profile_notices(tried), *_notices(tried))
    problems = problems_of(tried)
    changes = Changes(tried, problems, worker)
    classroom = Classroom(tried, worker) if sum(not e.made_up for e in users) > 1 and not _has_no_nodes(tried) else None
    problems += classroom.problems() if classroom else ()

    def trials_for(cause: Cause, budget: Budget) -> Trials | None:
        return changes.trials_for(cause, budget) or (classroom.trials_for(cause, budget) if classroom else None)

    found = [*map(changes.cause_of, problems), *_of_the_chart(tried, problems)]
    report = diagnose(hub.context, found, progress, trials_for=trials_for).report(remarks)
    users_of = {each.cause.summary: each.users for each in problems}
    shown = {f"User/{each}" for each in _worth_listing(tried)}
    rows = classroom.rows() if classroom else (row for _, row in tried.rows)
    answers = [_outcomes(tried), *([] if _has_no_nodes(tried) else [seats(tried, progress)])]
    return replace(
        report,
        findings=tuple(_of_users(each, users_of.get(each.summary, ())) for each in report.findings),
        pods=(*report.pods, *(row for row in rows if row.workload in shown)),
        needs=(*report.needs, *_needs_of_servers(tried, report.needs)),
        answers=(*answers, *([classroom.answer()] if classroom else [])),
    )


def _of_the_chart(tried: Study, problems: list[Problem]) -> Iterator[Cause]:
    """What `check` would say, but for placeholders that wait, which is their job, and pullers that are explained."""
    explained = {key for each in problems if each.cause.code == "hub-puller-blocked" for key in each.cause.workloads}
    for cause in causes.everything(tried.hub.context):
        if cause.code != "placeholder-pending" and not (cause.stage == "scheduler" and cause.workload in explained):
            yield cause


def _of_users(finding: Finding, users: Sequence[str]) -> Finding:
    """People are named in place of the pod on which their trouble was shown."""
    if not users:
        return finding
    first, *others = users
    return replace(finding, workload=f"User/{first}", also=tuple(f"{finding.namespace}/User/{each}" for each in others))


def _worth_listing(tried: Study) -> set[str]:
    """Everyone who was named, and the made-up users who fail or stand for a group."""
    given = {user.name for user in tried.users if not user.made_up}
    named = {spawn.user for spawn in tried.spawned.spawns if spawn.given in given}
    failing = names_in([group for group in tried.groups if group.result is not Result.STARTS])
    return {*named, *failing, *(group.spawns[0].user for group in tried.groups)}


def _outcomes(tried: Study) -> Answer:
    rows = tuple(
        (
            group.profile or "default",
            "second" if group.second else "first",
            group.result.value,
            len(group.spawns),
            some_of(names_in([group]), 1),
        )
        for group in tried.groups
    )
    title = f"Users, each alone on the cluster (KubeSpawner {tried.spawned.kubespawner or 'did not run'})"
    return Answer("users", title, ("profile", "server", "outcome", "count", "users"), rows)


def _needs_of_servers(tried: Study, known: Sequence[Need]) -> Iterator[Need]:
    """What user pods take for granted, beyond what the chart's own pods do."""
    seen = {(need.kind, need.namespace, need.name) for need in known}
    for group in tried.with_result(Result.STARTS):
        assert group.example.run is not None
        for need in () if group.second else needs_of(DiagnosisContext(group.example.run)):
            if (need.kind, need.namespace, need.name) not in seen:
                seen.add((need.kind, need.namespace, need.name))
                yield replace(need, needed_by=(f"{tried.hub.layout.namespace}/User/{group.spawns[0].user}",))


def _has_no_nodes(tried: Study) -> bool:
    return isinstance(tried.hub.context.cluster.supply, IdealNodes)


def _notices(tried: Study) -> Iterator[str]:
    yield from tried.spawned.notices
    made_up = {user.name for user in tried.users if user.made_up} & {spawn.given for spawn in tried.spawned.spawns}
    if made_up:
        yield f"podpath added {plural(len(made_up), 'username')} of its own, of the kinds that break templates"
    if modules := tried.spawned.stand_ins:
        verb = "are" if modules[1:] else "is"
        yield f"the hub's config ran with a stand-in for {some_of(modules, 10)}, which {verb} not installed here"
    if tried.spawned.profiles_vary:
        yield "code decides which profiles a user gets, so an admin in every group that it names was tried too"
    if unknown := [name(key) for key in tried.hub.layout.unknown]:
        yield f"the hub's config ran without {some_of(unknown)}, which it reads; give it as a PATH ahead of the chart"
    if not tried.spawned.named_servers and not tried.spawned.failure:
        yield "the hub allows no named servers, so no user has a second one"
    if not all(user.every_profile for user in tried.users) and len({group.profile for group in tried.groups}) > 1:
        yield f"users after the first {_WITH_EVERY_PROFILE} were tried with their default profile only"
    if _has_no_nodes(tried):
        yield "to count seats, give the nodes with --nodes, --cluster or --context"
