"""The labels that binding copies from a node to its pod."""

from podpath.engine.state.pod import Shape
from podpath.engine.state.store import Store
from podpath.kube.objects import Key, labels_of

_COPIED = ("topology.kubernetes.io/zone", "topology.kubernetes.io/region")


def copies_labels(store: Store) -> bool:
    return store.settings.version.has("PodTopologyLabelsAdmission")


def topology_labels(store: Store, node: str) -> tuple[tuple[str, str], ...]:
    if not copies_labels(store):
        return ()
    labels = labels_of(store.get(Key("Node", "", node)) or {})
    return tuple((name, labels[name]) for name in _COPIED if name in labels)


def bound_shape(store: Store, shape: Shape, node: str) -> Shape:
    return shape.with_labels(labels) if (labels := topology_labels(store, node)) else shape
