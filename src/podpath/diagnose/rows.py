"""The report's plain tables: what became of each pod and document, in Kubernetes' words."""

from dataclasses import replace
from functools import cache

from podpath.diagnose.context import DiagnosisContext, Queue, key_of_document
from podpath.engine.loop.cluster import Cluster
from podpath.engine.pools.sources import NODE_DOUBTS
from podpath.engine.scheduler.scheduler import PREEMPTED
from podpath.engine.state.pod import Pod, Shape
from podpath.engine.state.store import Store
from podpath.engine.workloads import create_errors_by_workload, doubts_about, workload_of
from podpath.kube.objects import dig
from podpath.report import CreateErrorRow, Fate, NodeRow, PodRow, PreemptedRow, RefusedRow, Report


def plain_report(cluster: Cluster) -> Report:
    """A report without findings or needs."""
    store = cluster.store
    create_errors = {workload: errors[-1] for workload, errors in create_errors_by_workload(store).items()}
    return Report(
        kube_version=str(store.settings.version),
        pods=pod_rows(store),
        refused=tuple(
            RefusedRow(
                step,
                document.obj["kind"],
                _text(dig(document.obj, "metadata", "name")),
                refusal.kubectl,
                key_of_document(store, document).namespace,
            )
            for step, document, refusal in cluster.refused
        ),
        create_errors=tuple(
            CreateErrorRow(key.namespace, str(key), each.message) for key, each in create_errors.items()
        ),
        queue=tuple(row for each in store.settings.addons.parts(Queue) for row in each.rows(store)),
        preempted=tuple(
            PreemptedRow(
                victim.key.namespace, str(workload_of(store, victim)), victim.key.name, str(workload_of(store, by))
            )
            for victim, by in store.read(PREEMPTED).values()
        ),
        nodes=_node_rows(cluster),
    )


def with_waiting_rows(report: Report, context: DiagnosisContext) -> Report:
    """A workload that a deploy waits for in vain is shown as it then stands, and so are those that it holds back."""
    for lock in reversed([each for each in context.deadlocks if each.is_certain(context.run.steps)]):
        from podpath.diagnose.causes.ordering import held_back

        then = plain_report(context.run.states[lock.step + 1])
        held = {*held_back(context, lock)} - context.troubled
        names = {(key.namespace, str(key)) for key in (lock.key, *held)}
        pods = [row for row in report.pods if (row.namespace, row.workload) not in names]
        errors = [row for row in report.create_errors if (row.namespace, row.workload) not in names]
        pods += [row for row in then.pods if (row.namespace, row.workload) in names]
        errors += [row for row in then.create_errors if (row.namespace, row.workload) in names]
        report = replace(report, pods=tuple(pods), create_errors=tuple(errors))
    return report


def fate_of(pod: Pod) -> Fate:
    if pod.phase != "Pending":
        return pod.phase
    if pod.node:
        return "Stuck"
    return "Gated" if pod.blocker and pod.blocker.reason == "SchedulingGated" else "Unschedulable"


def pod_rows(store: Store) -> tuple[PodRow, ...]:
    shared: dict[tuple[Shape, object, object], tuple[str, str]] = {}
    rows, doubtful = [], store.read(NODE_DOUBTS)
    for pod in store.pods.values():
        group = (pod.shape, pod.owner or pod.key, doubtful.get(pod.node or ""))
        if group not in shared:
            shared[group] = str(workload_of(store, pod)), "; ".join(each.text for each in doubts_about(store, pod))
        workload, doubts = shared[group]
        fate, reason, message = fate_of(pod), None, None
        if pod.blocker:
            reason, message = pod.blocker.reason, pod.blocker.cause.message or None
        elif doubts and fate in ("Running", "Succeeded"):
            fate, message = "Unknown", doubts
        rows.append(PodRow(pod.key.namespace, workload, pod.key.name, fate, pod.node, reason, message))
    return tuple(rows)


def _node_rows(cluster: Cluster) -> tuple[NodeRow, ...]:
    table = cluster.scheduler.nodes()
    used = cache(lambda resource: cluster.scheduler.occupancy.used(resource).tolist())
    return tuple(
        NodeRow(node.name, dict(node.allocatable), {name: used(name)[row] for name in node.allocatable})
        for row, node in enumerate(table.nodes)
        if not node.ideal
    )


def _text(value: object) -> str | None:
    return None if value is None else str(value)
