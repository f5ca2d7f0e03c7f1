"""Stores existing objects, oldest first, with what a later `kubectl apply` or Helm upgrade is compared with."""

from collections.abc import Iterable

import msgspec

from podpath.engine.admission.webhook import sidecars
from podpath.engine.apiserver.api import REMARKS, Remarks
from podpath.engine.existing import history
from podpath.engine.existing.decode import StoredCheck, decoded, not_stored, require_pod_template
from podpath.engine.existing.pods import load_pods
from podpath.engine.scheduler import profile
from podpath.engine.state.documents import DOCUMENTS, LAST_APPLIED, SOURCES, UNSEEN
from podpath.engine.state.pod import Source, logical_uid
from podpath.engine.state.reason import Doubt
from podpath.engine.state.store import Store
from podpath.kube import kinds
from podpath.kube.document import Document
from podpath.kube.objects import (
    LAST_APPLIED_ANNOTATION,
    TEMPLATE_PATHS,
    Key,
    Obj,
    annotations_of,
    dig,
    key_of,
    with_value,
)

_LARGEST_CLUSTER, _CUT_TO = 150_000, 1_000
_RESTARTED_AT = ("metadata", "annotations", "kubectl.kubernetes.io/restartedAt")


def load_existing(store: Store, documents: Iterable[Document], *, final: bool = False) -> None:
    """`final` says that no manifests follow, which could differ from what is inferred about a Deployment."""
    pods = []
    for document in sorted(documents, key=_creation_time):
        kind = document.obj["kind"]
        if kind == "Pod" and document.obj["apiVersion"] == "v1":
            pods.append(document)
        elif kind == profile.KIND:
            profile.configure(store, document)
        elif kind != "Event":
            _load_object(store, document)
    for key in store.all("Namespace"):
        if key not in store.read(DOCUMENTS) and not store.settings.knowledge.covers(key):
            store.set(UNSEEN, key, True)
    for pod, document in load_pods(store, pods):
        store.set(DOCUMENTS, pod.key, document)
        _remember_applied(store, pod.key, {"metadata": pod.shape.metadata})
    orphans = history.orphans_by_deployment(store)
    for document in history.inferred_deployments(store, orphans) if final else ():
        _load_object(store, document)
    history.infer_replica_sets(store, orphans)
    history.name_revisions(store)
    sidecars.remember(store)


def _creation_time(document: Document) -> str:
    metadata = document.obj.get("metadata")
    return str(metadata.get("creationTimestamp") or "") if type(metadata) is dict else ""


def _load_object(store: Store, document: Document) -> None:
    obj = decoded(document.obj, document, store.settings.addons.parts(StoredCheck))
    key = key_of(obj)
    if not key.name:
        raise not_stored(document, ("metadata", "name"), "is missing")
    require_pod_template(obj, document)
    entry = store.settings.addons.kinds.get(key.kind) if "." in key.kind else None
    namespaced = entry.namespaced if entry else kinds.is_namespaced(obj["apiVersion"], obj["kind"])
    if namespaced not in (None, bool(key.namespace)):
        obj = with_value(obj, ("metadata", "namespace"), store.settings.namespace if namespaced else None)
        key = key_of(obj)
    if not obj["metadata"].get("uid"):  # written by hand; what it comes to own must be able to name it
        obj = with_value(obj, ("metadata", "uid"), logical_uid(store.tick()))
    store.put(_of_bearable_size(store, key, obj))
    store.set(DOCUMENTS, key, document)
    if key.kind in TEMPLATE_PATHS:
        store.set(SOURCES, key, Source(document, TEMPLATE_PATHS[key.kind]))
    _remember_applied(store, key, obj)


def _of_bearable_size(store: Store, key: Key, obj: Obj) -> Obj:
    """A workload that asks for more pods than any cluster holds is cut down, so that it costs nobody else an answer."""
    field = "parallelism" if key.kind == "Job" else "replicas"
    if key.kind not in TEMPLATE_PATHS or (asked := dig(obj, "spec", field) or 0) <= _LARGEST_CLUSTER:
        return obj
    text = f"{key} asks for {asked:,} pods, of which podpath simulates {_CUT_TO:,}"
    store.set(REMARKS, key, Remarks(doubts=(Doubt("unmodelled", text, key),)))
    cut: Obj = with_value(obj, ("spec", field), _CUT_TO)
    return cut


def _remember_applied(store: Store, key: Key, obj: Obj) -> None:
    annotations = annotations_of(obj)
    if "meta.helm.sh/release-name" in annotations:
        store.set(LAST_APPLIED, key, _rendered_by_helm(key, obj))
    elif LAST_APPLIED_ANNOTATION in annotations:
        try:
            store.set(LAST_APPLIED, key, msgspec.json.decode(annotations[LAST_APPLIED_ANNOTATION], type=dict))
        except (msgspec.DecodeError, RecursionError):
            return


def _rendered_by_helm(key: Key, obj: Obj) -> Obj:
    """Helm keeps its last manifest in a Secret that is not read. Data and pod templates are taken to be all Helm's,
    so an upgrade removes from them what the chart no longer sets."""
    if key.kind in ("Deployment", "StatefulSet", "DaemonSet"):
        template = with_value(obj["spec"]["template"], _RESTARTED_AT, None)
        return {"spec": {"template": with_value(template, _RESTARTED_AT[:-1], annotations_of(template) or None)}}
    if key.kind == "CronJob":
        return {"spec": {"jobTemplate": obj["spec"]["jobTemplate"]}}
    return {"data": obj["data"]} if "data" in obj else {}
