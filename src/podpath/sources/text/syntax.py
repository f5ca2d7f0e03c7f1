"""Where each value of a YAML or JSON document is written. Built on demand, for locations and for edits."""

import json
import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from podpath.kube.objects import FieldPath

Form = Literal["scalar", "map", "list", "alias"]

_JSON_GAP = re.compile(r"[\s,:]*")
_skip_json = json.JSONDecoder().raw_decode


class Entry(NamedTuple):
    """One field of a map or item of a list. For an item, `start` and `key_end` are where its value starts."""

    key: str | int
    start: int
    key_end: int
    value: "Node"
    merge: bool = False

    def gives(self, other: "Entry") -> bool:
        """Whether this merge is what brings the other entry in."""
        return any(each.find(other.key) is other for each in self.value.merged())


@dataclass(eq=False)
class Node:
    """Offsets are into the file's text. `start` includes an anchor or tag."""

    form: Form
    start: int
    end: int
    flow: bool = False
    style: str = ""
    """A scalar's quote, `|` or `>`."""
    anchor: str | None = None
    target: "Node | None" = None
    """What an alias stands for."""
    _entries: list[Entry] = field(default_factory=list)

    def entries(self) -> list[Entry]:
        return self._entries

    def merged(self) -> list["Node"]:
        """The maps that this value brings in when its key is `<<`."""
        return [each.value for each in self.entries()] if self.form == "list" else [self]

    def find(self, key: str | int) -> Entry | None:
        """The entry that gives this key its value, which may be in a map that is aliased or merged in."""
        if self.target:
            return self.target.find(key)
        if self.form == "list":
            return self.entries()[key] if isinstance(key, int) and 0 <= key < len(self.entries()) else None
        for entry in reversed(self.entries()):
            if entry.merge:
                if found := next(filter(None, (each.find(key) for each in entry.value.merged())), None):
                    return found
            elif entry.key == key:
                return entry
        return None

    def offset_of(self, path: FieldPath) -> int:
        """A scalar is pointed at itself; a block, or a field that is not written, at the nearest key."""
        node, offset = self, self.start
        for part in path:
            entry = node.find(part)
            if entry is None:
                return offset
            node, offset = entry.value, entry.start
        return node.start if node.end > node.start and (node.form == "scalar" or node.flow) else offset


class JsonNode(Node):
    """Finds its entries when first asked, so that one place in a large file costs little."""

    def __init__(self, content: str, start: int, end: int) -> None:
        forms: dict[str, Form] = {"{": "map", "[": "list"}
        first = content[start]
        super().__init__(forms.get(first, "scalar"), start, end, first in forms, '"' if first == '"' else "")
        self._unread = content if self.flow else ""

    def entries(self) -> list[Entry]:
        content, self._unread = self._unread, ""
        at = self.start + 1
        while content and content[start := _after_gap(content, at)] not in "]}":
            key, key_end = _skip_json(content, start) if self.form == "map" else (len(self._entries), start)
            value_start = _after_gap(content, key_end)
            if key == "items" and content[value_start] == "[":
                value = JsonNode._list_at(content, value_start)
            else:
                value = JsonNode(content, value_start, _skip_json(content, value_start)[1])
            self._entries.append(Entry(key, start, key_end, value))
            at = value.end
        return self._entries

    @staticmethod
    def _list_at(content: str, start: int) -> "JsonNode":
        """A List's items are always asked for, so finding them also finds its end."""
        node = JsonNode(content, start, len(content))
        items = node.entries()
        node.end = _after_gap(content, items[-1].value.end if items else start + 1) + 1
        return node


def _after_gap(content: str, at: int) -> int:
    match = _JSON_GAP.match(content, at)
    return match.end() if match else at
