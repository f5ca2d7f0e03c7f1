"""Limits that no cgroup can run with: memory in which runc itself dies, and CPU beyond what the kernel can count."""

from collections.abc import Iterator

from podpath.engine.state.reason import Reason
from podpath.kube import podspec
from podpath.kube.objects import FieldPath, Obj, dig
from podpath.kube.quantity import amount_of

LEAST_MEMORY = 2**20
"""runc takes about twice this to set a container up."""
_MOST_MILLICORES = (2**44 - 1) // 100
"""The kernel's largest quota, in microseconds for each period of 100 ms."""
_KILLED = "container init was OOM-killed (memory limit too low?)"


def of_container(container: Obj, path: FieldPath) -> Iterator[Reason]:
    """Also for the pod's own `resources`."""
    limits = dig(container, "resources", "limits") or {}
    if limits.get("memory") and 0 < amount_of("memory", limits["memory"]) < LEAST_MEMORY:
        yield Reason("memory-limit-too-small", _KILLED, (*path, "resources", "limits", "memory"))
    if limits.get("cpu") and (millicores := amount_of("cpu", limits["cpu"])) > _MOST_MILLICORES:
        message = f'failed to write "{millicores * 100}": write ...: invalid argument'
        yield Reason("cpu-limit-too-large", message, (*path, "resources", "limits", "cpu"))


def of_pod(spec: Obj) -> Iterator[Reason]:
    """The pod's cgroup, which holds the sandbox, has a memory limit if the pod or each of its containers has one."""
    yield from of_container(spec, ("spec",))
    containers = podspec.containers(spec)
    if all(dig(each, "resources", "limits", "memory") for _, each in containers):
        found = [reason for path, each in containers for reason in of_container(each, ("spec", *path))]
        small = [each for each in found if each.code == "memory-limit-too-small"]
        if small and amount_of("memory", podspec.pod_totals(spec, "limits")["memory"]) < LEAST_MEMORY:
            yield small[0]
