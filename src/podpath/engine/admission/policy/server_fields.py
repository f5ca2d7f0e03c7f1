"""Metadata that the store leaves out, though a real object has it and a policy can tell.

Anything applied with kubectl has an annotation, so `annotations['team']` fails for lack of `team`.
"""

import msgspec

from podpath.engine.admission.policy.null_fields import with_nulls
from podpath.engine.admission.request import Request
from podpath.engine.state.documents import DOCUMENTS, LAST_APPLIED
from podpath.engine.state.memo import per_object
from podpath.engine.state.removal import SOME_TIME
from podpath.engine.state.store import Store
from podpath.kube import kinds
from podpath.kube.document import Document
from podpath.kube.objects import Key, Obj

_ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration"


def as_served(store: Store, key: Key, obj: Obj, applying: Document | None = None) -> Obj:
    """`applying` is the document that is about to become the last one applied."""
    metadata = {"creationTimestamp": SOME_TIME, **obj["metadata"]}
    document = applying or store.read(DOCUMENTS).get(key)
    applied = document and (document.obj if applying else store.read(LAST_APPLIED).get(key))
    if document and applied and document.medium != "helm":
        metadata["annotations"] = {**metadata.get("annotations", {}), _ANNOTATION: _recorded(applied)}
    served = {**obj, "metadata": metadata}
    resource = kinds.known(obj["apiVersion"], obj["kind"])
    written = applying.obj if applying else None
    return with_nulls(resource.struct, served, written) if resource and resource.struct else served


def as_sent(request: Request) -> Obj:
    """The object as a mutating policy sees it. A new one has yet to get its uid, its time and a generated name."""
    served = as_served(request.store, request.key, request.obj, request.document)
    for field in _not_yet_set(request):
        served["metadata"].pop(field, None)
    return served


def from_sent(request: Request, changed: Obj) -> Obj:
    """Undoes `as_sent`, in place, on a decoded copy. An object that exists keeps its name."""
    metadata, own = changed["metadata"], request.obj["metadata"]
    kept = [field for field in ("name", "namespace") if request.old is not None or not metadata.get(field)]
    for field in (*kept, "uid", "creationTimestamp"):
        metadata.pop(field, None)
        metadata.update({field: own[field]} if field in own else {})
    if _ANNOTATION not in own.get("annotations", ()):
        metadata.get("annotations", {}).pop(_ANNOTATION, None)
        if not metadata.get("annotations"):
            metadata.pop("annotations", None)
    return changed


def _not_yet_set(request: Request) -> tuple[str, ...]:
    if request.old is not None:
        return ()
    generated = request.name_as_sent != request.key.name
    return ("uid", "creationTimestamp", "name") if generated else ("uid", "creationTimestamp")


@per_object
def _recorded(applied: Obj) -> str:
    if applied["kind"] == "Secret":
        applied = {field: value for field, value in applied.items() if field not in ("data", "stringData")}
    return msgspec.json.encode(applied, order="sorted").decode() + "\n"
