"""Node selectors and node affinity, the pod's own and what its scheduler profile adds."""

from collections.abc import Iterator
from typing import Self

from msgspec import structs

from podpath.engine.nodes.table import PREFERRED, REQUIRED, Ints, Mask, required_node_terms
from podpath.engine.scheduler.plugin import (
    Context,
    Plugin,
    Rejection,
    Rows,
    ScoringFailed,
    Unschedulable,
    scaled_to_best,
)
from podpath.engine.state.reason import Reason
from podpath.kube.gotext import aggregate, quote
from podpath.kube.names import label_value
from podpath.kube.objects import Obj, dig, format_path
from podpath.kube.selectors import NodeTerm, Requirement, is_integer, node_term, node_terms

REQUIRED_PATH = ("spec", "affinity", "nodeAffinity", REQUIRED)
PREFERRED_PATH = ("spec", "affinity", "nodeAffinity", PREFERRED)
MISMATCH = Reason("node-affinity", "node(s) didn't match Pod's node affinity/selector")
ENFORCED = Reason("profile-affinity", "node(s) didn't match scheduler-enforced node affinity")
CONFLICT = Reason("node-names-conflict", "pod affinity terms conflict", REQUIRED_PATH)
_NOT_A_NUMBER = "for 'Gt', 'Lt' operators, the value must be an integer"


class NodeAffinity(Plugin):
    name = "NodeAffinity"
    first_reason_only = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        table, spec = context.table, context.shape.spec
        added = context.profile.argument(self.name, "addedAffinity") or {}
        self._enforced = ~table.matching(node_terms(added.get(REQUIRED)))
        self._mismatched = ~table.selected_by(spec)
        preferences = [*(added.get(PREFERRED) or ()), *(dig(spec, "affinity", "nodeAffinity", PREFERRED) or ())]
        self._unreadable = _unreadable(dig(spec, "affinity", "nodeAffinity", PREFERRED) or [])
        self._preferred = table.zeros() if preferences else None
        for each in preferences:
            self._preferred += table.matching([node_term(each.get("preference"))]) * (each.get("weight") or 0)
        names = named_nodes(required_node_terms(spec))
        if names is not None:
            if not names:
                raise Unschedulable(CONFLICT)
            self.narrowed = table.named(names)

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        spec = context.shape.spec
        applies = (
            spec.get("nodeSelector") or dig(spec, "affinity", "nodeAffinity") or context.profile.argument(cls.name)
        )
        return cls(context) if applies else None

    def filter(self, rows: Rows) -> list[Rejection]:
        return [Rejection(ENFORCED, self._enforced[rows]), Rejection(MISMATCH, self._mismatched[rows])]

    def always_rejects(self) -> Mask | bool:
        return self._mismatched

    def score(self, rows: Ints) -> Ints | None:
        if self._unreadable:
            raise ScoringFailed(self._unreadable)
        return None if self._preferred is None else scaled_to_best(self._preferred[rows])


def _unreadable(preferences: list[Obj]) -> Reason | None:
    """The API server does not check the values in a preference; the scheduler trips over them when it scores.

    The reason's path is that of the first bad value, and its fact `value` is that value.
    """
    faults = []
    for index, each in enumerate(preferences):
        for place, requirement in enumerate(node_term(each.get("preference")).labels):
            for number, text in _bad_values(requirement):
                field = ("matchExpressions", place, "values", number)
                path = (*PREFERRED_PATH, index, "preference", *field)
                faults.append(Reason("preference-unreadable", format_path((index, *field)) + text, path))
    if not faults:
        return None
    complaint = aggregate(fault.message for fault in faults)
    return structs.replace(faults[0], message=f'running PreScore plugin "NodeAffinity": {complaint}')


def _bad_values(requirement: Requirement) -> Iterator[tuple[int, str]]:
    """The position of each, and the end of Kubernetes' complaint."""
    for number, value in enumerate(requirement.values):
        if requirement.operator in ("Gt", "Lt") and not is_integer(value):
            yield number, f": Invalid value: {quote(value)}: {_NOT_A_NUMBER}"
        if problems := label_value(value):
            yield number, f"[{requirement.key}]: Invalid value: {quote(value)}: {'; '.join(problems)}"


def named_nodes(terms: tuple[NodeTerm, ...] | None) -> set[str] | None:
    """The nodes that the terms name, if every term names some, as a DaemonSet pod's does."""
    if not terms:
        return None
    names: set[str] = set()
    for term in terms:
        named = [set(field.values) for field in term.fields if field.operator == "In"]
        if not named:
            return None
        names |= set.intersection(*named)
    return names
