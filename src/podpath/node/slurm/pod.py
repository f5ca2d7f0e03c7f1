"""The parts of a pod that the plugin acts on, checked on arrival: a caller need not be an API server.

Whatever becomes a file name is held to a pattern here, so the rest of the plugin can join paths without a thought.
"""

from pathlib import PurePosixPath
from typing import Annotated

from msgspec import Meta, Struct, field

from podpath.kube.objects import Obj
from podpath.node.protocol import convert
from podpath.node.slurm.site import Rejected

Name = Annotated[str, Meta(pattern=r"\A[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\Z")]
Uid = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9][-A-Za-z0-9]{0,127}\Z")]
Text = Annotated[str, Meta(pattern=r"\A[^\x00]*\Z")]
Id = Annotated[int, Meta(ge=0, lt=2**31)]


class Variable(Struct):
    name: Annotated[str, Meta(pattern=r"\A[^=\x00]+\Z")]
    value: Text = ""

    def __repr__(self) -> str:
        return f"Variable({self.name!r})"


class Mount(Struct, rename="camel"):
    name: Name
    mount_path: Text
    sub_path: Text = ""
    sub_path_expr: Text = ""
    read_only: bool = False


class Security(Struct, rename="camel"):
    run_as_user: Id | None = None
    run_as_group: Id | None = None


class Container(Struct, rename="camel"):
    name: Name
    image: Text = ""
    command: list[Text] = field(default_factory=list)
    args: list[Text] = field(default_factory=list)
    working_dir: Text = ""
    env: list[Variable] = field(default_factory=list)
    volume_mounts: list[Mount] = field(default_factory=list)
    volume_devices: list[Obj] = field(default_factory=list)
    restart_policy: str = ""
    security_context: Security = field(default_factory=Security)


class Spec(Struct, rename="camel"):
    containers: list[Container] = field(default_factory=list)
    init_containers: list[Container] = field(default_factory=list)
    volumes: list[Obj] = field(default_factory=list)
    hostname: Text = ""
    active_deadline_seconds: int = 0
    security_context: Security = field(default_factory=Security)


class Metadata(Struct):
    uid: Uid
    namespace: Name = "default"
    name: Text = ""
    annotations: dict[str, Text] = field(default_factory=dict)


class Pod(Struct):
    metadata: Metadata
    spec: Spec = field(default_factory=Spec)

    @property
    def hostname(self) -> str:
        return (self.spec.hostname or self.metadata.name or "pod")[:63]

    def roles(self) -> list[tuple[str, Container]]:
        """Each container in starting order, as `init`, `sidecar` or `app`."""
        first = [("sidecar" if c.restart_policy == "Always" else "init", c) for c in self.spec.init_containers]
        return first + [("app", container) for container in self.spec.containers]


def read_pod(given: object) -> Pod:
    try:
        return convert(given, Pod)
    except ValueError as error:
        raise Rejected(f"not a valid pod: {error}") from None


def below(text: str, what: str) -> PurePosixPath:
    """A relative path that cannot leave the folder that it is joined to."""
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or "\0" in text:
        raise Rejected(f"{what} must be a relative path without '..', not {text!r}")
    return path
