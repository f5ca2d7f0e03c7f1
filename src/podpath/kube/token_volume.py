"""The volume by which a pod gets its service account's token. Nearly every pod has it, and always in this form."""

from podpath.kube.objects import Obj

PREFIX = "kube-api-access-"
NAME = f"{PREFIX}xxxxx"
FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"


def new() -> Obj:
    namespace = {"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [namespace]}},
    ]
    return {"name": NAME, "projected": {"sources": sources, "defaultMode": 0o644}}


_AS_ADDED = new()


def is_as_added(volume: Obj) -> bool:
    """Whether this is the volume just as admission adds it, in which no rule finds a fault."""
    return volume == _AS_ADDED
