"""Which sysctls a kubelet lets a pod set."""

from collections.abc import Iterator

from podpath.engine.state.reason import Reason
from podpath.kube.gotext import quote
from podpath.kube.objects import Obj, dig

SAFE = frozenset(
    {"kernel.shm_rmid_forced"}
    | {f"net.ipv4.ip_{each}" for each in ("local_port_range", "local_reserved_ports", "unprivileged_port_start")}
    | {f"net.ipv4.tcp_keepalive_{each}" for each in ("time", "intvl", "probes")}
    | {f"net.ipv4.{each}" for each in ("ping_group_range", "tcp_syncookies", "tcp_fin_timeout", "tcp_rmem", "tcp_wmem")}
)
_NAMESPACED = ("kernel.shm", "kernel.msg", "fs.mqueue.", "net.")


class UnsafeSysctl(Reason, frozen=True, kw_only=True):
    name: str
    can_be_allowed: bool
    """A kubelet's `allowedUnsafeSysctls` takes only those that are namespaced."""


def unsafe(spec: Obj) -> Iterator[UnsafeSysctl]:
    for index, each in enumerate(dig(spec, "securityContext", "sysctls") or ()):
        if (name := _with_dots(str(each.get("name") or ""))) not in SAFE:
            message = f"forbidden sysctl: {quote(name)} not allowlisted"
            path = ("spec", "securityContext", "sysctls", index, "name")
            is_namespaced = name == "kernel.sem" or name.startswith(_NAMESPACED)
            yield UnsafeSysctl("sysctl-forbidden", message, path, name=name, can_be_allowed=is_namespaced)


def _with_dots(name: str) -> str:
    """In a name that is written with slashes, dots and slashes trade places."""
    return name.translate(str.maketrans("./", "/.")) if "/" in name.partition(".")[0] else name
