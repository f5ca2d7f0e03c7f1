"""What a controller knows of its pods. A large workload's roster is kept, and only what has changed is looked at again.

A rollout of one pod at a time would otherwise go through all the pods at each of its steps.
"""

from collections.abc import Hashable
from typing import Self, TypeVar

from podpath.engine.state.pod import Pod
from podpath.engine.state.store import Follower, Store
from podpath.kube.objects import Key

T = TypeVar("T")

KEPT_FROM = 64
"""Pods."""


class Roster(Follower):
    def __init__(self, store: Store, owner: Key, basis: Hashable) -> None:
        super().__init__()
        self.owner, self.basis = owner, basis
        self.pods = dict.fromkeys(store.pods_by_owner[owner])

    @classmethod
    def of(cls, store: Store, owner: Key, basis: Hashable) -> Self:
        """`basis` is all else that the roster depends on."""
        roster, own = store.followers.get(owner), store.pods_by_owner[owner]
        if not isinstance(roster, cls) or roster.basis != basis:
            roster = cls(store, owner, basis)
            store.followers.pop(owner, None)
            if len(own) >= KEPT_FROM:
                store.followers[owner] = roster
        for key in roster.pods:
            roster.enter(key, own.get(key))
        roster.pods.clear()
        return roster

    def enter(self, key: Key, pod: Pod | None) -> None:
        """`pod` is None if it has gone."""
        raise NotImplementedError


def set_membership(members: set[T], member: T, belongs: object) -> None:
    if belongs:
        members.add(member)
    else:
        members.discard(member)
