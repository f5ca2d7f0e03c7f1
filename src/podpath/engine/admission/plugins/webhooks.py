"""Admission webhooks. An add-on runs those that it models; any other that matches a write casts a doubt."""

from collections.abc import Callable

import msgspec

from podpath.engine.admission.decoding import decode
from podpath.engine.admission.defaults import apply_defaults
from podpath.engine.admission.request import Request
from podpath.engine.admission.webhook import backends, calls, dry_run, sidecars
from podpath.engine.admission.webhook.calls import Call
from podpath.kube.kinds import Resource
from podpath.kube.objects import deep_copy


class Webhook(msgspec.Struct, frozen=True):
    """An add-on's part: admission steps that run where the API server would call its webhooks.

    They get each create and update, of any kind, and may raise `Refusal`. `mutate` changes `request.obj` in place.
    """

    name: str
    """The start of its configuration's name, since the API server calls mutating webhooks in the order of those."""
    mutate: Callable[[Request], None] | None = None
    validate: Callable[[Request], None] | None = None
    gets_deletes: bool = False


def mutate(request: Request, resource: Resource) -> None:
    settings, parts = request.store.settings, _called_for(request)
    if settings.ask_cluster and not request.subresource and request.operation != "DELETE":
        dry_run.ask(request, resource, settings.ask_cluster)
    for call in calls.calls_for(request, resource, calls.MUTATING):
        while parts and call.configuration.name >= parts[0].name:
            _run(request, parts.pop(0))
        _make(call)
    for part in parts:
        _run(request, part)
    if request.key.kind == "Pod" and request.operation == "CREATE" and not request.asked:
        sidecars.restore(request)


def validate(request: Request, resource: Resource) -> None:
    for call in calls.calls_for(request, resource, calls.VALIDATING):
        _make(call)
    for webhook in _called_for(request):
        if webhook.validate:
            webhook.validate(request)
    if request.asked:
        store = request.store
        request.doubts[:] = [e for e in request.doubts if not (e.source and calls.is_from_cluster(store, e.source))]
    elif request.why_not_asked:
        unasked = f"; the cluster could not settle that, as {request.why_not_asked}"
        request.doubts[:] = [
            each._replace(text=each.text + unasked) if each.webhook else each for each in request.doubts
        ]


def _run(request: Request, webhook: Webhook) -> None:
    if webhook.mutate:
        with request.step(webhook.name):
            webhook.mutate(request)


def _called_for(request: Request) -> list[Webhook]:
    parts = () if request.subresource else request.store.settings.addons.parts(Webhook)
    if not parts:
        return []
    return sorted((e for e in parts if e.gets_deletes or request.operation != "DELETE"), key=lambda each: each.name)


def _make(call: Call) -> None:
    request, settings = call.request, call.request.store.settings
    if request.asked and calls.is_from_cluster(request.store, call.configuration):
        return
    handler, is_owned = calls.handler_of(settings, call.webhook), calls.is_owned(settings, call.webhook)
    is_declared = is_owned and settings.knowledge.complete
    service = None if settings.assume_webhooks_allow or is_declared else backends.service_of(call.webhook)
    if service and backends.is_down(request.store, service):
        if backends.fails_closed(call.webhook) and not call.match.unsure:
            raise backends.failure(call, service)
        if backends.fails_closed(call.webhook):
            call.doubt("it fails closed, and has no running pod")
    elif handler and call.creates_pod and call.configuration.kind == calls.MUTATING:
        _patch_pod(call, handler)
    elif handler:
        handler.play(call)
    elif not is_owned:
        call.doubt()


def _patch_pod(call: Call, handler: calls.Handler) -> None:
    """The server reads a patched object anew, so whatever the handler copied from an annotation is checked too."""
    request = call.request
    before = deep_copy(request.obj)
    with request.step(call.name, call.configuration, ("webhooks", call.index)):
        handler.play(call)
        if request.obj != before:
            request.obj.update(decode(request.obj, call.match.resource, patched=True))
            apply_defaults(request.obj)
