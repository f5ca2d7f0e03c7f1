"""A Workload that its ClusterQueue would not admit even if it were empty."""

from collections.abc import Iterator

from msgspec import structs

from podpath.addons.kueue import names
from podpath.addons.kueue.demand import BadAmount, InvalidResources
from podpath.addons.kueue.explain import quotas, setup
from podpath.addons.kueue.explain.applicant import Applicant
from podpath.addons.kueue.flavors import FlavorTainted, NotCovered, Shortfall
from podpath.addons.kueue.objects import ClusterQueue, flavor_named, shown
from podpath.addons.kueue.quota import Account
from podpath.addons.kueue.topology import NoRoomInTopology
from podpath.addons.kueue.workload import PodSetReason
from podpath.diagnose import amounts
from podpath.diagnose.cause import Cause, Harm, Mark, Remedy, name
from podpath.engine.state.reason import Reason
from podpath.kube.objects import FieldPath, dig

_NEVER = "can never be admitted"
_BOUNDS = {"max": "above the LimitRange's max", "min": "below the LimitRange's min", None: "above its limit"}


def explain(applicant: Applicant, queue: ClusterQueue, account: Account, obstacles: tuple[Reason, ...]) -> Cause:
    last = obstacles[-1]
    if shortfalls := quotas.nearest_flavor(obstacles):
        return _too_large(applicant, account, list(map(applicant.in_full, shortfalls)), obstacles)
    if last.code == "namespace-not-selected":
        return setup.not_selected(applicant, last)
    if isinstance(last, InvalidResources):
        return _invalid(applicant, last)
    if isinstance(last, NotCovered):
        return _not_covered(applicant, queue, last)
    if isinstance(last, NoRoomInTopology):
        return no_room_in_topology(applicant, last)
    marks = tuple(mark for each in obstacles[:3] for mark in _mismatch_marks(applicant, each))
    remedies = tuple(remedy for each in obstacles for remedy in _suit_flavor(applicant, each))
    return applicant.cause("queue-no-flavor", f"{_NEVER}: no flavor of {name(queue.key)} suits it", marks, (), remedies)


def no_room_in_topology(applicant: Applicant, reason: NoRoomInTopology) -> Cause:
    index, fits, wanted, level = reason.pod_set, reason.fits, reason.wanted, reason.level
    written, required = applicant.template(index), ("metadata", "annotations", names.REQUIRED_LEVEL)
    remedies, where = list(applicant.fewer_pods(index, fits)), f"the nodes of flavor {reason.objects[0].name} have"
    marks = applicant.context.marks(reason.objects[0], ("spec", "topologyName"), "this makes Kueue look at the nodes")
    if written.get(*required):
        where, marks = f"the roomiest {level} has", (written.mark(required, "all pods must share one"), *marks)
        edits = written.edit((*required[:-1], names.PREFERRED_LEVEL), level), written.edit(required, None)
        edits = edits[0], edits[1]._replace(path=written.place(required))
        remedies.append(Remedy("make the level preferred", "pods may be further apart", Harm.MODERATE, edits))
    notes = tuple(f"Nodes ruled out by {why}: {count}." for why, count in sorted(reason.excluded.items()))
    trouble = f"cannot be admitted: {where} room for {fits} of its {wanted} pods"
    return applicant.cause("queue-topology", trouble, marks, notes, tuple(remedies))


def _too_large(applicant: Applicant, account: Account, shortfalls: list[Shortfall], every: tuple[Reason, ...]) -> Cause:
    """The remedies size the Workload for the quota that is free now, so that it is admitted and does not wait."""
    context, queue, first = applicant.context, account.pool, shortfalls[0]
    now = [structs.replace(each, room=account.available(each.slot)) for each in shortfalls]
    slot, others = first.slot, [each for each in every if not isinstance(each, Shortfall)]
    trouble = (
        f"{_NEVER}: it asks for {amounts.of(slot.resource, first.wanted)}, and {name(queue.key)} can have at most "
        f"{amounts.shown(slot.resource, first.room)} in flavor {slot.flavor}"
    )
    marks = (*applicant.request_marks(first.pod_set, slot.resource), *quotas.quota_marks(context, queue, slot))
    notes = ["That is with all that it could borrow in its cohort."] * (queue.parent is not None)
    notes += ["A set of pods is never split over flavors."] * (len({each.objects for each in every}) > 1)
    notes += [f"Also ruled out: {each.message}." for each in others[:3]]
    remedies = (
        *applicant.ask_for_less(now),
        *(remedy for each in others for remedy in _suit_flavor(applicant, each)),
        *quotas.more_quota(context, queue, now),
    )
    return applicant.cause("queue-too-small", trouble, marks, tuple(notes), remedies)


def _not_covered(applicant: Applicant, queue: ClusterQueue, reason: NotCovered) -> Cause:
    index, resource = reason.pod_set, reason.resource
    group: FieldPath = ("spec", "resourceGroups", 0)
    marks = applicant.request_marks(index, resource)
    marks += applicant.context.marks(queue.key, (*group, "coveredResources"), f"{resource} is not here")
    remedies = []
    if queue.groups and (written := applicant.context.written(queue.key)):
        sets = enumerate(applicant.submission.pod_sets)
        total = sum(each.count * applicant.requests(i).get(resource, 0) for i, each in sets)
        entry = {"name": resource, "nominalQuota": shown(resource, total)}
        edits = [written.append((*group, "coveredResources"), resource)]
        edits += [
            written.append((*group, "flavors", f, "resources"), entry) for f in range(len(queue.groups[0].flavors))
        ]
        summary = f"give {name(queue.key)} a quota of {amounts.of(resource, total)}"
        remedies.append(Remedy(summary, "every Workload there is then counted for it", Harm.CLUSTER, tuple(edits)))
    trouble = f"{_NEVER}: it asks for {resource}, for which {name(queue.key)} has no quota"
    notes = ("A ClusterQueue must cover every resource that a pod requests.",)
    return applicant.cause("queue-too-small", trouble, marks, notes, tuple(remedies))


def _invalid(applicant: Applicant, reason: InvalidResources) -> Cause:
    error = reason.errors[0].narrowed(BadAmount)
    written, resource = applicant.template(error.pod_set), error.resources[0]
    marks: tuple[Mark, ...] = (written.mark((*error.path, "resources"), error.detail),)
    remedies = []
    for key in reason.objects:
        for index, item in enumerate(dig(applicant.context.store.get(key), "spec", "limits") or ()):
            for field in ("max", "min"):
                if error.bound == field and (bound := dig(item, field, resource)):
                    marks += applicant.context.marks(key, ("spec", "limits", index, field, resource), "the bound")
                    paths = [(*error.path, "resources", side, resource) for side in ("requests", "limits")]
                    edits = tuple(written.edit(path, bound) for path in paths if written.get(*path) is not None)
                    cost = f"the container gets {bound} of {amounts.noun(resource)}"
                    remedies.append(Remedy(f"set its {amounts.noun(resource)} to {bound}", cost, Harm.MODERATE, edits))
    trouble = f"{_NEVER}: its {amounts.noun(resource)} request is {_BOUNDS[error.bound]}"
    return applicant.cause("queue-invalid-resources", trouble, marks, (), tuple(remedies))


def _own_side(applicant: Applicant, reason: Reason) -> FieldPath:
    """The field of the pod that a flavor disagrees with."""
    pod_set = applicant.submission.pod_sets[reason.narrowed(PodSetReason).pod_set]
    if isinstance(reason, FlavorTainted):
        return "spec", "tolerations"
    if reason.code != "flavor-affinity":
        asked = (each for each in names.TOPOLOGY_ANNOTATIONS if each in pod_set.annotations)
        return "metadata", "annotations", next(asked, names.UNCONSTRAINED)
    labels, own = (
        flavor_named(applicant.context.store, reason.objects[0].name).labels,
        pod_set.spec.get("nodeSelector", {}),
    )
    differing = (("spec", "nodeSelector", key) for key, value in labels.items() if own.get(key, value) != value)
    return next(differing, ("spec", "affinity", "nodeAffinity"))


def _mismatch_marks(applicant: Applicant, reason: Reason) -> tuple[Mark, ...]:
    field = {"flavor-taint": "nodeTaints", "flavor-affinity": "nodeLabels"}.get(reason.code, "topologyName")
    own = applicant.template(reason.narrowed(PodSetReason).pod_set).mark(
        _own_side(applicant, reason), "this rules flavors out"
    )
    return own, *applicant.context.marks(reason.objects[0], ("spec", field), reason.message)


def _suit_flavor(applicant: Applicant, reason: Reason) -> Iterator[Remedy]:
    if reason.code == "flavor-not-held":
        return
    written, path = applicant.template(reason.narrowed(PodSetReason).pod_set), _own_side(applicant, reason)
    flavor = flavor_named(applicant.context.store, reason.objects[0].name)
    cost = f"it runs on the nodes of flavor {flavor.key.name}"
    if isinstance(reason, FlavorTainted):
        taint = reason.taint
        toleration = {"key": taint.key, "operator": "Exists", "effect": taint.effect}
        yield Remedy(f"tolerate {taint}", cost, Harm.MODERATE, (written.append(path, toleration),))
    elif path[1] == "nodeSelector":
        value = flavor.labels[str(path[-1])]
        yield Remedy(f"select {path[-1]}={value}", cost, Harm.MODERATE, (written.edit(path, value),))
    elif written.get(*path) is not None:
        yield Remedy(f"remove {path[-1]}", cost, Harm.DROPS_RULE, (written.edit(path, None),))
    elif path[0] == "metadata":
        yield Remedy(f"annotate its pods {path[-1]}=true", cost, Harm.SLIGHT, (written.edit(path, "true"),))
