"""The ResourceClaim controller: a claim from its template for each pod, and devices back once no pod uses them."""

from collections.abc import Iterable

from podpath.engine.apiserver import api
from podpath.engine.controllers.controller import Controller, World
from podpath.engine.devices import claims
from podpath.engine.devices.claims import CLAIM, REFUSED_CLAIMS, SHARES, TAKEN, TEMPLATE, Use
from podpath.engine.devices.extended import uses_devices
from podpath.engine.state import names
from podpath.engine.state.pod import Pod
from podpath.engine.state.pod_json import as_json
from podpath.engine.state.reason import Refusal
from podpath.engine.state.removal import is_deleting
from podpath.engine.state.store import Change, Store
from podpath.kube.objects import Key, Obj, annotations_of, controller_of, dig, key_of, labels_of, owner_reference

_USER = api.controller_user("resource-claim-controller")


def reconcile(world: World, key: Key) -> None:
    store = world.store
    if (pod := store.pods.get(key)) and pod.active:
        for use in claims.uses_of(store, pod):
            _provide(store, pod, use)
    elif key.kind == CLAIM and (claim := store.get(key)):
        _release(store, key, claim)


def _provide(store: Store, pod: Pod, use: Use) -> None:
    store.unset(REFUSED_CLAIMS, (pod.key, use.name))
    if use.claim is None and not (pod.node and pod.given_status) and (template := store.get(use.named)):
        _create(store, pod, use.name, template["spec"])
    elif (
        use.claim and use.allocation and pod.node and (shared := claims.with_consumer(use.claim, pod)) is not use.claim
    ):
        store.put(shared)


def _create(store: Store, pod: Pod, entry: str, template: Obj) -> None:
    prefix = Key(CLAIM, pod.key.namespace, f"{pod.key.name}-{entry}-")
    metadata = {
        "generateName": prefix.name,
        "namespace": prefix.namespace,
        "labels": labels_of(template),
        "annotations": annotations_of(template) | {claims.ENTRY_ANNOTATION: entry},
        "ownerReferences": [owner_reference(as_json(pod))],
    }
    try:
        claim = {"apiVersion": "resource.k8s.io/v1", "kind": CLAIM, "metadata": metadata, "spec": template["spec"]}
        api.create(store, claim, _USER)
        names.take_names(store, prefix)
    except Refusal as refusal:
        store.set(REFUSED_CLAIMS, (pod.key, entry), refusal)


def _release(store: Store, key: Key, claim: Obj) -> None:
    before = claims.consumers(claim)
    left = [each for each in before if _still_uses(store, key.namespace, each)]
    if not left and (is_deleting(claim) or _outlived_its_pod(store, claim)):
        store.remove(key)
    elif len(left) < len(before):
        store.put(claim | {"status": claim["status"] | {"reservedFor": left} if left else {}})


def _still_uses(store: Store, namespace: str, consumer: Obj) -> bool:
    key = Key("Pod", namespace, consumer["name"])
    if consumer["resource"] != "pods" or store.is_unknown(key):
        return True
    pod = store.pods.get(key)
    return pod is not None and pod.uid == consumer["uid"] and not pod.finished


def _outlived_its_pod(store: Store, claim: Obj) -> bool:
    owner = controller_of(claim)
    pod = store.pods.get(owner) if owner and claims.ENTRY_ANNOTATION in annotations_of(claim) else None
    return pod is not None and (pod.finished or not claims.is_made_for(claim, pod))


def _woken_by(store: Store, change: Change) -> Iterable[Key]:
    """Also keeps `TAKEN` and `SHARES` true, which cannot wait: the scheduler runs before any controller does."""
    refused = [pod for pod, _ in store.read(REFUSED_CLAIMS)]
    if change.key.kind == TEMPLATE:
        return [pod.key for pod in store.pods_in(change.key.namespace) if pod.shape.device_claims]
    if change.key.kind != CLAIM:
        return refused
    if dig(change.old, "status", "allocation") is not dig(change.new, "status", "allocation"):
        for pool, device in claims.held_devices(change.old):
            store.set(TAKEN, pool, store.read(TAKEN).get(pool, frozenset()) - {device})
        for pool, device in claims.held_devices(change.new):
            store.set(TAKEN, pool, store.read(TAKEN).get(pool, frozenset()) | {device})
        for pool, share in claims.held_shares(change.old):
            store.set(SHARES, pool, store.read(SHARES).get(pool, frozenset()) - {share})
        for pool, share in claims.held_shares(change.new):
            store.set(SHARES, pool, store.read(SHARES).get(pool, frozenset()) | {share})
    return refused if change.new is None else [change.key] if change.old is None else []


def _woken_by_pod(store: Store, old: Pod | None, new: Pod | None) -> Iterable[Key]:
    if old is None:
        return (new.key,) if new and new.shape.device_claims else ()
    if (new and not new.finished) or not uses_devices(store, old.shape):
        return ()
    return [key_of(use.claim) for use in claims.uses_of(store, old) if use.claim]


CONTROLLER = Controller(
    reconcile,
    watches=(CLAIM, TEMPLATE, "ResourceQuota"),
    woken_by=_woken_by,
    woken_by_pod=_woken_by_pod,
    pod_events=("created", "changed", "removed"),
)
