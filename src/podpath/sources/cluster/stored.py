"""Decodes the objects that an API server returns, quickly enough for the largest clusters.

Nearly all of a dump is pods, and replicas repeat each other. So a pod is decoded only as far as podpath reads it,
and the parts that repeat are decoded once and shared, which also lets the engine see that two pods have one shape.
"""

import re
from typing import Any

import msgspec
from msgspec import Raw, Struct, structs

from podpath.kube.objects import Obj
from podpath.sources.text import limits
from podpath.sources.text.files import typed_item, why_no_object
from podpath.sources.text.stream import is_too_deep, json_float

_NOTHING = Raw(b"null")
_NODE_NAME = re.compile(rb'"nodeName":\s*"([-.\w]+)"')
_OTHER_THAN_POD = re.compile(rb'\{\s*"apiVersion":\s*"[^"]+",\s*"kind":\s*"(?!Pod")')
_TOKEN_VOLUME = b'"kube-api-access-'
_PER_POD_ANNOTATIONS = ("cni.projectcalico.org/", "k8s.v1.cni.cncf.io/network-status", "k8s.ovn.org/")


class StoredError(ValueError):
    """Why an item is no object. It never quotes a value."""


class _Slim(Struct, frozen=True, gc=False, omit_defaults=True, rename="camel"):
    """Fields that are not named are skipped without being decoded."""


class _Waiting(_Slim, frozen=True):
    reason: str | None = None
    message: str | None = None


class _Terminated(_Slim, frozen=True):
    reason: str | None = None
    exit_code: int | None = None


class _ContainerState(_Slim, frozen=True):
    waiting: _Waiting | None = None
    running: _Slim | None = None
    terminated: _Terminated | None = None


class _ContainerStatus(_Slim, frozen=True):
    name: str = ""
    image: str | None = None
    ready: bool | None = None
    restart_count: int | None = None
    state: _ContainerState | None = None
    last_state: _ContainerState | None = None


class _Condition(_Slim, frozen=True):
    type: str = ""
    status: str | bool = ""
    reason: str | None = None
    message: str | None = None


class _ClaimStatus(_Slim, frozen=True):
    name: str = ""
    resource_claim_name: str | None = None


class _Status(_Slim, frozen=True):
    phase: str | None = None
    reason: str | None = None
    message: str | None = None
    nominated_node_name: str | None = None
    start_time: str | None = None
    conditions: tuple[_Condition, ...] | None = None
    init_container_statuses: tuple[_ContainerStatus, ...] | None = None
    container_statuses: tuple[_ContainerStatus, ...] | None = None
    resource_claim_statuses: tuple[_ClaimStatus, ...] | None = None


class _Metadata(_Slim, frozen=True):
    name: str | None = None
    namespace: str | None = None
    uid: str | None = None
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None
    labels: Raw = _NOTHING
    annotations: Raw = _NOTHING
    owner_references: Raw = _NOTHING
    finalizers: Raw = _NOTHING


class _Item(_Slim, frozen=True):
    api_version: str | None = None
    kind: str | None = None
    metadata: _Metadata | None = None
    spec: Raw = _NOTHING
    status: _Status | None = None


class _Usual(Struct, gc=False, rename="camel", forbid_unknown_fields=True):
    """The outline of most objects. It lets `managedFields`, which can be half of an object, be passed over."""

    api_version: str
    kind: str
    metadata: dict[str, Raw]
    spec: dict[str, Any] | msgspec.UnsetType = msgspec.UNSET
    status: dict[str, Any] | msgspec.UnsetType = msgspec.UNSET


class Page(Struct, rename="camel"):
    """A List with its items still undecoded, or the head of any other object."""

    api_version: str = ""
    kind: str = ""
    metadata: dict[str, Any] | None = None
    items: list[Raw] | msgspec.UnsetType | None = msgspec.UNSET
    format: Any = None
    cluster: Any = None
    """With `format`, only in a snapshot."""


decode_page = msgspec.json.Decoder(Page).decode
_decode_item = msgspec.json.Decoder(_Item).decode
_decode_usual = msgspec.json.Decoder(_Usual, float_hook=json_float).decode
_decode_value = msgspec.json.Decoder(float_hook=json_float).decode
_decode_fields = msgspec.json.Decoder(dict[str, Raw] | None).decode


class StoredReader:
    """What one reader returns shares its parts, so none of it may be changed in place."""

    def __init__(self) -> None:
        self._values: dict[bytes, Any] = {b"null": None}
        self._annotations: dict[bytes, Any] = {b"null": None}
        self._specs: dict[bytes, Obj | None] = {}
        self._statuses: dict[_Status, Obj] = {}

    def read(self, raw: Raw | bytes, holder: Obj) -> Obj:
        """`holder` has the `apiVersion` and `kind` of the List that the item is in."""
        try:
            return (_OTHER_THAN_POD.match(raw) and _usual(raw)) or self._any(raw, holder)
        except msgspec.DecodeError as error:
            raise StoredError(f"this is not as an API server writes it: {error}") from None
        except UnicodeDecodeError:
            raise StoredError("this object is not UTF-8; save the file as UTF-8") from None
        except OverflowError:
            raise StoredError("a number in this object is too large") from None
        except RecursionError:
            raise StoredError(limits.TOO_DEEP) from None

    def _any(self, raw: Raw | bytes, holder: Obj) -> Obj:
        try:
            item = _decode_item(raw)
        except msgspec.ValidationError:
            obj = self._whole(raw, holder)
            if (obj["apiVersion"], obj["kind"]) == ("v1", "Pod"):
                raise
            return obj
        if (item.kind == "Pod" and item.api_version == "v1") or (not item.kind and holder["kind"] == "PodList"):
            return self._pod(item)
        return self._whole(raw, holder)

    def _whole(self, raw: Raw | bytes, holder: Obj) -> Obj:
        obj = typed_item(_decode(bytes(raw)), holder)
        if cause := why_no_object(obj):
            raise StoredError(cause)
        if not isinstance(obj.get("metadata"), dict | None):
            raise StoredError("`metadata` must be a map")
        (obj.get("metadata") or {}).pop("managedFields", None)
        return dict(obj)

    def _pod(self, item: _Item) -> Obj:
        given = item.metadata or _Metadata()
        metadata: Obj = {"name": given.name, "namespace": given.namespace, "uid": given.uid}
        metadata["creationTimestamp"] = given.creation_timestamp
        if given.deletion_timestamp:
            metadata["deletionTimestamp"] = given.deletion_timestamp
        if labels := self._shared(bytes(given.labels)):
            metadata["labels"] = labels
        if owners := self._shared(bytes(given.owner_references)):
            metadata["ownerReferences"] = owners
        if given.annotations is not _NOTHING and (annotations := self._shared_annotations(bytes(given.annotations))):
            metadata["annotations"] = annotations
        if given.finalizers is not _NOTHING and (finalizers := self._shared(bytes(given.finalizers))):
            metadata["finalizers"] = finalizers
        status = self._status(item.status) if item.status else {}
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": metadata,
            "spec": self._spec(item.spec),
            "status": status,
        }

    def _shared(self, written: bytes) -> Any:
        try:
            return self._values[written]
        except KeyError:
            return self._values.setdefault(written, _decode(written))

    def _shared_annotations(self, written: bytes) -> Any:
        """Less those in which a network plugin notes each pod's address."""
        if written not in self._annotations:
            value = _decode(written)
            if isinstance(value, dict):
                value = {key: item for key, item in value.items() if not key.startswith(_PER_POD_ANNOTATIONS)}
            self._annotations[written] = self._shared(msgspec.json.encode(value))
        return self._annotations[written]

    def _spec(self, raw: Raw) -> Any:
        """Replicas differ in their node, and in the random name of their token's volume."""
        written = bytes(raw)
        if (at := written.rfind(_TOKEN_VOLUME)) > 0 and written[at + 22 : at + 23] == b'"':
            written = written.replace(written[at : at + 23], _TOKEN_VOLUME + b'token"')
        at = written.rfind(b'"nodeName"')
        if at > 0 and (node := _NODE_NAME.match(written, at)):
            spec = self._shared_spec(written[: node.start(1)] + written[node.end(1) :])
            if type(spec) is dict and spec.get("nodeName") == "":
                return spec | {"nodeName": node[1].decode()}
        return self._shared_spec(written)

    def _shared_spec(self, written: bytes) -> Any:
        """Specs that differ in one field, as a DaemonSet's do in their affinity, still share the others."""
        try:
            return self._specs[written]
        except KeyError:
            fields = _decode_fields(written)
            spec = fields and {name: self._shared(bytes(value)) for name, value in fields.items()}
            return self._specs.setdefault(written, spec)

    def _status(self, status: _Status) -> Obj:
        timeless = structs.replace(status, start_time=None)
        shared = self._statuses.get(timeless)
        if shared is None:
            shared = self._statuses[timeless] = msgspec.json.decode(msgspec.json.encode(timeless))
        return shared | {"startTime": status.start_time} if status.start_time else shared


def _usual(raw: Raw | bytes) -> Obj | None:
    """None for an object that has another outline, or that needs a closer look."""
    try:
        given = _decode_usual(raw)
    except msgspec.ValidationError:
        return None
    given.metadata.pop("managedFields", None)
    if given.kind in ("", "Pod") or not given.api_version or _may_be_too_deep(msgspec.json.encode(given)):
        return None
    metadata = _decode_value(msgspec.json.encode(given.metadata))
    obj = {"apiVersion": given.api_version, "kind": given.kind, "metadata": metadata}
    if given.spec is not msgspec.UNSET:
        obj["spec"] = given.spec
    if given.status is not msgspec.UNSET:
        obj["status"] = given.status
    return obj


def _may_be_too_deep(written: bytes) -> bool:
    return len(written) > 2 * limits.MAX_DEPTH and written.count(b"{") + written.count(b"[") > limits.MAX_DEPTH


def _decode(written: bytes) -> Any:
    value = _decode_value(written)
    if _may_be_too_deep(written) and is_too_deep(value):
        raise StoredError(limits.TOO_DEEP)
    return value
