"""A modelled operator's resource is one Workload, with a pod set for each role. No pod exists until it is admitted."""

from dataclasses import replace

from podpath.engine.apply import DOCUMENTS
from podpath.engine.operators import runs
from podpath.engine.operators.controller import is_existing, is_queued
from podpath.engine.operators.known import is_operated, plan_for
from podpath.engine.operators.plan import Plan, Unworkable
from podpath.engine.pod import Source
from podpath.engine.queue import given
from podpath.engine.queue.integrations import gates
from podpath.engine.queue.integrations.integration import Integration
from podpath.engine.queue.workload import PodSet, Submission, Workload
from podpath.engine.store import Store
from podpath.kube.objects import Key, annotations_of


def _plan(store: Store, key: Key) -> Plan | None:
    obj = store.get(key)
    try:
        return plan_for(obj) if obj and is_operated(key.kind, store.settings.operators) else None
    except Unworkable:
        return None


def _submission(store: Store, key: Key, workload: Workload | None) -> Submission | None:
    """Once launched, it keeps its Workload whatever becomes of the label, until it is suspended or ends."""
    obj, plan, launch = store.get(key), _plan(store, key), store.read(runs.LAUNCHES).get(key)
    if obj is None or (plan and plan.suspended):
        return None
    if workload and workload.admitted:
        return None if launch and launch.ended and not launch.plan.under_way else workload.submission
    if plan is None or plan.unqueueable or not is_queued(store, obj):
        return None
    running = plan.under_way and is_existing(store, key)
    if (launch and not running) or (running and given.object_for(store, key) is None):
        return None
    document = store.read(DOCUMENTS)[key]
    pod_sets = tuple(
        PodSet(
            role.name,
            role.count,
            role.queued_spec or role.template["spec"],
            annotations_of(role.template),
            source=Source(document, role.written_at),
        )
        for role in plan.roles
    )
    return Submission(obj["metadata"], pod_sets, running)


def _start(store: Store, workload: Workload) -> None:
    plan = _plan(store, workload.key)
    if (
        plan
        and workload.reservation
        and not workload.submission.running
        and workload.key not in store.read(runs.LAUNCHES)
    ):
        placements = {each.name: each for each in workload.reservation.placements}
        roles = (
            replace(role, template=gates.with_flavors(store, role.template, placements[role.name]))
            for role in plan.roles
            if role.name in placements
        )
        runs.launch(store, workload.key, replace(plan, roles=tuple(roles)))


INTEGRATION = Integration(_submission, _start, lambda store, workload: runs.halt(store, workload.key))
