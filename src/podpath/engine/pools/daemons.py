"""The pods that a new node runs before any other: those of DaemonSets, and its pool's static pods."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec import structs

from podpath.engine.apiserver import api
from podpath.engine.controllers import daemon_set
from podpath.engine.controllers.pod_maker import pod_from_template
from podpath.engine.state.pod import Pod, Shape
from podpath.engine.state.pools import Pool
from podpath.engine.state.reason import Refusal
from podpath.engine.state.store import Store
from podpath.kube.objects import Key, dig, with_value

_MIRROR = "kubernetes.io/config.mirror"


class Daemon(NamedTuple):
    """A pod that no controller in the store would make, and that is copied from another node."""

    name: Key
    owner: Key | None
    shape: Shape


def is_static(pod: Pod) -> bool:
    metadata = pod.shape.metadata
    is_mirror = (
        dig(metadata, "ownerReferences", 0, "kind") == "Node" or dig(metadata, "annotations", _MIRROR) is not None
    )
    return pod.owner is None and is_mirror


def belongs_to_node(pod: Pod) -> bool:
    """A DaemonSet's pod, or a static one. It is not drained, and is not missed when its node is gone."""
    return pod.owner.kind == daemon_set.KIND if pod.owner else is_static(pod)


def admitted_daemons(store: Store) -> Iterator[Shape]:
    """The pod of each DaemonSet, with what admission adds to it."""
    for each in store.all(daemon_set.KIND).values():
        pod = pod_from_template(each, each["spec"]["template"]) | {"spec": daemon_set.daemon_spec(each)}
        with suppress(Refusal):
            yield api.shape_of(api.prepared(store, pod, api.controller_user("daemon-set-controller")), None)


def copied_daemons(store: Store, pool: Pool) -> Iterator[Daemon]:
    """A DaemonSet that was not given is known by its pods: those in the pool or, if that is empty, any that suit."""
    for owner in [key for key in store.pods_by_owner.groups() if key.kind == daemon_set.KIND and not store.get(key)]:
        pods = store.pods_by_owner[owner].values()
        if model := next((pod for pod in pods if pod.node in pool.members or not pool.members), None):
            spec = daemon_set.daemon_spec({"spec": {"template": {"spec": model.shape.spec}}})
            yield Daemon(owner._replace(kind="Pod"), owner, _unpinned(structs.replace(model.shape, spec=spec)))
    member = next((name for name in sorted(pool.members) if store.pods_by_node[name]), "")
    for pod in filter(is_static, store.pods_by_node[member].values()):
        shape = structs.replace(pod.shape, spec=pod.shape.spec | {"tolerations": [{"operator": "Exists"}]})
        yield Daemon(pod.key._replace(name=pod.key.name.removesuffix(f"-{member}")), None, _unpinned(shape))


def _unpinned(shape: Shape) -> Shape:
    return structs.replace(shape, spec=with_value(with_value(shape.spec, ("nodeName",), None), ("affinity",), None))
