"""What the API server does to an object between mutating admission and validation: the fields that it owns."""

from collections.abc import Callable, Iterator
from typing import Any

from podpath.engine.admission import app_armor, disabled_fields
from podpath.engine.admission.defaults import is_external
from podpath.engine.admission.pod_defaults import fill
from podpath.engine.admission.request import Request
from podpath.kube import podspec
from podpath.kube.kinds import Resource
from podpath.kube.objects import TEMPLATE_PATHS, FieldPath, Obj, deep_copy, dig, labels_of

JOB_NAME_LABELS = ("job-name", "batch.kubernetes.io/job-name")
JOB_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_FIRST_PHASE = {"Namespace": "Active", "PersistentVolume": "Pending", "PersistentVolumeClaim": "Pending"}


def before_create(request: Request, resource: Resource) -> None:
    obj, kind = request.obj, request.key.kind
    for field in ("deletionTimestamp", "deletionGracePeriodSeconds"):
        obj["metadata"].pop(field, None)
    if resource.has_status and kind != "Node":
        obj.pop("status", None)
        if resource.struct:
            obj["status"] = {"phase": _FIRST_PHASE[kind]} if kind in _FIRST_PHASE else {}
    if _counts_generations(request, resource):
        obj["metadata"]["generation"] = 1
    if not request.stored_form:
        disabled_fields.drop(request.key.kind, obj, request.store.settings.version)
    if rule := _ON_CREATE.get(kind):
        rule(request)


def before_update(request: Request, resource: Resource, old: Obj) -> None:
    obj = request.obj
    if request.subresource == "status":
        status = obj.get("status")
        obj.clear()
        obj.update(deep_copy(old))
        _set(obj, "status", status)
        return
    if resource.has_status:
        _set(obj, "status", deep_copy(old.get("status")))
    for field in ("uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "generation"):
        _set(obj["metadata"], field, old["metadata"].get(field))
    disabled_fields.drop(request.key.kind, obj, request.store.settings.version)
    if request.key.kind == "PersistentVolumeClaim":
        _mirror_data_source(request)
    elif request.key.kind == "Namespace":
        obj["spec"] = old["spec"]
    elif request.key.kind == "Service":
        _carry_service_over(obj["spec"], old["spec"])
    if _counts_generations(request, resource) and _content(obj, resource) != _content(old, resource):
        obj["metadata"]["generation"] = old["metadata"].get("generation", 1) + 1


def affinity_terms(spec: Obj) -> Iterator[tuple[FieldPath, Obj]]:
    """Every pod affinity and anti-affinity term, with its path below the spec."""
    for side in ("podAffinity", "podAntiAffinity") if "affinity" in spec else ():
        for index, term in enumerate(dig(spec, "affinity", side, _REQUIRED) or ()):
            yield ("affinity", side, _REQUIRED, index), term
        for index, weighted in enumerate(dig(spec, "affinity", side, _PREFERRED) or ()):
            yield ("affinity", side, _PREFERRED, index, "podAffinityTerm"), weighted["podAffinityTerm"]


def _counts_generations(request: Request, resource: Resource) -> bool:
    return request.key.kind in TEMPLATE_PATHS or request.key.kind == "PodDisruptionBudget" or not resource.struct


def _content(obj: Obj, resource: Resource) -> Any:
    """What has to change for a new generation. In a custom resource that is anything but the metadata."""
    return obj.get("spec") if resource.struct else {**obj, "metadata": None}


def _set(holder: Obj, field: str, value: Any) -> None:
    if value is None:
        holder.pop(field, None)
    else:
        holder[field] = value


def _pod(request: Request) -> None:
    pod = request.obj
    spec = pod["spec"]
    pod["status"] = {"phase": "Pending", "qosClass": podspec.qos_class(spec)}
    if "annotations" in pod["metadata"]:
        with request.step("app-armor-annotation"):
            app_armor.copy_annotations_to_fields(pod)
    version = request.store.settings.version
    if version.mirrors_app_armor_fields:
        app_armor.copy_fields_to_annotations(pod)
    merged = spec.get("topologySpreadConstraints", ()) if version.merges_spread_label_keys else ()
    spreads = [(("topologySpreadConstraints", index), each) for index, each in enumerate(merged)]
    labels = labels_of(pod)
    for _, term in (*affinity_terms(spec), *spreads):
        if "labelSelector" not in term:
            continue
        for field, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")):
            for name in filter(labels.__contains__, term.get(field, ())):
                with request.step("match-label-keys"):
                    expressions = term["labelSelector"].setdefault("matchExpressions", [])
                    expressions.append({"key": name, "operator": operator, "values": [labels[name]]})


def _job(request: Request) -> None:
    spec = request.obj["spec"]
    if spec["manualSelector"]:
        return
    uid = request.obj["metadata"].get("uid", "")
    generated = dict.fromkeys(JOB_NAME_LABELS, request.key.name) | dict.fromkeys(JOB_UID_LABELS, uid)
    with request.step("job-labels"):
        fill(spec, "template", "metadata", "labels", **generated)
    fill(spec, "selector", "matchLabels").setdefault(JOB_UID_LABELS[1], uid)


def _mirror_data_source(request: Request) -> None:
    """A claim's two ways to name its source are kept equal."""
    spec = request.obj["spec"]
    source, reference = spec.get("dataSource"), spec.get("dataSourceRef")
    if reference is not None:
        reference.pop("namespace", None)
        spec.setdefault("dataSource", dict(reference))
    elif source is not None:
        cloneable = (("", "PersistentVolumeClaim"), ("snapshot.storage.k8s.io", "VolumeSnapshot"))
        if (source.get("apiGroup", ""), source["kind"]) in cloneable:
            spec["dataSourceRef"] = dict(source)
        else:
            del spec["dataSource"]


def _carry_service_over(spec: Obj, old: Obj) -> None:
    """A Service keeps its address. What only its old type could have goes, unless the update also changes it."""
    stale = []
    if spec["type"] != "LoadBalancer":
        stale += ["allocateLoadBalancerNodePorts", "loadBalancerClass", "healthCheckNodePort"]
    if not is_external(spec):
        stale.append("externalTrafficPolicy")
    if spec["type"] == "ExternalName":
        stale += ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy"]
    elif "clusterIP" in old:
        spec.setdefault("clusterIP", old["clusterIP"])
    for field in stale:
        if spec.get(field) == old.get(field):
            spec.pop(field, None)
    node_ports = {port.get("nodePort") for port in old.get("ports", ())}
    for port in spec.get("ports", ()):
        if spec["type"] not in ("NodePort", "LoadBalancer") and port.get("nodePort") in node_ports:
            port.pop("nodePort", None)


def _namespace(request: Request) -> None:
    finalizers = fill(request.obj, "spec", finalizers=[])["finalizers"]
    if "kubernetes" not in finalizers:
        finalizers.append("kubernetes")


_ON_CREATE: dict[str, Callable[[Request], None]] = {
    "Pod": _pod,
    "Job": _job,
    "PersistentVolumeClaim": _mirror_data_source,
    "Namespace": _namespace,
}
