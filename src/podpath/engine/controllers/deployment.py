"""A Deployment keeps a ReplicaSet for each template, and moves replicas from the old ones to the new."""

import msgspec

from podpath.engine.controllers.controller import Controller, World
from podpath.engine.controllers.pod_maker import create_child
from podpath.engine.controllers.revisions import same_template
from podpath.engine.state.names import template_hash
from podpath.engine.state.store import Store
from podpath.kube.intstr import scaled
from podpath.kube.objects import Key, Obj, annotations_of, dig, key_of, labels_of, owner_reference, with_value

HASH_LABEL = "pod-template-hash"
_DESIRED = "deployment.kubernetes.io/desired-replicas"
_MOST = "deployment.kubernetes.io/max-replicas"
_HASH_PATH = ("metadata", "labels", HASH_LABEL)


def _size(replica_set: Obj) -> int:
    return int(replica_set["spec"].get("replicas", 1))


def _available(replica_set: Obj) -> int:
    return dig(replica_set, "status", "availableReplicas") or 0


class Rollout(msgspec.Struct, frozen=True):
    """A Deployment with its ReplicaSets, oldest first."""

    store: Store
    deployment: Obj
    new: Obj | None
    old: list[Obj]

    @property
    def wanted(self) -> int:
        return _size(self.deployment)

    @property
    def rolling(self) -> bool:
        return bool(dig(self.deployment, "spec", "strategy", "type") != "Recreate")

    @property
    def all(self) -> list[Obj]:
        return [*self.old, self.new] if self.new else self.old

    def slack(self) -> tuple[int, int]:
        """How many pods there may be above the wanted number, and how many below it may be unavailable."""
        written = dig(self.deployment, "spec", "strategy", "rollingUpdate") or {}
        if not self.rolling:
            return 0, 0
        surge = scaled(written.get("maxSurge", "25%"), self.wanted, round_up=True)
        unavailable = scaled(written.get("maxUnavailable", "25%"), self.wanted, round_up=False)
        return surge, min(unavailable if surge or unavailable else 1, self.wanted)

    def scale(self, replica_set: Obj, size: int) -> bool:
        """Returns whether that changed anything."""
        notes = {_DESIRED: str(self.wanted), _MOST: str(self.wanted + self.slack()[0])}
        if size == _size(replica_set) and (not size or annotations_of(replica_set).get(_DESIRED) == notes[_DESIRED]):
            return False
        noted = with_value(replica_set, ("metadata", "annotations"), annotations_of(replica_set) | notes)
        self.store.put(with_value(noted, ("spec", "replicas"), size))
        return True


def _has_template(replica_set: Obj, template: Obj) -> bool:
    """Most revisions differ in their first image, which is quick to see."""
    own = replica_set["spec"]["template"]
    if own["spec"]["containers"][0].get("image") != template["spec"]["containers"][0].get("image"):
        return False
    return same_template(own["spec"], template["spec"]) and same_template(_metadata_of(own), _metadata_of(template))


def _metadata_of(template: Obj) -> Obj:
    metadata: Obj = template.get("metadata") or {}
    if HASH_LABEL not in (labels := metadata.get("labels") or {}):
        return metadata
    return metadata | {"labels": {name: value for name, value in labels.items() if name != HASH_LABEL}}


def rollout_of(store: Store, deployment: Obj) -> Rollout:
    sets = [each for key, each in store.owned[key_of(deployment)].items() if key.kind == "ReplicaSet"]
    new = next((each for each in sets if _has_template(each, deployment["spec"]["template"])), None)
    return Rollout(store, deployment, new, [each for each in sets if each is not new])


def reconcile(world: World, key: Key) -> None:
    deployment = world.store.get(key)
    if deployment is None:
        return
    rollout = rollout_of(world.store, deployment)
    active = [each for each in rollout.all if _size(each)]
    rescaled = any(annotations_of(each).get(_DESIRED, str(rollout.wanted)) != str(rollout.wanted) for each in active)
    if deployment["spec"].get("paused") or rescaled:
        _rescale(rollout, active)
    elif rollout.rolling:
        _roll(rollout)
    else:
        _recreate(rollout)
    available = sum(map(_available, rollout.all))
    status = {
        "replicas": sum(dig(each, "status", "replicas") or 0 for each in rollout.all),
        "updatedReplicas": dig(rollout.new, "status", "replicas") or 0,
        "readyReplicas": available,
        "availableReplicas": available,
    }
    world.store.set_status(deployment, status)


def _roll(rollout: Rollout) -> None:
    surge, unavailable = rollout.slack()
    total, new = sum(map(_size, rollout.all)), rollout.new
    size = min(rollout.wanted, (_size(new) if new else 0) + max(rollout.wanted + surge - total, 0))
    if new is None:
        _create(rollout, size)
        return
    if rollout.scale(new, size):
        return
    floor = rollout.wanted - unavailable
    removable = total - floor - (size - _available(new))
    if removable <= 0:
        return
    sizes = []
    for old in rollout.old:
        unhealthy = min(max(_size(old) - _available(old), 0), removable)
        sizes.append(_size(old) - unhealthy)
        removable -= unhealthy
    spare = max(sum(map(_available, rollout.all)) - floor, 0)
    for old, left in zip(rollout.old, sizes, strict=True):
        rollout.scale(old, max(left - spare, 0))
        spare = max(spare - left, 0)


def _recreate(rollout: Rollout) -> None:
    store = rollout.store
    scaled_down = [rollout.scale(old, 0) for old in rollout.old]
    if any(scaled_down) or any(
        not pod.finished for old in rollout.old for pod in store.pods_by_owner[key_of(old)].values()
    ):
        return
    if rollout.new:
        rollout.scale(rollout.new, rollout.wanted)
    else:
        _create(rollout, rollout.wanted)


def _rescale(rollout: Rollout, active: list[Obj]) -> None:
    """A change of `replicas` comes before any step of a rollout. Mid-rollout, it is shared out by size."""
    if len(active) <= 1 or not rollout.rolling:
        for replica_set in active or rollout.all[-1:]:
            rollout.scale(replica_set, rollout.wanted if len(active) <= 1 else _size(replica_set))
        return
    allowed = rollout.wanted + rollout.slack()[0] if rollout.wanted else 0
    total = sum(map(_size, active))
    left = change = allowed - total
    ordered = sorted(reversed(active) if change > 0 else active, key=_size, reverse=True)
    sizes = []
    for replica_set in ordered:
        before = annotations_of(replica_set).get(_MOST, "")
        share = int(_size(replica_set) * allowed / ((int(before) if before.isdigit() else 0) or total) + 0.5)
        step = (min if change > 0 else max)(share - _size(replica_set), left) if left else 0
        sizes.append(_size(replica_set) + step)
        left -= step
    sizes[0] = max(sizes[0] + left, 0)
    for replica_set, size in zip(ordered, sizes, strict=True):
        rollout.scale(replica_set, size)


def _create(rollout: Rollout, size: int) -> None:
    store, deployment, key = rollout.store, rollout.deployment, key_of(rollout.deployment)
    revision = template_hash(deployment["spec"]["template"])
    template = with_value(deployment["spec"]["template"], _HASH_PATH, revision)
    selector = with_value(deployment["spec"]["selector"], ("matchLabels", HASH_LABEL), revision)
    replica_set = {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": {
            "name": f"{key.name[: 252 - len(revision)]}-{revision}",
            "namespace": key.namespace,
            "labels": labels_of(template),
            "annotations": {_DESIRED: str(rollout.wanted), _MOST: str(rollout.wanted + rollout.slack()[0])},
            "ownerReferences": [owner_reference(deployment)],
        },
        "spec": {"replicas": size, "selector": selector, "template": template},
    }
    create_child(store, key, replica_set, "deployment-controller")


CONTROLLER = Controller(reconcile, ("Deployment",))
