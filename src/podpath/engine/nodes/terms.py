"""Pod affinity terms, read once from a pod's spec."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from podpath.engine.nodes.table import PREFERRED, REQUIRED
from podpath.engine.state.pod import Shape
from podpath.engine.state.store import Store
from podpath.kube.objects import NAMESPACE_NAME_LABEL, FieldPath, Key, Obj, dig, labels_of
from podpath.kube.selectors import Selector, label_selector


class Term(NamedTuple):
    path: FieldPath
    anti: bool
    weight: int | None
    """None for a required term."""
    selector: Selector
    topology_key: str
    namespaces: frozenset[str]
    namespace_selector: Selector

    @property
    def required(self) -> bool:
        return self.weight is None

    def matches(self, store: Store, shape: Shape) -> bool:
        return self.selector.matches(shape.labels) and self.covers(store, shape.namespace)

    def covers(self, store: Store, namespace: str) -> bool:
        if namespace in self.namespaces:
            return True
        labels = labels_of(store.get(Key("Namespace", "", namespace)) or {})
        return self.namespace_selector.matches({NAMESPACE_NAME_LABEL: namespace, **labels})


_TERMS: WeakKeyDictionary[Shape, list[Term]] = WeakKeyDictionary()


def terms_of(shape: Shape) -> list[Term]:
    if "affinity" not in shape.spec:
        return []
    if (terms := _TERMS.get(shape)) is None:
        terms = _TERMS[shape] = _read_terms(shape)
    return terms


def _read_terms(shape: Shape) -> list[Term]:
    terms: list[Term] = []
    for field in ("podAffinity", "podAntiAffinity"):
        for index, written in enumerate(dig(shape.spec, "affinity", field, REQUIRED) or ()):
            terms.append(_term(shape, ("spec", "affinity", field, REQUIRED, index), written, None))
        for index, written in enumerate(dig(shape.spec, "affinity", field, PREFERRED) or ()):
            path = ("spec", "affinity", field, PREFERRED, index, "podAffinityTerm")
            terms.append(_term(shape, path, written.get("podAffinityTerm") or {}, written.get("weight") or 0))
    return terms


def required_affinity(shape: Shape) -> list[Term]:
    return [term for term in terms_of(shape) if term.required and not term.anti]


def _term(shape: Shape, path: FieldPath, written: Obj, weight: int | None) -> Term:
    namespaces = written.get("namespaces") or ()
    if not namespaces and written.get("namespaceSelector") is None:
        namespaces = (shape.namespace,)
    return Term(
        path=path,
        anti="podAntiAffinity" in path,
        weight=weight,
        selector=label_selector(written.get("labelSelector")),
        topology_key=written.get("topologyKey", ""),
        namespaces=frozenset(namespaces),
        namespace_selector=label_selector(written.get("namespaceSelector")),
    )
