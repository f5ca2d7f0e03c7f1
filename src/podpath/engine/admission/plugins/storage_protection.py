"""StorageObjectInUseProtection: claims and volumes get the finalizer that keeps them while they are in use."""

from podpath.engine.admission.request import Request

_FINALIZERS = {
    "PersistentVolumeClaim": "kubernetes.io/pvc-protection",
    "PersistentVolume": "kubernetes.io/pv-protection",
}


def admit(request: Request) -> None:
    metadata, finalizer = request.obj["metadata"], _FINALIZERS[request.key.kind]
    if request.operation == "CREATE" and finalizer not in metadata.get("finalizers", ()):
        metadata.setdefault("finalizers", []).append(finalizer)
