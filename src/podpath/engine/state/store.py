"""All of a cluster's state. Values are immutable and buckets are shared, so a fork costs little."""

import copy
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from podpath.engine.state.index import Index
from podpath.engine.state.pod import FINISHED, Pod, Shape
from podpath.engine.state.scenario import Settings
from podpath.kube.objects import Key, Obj, controller_of, key_of

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Table(msgspec.Struct, Generic[K, V], frozen=True, eq=False):
    """Names state that is no API object, such as which volumes are attached. Values must be immutable."""

    name: str


class Change(NamedTuple):
    key: Key
    old: Obj | None
    new: Obj | None


class Follower:
    """Is told what has changed among one owner's pods, and keeps that until it has caught up."""

    def __init__(self) -> None:
        self.pods: dict[Key, None] = {}
        self.nodes: set[str] | None = None
        """If it is a set: the nodes where these pods have changed, or those of the owner's siblings."""


GONE: Table[Key, bool] = Table("objects known not to exist: deleted, refused, or still to come in this step")


class Store:
    """API objects other than pods are JSON; pods are records. Writing here skips admission."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.time = 0
        self.changes: list[Change] = []
        """Writes that have not been passed to the controllers yet."""
        self.pod_changes: list[tuple[Pod | None, Pod | None]] = []
        self.pods: dict[Key, Pod] = {}
        self._pods_by_namespace: Index[str, Key, None] = Index()
        self.pods_by_owner: Index[Key, Key, Pod] = Index()
        self.pods_by_node: Index[str, Key, Pod] = Index()
        self.pods_by_claim: Index[Key, Key, Pod] = Index()
        self.census: Index[str, Shape, int] = Index()
        """For each namespace, how many pods of each shape have not finished."""
        self.owned: Index[Key, Key, Obj] = Index()
        """The objects, other than pods, that each controlling owner has."""
        self.owners: dict[Key, Key] = {}
        """The same, the other way round."""
        self._by_kind: Index[str, Key, Obj] = Index()
        self._by_namespace: Index[tuple[str, str], Key, Obj] = Index()
        self._revisions: dict[str, int] = {}
        self._tables: Index[Table[Any, Any], Any, Any] = Index()
        self.followers: dict[Key, Follower] = {}
        """By owner. A fork starts with none."""

    def fork(self) -> "Store":
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, Index):
                setattr(other, name, value.fork())
            elif isinstance(value, dict | list):
                setattr(other, name, value.copy())
        other.followers = {}
        return other

    def tick(self) -> int:
        self.time += 1
        return self.time

    def get(self, key: Key) -> Obj | None:
        return self._by_kind[key.kind].get(key)

    def is_unknown(self, key: Key) -> bool:
        """Whether the object was not given and may still exist in the real cluster."""
        if key in self._by_kind[key.kind] or key in self.pods:
            return False
        return not self.settings.knowledge.covers(key) and key not in self._tables[GONE]

    def all(self, kind: str, namespace: str | None = None) -> Mapping[Key, Obj]:
        """The objects of a kind, oldest first."""
        return self._by_kind[kind] if namespace is None else self._by_namespace[kind, namespace]

    def family_of(self, key: Key) -> Iterable[Key]:
        """An object and the others that its owner has. Empty if it has no owner."""
        return self.owned[self.owners[key]] if key in self.owners else ()

    def kinds(self) -> Iterable[str]:
        return self._by_kind.groups()

    def revision(self, kind: str) -> int:
        """Changes whenever an object of this kind does. Comparable within one fork only."""
        return self._revisions.get(kind, 0)

    def put(self, obj: Obj) -> None:
        key = key_of(obj)
        old, former = self.get(key), self.owners.get(key)
        owner = former if old is not None and old.get("metadata") is obj.get("metadata") else controller_of(obj)
        if former and former != owner:
            self.owned.discard(self.owners.pop(key), key)
        if owner:
            self.owners[key] = owner
            self.owned.put(owner, key, obj)
        self._by_kind.put(key.kind, key, obj)
        self._by_namespace.put((key.kind, key.namespace), key, obj)
        self._note(Change(key, old, obj))

    def remove(self, key: Key) -> None:
        old = self.get(key)
        if old is None:
            return
        if owner := self.owners.pop(key, None):
            self.owned.discard(owner, key)
        self._by_kind.discard(key.kind, key)
        self._by_namespace.discard((key.kind, key.namespace), key)
        self.set(GONE, key, True)
        self._note(Change(key, old, None))

    def put_pod(self, pod: Pod) -> None:
        key = pod.key
        old = self.pods.get(key)
        if old is None:
            self._pods_by_namespace.put(key.namespace, key, None)
            self._count(pod, 1)
        elif old.shape is not pod.shape or old.owner != pod.owner or (old.phase in FINISHED) != (pod.phase in FINISHED):
            self._unlist(old)
            self._count(pod, 1)
        elif old.node and old.node != pod.node:
            self.pods_by_node.discard(old.node, key)
        self.pods[key] = pod
        if pod.owner:
            self.pods_by_owner.put(pod.owner, key, pod)
        if pod.node:
            self.pods_by_node.put(pod.node, key, pod)
        if pod.shape.claim_volumes:
            for claim in pod.claims():
                self.pods_by_claim.put(claim, key, pod)
        self.pod_changes.append((old, pod))
        if self.followers:
            self._tell_followers(old, pod)

    def remove_pod(self, key: Key) -> None:
        old = self.pods.pop(key)
        self._pods_by_namespace.discard(key.namespace, key)
        self.tick()
        self._unlist(old)
        self.set(GONE, key, True)
        self.pod_changes.append((old, None))
        if self.followers:
            self._tell_followers(old)

    def set_status(self, obj: Obj, status: Obj) -> None:
        """Writes these status fields, if any differs."""
        old = obj.get("status") or {}
        if not status.items() <= old.items():
            self.put({**obj, "status": old | status})

    def pods_since(self, time: int) -> list[Pod]:
        """Oldest first. A new pod never takes the place of another, so `pods` is in the order of creation."""
        return list(takewhile(lambda pod: pod.created > time, reversed(self.pods.values())))[::-1]

    def pods_in(self, namespace: str) -> Iterator[Pod]:
        return map(self.pods.__getitem__, self._pods_by_namespace[namespace])

    def read(self, table: Table[K, V]) -> Mapping[K, V]:
        return self._tables[table]

    def set(self, table: Table[K, V], key: K, value: V) -> None:
        self._tables.put(table, key, value)

    def unset(self, table: Table[K, V], key: K) -> None:
        self._tables.discard(table, key)

    def _note(self, change: Change) -> None:
        self.time += 1
        self._revisions[change.key.kind] = self._revisions.get(change.key.kind, 0) + 1
        self.changes.append(change)

    def _tell_followers(self, *versions: Pod | None) -> None:
        for pod in versions:
            if pod is None or pod.owner is None:
                continue
            if follower := self.followers.get(pod.owner):
                follower.pods[pod.key] = None
            if pod.node:
                for owner in self.family_of(pod.owner) or (pod.owner,):
                    if (follower := self.followers.get(owner)) and follower.nodes is not None:
                        follower.nodes.add(pod.node)

    def _unlist(self, pod: Pod) -> None:
        self._count(pod, -1)
        if pod.owner:
            self.pods_by_owner.discard(pod.owner, pod.key)
        if pod.node:
            self.pods_by_node.discard(pod.node, pod.key)
        for claim in pod.claims():
            self.pods_by_claim.discard(claim, pod.key)

    def _count(self, pod: Pod, step: int) -> None:
        if pod.phase in FINISHED:
            return
        namespace = pod.key.namespace
        if count := self.census[namespace].get(pod.shape, 0) + step:
            self.census.put(namespace, pod.shape, count)
        else:
            self.census.discard(namespace, pod.shape)
