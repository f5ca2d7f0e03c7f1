"""What is kept about a resource whose pods its operator has begun to make."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from podpath.engine.operators.plan import Child, Plan, Role
from podpath.engine.operators.traced import Made, role_of
from podpath.engine.state.documents import DOCUMENTS
from podpath.engine.state.pod import Pod
from podpath.engine.state.removal import remove_object, remove_pod
from podpath.engine.state.store import Store, Table
from podpath.kube.document import Document
from podpath.kube.objects import Key, labels_of


class Launch(msgspec.Struct, frozen=True):
    plan: Plan
    created: frozenset[str] = frozenset()
    """The roles whose pods have existed."""
    restarts: int = 0
    ended: bool = False
    queued: bool = False
    """A queue launched it, and the roles' templates say where it lets their pods run."""
    elastic: bool = False
    """The queue lets it change size as it runs, and holds back any pods that it has no quota for."""
    ready: bool = False
    """For a resource that another made: all its children are ready."""


class Applied(NamedTuple):
    child: Child
    key: Key
    """The object that stands for it, which a real operator may have named otherwise."""
    found: frozenset[str] | None = None
    """Set while it is as the cluster had it: the names of the bare pods that it had then."""


LAUNCHES: Table[Key, Launch] = Table("the custom resources whose operators have begun to make pods")
APPLIED: Table[Key, Mapping[Key, Applied]] = Table("the children that each custom resource has been given")
MADE: Table[Key, Made] = Table("the document that each child of a custom resource was made from")


def document_of(store: Store, key: Key) -> Document | None:
    return store.read(MADE).get(key) or store.read(DOCUMENTS).get(key)


def launch(store: Store, key: Key, plan: Plan, *, queued: bool = False, elastic: bool = False) -> None:
    store.set(LAUNCHES, key, Launch(plan, queued=queued, elastic=elastic))
    _wake(store, key)


def halt(store: Store, key: Key) -> None:
    """Takes back all that was made. The resource may be launched again."""
    if key in store.read(LAUNCHES):
        store.unset(LAUNCHES, key)
        dismantle(store, key)
        _wake(store, key)


def dismantle(store: Store, key: Key) -> None:
    store.unset(APPLIED, key)
    for pod in list(store.pods_by_owner[key].values()):
        remove_pod(store, pod)
    for owned in list(store.owned[key]):
        remove_object(store, owned)


def pods_of(store: Store, key: Key, role: Role) -> list[Pod]:
    """Those that are not on their way out."""
    labels = labels_of(role.template).items()

    def belongs(pod: Pod) -> bool:
        return role_of(pod) == role.name if role_of(pod) else labels <= pod.shape.labels.items()

    return list(filter(belongs, active_pods(store, key)))


def active_pods(store: Store, key: Key) -> list[Pod]:
    """The resource's own, and those of all that it made."""
    owners = [key]
    for owner in owners:
        owners += [each for each in store.owned[owner] if each != key]
    return [pod for owner in owners for pod in store.pods_by_owner[owner].values() if pod.active]


def _wake(store: Store, key: Key) -> None:
    """Stands for the status that an operator writes, which is what tells controllers to look again."""
    if obj := store.get(key):
        store.put(obj)
