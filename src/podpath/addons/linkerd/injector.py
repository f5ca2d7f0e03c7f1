"""What Linkerd adds to a pod, for the fields that decide a start. It follows `pkg/inject` and `charts/partials`."""

from typing import NamedTuple

from podpath.addon import Call, Handler
from podpath.addons.linkerd import ANNOTATIONS, CONFIG, is_injector
from podpath.addons.linkerd.settings import Values, values_in
from podpath.engine.admission.webhook.backends import service_of
from podpath.engine.admission.webhook.injection import (
    add_volumes,
    go_bool,
    is_quantity,
    mounts,
    namespace_of,
    read_annotations,
)
from podpath.kube import podspec, token_volume
from podpath.kube.objects import Key, Obj, deep_copy, dig
from podpath.kube.selectors import is_integer

PROXY, INIT, VALIDATOR, DEBUG = "linkerd-proxy", "linkerd-init", "linkerd-network-validator", "linkerd-debug"

_INJECT = "linkerd.io/inject"
_ENABLED = ("enabled", "ingress")
_OTHER_PROXIES = (PROXY, INIT, "istio-proxy", "istio-init")
_NOBODY = 65534
_HARDENED = {
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "runAsNonRoot": True,
    "seccompProfile": {"type": "RuntimeDefault"},
}
_TOKEN = {"serviceAccountToken": {"path": "linkerd-identity-token", "audience": "identity.l5d.io"}}


class _Injection(NamedTuple):
    values: Values
    annotations: dict[str, str]
    """The pod's, over its namespace's."""
    capabilities: Obj
    """Those of the pod's first container, which the proxy gets too."""

    def asked(self, name: str) -> str | None:
        keys = (f"config.{stage}linkerd.io/{name}" for stage in ("", "beta.", "alpha."))
        return next((self.annotations[key] for key in keys if key in self.annotations), None)

    def number(self, name: str, default: int) -> int:
        asked = self.asked(name) or ""
        return int(asked) if is_integer(asked) else default


def play(call: Call) -> None:
    store, pod = call.request.store, call.request.obj
    if not call.creates_pod or not _can_inject(pod["spec"]):
        return
    home = namespace_of(call.request)
    own, inherited = (read_annotations(call, each, ANNOTATIONS) for each in (pod, home or {}))
    choices = [each[_INJECT] for each in (own, inherited) if each.get(_INJECT)]
    if not choices and home is None:
        call.doubt(f"Namespace {call.request.key.namespace} was not given, and may be annotated {_INJECT}")
    if not choices or choices[0] not in _ENABLED or choices[-1] not in (*_ENABLED, "disabled"):
        return
    if call.match.unsure:
        call.doubt("it would inject Linkerd's proxy")
        return
    service = service_of(call.webhook)
    config_map = store.get(Key("ConfigMap", service.namespace if service else "linkerd", CONFIG))
    values = values_in(config_map) if config_map else None
    if values is None:
        call.doubt(f"its settings, ConfigMap {CONFIG}, are missing or malformed, so the defaults were used")
        values = Values()
    if values.identity.service_account_token_projection or _has_token(pod["spec"]):
        capabilities = dig(pod, "spec", "containers", 0, "securityContext", "capabilities") or {}
        _inject(pod, _Injection(values, inherited | own, capabilities))


def _can_inject(spec: Obj) -> bool:
    return not spec.get("hostNetwork") and all(e["name"] not in _OTHER_PROXIES for _, e in podspec.containers(spec))


def _has_token(spec: Obj) -> bool:
    paths = (mount["mountPath"] for each in spec["containers"] for mount in each.get("volumeMounts", ()))
    return token_volume.FOLDER in paths


def _inject(pod: Obj, injection: _Injection) -> None:
    spec, values = pod["spec"], injection.values
    setup, proxy = _validator(injection) if values.cni_enabled else _init(injection), _proxy(injection)
    if go_bool(injection.asked("enable-debug-sidecar")):
        spec["containers"].append({"name": DEBUG, "image": f"cr.l5d.io/linkerd/debug:{values.linkerd_version}"})
    native = go_bool(injection.asked("proxy-enable-native-sidecar"))
    if values.proxy.native_sidecar if native is None else native:
        spec["initContainers"] = [setup, proxy | {"restartPolicy": "Always"}, *spec.get("initContainers", ())]
    else:
        awaits = {"enabled": True, "disabled": False}.get(injection.asked("proxy-await") or "", values.proxy.awaits)
        spec.setdefault("initContainers", []).append(setup)
        spec["containers"].insert(0 if awaits else len(spec["containers"]), proxy)
    volumes: list[Obj] = [] if values.cni_enabled else [{"name": "linkerd-proxy-init-xtables-lock", "emptyDir": {}}]
    volumes.append({"name": "linkerd-identity-end-entity", "emptyDir": {"medium": "Memory"}})
    if values.identity.service_account_token_projection:
        volumes.append({"name": "linkerd-identity-token", "projected": {"sources": [deep_copy(_TOKEN)]}})
    add_volumes(spec, volumes)
    pod["metadata"].setdefault("labels", {})["linkerd.io/workload-ns"] = pod["metadata"]["namespace"]


def _proxy(injection: _Injection) -> Obj:
    settings = injection.values.proxy
    context = _HARDENED | {"runAsUser": injection.number("proxy-uid", settings.uid)}
    if (group := injection.number("proxy-gid", settings.gid)) >= 0:
        context["runAsGroup"] = group
    if injection.capabilities:
        context["capabilities"] = injection.capabilities
    return {
        **_container(injection, PROXY, settings.security_context or context),
        "ports": [{"containerPort": 4143, "name": "linkerd-proxy"}, {"containerPort": 4191, "name": "linkerd-admin"}],
        "volumeMounts": mounts({"linkerd-identity-end-entity": "/var/run/linkerd/identity/end-entity"}),
    }


def _init(injection: _Injection) -> Obj:
    settings = injection.values.proxy_init
    privileged = bool(settings.privileged or settings.close_wait_timeout_secs or injection.asked("close-wait-timeout"))
    needed = ["NET_ADMIN", "NET_RAW"]
    dropped = [each for each in injection.capabilities.get("drop", ()) if each not in needed]
    ids = (0, 0) if settings.run_as_root else (settings.run_as_user or _NOBODY, settings.run_as_group or _NOBODY)
    context = _HARDENED | {
        "allowPrivilegeEscalation": privileged,
        "privileged": privileged,
        "capabilities": {
            "add": needed + injection.capabilities.get("add", []),
            **({"drop": dropped} if dropped else {}),
        },
        "runAsNonRoot": not settings.run_as_root,
        "runAsUser": ids[0],
        "runAsGroup": ids[1],
    }
    container = _container(injection, INIT, context) | {
        "volumeMounts": mounts({"linkerd-proxy-init-xtables-lock": "/run"})
    }
    return container | {"resources": _resources(settings.resources)} if settings.resources else container


def _validator(injection: _Injection) -> Obj:
    settings = injection.values.network_validator
    default = _HARDENED | {"capabilities": {"drop": ["ALL"]}, "runAsUser": _NOBODY, "runAsGroup": _NOBODY}
    return _container(
        injection, VALIDATOR, settings.security_context or default if settings.enable_security_context else {}
    )


def _container(injection: _Injection, name: str, context: Obj) -> Obj:
    values = injection.values
    amounts = deep_copy(values.proxy.resources)
    for resource in ("cpu", "memory", "ephemeral-storage"):
        for bound in ("request", "limit"):
            if is_quantity(asked := injection.asked(f"proxy-{resource}-{bound}") or ""):
                amounts.setdefault(resource, {})[bound] = asked
    version = injection.asked("proxy-version") or values.proxy.image.version or values.linkerd_version
    image = f"{injection.asked('proxy-image') or values.proxy.image.name}:{version}"
    return {"name": name, "image": image, "resources": _resources(amounts), "securityContext": deep_copy(context)}


def _resources(amounts: Obj) -> Obj:
    """Linkerd writes `cpu: {request: ...}` for Kubernetes' `requests: {cpu: ...}`."""
    found = {
        f"{bound}s": {resource: str(each[bound]) for resource, each in amounts.items() if each.get(bound)}
        for bound in ("request", "limit")
    }
    return {bound: each for bound, each in found.items() if each}


PARTS = (
    Handler(
        is_injector,
        play,
        frozenset({PROXY, INIT, VALIDATOR, DEBUG}),
        "The annotations config.linkerd.io/proxy-cpu-request and proxy-memory-request size Linkerd's proxy, and "
        "linkerd.io/inject: disabled leaves it out. With Linkerd's CNI plugin, no container needs privileges.",
    ),
)
