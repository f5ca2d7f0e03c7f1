"""Why a rule said no, or could not say. Diagnosis reads these fields; nothing parses a message."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from podpath.kube.objects import FieldPath, Key


@dataclass(frozen=True, slots=True)
class Reason:
    code: str
    """Names the rule, such as `quota-exceeded`."""
    message: str
    """Kubernetes' own words."""
    path: FieldPath = ()
    """The field at fault, from the root of the object that was judged (for a pod: `("spec", ...)`)."""
    objects: tuple[Key, ...] = ()
    """The other objects involved: the quota, the claim, the pods that hold it."""
    facts: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Names and numbers, which the rule that makes the reason documents."""


class Doubt(NamedTuple):
    """Something outside the model that may change the result. It turns "starts" into Unknown."""

    code: str
    text: str
    source: Key | None = None


class Origin(NamedTuple):
    """A field that nobody wrote: the admission step that set it, and the object that the value came from."""

    path: FieldPath
    step: str
    source: Key | None = None
