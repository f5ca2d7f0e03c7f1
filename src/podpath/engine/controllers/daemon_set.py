"""A DaemonSet keeps one pod on each node that its selectors and tolerations allow."""

from collections.abc import Collection, Iterable
from itertools import compress

import msgspec
from msgspec import Struct, structs

from podpath.engine.controllers import revisions
from podpath.engine.controllers.controller import Controller, World
from podpath.engine.controllers.pod_maker import LOOPING, create_pods, pod_from_template
from podpath.engine.nodes.table import REQUIRED, Mask, NodeTable, differs_only_in_cordon, required_node_terms
from podpath.engine.scheduler.plugins.node_affinity import named_nodes
from podpath.engine.state.pod import Pod, Shape
from podpath.engine.state.removal import remove_pod
from podpath.engine.state.store import Change, Store
from podpath.kube.intstr import scaled
from podpath.kube.objects import Key, Obj, dig, labels_of, with_value

KIND = "DaemonSet"
_PROVEN = 20
_TOLERATED = {
    "not-ready": "NoExecute",
    "unreachable": "NoExecute",
    "disk-pressure": "NoSchedule",
    "memory-pressure": "NoSchedule",
    "pid-pressure": "NoSchedule",
    "unschedulable": "NoSchedule",
}


class _Slot(Struct):
    """One node's pods, of the current template and of older ones."""

    wanted: bool = False
    new: list[Pod] = msgspec.field(default_factory=list)
    old: list[Pod] = msgspec.field(default_factory=list)
    leaving: bool = False


def daemon_spec(daemon_set: Obj) -> Obj:
    """The template's spec, with the tolerations that every daemon pod gets."""
    spec: Obj = daemon_set["spec"]["template"]["spec"]
    tolerated = _TOLERATED | ({"network-unavailable": "NoSchedule"} if spec.get("hostNetwork") else {})
    added = [{"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": e} for key, e in tolerated.items()]
    own = [
        each for each in spec.get("tolerations") or () if with_value(each, ("tolerationSeconds",), None) not in added
    ]
    return spec | {"tolerations": own + added}


def suitable_nodes(table: NodeTable, spec: Obj, effects: tuple[str, ...] = ("NoSchedule", "NoExecute")) -> Mask:
    mask: Mask = table.selected_by(spec) & (table.untolerated(spec["tolerations"], effects) == 0)
    return mask & table.named([spec["nodeName"]]) if spec.get("nodeName") else mask


def target_node(pod: Pod) -> str:
    return pod.node or pinned_node(pod.shape.spec)


def pinned_node(spec: Obj) -> str:
    return min(named_nodes(required_node_terms(spec)) or [""])


def reconcile(world: World, key: Key) -> None:
    store = world.store
    daemon_set = store.get(key)
    if daemon_set is None:
        return
    revision = revisions.revision_for(store, key, daemon_set["spec"]["template"])
    spec, table = daemon_spec(daemon_set), world.scheduler.nodes()
    wanted = list(compress(table.names, suitable_nodes(table, spec).tolist()))
    desired = len(wanted)
    if _is_rolled_out(store.pods_by_owner[key].values(), wanted, revision.name):
        store.set_status(daemon_set, _status(desired, ready=desired, updated=desired))
        return
    slots = {node: _Slot(wanted=True) for node in wanted}
    _fill(store, key, slots, revision.name, table, suitable_nodes(table, spec, ("NoExecute",)))
    rolls = dig(daemon_set, "spec", "updateStrategy", "type") != "OnDelete"
    limits = dig(daemon_set, "spec", "updateStrategy", "rollingUpdate") or {}
    surge = scaled(limits.get("maxSurge"), desired, round_up=True) if rolls else 0
    for slot in slots.values():
        if len(slot.new) + len(slot.old) > 1:
            _prune(store, slot, surges=bool(surge))
    empty = [node for node, slot in slots.items() if slot.wanted and not (slot.new or slot.old or slot.leaving)]
    if surge:
        empty += _surge(world, slots, _pace(slots, surge))
        _retire(world, slots, desired)
    elif rolls:
        slack = scaled(limits.get("maxUnavailable"), desired, round_up=True) or min(desired, 1)
        _replace(world, slots, _pace(slots, slack))
    if empty := world.scheduler.chooser.daemon_order(key, empty):
        pod = pod_from_template(daemon_set, revision.template)
        pod["metadata"]["labels"] = labels_of(pod) | {revisions.LABEL: revision.name}
        pod["spec"] = pinned_to(spec, empty[0])

        def on_own_node(shape: Shape, index: int) -> Shape:
            return structs.replace(shape, spec=pinned_to(shape.spec, empty[index]))

        create_pods(store, daemon_set, pod, len(empty), "daemon-set-controller", on_own_node)
    ready = sum(any(pod.ready for pod in slot.new + slot.old) for slot in slots.values())
    store.set_status(daemon_set, _status(desired, ready, updated=sum(bool(slot.new) for slot in slots.values())))


def _is_rolled_out(pods: Collection[Pod], nodes: list[str], revision: str) -> bool:
    """Whether the pods are all ready and current, one on each of these nodes. There is then nothing to do."""
    return len(pods) == len(nodes) and {
        pod.node for pod in pods if pod.ready and pod.active and pod.shape.labels.get(revisions.LABEL) == revision
    }.issuperset(nodes)


def _status(desired: int, ready: int, updated: int) -> Obj:
    counts = {"desiredNumberScheduled": desired, "numberReady": ready, "updatedNumberScheduled": updated}
    return counts | {"numberAvailable": ready}


def _fill(store: Store, key: Key, slots: dict[str, _Slot], revision: str, table: NodeTable, may_stay: Mask) -> None:
    """Sorts the pods into slots, and removes those that have failed or whose node no longer suits."""
    for pod in list(store.pods_by_owner[key].values()):
        node = target_node(pod)
        if node not in table.rows and store.is_unknown(Key("Node", "", node)):
            continue
        slot = slots.setdefault(node, _Slot())
        if pod.terminating or (pod.finished and key in store.read(LOOPING)):
            slot.leaving = True
        elif pod.finished or node not in table.rows or not may_stay[table.rows[node]]:
            remove_pod(store, pod)
        else:
            (slot.new if pod.shape.labels.get(revisions.LABEL) == revision else slot.old).append(pod)


def _prune(store: Store, slot: _Slot, *, surges: bool) -> None:
    """A node keeps one pod, or during a surge one old and one new: a scheduled pod before others, then the oldest."""
    for rivals in (slot.new, slot.old) if surges else (slot.new + slot.old,):
        for pod in sorted(rivals, key=lambda each: (each.node is None, each.created))[1:]:
            (slot.new if pod in slot.new else slot.old).remove(pod)
            remove_pod(store, pod)


def _pace(slots: dict[str, _Slot], limit: int) -> int:
    """Once many nodes have taken the new pod, the rest go in growing batches, or a large cluster would take minutes.

    Whether the rollout finishes is the same. If it stalls late, more pods show as waiting than really would.
    """
    done = sum(bool(slot.new) and slot.new[0].ready for slot in slots.values())
    stalled = any(slot.new and not slot.new[0].ready for slot in slots.values())
    return limit if done < _PROVEN or stalled else max(limit, done // 2)


def _replace(world: World, slots: dict[str, _Slot], max_unavailable: int) -> None:
    """Old pods that are down go at once; the others as far as the limit allows."""
    store, replaceable = world.store, []
    for slot in slots.values():
        if slot.old and slot.old[0].ready:
            replaceable.append(slot.old[0])
            continue
        if slot.old:
            remove_pod(store, slot.old[0])
        elif (slot.new and slot.new[0].ready) or not (slot.wanted or slot.new):
            continue
        max_unavailable -= 1
    for pod in _first_to_go(world, replaceable, max_unavailable):
        remove_pod(store, pod)


def _surge(world: World, slots: dict[str, _Slot], max_surge: int) -> list[str]:
    """Removes old pods whose successor is ready or that are down, and returns the nodes to start a successor on."""
    due: list[str] = []
    waiting: list[Pod] = []
    for node, slot in slots.items():
        if slot.old and slot.new:
            if slot.new[0].ready or not slot.old[0].ready:
                remove_pod(world.store, slot.old[0])
            else:
                max_surge -= 1
        elif slot.wanted and slot.old and slot.old[0].ready:
            waiting.append(slot.old[0])
        elif slot.wanted and (slot.old or (slot.leaving and not slot.new)):
            due.append(node)
    return due + [target_node(pod) for pod in _first_to_go(world, waiting, max_surge)]


def _retire(world: World, slots: dict[str, _Slot], desired: int) -> None:
    """In a surge, an old pod whose node takes no successor goes if it is down, or once enough others are up."""
    last = [slot.old[0] for slot in slots.values() if slot.old and not (slot.new or slot.wanted)]
    if not last:
        return
    spare = sum((slot.old or slot.new)[0].ready for slot in slots.values() if slot.old or slot.new) - desired
    for pod in [each for each in last if not each.ready] + _first_to_go(world, [e for e in last if e.ready], spare):
        remove_pod(world.store, pod)


def _first_to_go(world: World, pods: list[Pod], count: int) -> list[Pod]:
    return world.scheduler.chooser.next_to_update(pods, count) if count > 0 else []


def pinned_to(spec: Obj, node: str) -> Obj:
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    pinned: Obj = with_value(spec, ("affinity", "nodeAffinity", REQUIRED), {"nodeSelectorTerms": [term]})
    return pinned


def _woken_by(store: Store, change: Change) -> Iterable[Key]:
    """Every daemon pod tolerates a cordon."""
    return () if differs_only_in_cordon(change.old, change.new) else store.all(KIND)


CONTROLLER = Controller(reconcile, (KIND,), ("Node",), _woken_by)
