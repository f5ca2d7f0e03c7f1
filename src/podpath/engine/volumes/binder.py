"""The persistent volume controller: it pairs claims with volumes, and releases a volume when its claim goes."""

from collections.abc import Iterable
from operator import attrgetter

from podpath.engine.state.removal import is_deleting, remove_object
from podpath.engine.state.store import Change, Store
from podpath.engine.volumes import claims
from podpath.engine.volumes.claims import CLAIM, VOLUME, Unbound
from podpath.kube.objects import Key, Obj, annotations_of, dig, key_of, labels_of, with_value
from podpath.kube.selectors import label_selector

PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"


def mismatch(claim: Obj, volume: Obj) -> str | None:
    """The first property in which a volume does not suit a claim, named as the claim's spec names it."""
    wanted, offered = claim["spec"], volume["spec"]
    if (claims.class_name(claim) or "") != (claims.class_name(volume) or ""):
        return "storageClassName"
    if claims.capacity(volume) < claims.requested_size(claim):
        return "resources"
    if wanted.get("volumeMode", "Filesystem") != offered.get("volumeMode", "Filesystem"):
        return "volumeMode"
    if not set(wanted.get("accessModes") or ()) <= set(offered.get("accessModes") or ()):
        return "accessModes"
    if (wanted.get("volumeAttributesClassName") or "") != (offered.get("volumeAttributesClassName") or ""):
        return "volumeAttributesClassName"
    selector = None if wanted.get("volumeName") else wanted.get("selector")
    return "selector" if selector and not label_selector(selector).matches(labels_of(volume)) else None


def candidates(unbound: list[Unbound], claim: Obj) -> list[Unbound]:
    """The free volumes that suit a claim, smallest first."""
    free = [each for each in unbound if not each.claim]
    if claim["spec"].get("selector"):
        suitable = [each for each in free if not mismatch(claim, each.obj)]
    else:
        offers = {offer for offer, obj in {each.offer: each.obj for each in free}.items() if not mismatch(claim, obj)}
        suitable = [each for each in free if each.offer in offers]
    return sorted(suitable, key=attrgetter("size"))


def reserved_for(unbound: list[Unbound], claim: Obj) -> list[Unbound]:
    """The volumes that are set aside for a claim, and can hold it."""
    key = key_of(claim)
    reserved = [each for each in unbound if each.claim == key and _is_reserved_for(each.obj, claim)]
    return [each for each in reserved if mismatch(claim, each.obj) in (None, "storageClassName", "selector")]


def reserve(store: Store, claim: Obj, volume: Obj) -> None:
    """The scheduler's half of a binding. It places further pods before this controller does the other half."""
    store.put(named := _naming(claim, volume))
    store.set(claims.UNBOUND_VOLUMES, key_of(named), _unbound(named))


def bind(store: Store, claim: Obj, volume: Obj) -> None:
    store.put({**_naming(claim, volume), "status": {"phase": "Bound"}})
    store.unset(claims.UNBOUND_VOLUMES, key_of(volume))
    mark_bound(store, with_value(claim, ("spec", "volumeName"), volume["metadata"]["name"]), volume["spec"])


def _naming(claim: Obj, volume: Obj) -> Obj:
    metadata = claim["metadata"]
    reference = {
        "kind": CLAIM,
        "namespace": metadata["namespace"],
        "name": metadata["name"],
        "uid": metadata.get("uid"),
    }
    named: Obj = with_value(volume, ("spec", "claimRef"), reference)
    return named


def mark_bound(store: Store, claim: Obj, offered: Obj) -> None:
    status = {"phase": "Bound", "accessModes": offered.get("accessModes"), "capacity": offered.get("capacity")}
    store.put({**claim, "status": status})
    store.unset(claims.UNBOUND_CLAIMS, key_of(claim))


def woken_by(store: Store, change: Change) -> Iterable[Key]:
    if change.key.kind == CLAIM:
        volume = dig(change.old, "spec", "volumeName")
        return [Key(VOLUME, "", volume), change.key] if volume and change.new is None else [change.key]
    if change.key.kind == VOLUME and dig(change.new, "status", "phase") == "Bound":
        return [change.key]
    if change.key.kind == VOLUME and change.new and (claim := _claim_key(change.new)):
        return [change.key, claim]
    return [*([change.key] if change.key.kind == VOLUME else []), *store.read(claims.UNBOUND_CLAIMS)]


def reconcile(store: Store, key: Key) -> None:
    obj = store.get(key)
    if obj is None:
        store.unset(claims.UNBOUND_CLAIMS, key)
        store.unset(claims.UNBOUND_VOLUMES, key)
    elif key.kind == VOLUME:
        _sync_volume(store, key, obj)
    elif not claims.is_bound(obj):
        store.set(claims.UNBOUND_CLAIMS, key, True)
        _sync_claim(store, obj)


def _sync_claim(store: Store, claim: Obj) -> None:
    if name := claim["spec"].get("volumeName"):
        _bind_named(store, claim, Key(VOLUME, "", name))
        return
    unbound = unbound_volumes(store)
    found = reserved_for(unbound, claim)
    if not found and not claims.waits_for_consumer(store, claim):
        # Volumes with no more access modes than were asked for go first.
        found = sorted(candidates(unbound, claim), key=lambda each: len(each.obj["spec"].get("accessModes") or ()))
    if found:
        bind(store, claim, found[0].obj)
    elif claims.class_name(claim) is None and (default := claims.default_class(store)):
        store.put(with_value(claim, ("spec", "storageClassName"), default.name))


def _bind_named(store: Store, claim: Obj, key: Key) -> None:
    volume = store.get(key)
    if volume is None:
        return
    if _is_reserved_for(volume, claim) or not (_claim_key(volume) or is_deleting(volume) or mismatch(claim, volume)):
        bind(store, claim, volume)


def _sync_volume(store: Store, key: Key, volume: Obj) -> None:
    claim_key, uid = _claim_key(volume), dig(volume, "spec", "claimRef", "uid")
    if not claim_key or not uid:
        store.set_status(volume, {"phase": "Available"})
        store.set(claims.UNBOUND_VOLUMES, key, _unbound(store.get(key) or volume))
        return
    if store.is_unknown(claim_key) or dig(store.get(claim_key), "metadata", "uid") == uid:
        return
    store.unset(claims.UNBOUND_VOLUMES, key)
    store.set_status(volume, {"phase": "Released"})
    disposable = PROVISIONED_BY in annotations_of(volume) and volume["spec"].get("persistentVolumeReclaimPolicy")
    if is_deleting(volume) or disposable == "Delete":
        remove_object(store, key)


def unbound_volumes(store: Store) -> list[Unbound]:
    """The scheduler may ask before this controller has seen a change."""
    volumes = store.all(VOLUME)
    return [
        now
        for key, each in store.read(claims.UNBOUND_VOLUMES).items()
        if (volume := volumes.get(key)) and not (now := each if each.obj is volume else _unbound(volume)).deleting
    ]


def _unbound(volume: Obj) -> Unbound:
    spec, size = volume["spec"], claims.capacity(volume).nanos
    offer = claims.class_name(volume), size, *map(spec.get, ("volumeMode", "accessModes", "volumeAttributesClassName"))
    terms = claims.volume_terms(volume)
    return Unbound(volume, _claim_key(volume), is_deleting(volume), size, repr(offer), terms, repr(terms))


def _claim_key(volume: Obj) -> Key | None:
    reference = dig(volume, "spec", "claimRef")
    return Key(CLAIM, reference.get("namespace", ""), reference.get("name", "")) if reference else None


def _is_reserved_for(volume: Obj, claim: Obj) -> bool:
    reference, metadata = volume["spec"].get("claimRef"), claim["metadata"]
    if not reference or reference.get("name") != metadata["name"]:
        return False
    uid = reference.get("uid")
    return _claim_key(volume) == key_of(claim) and (not uid or uid == metadata.get("uid"))
