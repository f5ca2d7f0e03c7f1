"""The smallest changes that seat a whole class: more nodes, a smaller guarantee, a larger quota or a higher limit."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import count

from msgspec import structs

from podpath.diagnose import amounts
from podpath.diagnose.cause import Cause, Harm, Mark, Remedy, name
from podpath.diagnose.context import DiagnosisContext, is_placeholder
from podpath.diagnose.trial import Budget, Changed, Trials, Verdict
from podpath.engine.loop.simulation import Run
from podpath.engine.nodes.table import HOSTNAME
from podpath.engine.pools.sources import has_pools
from podpath.engine.state.scenario import Step
from podpath.errors import InputError
from podpath.jupyterhub import guessing, quotas
from podpath.jupyterhub.hub import Change, Hub
from podpath.jupyterhub.login import LARGE, Login, Student, are_one_size, everyone_logs_in
from podpath.jupyterhub.servers import Result
from podpath.jupyterhub.spawning import Worker
from podpath.jupyterhub.study import Study
from podpath.kube.document import Document
from podpath.kube.objects import FieldPath, Key, Obj, dig, labels_of
from podpath.kube.quantity import Quantity
from podpath.sources.helm.values import nested
from podpath.words import plural

_SPARE_NODES = 3
"""Servers of several sizes may leave gaps, so up to this many more nodes than the fewest are tried."""
_UNITS = {"memory": 2**20, "cpu": 10}
"""A guarantee is a whole number of these: mebibytes, and hundredths of a core."""
_LIMIT_IN_CONFIG = ("hub", "config", "JupyterHub", "active_server_limit")


def limit_keys(hub: Hub) -> tuple[str, ...]:
    return _LIMIT_IN_CONFIG if hub.value(*_LIMIT_IN_CONFIG) else ("hub", "activeServerLimit")


class MoreSeats:
    def __init__(self, study: Study, worker: Worker, students: Sequence[Student], login: Login) -> None:
        self._study, self._worker, self.students, self.login = study, worker, students, login
        self._hub, self.installed = study.hub, study.hub.context.run

    def trials(self, cause: Cause, budget: Budget) -> Trials:
        return _ClassTrials(self, structs.replace(budget), wants_seats=cause.root != ("limit",))

    def marks(self) -> tuple[Mark, ...]:
        short = (each for each in _UNITS if self._smaller_guarantee(each, 1) is not None)
        places = (keys for each in short for keys in self._places(each)[-1:])
        return tuple(mark for keys in places for mark in self._hub.marks(keys, "each user holds this"))

    def for_room(self) -> Iterator[Remedy]:
        for resource in _UNITS:
            was = self._guarantee(resource) if self._places(resource) == [_guarantee_keys(resource)] else None
            if was and (now := self._smaller_guarantee(resource, was // 2)):
                value = f"{now // 2**20}M" if resource == "memory" else now / 1000
                change = Change(
                    f"lower {self._hub.dotted(_guarantee_keys(resource))} to {value}",
                    f"each user is sure of {amounts.of(resource, now)}, not {amounts.alone(resource, was)}",
                    nested(_guarantee_keys(resource), value),
                )
                yield from self._with_change(change, Harm.MODERATE)
        yield from self._more_room()

    def for_limit(self) -> Iterator[Remedy]:
        total, keys = len(self.students), limit_keys(self._hub)
        summary, cost = f"raise the hub's active_server_limit to {total}", "more servers may run at once"
        code = f"c.JupyterHub.active_server_limit = {total}"
        change = Change(summary, cost, nested(keys, total)) if self._hub.release else Change(summary, cost, python=code)
        return self._with_change(change, Harm.CLUSTER, total)

    def _with_change(self, change: Change, harm: Harm, least_limit: int = 0) -> Iterator[Remedy]:
        def rewrite(_: tuple[Step, ...]) -> tuple[Step, ...]:
            hub, kinds = self._hub.changed(change), {each.spawn.given: each.kind for each in self.students}
            assert hub is not None
            users = [structs.replace(each, every_profile=False) for each in self._study.users if each.name in kinds]
            spawned = guessing.spawn(self._worker, hub.layout, users)
            students = [Student(e, kinds[e.given]) for e in spawned.spawns if e.chosen and e.given in kinds]
            if any(each.spawn.first.failure for each in students) or 0 < spawned.server_limit < least_limit:
                raise InputError("the change does not let every server be created")
            return (*hub.scenario.steps, *([] if least_limit else [everyone_logs_in(hub.context.run, students)]))

        edits, patch = self._hub.file_edits(change), self._hub.patch(change)
        yield Remedy(change.summary, change.cost, harm, rewrite=rewrite, file_edits=edits, patch=patch)

    def _guarantee(self, resource: str) -> int | None:
        """What each server requests, if that is the same for all."""
        pods = self.login.run.cluster.store.pods
        asked = {pods[each.pod].shape.requests.get(resource, 0) for each in self.login.created if each.pod in pods}
        return asked.pop() if len(asked) == 1 else None

    def _places(self, resource: str) -> list[FieldPath]:
        """The values that give this guarantee: the chart's own, and those of profiles, which win over it."""
        profiles, setting = ("singleuser", "profileList"), f"{resource[:3]}_guarantee"
        written: dict[FieldPath, object] = {_guarantee_keys(resource): self._hub.value(*_guarantee_keys(resource))}
        for place, profile in enumerate(listed if isinstance(listed := self._hub.value(*profiles), list) else ()):
            written[(*profiles, place, "kubespawner_override", setting)] = dig(profile, "kubespawner_override", setting)
        asked = self._guarantee(resource)
        return [keys for keys, value in written.items() if asked and _amount(resource, value) == asked]

    def _smaller_guarantee(self, resource: str, least: int) -> int | None:
        """The largest with which everyone fits on the nodes that take users, if this resource is short at all."""
        cluster, own = self.login.run.cluster, {each.pod for each in self.students}
        used = {pod.node for key, pod in cluster.store.pods.items() if key in own}
        free = []
        for node in (each for each in cluster.scheduler.nodes().nodes if each.name in used):
            others = (pod for pod in cluster.store.pods_by_node[node.name].values() if pod.key not in own)
            held = sum(
                pod.shape.requests.get(resource, 0) for pod in others if not (pod.finished or is_placeholder(pod))
            )
            free.append(node.allocatable.get(resource, 0) - held)
        unit, was = _UNITS[resource], self._guarantee(resource) or 0

        def is_too_much(amount: int) -> bool:
            return sum(each // amount for each in free) < len(self.students)

        sizes = range(-(-least // unit) * unit or unit, was, unit)
        fitting = bisect_left(sizes, True, key=is_too_much)
        return sizes[fitting - 1] if fitting and is_too_much(was) else None

    def _more_room(self) -> Iterator[Remedy]:
        """The fewest more nodes and the least more quota, whichever of them it takes."""
        limits = quotas.quotas_over(self.installed.cluster.store, self.students)
        login = self.login
        if limits:
            login = Login.of(self.installed.replay((*self.installed.steps, quotas.lifting(limits))), self.students)
        if (grown := self._grow(login, to_the_end=bool(limits))) is None:
            return
        run, models = grown
        needed = quotas.overdrawn(run.cluster.store, limits, self.students)
        if not models:
            yield from filter(None, [self._raising(needed)])
            return
        for spare in range(_SPARE_NODES + 1):
            adding = self._adding([*models, *[models[-1]] * spare])
            if not needed:
                yield adding
            elif raising := self._raising(needed):
                summary, cost = f"{adding.summary}, and {raising.summary}", f"{adding.cost}; {raising.cost}"
                yield replace(adding, summary=summary, cost=cost, edits=raising.edits)

    def _raising(self, needed: dict[tuple[Key, str], Quantity]) -> Remedy | None:
        written = {key: self._hub.context.written(key) for key, _ in needed}
        edits = tuple(
            each.edit(("spec", "hard", r), str(size)) for (k, r), size in needed.items() if (each := written[k])
        )
        said = " and ".join(f"{resource} of {name(key)} to {size}" for (key, resource), size in needed.items())
        return (
            Remedy(f"raise {said}", "the namespace may take more of the cluster", Harm.CLUSTER, edits)
            if edits
            else None
        )

    def _grow(self, login: Login, *, to_the_end: bool) -> tuple[Run, list[Obj]] | None:
        """Adds nodes like one that suits the first who waits, until nobody does. Gives the model of each.

        Once two nodes in a row have seated as many servers of the one size that is left, the others come at once.
        The run has those too only with `to_the_end`.
        """
        models, gains = list[Obj](), list[int]()
        while login.waiting:
            if login.waiting[0].pod not in login.run.cluster.store.pods or not (model := self._model(login.waiting[0])):
                return None
            left = len(login.unseated)
            is_steady = len(gains) > 1 and gains[-1] == gains[-2] and are_one_size(login.unseated)
            more = [model] * (-(-left // gains[-1]) if is_steady else 1)
            models += more
            if is_steady and not to_the_end:
                break
            login = login.after(Step("fix", _like(more, login.run)))
            gains.append(left - len(login.unseated))
            if gains[-1] <= 0:
                return None
        return login.run, models

    def _adding(self, models: list[Obj]) -> Remedy:
        counts = Counter(each["metadata"]["name"] for each in models)
        said = " and ".join(f"{plural(number, 'node')} like {model}" for model, number in counts.items())
        steps = (*self.installed.steps, Step("fix", _like(models, self.login.run)))
        return Remedy(
            f"add {said}" + ", by raising the pool's maximum" * has_pools(self._hub.context.store),
            f"the price of {plural(len(models), 'node')}",
            Harm.NEW_NODES,
            rewrite=lambda _: (*steps, everyone_logs_in(self.installed, self.students)),
        )

    def _model(self, student: Student) -> Obj | None:
        """The node on which a server of this profile starts when it is alone."""
        for group in self._study.with_result(Result.STARTS):
            if group.profile == student.spawn.profile and (run := group.example.run) and (pod := group.example.pod):
                return run.cluster.store.get(Key("Node", "", pod.node or ""))
        return None


class _ClassTrials(Trials):
    """In a trial the change comes first, and then every server is created."""

    def __init__(self, seats: MoreSeats, budget: Budget, *, wants_seats: bool) -> None:
        run = seats.login.run if wants_seats else seats.installed
        super().__init__(DiagnosisContext(run), budget)
        self._seats, self._has_nodes = seats, False
        self._everyone = {each.pod for each in seats.students} if wants_seats else set()
        self.seeds = 1 if len(seats.students) > LARGE else self.seeds

    def attempt(self, remedies: Collection[Remedy], targets: Collection[Key]) -> tuple[Verdict, Changed] | None:
        (remedy,), seats = remedies, self._seats
        if remedy.harm == Harm.NEW_NODES and self._has_nodes:
            return None
        steps = seats.installed.steps
        rewrite = remedy.rewrite or (lambda _: (*steps, everyone_logs_in(seats.installed, seats.students)))
        # A server that replicas stand for is absent, which is no harm. One that is created must still start.
        tried = super().attempt([replace(remedy, rewrite=rewrite, victims=frozenset(self._everyone))], self._everyone)
        if tried is None or not tried[0].holds:
            return None
        self._has_nodes |= remedy.harm == Harm.NEW_NODES
        return tried


def _amount(resource: str, written: object) -> int | None:
    """As KubeSpawner reads it: cores, or bytes with a suffix that is a power of 1,024."""
    if not (found := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)([KMGT]?)", str(written))):
        return None
    unit = 1000 if resource == "cpu" else 1024 ** " KMGT".index(found[2] or " ")
    return int(Decimal(found[1]) * unit)


def _guarantee_keys(resource: str) -> tuple[str, ...]:
    return "singleuser", resource, "guarantee"


def _like(models: list[Obj], run: Run) -> tuple[Document, ...]:
    """A new node for each model."""
    nodes, numbers = [], count(1)
    for model in models:
        names = (f"{model['metadata']['name'][:45]}-new-{number}" for number in numbers)
        new = next(each for each in names if not run.cluster.store.get(Key("Node", "", each)))
        sizes = dig(model, "status", "allocatable") or dig(model, "status", "capacity")
        node = {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": new, "labels": {**labels_of(model), HOSTNAME: new}},
            "spec": {"taints": dig(model, "spec", "taints") or []},
            "status": {"allocatable": sizes, "capacity": sizes},
        }
        nodes.append(Document(node))
    return tuple(nodes)
