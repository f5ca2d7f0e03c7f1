"""Puts an existing object into the form that admission gives a new one, so that the two can be compared."""

import re
from collections.abc import Callable, Iterable

import msgspec

from podpath.engine.admission.decoding import decode_stored, metadata_failure, without_nulls
from podpath.engine.admission.defaults import apply_defaults
from podpath.engine.existing.compiled import decode_well_formed
from podpath.engine.state.reason import Reason, Refusal
from podpath.errors import InputError
from podpath.kube import kinds
from podpath.kube.document import Document
from podpath.kube.kind_table import patterns_of
from podpath.kube.objects import TEMPLATE_PATHS, FieldPath, Obj, dig, format_path, kind_of

_SHARES: dict[str, list[FieldPath]] = {
    "Deployment": [("spec", "strategy", "rollingUpdate", field) for field in ("maxSurge", "maxUnavailable")],
    "DaemonSet": [("spec", "updateStrategy", "rollingUpdate", field) for field in ("maxSurge", "maxUnavailable")],
    "PodDisruptionBudget": [("spec", field) for field in ("minAvailable", "maxUnavailable")],
}


class StoredCheck(msgspec.Struct, frozen=True):
    """An add-on's part: existing objects skip admission, so this keeps out those that its other parts cannot read."""

    kinds: tuple[str, ...]
    malformed: Callable[[Obj], Reason | None]
    trouble: str = ""
    """What is said of the reason's field. By default it is the reason's message."""
    keeps_nulls: bool = False
    """A null means something in these kinds, as it does in a patch."""


def decoded(obj: Obj, document: Document, checks: Iterable[StoredCheck] = ()) -> Obj:
    """A copy, with defaults. `obj` is the document's object or a part of it. Raises `InputError`."""
    resource = kinds.known(obj["apiVersion"], obj["kind"])
    if resource is None or resource.struct is None:
        if failure := metadata_failure(obj):
            raise not_stored(document, failure[1][0].path, "has the wrong type")
        for check in checks:
            if any(each in check.kinds for each in patterns_of(kind_of(obj))):
                if reason := check.malformed(obj):
                    raise not_stored(document, reason.path, check.trouble or reason.message)
                obj = obj if check.keeps_nulls else without_nulls(obj)
        return obj
    try:
        copy = decode_well_formed(obj, resource.struct) or decode_stored(obj, resource)
    except Refusal as refusal:
        raise not_stored(document, refusal.reasons[0].path, "is not what that field can hold") from None
    for path in _SHARES.get(obj["kind"], ()):
        if isinstance(share := dig(copy, *path), str) and not re.fullmatch("[0-9]{1,9}%", share):
            raise not_stored(document, path, "is neither a number nor a percentage")
    apply_defaults(copy)
    return copy


def require_pod_template(obj: Obj, document: Document) -> None:
    if (path := TEMPLATE_PATHS.get(kind_of(obj))) is None:
        return
    if not dig(obj, *path, "spec", "containers"):
        raise not_stored(document, (*path, "spec", "containers"), "is missing")
    if obj["apiVersion"].startswith("apps/") and not dig(obj, "spec", "selector"):
        raise not_stored(document, ("spec", "selector"), "is missing")


def not_stored(document: Document, path: FieldPath, trouble: str) -> InputError:
    file, line, *_ = document.locate(path)
    cause = f"no cluster could hold this {document.obj['kind']}: {format_path(path)} {trouble}"
    return InputError(cause, file, line)
