"""The small changes of text that take one document towards the value that it should have.

One pass gives changes that do not overlap; `edit.py` applies them, reads the result and asks again until nothing
differs. So a changed anchor needs no special care: its aliases differ on the next pass, and are written out.
"""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from podpath.sources.text import spelling
from podpath.sources.text.stream import Part
from podpath.sources.text.syntax import Entry, Node

_TO_MARK = re.compile(r"(?:\s|#[^\n]*+|[&!]\S*+)*+")
_MAP_STEP = re.compile(r"^( *)[^\s#-][^\n]*:[ \t]*\r?\n\1( +)[^\s#-]", re.MULTILINE)
_LIST_STEP = re.compile(r"^( *)[^\s#-][^\n]*:[ \t]*\r?\n\1( *)- ", re.MULTILINE)
_LITERAL = re.compile(r"\|(?P<strip>-?)(?: +#[^\r\n]*| *)(?P<end>\r?\n)(?P<margin> +)\S")
_SORTED = json.JSONEncoder(sort_keys=True, check_circular=False)
_JSON_STEP = re.compile(r"\n([ \t]+)")


class Splice(NamedTuple):
    start: int
    end: int
    text: str
    unshares: bool = False
    """It writes out what an alias or a merge gave."""


def canonical(value: Any) -> str:
    """Equal for equal JSON, where Python would take True for 1."""
    return _SORTED.encode(value)


def differ(one: Any, other: Any) -> bool:
    """As JSON."""
    if one is other or (type(one) is str and one == other):
        return False
    return one != other or canonical(one) != canonical(other)


def splices(part: Part, wanted: Any) -> list[Splice]:
    splicer = _Splicer(part)
    found = list(splicer.within(part.tree, part.value, wanted))
    chosen = [each for each in found if not each.unshares] or found
    return list(splicer.rescue_aliases(part.tree, part.value, chosen)) or chosen


def shows_its_style(part: Part) -> bool:
    """Whether a document is edited alike with and without the rest of its file."""
    content = part.text.content
    own = content[part.start : part.end]
    same_newline = "\r\n" in own or "\r\n" not in content
    if part.is_json:
        return same_newline or "\n" not in own
    return bool(same_newline and _MAP_STEP.search(own) and _LIST_STEP.search(own))


class _Splicer:
    def __init__(self, part: Part) -> None:
        self._part = part
        self._text = part.text
        self._content = content = part.text.content
        self._newline = "\r\n" if "\r\n" in content else "\n"
        step, list_step = _MAP_STEP.search(content, part.start), _LIST_STEP.search(content, part.start)
        self._step = len(step[2]) if step else 2
        self._list_step = len(list_step[2]) if list_step else self._step

    def within(self, node: Node, old: Any, new: Any) -> Iterator[Splice]:
        return self._in_map(node, old, new) if node.form == "map" else self._in_list(node, old, new)

    def rescue_aliases(self, node: Node, value: Any, planned: list[Splice]) -> Iterator[Splice]:
        """Writes out the aliases whose anchors the planned changes would remove."""
        if "&" not in self._content:
            return
        for entry in node.entries():
            if entry.merge:
                if any(self._loses_anchor(each, planned) for each in entry.value.merged()):
                    yield self._unmerge(node, entry, value)
                    return
            elif node.find(entry.key) is not entry:
                continue
            elif self._loses_anchor(entry.value, planned):
                yield self._replace(node, entry, value[entry.key])
            else:
                yield from self.rescue_aliases(entry.value, value[entry.key], planned)

    def _loses_anchor(self, alias: Node, planned: list[Splice]) -> bool:
        def removed(node: Node) -> bool:
            return any(each.start <= node.start < each.end for each in planned)

        return alias.target is not None and removed(alias.target) and not removed(alias)

    def _in_map(self, node: Node, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Splice]:
        entries = node.entries()
        own = {each.key: each for each in entries if not each.merge and node.find(each.key) is each}
        changed = [key for key in new if key not in old or differ(old[key], new[key])]
        if missing := {key: new[key] for key in changed if key not in own}:
            yield self._insert(node, len(entries), missing)._replace(unshares=missing.keys() <= old.keys())
        elif gone := [key for key in old if key not in new]:
            if gone[0] in own:
                yield self._remove(node, entries.index(own[gone[0]]))
            else:
                yield self._unmerge(node, next(each for each in entries if each.merge), old)
        else:
            for key in changed:
                yield from self._change(node, own[key], old[key], new[key])

    def _in_list(self, node: Node, old: list[Any], new: list[Any]) -> Iterator[Splice]:
        if len(old) == len(new):
            for index, entry in enumerate(node.entries()):
                if differ(old[index], new[index]):
                    yield from self._change(node, entry, old[index], new[index])
            return
        before, after = list(map(canonical, old)), list(map(canonical, new))
        for _, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            surplus = (end - start) - (new_end - new_start)
            if surplus > 0 and len(old) > len(new):
                yield self._remove(node, end - 1)
                return
            if surplus < 0 and len(old) < len(new):
                yield self._insert(node, end, new[new_end + surplus : new_end])
                return

    def _change(self, parent: Node, entry: Entry, old: Any, new: Any) -> Iterator[Splice]:
        node = entry.value
        if node.form != "alias" and type(old) is type(new) and spelling.is_block(old) and spelling.is_block(new):
            yield from self.within(node, old, new)
        else:
            yield self._replace(parent, entry, new)._replace(unshares=node.form == "alias")

    def _replace(self, parent: Node, entry: Entry, value: Any) -> Splice:
        node = entry.value
        start = node.start
        if node.form == "scalar" and node.anchor and not spelling.is_block(value):
            anchor = re.compile(r"&\S+[ \t]+").match(self._content, start, node.end)
            start = anchor.end() if anchor else start
        if parent.flow:
            written = self._inline(value, entry, node.style)
            if node.start == node.end and parent.form == "map":
                return Splice(entry.key_end, node.end, f": {written}")
            return Splice(start, node.end, written)
        if node.style == "|" and isinstance(value, str) and (literal := self._literal(node, value)):
            return literal
        gap = " " * (node.start == node.end)
        if not spelling.is_block(value) and (node.flow or node.form in ("scalar", "alias") or parent.form == "list"):
            return Splice(start, node.end, gap + spelling.inline(value, node.style))
        if parent.form == "list":
            return Splice(start, node.end, gap + self._block(value, self._column(start) + len(gap)))
        return self._replace_under_key(entry, value)

    def _literal(self, node: Node, value: str) -> Splice | None:
        """Text of several lines stays a block, as does YAML inside a ConfigMap or a patch."""
        found = _LITERAL.match(self._content, node.start, node.end)
        if not found or value.endswith("\n") == bool(found["strip"]) or not value.replace("\n", "").isprintable():
            return None
        if value[:1].isspace() or value.endswith("\n\n"):
            return None
        lines = [found["margin"] + line if line else "" for line in value.removesuffix("\n").split("\n")]
        end = node.start + len(self._content[node.start : node.end].rstrip())
        return Splice(found.start("margin"), end, found["end"].join(lines))

    def _replace_under_key(self, entry: Entry, value: Any) -> Splice:
        """A block takes the place of a value on the key's line, or the reverse. A comment on that line stays."""
        after_colon, node = self._next_mark(entry.key_end) + 1, entry.value
        key_line_end = self._text.line_end(after_colon)
        comment = re.search(
            r"\s+#.*", self._content[node.end if node.end <= key_line_end else after_colon : key_line_end]
        )
        kept, end = comment[0] if comment else "", self._text.line_end(node.end)
        if not spelling.is_block(value):
            return Splice(after_colon, end, f" {spelling.inline(value)}{kept}")
        column = self._column(entry.start) + (self._list_step if isinstance(value, list) else self._step)
        return Splice(after_colon, end, kept + self._break(column) + self._block(value, column))

    def _insert(self, node: Node, index: int, more: Any) -> Splice:
        """Puts the fields or items of `more` ahead of the entry at `index`, or at the end."""
        entries = node.entries()
        if node.flow:
            return self._insert_inline(node, index, more)
        column = self._column(self._lead(node, 0))
        if index == 0:
            start = self._lead(node, 0)
            return Splice(start, start, self._block(more, column) + self._break(column))
        end = self._text.line_end(entries[index - 1].value.end)
        return Splice(end, end, self._break(column) + self._block(more, column))

    def _insert_inline(self, node: Node, index: int, more: Any) -> Splice:
        entries = node.entries()
        if not entries:
            return Splice(
                node.end - 1, node.end - 1, (json.dumps if self._part.is_json else spelling.inline)(more)[1:-1]
            )
        near = entries[max(index - 1, 0)]
        margin = self._margin(near.start)
        comma = ", " if margin is None else f",{self._newline}{margin}"
        if isinstance(more, dict):
            pieces = [f"{self._inline(key, near)}: {self._inline(item, near)}" for key, item in more.items()]
        else:
            pieces = [self._inline(item, near) for item in more]
        if index == 0:
            return Splice(near.start, near.start, comma.join(pieces) + comma)
        return Splice(near.value.end, near.value.end, comma + comma.join(pieces))

    def _remove(self, node: Node, index: int) -> Splice:
        entries = node.entries()
        start, end = self._lead(node, index), entries[index].value.end
        if node.flow:
            if index + 1 < len(entries):
                return Splice(start, entries[index + 1].start, "")
            return Splice(entries[index - 1].value.end if index else start, end, "")
        end = self._text.line_end(end)
        if self._margin(start) is None:  # it shares its line with a dash, which stays
            following = self._lead(node, index + 1) if index + 1 < len(entries) else end
            return Splice(start, following if self._content[end:following].isspace() else end, "")
        line_break = 2 if self._content.startswith("\r\n", end) else 1
        return Splice(self._text.line_start(start), min(end + line_break, len(self._content)), "")

    def _unmerge(self, node: Node, merge: Entry, value: dict[str, Any]) -> Splice:
        inherited = {key: item for key, item in value.items() if (found := node.find(key)) and merge.gives(found)}
        if not inherited:
            return self._remove(node, node.entries().index(merge))._replace(unshares=True)
        written = spelling.inline(inherited)[1:-1] if node.flow else self._block(inherited, self._column(merge.start))
        return Splice(merge.start, merge.value.end, written, unshares=True)

    def _lead(self, node: Node, index: int) -> int:
        """Where an entry starts, counting the dash of a block list's item."""
        entries = node.entries()
        if node.flow or node.form == "map":
            return entries[index].start
        return self._next_mark(entries[index - 1].value.end if index else node.start)

    def _next_mark(self, at: int) -> int:
        match = _TO_MARK.match(self._content, at)
        return match.end() if match else at

    def _column(self, offset: int) -> int:
        return offset - self._text.line_start(offset)

    def _margin(self, offset: int) -> str | None:
        """The indentation ahead of `offset`, or None if there is more than that."""
        ahead = self._content[self._text.line_start(offset) : offset]
        return None if ahead.strip() else ahead

    def _break(self, column: int) -> str:
        return self._newline + " " * column

    def _block(self, value: Any, column: int) -> str:
        return self._break(column).join(spelling.block(value, self._step, self._list_step))

    def _inline(self, value: Any, near: Entry, quote: str = "") -> str:
        if not self._part.is_json:
            return spelling.inline(value, quote)
        margin, step = self._margin(near.start), _JSON_STEP.search(self._content, self._part.start, self._part.end)
        if margin is None or step is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=step[1]).replace("\n", self._newline + margin)
