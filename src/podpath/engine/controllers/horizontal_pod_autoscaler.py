"""An autoscaler keeps its target's replicas within its bounds. There are no metrics here, so it does nothing more."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from podpath.engine.controllers.controller import Controller, World
from podpath.engine.state.store import Change, Store
from podpath.kube.objects import FieldPath, Key, Obj, annotations_of, controller_of, dig, key_of, kind_of, with_value

KIND = "HorizontalPodAutoscaler"
SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")
UNBOUNDED = 2**31
HELD_AT_SIZE = "podpath/what-if"
"""The annotation of a workload whose replicas a what-if has set, and that its autoscaler is to leave alone."""
_DEFAULT_METRIC = {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization"}}}


class Utilization(NamedTuple):
    """A target that is a share of a request."""

    resource: str
    container: str | None
    """None is every container."""
    path: FieldPath


class Scaler(NamedTuple):
    key: Key
    target: Key
    least: int
    most: int
    least_at: FieldPath = ("spec", "minReplicas")
    most_at: FieldPath = ("spec", "maxReplicas")
    """Empty if nobody wrote the maximum."""
    utilizations: tuple[Utilization, ...] = ()
    wakes: bool = False
    """It also scales a target that has no replicas, which a HorizontalPodAutoscaler takes as switched off."""


class ScalerKind(msgspec.Struct, frozen=True):
    """An add-on's part: a kind that scales a workload through a HorizontalPodAutoscaler of its own."""

    kind: str
    read: Callable[[Store, Obj], Scaler]


def scalers_in(store: Store, namespace: str | None = None) -> Iterator[Scaler]:
    """A HorizontalPodAutoscaler that another of them owns is left out."""
    kinds = {each.kind: each.read for each in store.settings.addons.parts(ScalerKind)}
    for kind, read in kinds.items():
        yield from (read(store, obj) for obj in store.all(kind, namespace).values())
    for obj in store.all(KIND, namespace).values():
        owner = controller_of(obj)
        if not (owner and owner.kind in kinds and store.get(owner)) and dig(obj, "spec", "maxReplicas"):
            yield _read(obj)


def target_key(namespace: str, reference: Obj) -> Key:
    kind = kind_of({"apiVersion": reference.get("apiVersion") or "apps/v1", "kind": reference.get("kind") or ""})
    return Key(kind, namespace, reference.get("name") or "")


def _read(obj: Obj) -> Scaler:
    key, spec = key_of(obj), obj["spec"]
    utilizations = []
    for index, metric in enumerate(spec.get("metrics") or [_DEFAULT_METRIC]):
        source = metric.get("containerResource" if metric.get("type") == "ContainerResource" else "resource")
        if dig(source, "target", "type") == "Utilization":
            utilizations.append(
                Utilization(source.get("name", ""), source.get("container"), ("spec", "metrics", index))
            )
    target = target_key(key.namespace, spec.get("scaleTargetRef") or {})
    return Scaler(key, target, spec.get("minReplicas") or 1, spec["maxReplicas"], utilizations=tuple(utilizations))


def _woken_by(store: Store, change: Change) -> list[Key]:
    key, others = change.key, store.settings.addons.parts(ScalerKind)
    if change.new is None or not (others or store.all(KIND)):
        return []
    kinds = (KIND, *(each.kind for each in others))
    if not any(store.all(kind, key.namespace) for kind in kinds):
        return []
    if change.old and change.old.get("spec") is change.new.get("spec") and key.kind not in kinds:
        return []
    if key.kind in kinds:
        return [each.target for each in scalers_in(store, key.namespace) if each.key == key]
    return [key] if key.kind in SCALABLE or "." in key.kind else []


def _reconcile(world: World, key: Key) -> None:
    """Of several autoscalers, which would undo each other's work, the largest minimum is taken."""
    store, target = world.store, world.store.get(key)
    scalers = [each for each in scalers_in(store, key.namespace) if each.target == key]
    if not (scalers and target and (key.kind in SCALABLE or "." in key.kind)) or HELD_AT_SIZE in annotations_of(target):
        return
    replicas = dig(target, "spec", "replicas")
    if not isinstance(target.get("spec"), dict) or (replicas == 0 and not any(each.wakes for each in scalers)):
        return
    most = min(each.most for each in scalers)
    wanted = max(min(replicas if isinstance(replicas, int) else 1, most), *(each.least for each in scalers))
    if wanted != replicas:
        store.put(with_value(target, ("spec", "replicas"), wanted))


CONTROLLER = Controller(_reconcile, watches=("*",), woken_by=_woken_by)
