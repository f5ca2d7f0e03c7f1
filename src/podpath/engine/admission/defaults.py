"""The values that the API server gives to fields that were not written."""

import base64
from collections.abc import Callable
from contextlib import nullcontext

from podpath.engine.admission.pod_defaults import Step, default_claim_spec, default_pod, default_pod_spec, fill
from podpath.kube.objects import NAMESPACE_NAME_LABEL, TEMPLATE_PATHS, Obj, dig, kind_of

_MAX_INT32 = 2**31 - 1


def apply_defaults(obj: Obj, step: Step = nullcontext) -> None:
    """Fills `obj` in place. `step` wraps the defaults that are copied from another field, to record their origin."""
    kind = kind_of(obj)
    if kind == "Pod":
        default_pod(obj, step)
    elif kind in TEMPLATE_PATHS and (spec := dig(obj, *TEMPLATE_PATHS[kind], "spec")) is not None:
        default_pod_spec(spec)
    if rule := _RULES.get(kind):
        rule(obj)


def is_external(service_spec: Obj) -> bool:
    """Whether a Service can be reached from outside the cluster."""
    kind = service_spec["type"]
    return kind in ("NodePort", "LoadBalancer") or (kind == "ClusterIP" and bool(service_spec.get("externalIPs")))


def _admission_policy(obj: Obj) -> None:
    fill(obj, "spec", failurePolicy="Fail")


def _deployment(obj: Obj) -> None:
    spec = fill(obj, "spec", replicas=1, revisionHistoryLimit=10, progressDeadlineSeconds=600)
    strategy = fill(spec, "strategy", type="RollingUpdate")
    if strategy["type"] == "RollingUpdate":
        fill(strategy, "rollingUpdate", maxUnavailable="25%", maxSurge="25%")


def _daemon_set(obj: Obj) -> None:
    strategy = fill(fill(obj, "spec", revisionHistoryLimit=10), "updateStrategy", type="RollingUpdate")
    if strategy["type"] == "RollingUpdate":
        fill(strategy, "rollingUpdate", maxUnavailable=1, maxSurge=0)


def _stateful_set(obj: Obj) -> None:
    spec = fill(obj, "spec", replicas=1, revisionHistoryLimit=10, podManagementPolicy="OrderedReady")
    fill(spec, "persistentVolumeClaimRetentionPolicy", whenDeleted="Retain", whenScaled="Retain")
    strategy = fill(spec, "updateStrategy")
    if not strategy.get("type"):
        fill(strategy, type="RollingUpdate", rollingUpdate={})
    if strategy["type"] == "RollingUpdate" and strategy.get("rollingUpdate") is not None:
        fill(strategy, "rollingUpdate", partition=0)
    for claim in spec.get("volumeClaimTemplates") or ():
        claim.update(apiVersion="v1", kind="PersistentVolumeClaim")
        _claim(claim)


def _replication_controller(obj: Obj) -> None:
    spec = fill(obj, "spec", replicas=1)
    if labels := dig(spec, "template", "metadata", "labels"):
        fill(spec, selector=dict(labels))
        fill(obj, "metadata", labels=dict(labels))


def _job(obj: Obj) -> None:
    spec = fill(obj, "spec", completionMode="NonIndexed", suspend=False, manualSelector=False)
    if spec.get("parallelism") is None:
        fill(spec, completions=1, parallelism=1)
    fill(spec, backoffLimit=6 if spec.get("backoffLimitPerIndex") is None else _MAX_INT32)
    fill(spec, podReplacementPolicy="TerminatingOrFailed" if spec.get("podFailurePolicy") is None else "Failed")
    for rule in dig(spec, "podFailurePolicy", "rules") or ():
        for pattern in rule.get("onPodConditions") or ():
            pattern["status"] = pattern.get("status") or "True"
    if labels := dig(spec, "template", "metadata", "labels"):
        # One map, as in the API server: the labels that are later generated for the pods land on the Job too.
        fill(obj, "metadata", labels=labels)


def _cron_job(obj: Obj) -> None:
    fill(obj, "spec", concurrencyPolicy="Allow", suspend=False, successfulJobsHistoryLimit=3, failedJobsHistoryLimit=1)


def _claim(obj: Obj) -> None:
    default_claim_spec(fill(obj, "spec"))
    fill(obj, "status", phase="Pending")


def _volume(obj: Obj) -> None:
    spec = fill(obj, "spec", persistentVolumeReclaimPolicy="Retain", volumeMode="Filesystem")
    fill(obj, "status", phase="Pending")
    if spec.get("hostPath") is not None:
        fill(spec, "hostPath", type="")


def _csi_driver(obj: Obj) -> None:
    fill(obj, "spec", attachRequired=True, fsGroupPolicy="ReadWriteOnceWithFSType", volumeLifecycleModes=["Persistent"])
    fill(obj, "spec", podInfoOnMount=False, storageCapacity=False, requiresRepublish=False, seLinuxMount=False)


def _secret(obj: Obj) -> None:
    fill(obj, type="Opaque")
    for name, text in (obj.pop("stringData", None) or {}).items():
        fill(obj, "data")[name] = base64.b64encode(text.encode(errors="replace")).decode()


def _service(obj: Obj) -> None:
    spec = fill(obj, "spec", type="ClusterIP", sessionAffinity="None")
    if spec["sessionAffinity"] == "None":
        spec.pop("sessionAffinityConfig", None)
    elif spec["sessionAffinity"] == "ClientIP":
        fill(spec, "sessionAffinityConfig", "clientIP", timeoutSeconds=10800)
    for port in spec.get("ports") or ():
        fill(port, protocol="TCP")["targetPort"] = port.get("targetPort") or port.get("port", 0)
    if is_external(spec):
        fill(spec, externalTrafficPolicy="Cluster")
    if spec["type"] in ("ClusterIP", "NodePort", "LoadBalancer"):
        fill(spec, internalTrafficPolicy="Cluster")
    if spec["type"] == "LoadBalancer":
        fill(spec, allocateLoadBalancerNodePorts=True)


def _namespace(obj: Obj) -> None:
    fill(obj, "status", phase="Active")
    if name := dig(obj, "metadata", "name"):
        fill(obj, "metadata", "labels")[NAMESPACE_NAME_LABEL] = name


def _node(obj: Obj) -> None:
    if capacity := dig(obj, "status", "capacity"):
        fill(obj, "status", allocatable=dict(capacity))


def _limit_range(obj: Obj) -> None:
    for item in dig(obj, "spec", "limits") or ():
        if item.get("type") == "Container":
            for field, fallback in (("default", "max"), ("defaultRequest", "default"), ("defaultRequest", "min")):
                if item.get(fallback):
                    item[field] = item[fallback] | (item.get(field) or {})


def _device_requests(spec: Obj | None) -> None:
    for request in dig(spec, "devices", "requests") or ():
        for each in filter(None, [request.get("exactly"), *(request.get("firstAvailable") or ())]):
            if fill(each, allocationMode="ExactCount")["allocationMode"] == "ExactCount":
                fill(each, count=1)


def _role_binding(obj: Obj) -> None:
    group = "rbac.authorization.k8s.io"
    reference = fill(obj, "roleRef")
    reference["apiGroup"] = reference.get("apiGroup") or group
    for subject in obj.get("subjects") or ():
        if subject.get("kind") in ("User", "Group"):
            fill(subject, apiGroup=group)


_RULES: dict[str, Callable[[Obj], object]] = {
    "ClusterRoleBinding": _role_binding,
    "CronJob": _cron_job,
    "CSIDriver": _csi_driver,
    "DaemonSet": _daemon_set,
    "Deployment": _deployment,
    "HorizontalPodAutoscaler": lambda obj: fill(obj, "spec", minReplicas=1),
    "Job": _job,
    "LimitRange": _limit_range,
    "Namespace": _namespace,
    "Node": _node,
    "PersistentVolume": _volume,
    "PersistentVolumeClaim": _claim,
    "PodTemplate": lambda obj: default_pod_spec(fill(obj, "template", "spec")),
    **dict.fromkeys(("MutatingAdmissionPolicy", "ValidatingAdmissionPolicy"), _admission_policy),
    "PriorityClass": lambda obj: fill(obj, preemptionPolicy="PreemptLowerPriority"),
    "ReplicaSet": lambda obj: fill(obj, "spec", replicas=1),
    "ReplicationController": _replication_controller,
    "ResourceClaim": lambda obj: _device_requests(obj.get("spec")),
    "ResourceClaimTemplate": lambda obj: _device_requests(dig(obj, "spec", "spec")),
    "RoleBinding": _role_binding,
    "Secret": _secret,
    "Service": _service,
    "StatefulSet": _stateful_set,
    "StorageClass": lambda obj: fill(obj, reclaimPolicy="Delete", volumeBindingMode="Immediate"),
}
