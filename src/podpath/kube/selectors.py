"""Label selectors and node selector terms, as values that can be compared, hashed and matched."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from podpath.kube.objects import Labels, Obj

_INTEGER = re.compile(r"[+-]?[0-9]{1,63}")


def is_integer(text: str) -> bool:
    """Whether `Gt` and `Lt` can compare it."""
    return bool(_INTEGER.fullmatch(text)) and -(2**63) <= int(text) < 2**63


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def accepts(self, value: str | None) -> bool:
        """Whether a label with this value, or a missing one (None), meets the requirement."""
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
            case "Gt" | "Lt" if len(self.values) == 1:
                if value is None or not (is_integer(value) and is_integer(self.values[0])):
                    return False
                return int(value) > int(self.values[0]) if self.operator == "Gt" else int(value) < int(self.values[0])
        return False

    def __str__(self) -> str:
        match self.operator, self.values:
            case "In", (value,):
                return f"{self.key}={value}"
            case "Exists", _:
                return self.key
            case "DoesNotExist", _:
                return f"!{self.key}"
            case "Gt" | "Lt", (value,):
                return f"{self.key}{'>' if self.operator == 'Gt' else '<'}{value}"
        return f"{self.key} {self.operator.lower()} ({','.join(self.values)})"


class Selector(NamedTuple):
    """All requirements must hold. With none it matches everything, unless it is `NOTHING`."""

    requirements: tuple[Requirement, ...] = ()
    never: bool = False

    def matches(self, labels: Labels) -> bool:
        for each in self.requirements:
            if not each.accepts(labels.get(each.key)):
                return False
        return not self.never

    @property
    def anchors(self) -> list[tuple[str, str]] | None:
        """Labels of which every match carries one, for looking matches up in an index. None if there are none."""
        if self.never:
            return []
        exact = next((each for each in self.requirements if each.operator == "In"), None)
        return None if exact is None else [(exact.key, value) for value in dict.fromkeys(exact.values)]

    def __str__(self) -> str:
        return "<none>" if self.never else ",".join(map(str, self.requirements))


NOTHING = Selector(never=True)
EVERYTHING = Selector()


def requirements(expressions: Iterable[Obj] | None) -> tuple[Requirement, ...]:
    """Reads `matchExpressions` or `matchFields`."""
    return tuple(
        Requirement(each.get("key", ""), each.get("operator", ""), tuple(each.get("values") or ()))
        for each in expressions or ()
    )


def labels_selector(labels: Labels | None) -> Selector:
    """Reads a plain map, such as `nodeSelector` or a Service's `selector`."""
    return Selector(tuple(Requirement(key, "In", (value,)) for key, value in (labels or {}).items()))


def label_selector(written: Obj | None) -> Selector:
    """Reads a LabelSelector. An absent one matches nothing and an empty one everything."""
    if written is None:
        return NOTHING
    exact = labels_selector(written.get("matchLabels")).requirements
    return Selector(exact + requirements(written.get("matchExpressions")))


class NodeTerm(NamedTuple):
    """One of `nodeSelectorTerms`. An empty term matches no node."""

    labels: tuple[Requirement, ...]
    fields: tuple[Requirement, ...]

    def matches(self, name: str, labels: Labels) -> bool:
        return (
            bool(self.labels or self.fields)
            and Selector(self.labels).matches(labels)
            and Selector(self.fields).matches({"metadata.name": name})
        )


def node_term(written: Obj | None) -> NodeTerm:
    written = written or {}
    return NodeTerm(requirements(written.get("matchExpressions")), requirements(written.get("matchFields")))


def node_terms(written: Obj | None) -> tuple[NodeTerm, ...] | None:
    """Reads a NodeSelector: a node must match one of the terms. None, for an absent selector, allows every node."""
    return None if written is None else tuple(map(node_term, written.get("nodeSelectorTerms") or ()))
