"""The PodTopologyLabels plugin: a pod that has a node gets that node's zone and region as labels."""

from podpath.engine.admission.request import Request
from podpath.engine.nodes.topology_labels import topology_labels


def applies(request: Request) -> bool:
    return request.operation == "CREATE" and bool(request.obj["spec"].get("nodeName"))


def admit(request: Request) -> None:
    if labels := topology_labels(request.store, request.obj["spec"]["nodeName"]):
        request.obj["metadata"].setdefault("labels", {}).update(labels)
