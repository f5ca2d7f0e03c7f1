"""Proving a change: the chart is rendered again, the spawner runs again, and the servers start again."""

from collections.abc import Iterator

from podpath.diagnose.written import kubectl
from podpath.errors import InputError
from podpath.jupyterhub import affinity, failures, pullers
from podpath.jupyterhub.hub import Change
from podpath.jupyterhub.servers import Result
from podpath.jupyterhub.spawning import Worker
from podpath.jupyterhub.study import Problem, Study, study
from podpath.kube.objects import Key, key_of
from podpath.report import Fix

_FROM_EACH_GROUP = 10


def problems_of(tried: Study) -> list[Problem]:
    return [*affinity.problems(tried), *pullers.problems(tried), *failures.problems(tried)]


class Proofs:
    """Changes are tried on the made-up users and on some from each group. One that several problems share, once."""

    def __init__(self, before: Study, problems: list[Problem], worker: Worker) -> None:
        self._before, self._worker = before, worker
        self._codes = {each.cause.code for each in problems}
        sample = {spawn.given for group in before.groups for spawn in group.spawns[:_FROM_EACH_GROUP]}
        self._users = [user for user in before.users if user.made_up or user.name in sample]
        self._left: dict[str, set[str] | None] = {}

    def fixes(self, problem: Problem) -> Iterator[Fix]:
        for change in problem.changes:
            patch = self._before.hub.patch(change)
            if patch not in self._left:
                self._left[patch] = self._codes_left(change)
            if (left := self._left[patch]) is not None and problem.cause.code not in left:
                command = "\n".join(
                    kubectl("delete", key_of(each.obj), "--ignore-not-found") for each in change.deleted
                )
                yield Fix(change.summary, True, change.cost, command or None, patch)

    def _codes_left(self, change: Change) -> set[str] | None:
        """None if the change cannot be made, or does harm."""
        try:
            if (hub := self._before.hub.changed(change)) is None:
                return None
            after = study(hub, self._users, self._worker)
        except InputError:
            return None
        left = problems_of(after)
        harm = _newly_troubled(self._before, after) or not _starting(after) >= self._started_before(after)
        codes = {each.cause.code for each in left if each.cause.severity != "unknown"}
        return None if harm or codes - self._codes else codes

    def _started_before(self, after: Study) -> set[tuple[str, str, bool]]:
        tried = {(spawn.user, spawn.profile) for spawn in after.spawned.spawns}
        return {each for each in _starting(self._before) if each[:2] in tried}


def _starting(tried: Study) -> set[tuple[str, str, bool]]:
    return {(s.user, group.profile, group.second) for group in tried.with_result(Result.STARTS) for s in group.spawns}


def _newly_troubled(before: Study, after: Study) -> set[Key]:
    return after.hub.scene.troubled - before.hub.scene.troubled
