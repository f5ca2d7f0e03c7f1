"""From marks to locations, without ever quoting a line that could hold a secret value."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from podpath.diagnose.cause import Mark
from podpath.kube.document import Document
from podpath.kube.objects import FieldPath
from podpath.report import Location

_LONGEST_EXCERPT = 200
_PRIVATE_FIELDS = frozenset({"args", "command", "data", "stringData", "binaryData", "httpHeaders", "annotations"})
_PRIVATE_LINE = re.compile(r"""\b(data|stringData|binaryData|args|command|env)["']?\s*:\s*[^\s#]""")


def locations(marks: Iterable[Mark]) -> tuple[Location, ...]:
    found = []
    for document, path, label in marks:
        if document.locator is not None:
            file, line, column, text = document.locate(path)
            shown = (
                len(text) <= _LONGEST_EXCERPT and not _PRIVATE_LINE.search(text) and not _has_private(document, line)
            )
            found.append(Location(file, line, column, label, text if shown else ""))
    return tuple(dict.fromkeys(found))


def is_private(document: Document, path: FieldPath) -> bool:
    """Whether the value at a path must not be shown."""
    in_env = "env" in path and path[-1] == "value"
    return document.obj.get("kind") == "Secret" or in_env or not _PRIVATE_FIELDS.isdisjoint(path)


def _has_private(document: Document, line: int) -> bool:
    if document.obj.get("kind") == "Secret":
        return True
    return any(document.locate(path).line == line for path in _private_paths(document, document.obj, ()))


def _private_paths(document: Document, value: Any, path: FieldPath) -> Iterator[FieldPath]:
    if isinstance(value, dict | list):
        for part, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _private_paths(document, item, (*path, part))
    elif value is not None and is_private(document, path):
        yield path
