"""Carries out the plan of any modelled operator's resource: each role's pods, in their order."""

from dataclasses import replace

from podpath.engine import api
from podpath.engine.admission.request import Refusal
from podpath.engine.apply import DOCUMENTS, SOURCES
from podpath.engine.controllers.controller import Controller, World
from podpath.engine.controllers.pod_maker import CREATE_ERRORS, CreateError, create_pods, pod_from_template
from podpath.engine.operators import runs
from podpath.engine.operators.known import KINDS, is_operated, plan_for
from podpath.engine.operators.plan import Plan, Role, Unworkable
from podpath.engine.operators.runs import LAUNCHES, Launch
from podpath.engine.pod import Source
from podpath.engine.queue.names import KUEUE, QUEUE_NAME, UNMANAGED_NAMESPACES
from podpath.engine.reason import Reason
from podpath.engine.store import Store
from podpath.kube.objects import FieldPath, Key, Obj, key_of, labels_of, owner_reference, with_value

_MOST_RESTARTS = 3
"""A run that keeps losing its vital pod would start again for ever."""


def reconcile(world: World, key: Key) -> None:
    store, obj = world.store, world.store.get(key)
    if obj is None or not is_operated(key.kind, store.settings.operators):
        store.unset(LAUNCHES, key)
        return
    launch = store.read(LAUNCHES).get(key)
    try:
        plan = plan_for(obj)
    except Unworkable as trouble:
        if launch is None and not is_existing(store, key):
            _give_up(store, key, obj, trouble.reason)
        return
    if plan.suspended:
        runs.halt(store, key)
        if plan.under_way:
            runs.dismantle(store, key)
    elif launch:
        _advance(store, key, obj, launch)
    elif plan.under_way and is_existing(store, key):
        store.set(LAUNCHES, key, Launch(plan, ended=True))
    elif not is_queued(store, obj):
        runs.launch(store, key, plan)
    elif plan.unqueueable:
        _give_up(store, key, obj, plan.unqueueable)


def is_queued(store: Store, obj: Obj) -> bool:
    """Then it is Kueue that launches it."""
    managed = KUEUE in store.settings.operators and obj["metadata"].get("namespace") not in UNMANAGED_NAMESPACES
    return managed and bool(labels_of(obj).get(QUEUE_NAME))


def is_existing(store: Store, key: Key) -> bool:
    document = store.read(DOCUMENTS).get(key)
    return document is not None and document.medium == "cluster"


def _advance(store: Store, key: Key, obj: Obj, launch: Launch) -> None:
    plan = launch.plan
    if launch.ended:
        return
    pods = {role.name: runs.pods_of(store, key, role) for role in plan.roles}
    if any(role.vital and role.name in launch.created and len(pods[role.name]) < role.count for role in plan.roles):
        runs.dismantle(store, key)
        again = plan.restarts and launch.restarts < _MOST_RESTARTS
        store.set(LAUNCHES, key, Launch(plan, restarts=launch.restarts + 1, ended=not again))
        store.put(obj)
        return
    _keep_doubts(store, key, plan)
    for companion in plan.companions:
        _create(store, obj, companion, ())
    for role in plan.roles:
        if role.after is None or any(pod.phase == "Running" for pod in pods[role.after]):
            _provide(store, obj, role, role.count - len(pods[role.name]))
    created = {role.name for role in plan.roles if runs.pods_of(store, key, role)}
    store.set(LAUNCHES, key, replace(launch, created=launch.created | created))


def _provide(store: Store, owner: Obj, role: Role, missing: int) -> None:
    pod = pod_from_template(owner, role.template)
    naming = {field: role.template["metadata"].get(field) for field in ("name", "generateName")}
    pod["metadata"] |= {field: value for field, value in naming.items() if value}
    if role.stateful_set:
        spec = role.stateful_set["spec"] | {"replicas": role.count, "template": role.template}
        _create(store, owner, role.stateful_set | {"spec": spec}, role.written_at)
    elif not naming["name"]:
        create_pods(store, owner, pod, missing, _user(owner), source=_source(store, owner, role.written_at))
    elif missing > 0:
        _create(store, owner, with_value(pod, ("metadata", "generateName"), None), role.written_at)


def _create(store: Store, owner: Obj, obj: Obj, template_at: FieldPath) -> None:
    """Does nothing while an object of that name exists."""
    belonging = {"namespace": owner["metadata"]["namespace"], "ownerReferences": [owner_reference(owner)]}
    obj, source = obj | {"metadata": obj["metadata"] | belonging}, _source(store, owner, template_at)
    if api.get(store, key_of(obj)) is not None:
        return
    try:
        key = api.create(store, obj, api.controller_user(_user(owner)), source)
    except Refusal as refusal:
        store.set(CREATE_ERRORS, key_of(owner), CreateError(refusal.message, refusal, obj, source))
        return
    if source and key.kind == "StatefulSet":
        store.set(SOURCES, key, source)


def _give_up(store: Store, key: Key, obj: Obj, reason: Reason) -> None:
    store.set(
        CREATE_ERRORS, key, CreateError(reason.message, Refusal(reason.message, reason), obj, _source(store, obj, ()))
    )


def _keep_doubts(store: Store, key: Key, plan: Plan) -> None:
    if plan.doubts:
        remarks = store.read(api.REMARKS).get(key, api.Remarks())
        store.set(api.REMARKS, key, remarks._replace(doubts=tuple(dict.fromkeys((*remarks.doubts, *plan.doubts)))))


def _source(store: Store, owner: Obj, path: FieldPath) -> Source | None:
    document = store.read(DOCUMENTS).get(key_of(owner))
    return Source(document, path) if document else None


def _user(owner: Obj) -> str:
    return f"{KINDS[key_of(owner).kind].operator}-operator"


CONTROLLER = Controller(reconcile, tuple(KINDS))
