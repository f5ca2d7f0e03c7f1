"""Whether anything is there to answer a webhook's call. That takes no knowledge of what the webhook does."""

from collections.abc import Iterator

from podpath.engine.admission.webhook.calls import Call, is_from_cluster
from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Reason, Refusal
from podpath.engine.state.store import Store
from podpath.kube.gotext import quote
from podpath.kube.objects import Key, Obj, controller_of, dig, labels_of
from podpath.kube.selectors import Selector, labels_selector

_SERVERS = ("Deployment", "StatefulSet", "DaemonSet")


class WebhookUnavailable(Reason, frozen=True, kw_only=True):
    webhook: str
    configuration: Key
    index: int
    service: Key


def service_of(webhook: Obj) -> Key | None:
    service = dig(webhook, "clientConfig", "service")
    return Key("Service", service.get("namespace", ""), service.get("name", "")) if service else None


def fails_closed(webhook: Obj) -> bool:
    return bool(webhook.get("failurePolicy", "Fail") == "Fail")


def is_down(store: Store, service: Key) -> bool:
    """Only where the input shows it. A pod that nothing keeps from starting counts as running."""
    if store.get(service) is None:
        return not store.is_unknown(service)
    selector = _selector_of(store, service)
    if selector is None or any(map(_answers, pods_behind(store, service))):
        return False
    if not store.is_unknown(Key("Pod", service.namespace, "")):
        return True
    servers = workloads_behind(store, service)
    return bool(servers) and all(
        dig(store.get(key), "spec", "replicas") == 0 or not is_from_cluster(store, key) for key in servers
    )


def pods_behind(store: Store, service: Key) -> Iterator[Pod]:
    selector = _selector_of(store, service)
    for shape in store.census[service.namespace] if selector else ():
        if selector and selector.matches(shape.labels):
            owner = controller_of({"metadata": shape.metadata})
            kin = store.pods_by_owner[owner].values() if owner else store.pods_in(service.namespace)
            yield from (pod for pod in kin if pod.shape is shape)


def workloads_behind(store: Store, service: Key) -> list[Key]:
    selector = _selector_of(store, service)
    return [
        key
        for kind in _SERVERS
        for key, obj in store.all(kind, service.namespace).items()
        if selector and selector.matches(labels_of(obj["spec"]["template"]))
    ]


def failure(call: Call, service: Key) -> Refusal:
    address = call.webhook["clientConfig"]["service"]
    url = f"https://{service.name}.{service.namespace}.svc:{address.get('port', 443)}{address.get('path') or '/'}"
    url += f"?timeout={call.webhook.get('timeoutSeconds', 10)}s"
    exists = call.request.store.get(service) is not None
    cause = (
        f"no endpoints available for service {quote(service.name)}"
        if exists
        else f"service {quote(service.name)} not found"
    )
    cause = f"failed to call webhook: Post {quote(url)}: {cause}"
    message = f"Internal error occurred: failed calling webhook {quote(call.name)}: {cause}"
    reason = WebhookUnavailable(
        "webhook-unavailable",
        message,
        objects=(call.configuration, service),
        webhook=call.name,
        configuration=call.configuration,
        index=call.index,
        service=service,
    )
    return Refusal(message, reason, status="InternalError")


def _selector_of(store: Store, service: Key) -> Selector | None:
    """None for a Service whose endpoints are not pods, as with a webhook that a cloud runs."""
    spec = dig(store.get(service), "spec") or {}
    return labels_selector(spec["selector"]) if spec.get("selector") and spec.get("type") != "ExternalName" else None


def _answers(pod: Pod) -> bool:
    return pod.active and pod.blocker is None and (pod.ready or pod.phase == "Pending")
