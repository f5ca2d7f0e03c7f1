"""Probes and hooks that name a port which their container does not declare."""

from collections.abc import Iterator

from podpath.engine.state.reason import Reason
from podpath.kube.gotext import quote
from podpath.kube.objects import FieldPath, Obj, dig

PROBES = ("startupProbe", "readinessProbe", "livenessProbe")


class PortNameMissing(Reason, frozen=True, kw_only=True):
    """`path` leads to the name, in a probe or a hook."""

    port: str


def unresolved(container: Obj, path: FieldPath, *handler: str) -> Iterator[PortNameMissing]:
    """`handler` leads from the container to a probe or a hook. Another container's ports do not count."""
    for action in ("httpGet", "tcpSocket") if handler[0] in container else ():
        port = dig(container, *handler, action, "port")
        if isinstance(port, str) and not port.isdigit() and port not in port_names(container):
            if handler[0] in PROBES:
                said = f"strconv.Atoi: parsing {quote(port)}: invalid syntax"
                kind = handler[0].removesuffix("Probe").capitalize()
                message = f"{kind} probe errored and resulted in unknown state: {said}"
            else:
                message = "PostStartHook failed"
            yield PortNameMissing("port-name-missing", message, (*path, *handler, action, "port"), port=port)


def port_names(container: Obj) -> list[str]:
    return [each["name"] for each in container.get("ports") or () if each.get("name")]
