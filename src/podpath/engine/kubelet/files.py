"""The volumes whose files a kubelet writes itself: ConfigMap, Secret, downward API and projected."""

from collections.abc import Iterator
from posixpath import normpath

from msgspec import Struct, structs

from podpath.engine.kubelet.downward import Host, field_value, resource_value
from podpath.engine.kubelet.lookup import UNKNOWN, Blocked, ConfigMissing, Reader, Reference, file_data, missing_key
from podpath.engine.state.reason import Reason
from podpath.kube import podspec
from podpath.kube.gotext import aggregate
from podpath.kube.objects import FieldPath, Obj

DEFAULT_MODE = 0o644
FILE_VOLUME_TYPES = ("configMap", "secret", "downwardAPI", "projected")

_NO_SUCH_KEY = {
    "ConfigMap": "configmap references non-existent config key: {}",
    "Secret": "references non-existent secret key: {}",
}


class File(Struct, frozen=True):
    content: bytes
    mode: int = DEFAULT_MODE

    def __repr__(self) -> str:
        """Less the content, which may be secret."""
        return f"File(mode={self.mode:#o})"


Files = dict[str, File]
"""By path below the volume's root."""


def mounted_volumes(spec: Obj) -> Iterator[tuple[FieldPath, Obj]]:
    """The volumes that some container uses, each with its path in the pod. A kubelet ignores the others."""
    used = {
        mount.get("name")
        for _, container in podspec.containers(spec)
        for uses in ("volumeMounts", "volumeDevices")
        for mount in container.get(uses) or ()
    }
    for index, volume in enumerate(spec.get("volumes") or ()):
        if volume.get("name") in used:
            yield ("spec", "volumes", index), volume


def file_volume_type(volume: Obj) -> str | None:
    return next((kind for kind in FILE_VOLUME_TYPES if volume.get(kind) is not None), None)


class Projector(Struct, frozen=True):
    """Works out the files of one pod's volumes."""

    pod: Obj
    reader: Reader
    host: Host

    def files(self, volume_type: str, source: Obj, path: FieldPath) -> Files:
        """`source` is the value of the volume's `volume_type` field, and `path` leads to it."""
        mode = _mode(source.get("defaultMode"), DEFAULT_MODE)
        if volume_type == "projected":
            return self._projected(source, path, mode)
        if volume_type == "secret":
            return self._entries(self.reader.reference("Secret", source, path, "secretName"), source, mode)
        return self._source(volume_type, source, path, mode)

    def _projected(self, projected: Obj, path: FieldPath, mode: int) -> Files:
        files: Files = {}
        failures: list[Reason] = []
        for index, entry in enumerate(projected.get("sources") or ()):
            for source_type, source in entry.items():
                try:
                    if source is not None:
                        files |= self._source(source_type, source, (*path, "sources", index, source_type), mode)
                except Blocked as blocked:
                    failures.append(blocked.reason)
        if failures:
            raise Blocked(_together(failures))
        return files

    def _source(self, source_type: str, source: Obj, path: FieldPath, mode: int) -> Files:
        match source_type:
            case "configMap":
                return self._entries(self.reader.reference("ConfigMap", source, path), source, mode)
            case "secret":
                return self._entries(self.reader.reference("Secret", source, path), source, mode)
            case "downwardAPI":
                items = enumerate(source.get("items") or ())
                return {_path(item): self._downward(item, (*path, "items", index), mode) for index, item in items}
            case "serviceAccountToken":
                return {_path(source): File(self.host.token(source).encode(), mode)}
        return {}

    def _downward(self, item: Obj, path: FieldPath, mode: int) -> File:
        if item.get("resourceFieldRef"):
            text = resource_value(self.pod, item["resourceFieldRef"], self.host, (*path, "resourceFieldRef"))
        else:
            text = field_value(self.pod, item.get("fieldRef") or {})
        return File(text.encode(errors="replace"), _mode(item.get("mode"), mode))

    def _entries(self, reference: Reference, source: Obj, mode: int) -> Files:
        items = source.get("items") or ()
        found = self.reader.read(reference, [item.get("key") for item in items])
        if found is UNKNOWN:
            return {}
        data = file_data(reference.key.kind, found)
        if not items:
            return {key: File(content, mode) for key, content in data.items()}
        files = {}
        for index, item in enumerate(items):
            key = item.get("key") or ""
            if key in data:
                files[_path(item)] = File(data[key], _mode(item.get("mode"), mode))
            elif not reference.optional:
                message = _NO_SUCH_KEY[reference.key.kind].format(key)
                raise Blocked(missing_key(message, reference, (*reference.path[:-1], "items", index, "key"), key, data))
        return files


def _path(item: Obj) -> str:
    return normpath(str(item.get("path") or ""))


def _mode(written: int | None, default: int) -> int:
    return default if written is None else written


def _together(failures: list[Reason]) -> Reason:
    """The first failure, in the words that a kubelet uses for them all."""
    message = aggregate(failure.message for failure in failures)
    if isinstance(first := failures[0], ConfigMissing):
        return structs.replace(first, message=message, others=tuple(failures[1:]))
    return structs.replace(first, message=message)
