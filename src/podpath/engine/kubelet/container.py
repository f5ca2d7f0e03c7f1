"""A container as the runtime is given it: with its variables filled in, and each mount beside its volume's files."""

from collections.abc import Callable
from functools import cached_property
from posixpath import normpath
from typing import Any

import msgspec

from podpath.engine.kubelet.config import Resolution, security_setting
from podpath.engine.kubelet.env import expand
from podpath.engine.kubelet.files import DEFAULT_MODE, Files, file_volume_type
from podpath.kube import podspec
from podpath.kube.objects import FieldPath, Obj, dig


def absolute(path: str) -> str:
    return normpath("/" + path.lstrip("/"))


def below(folder: str, path: str) -> str | None:
    """The way from a folder down to a path. It is empty for the folder itself, and None for a path outside it."""
    prefix = folder.rstrip("/") + "/"
    return "" if path == folder else path.removeprefix(prefix) if path.startswith(prefix) else None


class Mount(msgspec.Struct, frozen=True, dict=True):
    path: FieldPath
    spec: Obj
    volume_path: FieldPath
    volume: Obj
    files: Files
    """Those that the kubelet writes into the volume."""
    is_known: bool
    """`files` is all that the volume holds."""

    @cached_property
    def at(self) -> str:
        return absolute(str(self.spec.get("mountPath") or ""))

    @cached_property
    def sub_path(self) -> str:
        return absolute(str(self.spec.get("subPath") or self.spec.get("subPathExpr") or "")).lstrip("/")

    @property
    def source(self) -> str | None:
        """The volume's type, if it is one that the kubelet writes. Such a volume is always mounted read-only."""
        return file_volume_type(self.volume)

    @property
    def is_file(self) -> bool:
        return self.sub_path in self.files or dig(self.volume, "hostPath", "type") in ("File", "FileOrCreate")

    def entry(self, path: str) -> str:
        """What the volume calls a path of the container that lies in this mount."""
        return "/".join(filter(None, (self.sub_path, below(self.at, path))))

    def has(self, entry: str) -> bool:
        return not entry or any(below(entry, file) is not None for file in self.files)

    def mode_field(self, entry: str) -> FieldPath:
        """The field that sets the mode of one of the volume's files, written or not."""
        base = (*self.volume_path, str(self.source))
        source = self.volume[str(self.source)]
        holders = [(base, source)] + [
            ((*base, "sources", index, kind), inner)
            for index, each in enumerate(source.get("sources") or ())
            for kind, inner in each.items()
        ]
        for path, holder in holders:
            for index, item in enumerate(dig(holder, "items") or ()):
                if normpath(item.get("path") or "") == entry and item.get("mode") is not None:
                    return *path, "items", index, "mode"
        return *base, "defaultMode"

    def mode(self, entry: str) -> int:
        written = dig(self.volume, *self.mode_field(entry)[len(self.volume_path) :])
        return DEFAULT_MODE if written is None else int(written)


class Container(msgspec.Struct, frozen=True, dict=True):
    pod: Obj
    path: FieldPath
    spec: Obj
    resolve: Callable[[], Resolution]
    """Many questions about a container need no files and no variables, which take the longest to work out."""

    @property
    def resolution(self) -> Resolution:
        return self.resolve()

    @property
    def name(self) -> str:
        return str(self.spec.get("name") or "")

    @property
    def image(self) -> str:
        return str(self.spec.get("image") or "")

    @property
    def keeps_running(self) -> bool:
        """It is an app container or a sidecar, and so runs beside the others."""
        return self.path[1] == "containers" or podspec.is_sidecar(self.spec)

    @property
    def env(self) -> dict[str, str]:
        return dict(self.resolution.env.get(self.name) or {})

    @cached_property
    def words(self) -> list[str]:
        """`command` and then `args`."""
        written = [*(self.spec.get("command") or ()), *(self.spec.get("args") or ())]
        env = self.env if written else {}
        return [expand(str(each or ""), env) for each in written]

    @property
    def command(self) -> list[str]:
        """The whole command line. It is empty if the image supplies its start."""
        return self.words if self.spec.get("command") else []

    def word_path(self, index: int) -> FieldPath:
        count = len(self.spec.get("command") or ())
        return (*self.path, "command", index) if index < count else (*self.path, "args", index - count)

    def security(self, name: str) -> Any:
        return dig(self.pod, *self.security_path(name))

    def security_path(self, name: str) -> FieldPath:
        return security_setting(self.pod, self.path, name)

    @cached_property
    def mounts(self) -> list[Mount]:
        volumes = {each.get("name"): (i, each) for i, each in enumerate(self.pod["spec"].get("volumes") or ())}
        unread = {each.path[:3] for each in self.resolution.unread}
        found = []
        for number, mount in enumerate(self.spec.get("volumeMounts") or ()):
            if mount.get("name") in volumes:
                index, volume = volumes[mount["name"]]
                place, files = ("spec", "volumes", index), self.resolution.volumes.get(mount["name"])
                is_known = files is not None and place not in unread and not mount.get("subPathExpr")
                is_known = is_known and not _has_other_sources(volume)
                found.append(Mount((*self.path, "volumeMounts", number), mount, place, volume, files or {}, is_known))
        return found

    def mount_over(self, path: str, but: Mount | None = None) -> Mount | None:
        """The innermost mount that holds a path."""
        over = (each for each in self.mounts if each is not but and below(each.at, path) is not None)
        return max(over, key=lambda each: len(each.at), default=None)


def containers_of(pod: Obj, resolve: Callable[[], Resolution]) -> list[Container]:
    return [Container(pod, ("spec", *path), each, resolve) for path, each in podspec.containers(pod["spec"])]


def _has_other_sources(volume: Obj) -> bool:
    """Certificates and trust bundles are files that a manifest does not show."""
    kinds = {kind for each in dig(volume, "projected", "sources") or () for kind in each}
    return not kinds <= {"configMap", "secret", "downwardAPI", "serviceAccountToken"}
