"""From a Workload to its ClusterQueue, and all that can stop it before quota is looked at.

Reasons, whose first object is the one at fault: `local-queue-missing`, `cluster-queue-missing`, `queue-stopped`,
`queue-part-missing` (a flavor, Topology or AdmissionCheck; then the object that names it, with `path`),
`check-inactive`, `cohort-cycle`, `namespace-not-selected`, `resources-invalid` from `demand`, and `devices-refused`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from podpath.addons.kueue import demand, devices, names
from podpath.addons.kueue.names import KUEUE_GROUP
from podpath.addons.kueue.objects import ClusterQueue, flavor_named, read_cluster_queue, stop_policy
from podpath.addons.kueue.quota import cohorts_above
from podpath.addons.kueue.workload import Workload
from podpath.engine.state.documents import DOCUMENTS
from podpath.engine.state.reason import Reason
from podpath.engine.state.store import Store
from podpath.kube.objects import NAMESPACE_NAME_LABEL, FieldPath, Key, dig, labels_of


class Part(NamedTuple):
    """An object that a ClusterQueue cannot work without, and where it is named."""

    key: Key
    named_by: Key
    path: FieldPath


def local_queue_of(workload: Workload) -> Key:
    return Key(names.LOCAL_QUEUE, workload.key.namespace, workload.queue)


def cluster_queue_of(store: Store, workload: Workload) -> Key | None:
    local = store.get(local_queue_of(workload))
    return None if local is None else Key(names.CLUSTER_QUEUE, "", dig(local, "spec", "clusterQueue") or "")


def route(store: Store, workload: Workload) -> ClusterQueue | Reason | Key:
    """The Workload's ClusterQueue, the reason that it has none, or the key of a queue that was not given."""
    local_key = local_queue_of(workload)
    key = cluster_queue_of(store, workload)
    if key is None:
        return _absent(store, "local-queue-missing", local_key)
    if stop_policy(store.get(local_key) or {}) != "None":
        return Reason("queue-stopped", f"LocalQueue {workload.queue} is inactive", ("spec", "stopPolicy"), (local_key,))
    if (obj := store.get(key)) is None:
        return _absent(store, "cluster-queue-missing", key, local_key)
    queue = read_cluster_queue(obj)
    return next(defects(store, queue), queue)


def objection(store: Store, queue: ClusterQueue, workload: Workload) -> Reason | None:
    """Why Kueue would reject the Workload at the head of its queue, before it looks at quota."""
    namespace = Key("Namespace", "", workload.key.namespace)
    selector, labels = queue.namespaces, labels_of(store.get(namespace) or {}) | {NAMESPACE_NAME_LABEL: namespace.name}
    if refusal := devices.objection(store, namespace.name, workload.pod_sets):
        return refusal
    if namespace in assumptions(store, queue, workload):
        selector = selector._replace(requirements=tuple(each for each in selector.requirements if each.key in labels))
    if not selector.matches(labels):
        message = "workload namespace doesn't match ClusterQueue selector"
        return Reason("namespace-not-selected", message, ("spec", "namespaceSelector"), (queue.key, namespace))
    return demand.objection(store, namespace.name, workload.pod_sets)


def blocks_the_queue(objection: Reason) -> bool:
    """Whether a Workload with this against it stays at the head of a StrictFIFO queue."""
    return objection.code not in ("namespace-not-selected", "devices-refused")


def assumptions(store: Store, queue: ClusterQueue, workload: Workload) -> list[Key]:
    """The objects that were not given, and that admission takes to exist and to agree."""
    assumed = [part.key for part in parts_of(store, queue) if store.is_unknown(part.key)]
    namespace = Key("Namespace", "", workload.key.namespace)
    by_label = any(each.key != NAMESPACE_NAME_LABEL for each in queue.namespaces.requirements)
    if by_label and not store.settings.knowledge.covers(namespace) and namespace not in store.read(DOCUMENTS):
        assumed.append(namespace)
    return assumed


def parts_of(store: Store, queue: ClusterQueue) -> Iterator[Part]:
    for g, group in enumerate(queue.groups):
        for f, name in enumerate(group.flavors):
            flavor = flavor_named(store, name)
            yield Part(flavor.key, queue.key, ("spec", "resourceGroups", g, "flavors", f, "name"))
            if flavor.topology:
                yield Part(Key(names.TOPOLOGY, "", flavor.topology), flavor.key, ("spec", "topologyName"))
    plain = dig(store.get(queue.key), "spec", "admissionChecksStrategy") is None
    for index, name in enumerate(queue.checks):
        path = ("admissionChecks", index) if plain else ("admissionChecksStrategy", "admissionChecks", index, "name")
        yield Part(Key(names.ADMISSION_CHECK, "", name), queue.key, ("spec", *path))


def _absent(store: Store, code: str, key: Key, *named_by: Key) -> Reason | Key:
    message = f"{key.bare_kind} {key.name} doesn't exist"
    return key if store.is_unknown(key) else Reason(code, message, ("spec", "clusterQueue"), (key, *named_by))


def defects(store: Store, queue: ClusterQueue) -> Iterator[Reason]:
    message = f"ClusterQueue {queue.key.name} is inactive"
    for key, named_by, path in parts_of(store, queue):
        if store.get(key) is None and not store.is_unknown(key):
            yield Reason("queue-part-missing", message, path, (key, named_by))
        elif key.kind == names.ADMISSION_CHECK and not _is_active(store, key):
            yield Reason("check-inactive", message, path, (key, named_by))
    if cohorts_above(store, queue) is None:
        yield Reason("cohort-cycle", message, ("spec", "parentName"), (Key(names.COHORT, "", queue.parent or ""),))
    if queue.stop_policy != "None" or queue.deleting:
        yield Reason("queue-stopped", message, ("spec", "stopPolicy"), (queue.key,))


def _is_active(store: Store, key: Key) -> bool:
    """An AdmissionCheck is active if its status says so. With no status, it is if its controller may exist."""
    check = store.get(key)
    for condition in dig(check, "status", "conditions") or ():
        if dig(condition, "type") == "Active":
            return bool(condition.get("status") == "True")
    built_in = str(dig(check, "spec", "controllerName")).startswith(f"{KUEUE_GROUP}/")
    return built_in or not store.settings.knowledge.complete
