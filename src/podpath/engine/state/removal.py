"""Deleting things. A pod on a node terminates first, and a claim or volume that is in use lingers."""

from collections.abc import Callable

import msgspec

from podpath.engine.state.pod import Pod, changed
from podpath.engine.state.store import Store, Table
from podpath.kube.objects import Key, Obj, dig, with_value

TERMINATING: Table[Key, bool] = Table("pods that their kubelet has yet to stop")
DISRUPTED: Table[Key, int] = Table("how many pods each owner has lost to eviction, preemption or deletion")
SOME_TIME = "1970-01-01T00:00:00Z"
"""Time is logical, so every timestamp that the engine writes is this one."""


class Finalizer(msgspec.Struct, frozen=True):
    """An add-on's part: a deleted object of these kinds stays for as long as it is in use."""

    kinds: tuple[str, ...]
    in_use: Callable[[Store, Key], bool]


def remove_pod(store: Store, pod: Pod, *, disrupted: bool = False) -> None:
    """`disrupted` is for a removal that the pod's own controller did not ask for."""
    if disrupted and pod.owner and pod.active:
        store.set(DISRUPTED, pod.owner, store.read(DISRUPTED).get(pod.owner, 0) + 1)
    if pod.node is None or pod.finished:
        store.remove_pod(pod.key)
    elif not pod.terminating:
        store.put_pod(changed(pod, terminating=True))
        store.set(TERMINATING, pod.key, True)


def finish_terminating(store: Store) -> None:
    for key in list(store.read(TERMINATING)):
        store.unset(TERMINATING, key)
        if key in store.pods and store.pods[key].terminating:
            store.remove_pod(key)


def remove_object(store: Store, key: Key) -> None:
    obj = store.get(key)
    if obj is None or not _in_use(store, key, obj):
        store.remove(key)
    elif not is_deleting(obj):
        store.put(with_value(obj, ("metadata", "deletionTimestamp"), SOME_TIME))


def is_deleting(obj: Obj) -> bool:
    return dig(obj, "metadata", "deletionTimestamp") is not None


def _in_use(store: Store, key: Key, obj: Obj) -> bool:
    if key.kind == "PersistentVolumeClaim":
        return any(pod.node for pod in store.pods_by_claim[key].values())
    if key.kind == "ResourceClaim":
        return bool(dig(obj, "status", "reservedFor"))
    if any(key.kind in each.kinds and each.in_use(store, key) for each in store.settings.addons.parts(Finalizer)):
        return True
    return key.kind == "PersistentVolume" and dig(obj, "status", "phase") == "Bound"
