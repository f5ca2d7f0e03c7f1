"""Ungating pods: removes Kueue's gates, and adds the flavors' labels and tolerations and the topology domain."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import structs

from podpath.addons.kueue import names
from podpath.addons.kueue.objects import flavor_named
from podpath.addons.kueue.topology import topology_request
from podpath.addons.kueue.workload import Domain, Placement, Reservation
from podpath.engine.state.origins import Origin, origins_between
from podpath.engine.state.pod import Pod, Shape, changed
from podpath.engine.state.removal import remove_pod
from podpath.engine.state.store import Store
from podpath.kube.objects import Obj, annotations_of, with_value

_FLAVOR_STEP = "resource-flavor"
_NODE_LABELS = ("spec", "nodeLabels")


def is_gated(pod: Pod) -> bool:
    return any(gate in names.GATES for gate in pod.shape.spec.get("schedulingGates") or ())


def with_gate(spec: Obj, gate: Obj) -> Obj:
    gates = spec.get("schedulingGates") or []
    return spec if gate in gates else spec | {"schedulingGates": [*gates, dict(gate)]}


def with_flavors(store: Store, template: Obj, placement: Placement) -> Obj:
    """A pod or pod template with its flavors' labels and tolerations. The topology domain is added later."""
    for name in dict.fromkeys(placement.flavors.values()):
        flavor, spec = flavor_named(store, name), template["spec"]
        own = spec.get("tolerations") or []
        tolerations = own + [each for each in flavor.tolerations if each not in own]
        template = with_value(template, ("spec", "tolerations"), tolerations or None)
        template = with_value(
            template, ("spec", "nodeSelector"), {**spec.get("nodeSelector", {}), **flavor.labels} or None
        )
    if placement.domains and topology_request(annotations_of(template)) is None:
        template = with_value(template, ("metadata", "annotations", names.UNCONSTRAINED), "true")
    return template


def origins_of(store: Store, placement: Placement, written: Obj) -> Iterator[Origin]:
    """The node selector entries that come from a flavor, and not from the `written` spec."""
    for name in dict.fromkeys(placement.flavors.values()):
        flavor = flavor_named(store, name)
        labelled = written | {"nodeSelector": {**flavor.labels, **written.get("nodeSelector", {})}}
        yield from origins_between({"spec": written}, {"spec": labelled}, _FLAVOR_STEP, flavor.key, _NODE_LABELS)


def ungate(store: Store, pods: Iterable[Pod], reservation: Reservation, placement: Placement) -> None:
    """Ungates as many pods as the placement has room for. `pods` are all the pods of one pod set."""
    active = [pod for pod in pods if pod.active]
    gated = [pod for pod in active if is_gated(pod)]
    released: dict[tuple[Shape, Domain], Shape] = {}
    vacancies = _vacancies(placement, [pod for pod in active if not is_gated(pod)]) if gated else ()
    for pod, domain in zip(gated, vacancies, strict=False):
        if (pod.shape, domain) not in released:
            released[pod.shape, domain] = _released(store, pod.shape, reservation, placement, domain)
        store.put_pod(changed(pod, shape=released[pod.shape, domain], blocker=None))


def delete_started(store: Store, pods: Iterable[Pod]) -> None:
    """A pod cannot be gated again, so evicting it means deleting it."""
    for pod in list(pods):
        if pod.active and not is_gated(pod):
            remove_pod(store, pod, disrupted=True)


def _vacancies(placement: Placement, released: list[Pod]) -> Iterator[Domain]:
    domains = placement.domains or (Domain((), placement.pods),)
    keys = [key for key, _ in domains[0].labels]
    taken = Counter(tuple((key, pod.shape.spec.get("nodeSelector", {}).get(key)) for key in keys) for pod in released)
    for domain in domains:
        yield from (domain for _ in range(domain.pods - taken[domain.labels]))


def _released(store: Store, shape: Shape, reservation: Reservation, placement: Placement, domain: Domain) -> Shape:
    pod = with_flavors(store, {"metadata": shape.metadata, "spec": shape.spec}, placement)
    gates = [gate for gate in shape.spec["schedulingGates"] if gate not in names.GATES]
    spec = with_value(pod["spec"], ("schedulingGates",), gates or None)
    for label, value in domain.labels:
        spec = with_value(spec, ("nodeSelector", label), value)
    return structs.replace(
        shape,
        metadata=pod["metadata"],
        spec=spec,
        origins=(*shape.origins, *origins_of(store, placement, shape.spec)),
        assumed=tuple(dict.fromkeys((*shape.assumed, *reservation.assumed))),
        doubts=tuple(dict.fromkeys((*shape.doubts, *reservation.doubts))),
    )
