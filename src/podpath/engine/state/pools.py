"""A pool of nodes that an autoscaler may grow, whether `--pools` describes it or an add-on works it out."""

from collections.abc import Callable, Mapping, Sequence

import msgspec

from podpath.engine.state.reason import Doubt
from podpath.kube.document import Document
from podpath.kube.objects import FieldPath, Labels, Obj
from podpath.kube.selectors import Requirement

CLUSTER_AUTOSCALER_CUT_OFF = -10


class Pool(msgspec.Struct, frozen=True, eq=False):
    name: str
    sizes: tuple[Obj, ...]
    """The Nodes that it can add, without a name or a zone, smallest first. All have the same taints."""
    zones: Mapping[str, Labels]
    """The labels that a node gets in each. In a cluster without zones there is one, with an empty name."""
    members: frozenset[str]
    """Its nodes, other than those that the simulation has added."""
    document: Document
    most: int | None = None
    """Its greatest number of nodes, members included."""
    most_at: FieldPath = ("max",)
    limits: Mapping[str, int] = msgspec.field(default_factory=dict)
    """How much capacity of each resource it may have, less what nodes that were not given are known to take."""
    choose: Callable[[Sequence[Requirement], Mapping[str, int]], Labels | None] = lambda wanted, requests: {}
    """The labels that it sets to suit a pod's requirements and requests, as far as it can. None is no node at all."""
    least_priority: int | None = CLUSTER_AUTOSCALER_CUT_OFF
    """A pod of lower priority gets no node."""
    doubt: Doubt | None = None
    """Set if its sizes are not known. Its one size is then an ideal node, which is cut to fit the pods."""
    source: str = ""
    """The add-on that gave it, and that explains it. Empty for a pool that is explained as those of `--pools` are."""
