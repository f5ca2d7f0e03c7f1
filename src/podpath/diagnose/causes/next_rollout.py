"""What starts today and may not tomorrow, found by simulation: the next rollout, and other orders and ties."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import msgspec

from podpath.diagnose.cause import Cause, name
from podpath.diagnose.causes import spare_pods
from podpath.diagnose.context import DiagnosisContext
from podpath.diagnose.trial import SEEDS, Budget, cost_of_run
from podpath.diagnose.written import stub
from podpath.engine.controllers import daemon_set, deployment
from podpath.engine.loop.ideal import IdealNodes
from podpath.engine.loop.simulation import Run
from podpath.engine.scheduler.attempt import Attempt
from podpath.engine.scheduler.chooser import Chooser
from podpath.engine.scheduler.plugin import Unschedulable
from podpath.engine.state.scenario import Step
from podpath.engine.volumes import claims
from podpath.kube.objects import TEMPLATE_PATHS, Key, dig

ORDERS = 20
_ROLLOUT_BUDGET = 20_000
_ORDER_BUDGET = 12_000
_RESTART = {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "tomorrow"}}}}

Failures = Callable[[DiagnosisContext, frozenset[Key]], list[Cause]]


class Surging(msgspec.Struct, frozen=True):
    """An add-on's part: a kind that may start the pods of a new `spec.template` before it stops the old ones."""

    kind: str


def next_rollouts(context: DiagnosisContext, failures: Failures) -> Iterator[Cause]:
    """Tried once all that the steps apply starts. Until then, pods that wait would take any room that came free."""
    if not context.troubled.isdisjoint(context.applied):
        return
    budget = Budget(_ROLLOUT_BUDGET)
    start = _strict_about_placement(context.run)
    surging = [key for key in context.applied if context.running[key] and _starts_before_stopping(context, key)]
    sure = spare_pods.have_room(context, start, surging, budget)
    for key in (each for each in surging if each not in sure):
        if budget.left <= 0:
            context.notices.append("the input is large, so the next rollout was not tried for every workload")
            return
        yield from _deadlock(context, start, key, budget, failures)


def _starts_before_stopping(context: DiagnosisContext, key: Key) -> bool:
    obj = context.store.get(key)
    if obj and key.kind == "Deployment" and not obj["spec"].get("paused"):
        rollout = deployment.rollout_of(context.store, obj)
        return rollout.rolling and (not rollout.slack()[1] or _holds_a_volume(context, key))
    if Surging(key.kind) in context.store.settings.addons.parts(Surging):
        return bool(dig(obj, "spec", "template"))
    surge = dig(obj, "spec", "updateStrategy", "rollingUpdate", "maxSurge")
    return key.kind == daemon_set.KIND and surge not in (None, 0, "0%")


def _holds_a_volume(context: DiagnosisContext, key: Key) -> bool:
    uses = claims.claims_of(context.store, context.pods_by_workload[key][0])
    return any(use.claim and claims.is_single_node(use.claim) and "ephemeral" not in use.volume for use in uses)


def _strict_about_placement(run: Run) -> Run:
    """Made-up nodes keep a volume's pods together and add zones at will. A real cluster would do neither."""
    if not isinstance(run.cluster.supply, IdealNodes):
        return run
    cluster = run.cluster.fork()
    cluster.supply, cluster.scheduler.chooser = IdealNodes(more_zones=False), Chooser()
    return Run(run.steps, (*run.states[:-1], cluster))


def _deadlock(context: DiagnosisContext, start: Run, key: Key, budget: Budget, failures: Failures) -> Iterator[Cause]:
    version = dig(context.store.get(key), "apiVersion")
    steps = (*start.steps, Step("the next rollout", (stub(key, version, spec=_RESTART),), patch=True))
    for seed in range(SEEDS if _holds_a_volume(context, key) else 1):
        after = DiagnosisContext(budget.replay(start, steps, seed))
        after.deadlocks = context.deadlocks  # No deploy tool waits for this step, and the others are the same.
        if after.cluster.refused == context.cluster.refused and key in after.troubled:
            for cause in failures(after, frozenset([key]))[:1]:
                summary = f"the next rollout of {name(key)} will hang: {cause.headline or cause.summary}"
                yield replace(
                    cause, code="next-rollout-deadlock", severity="warning", summary=summary, run=after.run, root=None
                )
            return


def other_orders(context: DiagnosisContext, failures: Failures, found: list[Cause]) -> list[Cause]:
    """Adds to `found` what fails under other ties or another order of workloads, or notes that it then starts."""
    run = context.run
    cost = cost_of_run(run)
    if not run.steps or cost * ORDERS > _ORDER_BUDGET or not _is_contended(context):
        return found
    others = [DiagnosisContext(run.replay(_shuffled(run.steps, seed), seed)) for seed in range(1, ORDERS)]
    fails = Counter(key for each in (context, *others) for key in each.troubled)
    if context.troubled:
        return [
            _with_odds(cause, ORDERS - fails[cause.workload]) if cause.severity == "error" else cause for cause in found
        ]
    risks = []
    for key in sorted(fails):
        unlucky = next(each for each in others if key in each.troubled)
        for cause in failures(unlucky, frozenset([key]))[:1]:
            summary = f"{name(key)} starts in {ORDERS - fails[key]} of {ORDERS} orders"
            notes = (f"In the others, {cause.summary}.", "Which happens depends on timing and on the scheduler's ties.")
            risks.append(
                replace(
                    cause, code="depends-on-order", severity="warning", summary=summary, notes=notes, run=unlucky.run
                )
            )
    return found + risks


def _with_odds(cause: Cause, starts: int) -> Cause:
    note = f"It starts in {starts} of {ORDERS} orders: timing and the scheduler's ties decide."
    return replace(cause, notes=(*cause.notes, note)) if starts else cause


def _is_contended(context: DiagnosisContext) -> bool:
    """Whether pods get in each other's way at all. If none does, no order can matter."""
    if isinstance(context.cluster.supply, IdealNodes) or not context.cluster.scheduler.nodes().size:
        return False
    pods = [
        pods[-1]
        for key, pods in context.pods_by_workload.items()
        if key in context.applied and key.kind != daemon_set.KIND
    ]
    for pod in pods:
        if any(len(context.store.pods_by_claim[claim]) > 1 for claim in pod.claims()):
            return True
        try:
            rejections = Attempt(context.cluster.scheduler.context(pod)).every_rejection()
        except Unschedulable:
            continue
        if len(context.store.pods) > 1 and any((each.nodes & each.curable).any() for each in rejections):
            return True
    return False


def _shuffled(steps: tuple[Step, ...], seed: int) -> tuple[Step, ...]:
    """A step's workloads race each other. They trade places; what they depend on keeps its own."""
    import random

    dice, shuffled = random.Random(seed), []
    for step in steps:
        racing = [each for each in step.documents if each.obj["kind"] in TEMPLATE_PATHS and each.obj["kind"] != "Pod"]
        names = {(each.obj["kind"], str(dig(each.obj, "metadata", "name"))) for each in racing}
        order = dict(zip(racing, dice.sample(racing, len(racing)), strict=True)) if len(names) == len(racing) else {}
        shuffled.append(replace(step, documents=tuple(order.get(each, each) for each in step.documents)))
    return tuple(shuffled)
