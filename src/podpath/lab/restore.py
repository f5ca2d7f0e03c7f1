"""Puts a cluster's existing objects into a lab as they are: status included, with no admission and nothing reacting."""

from collections.abc import Iterable

from podpath.kube.objects import BUILT_IN_GROUPS, Key, Obj, deep_copy, dig, group_of, key_of, kind_of
from podpath.lab.client import ApiError, Client
from podpath.lab.lab import Lab
from podpath.lab.settle import condition
from podpath.lab.standins.node_agent import MANAGED_ATTACH

_KEPT_METADATA = ("name", "namespace", "labels", "annotations", "ownerReferences")
_ORDER = (
    *("Namespace", "CustomResourceDefinition", "Node", ""),
    *("CronJob", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job"),
    *("ControllerRevision", "Pod", "ResourceClaim", "PersistentVolumeClaim", "PersistentVolume"),
)
"""An object comes before those that refer to it by uid. Kinds that are not named go in the gap."""


def restore(lab: Lab, objects: Iterable[Obj]) -> dict[Key, str]:
    """Returns the objects that the API server would not take, each with its reason."""
    refused: dict[Key, str] = {}
    uids: dict[Key, str] = {}
    profiles = []
    with lab.control_plane.frozen():
        for obj in sorted(objects, key=lambda each: _ORDER.index(each["kind"] if each["kind"] in _ORDER else "")):
            if obj["kind"] == "KubeSchedulerConfiguration":
                profiles.append(obj)
            elif not dig(obj, "metadata", "deletionTimestamp"):
                try:
                    uids[key_of(obj)] = _put(lab, _portable(obj, uids))
                except ApiError as error:
                    if error.status != 409:  # the lab has its own of what every cluster has
                        refused[key_of(obj)] = error.cause
    for each in profiles:
        lab.control_plane.add_profiles(each.get("profiles") or ())
    return refused


def _put(lab: Lab, obj: Obj) -> str:
    api = lab.api
    created = api.create(obj)
    if obj["kind"] == "CustomResourceDefinition":
        lab.wait_for_definition(api.path_of(created))
    elif obj.get("status") and obj["kind"] not in ("Namespace", "Service"):
        _write_status(api, created, obj["status"])
    return str(created["metadata"]["uid"])


def _write_status(api: Client, created: Obj, status: Obj) -> None:
    if created["kind"] == "Pod":
        status = {name: status[name] for name in ("phase", "startTime", "conditions") if status.get(name)}
        if status.get("phase") == "Running" and not condition({"status": status}, "Ready"):
            status["conditions"] = [*status.get("conditions", ()), {"type": "Ready", "status": "True"}]
    elif "observedGeneration" in status:
        status = {**status, "observedGeneration": None}
    if api.get(path := f"{api.path_of(created)}/status"):
        api.patch(path, {"status": status})


def _portable(original: Obj, uids: dict[Key, str]) -> Obj:
    """A copy less what ties it to its own cluster: uids, addresses, and what only an update may set."""
    obj: Obj = deep_copy(original)
    kind, spec = obj["kind"], obj.get("spec") or {}
    metadata = obj["metadata"] = {name: obj["metadata"][name] for name in _KEPT_METADATA if obj["metadata"].get(name)}
    owners = (_with_uid(each, metadata.get("namespace", ""), uids) for each in metadata.get("ownerReferences", ()))
    metadata["ownerReferences"] = [each for each in owners if each]
    if kind == "Node":
        metadata.setdefault("annotations", {})[MANAGED_ATTACH] = "true"
    elif kind == "Pod":
        spec.pop("ephemeralContainers", None)
    elif kind == "Job" and spec.get("selector"):
        spec["manualSelector"] = True
    elif kind == "Service" and spec.get("clusterIP") != "None":
        obj["spec"] = {name: value for name, value in spec.items() if not name.startswith(("clusterIP", "ipFamil"))}
    elif kind == "PersistentVolume" and (claim := spec.get("claimRef")):
        claim["uid"] = uids.get(
            Key("PersistentVolumeClaim", claim.get("namespace"), claim.get("name")), claim.get("uid")
        )
    return obj


def _with_uid(reference: Obj, namespace: str, uids: dict[Key, str]) -> Obj | None:
    """None for a built-in owner that is not in the lab, for which the garbage collector would delete the object."""
    kind, name = kind_of(reference), reference["name"]
    if uid := uids.get(Key(kind, namespace, name)) or uids.get(Key(kind, "", name)):
        return {**reference, "uid": uid}
    return None if group_of(reference.get("apiVersion", "")) in BUILT_IN_GROUPS else reference
