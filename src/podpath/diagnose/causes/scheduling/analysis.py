"""All filters on all nodes, boiled down to the few constraints that conflict and the node that comes nearest.

Constraints narrow the nodes in turn, starting with those that say where the pod is meant to go. One that would leave
no node is a blocker. So the pools that the pod was never meant for drop out before anything is blamed on them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

import numpy as np
from msgspec import structs

from podpath.diagnose.cause import Mark, Remedy, name
from podpath.diagnose.context import Subject
from podpath.engine.controllers import daemon_set, revisions
from podpath.engine.nodes.occupancy import occupies
from podpath.engine.nodes.table import Ints, Mask, Node, required_node_terms
from podpath.engine.operators.traced import role_of
from podpath.engine.scheduler.attempt import Attempt
from podpath.engine.scheduler.plugin import Rejection
from podpath.engine.scheduler.plugins.node_affinity import MISMATCH, REQUIRED_PATH
from podpath.engine.scheduler.plugins.node_resources import Insufficient
from podpath.engine.scheduler.plugins.taint_toleration import Untolerated
from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Reason
from podpath.engine.workloads import workload_of
from podpath.kube.objects import FieldPath, Key, dig
from podpath.kube.selectors import NodeTerm, Requirement, labels_selector
from podpath.words import some_of

_NARROWING_ORDER = (
    "node-affinity",
    "profile-affinity",
    "node-lacks-features",
    "volume-node-affinity",
    "volume-zone",
    "device-claim-elsewhere",
    "pod-affinity",
    "resource-absent",
    "spread-label",
    "volume-unavailable",
    "node-cordoned",
    "taint",
    "volume-single-pod",
    "host-port",
    "pod-anti-affinity",
    "existing-anti-affinity",
    "spread-skew",
)
"""Reason codes. Those that are not listed, such as resources in use, come after."""
_MAX_OLD_PODS_TRIED = 20
PLATFORMS = {
    "kubernetes.io/os": ("linux", "windows"),
    "kubernetes.io/arch": ("amd64", "arm64", "arm", "ppc64le", "s390x", "riscv64"),
}
SYSTEM_TAINTS = ("node.kubernetes.io/", "node-role.kubernetes.io/", "node.cloudprovider.", "CriticalAddonsOnly")


class SelectorUnmet(Reason, frozen=True, kw_only=True):
    """One part of the pod's node selector or required node affinity."""

    requirements: dict[Requirement, FieldPath]
    """Each with the path at which the pod has it."""


@dataclass(frozen=True, eq=False)
class Constraint:
    reason: Reason
    failing: Mask
    curable: Mask


class Explanation(NamedTuple):
    code: str
    headline: str
    """Follows "cannot be scheduled: "."""
    marks: tuple[Mark, ...] = ()
    notes: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()


class Explainer(NamedTuple):
    """For the reasons of one code."""

    title: Callable[[Reason], str]
    """A few words that name the constraint."""
    on_node: Callable[["Analysis", Reason, int], str]
    explain: Callable[["Analysis", Constraint], Explanation]


class Analysis:
    def __init__(self, subject: Subject, attempt: Attempt) -> None:
        self.subject, self.attempt = subject, attempt
        self.context, self.store, self.written = subject.context, subject.store, subject.written
        self.pod, self.shape, self.table = subject.pod, subject.pod.shape, attempt.table
        self.is_daemon = self.pod.owner is not None and self.pod.owner.kind == daemon_set.KIND
        self.considered = (
            self.table.named([daemon_set.target_node(self.pod)]) if self.is_daemon else self.table.mask(True)
        )
        found = [each for rejection in attempt.every_rejection() for each in self._constraints(rejection)]
        self.constraints = sorted((each for each in found if (each.failing & self.considered).any()), key=_position)
        self.pool = self.considered
        """The nodes that meet every constraint but the blockers."""
        self.blockers: list[Constraint] = []
        self._narrowing: list[Constraint] = []
        for constraint in self.constraints:
            if (rest := self.pool & ~constraint.failing).any():
                self.pool = rest
                self._narrowing += [] if self.blockers else [constraint]
            else:
                self.blockers.append(constraint)

    @cached_property
    def accomplices(self) -> list[Constraint]:
        """The fewest other constraints that, with the first blocker, rule out every node."""
        needed = list(self._narrowing)
        for candidate in reversed(self._narrowing):
            others = (each.failing for each in needed if each is not candidate)
            if reduce(or_, others, self.blockers[0].failing | ~self.considered).all():
                needed.remove(candidate)
        return needed

    @cached_property
    def nearest(self) -> int:
        """The row in the pool that lacks the smallest share of what the pod asks for."""
        lack = np.zeros(self.table.size)
        for resource, amount in self.shape.requests.items():
            lack += np.maximum(1 - self.free(resource) / float(amount), 0)
        return int(np.where(self.pool, lack, np.inf).argmin())

    @property
    def node(self) -> Node:
        return self.table.nodes[self.nearest]

    @property
    def replicas(self) -> int:
        return int(dig(self.store.get(self.subject.workload), "spec", "replicas") or 0)

    @cached_property
    def old_pods_in_the_way(self) -> list[Pod]:
        """The workload's pods of an older template, if it would take only the going of one to make room."""
        mine = self.context.pods_by_workload[self.subject.workload]
        old = [pod for pod in mine if occupies(pod) and is_older(pod, self.pod) and pod.node in self.table.rows]
        for pod in old[:_MAX_OLD_PODS_TRIED]:
            row = self.table.rows[pod.node or ""]
            with self.attempt.supposing([pod], row, -1):
                if self.attempt.fits(row, []):
                    return old
        return []

    def best_among(self, constraint: Constraint) -> int:
        """Of the nodes that a constraint rules out, the one that has least else against it."""
        if constraint in self.blockers:
            return self.nearest
        faults = np.sum([each.failing for each in self.constraints], axis=0)
        return int(np.where(constraint.failing & self.considered, faults, np.inf).argmin())

    def free(self, resource: str) -> Ints:
        return self.table.allocatable(resource) - self.attempt.context.occupancy.used(resource)

    def pods_on(self, row: int) -> list[Pod]:
        return [pod for pod in self.store.pods_by_node[self.table.names[row]].values() if occupies(pod)]

    def pods_near(self, row: int, topology_key: str) -> Iterator[Pod]:
        codes = self.table.label(topology_key).codes
        return (pod for other in np.flatnonzero(codes == codes[row]).tolist() for pod in self.pods_on(other))

    def owners(self, pods: list[Pod]) -> list[Key]:
        return list(dict.fromkeys(workload_of(self.store, pod) for pod in pods))

    def who(self, pods: list[Pod]) -> str:
        """The workloads of these pods, for a sentence."""
        own = "its own old pods" if self.old_pods_in_the_way else "its own other pods"
        return some_of([own if key == self.subject.workload else name(key) for key in self.owners(pods)])

    def names(self, mask: Mask) -> str:
        return some_of([self.table.names[row] for row in np.flatnonzero(mask).tolist()])

    def node_marks(self, path: FieldPath, label: str) -> tuple[Mark, ...]:
        return self.context.marks(Key("Node", "", self.node.name), path, label)

    def _constraints(self, rejection: Rejection) -> Iterator[Constraint]:
        reason, failing = rejection.reason, rejection.nodes
        curable = failing & rejection.curable
        if reason is MISMATCH:
            yield from self._selectors()
        elif isinstance(reason, Insufficient) and reason.resource != "pods":
            absent = self.table.allocatable(reason.resource) == 0
            yield Constraint(structs.replace(reason, code="resource-absent"), absent, self.table.mask(False))
            yield Constraint(reason, failing, curable)
        else:
            yield Constraint(reason, failing, curable)

    def _selectors(self) -> Iterator[Constraint]:
        """The node selector and affinity taken apart into the parts that can fail on their own."""
        parts: list[tuple[FieldPath, tuple[NodeTerm, ...], dict[Requirement, FieldPath]]] = []
        for each in labels_selector(self.shape.spec.get("nodeSelector")).requirements:
            path: FieldPath = ("spec", "nodeSelector", each.key)
            parts.append((path, (NodeTerm((each,), ()),), {each: path}))
        terms = () if self.is_daemon else required_node_terms(self.shape.spec) or ()
        paths = {
            each: (*REQUIRED_PATH, "nodeSelectorTerms", number, part, index)
            for number, term in enumerate(terms)
            for part, listed in (("matchExpressions", term.labels), ("matchFields", term.fields))
            for index, each in enumerate(listed)
        }
        if len(terms) == 1 and terms[0].labels and not terms[0].fields:
            parts += [(path, (NodeTerm((each,), ()),), {each: path}) for each, path in paths.items()]
        elif terms:
            parts.append((REQUIRED_PATH, terms, dict(paths)))
        for path, alternatives, requirements in parts:
            reason = SelectorUnmet(MISMATCH.code, MISMATCH.message, path, requirements=requirements)
            yield Constraint(reason, ~self.table.matching(alternatives), self.table.mask(False))


def is_older(pod: Pod, than: Pod) -> bool:
    """Whether a pod of the same workload was made from another template. An operator's other children are not."""
    if role_of(pod) != role_of(than):
        return False
    if pod.owner != than.owner and (role_of(pod) or (pod.owner and than.owner and pod.owner.kind != than.owner.kind)):
        return bool(pod.owner and than.owner and pod.owner.kind == than.owner.kind == "ReplicaSet")
    return pod.owner != than.owner or pod.shape.labels.get(revisions.LABEL) != than.shape.labels.get(revisions.LABEL)


def _position(constraint: Constraint) -> tuple[int, bool, bool]:
    """Kubernetes' own taints come before a user's: nobody meant the pod for the control plane.

    What no node could give even if it were empty comes before what other pods have used up.
    """
    reason, code = constraint.reason, constraint.reason.code
    rank = _NARROWING_ORDER.index(code) if code in _NARROWING_ORDER else len(_NARROWING_ORDER)
    is_system = isinstance(reason, Untolerated) and reason.taint.key.startswith(SYSTEM_TAINTS)
    return rank, not is_system, bool(constraint.curable.any() or not constraint.failing.all())
