"""Trying a remedy: the run again with the change, and a verdict on what came of it."""

from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from msgspec import Struct, structs

from podpath.diagnose.cause import Remedy
from podpath.diagnose.context import DiagnosisContext, is_placeholder
from podpath.diagnose.cores import cores_for, results_of
from podpath.engine.loop.cluster import COMPLETED
from podpath.engine.loop.simulation import Run
from podpath.engine.scheduler.scheduler import PREEMPTED
from podpath.engine.state.scenario import Step
from podpath.errors import InputError
from podpath.kube.document import Document, Edit
from podpath.kube.objects import Key, Obj, dig, with_value
from podpath.sources import hooks, order

SEEDS = 5
_LEAST_BUDGET, _MOST_BUDGET = 60_000, 400_000
_RUNS_IN_BUDGET = 8
_COST_OF_A_CHANGE = 30
_COST_OF_A_VICTIM = 40
"""A preemption is tried on a hundred nodes, and wakes every waiting workload."""
_SUPPLIES = ("Node", "PersistentVolume")
"""These are added last, for the pods that wait, so that they move nothing else."""


class Budget(Struct):
    """Bounds the work of diagnosis without a clock, so that the same input always gives the same report."""

    left: int
    """In units of about what one pod's trip through the scheduler takes."""
    before_replay: Callable[[], None] = lambda: None
    """It may raise, to cancel the diagnosis."""

    @classmethod
    def for_run(cls, run: Run) -> "Budget":
        """Enough for a few fixes of a large run, and none for one so large that a single fix would take minutes."""
        cost = cost_of_run(run)
        return cls(0 if cost * SEEDS > _MOST_BUDGET else min(max(_LEAST_BUDGET, _RUNS_IN_BUDGET * cost), _MOST_BUDGET))

    def replay(self, run: Run, steps: tuple[Step, ...], seed: int | None = None) -> Run:
        self.before_replay()
        again = run.replay(steps, seed, trial=True)
        kept = set(map(id, run.states))
        fresh = [index for index, state in enumerate(again.states) if id(state) not in kept]
        self.left -= sum(_cost_of(again, index - 1) for index in fresh)
        return again


def cost_of_run(run: Run) -> int:
    return sum(_cost_of(run, step) for step in range(len(run.steps))) or len(run.cluster.store.pods) // 30 + 10


def _cost_of(run: Run, step: int) -> int:
    before, after = run.states[step].store, run.states[step + 1].store
    waiting = run.states[step + 1].scheduler.queue.waiting_shapes
    evicting = _COST_OF_A_VICTIM * (len(after.read(PREEMPTED)) - len(before.read(PREEMPTED)))
    return (
        after.time
        - before.time
        + evicting
        + 8 * len(run.steps[step].documents)
        + len(after.pods) // 30
        + 10 * waiting
        + 10
    )


class Changed(NamedTuple):
    steps: tuple[Step, ...]
    originals: dict[Document, Document]
    """For each edited document, the one that it was made from."""


class Verdict(NamedTuple):
    uncured: set[Key]
    harmed: set[Key]
    """Workloads that ran and no longer do, other than the victims that the remedy names."""
    evicted: set[Key]
    """Placeholders that lost pods, which is what they are for."""
    context: DiagnosisContext

    @property
    def holds(self) -> bool:
        return not self.uncured and not self.harmed


class _Outcome(NamedTuple):
    """One seed's verdict, in a form that another process can send."""

    seed: int
    uncured: set[Key]
    harmed: set[Key]
    evicted: set[Key]
    cost: int
    had_choices: bool


def changed_steps(steps: tuple[Step, ...], remedies: Iterable[Remedy]) -> Changed:
    """Documents of the steps are edited where they stand. What exists already is patched ahead of them.

    Every change comes before an outage, since it is to prepare for one.
    """
    edited: dict[Document, Document] = {}
    added: list[Document] = []
    deleted: list[Document] = []
    for remedy in remedies:
        for document, path, value in remedy.edits:
            edited[document] = edited.get(document, document).edited(path, value)
        added += remedy.added
        deleted += remedy.deleted
        steps = remedy.rewrite(steps) if remedy.rewrite else steps
    in_steps = {document for step in steps for document in step.documents}
    patches = tuple(Document(as_patch(old.obj, new.obj)) for old, new in edited.items() if old not in in_steps)
    middle = (
        step
        if edited.keys().isdisjoint(step.documents)
        else replace(step, documents=tuple(edited.get(d, d) for d in step.documents))
        for step in steps
    )
    supplies = tuple(each for each in added if each.obj["kind"] in _SUPPLIES)
    before = [Step("fix", tuple(each for each in added if each not in supplies)), Step("fix", patches, patch=True)]
    after = [Step("fix", tuple(deleted), delete=True, missing_ok=True), Step("fix", supplies)]
    steps = _in_new_order(tuple(middle), edited)
    outage = next((index for index, step in enumerate(steps) if step.outage), len(steps))
    ahead = _with_setup(steps[:outage], [step for step in before if step.documents])
    return Changed(
        (*ahead, *(step for step in after if step.documents), *steps[outage:]),
        {new: old for old, new in edited.items()},
    )


def judge(
    before: DiagnosisContext, after: DiagnosisContext, targets: Collection[Key], victims: Collection[Key] = ()
) -> Verdict:
    ended = {key for key in after.store.read(COMPLETED) if key not in after.pods_by_workload}
    emptied = {key for key in targets if key in before.pods_by_workload and not after.running[key]} - {*victims, *ended}
    fewer = {key for key, count in before.running.items() if after.running[key] < count and key not in targets} - ended
    evicted = {key for key in fewer if is_placeholder(before.pods_by_workload[key][0])}
    harmed = (fewer - evicted | after.troubled - before.troubled) - {*victims, *targets}
    return Verdict(after.troubled.intersection(targets) | emptied, harmed, evicted, after)


class Trials:
    """Replays one run with remedies."""

    seeds = SEEDS

    def __init__(self, context: DiagnosisContext, budget: Budget) -> None:
        self.context = context
        self.budget = budget

    def attempt(self, remedies: Collection[Remedy], targets: Collection[Key]) -> tuple[Verdict, Changed] | None:
        """The verdict under the first seed that finds fault, or else the last. None if the change is no valid input."""
        victims, first = {key for remedy in remedies for key in remedy.victims}, self.context.store.settings.seed
        seeds, uncured = range(first, first + self.seeds), set[Key]()
        size = sum(len(remedy.edits) + len(remedy.added) for remedy in remedies)
        cores = cores_for(self.context.store.settings, cost_of_run(self.context.run) + _COST_OF_A_CHANGE * size)

        @lru_cache(maxsize=1)
        def under(seed: int) -> tuple[_Outcome, DiagnosisContext]:
            return self._under(seed, changed.steps, targets, victims)

        try:
            changed = changed_steps(self.context.run.steps, remedies)
            # Most remedies that fail do so under the first seed, so the others wait for it.
            with closing(results_of(lambda seed: under(seed)[0], seeds[1:], cores)) as others:
                for outcome in chain([under(first)[0]], others):
                    self.budget.left -= outcome.cost
                    uncured |= outcome.uncured
                    if outcome.harmed or uncured >= set(targets) or not outcome.had_choices:
                        break
        except InputError:
            return None
        return Verdict(uncured, outcome.harmed, outcome.evicted, under(outcome.seed)[1]), changed

    def _under(
        self, seed: int, steps: tuple[Step, ...], targets: Collection[Key], victims: Collection[Key]
    ) -> tuple[_Outcome, DiagnosisContext]:
        run, meter = self.context.run, structs.replace(self.budget, left=0)
        after = DiagnosisContext(meter.replay(run, steps, seed))
        verdict = judge(self.context, after, targets, victims)
        if verdict.harmed and seed != self.context.store.settings.seed:
            # The unchanged run under the same luck tells a remedy's harm from chance.
            unchanged = meter.replay(run, tuple(s if s in steps else replace(s) for s in run.steps), seed)
            verdict = judge(DiagnosisContext(unchanged), after, targets, victims)
        return _Outcome(seed, *verdict[:3], -meter.left, _had_choices(run, after.run)), after


def as_patch(old: Obj, new: Obj) -> Obj:
    """The JSON merge patch from one object to the other, with enough of it to name the object."""
    identity = {field: value for field in ("name", "namespace") if (value := dig(old, "metadata", field))}
    patch = _difference(old, new)
    return {
        "apiVersion": old["apiVersion"],
        "kind": old["kind"],
        **patch,
        "metadata": patch.get("metadata", {}) | identity,
    }


def edited_object(document: Document, edits: Iterable[Edit]) -> Obj:
    obj = document.obj
    for edit in edits:
        obj = with_value(obj, edit.path, edit.value) if edit.document is document else obj
    return obj


def _difference(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {
        field: _difference(old.get(field), new.get(field)) for field in old | new if old.get(field) != new.get(field)
    }


def _in_new_order(steps: tuple[Step, ...], edited: dict[Document, Document]) -> tuple[Step, ...]:
    """An edit of a hook's or a wave's annotation moves the object to another step."""
    moved = {new for old, new in edited.items() if hooks.place_in_order(old) != hooks.place_in_order(new)}
    for deploy in dict.fromkeys(step.deploy for step in steps if step.deploy and not moved.isdisjoint(step.documents)):
        steps = order.reordered(steps, deploy, order.applied_by(steps, deploy))
    return steps


def _with_setup(steps: tuple[Step, ...], setup: list[Step]) -> tuple[Step, ...]:
    """Set-up goes ahead of the last step that applies anything, when the namespaces that it needs mostly exist."""
    last = max((index for index, step in enumerate(steps) if not step.delete and not step.patch), default=0)
    return (*steps[:last], *setup, *steps[last:])


def _had_choices(run: Run, again: Run) -> bool:
    """Whether another seed could end differently."""
    shared = next(state for state in reversed(again.states) if any(state is old for old in run.states))
    return again.cluster.scheduler.choices > shared.scheduler.choices
