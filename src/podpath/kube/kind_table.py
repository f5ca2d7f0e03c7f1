"""One table of kinds. Reading, snapshots, live queries and the verdict all ask it what a kind is and can do.

It has three layers, each over the one before: `data/kinds.toml`, the built-in kinds, and the kinds of add-ons.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from podpath.kube import kinds
from podpath.kube.objects import TEMPLATE_PATHS, FieldPath, Obj

KUBERNETES = "kubernetes"
"""The value of `Kind.modelled_by` for what the engine itself models."""
MAKES_PODS = "make pods"

Reach = Literal["own", "target", "admitted", "unscheduled"]


class Kind(msgspec.Struct, frozen=True):
    name: str
    """As in `Key.kind`: `Deployment` for a built-in kind, and `Workload.kueue.x-k8s.io` for any other.

    `*.constraints.gatekeeper.sh` is every kind of that API group, and of the groups under it."""
    namespaced: bool = True
    effect: str = ""
    """What it can do to pods, to follow the word "may": `make pods`. It is empty if it makes and changes no pod."""
    templates: tuple[FieldPath, ...] = ()
    """Where it holds pod templates."""
    in_snapshot: bool = False
    """A live read lists it, and a snapshot keeps it."""
    modelled_by: str | None = None
    """`KUBERNETES`, or the name of the add-on that gave this entry."""
    definition: Callable[[str], Obj | None] | None = None
    """Gives the add-on's own CustomResourceDefinition for a version. Without it, the definition is a need."""
    named_at: FieldPath = ()
    """The field by which a workload refers to an object of this kind."""
    kept: tuple[FieldPath, ...] = ()
    """Fields that a snapshot keeps with the arguments, parameters and annotations in them, which it would withhold.

    Of a kind that nothing models, a snapshot keeps only these and the metadata."""
    dropped: tuple[FieldPath, ...] = ()
    """Fields that a snapshot leaves out because they may hold secrets, such as a release's Helm values."""
    keeps_nulls: bool = False
    """A null in its `spec` means something, as it does in a patch, and is stored."""
    reach: Reach = "own"
    """For a kind that nothing models, whose pods an existing object may affect: only its own, those of the workload at
    `target_at`, any that are admitted, or those that fit no node."""
    target_at: FieldPath = ()
    off_at: FieldPath = ()
    """For a kind that nothing models, the field whose value `Off` leaves an object with no effect on pods."""
    advice: str = ""
    """For a kind that nothing models, a sentence on how to find out what it does."""
    served_in: str = ""
    """The API group of a built-in kind that has no stable version, so that a live read has to look for it."""
    replicas_at: FieldPath = ()
    """For a custom resource, the field that says how many replicas it has."""

    @property
    def bare_name(self) -> str:
        return self.name.partition(".")[0]

    @property
    def group(self) -> str:
        """Empty for a built-in kind."""
        return self.name.partition(".")[2]

    def covers(self, name: str) -> bool:
        return self.name in patterns_of(name)


class SnapshotNeeds(msgspec.Struct, frozen=True):
    """Values that an add-on reads in built-in objects, and that a live read or a snapshot would otherwise withhold.

    None of them may be secret. There is no way to ask for a Secret's values.
    """

    config_data: Callable[[Obj, Sequence[Obj]], Mapping[str, str]] | None = None
    """Given a ConfigMap and all custom resources, as they are written: the entries of its `data` to keep."""
    annotations: str = ""
    """A regular expression for the whole key of each annotation to keep."""
    env: str = ""
    """A regular expression for the whole name of each environment variable to keep."""


def patterns_of(name: str) -> Iterator[str]:
    """The names of entries that would cover a kind, the narrowest first."""
    yield name
    while "." in (name := name.partition(".")[2]):
        yield f"*.{name}"


DECIDE_A_START = (
    *("Pod", "Node", "Namespace", "ServiceAccount", "Service", "ConfigMap", "Secret", "LimitRange", "ResourceQuota"),
    *("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "ControllerRevision"),
    *("Job", "CronJob", "PodDisruptionBudget", "PriorityClass", "RuntimeClass", "HorizontalPodAutoscaler"),
    *("PersistentVolume", "PersistentVolumeClaim", "StorageClass", "VolumeAttachment"),
    *("CSIDriver", "CSINode", "CSIStorageCapacity"),
    *("DeviceClass", "ResourceSlice", "ResourceClaim", "ResourceClaimTemplate"),
    *("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "CustomResourceDefinition"),
    *("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
)
"""The built-in kinds that can decide whether a pod starts."""
_INERT_IN_NAMESPACES = (
    *("Binding", "Endpoints", "EndpointSlice", "Event", "Ingress", "Lease", "LeaseCandidate"),
    *("LocalSubjectAccessReview", "NetworkPolicy", "PodCertificateRequest", "PodTemplate", "Role", "RoleBinding"),
)
_INERT_IN_CLUSTER = (
    *("APIService", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle"),
    *("ComponentStatus", "FlowSchema", "IngressClass", "IPAddress", "PriorityLevelConfiguration"),
    *("SelfSubjectAccessReview", "SelfSubjectReview", "SelfSubjectRulesReview", "ServiceCIDR"),
    *("SubjectAccessReview", "TokenReview", "VolumeAttributesClass"),
)


def _built_in() -> Iterator[Kind]:
    yield from (Kind(name) for name in _INERT_IN_NAMESPACES)
    yield from (Kind(name, namespaced=False) for name in _INERT_IN_CLUSTER)
    for name in DECIDE_A_START:
        makes_pods = name in TEMPLATE_PATHS
        yield Kind(
            name,
            namespaced=bool(kinds.is_namespaced("v1", name)),
            effect=MAKES_PODS if makes_pods else "decide whether pods start",
            templates=(TEMPLATE_PATHS[name],) if makes_pods else (),
            in_snapshot=True,
            modelled_by=KUBERNETES,
        )
    yield Kind("KubeSchedulerConfiguration", False, "decide where pods go", in_snapshot=True, modelled_by=KUBERNETES)
    yield Kind(
        "DeviceTaintRule",
        False,
        "keep pods from devices",
        in_snapshot=True,
        modelled_by=KUBERNETES,
        kept=(("spec",),),
        served_in="resource.k8s.io",
    )
    for name in ("MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"):
        group = "admissionregistration.k8s.io"
        yield Kind(
            name, False, "change pods", in_snapshot=True, modelled_by=KUBERNETES, kept=(("spec",),), served_in=group
        )


@cache
def _well_known() -> dict[str, Kind]:
    import tomllib

    sections = tomllib.loads((Path(__file__).parent / "data" / "kinds.toml").read_text(encoding="utf-8"))["kinds"]
    return {each.name: each for section in sections for each in _kinds_in(section)}


def _kinds_in(section: Obj) -> Iterator[Kind]:
    shared: Obj = {
        "effect": section.get("effect", ""),
        "in_snapshot": "effect" in section,
        "kept": tuple(tuple(path.split(".")) for path in section.get("kept", ())),
        "reach": section.get("reach", "own"),
        **{key: tuple(section[key].split(".")) for key in ("target_at", "off_at") if key in section},
        "advice": section.get("advice", ""),
        "served_in": section.get("served_in", ""),
    }
    for scope in ("namespaced", "cluster"):
        for group, names in section.get(scope, {}).items():
            for name in names.split():
                yield Kind(f"{name}.{group}", scope == "namespaced", **shared)


class KindTable:
    def __init__(self, more: Iterable[Kind] = (), needs: Iterable[SnapshotNeeds] = ()) -> None:
        """An entry in `more` replaces an earlier one of its name."""
        self._entries = {each.name: each for each in (*_built_in(), *more)}
        self.needs = tuple(needs)

    def __iter__(self) -> Iterator[Kind]:
        return iter((_well_known() | self._entries).values())

    def get(self, name: str) -> Kind | None:
        """None for a kind that nobody has classified."""
        for pattern in patterns_of(name):
            if entry := self._entries.get(pattern) or _well_known().get(pattern):
                return entry
        return None

    def keeps(self, name: str) -> bool:
        """Whether a live read lists this kind, and a snapshot keeps it."""
        entry = self.get(name)
        return entry is not None and entry.in_snapshot
