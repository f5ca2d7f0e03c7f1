"""What keeps the kubelet or containerd from making a pod's sandbox."""

import re
from collections.abc import Iterator

from msgspec import structs

from podpath.engine.kubelet import cgroups
from podpath.engine.state.pod import Blocker
from podpath.engine.state.reason import Reason
from podpath.kube.gotext import quote
from podpath.kube.objects import Obj, dig

CLUSTER_DOMAIN = "cluster.local"
LONGEST_HOST_NAME = 64
_LONGEST_LABEL = 63
_CATEGORY = r"c[0-9]{1,4}(\.c[0-9]{1,4})?"
_SELINUX_LEVEL = re.compile(rf"s[0-9](-s[0-9])?(:{_CATEGORY}(,{_CATEGORY})*)?")


class HostNameTooLong(Reason, frozen=True, kw_only=True):
    host_name: str


def failure(reason: Reason) -> Blocker:
    return Blocker(
        "FailedCreatePodSandBox", structs.replace(reason, message=f"Failed to create pod sandbox: {reason.message}")
    )


def host_name_failure(spec: Obj, namespace: str, name: str) -> Blocker | None:
    """This alone depends on the pod's name, and so may differ between replicas."""
    if not (spec.get("setHostnameAsFQDN") and spec.get("subdomain")) or spec.get("hostNetwork"):
        return None
    host = str(spec.get("hostname") or name)[:_LONGEST_LABEL].rstrip("-.")
    full = f"{host}.{spec['subdomain']}.{namespace}.svc.{CLUSTER_DOMAIN}"
    if len(full) <= LONGEST_HOST_NAME:
        return None
    message = (
        f"failed to construct FQDN from pod hostname and cluster domain, FQDN {full} is too long "
        f"({LONGEST_HOST_NAME} characters is the max, {len(full)} characters requested)"
    )
    return failure(HostNameTooLong("host-name-too-long", message, ("spec", "setHostnameAsFQDN"), host_name=full))


def refusals(spec: Obj) -> Iterator[Reason]:
    security = spec.get("securityContext") or {}
    level = dig(security, "seLinuxOptions", "level")
    if level and not _SELINUX_LEVEL.fullmatch(level):
        message = f"failed to init selinux options: the format of 'level' {quote(level)} is not correct"
        yield Reason("selinux-level", message, ("spec", "securityContext", "seLinuxOptions", "level"))
    if security.get("runAsGroup") is not None and security.get("runAsUser") is None:
        message = f'failed to generate user string: user group "{security["runAsGroup"]}" is specified without user'
        yield Reason("group-without-user", message, ("spec", "securityContext", "runAsGroup"))
    yield from cgroups.of_pod(spec)
