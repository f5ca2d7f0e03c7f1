"""What a pod asks of the labels of a node that does not exist yet, and values that meet it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from podpath.engine.nodes.table import REQUIRED, required_node_terms
from podpath.engine.scheduler.plugins.volume_zone import CURRENT_LABEL
from podpath.engine.state.pod import Pod
from podpath.engine.state.store import Store
from podpath.engine.volumes import binder, claims
from podpath.kube.objects import FieldPath, Key, Obj, labels_of
from podpath.kube.selectors import NodeTerm, Requirement

MAX_COMBINATIONS = 64
_ANYWHERE = (NodeTerm((), ()),)
_TERMS = ("spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")


class Wanted(NamedTuple):
    requirement: Requirement
    path: FieldPath
    """The pod's field that asks for it."""
    claim: Key | None = None
    """The claim whose volume or storage class asks for it."""


class Alternative(NamedTuple):
    """One way to suit a pod: a node must meet all of it."""

    labels: tuple[Wanted, ...]
    fields: tuple[Requirement, ...]


class VolumeTerms(NamedTuple):
    """A node must match one of the terms for this claim's sake."""

    terms: tuple[NodeTerm, ...]
    path: FieldPath
    claim: Key


def alternatives(spec: Obj, volumes: Sequence[VolumeTerms] = ()) -> Iterator[Alternative]:
    selector = tuple(
        Wanted(Requirement(key, "In", (value,)), ("spec", "nodeSelector", key))
        for key, value in (spec.get("nodeSelector") or {}).items()
    )
    own = [
        Alternative(
            tuple(Wanted(each, (*_TERMS, index, "matchExpressions", at)) for at, each in enumerate(term.labels)),
            term.fields,
        )
        for index, term in enumerate(required_node_terms(spec) or _ANYWHERE)
    ]
    of_volumes = (
        [Alternative(tuple(Wanted(each, path, claim) for each in term.labels), term.fields) for term in terms]
        for terms, path, claim in volumes
    )
    for parts in islice(product(own, *of_volumes), MAX_COMBINATIONS):
        labels = selector + tuple(each for part in parts for each in part.labels)
        yield Alternative(labels, tuple(each for part in parts for each in part.fields))


def volume_terms(store: Store, pod: Pod) -> list[VolumeTerms]:
    """For each of the pod's claims that suits only some nodes."""
    found = []
    for use in claims.claims_of(store, pod):
        if use.bound_to:
            labels = labels_of(use.bound_to).items()
            zones = (Requirement(CURRENT_LABEL[k], "In", tuple(v.split("__"))) for k, v in labels if k in CURRENT_LABEL)
            options = [claims.volume_terms(use.bound_to), (NodeTerm(tuple(zones), ()),)]
        elif use.claim:
            suitable = binder.candidates(binder.unbound_volumes(store), use.claim)
            free = (term for each in suitable for term in each.terms or ())
            options = [(*free, *(claims.allowed_topologies(claims.class_of(store, use.claim) or {}) or _ANYWHERE))]
        else:
            continue
        found += [VolumeTerms(terms, use.path, use.key) for terms in options if terms]
    return found


def values_meeting(wanted: Iterable[Requirement], usual: Sequence[str] = ()) -> list[str | None]:
    """Values of one label that meet all the requirements; None stands for leaving it out."""
    wanted = list(wanted)
    named = [value for each in wanted if each.operator == "In" for value in each.values]
    bounds = [each.values[0] for each in wanted if each.operator in ("Gt", "Lt") and each.values]
    nearby = [str(int(bound) + step) for bound in bounds if bound.removeprefix("-").isdecimal() for step in (1, -1)]
    for group in ([*usual, *named], [None], nearby, ["true"], ["other"]):
        if found := [value for value in dict.fromkeys(group) if all(each.accepts(value) for each in wanted)]:
            return found
    return []
