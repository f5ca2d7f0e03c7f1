"""The report's table of Kueue's Workloads."""

from podpath.engine.queue.workload import WORKLOADS
from podpath.engine.store import Store
from podpath.engine.workloads import lineage, workload_of
from podpath.kube.objects import Key
from podpath.report import QueueRow


def queue_rows(store: Store) -> tuple[QueueRow, ...]:
    return tuple(
        QueueRow(
            key.namespace,
            str(known_as(store, key)),
            workload.admitted,
            tuple(workload.reservation.flavors) if workload.reservation and workload.admitted else (),
            tuple(sorted(set(workload.evictions))),
            workload.message,
        )
        for key, workload in store.read(WORKLOADS).items()
    )


def known_as(store: Store, key: Key) -> Key:
    """The object that a person wrote, for the key of a Workload."""
    return workload_of(store, store.pods[key]) if key in store.pods else lineage(store, key)[-1]
