"""The settle loop: documents go in, and controllers, the scheduler and kubelets act until nothing changes."""

import copy
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, NamedTuple

from podpath.engine.admission import kubectl
from podpath.engine.apiserver import apply, methods
from podpath.engine.controllers.controller import Controller, World
from podpath.engine.controllers.job import ending
from podpath.engine.controllers.manager import Manager
from podpath.engine.controllers.namespace import bootstrap_cluster
from podpath.engine.controllers.pod_maker import CREATE_ERRORS, LOOPING
from podpath.engine.kubelet.start import start_pods
from podpath.engine.loop.gangs import Gangs
from podpath.engine.loop.outage import take_out
from podpath.engine.loop.stock import CONTROLLERS
from podpath.engine.operators.parts import Operator
from podpath.engine.scheduler import profile
from podpath.engine.scheduler.gang import GangScheduler
from podpath.engine.scheduler.scheduler import Scheduler
from podpath.engine.state.addons import Addons
from podpath.engine.state.pod import Pod, changed
from podpath.engine.state.reason import Refusal
from podpath.engine.state.removal import finish_terminating
from podpath.engine.state.scenario import Deploy, Progress, Settings, Step
from podpath.engine.state.store import GONE, Store, Table
from podpath.engine.volumes.provisioner import provision
from podpath.kube.document import Document
from podpath.kube.objects import Key

_MANY_NODES = 100
"""Past this size, a run of Node documents is taken in at once, not one at a time."""
COMPLETED: Table[Key, bool] = Table("hooks that ran to their end, and may have been deleted since")


class Refused(NamedTuple):
    step: str
    document: Document
    refusal: Refusal


class NodeSupply:
    """A source of new nodes. This base class never adds one."""

    on_demand: ClassVar[bool] = False
    """Whether `make_room` may add a node."""

    def make_room(self, cluster: "Cluster", pod: Pod) -> bool:
        """Called when no node fits a pod, before preemption. Returns whether it added a node."""
        return False

    def at_rest(self, cluster: "Cluster") -> None:
        """Called when the cluster has settled. If it changes the store, the loop runs again."""


def _manager(addons: Addons) -> Manager:
    return Manager(CONTROLLERS + _of_operators(addons) + addons.parts(Controller))


def _of_operators(addons: Addons) -> tuple[Controller, ...]:
    if not addons.parts(Operator):
        return ()
    from podpath.engine.operators.controller import controllers_for

    return controllers_for(addons)


class Cluster:
    def __init__(self, settings: Settings | None = None) -> None:
        self.store = Store(settings or Settings())
        self.scheduler = Scheduler(self.store)
        self.manager = _manager(self.store.settings.addons)
        self.supply = NodeSupply()
        self.refused: tuple[Refused, ...] = ()
        self._starting: dict[Key, None] = {}
        """Pods that have a node and do not run yet."""
        self._failed: frozenset[Deploy | None] = frozenset()
        """The deploys that have left a hook unfinished."""
        bootstrap_cluster(self.store)
        self.react()

    def fork(self) -> "Cluster":
        other = copy.copy(self)
        other.store = self.store.fork()
        other.scheduler, other.manager = self.scheduler.fork(other.store), self.manager.fork()
        other._starting = self._starting.copy()
        return other

    def start_addon(self, name: str) -> None:
        """For a settled cluster that has nothing yet for the add-on to act on."""
        settings = self.store.settings
        if not settings.addons.runs(name):
            addons = settings.addons.declaring([*(each.name for each in settings.addons.running), name])
            self.store.settings, self.manager = replace(settings, addons=addons), _manager(addons)

    def run(self, step: Step, progress: Progress | None = None, *, trial: bool = False) -> None:
        """Applies or deletes a step's documents in order, or plays its outage, and settles.

        Pods that were hopeless before the step are tried again only at its end. In a `trial` they keep their old
        messages, unless a node is added or changed.
        """
        if step.after_success and step.deploy in self._failed:
            return
        self._break_loops()
        queue = self.scheduler.queue
        if not (self.supply.on_demand or self.store.settings.addons.parts(GangScheduler)):
            queue.shelve()
        if step.outage:
            take_out(self, step, progress)
        else:
            self._write(step, progress)
        if trial:
            queue.forget_departed(self.store)
        else:
            queue.unshelve()
            self.react()

    def _write(self, step: Step, progress: Progress | None) -> None:
        if not step.delete:
            self.expect(step.documents)
        applied = []
        for done, document in enumerate(step.documents):
            if progress:
                progress(f"Applying {step.name}", done, len(step.documents))
            try:
                if step.delete:
                    self.delete(document, missing_ok=step.missing_ok)
                elif step.patch:
                    apply.patch(self.store, document)
                elif key := self.apply(document, step):
                    applied.append(key)
            except Refusal as refusal:
                self.refused += (Refused(step.name, document, refusal),)
            if document.obj["kind"] != "Node" or len(self.store.all("Node")) <= _MANY_NODES:
                self.react()
        self.settle()
        if step.run_to_completion:
            self._run_hooks(step, applied)

    def _run_hooks(self, step: Step, applied: list[Key]) -> None:
        """A wave of Argo CD may also hold bare pods that are meant to keep running."""
        pods = self.store.pods
        lasting = {
            key for key in applied if step.wait and key in pods and pods[key].shape.spec["restartPolicy"] == "Always"
        }
        keys = [key for key in applied if key.kind in ("Job", "Pod") and key not in lasting]
        while self._complete(keys):
            self.settle()
        for key in keys:
            if self._has_succeeded(key):
                self.store.set(COMPLETED, key, True)
            else:
                self.store.unset(COMPLETED, key)
                self._failed |= {step.deploy}

    def apply(self, document: Document, step: Step | None = None) -> Key | None:
        """Raises `Refusal`. Nothing acts on the object until `react` or `settle`."""
        if document.obj["kind"] != profile.KIND:
            return methods.send(self.store, document, step) if step else apply.apply(self.store, document)
        profile.configure(self.store, document)
        self.scheduler.queue.unshelve()
        self.scheduler.retry_all()
        return None

    def delete(self, document: Document, *, missing_ok: bool = False) -> None:
        apply.delete(self.store, document, missing_ok=missing_ok)

    def react(self) -> None:
        """What happens between two documents: controllers and the scheduler act, but no pod starts or ends."""
        self.notify()
        gangs = Gangs(self) if self.store.settings.addons.parts(GangScheduler) else None
        while self.scheduler.queue or self.manager:
            while pod := self.scheduler.queue.pop(self.store):
                if gangs and gangs.takes(pod):
                    continue
                self.scheduler.schedule(pod, self._make_room)
                self.notify()
                self.scheduler.bind_replicas(pod.shape)
                self.notify(scheduler_knows=True)
            self.run_controllers()
            self.scheduler.controllers_ran()

    def schedule_each(self, pods: Iterable[Pod]) -> None:
        """A cycle for each of these pods, ahead of the queue."""
        for pod in pods:
            for _ in range(2):  # the first may only add a node
                if (now := self.store.pods.get(pod.key)) and now.node is None:
                    nodes = self.store.revision("Node")
                    self.scheduler.schedule(now, self._make_room)
                    self.notify()
                    if self.store.revision("Node") == nodes:
                        break

    def run_controllers(self) -> None:
        """As `react`, but the scheduler does not act."""
        world = World(self.store, self.scheduler)
        self.notify()
        while self.manager:
            self.manager.reconcile_next(world)
            self.notify()

    def place(self, pod: Pod | None, node: str) -> bool:
        """Binds a waiting pod to this node, if the scheduler's filters allow it."""
        placed = pod is not None and pod.node is None and self.scheduler.bind_if_fits(pod, node)
        self.notify()
        return placed

    def settle(self) -> None:
        """Runs until nothing changes: pods also start and terminate. Pending pods are then tried once more."""
        store, rested = self.store, -1
        while True:
            self.react()
            before = store.time
            finish_terminating(store)
            provision(store)
            self.react()
            start_pods(store, [store.pods[key] for key in self._starting])
            self.react()
            if store.time != before:
                continue
            if store.time == rested:
                return
            rested = store.time
            self.supply.at_rest(self)
            self.scheduler.retry_all()
            for key in store.read(CREATE_ERRORS):
                self.manager.wake(key)

    def notify(self, *, scheduler_knows: bool = False) -> None:
        """Passes the store's latest changes on to the scheduler and the controllers."""
        store = self.store
        while store.changes or store.pod_changes:
            changes, pod_changes, store.changes, store.pod_changes = store.changes, store.pod_changes, [], []
            for change in changes:
                self.scheduler.object_changed(change)
                self.manager.object_changed(store, change)
            for old, new in pod_changes:
                if not scheduler_knows:
                    self.scheduler.pod_changed(old, new)
                self.manager.pod_changed(store, old, new)
                if new and new.node and new.phase == "Pending" and not new.terminating:
                    self._starting[new.key] = None
                elif old and old.node:
                    self._starting.pop(old.key, None)
            scheduler_knows = False

    def _make_room(self, pod: Pod) -> bool:
        return self.supply.make_room(self, pod)

    def expect(self, documents: Iterable[Document]) -> None:
        """Marks the objects that a step will create as absent, so pods wait for them and do not assume they exist."""
        if self.store.settings.knowledge.complete:
            return
        for document in documents:
            with suppress(Refusal):
                key = kubectl.target(self.store, document.obj)
                if key.kind != "Namespace" and self.store.is_unknown(key):
                    self.store.set(GONE, key, True)

    def _break_loops(self) -> None:
        """Lets a controller whose pods keep being rejected create one more, to replace its last."""
        for owner in list(self.store.read(LOOPING)):
            self.store.unset(LOOPING, owner)
            for pod in list(self.store.pods_by_owner[owner].values()):
                if pod.phase == "Failed":
                    self.store.remove_pod(pod.key)
            self.manager.wake(owner)

    def _has_succeeded(self, key: Key) -> bool:
        if key.kind == "Job":
            return ending(self.store.get(key) or {}) == "Complete"
        return key not in self.store.pods or self.store.pods[key].phase == "Succeeded"

    def _complete(self, keys: list[Key]) -> bool:
        """Lets the running pods of these Jobs, and these bare pods, exit with success."""
        store = self.store
        pods = [store.pods[key] for key in keys if key in store.pods]
        pods += [pod for key in keys if key.kind == "Job" for pod in store.pods_by_owner[key].values()]
        running = [pod for pod in pods if pod.phase == "Running"]
        for pod in running:
            store.put_pod(changed(pod, phase="Succeeded", ready=False))
        return bool(running)
