"""All that a pod's own spec decides on a node, in the order in which a kubelet, containerd and runc meet it."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from podpath.engine.kubelet import cgroups, config, images, mounts, probes, process, sandbox, volume_plugins
from podpath.engine.kubelet.config import FAILED_MOUNT, Resolution
from podpath.engine.kubelet.container import Container, containers_of
from podpath.engine.kubelet.files import mounted_volumes
from podpath.engine.state.images import Image
from podpath.engine.state.pod import Blocker, Pod
from podpath.kube import virtual_node
from podpath.kube.objects import Obj, dig, labels_of
from podpath.kube.privacy import has_withheld_part

_UNHEALTHY = "Unhealthy"


class Machine(NamedTuple):
    """What matters of a node."""

    os: str = "linux"
    architecture: str = ""
    """Empty if it is not known."""
    is_virtual: bool = False
    """It has no container runtime, so only the kubelet's own rules for files and variables hold."""

    @classmethod
    def of(cls, node: Obj) -> "Machine":
        labels = labels_of(node)
        system, architecture = labels.get("kubernetes.io/os", "linux"), labels.get("kubernetes.io/arch", "")
        return cls(system, architecture, not virtual_node.has_kubelet(node))

    @property
    def platform(self) -> str:
        return self.architecture and f"{self.os}/{self.architecture}"


class Outcome(msgspec.Struct, frozen=True):
    """The same for all pods of one shape on one kind of machine."""

    volumes: Blocker | None = None
    containers: Blocker | None = None
    """It may be the sandbox that fails."""
    unready: Blocker | None = None
    """The containers run, and a probe can never succeed."""
    checks_host_name: bool = False

    def blocker(self, spec: Obj, namespace: str, name: str, uid: str) -> Blocker | None:
        host_name = sandbox.host_name_failure(spec, namespace, name) if self.checks_host_name else None
        found = self.volumes or host_name or self.containers
        return found and config.for_pod(found, namespace, name, uid)

    def blocker_of(self, pod: Pod) -> Blocker | None:
        if not (self.volumes or self.containers or self.checks_host_name):
            return None
        return self.blocker(pod.shape.spec, pod.key.namespace, pod.key.name, pod.uid)


class Runtime(msgspec.Struct, frozen=True):
    machine: Machine = msgspec.field(default_factory=Machine)
    answers: images.Answers = msgspec.field(default_factory=dict)
    is_outline: bool = False
    """The real pod has more than this one, such as ports and a user, so nothing can be said to be missing."""

    def outcome(self, pod: Obj, resolution: Resolution) -> Outcome:
        spec, first = pod["spec"], resolution.blocker
        if self.machine.is_virtual or (first and first.reason == FAILED_MOUNT):
            return Outcome(first)
        containers = containers_of(pod, lambda: resolution)

        def first_of(blockers: Iterator[Blocker]) -> Blocker | None:
            """A field whose true value is hidden may well be right."""
            for each in blockers:
                if each is first or not _is_hidden(dig(pod, *each.cause.path)):
                    return each
            return None

        return Outcome(
            first_of(volume_plugins.failures(spec)),
            first_of(self._failures(spec, containers)),
            None if self.is_outline else first_of(_unready(containers)),
            bool(spec.get("setHostnameAsFQDN")),
        )

    def _failures(self, spec: Obj, containers: list[Container]) -> Iterator[Blocker]:
        if self.machine.os == "linux":
            yield from map(sandbox.failure, cgroups.of_pod(spec) if self.is_outline else sandbox.refusals(spec))
        for path, volume in mounted_volumes(spec):
            if reference := dig(volume, "image", "reference"):
                yield from images.name_failures(reference, (*path, "image", "reference"))
        for container in containers:
            yield from self._of_container(container)

    def _of_container(self, container: Container) -> Iterator[Blocker]:
        reference = images.pulled_image(container.spec) if self.answers else None
        answer = self.answers.get(reference) if reference else None
        yield from images.pull_failures(container, answer, self.machine.platform)
        if container.name not in container.resolution.env:
            yield from container.resolution.blockers
        if self.machine.os == "linux":
            if isinstance(answer, Image) and not self.is_outline:
                yield from images.config_failures(container, answer)
            word = "StartError" if container.pod["spec"].get("restartPolicy") == "Never" else "RunContainerError"
            limits = cgroups.of_container(container.spec, container.path)
            for refusals in (limits, mounts.refusals(container), process.refusals(container)):
                yield from (Blocker(word, each) for each in refusals)
        yield from () if self.is_outline else _never_started(container)


def _is_hidden(value: object) -> bool:
    return isinstance(value, str) and has_withheld_part(value)


def _never_started(container: Container) -> Iterator[Blocker]:
    for each in probes.unresolved(container.spec, container.path, "lifecycle", "postStart"):
        yield Blocker("PostStartHookError", each)
    if container.path[1] == "initContainers":  # The next container waits until a sidecar has started.
        for each in probes.unresolved(container.spec, container.path, "startupProbe"):
            yield Blocker(_UNHEALTHY, each)


def _unready(containers: list[Container]) -> Iterator[Blocker]:
    """A probe that cannot be run has no result. So it never succeeds, and it never restarts the container either."""
    for container in containers:
        for probe in filter(container.spec.get, ("startupProbe", "readinessProbe")):
            yield from (Blocker(_UNHEALTHY, each) for each in probes.unresolved(container.spec, container.path, probe))
