"""How an add-on explains the trouble that it causes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import msgspec

from podpath.diagnose.cause import Cause
from podpath.diagnose.context import DiagnosisContext, Subject
from podpath.kube.objects import Key


class Explainer(msgspec.Struct, frozen=True):
    failures: Callable[[DiagnosisContext, frozenset[Key] | None], Iterable[Cause]] = lambda context, only: ()
    """Finds the causes of troubles, for all workloads or only some. It runs again on the result of each trial."""
    warnings: Callable[[DiagnosisContext], Iterable[Cause]] = lambda context: ()
    """Finds what stops nothing now. It runs once."""
    blockers: Mapping[Any, Callable[[Subject, Any], Cause]] = msgspec.field(default_factory=dict)
    """Explains each reason for which the add-on blocks a pod. A key is a subclass of `Reason`, or a reason's code."""
    refusals: Mapping[type, Callable[[Any], Any]] = msgspec.field(default_factory=dict)
    """For each subclass of `Reason` by which the add-on refuses a write, a function from `Refused` to `Objection`."""
    refine: Callable[[Subject, Cause], Cause] = lambda subject, cause: cause
    """Adds what the add-on has to do with the trouble of a blocked pod."""


def explainers(context: DiagnosisContext) -> tuple[Explainer, ...]:
    return context.store.settings.addons.parts(Explainer)
