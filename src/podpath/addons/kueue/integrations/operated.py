"""A modelled operator's resource is one Workload, with a pod set for each role. No pod exists until it is admitted."""

from collections.abc import Sequence

from msgspec import structs

from podpath.addons.kueue import given
from podpath.addons.kueue.configuration import settings_of
from podpath.addons.kueue.elastic import is_elastic
from podpath.addons.kueue.integrations import gates
from podpath.addons.kueue.integrations.integration import Integration
from podpath.addons.kueue.names import QUEUE_NAME, UNMANAGED_NAMESPACES
from podpath.addons.kueue.workload import PodSet, Submission, Workload
from podpath.engine.operators import runs
from podpath.engine.operators.controller import is_under_way
from podpath.engine.operators.parts import all_roles, operator_of, plan_for
from podpath.engine.operators.plan import Plan, Role, Unworkable
from podpath.engine.state.pod import Source
from podpath.engine.state.store import Store
from podpath.kube.objects import Key, Obj, annotations_of, dig, kind_of, labels_of
from podpath.kube.podspec import pod_totals

_GROUPS = ("ray.io", "jobset.x-k8s.io", "kubeflow.org", "trainer.kubeflow.org", "sparkoperator.k8s.io")
"""Kueue has an integration for each kind of these groups, which its configuration may leave off."""
_KUBEFLOW_ROLES = ("launcher", "chief", "master", "ps", "worker")


def is_queued(store: Store, obj: Obj) -> bool:
    """Whether Kueue manages the resource. If so, Kueue decides when the operator launches it."""
    operator = operator_of(store, kind_of(obj))
    if not (operator and operator.queueable):
        return False
    if operator.kind == "RayJob.ray.io" and dig(obj, "spec", "clusterSelector"):
        return False
    kind, _, group = operator.kind.lower().partition(".")
    frameworks = settings_of(store).integrations.frameworks
    if frameworks is not None and group in _GROUPS and f"{group}/{kind}" not in frameworks:
        return False
    return obj["metadata"].get("namespace") not in UNMANAGED_NAMESPACES and bool(labels_of(obj).get(QUEUE_NAME))


def _plan(store: Store, key: Key) -> Plan | None:
    obj = store.get(key)
    try:
        return plan_for(store, obj) if obj else None
    except Unworkable:
        return None


def _submission(store: Store, key: Key, workload: Workload | None) -> Submission | None:
    """Once launched, it keeps its Workload whatever becomes of the label, until it is suspended or ends."""
    obj, plan, launch = store.get(key), _plan(store, key), store.read(runs.LAUNCHES).get(key)
    if obj is None or (plan and plan.suspended and plan.children is None):  # Kueue itself lifts any other suspension
        return None
    follows_changes = bool(plan and plan.children is not None)
    if workload and workload.admitted and not follows_changes:
        return None if launch and launch.ended and not launch.plan.under_way else workload.submission
    admitted = workload.submission if workload and workload.admitted else None
    if plan is None or plan.unqueueable or not is_queued(store, obj):
        return admitted
    running = is_under_way(store, key, plan)
    if not admitted and ((launch and not running) or (running and not _holds_quota(store, key))):
        return None
    document = runs.document_of(store, key)
    assert document is not None
    pod_sets = tuple(
        PodSet(
            role.name,
            role.count,
            role.queued_spec or role.template["spec"],
            annotations_of(role.template),
            source=Source(role.child.document if role.child else document, role.written_at),
        )
        for role in _in_order(key, all_roles(store, plan))
    )
    if admitted and list(map(_size, admitted.pod_sets)) == list(map(_size, pod_sets)):
        return admitted
    return Submission(obj["metadata"], pod_sets, running)


def _holds_quota(store: Store, key: Key) -> bool:
    """For one that came with the cluster. If Kueue's own webhook held it back, its pods show its admission."""
    if given.object_for(store, key):
        return True
    operator = operator_of(store, key.kind)
    return bool(operator and operator.takes_default_queue and runs.active_pods(store, key))


def _in_order(key: Key, roles: tuple[Role, ...]) -> Sequence[Role]:
    """Kueue lists the roles of a Kubeflow job in an order of its own."""
    if key.kind.partition(".")[2] != "kubeflow.org":
        return roles
    return sorted(roles, key=lambda role: (*_KUBEFLOW_ROLES, role.name).index(role.name))


def _size(pod_set: PodSet) -> tuple[object, ...]:
    return pod_set.name, pod_set.count, pod_totals(pod_set.spec, "requests"), pod_totals(pod_set.spec, "limits")


def _start(store: Store, workload: Workload) -> None:
    plan, elastic = _plan(store, workload.key), is_elastic(store, workload.submission.metadata)
    if (
        plan
        and workload.reservation
        and not workload.submission.running
        and workload.key not in store.read(runs.LAUNCHES)
    ):
        placements = {each.name: each for each in workload.reservation.placements}
        roles = (
            structs.replace(role, template=gates.with_flavors(store, role.template, placements[role.name]))
            for role in all_roles(store, plan)
            if role.name in placements
        )
        runs.launch(store, workload.key, structs.replace(plan, roles=tuple(roles)), queued=True, elastic=elastic)
    elif plan and workload.reservation and elastic:
        by_name = {role.name: role for role in all_roles(store, plan)}
        for placement in (each for each in workload.reservation.placements if each.name in by_name):
            pods = runs.pods_of(store, workload.key, by_name[placement.name])
            gates.ungate(store, pods, workload.reservation, placement)


INTEGRATION = Integration(_submission, _start, lambda store, workload: runs.halt(store, workload.key))
