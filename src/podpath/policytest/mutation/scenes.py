"""Scenes: requests written as a policy's expressions see them, with `object`, `oldObject` and the rest side by side."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, get_args

from msgspec import structs

from podpath.engine.admission import chain, kubectl, resources
from podpath.engine.admission.policy.model import read_policy
from podpath.engine.admission.request import Operation, Request
from podpath.engine.apiserver import api
from podpath.engine.controllers.namespace import namespace_defaults
from podpath.engine.state.reason import Refusal
from podpath.engine.state.scenario import ADMIN, User
from podpath.engine.state.store import Store
from podpath.kube import schema
from podpath.kube.kinds import Resource
from podpath.kube.objects import TEMPLATE_PATHS, FieldPath, Key, Obj, deep_copy, dig, key_of, with_value
from podpath.policytest.mutation.knobs import NAMESPACE
from podpath.policytest.running.secrecy import is_secret

EPHEMERAL = "ephemeralcontainers"

_MOST_SAMPLES = 3
_NO_CONTENT = {"apiVersion", "kind", "metadata", "data"}
_ROLE = {"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "example"}}
_STORAGE = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
_LEAST: dict[str, Obj] = {
    "ClusterRoleBinding": _ROLE,
    "Ingress": {"spec": {"defaultBackend": {"service": {"name": "example", "port": {"number": 80}}}}},
    "PersistentVolumeClaim": {"spec": _STORAGE},
    "PodTemplate": {"template": {"spec": {"containers": [{"name": "main", "image": "other"}]}}},
    "RoleBinding": _ROLE,
    "Service": {"spec": {"ports": [{"port": 80}]}},
}
_NAME = "example"
_DEBUGGERS: FieldPath = ("spec", "ephemeralContainers")
_NEW_ITEMS = {"initContainers": {"name": "added", "image": "other"}, "volumes": {"name": "added"}}
_ABSENT_IN = {"CREATE": "oldObject", "DELETE": "object"}


def starting_scenes(store: Store, policy: Obj, samples: Sequence[Obj]) -> Iterator[tuple[Resource, Obj]]:
    rules = read_policy(policy).criteria.rules or ()
    sampled: dict[tuple[str, str], list[Obj]] = {}
    for sample in (each for each in samples if not is_secret(each)):
        sampled.setdefault((sample["apiVersion"], sample["kind"]), []).append(sample)
    for resource in sorted(_served(store), key=lambda each: (each.api_version, each.kind) not in sampled):
        alike = sampled.get((resource.api_version, resource.kind), ())
        own = [_renamed(each) for each in alike if each.keys() - _NO_CONTENT]
        varied = list({repr({**each, "metadata": None}): each for each in own}.values())[:_MOST_SAMPLES]
        parts = ["status"] * resource.has_status + [EPHEMERAL] * (resource.kind == "Pod")
        ways: list[tuple[Operation, str]] = [(each, "") for each in get_args(Operation)]
        ways += [("UPDATE", each) for each in parts]
        for operation, part in ways:
            user = store.settings.user
            asked = Request(store, operation, Key(resource.kind, "", _NAME), {}, user, subresource=part)
            if any(structs.replace(rule, names=frozenset()).covers(asked, resource) for rule in rules):
                yield from ((resource, _scene(operation, part, obj, user)) for obj in (_bare(resource), *varied))


def kind_of_request(resource: Resource, scene: Obj) -> tuple[str, ...]:
    request = scene["request"]
    return resource.api_version, resource.plural, request.get("subResource", ""), request["operation"]


def _served(store: Store) -> Iterator[Resource]:
    custom = [
        (f"{each['spec']['group']}/{version['name']}", each["spec"]["names"]["kind"])
        for each in store.all(resources.DEFINITION).values()
        for version in each["spec"]["versions"]
    ]
    built_in = [(each.api_version, each.kind) for each in schema.served_kinds()]
    return filter(None, (resources.find(store, *each) for each in (*custom, *built_in)))


def _renamed(obj: Obj) -> Obj:
    kept = {field: value for field in ("labels", "annotations") if (value := dig(obj, "metadata", field))}
    return {**obj, "metadata": {"name": _NAME, **kept}}


def _bare(resource: Resource) -> Obj:
    """The least that the API server accepts of a workload or a common kind, and of any other a name alone."""
    obj: Obj = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": _NAME}}
    path = TEMPLATE_PATHS.get(resource.kind) if resource.struct else None
    return obj | _LEAST.get(resource.kind, {}) if path is None else _as_workload(obj, resource, path)


def _as_workload(bare: Obj, resource: Resource, path: FieldPath) -> Obj:
    obj: Obj = with_value(bare, (*path, "spec", "containers"), [{"name": "main", "image": "other"}])
    if resource.kind == "CronJob":
        obj = with_value(obj, ("spec", "schedule"), "@daily")
    if resource.kind in ("Job", "CronJob"):
        obj = with_value(obj, (*path, "spec", "restartPolicy"), "Never")
    elif path and resource.kind != "PodTemplate":
        obj = with_value(obj, (*path, "metadata", "labels"), {"app": _NAME})
        labels = () if resource.kind == "ReplicationController" else ("matchLabels",)
        obj = with_value(obj, ("spec", "selector", *labels), {"app": _NAME})
    return obj


def bare_scene(operation: str) -> Obj:
    return _scene(operation, "", {}, ADMIN)


def _scene(operation: str, subresource: str, obj: Obj, user: User) -> Obj:
    request = {"operation": operation, "userInfo": {"username": user.name, "groups": list(user.groups)}}
    scene = {
        "request": request | ({"subResource": subresource} if subresource else {}),
        "namespaceObject": {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}},
        "object": obj,
        "oldObject": obj,
    }
    return {name: part for name, part in scene.items() if name != _ABSENT_IN.get(operation)}


def turned(scene: Obj, settings: Iterable[tuple[FieldPath, Any]]) -> Obj:
    for path, value in settings:
        if path[0] in scene:
            scene = with_value(_with_item(scene, path), path, value)
        if path == ("object", "metadata", "name") and "oldObject" in scene:
            scene = with_value(scene, ("oldObject", *path[1:]), value)
    return scene


def _with_item(scene: Obj, path: FieldPath) -> Any:
    """A container or a volume that a setting brings into being needs more than that one field."""
    item = path[: path.index(0) + 1] if 0 in path[:-1] else ()
    if not item or dig(scene, *item) is not None:
        return scene
    return with_value(scene, item, _NEW_ITEMS.get(str(item[-2]), {}))


def in_namespace(scene: Obj, namespace: str) -> Obj:
    return turned(scene, [((name, "metadata", "namespace"), namespace or None) for name in ("object", "oldObject")])


def admitted(store: Store, scene: Obj) -> Request:
    """The request as policies would see it, in a store that has none and that gets the request's namespace."""
    namespace, info = dig(scene, *NAMESPACE), scene["request"].get("userInfo") or {}
    user = User(str(info.get("username") or ""), tuple(map(str, info.get("groups") or ())))
    first = scene.get("oldObject") or scene["object"]
    resource = resources.find(store, first.get("apiVersion", ""), first.get("kind", ""))
    objects = (scene[name] for name in ("object", "oldObject") if name in scene)
    has_metadata = all(isinstance(each.get("metadata"), dict) for each in objects)
    if resource is None or not isinstance(namespace, str) or not has_metadata:
        raise Refusal("no such request can be made")
    for obj in (api.prepared(store, scene["namespaceObject"], user).obj, *namespace_defaults(namespace).values()):
        store.put(obj)
    if scene.get("params"):
        api.prepared(store, with_value(scene["params"], ("metadata", "resourceVersion"), None), user)
    scene = in_namespace(scene, namespace if resource.namespaced else "")
    written = scene.get("oldObject") or scene["object"]
    subresource = scene["request"].get("subResource", "")
    created = api.prepared(store, with_value(written, _DEBUGGERS, None) if subresource else written, user)
    if "oldObject" not in scene:
        return created
    old = created.obj
    if written.get("status") and resource.has_status:
        old = _prepared(store, "UPDATE", {**old, "status": written["status"]}, old, user, "status").obj
    if subresource == EPHEMERAL:  # the engine does not validate it, and the server takes nothing else from it
        added = dig(scene["object"], *_DEBUGGERS)
        new = with_value(old, _DEBUGGERS, added and [{"resources": {}, **each} for each in added])
        return Request(store, "UPDATE", key_of(old), deep_copy(new), user, old, subresource)
    new = kubectl.merged(written, old, scene["object"]) if "object" in scene else old  # it keeps what admission added
    return _prepared(store, scene["request"]["operation"], new, old, user, subresource)


def _prepared(store: Store, operation: Operation, obj: Obj, old: Obj, user: User, subresource: str = "") -> Request:
    if key_of(obj) != key_of(old):
        raise Refusal("an update cannot rename an object")
    request = Request(store, operation, key_of(old), deep_copy(obj), user, old, subresource)
    chain.prepare(request)
    return request
