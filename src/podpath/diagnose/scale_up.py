"""What a report says about node autoscaling: the nodes that each pool gains, and why none helps a pod that waits."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from podpath.diagnose.cause import Cause, Harm, Mark, Remedy, address
from podpath.diagnose.context import DiagnosisContext, Subject, has_started
from podpath.engine.nodes.table import INSTANCE_TYPE
from podpath.engine.pools.daemons import belongs_to_node
from podpath.engine.pools.sources import ADDED, NODE_DOUBTS, PoolSource, has_pools, nodes_of, pools_of
from podpath.engine.state.pod import Pod
from podpath.engine.state.pools import Pool
from podpath.engine.state.store import Store
from podpath.engine.workloads import workload_of
from podpath.kube.objects import Key, dig, labels_of
from podpath.report import Answer, Report
from podpath.words import plural, some_of

AFTER_SCALE_UP = "starts after scale-up"


def with_scale_up(report: Report, store: Store) -> Report:
    """Pools that the user did not name are shown only if one grows."""
    if not (store.settings.pools or store.read(ADDED)):
        return report
    pools = {pool.name: pool for pool in pools_of(store)}
    added = {pool: [node for node, owner in store.read(ADDED).items() if owner == pool] for pool in pools}
    served = {pool: _served(store, nodes) for pool, nodes in added.items()}
    late = {(pod.key.namespace, pod.key.name) for pods in served.values() for pod in pods}
    pods = tuple(
        replace(row, message=AFTER_SCALE_UP) if (row.namespace, row.name) in late and not row.message else row
        for row in report.pods
    )
    rows = []
    for pool in pools.values():
        workloads = some_of(list(dict.fromkeys(address(workload_of(store, pod)) for pod in served[pool.name])))
        sizes = Counter(_size_of(store, node) for node in added[pool.name])
        launched = some_of([f"{count} x {size}" for size, count in sizes.most_common()])
        counts = (len(added[pool.name]), len(nodes_of(store, pool)), pool.most)
        rows.append((pool.name, *counts, workloads or None, launched or None))
    title = "No pool grows"
    if count := len(store.read(ADDED)):
        title = f"{plural(len(late), 'pod')} will start after scale-up, on {plural(count, 'new node')}"
    answer = Answer("pools", title, ("pool", "gains", "nodes", "max", "for", "such as"), tuple(rows))
    return replace(report, pods=pods, answers=(*report.answers, answer))


def with_pools(cause: Cause, subject: Subject) -> Cause:
    """Adds each pool's reason for not taking a pod that waits for a node, unless the pool's add-on gives it."""
    if not has_pools(subject.store):
        return cause
    from podpath.engine.loop.autoscaler import Market, is_served_by, wants_a_node
    from podpath.engine.pools.offers import Offer

    if not wants_a_node(pod := subject.pod):
        return cause
    market = Market(subject.context.cluster)
    for stock in (each for each in market.stocks if not each.pool.source):
        pool = stock.pool
        if not is_served_by(stock, pod):
            note = f"No pool grows for it: an autoscaler ignores pods of priority below {pool.least_priority}."
            return replace(cause, notes=(*cause.notes, note))
        [verdicts] = market.verdicts([(pod, Offer(stock, stock.table.mask(True), {}, stock.zones))])
        if all(verdicts.values()):
            reasons = dict.fromkeys(each.message for group in verdicts.values() for each in group)
            note = f"A new node of pool {pool.name} would not take it: {'; '.join(reasons) or 'its zones are lost'}."
            cause = replace(cause, notes=(*cause.notes, note))
        else:
            cause = _held_by_maximum(cause, pool)
    return cause


def unseen_autoscaler(context: DiagnosisContext) -> Iterator[str]:
    """Notices, if the cluster has a node autoscaler whose pools the input does not show in full."""
    store = context.store
    if store.settings.pools:
        return
    gaps = [gap for source in store.settings.addons.parts(PoolSource) for gap in source.gaps(store)]
    for gap in gaps:
        yield f"{gap}; pods that find no room here may start after a scale-up, so describe the pools with --pools"


def _served(store: Store, nodes: list[str]) -> list[Pod]:
    pods = (pod for node in nodes for pod in store.pods_by_node[node].values())
    return [pod for pod in pods if has_started(pod) and not belongs_to_node(pod)]


def _size_of(store: Store, node_name: str) -> str:
    node = store.get(Key("Node", "", node_name)) or {}
    usual = "unknown size" if node_name in store.read(NODE_DOUBTS) else f"{dig(node, 'status', 'capacity', 'cpu')} CPU"
    return labels_of(node).get(INSTANCE_TYPE, usual)


def _held_by_maximum(cause: Cause, pool: Pool) -> Cause:
    note = f"Pool {pool.name} would take it, but is at its maximum of {plural(pool.most or 0, 'node')}."
    return replace(
        cause,
        notes=(*cause.notes, note),
        marks=(*cause.marks, Mark(pool.document, pool.most_at, "the pool grows no further")),
        remedies=(*cause.remedies, Remedy(f"raise max of pool {pool.name}", "the price of more nodes", Harm.NEW_NODES)),
    )
