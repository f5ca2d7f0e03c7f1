"""Carries out the plan of any modelled operator's resource: each role's pods, in their order."""

from collections.abc import Iterator

from msgspec import structs

from podpath.engine.apiserver import api
from podpath.engine.controllers.controller import Controller, World
from podpath.engine.controllers.pod_maker import CREATE_ERRORS, CreateError, create_pods, pod_from_template
from podpath.engine.operators import children, runs, stages
from podpath.engine.operators.parts import MOST_NESTING, LaunchGate, Operator, all_roles, operator_of
from podpath.engine.operators.plan import Plan, Role, Unworkable
from podpath.engine.operators.runs import APPLIED, LAUNCHES, MADE, Launch
from podpath.engine.state.addons import Addons
from podpath.engine.state.documents import DOCUMENTS, SOURCES
from podpath.engine.state.pod import Pod, Source
from podpath.engine.state.reason import Reason, Refusal
from podpath.engine.state.store import GONE, Change, Store
from podpath.kube.objects import FieldPath, Key, Obj, key_of, owner_reference, with_value

_MOST_RESTARTS = 3
"""A run that keeps losing its vital pod would start again for ever."""


def reconcile(world: World, key: Key) -> None:
    store, obj = world.store, world.store.get(key)
    operator = operator_of(store, key.kind)
    if obj is None or operator is None:
        _forget(store, key)
        return
    try:
        plan = operator.plan(store, obj)
        if _nesting(store, key) > MOST_NESTING:
            raise Unworkable(("kind",), "custom resources make one another without end")
    except Unworkable as trouble:
        launch = store.read(LAUNCHES).get(key)
        if (launch is None or launch.plan.children is not None) and not is_existing(store, key):
            give_up(store, key, obj, trouble.reason)
        return
    _carry_out(children.Maker(store, obj, operator.account), plan)


def _carry_out(maker: children.Maker, plan: Plan) -> None:
    store, obj, key = maker.store, maker.owner, maker.key
    launch = store.read(LAUNCHES).get(key)
    gates = store.settings.addons.parts(LaunchGate)
    if plan.suspended and not (plan.children is not None and any(gate.holds(store, obj) for gate in gates)):
        runs.halt(store, key)
        if plan.under_way:
            runs.dismantle(store, key)
    elif launch and plan.children is not None:
        _keep_in_step(maker, plan, launch)
    elif launch:
        _advance(store, key, obj, launch)
    elif is_under_way(store, key, plan):
        store.set(LAUNCHES, key, Launch(plan, ended=plan.children is None))
        children.adopt(store, key, plan)
    elif not any(gate.holds(store, obj) for gate in gates):
        runs.launch(store, key, plan)
    elif plan.unqueueable:
        give_up(store, key, obj, plan.unqueueable)


def _keep_in_step(maker: children.Maker, plan: Plan, launch: Launch) -> None:
    store, key = maker.store, maker.key
    keep_remarks(store, key, plan)
    if not launch.queued or launch.elastic or _sizes(all_roles(store, plan)) == _sizes(launch.plan.roles):
        children.sync(maker, plan)
    ready = key in store.read(MADE) and stages.is_settled(store, key)
    store.set(LAUNCHES, key, structs.replace(launch, plan=launch.plan if launch.queued else plan, ready=ready))
    if ready != launch.ready:
        store.put(maker.owner)  # as its status would, this tells the resource that made it


def _forget(store: Store, key: Key) -> None:
    for applied in store.read(APPLIED).get(key, {}).values():
        children.remove(store, key, applied)
    store.unset(LAUNCHES, key)
    store.unset(APPLIED, key)
    store.unset(MADE, key)


def is_existing(store: Store, key: Key) -> bool:
    document = store.read(DOCUMENTS).get(key)
    return document is not None and document.medium == "cluster"


def is_under_way(store: Store, key: Key, plan: Plan) -> bool:
    """It came with the cluster, and its operator has already acted on it."""
    has_children = plan.children is not None and bool(store.owned[key] or store.pods_by_owner[key])
    return is_existing(store, key) and not plan.suspended and (plan.under_way or has_children)


def _sizes(roles: tuple[Role, ...]) -> dict[str, int]:
    """A queued resource that changes these must be admitted again before it gets more pods."""
    return {role.name: role.count for role in roles if role.count}


def _nesting(store: Store, key: Key) -> int:
    depth = 0
    while depth <= MOST_NESTING and (made := store.read(MADE).get(key)):
        key, depth = made.maker, depth + 1
    return depth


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
    keep_remarks(store, key, plan)
    for absent in filter(store.is_unknown, plan.absent):
        store.set(GONE, absent, True)
    for companion in plan.companions:
        _create(store, obj, companion, ())
    for role in plan.roles:
        if role.after is None or any(pod.phase == "Running" for pod in pods[role.after]):
            _provide(store, obj, role, role.count - len(pods[role.name]))
    created = {role.name for role in plan.roles if runs.pods_of(store, key, role)}
    store.set(LAUNCHES, key, structs.replace(launch, created=launch.created | created))


def _provide(store: Store, owner: Obj, role: Role, missing: int) -> None:
    pod = pod_from_template(owner, role.template)
    naming = {field: role.template["metadata"].get(field) for field in ("name", "generateName")}
    pod["metadata"] |= {field: value for field, value in naming.items() if value}
    if role.stateful_set:
        spec = role.stateful_set["spec"] | {"replicas": role.count, "template": role.template}
        _create(store, owner, role.stateful_set | {"spec": spec}, role.written_at)
    elif not naming["name"]:
        create_pods(store, owner, pod, missing, _user(store, owner), source=_source(store, owner, role.written_at))
    elif missing > 0:
        _create(store, owner, with_value(pod, ("metadata", "generateName"), None), role.written_at)


def _create(store: Store, owner: Obj, obj: Obj, template_at: FieldPath) -> None:
    """Does nothing while an object of that name exists."""
    belonging = {"namespace": owner["metadata"]["namespace"], "ownerReferences": [owner_reference(owner)]}
    obj, source = obj | {"metadata": obj["metadata"] | belonging}, _source(store, owner, template_at)
    if api.get(store, key_of(obj)) is not None:
        return
    try:
        key = api.create(store, obj, api.controller_user(_user(store, owner)), source)
    except Refusal as refusal:
        store.set(CREATE_ERRORS, key_of(owner), CreateError(refusal.message, refusal, obj, source))
        return
    if source and key.kind == "StatefulSet":
        store.set(SOURCES, key, source)


def give_up(store: Store, key: Key, obj: Obj, reason: Reason) -> None:
    store.set(
        CREATE_ERRORS, key, CreateError(reason.message, Refusal(reason.message, reason), obj, _source(store, obj, ()))
    )


def keep_remarks(store: Store, key: Key, plan: Plan) -> None:
    if plan.doubts or plan.assumed:
        remarks = store.read(api.REMARKS).get(key, api.Remarks())
        doubts = tuple(dict.fromkeys((*remarks.doubts, *plan.doubts)))
        assumed = tuple(dict.fromkeys((*remarks.assumed, *plan.assumed)))
        store.set(api.REMARKS, key, remarks._replace(doubts=doubts, assumed=assumed))


def _source(store: Store, owner: Obj, path: FieldPath) -> Source | None:
    document = runs.document_of(store, key_of(owner))
    return Source(document, path) if document else None


def _user(store: Store, owner: Obj) -> str:
    operator = operator_of(store, key_of(owner).kind)
    assert operator is not None
    return operator.account


def controllers_for(addons: Addons) -> tuple[Controller, ...]:
    operators = addons.parts(Operator)
    kinds = tuple(each.kind for each in operators)
    read = tuple(kind for each in operators for kind in each.reads)
    return (Controller(reconcile, kinds, read, _woken_by, _woken_by_pod, ("changed",)),) if kinds else ()


def _woken_by_pod(store: Store, old: Pod | None, new: Pod | None) -> Iterator[Key]:
    """A Job's status does not say that its pods run, which is what a later stage waits for."""
    owner = new.owner if old and new and old.phase != new.phase else None
    if owner and owner.kind == "Job" and (made := store.read(MADE).get(owner)):
        yield made.maker


def _woken_by(store: Store, change: Change) -> Iterator[Key]:
    """The resources that read this object."""
    for operator in store.settings.addons.parts(Operator):
        if change.key.kind in operator.reads:
            yield from store.all(operator.kind, change.key.namespace or None)
