"""The mounts that runc cannot make. In its messages, `...` stands for a path on the node."""

from collections.abc import Iterator

from podpath.engine.kubelet.container import Container, Mount, absolute, below
from podpath.engine.state.reason import Reason
from podpath.kube import token_volume
from podpath.kube.objects import FieldPath, dig

TERMINATION_LOG = "/dev/termination-log"
_RUNTIME_FILES = ("/etc/hostname", "/etc/hosts", "/etc/resolv.conf")
_MAY_BE_REPLACED_IN_PROC = (
    *("cpuinfo", "diskstats", "meminfo", "stat", "swaps", "uptime", "loadavg", "slabinfo"),
    *("sys/kernel/ns_last_pid", "sys/crypto/fips_enabled"),
)


class BadMount(Reason, frozen=True, kw_only=True):
    """`path` leads to the `mountPath` at fault."""

    other: FieldPath = ()
    """The `mountPath` of the mount that it collides with."""
    file: str = ""
    """The runtime's own file that has no place."""


def refusals(container: Container) -> Iterator[BadMount]:
    termination_log = container.spec.get("terminationMessagePath") or TERMINATION_LOG
    folders = {each.get("mountPath") for each in container.spec.get("volumeMounts") or ()}
    if termination_log == TERMINATION_LOG and folders <= {token_volume.FOLDER}:
        return
    for mount in container.mounts:
        yield from _reserved(mount)
        if (outer := container.mount_over(mount.at, but=mount)) and outer.at not in ("/", mount.at):
            yield from _nested(outer, mount)
    for file in (*_RUNTIME_FILES, absolute(termination_log)):
        outer = container.mount_over(file)
        if outer and outer.at not in ("/", file) and outer.source and not outer.has(outer.entry(file)):
            message = _failed(file, "open ...: read-only file system")
            yield BadMount("mount-over-runtime-file", message, _place(outer), file=file)


def _reserved(mount: Mount) -> Iterator[BadMount]:
    in_proc = below("/proc", mount.at)
    if mount.at == "/":
        yield BadMount("mount-over-root", _failed("/", 'mountpoint "..." is on the top of rootfs'), _place(mount))
    elif in_proc and in_proc not in _MAY_BE_REPLACED_IN_PROC:
        message = _failed(mount.at, '"..." cannot be mounted because it is inside /proc')
        yield BadMount("mount-in-proc", message, _place(mount))
    elif in_proc == "" and not dig(mount.volume, "hostPath"):
        message = _failed(mount.at, '"..." cannot be mounted because it is not of type proc')
        yield BadMount("mount-in-proc", message, _place(mount))


def _nested(outer: Mount, inner: Mount) -> Iterator[BadMount]:
    """In a volume that it writes, the kubelet makes a folder for each mount below, even for that of a single file."""
    if outer.is_file:
        message = _failed(inner.at, "open ...: not a directory")
        yield BadMount("mount-below-file", message, _place(inner), other=_place(outer))
    elif outer.source and not outer.sub_path and inner.is_file:
        message = _failed(inner.at, "mount ...: not a directory")
        yield BadMount("file-mount-in-volume", message, _place(inner), other=_place(outer))


def _place(mount: Mount) -> FieldPath:
    return *mount.path, "mountPath"


def _failed(at: str, cause: str) -> str:
    return f'error mounting "..." to rootfs at "{at}": {cause}'
