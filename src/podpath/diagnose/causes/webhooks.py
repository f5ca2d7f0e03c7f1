"""What webhooks have to do with other trouble: the containers that they inject, and pods that depend on themselves."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from podpath.diagnose.cause import Cause, Harm, Remedy, name
from podpath.diagnose.context import DiagnosisContext
from podpath.engine.admission.request import Request
from podpath.engine.admission.resources import resource_of
from podpath.engine.admission.webhook import backends, calls, dry_run, sidecars
from podpath.engine.apiserver.api import controller_user
from podpath.engine.state.origins import Origin
from podpath.engine.state.pod import Pod
from podpath.engine.state.pod_json import as_json
from podpath.engine.workloads import workload_of
from podpath.kube import podspec
from podpath.kube.document import Edit
from podpath.kube.objects import NAMESPACE_NAME_LABEL, Key, Obj, dig
from podpath.words import near_miss

_CONFIGURATIONS = (calls.MUTATING, calls.VALIDATING)


def with_injected(context: DiagnosisContext, cause: Cause, spec: Obj, origins: Iterable[Origin]) -> Cause:
    """Names the containers that the user's file does not show, and drops the remedies that would edit them."""
    by_path = {each.path: each for each in origins}
    injected = [(each, by_path["spec", *path]) for path, each in podspec.containers(spec) if ("spec", *path) in by_path]
    if not injected:
        return cause
    by_origin: dict[str, list[str]] = {}
    for container, origin in injected:
        by_origin.setdefault(_injector(origin), []).append(_with_requests(container))
    notes = [f"{who} {' and '.join(containers)}." for who, containers in by_origin.items()]
    names = {container["name"] for container, _ in injected}
    handlers = context.store.settings.addons.parts(calls.Handler)
    notes += [each.advice for each in handlers if each.advice and each.containers & names]
    remedies = tuple(each for each in cause.remedies if not any(map(_is_in_unwritten_container, each.edits)))
    return replace(cause, notes=(*cause.notes, *notes), remedies=remedies)


def _injector(origin: Origin) -> str:
    if origin.step == sidecars.STEP and origin.source:
        return f"Like {name(origin.source)}, each pod is taken to get the sidecar"
    if origin.step == dry_run.STEP:
        return "The cluster's webhooks inject"
    return f"{name(origin.source) if origin.source else origin.step} injects"


def _with_requests(container: Obj) -> str:
    requests = dig(container, "resources", "requests") or {}
    amounts = ", ".join(f"{resource} {amount}" for resource, amount in requests.items())
    return f"{container['name']} ({amounts or 'no requests'})"


def _is_in_unwritten_container(edit: Edit) -> bool:
    for depth, part in enumerate(edit.path[:-2]):
        if part in ("containers", "initContainers") and isinstance(edit.path[depth + 1], int):
            return dig(edit.document.obj, *edit.path[: depth + 2]) is None
    return False


def exemptions(context: DiagnosisContext, configuration: Key, index: int, namespace: str | None) -> Iterator[Remedy]:
    """`namespace` is that of the webhook's own pods, if those are the ones that it stops."""
    written = context.written(configuration)
    if written and namespace:
        rule = {"key": NAMESPACE_NAME_LABEL, "operator": "NotIn", "values": [namespace]}
        yield Remedy(
            f"exclude namespace {namespace} with the webhook's namespaceSelector",
            f"the webhook no longer sees anything in {namespace}",
            Harm.MODERATE,
            (written.append(("webhooks", index, "namespaceSelector", "matchExpressions"), rule),),
        )
    if written:
        yield Remedy(
            "set the webhook's failurePolicy to Ignore",
            "while it is down, objects are admitted without it",
            Harm.DROPS_RULE,
            (written.edit(("webhooks", index, "failurePolicy"), "Ignore"),),
        )


def find_warnings(context: DiagnosisContext) -> Iterator[Cause]:
    """Webhooks whose own pods run, but could not come back once all were gone."""
    store = context.store
    configurations = {key: obj for kind in _CONFIGURATIONS for key, obj in store.all(kind).items()}
    _note_unused_trust(context, configurations)
    for key, configuration in (
        configurations.items() if context.applied and not store.settings.assume_webhooks_allow else ()
    ):
        for index, webhook in enumerate(configuration.get("webhooks") or ()):
            service = backends.service_of(webhook) if backends.fails_closed(webhook) else None
            pod = next(backends.pods_behind(store, service), None) if service else None
            if pod and _is_called_for(context, pod, key, webhook):
                workload = workload_of(store, pod)
                if (key in context.applied or workload in context.applied) and workload not in context.troubled:
                    yield _blocks_itself(context, workload, key, index, webhook)


def _is_called_for(context: DiagnosisContext, pod: Pod, key: Key, webhook: Obj) -> bool:
    request = Request(context.store, "CREATE", pod.key, as_json(pod), controller_user("replicaset-controller"))
    return any(
        not call.match.unsure for call in calls.calls_in(request, resource_of(request), key, {"webhooks": [webhook]})
    )


def _blocks_itself(context: DiagnosisContext, workload: Key, key: Key, index: int, webhook: Obj) -> Cause:
    summary = f"{name(workload)} cannot come back once its pods are gone: "
    summary += f"they serve webhook {webhook.get('name')}, which must admit them"
    marks = context.marks(key, ("webhooks", index, "failurePolicy"), "this fails closed, and matches its own pods")
    advice = tuple(replace(each, edits=()) for each in exemptions(context, key, index, workload.namespace))
    return Cause("webhook-blocks-itself", workload, summary, "admission", marks, remedies=advice, severity="warning")


def _note_unused_trust(context: DiagnosisContext, configurations: dict[Key, Obj]) -> None:
    names = [key.name for key in (*configurations, *context.store.all("MutatingAdmissionPolicy"))]
    names += [str(each.get("name")) for obj in configurations.values() for each in obj.get("webhooks") or ()]
    for pattern in context.store.settings.trusted_webhooks if names else ():
        if not any(fnmatchcase(each, pattern) for each in names):
            meant = near_miss(pattern, names)
            context.notices.append(
                f"--trust-webhook {pattern} matches no webhook{f'; did you mean {meant}?' if meant else ''}"
            )
