"""Static types, and the unification that matches arguments to a generic signature."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Type:
    name: str
    params: tuple["Type", ...] = ()
    fields: Mapping[str, "Type"] | None = field(default=None, compare=False)
    """Only object types have fields. Two object types are the same if their names are."""
    variable: bool = False

    def __str__(self) -> str:
        name = "null" if self.name == "null_type" else self.name.removeprefix("google.protobuf.").lower()
        name = name if name in ("null", "duration", "timestamp") else self.name
        return f"{name}({', '.join(map(str, self.params))})" if self.params else name


DYN = Type("dyn")
BOOL = Type("bool")
INT = Type("int")
UINT = Type("uint")
DOUBLE = Type("double")
STRING = Type("string")
BYTES = Type("bytes")
NULL = Type("null_type")
DURATION = Type("google.protobuf.Duration")
TIMESTAMP = Type("google.protobuf.Timestamp")
QUANTITY = Type("kubernetes.Quantity")
SEMVER = Type("kubernetes.Semver")
AUTHORIZER = Type("kubernetes.authorization.Authorizer")
RESOURCE_CHECK = Type("kubernetes.authorization.ResourceCheck")
ERROR = Type("!error!")
"""The type of a part that was already reported. It fits anywhere, so that one mistake gives one message."""

_NEVER_NULL = frozenset({"bool", "int", "uint", "double", "string", "bytes", "list", "map", "type"})


def list_of(item: Type) -> Type:
    return Type("list", (item,))


def map_of(key: Type, value: Type) -> Type:
    return Type("map", (key, value))


def optional_of(value: Type) -> Type:
    return Type("optional_type", (value,))


def object_of(name: str, fields: Mapping[str, Type]) -> Type:
    """A record whose fields are checked at compile time. Its value is a dict or a `Record`."""
    return Type(name, fields=fields)


def is_open(subject: Type) -> bool:
    """Whether only the value can tell what this is."""
    return subject.variable or subject.name in (DYN.name, ERROR.name)


def more_general(one: Type, other: Type) -> Type:
    return one if _covers(one, other) else other


def _covers(one: Type, other: Type) -> bool:
    if is_open(one) or is_open(other):
        return is_open(one)
    return one.name == other.name and all(map(_covers, one.params, other.params))


class Unifier:
    """What the type variables of one expression have turned out to be."""

    def __init__(self) -> None:
        self._bound: dict[str, Type] = {}
        self._undo: list[tuple[str, Type | None]] = []
        self._count = 0

    def fresh(self) -> Type:
        self._count += 1
        return Type(f"_var{self._count}", variable=True)

    def instantiate(self, generic: Type, chosen: dict[str, Type]) -> Type:
        """A signature's type, with variables of its own for this one call."""
        if generic.variable:
            return chosen.setdefault(generic.name, self.fresh())
        if not generic.params:
            return generic
        return Type(generic.name, tuple(self.instantiate(param, chosen) for param in generic.params))

    def resolve(self, subject: Type, unbound: Type | None = None) -> Type:
        while subject.variable and subject.name in self._bound:
            subject = self._bound[subject.name]
        if subject.variable:
            return unbound or subject
        if not subject.params:
            return subject
        return Type(subject.name, tuple(self.resolve(param, unbound) for param in subject.params))

    def accepts(self, wanted: tuple[Type, ...], given: tuple[Type, ...]) -> bool:
        """Whether the types fit pair by pair. Variables are bound only if all do."""
        self._undo.clear()
        if len(wanted) == len(given) and all(map(self._unify, given, wanted)):
            return True
        for name, previous in reversed(self._undo):
            if previous is None:
                del self._bound[name]
            else:
                self._bound[name] = previous
        return False

    def _unify(self, one: Type, other: Type) -> bool:
        if other.variable:
            return self._bind(other, one)
        if one.variable:
            return self._bind(one, other)
        if is_open(one) or is_open(other):
            return True
        if NULL in (one, other):
            return one.name not in _NEVER_NULL and other.name not in _NEVER_NULL
        return one.name == other.name and (one.name == "type" or all(map(self._unify, one.params, other.params)))

    def _bind(self, variable: Type, value: Type) -> bool:
        value = self.resolve(value)
        if value == self.resolve(variable):
            return True
        previous = self._bound.get(variable.name)
        if previous is not None:
            if not self._unify(value, previous):
                return False
            value = self.resolve(more_general(value, self.resolve(previous)))
        if _mentions(value, variable):
            return previous is not None
        self._undo.append((variable.name, previous))
        self._bound[variable.name] = value
        return True


def _mentions(subject: Type, variable: Type) -> bool:
    return subject == variable or any(_mentions(param, variable) for param in subject.params)
