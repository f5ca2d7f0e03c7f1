"""Writes a pod's volumes into its job's folder, and works out what each container binds where.

Containers can put symbolic links into the volumes that they write, and a bind through one would leave the folder.
So the job checks each path just before a container starts, and a container that runs beside others has their
`subPath`s pinned as mount points, which it cannot replace.
"""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from podpath.engine.kubelet.downward import Host
from podpath.engine.kubelet.files import DEFAULT_MODE, File, Files, Projector, file_volume_type
from podpath.engine.kubelet.lookup import Blocked, Reader, file_data
from podpath.kube.objects import Key, Obj, dig
from podpath.node.protocol import CreateRequest, Entry
from podpath.node.slurm.pod import Container, Mount, Pod, below
from podpath.node.slurm.site import Rejected, Site

_HOST_TYPES = {"Directory": Path.is_dir, "DirectoryOrCreate": Path.is_dir, "File": Path.is_file, "": Path.exists}


class Bind(NamedTuple):
    source: Path
    target: PurePosixPath
    read_only: bool


@dataclass
class Mounts:
    """One container's."""

    binds: list[Bind] = field(default_factory=list)
    """Outer targets first."""
    folders: list[Path] = field(default_factory=list)
    """Made when the container starts, unless an earlier container has put something there."""
    guarded: list[Path] = field(default_factory=list)
    """No part of these may be a symbolic link when the container starts."""


def inside(path: str) -> PurePosixPath:
    """A path in a container, made absolute and plain."""
    return PurePosixPath(posixpath.normpath("/" + path.lstrip("/")))


class Volumes:
    def __init__(self, request: CreateRequest, pod: Pod, folder: Path, site: Site) -> None:
        self._request = request
        self._pod = pod
        self._folder = folder
        self._site = site
        self._sources: dict[str, Path] = {}

    def write(self) -> dict[str, Mounts]:
        """By container name."""
        roles = self._pod.roles()
        mounts = {container.name: self._mounts(container) for _, container in roles}
        alone = len(list(takewhile(lambda role: role[0] == "init", roles)))
        sub_paths = {container.name: list(mounts[container.name].folders) for _, container in roles[alone:]}
        for name in sub_paths:
            self._pin(mounts[name], [path for other, paths in sub_paths.items() if other != name for path in paths])
        for own in mounts.values():
            own.binds.sort(key=lambda bind: len(bind.target.parts))
            own.guarded += [bind.source for bind in own.binds]
        return mounts

    def _mounts(self, container: Container) -> Mounts:
        if container.volume_devices:
            raise Rejected(f"container {container.name} asks for a block device, which a Slurm job cannot have")
        mounts = Mounts()
        for mount in container.volume_mounts:
            bind = self._bind(container, mount)
            mounts.binds.append(bind)
            if mount.sub_path:
                mounts.folders.append(bind.source)
        for bind in mounts.binds:
            if outer := _holder(bind.target.parent, mounts.binds):
                mounts.guarded.append(self._mount_point(outer, bind))
        return mounts

    def _bind(self, container: Container, mount: Mount) -> Bind:
        volume = next((volume for volume in self._pod.spec.volumes if volume.get("name") == mount.name), None)
        if volume is None:
            raise Rejected(f"container {container.name} mounts the volume {mount.name}, which the pod does not have")
        if mount.sub_path_expr and not mount.sub_path:
            raise Rejected(f"volume {mount.name}: the node must resolve subPathExpr")
        if not inside(mount.mount_path).name:
            raise Rejected(f"volume {mount.name} cannot be mounted at /")
        if mount.name not in self._sources:
            self._sources[mount.name] = self._set_up(volume, container)
        source = self._sources[mount.name] / below(mount.sub_path, f"the subPath of volume {mount.name}")
        return Bind(source, inside(mount.mount_path), mount.read_only or file_volume_type(volume) is not None)

    def _set_up(self, volume: Obj, container: Container) -> Path:
        kinds = [kind for kind, source in volume.items() if kind != "name" and source is not None]
        if kinds == ["hostPath"]:
            return self._host_path(volume["name"], volume["hostPath"])
        folder: Path = self._folder / volume["name"]
        folder.mkdir(mode=0o700)
        if kind := file_volume_type(volume):
            for path, file in self._files(volume, kind, container).items():
                mode = file.mode & (0o777 if kind == "configMap" else 0o700) | 0o400
                _write(folder / below(path, f"a file of volume {volume['name']}"), file.content, mode)
        elif kinds not in ([], ["emptyDir"]):
            raise Rejected(f"volume {volume['name']}: a Slurm job cannot mount a volume of type {kinds[0]}")
        return folder

    def _files(self, volume: Obj, kind: str, container: Container) -> Files:
        entry = next((entry for entry in self._request.entries if entry.name == container.name), Entry(container.name))

        def sent(objects: list[Obj], word: str, name: str) -> Obj:
            for found in objects:
                if dig(found, "metadata", "name") == name:
                    return found
            raise Rejected(
                f"could not find {word} {name} in container {container.name} in pod {self._pod.metadata.name}"
            )

        def lookup(key: Key) -> Obj:
            if key.kind == "Secret":
                return sent(entry.secrets, "secret", key.name)
            return sent(entry.config_maps, "configMap", key.name)

        if kind == "projected":  # interLink can be set to send none, and its own plugin then goes on without
            made_up = (found for found in entry.projected if dig(found, "metadata", "name") == volume["name"])
            return _projected_files(volume[kind], next(made_up, {}))
        try:
            projector = Projector(self._request.pod, Reader(self._pod.metadata.namespace, lookup), Host())
            return projector.files(kind, volume[kind], ())
        except Blocked as blocked:
            raise Rejected(f"volume {volume['name']}: {blocked}") from None

    def _host_path(self, name: str, source: Obj) -> Path:
        written, kind = source["path"], source.get("type") or ""
        path = Path("/", written).resolve()
        if not any(path.is_relative_to(allowed) for allowed in self._site.host_paths):
            raise Rejected(f"volume {name}: this site does not allow the host path {written} (--allow-host-path)")
        if path.is_relative_to(self._site.data) or self._site.data.is_relative_to(path):
            raise Rejected(f"volume {name}: the host path {written} would expose other pods' jobs")
        if kind not in _HOST_TYPES:
            raise Rejected(f"volume {name}: a Slurm job cannot mount a host path of type {kind}")
        if kind == "DirectoryOrCreate":
            path.mkdir(parents=True, exist_ok=True)
        if not _HOST_TYPES[kind](path):
            raise Rejected(f"volume {name}: there is no {'file' if kind == 'File' else 'directory'} at {written}")
        return path

    def _mount_point(self, outer: Bind, bind: Bind) -> Path:
        """A runtime cannot make one in a volume that is read-only, so we make those in our own volumes."""
        point = outer.source / bind.target.relative_to(outer.target)
        if outer.read_only and point.is_relative_to(self._folder) and not point.exists():
            if bind.source.is_file():
                _write(point, b"", 0o400)
            else:
                point.mkdir(parents=True)
        return point

    def _pin(self, own: Mounts, sub_paths: list[Path]) -> None:
        for outer in [bind for bind in own.binds if not bind.read_only and bind.source.is_relative_to(self._folder)]:
            for path in _steps_down(outer.source, sub_paths):
                target = outer.target / path.relative_to(outer.source)
                holder = _holder(target, own.binds)
                if holder and holder.target != target and holder.source / target.relative_to(holder.target) == path:
                    own.binds.append(Bind(path, target, holder.read_only))
                    own.folders.append(path)


def _holder(target: PurePosixPath, binds: list[Bind]) -> Bind | None:
    """The innermost bind that a path in the container lies in."""
    around = (bind for bind in binds if target.is_relative_to(bind.target))
    return max(around, key=lambda bind: len(bind.target.parts), default=None)


def _steps_down(top: Path, paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        yield from (step for step in (*reversed(path.parents), path) if top in step.parents)


def _projected_files(projected: Obj, made_up: Obj) -> Files:
    default: int = DEFAULT_MODE if projected.get("defaultMode") is None else projected["defaultMode"]
    modes = {
        posixpath.normpath(item["path"]): item["mode"]
        for entry in projected.get("sources") or ()
        for source in entry.values()
        for item in dig(source, "items") or ()
        if item.get("mode") is not None
    }
    return {path: File(content, modes.get(path, default)) for path, content in file_data("ConfigMap", made_up).items()}


def _write(path: Path, content: bytes, mode: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    path.write_bytes(content)
    path.chmod(mode)
