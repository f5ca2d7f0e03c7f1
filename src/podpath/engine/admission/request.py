"""One write on its way through the API server, and the refusal that may end it."""

from dataclasses import dataclass, field
from typing import Literal

from podpath.engine.reason import Doubt, Origin, Reason
from podpath.engine.scenario import User
from podpath.engine.store import Store
from podpath.kube.document import Document
from podpath.kube.objects import Key, Obj

Operation = Literal["CREATE", "UPDATE", "DELETE"]


@dataclass
class Request:
    """Admission changes `obj`, which decoding makes the request's own, and fills the lists. It only reads the store."""

    store: Store
    operation: Operation
    key: Key
    obj: Obj
    """For DELETE, the stored object."""
    user: User
    old: Obj | None = None
    subresource: str = ""
    document: Document | None = None
    """What is being applied, unless a controller makes the request."""
    stored_form: bool = False
    """A ReplicaSet made of a stored Deployment's parts. It shares them, and its pod spec is checked with each pod."""
    warnings: list[str] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    assumed: list[Key] = field(default_factory=list)
    """Unknown objects that were taken to exist. They are reported as needs."""
    doubts: list[Doubt] = field(default_factory=list)


class Refusal(Exception):
    """The API server said no. `message` is its wording, as a controller's event shows it; `kubectl` is kubectl's."""

    def __init__(self, message: str, *reasons: Reason, kubectl: str | None = None, status: str = "Forbidden") -> None:
        super().__init__(message)
        self.message = message
        self.reasons = reasons
        self.kubectl = kubectl or message
        self.judged: Obj | None = None
        """The object as the plugin that refused it saw it."""
        self.status = status
        """The `reason` of the server's Status object: Forbidden, Invalid, NotFound, BadRequest..."""
