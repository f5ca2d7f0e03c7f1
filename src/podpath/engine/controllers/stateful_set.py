"""A StatefulSet keeps numbered pods, each with claims of its own, and replaces them from the highest down."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec

from podpath.engine.apiserver import api
from podpath.engine.controllers import revisions
from podpath.engine.controllers.controller import Controller, World
from podpath.engine.controllers.pod_maker import (
    CREATE_ERRORS,
    LOOPING,
    CreateError,
    check_pod_limit,
    create_named,
    pod_from_template,
)
from podpath.engine.controllers.revisions import Revision
from podpath.engine.controllers.roster import Roster, set_membership
from podpath.engine.state.documents import SOURCES
from podpath.engine.state.pod import Pod, Shape, Source
from podpath.engine.state.reason import Reason, Refusal
from podpath.engine.state.removal import is_deleting, remove_object, remove_pod
from podpath.engine.state.store import Store
from podpath.engine.volumes.claims import CLAIM, CLAIM_SOURCES
from podpath.kube.intstr import scaled
from podpath.kube.objects import Key, Obj, annotations_of, dig, labels_of, owner_reference, with_value

_ACCOUNT = "statefulset-controller"
_USER = api.controller_user(_ACCOUNT)
_MANY = 32


class _Members(Roster):
    """Its basis is the ordinals that the set wants, and the revision that they are to have."""

    basis: tuple[range, str]

    def __init__(self, store: Store, owner: Key, basis: tuple[range, str]) -> None:
        super().__init__(store, owner, basis)
        self.by_ordinal: dict[int, Pod] = {}
        self.healthy: set[int] = set()
        self.updated: set[int] = set()
        self.surplus: set[int] = set()
        self.lacking = set(basis[0])
        """Wanted ordinals that have no healthy pod."""
        self.outdated = set(basis[0])
        """Those that have no healthy pod of the new revision."""

    def enter(self, key: Key, pod: Pod | None) -> None:
        if not (number := key.name.rpartition("-")[2]).isdecimal():
            return
        ordinal, (wanted, revision) = int(number), self.basis
        if pod:
            self.by_ordinal[ordinal] = pod
        else:
            self.by_ordinal.pop(ordinal, None)
        healthy, updated = pod and _healthy(pod), pod and pod.shape.labels.get(revisions.LABEL) == revision
        set_membership(self.healthy, ordinal, healthy)
        set_membership(self.updated, ordinal, updated)
        set_membership(self.surplus, ordinal, pod and ordinal not in wanted)
        set_membership(self.lacking, ordinal, ordinal in wanted and not healthy)
        set_membership(self.outdated, ordinal, ordinal in wanted and not (healthy and updated))


class _Set(msgspec.Struct, frozen=True):
    store: Store
    key: Key
    obj: Obj
    members: _Members
    update: Revision
    current: Revision

    @property
    def spec(self) -> Obj:
        spec: Obj = self.obj["spec"]
        return spec

    @property
    def pods(self) -> dict[int, Pod]:
        return self.members.by_ordinal

    @property
    def ordinals(self) -> range:
        return self.members.basis[0]

    @property
    def ordered(self) -> bool:
        return self.spec.get("podManagementPolicy") != "Parallel"

    @property
    def partition(self) -> int:
        """Pods below this ordinal keep the old template."""
        return self.ordinals.start + (dig(self.spec, "updateStrategy", "rollingUpdate", "partition") or 0)

    def claims(self, ordinal: int) -> list[tuple[Key, Obj]]:
        return [
            (Key(CLAIM, self.key.namespace, f"{dig(each, 'metadata', 'name')}-{self.key.name}-{ordinal}"), each)
            for each in self.spec.get("volumeClaimTemplates") or ()
        ]


def reconcile(world: World, key: Key) -> None:
    store = world.store
    obj = store.get(key)
    if obj is None:
        return
    update = revisions.revision_for(store, key, obj["spec"]["template"], f"{key.name}-")
    history = store.read(revisions.HISTORY)[key]
    current = next((each for each in history if each.name == dig(obj, "status", "currentRevision")), update)
    start, replicas = dig(obj, "spec", "ordinals", "start") or 0, obj["spec"].get("replicas", 1)
    check_pod_limit(store, replicas - len(store.pods_by_owner[key]), update.source)
    members = _Members.of(store, key, (range(start, start + replicas), update.name))
    group, pods = _Set(store, key, obj, members, update, current), members.by_ordinal
    if _scale_up(group) and _scale_down(group) and dig(obj, "spec", "updateStrategy", "type") != "OnDelete":
        (_replace_several if store.settings.version.has("MaxUnavailableStatefulSet") else _replace_next)(group)
    updated, ready = len(members.updated), len(members.healthy)
    finished = updated == ready == len(pods) == len(group.ordinals)
    status = {"replicas": len(pods), "readyReplicas": ready, "availableReplicas": ready, "updatedReplicas": updated}
    store.set_status(
        obj, status | {"updateRevision": update.name, "currentRevision": (update if finished else current).name}
    )


def _healthy(pod: Pod) -> bool:
    return pod.ready and not pod.terminating


def _scale_up(group: _Set) -> bool:
    """Returns whether the set may go on to its next duty, as the other steps do."""
    if group.key in group.store.read(LOOPING):
        return False
    lacking = group.members.lacking
    if _are_alike(group) and not group.pods:
        return _create_all(group, sorted(lacking))
    for ordinal in [min(lacking)] if lacking and group.ordered else sorted(lacking):
        pod = group.pods.get(ordinal)
        if pod is not None and pod.finished:
            remove_pod(group.store, pod)
        elif pod is None:
            if not _create_claims(group, ordinal) or not _create_pod(group, ordinal):
                return False
        elif pod.phase == "Pending" and not _create_claims(group, ordinal):
            return False
        if group.ordered:
            return False
    return True


def _scale_down(group: _Set) -> bool:
    surplus = sorted(group.members.surplus, reverse=True)
    if not surplus:
        return True
    lowest_unhealthy = min(group.pods.keys() - group.members.healthy, default=None)
    for ordinal in surplus:
        pod = group.pods[ordinal]
        if not group.ordered or pod.ready or ordinal == lowest_unhealthy:
            remove_pod(group.store, pod)
            if dig(group.spec, "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete":
                for claim, _ in group.claims(ordinal):
                    remove_object(group.store, claim)
        if group.ordered:
            return False
    return True


def _replace_next(group: _Set) -> None:
    ordinal = max(group.members.outdated, default=-1)
    pod = group.pods.get(ordinal)
    if pod and ordinal >= group.partition and not pod.finished and ordinal not in group.members.updated:
        remove_pod(group.store, pod)


def _replace_several(group: _Set) -> None:
    """As many as `maxUnavailable` allows. From 1.37, a parallel set first replaces its broken old pods for free."""
    written = dig(group.spec, "updateStrategy", "rollingUpdate", "maxUnavailable")
    allowed = max(1, scaled(written, len(group.ordinals), round_up=False))
    members = group.members

    def old(ordinals: set[int]) -> Iterator[Pod]:
        for ordinal in sorted(ordinals, reverse=True):
            pod = group.pods.get(ordinal)
            if pod and ordinal >= group.partition and not pod.terminating and ordinal not in members.updated:
                yield pod

    frees_broken = not group.ordered and group.store.settings.version.minor >= 37
    broken = list(old(members.lacking)) if frees_broken else []
    others = old(members.outdated - members.lacking if frees_broken else members.outdated)
    for pod in (*broken, *islice(others, max(allowed - len(members.lacking), 0))):
        remove_pod(group.store, pod)


def _create_claims(group: _Set, ordinal: int) -> bool:
    store, source = group.store, group.store.read(SOURCES).get(group.key)
    for index, (key, template) in enumerate(group.claims(ordinal)):
        written = Source(source.document, ("spec", "volumeClaimTemplates", index)) if source else None
        existing = store.get(key)
        if existing and is_deleting(existing):
            message = f"pvc {key.name} is being deleted"
            refusal = Refusal(message, Reason("claim-deleting", message, objects=(key,)))
            store.set(CREATE_ERRORS, group.key, CreateError(message, refusal, existing, written))
            return False
        if existing or (ordinal in group.pods and store.is_unknown(key)):
            continue
        claim = _claim(group, key, template)
        try:
            api.create(store, claim, _USER)
        except Refusal as refusal:
            message = f"failed to create PVC {key.name}: {refusal.message}"
            store.set(CREATE_ERRORS, group.key, CreateError(message, refusal, claim, written))
            return False
        if written:
            store.set(CLAIM_SOURCES, key, written)
    return True


def _claim(group: _Set, key: Key, template: Obj) -> Obj:
    labels = labels_of(template) | (dig(group.spec, "selector", "matchLabels") or {})
    metadata: Obj = {
        "name": key.name,
        "namespace": key.namespace,
        "labels": labels,
        "annotations": annotations_of(template),
    }
    if dig(group.spec, "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
        metadata["ownerReferences"] = [owner_reference(group.obj)]
    return {"apiVersion": "v1", "kind": CLAIM, "metadata": metadata, "spec": template.get("spec") or {}}


def _identity(name: str) -> dict[str, str]:
    return {"statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": name.rpartition("-")[2]}


def _pod(group: _Set, ordinal: int, revision: Revision) -> Obj:
    name = f"{group.key.name}-{ordinal}"
    pod = pod_from_template(group.obj, revision.template)
    pod["metadata"] |= {"name": name, "labels": labels_of(pod) | {revisions.LABEL: revision.name} | _identity(name)}
    claimed = {dig(template, "metadata", "name"): key.name for key, template in group.claims(ordinal)}
    volumes = [{"name": volume, "persistentVolumeClaim": {"claimName": claim}} for volume, claim in claimed.items()]
    volumes += [volume for volume in pod["spec"].get("volumes") or () if volume.get("name") not in claimed]
    pod["spec"] = pod["spec"] | {"hostname": name, "subdomain": group.spec.get("serviceName"), "volumes": volumes}
    return pod


def _are_alike(group: _Set) -> bool:
    """Whether it starts many pods at once that differ only in their names. One admission then serves them all."""
    is_plain = not (group.ordered or group.spec.get("volumeClaimTemplates"))
    return is_plain and len(group.ordinals) >= _MANY and group.partition <= group.ordinals.start


def _create_all(group: _Set, ordinals: list[int]) -> bool:
    """They share one spec, and so lack the host names that would tell their specs apart."""
    store, source = group.store, group.update.source
    pod = with_value(_pod(group, ordinals[-1], group.update), ("spec", "hostname"), None)
    keys = [Key("Pod", group.key.namespace, f"{group.key.name}-{ordinal}") for ordinal in ordinals]

    def named(shape: Shape, key: Key) -> Shape:
        return shape.numbered(shape.metadata | {"labels": {**shape.labels, **_identity(key.name)}})

    if not any(key in store.pods for key in keys):
        with suppress(Refusal):
            create_named(store, pod, keys, _ACCOUNT, source, named)
    # Any that are left come one at a time, so that a refusal names the first pod that it is for.
    own = store.pods_by_owner[group.key]
    return all(_create_pod(group, ordinal) for ordinal, key in zip(ordinals, keys, strict=True) if key not in own)


def _create_pod(group: _Set, ordinal: int) -> bool:
    revision = group.current if ordinal < group.partition else group.update
    pod = _pod(group, ordinal, revision)
    try:
        api.create(group.store, pod, _USER, revision.source)
    except Refusal as refusal:
        group.store.set(CREATE_ERRORS, group.key, CreateError(refusal.message, refusal, pod, revision.source))
        return False
    return True


CONTROLLER = Controller(reconcile, ("StatefulSet",))
