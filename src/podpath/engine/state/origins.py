"""Who set each field. Origins are found by comparing an object before and after a step, never recorded by hand."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from podpath.kube.objects import FieldPath, Key, Obj

_ABSENT: Any = object()


class Origin(NamedTuple):
    """A field that a step set, changed or removed. New maps are recorded key by key, and new list items whole."""

    path: FieldPath
    step: str
    source: Key | None = None
    """The object that the value came from, such as a LimitRange or a policy."""
    place: FieldPath = ()
    """The part of `source` that holds the value, such as one rule of a policy."""


Snapshot = tuple[Origin | None, bytes]
"""An object as JSON, with the step that left it so. The changes that lead to a snapshot with no step get no origin."""


class Origins(Sequence[Origin]):
    """Oldest first. Few are ever read, so admission only takes snapshots, which are compared on first use."""

    def __init__(self, inherited: Sequence[Origin] = (), snapshots: Sequence[Snapshot] = ()) -> None:
        self._inherited, self._snapshots = inherited, snapshots

    @cached_property
    def _found(self) -> list[Origin]:
        origins = list(self._inherited)
        versions = [(step, msgspec.json.decode(text)) for step, text in self._snapshots]
        for (_, before), (step, after) in pairwise(versions):
            _Comparison(origins).record(before, after, step)
        return origins

    def __getitem__(self, index: Any) -> Any:
        return self._found[index]

    def __iter__(self) -> Iterator[Origin]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def __bool__(self) -> bool:
        return bool(self._inherited) or any(step for step, _ in self._snapshots)

    def has_same_steps(self, other: Sequence[Origin]) -> bool:
        """For two objects that admission made equal, this stands in for equality, and compares no snapshots."""
        return isinstance(other, Origins) and self._steps() == other._steps()

    def _steps(self) -> list[Origin | None]:
        return [*self._inherited, *(step for step, _ in self._snapshots)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


def take_snapshot(snapshots: list[Snapshot], obj: Obj, step: Origin | None) -> None:
    """Adds a snapshot if the object changed. One with text that is no valid Unicode gets no origins."""
    try:
        text = msgspec.json.encode(obj)
    except (UnicodeError, TypeError):
        return
    if not snapshots or snapshots[-1][1] != text:
        snapshots.append((step, text))


def origin_of(origins: Iterable[Origin], path: FieldPath) -> Origin | None:
    """The last step that wrote this field, or the list item or map that holds it."""
    return next((each for each in reversed(list(origins)) if path[: len(each.path)] == each.path), None)


def origins_between(before: Obj, after: Obj, step: str, source: Key | None, place: FieldPath = ()) -> list[Origin]:
    """For a controller that changes a pod or a template outside admission."""
    origins: list[Origin] = []
    _Comparison(origins).record(before, after, Origin((), step, source, place))
    return origins


def _index_of_same(item: Any, items: list[Any], taken: Iterable[int | None] = ()) -> int | None:
    """Finds a list item in another version of the list: by its value, or else by its name."""
    free = [index for index in range(len(items)) if index not in taken]
    same = next((index for index in free if items[index] == item), None)
    if same is None and (name := _name(item)) is not None:
        return next((index for index in free if _name(items[index]) == name), None)
    return same


class _Comparison:
    def __init__(self, origins: list[Origin]) -> None:
        self.origins = origins

    def record(self, before: Obj, after: Obj, step: Origin | None) -> None:
        changed = list(self._changes(before, after, ()))
        if step:
            self.origins += [step._replace(path=path) for path in changed]

    def _changes(self, old: Any, new: Any, path: FieldPath) -> Iterator[FieldPath]:
        if old == new:
            return
        if isinstance(old, dict) and isinstance(new, dict):
            for key, value in new.items():
                yield from self._changes(old.get(key, _ABSENT), value, (*path, key))
            yield from ((*path, key) for key in old if key not in new)
        elif isinstance(old, list) and isinstance(new, list):
            earlier = _earlier_indexes(old, new)
            self._renumber(path, {was: index for index, was in enumerate(earlier) if was is not None})
            for index, was in enumerate(earlier):
                yield from [(*path, index)] if was is None else self._changes(old[was], new[index], (*path, index))
        else:
            yield from _fields(new, path)

    def _renumber(self, path: FieldPath, moves: dict[int, int]) -> None:
        """If a step inserted or removed list items, the origins of the others follow them to their new indexes."""
        depth, kept = len(path), []
        for origin in self.origins:
            index = origin.path[depth] if origin.path[:depth] == path and len(origin.path) > depth else None
            if not isinstance(index, int):
                kept.append(origin)
            elif index in moves:
                kept.append(origin._replace(path=(*path, moves[index], *origin.path[depth + 1 :])))
        self.origins[:] = kept


def _earlier_indexes(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each item of `new`, its index in `old`, or None if it was added."""
    if new[: len(old)] == old:
        return [*range(len(old)), *[None] * (len(new) - len(old))]
    earlier: list[int | None] = []
    for item in new:
        earlier.append(_index_of_same(item, old, earlier))
    if len(old) == len(new):
        # An item that has no name and was changed in place is still the same item.
        return [i if was is None and i not in earlier and not _name(new[i]) else was for i, was in enumerate(earlier)]
    return earlier


def _name(item: Any) -> Any:
    return item.get("name") if isinstance(item, dict) else None


def _fields(value: Any, path: FieldPath) -> Iterator[FieldPath]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _fields(each, (*path, key))
    elif isinstance(value, list):
        yield from ((*path, index) for index in range(len(value)))
    else:
        yield path
