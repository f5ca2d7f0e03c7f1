"""The order in which a chart or a folder is applied, since neither has one of its own."""

from collections.abc import Sequence

from podpath.kube.document import Document
from podpath.kube.objects import dig

_HELM_BASICS = (
    *("PriorityClass", "Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy"),
    *("PodDisruptionBudget", "ServiceAccount", "Secret", "ConfigMap", "StorageClass", "PersistentVolume"),
    *("PersistentVolumeClaim", "CustomResourceDefinition"),
)
_HELM_REST = (
    *("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Service", "DaemonSet", "Pod"),
    *("ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job", "CronJob"),
    *("IngressClass", "Ingress", "APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
)
_CLUSTER = (
    *("KubeSchedulerConfiguration", "Node", "CSIDriver", "CSINode", "RuntimeClass", "VolumeAttributesClass"),
    *("DeviceClass", "ResourceSlice"),
)
_BEFORE_WORKLOADS = (
    *("CSIStorageCapacity", "ResourceClaimTemplate", "ResourceClaim"),
    *("Topology", "ResourceFlavor", "AdmissionCheck", "WorkloadPriorityClass", "Cohort", "ClusterQueue", "LocalQueue"),
)
_POLICIES = ("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")


def in_helm_order(documents: Sequence[Document]) -> tuple[Document, ...]:
    return _sorted(documents, _HELM_BASICS + _HELM_REST)


def in_install_order(documents: Sequence[Document]) -> tuple[Document, ...]:
    """Helm's order, but what sets a cluster up, which Helm would leave for last, comes ahead of the workloads."""
    params = [str(dig(each.obj, "spec", "paramKind", "kind")) for each in documents if each.obj["kind"] in _POLICIES]
    custom_params = [kind for kind in params if kind not in _HELM_REST]
    return _sorted(documents, (*_CLUSTER, *_HELM_BASICS, *_BEFORE_WORKLOADS, *custom_params, *_POLICIES, *_HELM_REST))


def _sorted(documents: Sequence[Document], kinds: Sequence[str]) -> tuple[Document, ...]:
    ranks = {kind: rank for rank, kind in enumerate(dict.fromkeys(kinds))}
    return tuple(sorted(documents, key=lambda each: (ranks.get(each.obj["kind"], len(ranks)), each.obj["kind"])))
