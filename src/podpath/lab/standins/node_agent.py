"""Plays the kubelet of every node: reports pods as started, and finishes their deletion. No container runs."""

from podpath.kube.objects import Key, Obj, annotations_of, dig
from podpath.lab.client import Client
from podpath.lab.mirror import Mirror

MANAGED_ATTACH = "volumes.kubernetes.io/controller-managed-attach-detach"


def register(api: Client, mirror: Mirror, node: Obj) -> None:
    """A kubelet leaves attaching to the controller, and says so on its node."""
    if MANAGED_ATTACH not in annotations_of(node):
        api.patch(api.path_of(node), {"metadata": {"annotations": {MANAGED_ATTACH: "true"}}})


def tend(api: Client, mirror: Mirror, pod: Obj) -> None:
    node = mirror.get(Key("Node", "", pod["spec"].get("nodeName", "")))
    if not node:
        return
    if pod["metadata"].get("deletionTimestamp"):
        _finish_deletion(api, pod)
    elif pod["status"]["phase"] == "Pending" and _volumes_attached(mirror, pod, node):
        _report(api, pod, _running(pod))


def _report(api: Client, pod: Obj, status: Obj) -> None:
    api.patch(f"{api.path_of(pod)}/status", {"metadata": {"uid": pod["metadata"]["uid"]}, "status": status})


def _finish_deletion(api: Client, pod: Obj) -> None:
    if pod["status"]["phase"] not in ("Failed", "Succeeded"):
        _report(api, pod, {"phase": "Failed"})
    if pod["metadata"].get("deletionGracePeriodSeconds"):
        api.delete(api.path_of(pod), {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}})


def _running(pod: Obj) -> Obj:
    since = pod["metadata"]["creationTimestamp"]
    conditions = [
        {"type": name, "status": "True", "lastTransitionTime": since}
        for name in ("PodScheduled", "Initialized", "ContainersReady", "Ready")
    ]
    return {"phase": "Running", "startTime": since, "conditions": conditions}


def _volumes_attached(mirror: Mirror, pod: Obj, node: Obj) -> bool:
    attached = {volume["name"] for volume in dig(node, "status", "volumesAttached") or ()}
    for volume in pod["spec"].get("volumes") or ():
        name = dig(volume, "persistentVolumeClaim", "claimName") or ""
        claim = mirror.get(Key("PersistentVolumeClaim", pod["metadata"]["namespace"], name))
        csi = dig(mirror.get(Key("PersistentVolume", "", dig(claim, "spec", "volumeName") or "")), "spec", "csi")
        if not csi or dig(mirror.get(Key("CSIDriver", "", csi["driver"])), "spec", "attachRequired") is False:
            continue
        if f"kubernetes.io/csi/{csi['driver']}^{csi['volumeHandle']}" not in attached:
            return False
    return True
