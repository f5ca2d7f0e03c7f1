"""Which rules each kind must meet, and in what order."""

from collections.abc import Callable
from typing import NamedTuple

from podpath.engine.admission.field_errors import Errors
from podpath.engine.admission.request import Request
from podpath.engine.admission.validation import (
    addresses,
    autoscalers,
    claims,
    cluster,
    config,
    jobs,
    limits,
    pod_updates,
    pods,
    services,
    storage,
    workloads,
)
from podpath.engine.admission.validation.metadata import check_metadata
from podpath.kube import names
from podpath.kube.kinds import Resource
from podpath.kube.objects import Obj

Check = Callable[[Errors, Obj], None]
UpdateCheck = Callable[[Errors, Obj, Obj], None]


class _Rules(NamedTuple):
    """`check` runs on every write, between the checks that only a create or only an update gets."""

    check: Check | None = None
    update_last: UpdateCheck | None = None
    name: names.NameRule = names.dns_subdomain
    create_first: Check | None = None
    create_last: Check | None = None
    update_first: UpdateCheck | None = None


_ANY_NAME = _Rules(name=names.path_segment)
_BINDING = _Rules(update_last=cluster.check_role_binding_update, name=names.path_segment)
_RULES = {
    "APIService": _ANY_NAME,
    "CertificateSigningRequest": _ANY_NAME,
    "ClusterRole": _ANY_NAME,
    "ClusterRoleBinding": _BINDING,
    "ConfigMap": _Rules(config.check_config_map, update_first=config.check_sealed),
    "CronJob": _Rules(jobs.check_cron_job, create_last=jobs.check_new_cron_job),
    "CSIDriver": _ANY_NAME,
    "DaemonSet": _Rules(workloads.check_daemon_set, update_first=workloads.check_selector_kept),
    "Deployment": _Rules(workloads.check_deployment, workloads.check_selector_kept),
    "Endpoints": _Rules(addresses.check_endpoints),
    "EndpointSlice": _Rules(addresses.check_endpoint_slice),
    "Event": _ANY_NAME,
    "HorizontalPodAutoscaler": _Rules(autoscalers.check_autoscaler),
    "IPAddress": _ANY_NAME,
    "Job": _Rules(
        jobs.check_job,
        jobs.check_job_update,
        create_first=jobs.check_generated_selector,
        update_first=jobs.check_generated_selector_kept,
    ),
    "LimitRange": _Rules(limits.check_limit_range),
    "Namespace": _Rules(name=names.dns_label),
    "NetworkPolicy": _Rules(addresses.check_network_policy),
    "Node": _Rules(cluster.check_node),
    "PersistentVolume": _Rules(storage.check_volume, storage.check_volume_update),
    "PersistentVolumeClaim": _Rules(claims.check_claim, claims.check_claim_update),
    "Pod": _Rules(pods.check_pod, pod_updates.check_pod_update, create_last=pods.check_new_pod),
    "PodDisruptionBudget": _Rules(cluster.check_disruption_budget, name=names.path_segment),
    "PriorityClass": _Rules(cluster.check_priority_class, cluster.check_priority_class_update),
    "ReplicaSet": _Rules(workloads.check_replica_set, workloads.check_selector_kept),
    "ReplicationController": _Rules(workloads.check_replication_controller),
    "ResourceQuota": _Rules(limits.check_quota, limits.check_quota_update),
    "Role": _ANY_NAME,
    "RoleBinding": _BINDING,
    "RuntimeClass": _Rules(cluster.check_runtime_class, cluster.check_runtime_class_update),
    "Secret": _Rules(config.check_secret, update_first=config.check_sealed),
    "Service": _Rules(services.check_service, services.check_service_update, names.dns_1035_label),
    "StatefulSet": _Rules(
        create_first=workloads.check_stateful_set, update_last=workloads.check_stateful_set_update, name=names.dns_label
    ),
    "StorageClass": _Rules(storage.check_class, storage.check_class_update),
}


def field_errors(request: Request, resource: Resource) -> Errors:
    errors, obj = Errors(request.store.settings.version, untyped=not resource.struct), request.obj
    if request.key.kind == "KubeSchedulerConfiguration":
        return errors
    rules = _RULES.get(request.key.kind) or _Rules()
    if request.key.kind == "Service" and (request.old or errors.version.has("RelaxedServiceNameValidation")):
        rules = rules._replace(name=names.dns_label)
    errors.grandfathered = addresses.in_use(request.key.kind, request.old)
    check_metadata(errors, obj["metadata"], rules.name, built_in=resource.struct is not None)
    if request.stored_form:
        workloads.check_selects_template(errors, obj["spec"]["selector"], obj["spec"]["template"])
    elif request.old is None:
        for check in filter(None, (rules.create_first, rules.check, rules.create_last)):
            check(errors, obj)
    elif not request.subresource or request.key.kind == "Node":
        _check_update(errors, rules, obj, request.old)
    _check_with_cel(request, resource, errors)
    return errors


def _check_update(errors: Errors, rules: _Rules, obj: Obj, old: Obj) -> None:
    if rules.update_first:
        rules.update_first(errors, obj, old)
    if rules.check:
        rules.check(errors, obj)
    if rules.update_last:
        rules.update_last(errors, obj, old)


def _check_with_cel(request: Request, resource: Resource, errors: Errors) -> None:
    """These kinds' rules are imported only when one is met, so that most checks never load CEL."""
    if resource.definition:
        from podpath.engine.admission.crd import resource as custom

        custom.validate(request, resource, resource.definition, errors)
    elif resource.kind == "CustomResourceDefinition" and resource.struct:
        from podpath.engine.admission.crd import definition

        definition.validate(request, errors)
    elif resource.kind.startswith(("ValidatingAdmissionPolicy", "MutatingAdmissionPolicy")) and resource.struct:
        from podpath.engine.admission.policy import validation

        check = validation.validate_binding if resource.kind.endswith("Binding") else validation.validate_policy
        check(request, errors)
    elif resource.group == "resource.k8s.io" and not request.subresource:
        from podpath.engine.admission.validation import devices

        devices.check(request, errors)
