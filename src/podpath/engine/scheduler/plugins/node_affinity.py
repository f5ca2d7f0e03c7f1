"""Node selectors and node affinity, the pod's own and what its scheduler profile adds."""

from typing import Self

from podpath.engine.reason import Reason
from podpath.engine.scheduler.nodes import PREFERRED, REQUIRED, Ints, required_node_terms
from podpath.engine.scheduler.plugin import Context, Plugin, Rejection, Rows, Unschedulable, scaled_to_best
from podpath.kube.objects import dig
from podpath.kube.selectors import NodeTerm, node_term, node_terms

REQUIRED_PATH = ("spec", "affinity", "nodeAffinity", REQUIRED)
MISMATCH = Reason("node-affinity", "node(s) didn't match Pod's node affinity/selector")
ENFORCED = Reason("profile-affinity", "node(s) didn't match scheduler-enforced node affinity")
CONFLICT = Reason("node-names-conflict", "pod affinity terms conflict", REQUIRED_PATH)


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

    def score(self, rows: Ints) -> Ints | None:
        return None if self._preferred is None else scaled_to_best(self._preferred[rows])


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
