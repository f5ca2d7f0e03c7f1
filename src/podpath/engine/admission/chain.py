"""The API server's write path, in its order: decoding, defaults, mutating plugins, validation, validating plugins.

Quota comes last, and is apart so that the rest can run once for all the replicas of a pod template.
"""

from collections.abc import Iterable

from podpath.engine.admission import resources, strategies
from podpath.engine.admission.decoding import decode, decode_stored
from podpath.engine.admission.defaults import apply_defaults
from podpath.engine.admission.denial import Denial, assume
from podpath.engine.admission.object_validation import field_errors
from podpath.engine.admission.plugins import (
    claim_resize,
    default_storage_class,
    default_toleration_seconds,
    limit_ranger,
    namespace_lifecycle,
    pod_topology_labels,
    priority,
    resource_quota,
    runtime_class,
    service_account,
    storage_protection,
    webhooks,
)
from podpath.engine.admission.plugins.pod_security import plugin as pod_security
from podpath.engine.admission.request import Condition, Plugin, Request
from podpath.engine.admission.webhook import calls
from podpath.engine.state.origins import Origin
from podpath.engine.state.reason import Reason, Refusal
from podpath.kube.gotext import quote
from podpath.kube.kinds import Resource
from podpath.kube.objects import TEMPLATE_PATHS, deep_copy

_CONDITIONS: dict[Plugin, Condition] = {
    each.admit: each.applies for each in (limit_ranger, runtime_class, pod_topology_labels)
}
"""Most pods give these plugins nothing to do, which spares a snapshot of the pod after each."""


def _as_steps(plugins: dict[str, Plugin]) -> tuple[Plugin, ...]:
    steps = [(Origin((), name), plugin, _CONDITIONS.get(plugin)) for name, plugin in plugins.items()]
    return (lambda request: request.run_steps(steps),)


_MUTATING: dict[str, tuple[Plugin, ...]] = {
    "Pod": _as_steps(
        {
            "limit-range": limit_ranger.admit,
            "service-account": service_account.admit,
            "priority-class": priority.admit,
            "default-toleration": default_toleration_seconds.admit,
            "runtime-class": runtime_class.admit,
            "topology-labels": pod_topology_labels.admit,
        }
    ),
    "PersistentVolumeClaim": _as_steps(
        {"default-storage-class": default_storage_class.admit, "storage-protection": storage_protection.admit}
    ),
    "PersistentVolume": _as_steps({"storage-protection": storage_protection.admit}),
}
_VALIDATING: dict[str, tuple[Plugin, ...]] = {
    **dict.fromkeys(TEMPLATE_PATHS, (pod_security.warn,)),
    "Pod": (limit_ranger.validate, pod_security.validate_pod, runtime_class.validate),
    "Namespace": (pod_security.validate_namespace,),
    "PersistentVolumeClaim": (limit_ranger.validate, claim_resize.validate),
    "PriorityClass": (priority.validate_class,),
}


def prepare(request: Request) -> None:
    """Turns `request.obj`, in place, into what the server would store, or raises `Refusal`."""
    try:
        _prepare(request)
    except Refusal as refusal:
        refusal.origins = request.origins
        raise


def _prepare(request: Request) -> None:
    resource = resources.resource_of(request)
    if request.operation == "DELETE":
        _run([namespace_lifecycle.admit], request)
        webhooks.mutate(request, resource)
    else:
        if not request.stored_form:
            _read(request, resource)
        _mutate(request, resource)
        _validate(request, resource)
    if request.store.all("ValidatingAdmissionPolicyBinding"):
        from podpath.engine.admission.policy import plugin

        plugin.validate(request, resource)
    webhooks.validate(request, resource)
    if resource.definition and resource.has_status and request.operation == "CREATE":
        from podpath.engine.admission.crd.resource import read_back

        read_back(request, resource, resource.definition)


def charge(request: Request) -> None:
    """Checks a prepared request against its namespace's quotas."""
    if has_quota(request):
        _run([resource_quota.validate], request)


def has_quota(request: Request) -> bool:
    return bool(request.store.all("ResourceQuota", request.key.namespace))


def _read(request: Request, resource: Resource) -> None:
    if definition := resources.assumed_definition(resource):
        assume(request, definition)
    decoded = decode(request.obj, resource, request.store.settings.version.minor, patched=request.old is not None)
    if request.store.settings.addons.keeps_nulls(request.key.kind) and "spec" in decoded:
        decoded["spec"] = deep_copy(request.obj["spec"])
    request.obj.clear()
    request.obj.update(decoded)
    apply_defaults(request.obj, request.step)
    if request.old is not None and resource.struct:
        # Existing state is loaded as it was written, and must not differ from the update in form alone.
        request.old = decode_stored(request.old, resource)
        apply_defaults(request.old)
    if resource.definition:
        from podpath.engine.admission.crd.resource import coerce

        coerce(request, resource, resource.definition)


def _mutate(request: Request, resource: Resource) -> None:
    if not request.subresource:
        _run([namespace_lifecycle.admit, *_MUTATING.get(request.key.kind, ())], request, named=False)
    if request.store.all("MutatingAdmissionPolicyBinding") and not request.subresource:
        _call_policies_and_webhooks(request, resource)
    else:
        _call_webhooks(request, resource)
    _follow_identity(request)
    if request.old is None:
        strategies.before_create(request, resource)
    else:
        strategies.before_update(request, resource, request.old)


def _follow_identity(request: Request) -> None:
    """A mutation may rename a new object, but not move it."""
    metadata, key = request.obj["metadata"], request.key
    if key.namespace and (metadata.get("namespace") or key.namespace) != key.namespace:
        message = "the namespace of the provided object does not match the namespace sent on the request"
        raise Refusal(message, Reason("field-invalid", message, ("metadata", "namespace")), status="BadRequest")
    if request.old is None and (metadata.get("name") or key.name) != key.name:
        request.key = key._replace(name=metadata["name"])


def _call_policies_and_webhooks(request: Request, resource: Resource) -> None:
    """If either changes the object, the server runs its own plugins and the policies a second time."""
    from podpath.engine.admission.policy.mutating import Mutator

    store, asks = request.store, bool(request.store.settings.ask_cluster)
    policies = Mutator(
        request,
        resource,
        lambda binding: bool(request.asked) and calls.is_from_cluster(store, binding),
        lambda name: calls.is_trusted(store.settings, name),
    )
    if asks:
        _call_webhooks(request, resource)  # the cluster's answer includes what its own policies do
    policies.run()
    before = repr(request.obj)
    if not asks:
        _call_webhooks(request, resource)
    if policies.applied or repr(request.obj) != before:
        _run(_MUTATING.get(request.key.kind, ()), request, named=False)
        policies.run(reinvoked=True)


def _call_webhooks(request: Request, resource: Resource) -> None:
    """What a webhook changed is read anew and gets its defaults, and then the server's own plugins run again."""
    start = request.version
    webhooks.mutate(request, resource)
    if not request.has_changed_since(start) or request.asked or not resource.struct:
        return
    decoded = decode_stored(request.obj, resource)
    request.obj.clear()
    request.obj.update(decoded)
    apply_defaults(request.obj, request.step)
    if not request.subresource:
        _run(_MUTATING.get(request.key.kind, ()), request, named=False)


def _validate(request: Request, resource: Resource) -> None:
    field_errors(request, resource).refuse_if_any(resource, request.key.name)
    if not request.subresource:
        _run(_VALIDATING.get(request.key.kind, ()), request)


def _run(plugins: Iterable[Plugin], request: Request, *, named: bool = True) -> None:
    """`named` is false while the server has yet to generate the name, and so knows only its prefix."""
    try:
        for plugin in plugins:
            plugin(request)
    except Denial as denial:
        name = request.key.name if named else request.name_as_sent
        message = f"{resources.resource_of(request).qualified} {quote(name)} is forbidden: {denial.text}"
        refusal = Refusal(message, *denial.reasons)
        refusal.judged, refusal.origins = request.obj, request.origins
        raise refusal from None
