"""How an operator says "this custom resource makes these pods". Creating them, queueing and diagnosis are shared."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from podpath.engine.admission.decoding import decode_stored
from podpath.engine.operators.traced import Made
from podpath.engine.state.reason import Doubt, Reason, Refusal
from podpath.kube import kinds
from podpath.kube.objects import FieldPath, Key, Obj, dig, format_path, key_of

T = TypeVar("T")

_TYPE_NAMES = {dict: "a map", list: "a list", str: "text", int: "a whole number", bool: "true or false"}


class Dial(msgspec.Struct, frozen=True):
    """A field of the resource that sets what a pod requests."""

    path: FieldPath
    amount: int
    """Its value, in the units of `amount_of`."""
    working: str = ""
    """How the request follows from it, if the two differ."""
    unit: tuple[int, str] | None = None
    """It is written as a whole number of this unit, with this suffix. None is a Kubernetes quantity."""


class Child(msgspec.Struct, frozen=True, eq=False, dict=True):
    """An object that an operator makes and keeps, or for kind Pod, `count` of them."""

    name: str
    document: Made
    count: int = 1
    numbered: bool = False
    """Its pods are named by `generateName` and an index."""
    after: tuple[str, ...] = ()
    after_completion: tuple[str, ...] = ()
    on_change: str = "update"
    during_update: bool = False
    """It exists only from when another child's pods are to change until all the others are ready."""
    existing: str = ""
    """`extend` adds its keys to an object that is another's, and `require` does only that."""
    count_at: FieldPath = ()
    dials: Mapping[str, Dial] = msgspec.field(default_factory=dict)
    note: str = ""
    """What the operator adds to these pods, for a finding about their size."""
    queued_spec: Obj | None = None
    """The pod spec that a queue counts, if that lacks what the operator adds."""

    @cached_property
    def key(self) -> Key:
        key = key_of(self.document.obj)
        return key._replace(name=key.name or self.document.obj["metadata"]["generateName"])

    @property
    def is_generated(self) -> bool:
        return not (self.numbered or "name" in self.document.obj["metadata"])

    def names(self) -> list[str]:
        """Of pods whose names are not generated."""
        if self.numbered:
            return [f"{self.key.name}{index}" for index in range(self.count)]
        return [self.key.name][: self.count]


class Role(msgspec.Struct, frozen=True):
    """Pods that are alike. They are named by their template's `name` or `generateName`."""

    name: str
    count: int
    template: Obj
    written_at: FieldPath
    """Where the resource holds its own part of the template, or would."""
    count_at: FieldPath = ()
    dials: Mapping[str, Dial] = msgspec.field(default_factory=dict)
    after: str | None = None
    """A role whose pods must run first, as they are the ones that ask for these."""
    vital: bool = False
    """Losing one of these pods ends the whole run. Other pods are replaced."""
    stateful_set: Obj | None = None
    """If set, the pods are those of this StatefulSet, which gets the template and the count."""
    queued_spec: Obj | None = None
    """The pod spec to ask a queue for, if that is not the template's."""
    child: Child | None = None
    """In a plan with children, the first that has these pods. `written_at` is then a path in its document."""


class Plan(msgspec.Struct, frozen=True):
    roles: tuple[Role, ...]
    suspended: bool = False
    under_way: bool = False
    """Its status says that the operator has already made its pods."""
    restarts: bool = False
    """A run that loses a vital pod starts again."""
    companions: tuple[Obj, ...] = ()
    """Other objects that the pods rely on."""
    absent: tuple[Key, ...] = ()
    """Objects that the pods rely on, which nothing makes and whose names nobody could have foreseen."""
    doubts: tuple[Doubt, ...] = ()
    unqueueable: Reason | None = None
    """Why the operator would refuse to queue it."""
    children: tuple[Child, ...] | None = None
    """If given, they are kept in step with the resource. Otherwise the roles are launched once, as they were then."""
    assumed: tuple[Key, ...] = ()


class Unworkable(Exception):
    """The operator makes no pods for this resource. The reason is `operator-refuses`, with the field at fault."""

    def __init__(self, path: FieldPath, message: str) -> None:
        super().__init__(message)
        self.reason = Reason("operator-refuses", message, path)


def typed(obj: Obj, path: FieldPath, kind: type[T]) -> T | None:
    """A field of a resource whose schema was perhaps not given, so that nothing has checked it."""
    for depth in range(1, len(path) + 1):
        wanted: Any = kind if depth == len(path) else list if isinstance(path[depth], int) else dict
        if (value := dig(obj, *path[:depth])) is not None and type(value) is not wanted:
            raise Unworkable(path[:depth], f"{format_path(path[:depth])} must be {_TYPE_NAMES[wanted]}")
    found: T | None = dig(obj, *path)
    return found


def embedded(obj: Obj, api_version: str, kind: str, **places: FieldPath) -> Obj:
    """A built-in object, each of whose fields is written at some place in the resource. The result is a copy."""
    resource = kinds.known(api_version, kind)
    assert resource is not None
    written = {name: typed(obj, path, dict) or {} for name, path in places.items()}
    try:
        return decode_stored({"apiVersion": api_version, "kind": kind, **written}, resource)
    except Refusal as refusal:
        name, *rest = refusal.reasons[0].path
        raise Unworkable((*places[str(name)], *rest), refusal.reasons[0].message) from None
