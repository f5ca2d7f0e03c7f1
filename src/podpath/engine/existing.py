"""Taking in a cluster's present state as it is: no admission, and nothing that runs is moved."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec

from podpath.engine.apply import DOCUMENTS, LAST_APPLIED, SOURCES
from podpath.engine.controllers import revisions
from podpath.engine.pod import Pod, Shape, Source
from podpath.engine.pod_json import shared_metadata
from podpath.engine.removal import TERMINATING, is_deleting
from podpath.engine.scheduler import profile
from podpath.engine.store import Store
from podpath.kube.document import Document
from podpath.kube.objects import TEMPLATE_PATHS, Key, Obj, annotations_of, controller_of, dig, key_of

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def load_existing(store: Store, documents: Iterable[Document]) -> None:
    shapes: dict[bytes, Shape] = {}
    for document in sorted(documents, key=lambda each: dig(each.obj, "metadata", "creationTimestamp") or ""):
        obj, key = document.obj, key_of(document.obj)
        if key.kind == profile.KIND:
            profile.configure(store, document)
        elif key.kind == "Pod":
            _load_pod(store, key, document, shapes)
        else:
            store.put(obj)
            store.set(DOCUMENTS, key, document)
            if key.kind in TEMPLATE_PATHS:
                store.set(SOURCES, key, Source(document, TEMPLATE_PATHS[key.kind]))
        with suppress(KeyError, msgspec.DecodeError):
            store.set(LAST_APPLIED, key, msgspec.json.decode(annotations_of(obj)[_LAST_APPLIED], type=dict))
    for kind in ("StatefulSet", "DaemonSet"):
        for key, obj in store.all(kind).items():
            _name_revision(store, key, obj)


def _load_pod(store: Store, key: Key, document: Document, shapes: dict[bytes, Shape]) -> None:
    obj, status = document.obj, document.obj.get("status") or {}
    metadata = shared_metadata(obj["metadata"])
    spec = {field: value for field, value in obj["spec"].items() if field != "nodeName"}
    shape = shapes.setdefault(msgspec.json.encode((metadata, spec)), Shape(metadata, spec, Source(document)))
    node, time = obj["spec"].get("nodeName") or None, store.tick()
    phase = status.get("phase") if status.get("phase") in ("Running", "Succeeded", "Failed") else None
    conditions = {each.get("type"): each.get("status") for each in status.get("conditions") or ()}
    pod = Pod(
        key,
        shape,
        time,
        controller_of(obj),
        node,
        phase or "Pending",
        started=time if node else 0,
        ready=phase == "Running" and conditions.get("Ready", "True") == "True",
        terminating=is_deleting(obj),
        given_uid=obj["metadata"].get("uid"),
        given_status=status,
    )
    store.put_pod(pod)
    if pod.terminating:
        store.set(TERMINATING, key, True)


def _name_revision(store: Store, key: Key, obj: Obj) -> None:
    """The real revision hash cannot be recomputed, so the present template takes the name that the cluster gave it."""
    pods = list(store.pods_by_owner[key].values())
    name = dig(obj, "status", "updateRevision") or (pods[-1].shape.labels.get(revisions.LABEL) if pods else None)
    if name:
        store.set(
            revisions.HISTORY, key, (revisions.Revision(name, obj["spec"]["template"], store.read(SOURCES)[key]),)
        )
