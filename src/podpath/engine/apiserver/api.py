"""The API server's verbs: each write goes through admission and then into the store. All may raise `Refusal`."""

from collections.abc import Sequence
from typing import NamedTuple

from podpath.engine.admission import chain, resources
from podpath.engine.admission.request import Operation, Request
from podpath.engine.state import names
from podpath.engine.state.origins import Origin
from podpath.engine.state.pod import Pod, Shape, Source, changed, logical_uid
from podpath.engine.state.pod_json import as_json, shared_metadata
from podpath.engine.state.reason import Doubt, Reason, Refusal
from podpath.engine.state.removal import remove_object, remove_pod
from podpath.engine.state.scenario import User
from podpath.engine.state.store import GONE, Store, Table
from podpath.kube.document import Document
from podpath.kube.objects import Key, Obj, controller_of, deep_copy, key_of


class Remarks(NamedTuple):
    """What admission had to say about an object that it let in."""

    warnings: tuple[str, ...] = ()
    origins: Sequence[Origin] = ()
    assumed: tuple[Key, ...] = ()
    doubts: tuple[Doubt, ...] = ()


REMARKS: Table[Key, Remarks] = Table("admission's remarks on each object")


def controller_user(controller: str) -> User:
    groups = ("system:serviceaccounts", "system:serviceaccounts:kube-system", "system:authenticated")
    return User(f"system:serviceaccount:kube-system:{controller}", groups)


def get(store: Store, key: Key) -> Obj | None:
    """Any object as JSON, a pod included."""
    return as_json(store.pods[key]) if key in store.pods else store.get(key)


def create(store: Store, obj: Obj, user: User, source: Source | None = None, *, stored_form: bool = False) -> Key:
    """`obj` has its namespace set, if its kind has one. `source` is where a pod was written."""
    request = prepared(store, obj, user, source, stored_form=stored_form)
    chain.charge(request)
    if get(store, request.key) is not None:
        message = f'{resources.resource_of(request).qualified} "{request.key.name}" already exists'
        raise Refusal(message, Reason("already-exists", message, ("metadata", "name")), status="AlreadyExists")
    time = store.tick()
    if request.key.kind == "Pod":
        shape = shape_of(request, source)
        store.put_pod(Pod(request.key, shape, time, controller_of(request.obj), shape.spec.get("nodeName") or None))
    else:
        store.put(request.obj)
    _keep_remarks(request)
    return request.key


def prepared(store: Store, obj: Obj, user: User, source: Source | None = None, *, stored_form: bool = False) -> Request:
    """A create that has passed everything but quota, and is not yet stored."""
    key, metadata = key_of(obj), dict(obj.get("metadata") or {})
    if not key.name and metadata.get("generateName"):
        key = next(names.free_names(store, key._replace(name=metadata["generateName"])))
    metadata.update(name=key.name, uid=logical_uid(store.time + 1))
    request = Request(store, "CREATE", key, {**obj, "metadata": metadata}, user, document=_applied(store, user, source))
    request.stored_form = stored_form
    chain.prepare(request)
    return request


def shape_of(request: Request, source: Source | None) -> Shape:
    metadata, spec = shared_metadata(request.obj["metadata"]), request.obj["spec"]
    return Shape(metadata, spec, source, request.origins, tuple(request.assumed), tuple(request.doubts))


def update(store: Store, obj: Obj, user: User, source: Source | None = None, subresource: str = "") -> None:
    """Replaces an object that exists."""
    request = _admitted(store, "UPDATE", key_of(obj), dict(obj), user, subresource, source)
    pod = store.pods.get(request.key)
    if pod is None:
        store.put(request.obj)
    elif not subresource:
        if "nodeName" not in pod.shape.spec:
            request.obj["spec"].pop("nodeName", None)
        request.inherit(pod.shape.origins)
        request.assumed += pod.shape.assumed
        request.doubts += pod.shape.doubts
        shape = shape_of(request, source or pod.shape.source)
        store.put_pod(changed(pod, shape=shape, owner=controller_of(request.obj)))
    if not subresource:
        _keep_remarks(request)


def delete(store: Store, key: Key, user: User) -> None:
    """Deletes an object that exists. The garbage collector sees to what it owned."""
    _admitted(store, "DELETE", key, deep_copy(get(store, key)), user)
    if key in store.pods:
        remove_pod(store, store.pods[key], disrupted=True)
    else:
        remove_object(store, key)


def _admitted(
    store: Store,
    operation: Operation,
    key: Key,
    obj: Obj,
    user: User,
    subresource: str = "",
    source: Source | None = None,
) -> Request:
    request = Request(store, operation, key, obj, user, get(store, key), subresource, _applied(store, user, source))
    chain.prepare(request)
    if operation == "UPDATE" and not subresource:
        chain.charge(request)
    return request


def _applied(store: Store, user: User, source: Source | None) -> Document | None:
    return source.document if source and user == store.settings.user else None


def _keep_remarks(request: Request) -> None:
    store = request.store
    store.unset(GONE, request.key)
    remarks = Remarks(tuple(request.warnings), request.origins, tuple(request.assumed), tuple(request.doubts))
    if any(remarks):
        store.set(REMARKS, request.key, remarks)
    else:
        store.unset(REMARKS, request.key)
