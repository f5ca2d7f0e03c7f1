"""The scheduling cycle: take the next pod, filter, score, and bind it, preempt for it, or say why not."""

import copy
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec import structs

from podpath.engine.devices import claims as device_claims
from podpath.engine.devices.extended import uses_devices
from podpath.engine.nodes.occupancy import Occupancy, occupant
from podpath.engine.nodes.table import Ints, NodeTable, differs_only_in_cordon
from podpath.engine.nodes.topology_labels import bound_shape, copies_labels
from podpath.engine.scheduler import messages
from podpath.engine.scheduler.attempt import Attempt
from podpath.engine.scheduler.chooser import Chooser
from podpath.engine.scheduler.plugin import Context, ScoringFailed, Unschedulable
from podpath.engine.scheduler.preemption import Candidate, preempt
from podpath.engine.scheduler.profile import DEFAULT_PROFILE, profile_for
from podpath.engine.scheduler.siblings import differ_only_in_identity, without_pin
from podpath.engine.scheduler.waiting import Queue
from podpath.engine.state.disruption import Budgets
from podpath.engine.state.index import Index
from podpath.engine.state.pod import Blocker, Pod, Shape, changed
from podpath.engine.state.reason import Reason
from podpath.engine.state.removal import remove_pod
from podpath.engine.state.store import Change, Store, Table
from podpath.kube.objects import Key

_GATED = Blocker("SchedulingGated", Reason("gated", messages.GATED, ("spec", "schedulingGates")))
_NEVER_TRIED = Blocker(None, Reason("no-scheduler", "", ("spec", "schedulerName")))
_NO_NODES = Blocker("Unschedulable", Reason("no-nodes", messages.NO_NODES))
_STORAGE_KINDS = frozenset({"PersistentVolume", "StorageClass", "CSINode", "CSIDriver", "CSIStorageCapacity"})
_FIXED_SELECTORS = frozenset({"Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job"})
"""The scheduler reads only their selectors, which no update can change."""
MAX_FUTILE_PREEMPTIONS = 10
"""A preemption that does not help repeats for ever if the victim is replaced. We stop after this many."""


class RejectedOutright(Reason, frozen=True, kw_only=True):
    """A plugin refused the pod before any node was looked at."""

    reason: Reason


class Eviction(NamedTuple):
    victim: Pod
    by: Pod


PREEMPTED: Table[int, Eviction] = Table("the scheduler's victims, by their time of creation")
_PREEMPTIONS: Table[int, int] = Table("how often each pod has preempted")


def preempts_in_vain(store: Store, pod: Pod) -> bool:
    return store.read(_PREEMPTIONS).get(pod.created, 0) >= MAX_FUTILE_PREEMPTIONS


class Scheduler:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.chooser = Chooser(store.settings.seed)
        self.occupancy = Occupancy()
        self.queue = Queue()
        self.choices = 0
        """How often more than one node could have served. While it stands still, the chooser's seed has no effect."""
        self._latest_victims: set[Key] = set()
        """Since the controllers last ran. The scheduler outruns them, so these have used up no disruption budget."""
        self._held_back: dict[Key, bool] = {}
        """Pods that need more victims than they took, and whether the controllers have run since."""
        self._nominated: Index[str, Key, Pod] = Index()
        self._attempt: Attempt | None = None
        self._last_failure: tuple[Shape, Blocker] | None = None
        """Spares a pod's replicas the same work, until anything changes."""

    def fork(self, store: Store) -> "Scheduler":
        other = copy.copy(self)
        other.store, other.occupancy, other.queue = store, self.occupancy.fork(), self.queue.fork()
        other._nominated, other._attempt = self._nominated.fork(), None
        other._latest_victims, other._held_back = self._latest_victims.copy(), self._held_back.copy()
        return other

    def retry_all(self) -> None:
        self._attempt = self._last_failure = None
        self.queue.wake()

    def controllers_ran(self) -> None:
        self._latest_victims.clear()
        if self._held_back:
            pods = self.store.pods
            held = {key: ran for key, ran in self._held_back.items() if key in pods and pods[key].nominated}
            self.queue.wake_pods(pods[key] for key, ran in held.items() if not ran)
            self._held_back = dict.fromkeys(held, True)

    def object_changed(self, change: Change) -> None:
        if change.key.kind in _FIXED_SELECTORS and change.old and change.new:
            return
        self._attempt = self._last_failure = None
        if change.key.kind in ("Node", "Namespace"):
            if change.key.kind == "Node" and change.new and not differs_only_in_cordon(change.old, change.new):
                self.queue.unshelve()
            self.queue.wake()
        elif change.key.kind == "PersistentVolumeClaim":
            self.queue.wake_pods(self.store.pods_by_claim[change.key].values())
        elif change.key.kind in _STORAGE_KINDS:
            self.queue.wake(lambda shape: shape.claim_volumes)
        elif change.key.kind in device_claims.KINDS:
            self.queue.wake(lambda shape: uses_devices(self.store, shape))

    def pod_changed(self, old: Pod | None, new: Pod | None) -> None:
        if (old and old.nominated) or (new and new.nominated):
            self._follow_nomination(old, new)
        if (old and old.node) or (new and new.node):
            self._follow_placement(occupant(old), occupant(new))
        elif new and (old is None or old.shape is not new.shape):
            self.queue.add(new)

    def nodes(self) -> NodeTable:
        self.occupancy.follow_nodes(self.store)
        return self.occupancy.table

    def context(self, pod: Pod) -> Context:
        self.nodes()
        return Context(self.store, self.occupancy, profile_for(self.store, pod.shape.spec) or DEFAULT_PROFILE, pod)

    def can_place(self, pod: Pod) -> bool:
        """Whether some node would take the pod as things stand."""
        try:
            attempt = Attempt(self.context(pod))
        except Unschedulable:
            return False
        return bool(len(attempt.feasible_rows())) and not attempt.errors()

    def schedule(self, pod: Pod, add_node: Callable[[Pod], bool]) -> None:
        """One cycle. The store's changes must have been passed on before it. `add_node` is asked if no node fits."""
        if self._last_failure and self._last_failure[0] is pod.shape and not pod.nominated:
            self._park(pod, self._last_failure[1])
            return
        if self._bind_daemon(pod):
            return
        attempt = self._attempt_for(pod)
        if isinstance(attempt, Blocker):
            self._park(pod, attempt)
            return
        try:
            row = self.find_node(attempt, pod)
        except ScoringFailed as failure:
            self._park(pod, Blocker("SchedulerError", failure.reason))
            return
        if row is None:
            if add_node(pod):
                self.queue.add(pod)
            else:
                self.fail(attempt, pod)
        else:
            self._bind(attempt, pod, row)

    def bind_if_fits(self, pod: Pod, node: str) -> bool:
        """A cycle that looks at one node alone."""
        attempt = self._attempt_for(pod)
        if isinstance(attempt, Blocker) or not attempt.fits(row := attempt.table.rows[node], []):
            return False
        self._bind(attempt, pod, row)
        return True

    def _bind_daemon(self, pod: Pod) -> bool:
        """Tries a DaemonSet's pod on its node, with an attempt that its siblings share. Failures take a cycle."""
        if (pinned := without_pin(self.store, pod)) is None:
            return False
        (node, spec), last = pinned, self._attempt and self._attempt.context.pod
        if not (
            last and last.owner == pod.owner and (last.shape.metadata, last.shape.spec) == (pod.shape.metadata, spec)
        ):
            last = changed(pod, shape=structs.replace(pod.shape, spec=spec))
        attempt = self._attempt_for(last)
        if isinstance(attempt, Blocker) or attempt.may_abort or "NodeAffinity" not in attempt.context.profile.filters:
            return False
        row = attempt.table.rows.get(node)
        if row is None or not attempt.fits(row, self._nominees(pod, row)):
            return False
        self._bind(attempt, pod, row)
        return True

    def _bind(self, attempt: Attempt, pod: Pod, row: int) -> None:
        attempt.reserve(row)
        node = attempt.table.names[row]
        if uses_devices(self.store, pod.shape) and (reason := device_claims.unready(self.store, pod)):
            self.store.put_pod(changed(pod, blocker=Blocker(None, reason), nominated=node))
            self.queue.park(pod)
            return
        shape = bound_shape(self.store, pod.shape, node)
        self.store.put_pod(
            changed(pod, shape=shape, node=node, started=self.store.tick(), nominated=None, blocker=None)
        )

    def hold(self, pod: Pod, blocker: Blocker) -> None:
        """Parks a pod without trying it."""
        self._park(pod, blocker)
        self._last_failure = None

    def bind_replicas(self, shape: Shape) -> None:
        """Cycles for the next pods in the queue, while they have this shape and nothing could come between them.

        It takes note of its own bindings, so they must not be passed to `pod_changed`.
        """
        store, queue, attempt = self.store, self.queue, self._shared_attempt(shape)
        if not attempt or self._last_failure or self._nominated.groups() or queue.awaiting(shape):
            return
        gets_labels = copies_labels(store)
        while pod := queue.pop_replica(store, shape):
            try:
                row = self._choose(attempt, pod, attempt.feasible_rows())
            except ScoringFailed:
                row = None
            if row is None:
                queue.add(pod)
                return
            node = attempt.table.names[row]
            own = bound_shape(store, shape, node) if gets_labels else shape
            bound = changed(pod, shape=own, node=node, started=store.tick(), blocker=None)
            store.put_pod(bound)
            self.occupancy.arrive(bound)
            attempt.count(bound, row, 1)

    def _shared_attempt(self, shape: Shape) -> Attempt | None:
        """The last attempt, if it also serves a pod of this shape."""
        if (
            self._attempt
            and self._attempt.context.shape is shape
            and not (shape.claim_volumes or uses_devices(self.store, shape))
        ):
            return self._attempt
        return None

    def _attempt_for(self, pod: Pod) -> Attempt | Blocker:
        if shared := self._shared_attempt(pod.shape):
            return shared
        if self._attempt and differ_only_in_identity(self._attempt.context, pod):
            return self._attempt
        if pod.shape.spec.get("schedulingGates"):
            return _GATED
        if profile_for(self.store, pod.shape.spec) is None:
            return _NEVER_TRIED
        if uses_devices(self.store, pod.shape) and (reason := device_claims.unready(self.store, pod)):
            return Blocker(None, reason)
        context = self.context(pod)
        if not context.table.size:
            return _NO_NODES
        try:
            self._attempt = Attempt(context)
        except Unschedulable as refusal:
            text = messages.before_filters(context, refusal.reason)
            return Blocker("Unschedulable", RejectedOutright("rejected-outright", text, reason=refusal.reason))
        if errors := self._attempt.errors():
            return Blocker("SchedulerError", self.chooser.first_error(context, pod, errors))
        return self._attempt

    def find_node(self, attempt: Attempt, pod: Pod) -> int | None:
        table = attempt.table
        promised = table.rows.get(pod.nominated) if pod.nominated else None
        if promised is not None and attempt.fits(promised, self._nominees(pod, promised)):
            return promised
        rows = attempt.feasible_rows()
        if self._nominated.groups() and len(rows):
            contested = rows[table.named(self._nominated.groups())[rows]].tolist()
            rows = np.setdiff1d(rows, [row for row in contested if not attempt.fits(row, self._nominees(pod, row))])
        return self._choose(attempt, pod, rows)

    def _choose(self, attempt: Attempt, pod: Pod, rows: Ints) -> int | None:
        if not len(rows):
            return None
        context = attempt.context
        self.choices += len(rows) > 1
        rows = self.chooser.sample(context, pod, rows, attempt.sample_size)
        scores = attempt.ranking.scores(rows) if len(rows) > 1 else np.zeros(1, np.int64)
        return self.chooser.place(context, pod, rows, scores)

    def fail(self, attempt: Attempt, pod: Pod) -> None:
        context, verdicts = attempt.context, attempt.verdicts()
        counts: Counter[str] = messages.nodes_by_message(verdicts)
        for row in attempt.feasible_rows().tolist():
            counts.update({each.reason.message for each in attempt.rejections(row, self._nominees(pod, row))})
        outcome: Candidate | str | None = None
        if "DefaultPreemption" in context.profile.post_filters:
            budgets = Budgets(self.store, self._latest_victims)
            outcome = preempt(attempt, pod, verdicts, self.chooser, lambda row: self._nominees(pod, row), budgets)
        nominated = pod.nominated if outcome == messages.AWAITS_VICTIMS else None
        if isinstance(outcome, Candidate) and pod.nominated and not self._held_back.setdefault(pod.key, False):
            self.queue.park(pod)  # controllers learn that its first victims are gone before it evicts others
            return
        self._held_back.pop(pod.key, None)
        if isinstance(outcome, Candidate):
            nominated, text = self._evict_for(pod, outcome), messages.unavailable(context.table.size, counts)
        else:
            text = messages.after_filters(context, counts, outcome)
        self._park(pod, Blocker("Unschedulable", Reason("no-node-fits", text)), nominated)
        if not nominated and attempt.is_hopeless():
            self.queue.hopeless.add(pod.shape)

    def _evict_for(self, pod: Pod, candidate: Candidate) -> str | None:
        store, node = self.store, self.occupancy.table.names[candidate.row]
        if preempts_in_vain(store, pod):
            return None
        store.set(_PREEMPTIONS, pod.created, store.read(_PREEMPTIONS).get(pod.created, 0) + 1)
        self.choices += 1
        for victim in candidate.victims:
            if not victim.terminating:
                self._latest_victims.add(victim.key)
                store.set(PREEMPTED, victim.created, Eviction(victim, pod))
                remove_pod(store, changed(store.pods[victim.key], preempted=True), disrupted=True)
        for other in list(self._nominated[node].values()):
            if other.shape.priority < pod.shape.priority:
                store.put_pod(changed(store.pods[other.key], nominated=None))
        return node

    def _park(self, pod: Pod, blocker: Blocker, nominated: str | None = None) -> None:
        if not (nominated or pod.nominated or pod.shape.has_own_claims or uses_devices(self.store, pod.shape)):
            self._last_failure = (pod.shape, blocker)
        if pod.blocker != blocker or pod.nominated != nominated:
            self.store.put_pod(changed(pod, blocker=blocker, nominated=nominated))
        self.queue.park(pod)

    def _nominees(self, pod: Pod, row: int) -> list[Pod]:
        """The pods whose promised place on a node this pod must respect."""
        others = self._nominated[self.occupancy.table.names[row]].values()
        return [other for other in others if other.shape.priority >= pod.shape.priority and other.key != pod.key]

    def _follow_nomination(self, old: Pod | None, new: Pod | None) -> None:
        self._last_failure = None
        if old and old.nominated:
            self._nominated.discard(old.nominated, old.key)
            if not (new and old.nominated in (new.nominated, new.node)):
                self.queue.wake(lambda shape: shape is not old.shape)
        if new and new.nominated:
            self._nominated.put(new.nominated, new.key, new)
        for pod in (old, new):
            if self._attempt and pod and pod.nominated in self._attempt.table.rows:
                self._attempt.forget_trial(self._attempt.table.rows[pod.nominated])

    def _follow_placement(self, was: Pod | None, now: Pod | None) -> None:
        self._last_failure = None
        self.occupancy.update(was, now)
        if was and now and was.shape is now.shape and was.node == now.node and was.terminating == now.terminating:
            return
        if attempt := self._attempt:
            rows = attempt.table.rows
            if was and was.node in rows:
                attempt.count(was, rows[was.node], -1)
            if now and now.node in rows:
                attempt.count(now, rows[now.node], 1)
        if was and (not now or was.shape is not now.shape):
            self.queue.wake()
        elif now:
            self.queue.wake_for_arrival(now.shape)
