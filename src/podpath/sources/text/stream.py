"""Cuts a file into documents where kubectl does: after each JSON object, and at each line that starts with `---`."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import msgspec

from podpath.errors import InputError
from podpath.kube.document import Position
from podpath.kube.objects import FieldPath
from podpath.sources.text import limits
from podpath.sources.text.decoding import SURROGATE, Text
from podpath.sources.text.scalars import whole_if_possible
from podpath.sources.text.syntax import JsonNode, Node

_SEPARATOR = re.compile(r"^---([^\n]*)\n?", re.MULTILINE)
_FIRST_KEY = re.compile("^apiVersion:", re.MULTILINE)
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DIRECTIVE = re.compile(r"(?:\s++|#[^\n]*+)*+%(?:YAML|TAG) ")


class Part(msgspec.Struct, frozen=True, eq=False, dict=True):
    """One document of a file: its value, and the offsets between which it is written."""

    text: Text
    value: Any
    start: int
    end: int
    value_start: int
    is_json: bool = False

    @cached_property
    def tree(self) -> Node:
        if self.is_json:
            return JsonNode(self.text.readable, self.start, self.end)
        from podpath.sources.text.yaml_syntax import yaml_tree

        return yaml_tree(self.text.readable, self.start, self.end)

    def offset_of(self, path: FieldPath) -> int:
        return self.tree.offset_of(path) if path else self.value_start

    def locate(self, path: FieldPath) -> Position:
        return self.text.position(self.offset_of(path))


def parts_of(text: Text, notices: list[str], *, appended: bool = False) -> Iterator[Part]:
    """Every document that is not empty. `appended` also cuts between outputs of `kubectl get -o yaml`."""
    _note_undecodable(text, notices)
    content, at, count = text.readable, 0, 0
    json_error = None
    while (first := _NOT_SPACE.search(content, at)) and (first[0] == "{" or count > 1):
        try:
            part = _json_part(text, first.start())
        except json.JSONDecodeError as error:
            json_error = text.error(f"not valid JSON: {error.msg[:1].lower()}{error.msg[1:]}", error.pos)
            if count > 1:
                raise json_error from None
            break
        yield part
        at, count = part.end, count + 1
    for part in _yaml_parts(text, _appended(text, at) if appended else _yaml_spans(text, at), at, notices, json_error):
        if part.value is not None:
            yield part


def _yaml_parts(
    text: Text, spans: Iterable[tuple[int, int]], at: int, notices: list[str], json_error: InputError | None
) -> Iterator[Part]:
    if not _NOT_SPACE.search(text.readable, at):
        return
    from podpath.sources.text.yaml_values import YamlReader

    reader = YamlReader(text, notices)
    for start, end in spans:
        if directive := _DIRECTIVE.match(text.readable, start, end):
            raise text.error("kubectl does not accept %YAML and %TAG directives; remove this line", directive.end())
        try:
            value, value_start = reader.read(start, end)
        except InputError:
            if json_error and re.match(r'\s*\{\s*"', text.readable[start : start + 200]):
                raise json_error from None
            raise
        json_error = None
        yield Part(text, value, start, end, value_start)


def _yaml_spans(text: Text, at: int) -> Iterator[tuple[int, int]]:
    content = text.readable
    if (lone := content.find("\r---", at)) >= 0:
        raise text.error("lines end in a lone carriage return, so kubectl misses this `---`; use LF or CRLF", lone + 1)
    for separator in _SEPARATOR.finditer(content, at):
        yield at, separator.start()
        if separator[1].strip()[:1] not in ("", "#"):
            raise text.error("kubectl allows only a comment after `---` on its line", separator.start())
        at = separator.end() + content.startswith("\ufeff", separator.end())
    yield at, len(content)


def _appended(text: Text, at: int) -> Iterator[tuple[int, int]]:
    """kubectl sorts keys and writes no `---`, so each of its outputs starts with `apiVersion`."""
    for start, end in _yaml_spans(text, at):
        cuts = [each.start() for each in _FIRST_KEY.finditer(text.readable, start, end)][1:]
        yield from pairwise((start, *cuts, end))


def _json_part(text: Text, start: int) -> Part:
    try:
        value, end = _DECODER.raw_decode(text.readable, start)
    except RecursionError:
        raise text.error(limits.TOO_DEEP, start) from None
    except OverflowError as error:
        word = re.compile(rf"[:,\[]\s*({re.escape(error.args[0])})").search(text.readable, start)
        cause = "not valid JSON: a number is NaN, infinite or too large"
        raise text.error(cause, word.start(1) if word else start) from None
    if is_too_deep(value):
        raise text.error(limits.TOO_DEEP, start)
    if _ESCAPED_SURROGATE.search(text.readable, start, end):
        value = json.loads(SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return Part(text, value, start, end, start, is_json=True)


def json_float(word: str) -> int | float:
    if not math.isfinite(number := float(word)):
        raise OverflowError(word)
    return whole_if_possible(number)


def _json_int(word: str) -> int | float:
    return int(word) if len(word) <= 20 else json_float(word)


_DECODER = json.JSONDecoder(parse_float=json_float, parse_int=_json_int, parse_constant=json_float)


def is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.MAX_DEPTH):
        level = [
            child
            for each in level
            for child in (each.values() if type(each) is dict else each)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def _note_undecodable(text: Text, notices: list[str]) -> None:
    if text.readable is text.content:
        return
    if match := re.search("^[^#\n\udc80-\udcff]*[\udc80-\udcff]", text.content, re.MULTILINE):
        remark = "this line is not UTF-8; as with kubectl, its odd bytes become U+FFFD. Save the file as UTF-8"
        notices.append(text.notice(remark, match.end() - 1))
