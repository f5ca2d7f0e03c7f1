"""Runs the engine through the choices that a lab made, and lists where the two part.

Kubernetes breaks ties by chance and handles events in no fixed order, so equal inputs need not give equal results. The
engine is therefore told which pod goes next and where, but never that it may: each placement must pass its own filters
and, in a step where no pod leaves, score as it did. Once the lab's moves are used up, the engine is free to make more.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from podpath.diagnose.rows import plain_report
from podpath.engine.controllers.controller import World
from podpath.engine.controllers.daemon_set import pinned_node
from podpath.engine.controllers.manager import Manager
from podpath.engine.controllers.pod_maker import LOOPING
from podpath.engine.loop.cluster import Cluster
from podpath.engine.loop.simulation import starting_cluster
from podpath.engine.nodes.table import Ints
from podpath.engine.scheduler.attempt import Attempt
from podpath.engine.scheduler.chooser import Chooser
from podpath.engine.scheduler.plugin import Context
from podpath.engine.scheduler.scheduler import MAX_FUTILE_PREEMPTIONS, PREEMPTED, Scheduler, preempts_in_vain
from podpath.engine.state.pod import Pod, Shape, changed
from podpath.engine.state.reason import Reason
from podpath.engine.state.scenario import Scenario, Step
from podpath.engine.volumes.claims import CLAIM
from podpath.engine.workloads import workload_of
from podpath.kube.objects import Key
from podpath.lab.compare import anonymous, differences
from podpath.lab.differential.dump import resumed
from podpath.lab.differential.trace import Move, StepTrace, identity, with_revisions
from podpath.report import Report


class Mismatch(NamedTuple):
    """The first step after which the engine and the lab disagree."""

    step: int
    details: tuple[str, ...]


def follow(scenario: Scenario, traces: list[StepTrace]) -> Mismatch | None:
    """From the start, and then once more from the lab's dump, which must be at rest as it is loaded."""
    found = _follow(scenario, traces)
    if isinstance(found, Mismatch):
        return found
    for number, seen in enumerate(traces[:found]):
        if seen.dump:
            later = resumed(scenario, number + 1, seen.dump)
            rest = [StepTrace((), (), True, seen.report, seniority=seen.seniority), *traces[number + 1 : found]]
            rest = [each._replace(report=_since(seen.report, each.report)) for each in rest]
            again = _follow(replace(later, steps=(Step("dump", ()), *later.steps)), rest)
            if isinstance(again, Mismatch):
                return Mismatch(number + again.step, (f"from the dump after step {number + 1}:", *again.details))
    return None


def _since(before: Report, report: Report) -> Report:
    """A dump does not show past refusals and victims."""
    preempted = report.preempted[len(before.preempted) :]
    return replace(report, refused=report.refused[len(before.refused) :], preempted=preempted)


def _follow(scenario: Scenario, traces: list[StepTrace]) -> Mismatch | int:
    """Without a mismatch, the number of steps that could be compared."""
    cluster = starting_cluster(scenario)
    store = cluster.store
    scheduler = _Follower(store)
    vars(scheduler).update(vars(cluster.scheduler))
    cluster.scheduler = scheduler
    manager = cluster.manager = _ClaimsInTurn(cluster.manager.controllers)
    for number, (step, seen) in enumerate(zip(scenario.steps, traces, strict=False)):
        script, manager.served = scheduler.start(seen), seen.served
        cluster.run(step)
        while script.loosen():
            cluster.settle()
        if _both_loop(cluster, seen):
            return number
        if seen.endless:
            return Mismatch(number, ("Kubernetes never came to rest; podpath would",))
        labels = {(key.namespace, key.name): pod.shape.labels for key, pod in store.pods.items()}
        reports = with_revisions(plain_report(cluster), labels), seen.report
        found = differences(*(each if seen.retried else _without_messages(each) for each in reports), placement=True)
        if details := (*script.faults(), *map(str, found)):
            return Mismatch(number, details)
        _start_in_order(cluster, seen.seniority)
    return len(traces)


def _both_loop(cluster: Cluster, seen: StepTrace) -> bool:
    """The engine stops what would repeat for ever. A lab goes on until chance ends it, so nothing later compares."""
    store, preemptions = cluster.store, Counter(move.pod for move in seen.moves if move.preempts)
    stopped = [_who(pod) for pod in store.pods.values() if not pod.node and preempts_in_vain(store, pod)]
    if seen.endless:
        return bool(stopped or store.read(LOOPING))
    return any(preemptions[each] > MAX_FUTILE_PREEMPTIONS for each in stopped)


def _start_in_order(cluster: Cluster, seniority: tuple[Move, ...]) -> None:
    """Kubelets race each other, so the pods trade their times of starting until they stand as in the lab."""
    twins: dict[Move, list[Pod]] = {}
    for pod in sorted(cluster.store.pods.values(), key=lambda each: each.started):
        twins.setdefault(Move(_who(pod), pod.node or ""), []).append(pod)
    pods = [twins[move].pop(0) for move in seniority if twins.get(move)]
    for pod, started in zip(pods, sorted(each.started for each in pods), strict=True):
        cluster.store.put_pod(changed(pod, started=started))
    cluster.notify()


def _without_messages(report: Report) -> Report:
    """A pending pod's message dates from its last attempt, which comes at another moment on each side."""
    pods = (replace(row, reason=None, message=None) if row.fate == "Unschedulable" else row for row in report.pods)
    return replace(report, pods=tuple(pods))


def _who(pod: Pod) -> str:
    return identity(pod.key.namespace, pod.key.name, pod.shape.labels)


def _behind_best(scores: Iterable[tuple[str, int]]) -> dict[str, int]:
    """The engine leaves out what all nodes score alike, so only the gaps compare."""
    by_node = dict(sorted(scores))
    return {node: score - max(by_node.values()) for node, score in by_node.items()}


@dataclass
class _Script:
    """What is left of the lab's moves in one step."""

    seen: StepTrace
    coming: list[Move]
    removed: list[Move]
    passed_over: list[Move] = field(default_factory=list)
    """Moves that the engine could not make in their turn, as for a pod that lived only for a moment in the lab."""
    refused: set[Move] = field(default_factory=set)
    outscored: list[str] = field(default_factory=list)
    hesitates: bool = False
    """The next move is possible, but other nodes are feasible than were in the lab. It waits for the engine to rest."""
    insists: bool = False
    free: bool = False

    def open_to(self, pod: Pod) -> list[Move]:
        return [move for move in (*self.passed_over, *self.coming[:1]) if move.pod == _who(pod)]

    def make(self, move: Move) -> None:
        (self.passed_over if move in self.passed_over else self.coming).remove(move)
        self.refused.discard(move)
        self.hesitates = self.insists = False

    def loosen(self) -> bool:
        """Called when the engine is at rest. Returns whether that gave it more to try."""
        if self.hesitates and not self.insists:
            self.insists = True
            return True
        if self.coming:
            self.passed_over.append(self.coming.pop(0))
            return True
        was_bound, self.free = not self.free, True
        return was_bound

    def faults(self) -> list[str]:
        unmade = [move for move in self.passed_over if move in self.refused]
        return self.outscored + [f"Kubernetes put {move.pod} on {move.node}; podpath would not" for move in unmade]


class _ScriptedChooser(Chooser, frozen=True, kw_only=True):
    script: _Script

    def place(self, context: Context, pod: Pod, rows: Ints, scores: Ints) -> int:
        script, names = self.script, [context.table.names[row] for row in rows]
        moves = [move for move in script.open_to(pod) if not move.preempts]
        move = next((move for move in moves if move.node in names), None)
        if move is None:
            if script.free:
                return super().place(context, pod, rows, scores)
            raise _NotNow
        feasible = set(dict(move.scores)) or ({move.node} if pod.shape.claim_volumes else set(names))
        if set(names) != feasible and not (script.insists or script.free):
            script.hesitates = True  # the lab may have chosen once more nodes had joined, or a volume was made
            raise _NotNow
        ours, theirs = _behind_best(zip(names, scores.tolist(), strict=True)), _behind_best(move.scores)
        comparable = not (script.seen.removed or script.seen.undone or script.passed_over)
        if comparable and (ours[move.node] or (theirs and ours != theirs)):
            said = f"Kubernetes put {move.pod} on {move.node} by {theirs}; podpath's scores are {ours}"
            script.outscored.append(said)
        script.make(move)
        return int(rows[names.index(move.node)])

    def sample(self, context: Context, pod: Pod, rows: Ints, size: int) -> Ints:
        """The nodes that the lab scored, if they are all feasible and as many as the engine would take."""
        for move in self.script.open_to(pod) if len(rows) > size else ():
            scored = rows[context.table.named(dict(move.scores))[rows]]
            if len(scored) == len(move.scores) == size:
                return scored
        return rows

    def break_tie(self, context: Context, pod: Pod, rows: Ints) -> int:
        cleared = [move.node for move in self.script.open_to(pod) if move.preempts]
        same = rows[context.table.named(cleared)[rows]]
        return super().break_tie(context, pod, same if len(same) else rows)

    def first_error(self, context: Context, pod: Pod, errors: list[Reason]) -> Reason:
        """The lab's, if the engine finds it on any node. Replicas may each have met another."""
        store, workload = context.store, f"{workload_of(context.store, pod)}"
        theirs = [
            anonymous(row.message or "")
            for row in self.script.seen.report.pods
            if row.reason == "SchedulerError" and re.split(r"[@\[]", row.workload)[0] == workload
        ]
        waiting = [each.key for each in store.pods_by_owner[pod.owner or pod.key].values() if not each.node]
        turn = waiting.index(pod.key) if pod.key in waiting else 0
        wanted = theirs[turn % len(theirs)] if theirs else None
        return next((each for each in errors if anonymous(each.message) == wanted), errors[0])

    def daemon_order(self, daemon_set: Key, nodes: list[str]) -> list[str]:
        app = f"{daemon_set.namespace}/{daemon_set.name}@"
        order = [move.node for move in self.script.seen.daemons if move.pod.startswith(app)]
        return sorted(nodes, key=lambda node: order.index(node) if node in order else len(order))

    def next_to_update(self, pods: list[Pod], count: int) -> list[Pod]:
        """In the order in which the lab gave the nodes new pods or, failing that, took their old ones."""
        app = _who(pods[0]).partition("@")[0] if pods else None
        seen = self.script.seen
        order = [move.node for move in (*seen.daemons, *seen.removed) if move.pod.partition("@")[0] == app]
        return sorted(pods, key=lambda pod: order.index(pod.node) if pod.node in order else len(order))[:count]

    def surplus(self, pods: list[Pod], count: int, worth: Callable[[Pod], tuple[int, ...]]) -> list[Pod]:
        """While other pods come and go, a pod's worth depends on the moment, so the lab's choice comes first."""
        seen = self.script.seen
        left, turns = dict(enumerate(self.script.removed)), {}
        for pod in super().surplus(pods, len(pods), worth):
            if (
                turn := next((n for n, move in left.items() if move == Move(_who(pod), pod.node or "")), None)
            ) is not None:
                del left[turn]
                turns[pod.key] = turn
        still = not seen.moves and len({move.pod for move in seen.removed}) == 1
        last = len(self.script.removed)
        chosen = super().surplus(pods, count, lambda pod: (*(worth(pod) if still else ()), turns.get(pod.key, last)))
        for pod in chosen:
            if pod.key in turns:
                self.script.removed.remove(Move(_who(pod), pod.node or ""))
        return chosen


class _ClaimsInTurn(Manager):
    """Claims that wait together race for a volume. Those that got one in the lab are looked at first."""

    served: tuple[Key, ...] = ()

    def reconcile_next(self, world: World) -> None:
        controller, key = next(iter(self._work))
        for claim in reversed(self.served) if key.kind == CLAIM else ():
            if (controller, claim) in self._work:
                self._work.move_to_end((controller, claim), last=False)
        super().reconcile_next(world)


class _NotNow(Exception):
    """The pod's turn has not come."""


class _Follower(Scheduler):
    def start(self, seen: StepTrace) -> _Script:
        self.script = _Script(seen, list(seen.moves), list(seen.removed))
        self.chooser = _ScriptedChooser(script=self.script)
        return self.script

    def schedule(self, pod: Pod, add_node: Callable[[Pod], bool]) -> None:
        script = self.script
        before = len(script.coming) + len(script.passed_over)
        script.refused.update(move for move in script.open_to(pod) if not move.preempts)
        try:
            super().schedule(pod, add_node)
        except _NotNow:
            self.queue.park(pod)
        if len(script.coming) + len(script.passed_over) != before:
            self.retry_all()

    def _bind_daemon(self, pod: Pod) -> bool:
        """This shortcut asks no chooser, so it is taken only in the pod's turn."""
        move = Move(_who(pod), pinned_node(pod.shape.spec) or "")
        if is_bound := move in self.script.open_to(pod) and super()._bind_daemon(pod):
            self.script.make(move)
        return is_bound

    def bind_replicas(self, shape: Shape) -> None:
        """Each replica waits for its turn."""

    def find_node(self, attempt: Attempt, pod: Pod) -> int | None:
        """A node that was promised to the pod goes through the chooser too."""
        return super().find_node(attempt, changed(pod, nominated=None))

    def fail(self, attempt: Attempt, pod: Pod) -> None:
        move = next((move for move in self.script.open_to(pod) if move.preempts), None)
        if not (move or self.script.free):
            raise _NotNow
        victims = len(self.store.read(PREEMPTED))
        super().fail(attempt, pod)
        renominated = self.store.pods[pod.key].nominated not in (None, pod.nominated)
        if move and (renominated or len(self.store.read(PREEMPTED)) > victims):
            self.script.make(move)
