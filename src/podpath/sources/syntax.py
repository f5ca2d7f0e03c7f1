"""Where each value of a YAML or JSON document is written. Built on demand, for locations and for edits."""

import json
import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import yaml

from podpath.kube.objects import FieldPath
from podpath.sources import yaml_values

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
        while content and (start := _after_gap(content, at)) < self.end - 1:
            key, key_end = _skip_json(content, start) if self.form == "map" else (len(self._entries), start)
            value_start = _after_gap(content, key_end)
            at = _skip_json(content, value_start)[1]
            self._entries.append(Entry(key, start, key_end, JsonNode(content, value_start, at)))
        return self._entries


def _after_gap(content: str, at: int) -> int:
    match = _JSON_GAP.match(content, at)
    return match.end() if match else at


def yaml_tree(content: str, start: int, end: int) -> Node:
    """The tree of a document that `yaml_values` has accepted."""
    return _TreeBuilder(content, start, end).root()


class _TreeBuilder:
    def __init__(self, content: str, start: int, end: int) -> None:
        self._content = content
        self._next = yaml_values.events(content[start:end])
        self._base = start
        self._anchors: dict[str, Node] = {}

    def root(self) -> Node:
        self._next(), self._next()
        return self._node(self._next())

    def _node(self, event: yaml_values.Event) -> Node:
        start, end = self._base + event.start_mark.index, self._base + event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            return Node("alias", start, end, target=self._anchors[event.anchor or ""])
        if isinstance(event, yaml.ScalarEvent):
            if event.style in ("|", ">"):
                end = start + len(self._content[start:end].rstrip())
            node = Node("scalar", start, end, style=event.style or "", anchor=event.anchor)
        else:
            form: Form = "map" if isinstance(event, yaml.MappingStartEvent) else "list"
            node = Node(form, start, end, bool(event.flow_style), anchor=event.anchor)
        if node.anchor:
            self._anchors[node.anchor] = node
        if node.form != "scalar":
            self._fill(node)
        return node

    def _fill(self, node: Node) -> None:
        entries = node.entries()
        while type(event := self._next()) not in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
            first = self._node(event)
            if node.form == "list":
                entries.append(Entry(len(entries), first.start, first.start, first))
            else:
                key = yaml_values.key_of(event) if isinstance(event, yaml.ScalarEvent) else ""
                value = self._node(self._next())
                entries.append(Entry(key, first.start, first.end, value, yaml_values.is_merge(event)))
        node.end = self._base + event.end_mark.index if node.flow else entries[-1].value.end
