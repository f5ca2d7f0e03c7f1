"""The parts by which an add-on models an operator, or decides when an operator may make its pods."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from msgspec import Struct, structs

from podpath.engine.operators.plan import Plan, Role, Unworkable
from podpath.engine.operators.traced import Made
from podpath.engine.state.store import Store
from podpath.kube.objects import Obj, kind_of

MOST_NESTING = 4
"""How deep custom resources may make one another."""


class Operator(Struct, frozen=True):
    kind: str
    plan: Callable[[Store, Obj], Plan]
    """Raises `Unworkable`."""
    account: str
    """The service account that makes the pods, as admission policies see it."""
    counted_whole: bool = True
    """It is a job, of which `what-if fit` counts copies."""
    queueable: bool = True
    reads: tuple[str, ...] = ()
    """The kinds of the other objects that a plan depends on."""
    takes_default_queue: bool = False
    """A queue's webhook gives it the namespace's default queue if it names none."""


class LaunchGate(Struct, frozen=True):
    holds: Callable[[Store, Obj], bool]
    """Whether the add-on launches this resource, as a queue does, so that its operator must wait."""


def operator_of(store: Store, kind: str) -> Operator | None:
    """A user's own description comes last, and so replaces a bundled one."""
    return next((each for each in reversed(store.settings.addons.parts(Operator)) if each.kind == kind), None)


def plan_for(store: Store, obj: Obj) -> Plan | None:
    """None if no operator of its kind runs. Raises `Unworkable`."""
    operator = operator_of(store, kind_of(obj))
    return operator.plan(store, obj) if operator else None


def all_roles(store: Store, plan: Plan, within: Made | None = None, depth: int = 0) -> tuple[Role, ...]:
    """Its own, after those of the custom resources that it makes."""
    inner: list[Role] = []
    for child in plan.children or ():
        with suppress(Unworkable):
            if depth < MOST_NESTING and (nested := plan_for(store, child.document.obj)):
                inner += all_roles(store, nested, replace(child.document, within=within), depth + 1)
    return (*inner, *(_made_within(each, within) for each in plan.roles))


def _made_within(role: Role, within: Made | None) -> Role:
    if role.child is None or within is None:
        return role
    return structs.replace(
        role, child=structs.replace(role.child, document=replace(role.child.document, within=within))
    )
