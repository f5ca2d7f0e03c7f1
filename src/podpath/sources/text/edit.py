"""Applies `Edit`s to the files that their documents came from, and changes nothing else in them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from podpath.errors import InputError
from podpath.kube.document import Document, Edit
from podpath.kube.objects import dig, with_value
from podpath.sources import workspace
from podpath.sources.text.atomic import write_atomically
from podpath.sources.text.decoding import Text, read_bytes
from podpath.sources.text.diff import unified_diff
from podpath.sources.text.files import Place
from podpath.sources.text.splice import differ, splices
from podpath.sources.text.stream import Part, parts_of

_MAX_PASSES = 200


class Rewrite(Struct, frozen=True):
    """A file's new content. It has been read again, and holds the edits and no other change."""

    before: Text
    after: str

    @property
    def file(self) -> str:
        return self.before.file

    def diff(self) -> str:
        return unified_diff(self.before, Text(self.after, self.file))

    def write(self) -> None:
        if read_bytes(self.file) != self.before.encode(self.before.content):
            raise InputError("the file has changed since it was read, so it was left as it is", self.file)
        write_atomically(Path(self.file), [self.before.encode(self.after)])


def is_editable(document: Document) -> bool:
    """Whether the document is written in a file as it stands, rather than rendered, piped or read from a cluster."""
    return document.medium == "file" and isinstance(document.locator, Place) and workspace.is_file(Path(document.file))


def rewrites(edits: Iterable[Edit]) -> list[Rewrite]:
    """One for each file that changes. Edits apply in order, to the text as it was read. Nothing is written."""
    made = (
        Rewrite(text, rewritten(text, {part.start: value for part, value in changed.items()}))
        for text, changed in wanted_values(edits)
    )
    return [each for each in made if each.after != each.before.content]


def wanted_values(edits: Iterable[Edit]) -> list[tuple[Text, dict[Part, Any]]]:
    """For each file, the values that its edited documents are to have."""
    files: dict[Path, tuple[Text, dict[Part, Any]]] = {}
    parts: dict[tuple[Path, int], Part] = {}
    for edit in edits:
        place = edit.document.locator
        if not isinstance(place, Place):
            raise InputError("this is not written in a file, so it cannot be edited", edit.document.file)
        file = Path(place.part.text.file).resolve()
        part = parts.setdefault((file, place.part.start), place.part)
        _, wanted = files.setdefault(file, (part.text, {}))
        wanted[part] = with_value(wanted.get(part, part.value), place.path + edit.path, edit.value)
    return list(files.values())


def within_item(edits: Sequence[Edit]) -> Sequence[Edit]:
    """Edits of one item of a JSON List, as if it stood alone, so that the other items need not be read again.

    Not where a new map or list would have to be indented as the whole file is.
    """
    document = edits[0].document if edits else None
    place = document and document.locator
    if not (document and isinstance(place, Place) and place.part.is_json and len(place.path) == 2):
        return edits
    items = place.part.tree.find(place.path[0])
    item = items and items.value.find(place.path[1])
    if item is None or any(each.document is not document for each in edits):
        return edits
    text, value, node = place.part.text, dig(place.part.value, *place.path), item.value
    nests = any(isinstance(each.value, dict | list) or dig(value, *each.path[:-1]) is None for each in edits)
    if "kind" not in value or (nests and "\n" in text.content[node.start : node.end]):
        return edits
    alone = replace(document, locator=Place(Part(text, value, node.start, node.end, node.start, is_json=True)))
    return [each._replace(document=alone) for each in edits]


def rewritten(original: Text, changed: Mapping[int, Any]) -> str:
    """`changed` holds the new values by the offsets at which their documents start."""
    text, parts = original, list(parts_of(original, []))
    wanted = [changed.get(part.start, part.value) for part in parts]
    for _ in range(_MAX_PASSES):
        differing = [(part, value) for part, value in zip(parts, wanted, strict=True) if differ(part.value, value)]
        if not differing:
            return text.content
        text = _spliced(text, differing)
        try:
            parts = list(parts_of(text, []))
        except InputError:
            break
        if [type(part.value) for part in parts] != [type(value) for value in wanted]:
            break
    raise InputError("this file's layout cannot be edited safely; make the change yourself", original.file)


def _spliced(text: Text, differing: list[tuple[Part, Any]]) -> Text:
    pieces, at = [], 0
    for splice in sorted(each for part, value in differing for each in splices(part, value)):
        if splice.start >= at:
            pieces += [text.content[at : splice.start], splice.text]
            at = splice.end
    return structs.replace(text, content="".join(pieces) + text.content[at:])
