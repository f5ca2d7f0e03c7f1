"""Kubernetes objects as plain JSON, and the keys that name them.

Objects are shared between forks of a cluster, so nothing changes one in place: `with_value` makes the changed copy.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

Obj = dict[str, Any]
Labels = Mapping[str, str]
FieldPath = tuple[str | int, ...]

NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name"
LAST_APPLIED_ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration"
KEYS_UNKNOWN_ANNOTATION = "podpath/keys-unknown"
"""On a Secret or ConfigMap that a modelled operator makes: it is taken to have every key."""

BUILT_IN_GROUPS = frozenset(
    {"", "apps", "batch", "autoscaling", "policy", "extensions"}
    | {
        f"{group}.k8s.io"
        for group in (
            "admissionregistration",
            "apiextensions",
            "apiregistration",
            "authentication",
            "authorization",
            "certificates",
            "coordination",
            "discovery",
            "events",
            "flowcontrol.apiserver",
            "networking",
            "node",
            "rbac.authorization",
            "resource",
            "scheduling",
            "storage",
            "kubescheduler.config",
        )
    }
)

TEMPLATE_PATHS: Mapping[str, FieldPath] = {
    "Pod": (),
    "CronJob": ("spec", "jobTemplate", "spec", "template"),
    **dict.fromkeys(
        ("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job"), ("spec", "template")
    ),
}
"""Where each built-in workload kind keeps its pod's `metadata` and `spec`."""


class Key(NamedTuple):
    """Names one object. `kind` is bare for built-in kinds and `Kind.group` for others; `namespace` may be empty."""

    kind: str
    namespace: str
    name: str

    @property
    def bare_kind(self) -> str:
        return self.kind.partition(".")[0]

    def __str__(self) -> str:
        return f"{self.bare_kind}/{self.name}"


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def kind_of(obj: Mapping[str, Any]) -> str:
    """The `Key.kind` of an object or of an owner reference."""
    group = obj.get("apiVersion", "").rpartition("/")[0]
    return str(obj["kind"]) if group in BUILT_IN_GROUPS else f"{obj['kind']}.{group}"


def key_of(obj: Obj) -> Key:
    metadata = obj.get("metadata") or {}
    return Key(kind_of(obj), metadata.get("namespace") or "", metadata.get("name") or "")


def labels_of(obj: Obj) -> dict[str, str]:
    metadata = obj.get("metadata")
    return (metadata.get("labels") if isinstance(metadata, dict) else None) or {}


def annotations_of(obj: Obj) -> dict[str, str]:
    metadata = obj.get("metadata")
    return (metadata.get("annotations") if isinstance(metadata, dict) else None) or {}


def controller_of(obj: Obj) -> Key | None:
    """The owner that manages this object. A Node owns its mirror pods but does not manage them."""
    metadata = obj.get("metadata")
    for reference in (metadata.get("ownerReferences") if isinstance(metadata, dict) else None) or ():
        if reference.get("controller") and reference["kind"] != "Node":
            return Key(kind_of(reference), obj["metadata"].get("namespace") or "", reference["name"])
    return None


def owner_reference(owner: Obj) -> Obj:
    return {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": owner["metadata"].get("uid", ""),
        "controller": True,
        "blockOwnerDeletion": True,
    }


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path, or None where any part of the path is missing."""
    for part in path:
        if type(value) is dict or isinstance(value, dict):
            value = value.get(part)
        elif value is None:
            return None
        elif isinstance(value, list) and isinstance(part, int) and part < len(value):
            value = value[part]
        else:
            return None
    return value


def with_value(value: Any, path: FieldPath, new: Any) -> Any:
    """A copy with `new` at `path`, sharing all else. None removes the field; an index past a list's end appends."""
    if not path:
        return new
    part, rest = path[0], path[1:]
    child = dig(value, part)
    if child is None and new is None and rest:
        return value
    child = with_value(child, rest, new)
    if isinstance(part, int):
        items = list(value or ())
        items[part : part + 1] = [] if child is None else [child]
        return items
    fields = {**(value or {}), part: child}
    if child is None:
        del fields[part]
    return fields


def deep_copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: deep_copy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [deep_copy(item) for item in value]
    return value


def format_path(path: FieldPath) -> str:
    """`spec.containers[0].image`"""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
