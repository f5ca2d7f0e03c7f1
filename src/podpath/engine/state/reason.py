"""Why a rule said no, or could not say. Diagnosis reads these fields; nothing parses a message."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import msgspec

from podpath.engine.state.origins import Origin
from podpath.kube.objects import FieldPath, Key, Obj

_Kind = TypeVar("_Kind", bound="Reason")


class Reason(msgspec.Struct, frozen=True):
    """A rule with more to tell defines a subclass beside it, with `frozen=True, kw_only=True`."""

    code: str
    """Names the rule, such as `quota-exceeded`."""
    message: str
    """Kubernetes' own words."""
    path: FieldPath = ()
    """The field at fault, from the root of the object that was judged (for a pod: `("spec", ...)`)."""
    objects: tuple[Key, ...] = ()
    """The other objects involved: the quota, the claim, the pods that hold it."""

    def __hash__(self) -> int:
        """The fields of a subclass need not be hashable."""
        return hash((self.code, self.message, self.path))

    def narrowed(self, kind: type[_Kind]) -> _Kind:
        """The same reason, for code that is only ever given reasons of this type."""
        assert isinstance(self, kind), f"{self.code} is no {kind.__name__}"
        return self


class Doubt(NamedTuple):
    """Something outside the model that may change the result. It turns "starts" into Unknown."""

    code: str
    text: str
    source: Key | None = None
    webhook: str = ""
    """The name by which the user can trust what casts it."""


class Refusal(Exception):
    """The API server said no. `message` is its wording, as a controller's event shows it; `kubectl` is kubectl's."""

    def __init__(self, message: str, *reasons: Reason, kubectl: str | None = None, status: str = "Forbidden") -> None:
        super().__init__(message)
        self.message = message
        self.reasons = reasons
        self.kubectl = kubectl or message
        self.judged: Obj | None = None
        """The object as the plugin that refused it saw it."""
        self.origins: Sequence[Origin] = ()
        """Who had set which of its fields by then."""
        self.status = status
        """The `reason` of the server's Status object: Forbidden, Invalid, NotFound, BadRequest..."""
