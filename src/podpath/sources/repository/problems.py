"""Why a part of a repository was not checked. Each becomes a finding, and the rest is still checked."""

from typing import Any, TypeVar

import msgspec

from podpath.kube.document import Document
from podpath.kube.objects import FieldPath, Key, dig, format_path

_T = TypeVar("_T")
_TYPE_NAMES = {str: "text", dict: "a map", list: "a list", bool: "true or false"}


class Problem(msgspec.Struct, frozen=True):
    code: str
    severity: str
    subject: Key
    summary: str
    places: tuple[tuple[Document, FieldPath], ...] = ()
    notes: tuple[str, ...] = ()


class RenderError(Exception):
    """The deploy tool would fail here too. `path` is the field at fault, in `document` or in the unit's own object."""

    code, severity, verb = "not-rendered", "error", "does not render"

    def __init__(self, cause: str, path: FieldPath = (), document: Document | None = None, hint: str = "") -> None:
        super().__init__(cause)
        self.cause, self.path, self.document, self.hint = cause, path, document, hint


class UnavailableError(RenderError):
    """The deploy tool has something that podpath cannot have, so nothing is known of the result."""

    code, severity, verb = "source-unavailable", "unknown", "was not checked"


class NotYetError(Exception):
    """An object that a unit reads may still come from a unit that has not been rendered."""


def field(document: Document, path: FieldPath, expected: type[_T]) -> _T:
    """A field of a custom resource, which may have any type. One that is not set is the type's empty value."""
    value: Any = document.obj
    for depth, part in enumerate(path):
        if value is not None and not isinstance(value, list if isinstance(part, int) else dict):
            raise _wrong_type(document, path[:depth], list if isinstance(part, int) else dict)
        value = dig(value, part)
    if value is None:
        return expected()
    if not isinstance(value, expected):
        raise _wrong_type(document, path, expected)
    return value


def entries(document: Document, path: FieldPath) -> list[FieldPath]:
    """The path of each item of a list."""
    return [(*path, index) for index in range(len(field(document, path, list)))]


def _wrong_type(document: Document, path: FieldPath, expected: type) -> RenderError:
    return RenderError(f"`{format_path(path) or 'the document'}` must be {_TYPE_NAMES[expected]}", path, document)
