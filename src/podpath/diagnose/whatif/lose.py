"""`what-if lose`: nodes or zones vanish, with no drain and no regard for budgets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from podpath.diagnose import causes
from podpath.diagnose.cause import Cause, address
from podpath.diagnose.causes import unknowns
from podpath.diagnose.context import DiagnosisContext, is_placeholder
from podpath.diagnose.cores import cores_for, results_of
from podpath.diagnose.whatif import harm, targets
from podpath.diagnose.whatif.moves import Move, moves_answer, moves_in, stranded
from podpath.diagnose.whatif.outcome import after, assumed_owners, report_of, usual_causes
from podpath.engine.loop.outage import ASSUMED_OWNERS
from podpath.engine.loop.simulation import Run
from podpath.engine.nodes.table import ZONE
from podpath.engine.pools.sources import ADDED
from podpath.engine.state.reason import Doubt
from podpath.engine.state.scenario import Progress, Step
from podpath.engine.workloads import doubts_about
from podpath.errors import InputError
from podpath.kube.objects import Key
from podpath.report import Answer, Report
from podpath.words import plural, some_of

_MOST_EXPLAINED = 20
"""Each finding keeps the cluster in which it shows, and its fixes are tried there."""
_MOST_WORK = 5000
"""Findings times pods. Past it, trying fixes for all would take longer than the survey."""
_COST_OF_A_MOVE = 10
_ONCE_DELETED = (
    "a lost node is taken to be deleted; while its Node object stays, a StatefulSet does not replace the pods on it"
)

_Row = tuple[str, int, int, int, int, str | None]


def lose(run: Run, names: Sequence[str], progress: Progress | None = None) -> Report:
    nodes, zones = _meant(run, names)
    lost = dict.fromkeys([*nodes, *(node for zone in zones for node in targets.all_zones(run)[zone])])
    context = after(run, replace(targets.outage("loss", lost), lost_zones=tuple(zones)))
    moves = moves_in(context)
    what = some_of([*nodes, *(f"zone {zone}" for zone in zones)])
    found = usual_causes(run, context, stranded(moves))
    found += (*harm.not_replaced(context, drained=False), *harm.lost_data(context, drained=False))
    notices = [_ONCE_DELETED] * _has_stateful_pods(moves)
    return report_of(run, context, found, moves_answer(f"Without {what}", moves), progress, notices)


def lose_each(run: Run, unit: str, progress: Progress | None = None) -> Report:
    """`unit` is `node` or `zone`. Each is lost on its own. The report's pods are the cluster's with nothing lost."""
    steps, survey = _single_losses(run, unit), _Survey(DiagnosisContext(run))
    without = lru_cache(maxsize=1)(lambda name: after(run, steps[name], trial=True))
    cores = cores_for(run.cluster.store.settings, len(run.cluster.store.pods) * _COST_OF_A_MOVE)
    with closing(results_of(lambda name: _loss(name, survey.before, without(name)), list(steps), cores)) as losses:
        for done, loss in enumerate(losses):
            if progress:
                progress(f"Losing each {unit}", done, len(steps))
            survey.add(loss, without)
    rows = sorted(survey.rows, key=lambda row: (row[5] is None, -row[3]))
    harmful = sum(row[5] is not None for row in rows)
    title = f"Everything comes back after the loss of any one of {plural(len(rows), unit)}"
    if harmful:
        title = f"Something does not come back after the loss of {harmful:,} of {plural(len(rows), unit)}"
    answer = Answer("losses", title, (unit, "pods", "back", "not back", "new nodes", "workloads"), tuple(rows))
    return report_of(
        run, survey.before, [*survey.causes(), *causes.merged(survey.unsure)], answer, progress, survey.notices()
    )


class _Loss(NamedTuple):
    row: _Row
    hurt: list[Key]
    assumed_owners: dict[Key, bool]
    doubts: set[Doubt]
    stateful: bool


def _loss(name: str, before: DiagnosisContext, context: DiagnosisContext) -> _Loss:
    store, start, moves = context.store, before.store.time, moves_in(context)
    down = [move for move in moves if move.to is None]
    gone = [cause.workload for cause in harm.not_replaced(context, drained=False)]
    short = [move.workload for move in down if not is_placeholder(move.pod)]
    hurt = list(dict.fromkeys([*short, *sorted(context.troubled - before.troubled), *gone]))
    new_nodes = len(store.read(ADDED)) - len(before.store.read(ADDED))
    row = (name, len(moves), len(moves) - len(down), len(down), new_nodes, some_of(list(map(address, hurt))) or None)
    doubts = {doubt for pod in store.pods_since(start) for doubt in doubts_about(store, pod)}
    return _Loss(row, hurt, dict(store.read(ASSUMED_OWNERS)), doubts, _has_stateful_pods(moves))


@dataclass
class _Survey:
    before: DiagnosisContext
    rows: list[_Row] = field(default_factory=list)
    explained: list[Cause] = field(default_factory=list)
    hurt_by: dict[Key, list[str]] = field(default_factory=dict)
    owners: dict[Key, bool] = field(default_factory=dict)
    doubts: set[Doubt] = field(default_factory=set)
    unsure: list[Cause] = field(default_factory=list)
    stateful: bool = False

    def add(self, loss: _Loss, without: Callable[[str], DiagnosisContext]) -> None:
        """The cluster after the loss is asked for only if there is something new to explain."""
        name = loss.row[0]
        self.rows.append(loss.row)
        if (fresh := frozenset(loss.hurt).difference(self.hurt_by)) and len(self.explained) < _MOST_EXPLAINED:
            context = without(name)
            found = (*causes.failures(context, fresh), *harm.not_replaced(context, drained=False))
            self.explained += (replace(cause, run=context.run) for cause in found if cause.workload in fresh)
        for key in loss.hurt:
            self.hurt_by.setdefault(key, []).append(name)
        self.owners.update(loss.assumed_owners)
        self.stateful |= loss.stateful
        if not loss.doubts <= self.doubts:
            self.doubts |= loss.doubts
            self.unsure += unknowns.find_doubts(without(name))

    def causes(self) -> Iterator[Cause]:
        for position, cause in enumerate(self.explained):
            first, *others = self.hurt_by[cause.workload]
            notes = [f"It is also short of pods without {some_of(others, 3, ' or ')}."] * bool(others)
            if position * len(self.before.store.pods) >= _MOST_WORK and not all(r.is_advice for r in cause.remedies):
                cause = replace(cause, remedies=())
                notes.append(f"`podpath what-if lose {first}` tries fixes.")
            yield replace(cause, summary=f"without {first}, {cause.summary}", notes=(*cause.notes, *notes))

    def notices(self) -> Iterator[str]:
        if unexplained := self.hurt_by.keys() - {key for cause in self.explained for key in cause.workloads}:
            more = plural(len(unexplained), "workload")
            yield f"the table has {more} with no finding here; `podpath what-if lose NAME` explains one loss in full"
        yield from assumed_owners(self.owners)
        yield from [_ONCE_DELETED] * self.stateful


def _single_losses(run: Run, unit: str) -> dict[str, Step]:
    if unit == "node":
        return {name: targets.outage("loss", [name]) for name in targets.all_nodes(run)}
    if not (zones := targets.all_zones(run)):
        raise InputError(f"no node has the label {ZONE}, so there are no zones to lose")
    return {zone: replace(targets.outage("loss", nodes), lost_zones=(zone,)) for zone, nodes in zones.items()}


def _meant(run: Run, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The nodes and the zones. A name that both have is the node's, unless it is written as zone/NAME."""
    known = {"node": targets.all_nodes(run), "zone": list(targets.all_zones(run))}
    found: dict[str, list[str]] = {"node": [], "zone": []}
    for written in dict.fromkeys(names):
        prefix, _, name = written.rpartition("/")
        units = [unit for unit in known if prefix.removesuffix("s") in ("", unit)]
        unit = next((each for each in units if name in known[each]), None)
        if unit is None:
            raise targets.not_found(" or ".join(units), name, [each for unit in units for each in known[unit]])
        found[unit].append(name)
    return found["node"], found["zone"]


def _has_stateful_pods(moves: list[Move]) -> bool:
    return any(move.workload.kind == "StatefulSet" and move.to for move in moves)
