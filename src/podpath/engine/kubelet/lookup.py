"""How the kubelet's checks see the ConfigMaps and Secrets that a pod names: found, absent, or not known."""

import base64
import binascii
from collections.abc import Callable, Iterable
from enum import Enum
from typing import NamedTuple

from podpath.engine.state.reason import Reason
from podpath.kube.objects import FieldPath, Key, Obj


class ConfigMissing(Reason, frozen=True, kw_only=True):
    """Something that the pod reads from a ConfigMap or Secret is not there."""

    others: tuple[Reason, ...] = ()
    """In a projected volume, what is wrong with the sources after this one."""


class ObjectMissing(ConfigMissing, frozen=True, kw_only=True):
    keys: tuple[str, ...]
    """The keys that the pod asks the object for."""


class KeyMissing(ConfigMissing, frozen=True, kw_only=True):
    key: str
    keys: tuple[str, ...]
    """The keys that the pod could see in the object."""


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN
"""A lookup's answer when it cannot tell whether an object exists. The object is then taken to have every key."""

Lookup = Callable[[Key], Obj | Unknown | None]


class Reference(NamedTuple):
    """One place where a pod names an object. `path` leads from the pod's root to the name."""

    key: Key
    path: FieldPath
    optional: bool = False


class Blocked(Exception):
    """Ends the set-up of one volume or one container."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.message)
        self.reason = reason


class Reader:
    """Reads objects in one pod's namespace, and notes the references that it could not follow."""

    def __init__(self, namespace: str, lookup: Lookup) -> None:
        self.namespace = namespace
        self.assumed: list[Reference] = []
        self.skipped: list[Reference] = []
        self.unread: list[Reference] = []
        self.found: list[Key] = []
        self._lookup = lookup

    def reference(self, kind: str, source: Obj, path: FieldPath, name_field: str = "name") -> Reference:
        key = Key(kind, self.namespace, source.get(name_field) or "")
        return Reference(key, (*path, name_field), bool(source.get("optional")))

    def read(self, reference: Reference, keys: Iterable[str] = ()) -> Obj | Unknown:
        """The object, which is empty if it is optional and absent. `keys` are those that the pod asks it for."""
        found = self._lookup(reference.key) if reference.key.name else None
        if found is UNKNOWN:
            self.unread.append(reference)
        elif found is not None:
            self.found.append(reference.key)
        if found is UNKNOWN and not reference.optional:
            self.assumed.append(reference)
        if found is not None:
            return found
        if reference.optional:
            self.skipped.append(reference)
            return {}
        key = reference.key
        message = f'{key.kind.lower()} "{key.name}" not found'
        raise Blocked(ObjectMissing("config-object-missing", message, reference.path, (key,), keys=tuple(keys)))

    def note_pull_secret(self, source: Obj, path: FieldPath) -> None:
        """A kubelet tries the pull without a Secret that is absent, so this never blocks."""
        reference = self.reference("Secret", source, path)
        found = self._lookup(reference.key) if reference.key.name else {}
        if found is UNKNOWN:
            self.assumed.append(reference)
        elif found is None:
            self.skipped.append(reference)


def missing_key(message: str, reference: Reference, path: FieldPath, key: str, present: Iterable[str]) -> Reason:
    return KeyMissing("config-key-missing", message, path, (reference.key,), key=key, keys=tuple(sorted(present)))


def env_data(kind: str, obj: Obj) -> dict[str, bytes]:
    """The entries that env can see: all but a ConfigMap's `binaryData`."""
    if kind == "Secret":
        return _decoded(obj.get("data")) | _encoded(obj.get("stringData"))
    return _encoded(obj.get("data"))


def file_data(kind: str, obj: Obj) -> dict[str, bytes]:
    """The entries that a volume can see."""
    return _decoded(obj.get("binaryData")) | env_data(kind, obj)


def _encoded(entries: Obj | None) -> dict[str, bytes]:
    return {key: str(text or "").encode(errors="replace") for key, text in (entries or {}).items()}


def _decoded(entries: Obj | None) -> dict[str, bytes]:
    return {key: _from_base64(text) for key, text in _encoded(entries).items()}


def _from_base64(text: bytes) -> bytes:
    """An API server stores only valid base64, so anything else is a value that a dump has redacted."""
    try:
        return base64.b64decode(text)
    except binascii.Error:
        return b""
