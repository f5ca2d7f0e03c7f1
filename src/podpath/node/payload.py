"""Turns a pod and its resolved inputs into the create request that any interLink plugin understands.

Plugins read neither `valueFrom` nor `items`, and expand no `$(NAME)`, so all of that is done before they see the pod.
"""

import base64
import json
from collections.abc import Iterator, Mapping

from podpath.engine.kubelet.env import expand
from podpath.engine.kubelet.files import DEFAULT_MODE, Files, file_volume_type, mounted_volumes
from podpath.engine.kubelet.lookup import env_data
from podpath.kube import podspec
from podpath.kube.objects import Key, Obj, annotations_of
from podpath.node.inputs import Inputs
from podpath.node.protocol import CreateRequest, Entry

_KEPT_AT_HOME = {
    "containers": "interlink.eu/disable-offload-containers",
    "initContainers": "interlink.eu/disable-offload-init-containers",
}
_SHORTEST_SECRET = 4
_LONGEST_MESSAGE = 2000


def offloaded(pod: Obj) -> Obj:
    """The pod as a plugin gets it: without the containers that its annotations hold back, or the server's notes."""
    spec = dict(pod["spec"])
    for field, annotation in _KEPT_AT_HOME.items():
        held = {name.strip() for name in annotations_of(pod).get(annotation, "").split(",")}
        if field in spec:
            spec[field] = [container for container in spec[field] if container["name"] not in held]
    metadata = {key: value for key, value in pod["metadata"].items() if key != "managedFields"}
    return {**pod, "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def create_request(pod: Obj, inputs: Inputs) -> CreateRequest:
    """`pod` is the offloaded one."""
    namespace = pod["metadata"]["namespace"]
    volumes = {volume["name"]: _outgoing(volume, namespace, inputs) for _, volume in mounted_volumes(pod["spec"])}
    spec = {**pod["spec"], "volumes": list(volumes.values())}
    for field in _KEPT_AT_HOME.keys() & spec.keys():
        spec[field] = [_expanded(container, inputs.resolution.env[container["name"]]) for container in spec[field]]
    entries = [_entry(container, volumes, namespace, inputs) for _, container in podspec.containers(spec)]
    return CreateRequest({**pod, "spec": spec}, entries)


def without_secrets(text: str, inputs: Inputs) -> str:
    """A plugin's error, fit for a pod's status: some plugins quote the request that they refuse."""
    for value in sorted(set(_secret_texts(inputs)), key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, "<secret>")
    return text[:_LONGEST_MESSAGE]


def _secret_texts(inputs: Inputs) -> Iterator[str]:
    yield from inputs.tokens
    for key, secret in inputs.objects.items():
        if key.kind == "Secret" and secret:
            for content in env_data("Secret", secret).values():
                text = content.decode(errors="replace").strip()
                yield from (text, json.dumps(text)[1:-1], repr(text)[1:-1], base64.b64encode(content).decode())


def _outgoing(volume: Obj, namespace: str, inputs: Inputs) -> Obj:
    """A volume that is not simply an object's `data` goes out resolved, as a projected volume."""
    kind = file_volume_type(volume)
    if kind is None or kind == "projected":
        return volume
    source = dict(volume[kind])
    if key := _object_key(volume, namespace):
        found = inputs.objects.get(key)
        if not found or not (source.get("items") or found.get("binaryData")):
            return volume
        source["name"] = source.pop("secretName", key.name)
    mode = source.pop("defaultMode", DEFAULT_MODE)
    return {"name": volume["name"], "projected": {"defaultMode": mode, "sources": [{kind: source}]}}


def _object_key(volume: Obj, namespace: str) -> Key | None:
    if "configMap" in volume:
        return Key("ConfigMap", namespace, volume["configMap"].get("name", ""))
    if "secret" in volume:
        return Key("Secret", namespace, volume["secret"].get("secretName", ""))
    return None


def _expanded(container: Obj, env: Mapping[str, str]) -> Obj:
    result = {field: value for field, value in container.items() if field != "envFrom"}
    result["env"] = [{"name": name, "value": value} for name, value in env.items()]
    for field in {"command", "args"} & container.keys():
        result[field] = [expand(word, env) for word in container[field]]
    if "volumeMounts" in container:
        result["volumeMounts"] = [dict(mount) for mount in container["volumeMounts"]]
        for mount in result["volumeMounts"]:
            if expression := mount.pop("subPathExpr", None):
                mount["subPath"] = expand(expression, env)
    return result


def _entry(container: Obj, volumes: Mapping[str, Obj], namespace: str, inputs: Inputs) -> Entry:
    entry = Entry(container["name"])
    for name in dict.fromkeys(mount["name"] for mount in container.get("volumeMounts") or ()):
        if "projected" in volumes[name]:
            entry.projected.append(_made_up_config_map(name, namespace, inputs.resolution.volumes[name]))
        elif key := _object_key(volumes[name], namespace):
            found = inputs.objects.get(key) or {}
            whole = _empty(key) | {field: found[field] for field in ("type", "data") if field in found}
            objects = entry.secrets if key.kind == "Secret" else entry.config_maps
            if whole not in objects:
                objects.append(whole)
    return entry


def _empty(key: Key) -> Obj:
    return {"apiVersion": "v1", "kind": key.kind, "metadata": {"name": key.name, "namespace": key.namespace}}


def _made_up_config_map(name: str, namespace: str, files: Files) -> Obj:
    config_map = _empty(Key("ConfigMap", namespace, name))
    for path, file in files.items():
        try:
            text = file.content.decode()
            config_map.setdefault("data", {})[path] = text
        except UnicodeDecodeError:
            config_map.setdefault("binaryData", {})[path] = base64.b64encode(file.content).decode()
    return config_map
