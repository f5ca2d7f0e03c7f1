"""Defaults of a pod spec. Templates get some of them; requests from limits and host ports come only to real pods."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from podpath.kube import podspec
from podpath.kube.objects import Obj, dig

Step = Callable[[str], AbstractContextManager[object]]

REQUEST_FROM_LIMIT = "request-from-limit"
HOST_NETWORK = "host-network"
PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
HOOKS = ("postStart", "preStop")

_SPEC = {
    "dnsPolicy": "ClusterFirst",
    "restartPolicy": "Always",
    "terminationGracePeriodSeconds": 30,
    "schedulerName": "default-scheduler",
}
_CONTAINER = {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}
_PROBE = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}
_FILE_MODE = 0o644
_LATEST_IMAGE = re.compile(r"([\w.-]++(:\d+)?/)?[a-z0-9][a-z0-9._/-]*+(:latest(@.+)?)?", re.ASCII)


def fill(holder: Obj, /, *path: str, **values: Any) -> Obj:
    """Sets the values that the map at `path` lacks, creating it if need be, and returns it."""
    for name in path:
        if holder.get(name) is None:
            holder[name] = {}
        holder = holder[name]
    for name, value in values.items():
        if holder.get(name) is None:
            holder[name] = value
    return holder


def default_pod(pod: Obj, step: Step) -> None:
    spec = pod.setdefault("spec", {})
    default_pod_spec(spec)
    fill(spec, enableServiceLinks=True)
    if spec["terminationGracePeriodSeconds"] < 0:
        spec["terminationGracePeriodSeconds"] = 1
    _requests_from_limits(spec, step)
    _pod_level_resources(spec, step)
    if spec.get("hostNetwork"):
        with step(HOST_NETWORK):
            _host_network_ports(spec)


def default_pod_spec(spec: Obj) -> None:
    fill(spec, **_SPEC, securityContext={})
    if account := spec.get("serviceAccountName") or spec.get("serviceAccount"):
        spec["serviceAccountName"] = spec["serviceAccount"] = account
    for _, container in podspec.containers(spec):
        _container(container)
    for volume in spec.get("volumes") or ():
        _volume(volume)


def default_claim_spec(spec: Obj) -> None:
    fill(spec, volumeMode="Filesystem")


def _pull_policy(image: str | None) -> str:
    return "Always" if _LATEST_IMAGE.fullmatch(image or "") else "IfNotPresent"


def _container(container: Obj) -> None:
    policy = container.get("imagePullPolicy") or _pull_policy(container.get("image"))
    fill(container, **_CONTAINER, imagePullPolicy=policy, resources={})
    for port in container.get("ports") or ():
        fill(port, protocol="TCP")
    for variable in container.get("env") or ():
        if "valueFrom" in variable:
            _field_references(variable["valueFrom"] or {})
    probes = [container[name] for name in PROBES if container.get(name) is not None]
    for probe in probes:
        fill(probe, **_PROBE)
    hooks = [dig(container, "lifecycle", name) for name in HOOKS] if "lifecycle" in container else []
    for handler in probes + hooks:
        if (action := dig(handler, "httpGet")) is not None:
            fill(action, path="/", scheme="HTTP")
        if (action := dig(handler, "grpc")) is not None:
            fill(action, service="")


def _field_references(holder: Obj) -> None:
    if holder.get("fieldRef") is not None:
        fill(holder["fieldRef"], apiVersion="v1")
    if holder.get("resourceFieldRef") is not None:
        fill(holder["resourceFieldRef"], divisor="0")


def _volume(volume: Obj) -> None:
    if volume.keys() <= {"name"}:
        volume["emptyDir"] = {}
    for kind in ("secret", "configMap", "downwardAPI", "projected"):
        if volume.get(kind) is not None:
            fill(volume[kind], defaultMode=_FILE_MODE)
    if volume.get("image") is not None:
        fill(volume["image"], pullPolicy=_pull_policy(volume["image"].get("reference")))
    if volume.get("hostPath") is not None:
        fill(volume["hostPath"], type="")
    if (claim := dig(volume, "ephemeral", "volumeClaimTemplate", "spec")) is not None:
        default_claim_spec(claim)
    for source in (volume, *(dig(volume, "projected", "sources") or ())):
        for item in dig(source, "downwardAPI", "items") or ():
            _field_references(item)
        if source.get("serviceAccountToken") is not None:
            fill(source["serviceAccountToken"], expirationSeconds=3600)


def _requests_from_limits(spec: Obj, step: Step) -> None:
    for _, container in podspec.containers(spec):
        resources = container["resources"]
        limits, requests = resources.get("limits") or {}, resources.get("requests") or {}
        if lacking := {name: limit for name, limit in limits.items() if name not in requests}:
            with step(REQUEST_FROM_LIMIT):
                resources["requests"] = requests | lacking


def _pod_level_resources(spec: Obj, step: Step) -> None:
    """Once a pod has limits of its own, it requests what its containers do, or else those limits."""
    resources = spec.get("resources") or {}
    if not resources.get("limits") and not resources.get("requests"):
        return
    for name, total in podspec.container_totals(spec, "limits").items():
        if name.startswith("hugepages-") and name not in (resources.get("requests") or {}):
            fill(resources, limits={})["limits"].setdefault(name, str(total))
    if not resources.get("limits"):
        return
    summed = podspec.container_totals(spec, "requests")
    offers = [(name, str(summed[name]), "request-from-containers") for name in ("cpu", "memory") if name in summed]
    offers += [(name, limit, REQUEST_FROM_LIMIT) for name, limit in resources["limits"].items()]
    for name, amount, rule in offers:
        if podspec.is_pod_level(name) and name not in fill(resources, requests={})["requests"]:
            with step(rule):
                resources["requests"][name] = amount


def _host_network_ports(spec: Obj) -> None:
    for _, container in podspec.containers(spec):
        for port in container.get("ports") or ():
            if not port.get("hostPort") and port.get("containerPort"):
                port["hostPort"] = port["containerPort"]
