"""Pods as small immutable records. Replicas share one `Shape`, so what follows from a spec is worked out once."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from podpath.engine.state.origins import Origin, Origins
from podpath.engine.state.reason import Doubt, Reason
from podpath.kube import podspec
from podpath.kube.document import Document
from podpath.kube.objects import FieldPath, Key, Obj, dig
from podpath.kube.quantity import amount_of, parse_quantity

Phase = Literal["Pending", "Running", "Succeeded", "Failed"]
FINISHED = ("Succeeded", "Failed")

_SCORING_FLOOR = {"cpu": parse_quantity("100m"), "memory": parse_quantity("200Mi")}


class Source(NamedTuple):
    """The document that a pod came from, and the path in it that holds the pod's `metadata` and `spec`."""

    document: Document
    path: FieldPath = ()


_OF_SPEC = ("priority", "requests", "scored_requests", "host_ports", "claim_volumes", "device_claims", "node_features")


class Shape(msgspec.Struct, frozen=True, eq=False, dict=True, weakref=True):
    """A pod after admission, less its name, node and status. Shapes are compared by identity."""

    metadata: Obj
    spec: Obj
    source: Source | None = None
    origins: Sequence[Origin] = ()
    assumed: tuple[Key, ...] = ()
    """Unknown objects that admission took to exist."""
    doubts: tuple[Doubt, ...] = ()

    def is_like(self, other: "Shape") -> bool:
        if any(getattr(self, each) != getattr(other, each) for each in self.__struct_fields__ if each != "origins"):
            return False
        origins = self.origins
        return origins.has_same_steps(other.origins) if isinstance(origins, Origins) else origins == other.origins

    @property
    def is_outline(self) -> bool:
        return self.source is not None and self.source.document.is_outline

    @cached_property
    def namespace(self) -> str:
        return str(self.metadata["namespace"])

    @cached_property
    def labels(self) -> Mapping[str, str]:
        return self.metadata.get("labels") or {}

    @cached_property
    def priority(self) -> int:
        return int(self.spec.get("priority") or 0)

    @cached_property
    def tolerations(self) -> list[Obj]:
        return self.spec.get("tolerations") or []

    @cached_property
    def volumes(self) -> list[Obj]:
        return self.spec.get("volumes") or []

    @cached_property
    def requests(self) -> Mapping[str, int]:
        """What the pod takes from a node, in the units of `amount_of`. Zero amounts are left out."""
        totals = podspec.pod_totals(self.spec, "requests")
        return {name: amount_of(name, amount) for name, amount in totals.items() if amount}

    @cached_property
    def scored_requests(self) -> tuple[int, int]:
        """CPU and memory as scoring counts them: a container with no request counts as a small default.

        With pod-level requests, that holds only for a resource that nothing in the pod asks for.
        """
        stated = (dig(each, "resources", "requests") or {} for _, each in podspec.containers(self.spec))
        if all(each.keys() >= _SCORING_FLOOR.keys() for each in stated):
            return self.requests.get("cpu", 0), self.requests.get("memory", 0)
        asked = podspec.pod_totals(self.spec, "requests") if dig(self.spec, "resources", "requests") else {}
        floor = {name: amount for name, amount in _SCORING_FLOOR.items() if name not in asked}
        totals = podspec.pod_totals(self.spec, "requests", floor)
        return amount_of("cpu", totals.get("cpu", 0)), amount_of("memory", totals.get("memory", 0))

    @cached_property
    def scored_as_newcomer(self) -> tuple[int, int]:
        """The same for the pod that is being scheduled. For it, NodeResourcesFit's score ignores pod-level requests."""
        if "resources" not in self.spec:
            return self.scored_requests
        return Shape(self.metadata, {**self.spec, "resources": None}).scored_requests

    @cached_property
    def host_ports(self) -> Mapping[podspec.HostPort, FieldPath]:
        return podspec.host_ports(self.spec)

    @cached_property
    def claim_volumes(self) -> list[tuple[int, Obj]]:
        """The volumes that use a claim, named or ephemeral, each with its index."""
        return [(i, v) for i, v in enumerate(self.volumes) if "persistentVolumeClaim" in v or "ephemeral" in v]

    @cached_property
    def device_claims(self) -> list[Obj]:
        return self.spec.get("resourceClaims") or []

    @cached_property
    def node_features(self) -> Mapping[str, FieldPath]:
        return podspec.node_features(self.spec)

    def numbered(self, metadata: Obj) -> "Shape":
        """The shape of one pod of a numbered set, such as an Indexed Job's. It shares what follows from the spec."""
        shape = msgspec.structs.replace(self, metadata=metadata)
        vars(shape).update({name: getattr(self, name) for name in _OF_SPEC}, _unnumbered=self)
        return shape

    @property
    def unnumbered(self) -> "Shape":
        """What the pods of a numbered set have in common. Any other shape is its own."""
        found: Shape = vars(self).get("_unnumbered", self)
        return found

    def with_labels(self, labels: tuple[tuple[str, str], ...]) -> "Shape":
        """The same labels give the same shape, which replicas then share."""
        if labels not in self._relabelled:
            merged = {**self.labels, **dict(labels)}
            changed = merged != self.labels
            self._relabelled[labels] = (
                msgspec.structs.replace(self, metadata=self.metadata | {"labels": merged}) if changed else None
            )
        return self._relabelled[labels] or self

    @cached_property
    def _relabelled(self) -> dict[tuple[tuple[str, str], ...], "Shape | None"]:
        return {}

    @cached_property
    def has_own_claims(self) -> bool:
        """Whether each pod gets claims of its own, so that replicas are not alike."""
        return any("ephemeral" in volume for _, volume in self.claim_volumes)


class Blocker(NamedTuple):
    """What keeps a pod from starting. `reason` is Kubernetes' one-word reason; None where it says nothing at all."""

    reason: str | None
    cause: Reason


class Pod(msgspec.Struct, frozen=True, gc=False, eq=False):
    key: Key
    shape: Shape
    created: int
    """Logical time. It also makes the uid of a pod that the engine created."""
    owner: Key | None = None
    node: str | None = None
    phase: Phase = "Pending"
    started: int = 0
    """Logical time; 0 until the kubelet has admitted the pod."""
    ready: bool = False
    terminating: bool = False
    preempted: bool = False
    nominated: str | None = None
    blocker: Blocker | None = None
    given_uid: str | None = None
    given_status: Obj | None = None
    """The status that an existing pod was loaded with."""

    @property
    def uid(self) -> str:
        return self.given_uid or logical_uid(self.created)

    @property
    def finished(self) -> bool:
        return self.phase in FINISHED

    @property
    def active(self) -> bool:
        """Whether its controller counts it as a replica."""
        return not (self.terminating or self.phase in FINISHED)

    def claims(self) -> list[Key]:
        """The claim behind each of `shape.claim_volumes`."""
        return [
            Key("PersistentVolumeClaim", self.key.namespace, claim_name(self.key.name, volume))
            for _, volume in self.shape.claim_volumes
        ]


def claim_name(pod_name: str, volume: Obj) -> str:
    return dig(volume, "persistentVolumeClaim", "claimName") or f"{pod_name}-{volume['name']}"


def logical_uid(time: int) -> str:
    return f"00000000-0000-4000-8000-{time:012x}"


changed = msgspec.structs.replace
