"""`kubectl apply` and `kubectl delete` of one document."""

from contextlib import suppress
from typing import Any

from podpath.engine.admission import kubectl, resources
from podpath.engine.apiserver import api
from podpath.engine.state.documents import DOCUMENTS, LAST_APPLIED, SOURCES
from podpath.engine.state.pod import Source
from podpath.engine.state.reason import Reason, Refusal
from podpath.engine.state.store import GONE, Store
from podpath.kube.document import Document
from podpath.kube.objects import TEMPLATE_PATHS, Key, Obj, with_value


def apply(store: Store, document: Document, sent: Obj | None = None, key: Key | None = None) -> Key:
    """`sent` is what the server takes in, if that is less than the document has. `key` is its target, if known."""
    key = key or kubectl.target(store, document.obj)
    wanted: Obj = with_value(sent or document.obj, ("metadata", "namespace"), key.namespace or None)
    source = Source(document, TEMPLATE_PATHS.get(key.kind, ()))
    live, last = api.get(store, key), store.read(LAST_APPLIED).get(key)
    if live is None:
        key = api.create(store, wanted, store.settings.user, source)
    elif (merged := kubectl.merged(last, live, wanted)) != live or last != wanted:
        api.update(store, merged, store.settings.user, source)
    store.set(DOCUMENTS, key, document)
    store.set(LAST_APPLIED, key, wanted)
    if key.kind in TEMPLATE_PATHS:
        store.set(SOURCES, key, source)
    if isinstance(wanted.get("status"), dict) and (key.kind == "Node" or "." in key.kind):
        _write_status(store, key, wanted["status"])
    return key


def delete(store: Store, document: Document, *, missing_ok: bool = False) -> None:
    key = kubectl.target(store, document.obj)
    if api.get(store, key) is not None:
        api.delete(store, key, store.settings.user)
    elif missing_ok or store.is_unknown(key):
        store.set(GONE, key, True)
    else:
        raise _not_found(store, document, key)


def patch(store: Store, document: Document) -> Key:
    """Unlike an apply, this leaves what was last applied, and where the object is written, as they were."""
    key = kubectl.target(store, document.obj)
    live = api.get(store, key)
    if live is None:
        raise _not_found(store, document, key)
    patched = merge_patch(live, document.obj)
    if pod := store.pods.get(key):
        store.remove_pod(key)
        patched["spec"] = merge_patch(pod.shape.spec, document.obj.get("spec") or {})
        api.create(store, patched, store.settings.user, pod.shape.source)
        return key
    api.update(store, patched, store.settings.user)
    if key.kind == "Node" and "status" in document.obj:
        _write_status(store, key, document.obj["status"])
    return key


def merge_patch(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    merged.update({field: merge_patch(merged.get(field), value) for field, value in patch.items()})
    return {field: value for field, value in merged.items() if value is not None}


def _write_status(store: Store, key: Key, status: Obj) -> None:
    """Stands in for the kubelet or operator that would report this status. If it is refused, the object stays."""
    stored = store.get(key) or {}
    old = stored.get("status")
    if not status.items() <= (old or {}).items() and (merged := merge_patch(old, status)) != old:
        with suppress(Refusal):
            api.update(store, {**stored, "status": merged}, store.settings.user, subresource="status")


def _not_found(store: Store, document: Document, key: Key) -> Refusal:
    resource = resources.find(store, document.obj["apiVersion"], document.obj["kind"])
    message = f'{resource.qualified if resource else key.kind} "{key.name}" not found'
    return Refusal(message, Reason("object-missing", message, ("metadata", "name"), (key,)), status="NotFound")
