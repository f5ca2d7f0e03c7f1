"""Extended resources that a DeviceClass serves: on a node that does not advertise one, the pod gets a claim for it."""

from collections.abc import Collection

from podpath.engine.devices.claims import CLAIM, CLASS, EXTENDED_ANNOTATION
from podpath.engine.state.pod import Pod, Shape
from podpath.engine.state.pod_json import as_json
from podpath.engine.state.store import Store
from podpath.kube.objects import Obj, dig, owner_reference

IMPLICIT = "deviceclass.resource.kubernetes.io/"


def classes_for(store: Store, shape: Shape) -> dict[str, str]:
    """The pod's requests that a class serves, with its name. The newest class wins, then the first name."""
    classes = store.all(CLASS)
    if not classes or not store.settings.version.has("DRAExtendedResource"):
        return {}
    names = {}
    by_name = [classes[key] for key in sorted(classes, reverse=True)]
    for obj in sorted(by_name, key=lambda each: each["metadata"].get("creationTimestamp") or "~"):
        name = obj["metadata"]["name"]
        names[dig(obj, "spec", "extendedResourceName")] = name
        if store.settings.version.minor >= 35:
            names[IMPLICIT + name] = name
    return {resource: names[resource] for resource in sorted(shape.requests) if resource in names}


def served(store: Store, shape: Shape) -> Collection[str]:
    """The pod's requests that a node need not advertise.

    With the gate on, 1.34 overlooks a node's lack of huge pages too, unless the pod has an extended resource.
    """
    version = store.settings.version
    if version.minor == 34 and version.has("DRAExtendedResource") and not any("/" in each for each in shape.requests):
        return [each for each in shape.requests if each.startswith("hugepages-")]
    return classes_for(store, shape)


def uses_devices(store: Store, shape: Shape) -> bool:
    return bool(shape.device_claims or (store.all(CLASS) and classes_for(store, shape)))


def claim_for(pod: Pod, classes: dict[str, str]) -> Obj:
    """The claim that the scheduler makes, with a request for each of these resources, in their order."""
    requests = [
        {
            "name": f"container-0-request-{index}",
            "exactly": {"deviceClassName": name, "allocationMode": "ExactCount", "count": pod.shape.requests[resource]},
        }
        for index, (resource, name) in enumerate(classes.items())
    ]
    metadata = {
        "name": f"{pod.key.name}-extended-resources-{pod.uid[-5:]}",
        "namespace": pod.key.namespace,
        "annotations": {EXTENDED_ANNOTATION: "true"},
        "ownerReferences": [owner_reference(as_json(pod))],
    }
    spec = {"devices": {"requests": requests}}
    return {"apiVersion": "resource.k8s.io/v1", "kind": CLAIM, "metadata": metadata, "spec": spec}
