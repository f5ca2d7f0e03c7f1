"""A Workload that Kueue never considers, because its queue is missing, stopped or closed to its namespace."""

from collections.abc import Callable, Iterator

from podpath.addons.kueue import names
from podpath.addons.kueue.explain.applicant import Applicant
from podpath.addons.kueue.integrations.groups import GroupIncomplete
from podpath.addons.kueue.names import KUEUE_GROUP
from podpath.diagnose.cause import Cause, Harm, Remedy, name
from podpath.diagnose.written import Written, stub
from podpath.engine.state.reason import Reason
from podpath.engine.state.removal import is_deleting
from podpath.kube.objects import NAMESPACE_NAME_LABEL, FieldPath, Key, dig
from podpath.words import is_slip, some_of

_API = f"{KUEUE_GROUP}/v1beta2"
_SILENT = "Kueue makes no Workload for it, so no queue shows it."


def _instead(applicant: Applicant, missing: Key, written: Written | None, path: FieldPath) -> Iterator[Remedy]:
    """Remedies that name another object of the same kind. A likely misspelling comes first."""
    others = applicant.context.names(missing.kind, missing.namespace)
    for other in sorted(others, key=lambda each: not is_slip(missing.name, each))[:2] if written else ():
        assert written is not None
        cost, harm = (None, Harm.NONE) if is_slip(missing.name, other) else ("other terms apply", Harm.SEVERE)
        yield Remedy(f"use {missing.bare_kind} {other}", cost, harm, (written.edit(path, other),))


def _local_queue(applicant: Applicant, reason: Reason) -> Cause:
    context, key = applicant.context, reason.objects[0]
    namesakes = [each for each in context.store.all(key.kind) if each.name == key.name]
    remedies = list(_instead(applicant, key, *applicant.label_place(names.QUEUE_NAME)))
    targets = [dig(context.store.get(each), "spec", "clusterQueue") for each in namesakes]
    for target in (targets or context.names(names.CLUSTER_QUEUE))[:2]:
        summary, added = f"create {name(key)} for ClusterQueue {target}", stub(key, _API, spec={"clusterQueue": target})
        remedies.append(Remedy(summary, "the namespace draws on that quota", Harm.CLUSTER, added=(added,)))
    notes = [f"A LocalQueue serves only its own namespace; there is {name(each)}." for each in namesakes[:1]]
    marks = (applicant.label_mark(names.QUEUE_NAME, "its namespace has no such LocalQueue"),)
    trouble = f"can never be admitted: {name(key)} does not exist"
    return applicant.cause("queue-missing", trouble, marks, tuple(notes), tuple(remedies), root=key)


def _part(applicant: Applicant, reason: Reason) -> Cause:
    key, named_by = reason.objects
    remedies = list(_instead(applicant, key, applicant.context.written(named_by), reason.path))
    if key.kind == names.FLAVOR:
        cost = "the flavor stands for any node"
        remedies.append(Remedy(f"create {name(key)}", cost, Harm.CLUSTER, added=(stub(key, _API),)))
    notes = ("One missing part makes a ClusterQueue inactive, even for Workloads that would not use it.",)
    marks = (
        applicant.label_mark(names.QUEUE_NAME, ""),
        *applicant.context.marks(named_by, reason.path, "there is none"),
    )
    trouble = f"can never be admitted: {name(named_by)} names {name(key)}, which does not exist"
    return applicant.cause(
        "queue-missing", trouble, marks, notes * (key.kind != names.CLUSTER_QUEUE), tuple(remedies), root=key
    )


def _priority_class(applicant: Applicant, reason: Reason) -> Cause:
    key = reason.objects[0]
    own = applicant.template(), ("spec", "priorityClassName")
    written, path = applicant.label_place(names.PRIORITY_CLASS) if key.kind == names.WORKLOAD_PRIORITY else own
    removal = Remedy("name no class", "it gets the default priority", Harm.MODERATE, (written.edit(path, None),))
    marks, remedies = (
        (written.mark(path, "there is no such class"),),
        (*_instead(applicant, key, written, path), removal),
    )
    trouble = f"can never be admitted: {name(key)} does not exist"
    return applicant.cause("queue-missing", trouble, marks, (_SILENT,), remedies, root=key)


def _inactive(applicant: Applicant, reason: Reason) -> Cause:
    key = reason.objects[0]
    what = (
        "is part of a cycle of cohorts"
        if key.kind == names.COHORT
        else "has not been reported active by its controller"
    )
    holder = reason.objects[-1]
    marks = (applicant.label_mark(names.QUEUE_NAME, ""), *applicant.context.marks(holder, reason.path, f"this {what}"))
    return applicant.cause("queue-inactive", f"can never be admitted: {name(key)} {what}", marks, root=key)


def _stopped(applicant: Applicant, reason: Reason) -> Cause:
    key = reason.objects[0]
    if is_deleting(applicant.context.store.get(key) or {}):
        return applicant.cause("queue-inactive", f"can never be admitted: {name(key)} is being deleted", root=key)
    marks = (applicant.label_mark(names.QUEUE_NAME, ""), *applicant.context.marks(key, reason.path, "this stops it"))
    remedies = applicant.change(key, reason.path, "None", f"resume {name(key)}", "all that waits there may start")
    trouble = f"waits because {name(key)} is stopped"
    return applicant.cause("queue-stopped", trouble, marks, (), remedies, severity="warning", root=key)


def not_selected(applicant: Applicant, reason: Reason) -> Cause:
    (queue, namespace), context = reason.objects, applicant.context
    selector = dig(context.store.get(queue), *reason.path)
    label = "with no namespaceSelector it serves no namespace" if selector is None else "the namespace does not match"
    remedies: tuple[Remedy, ...] = ()
    if selector is None:
        only, summary = {"matchLabels": {NAMESPACE_NAME_LABEL: namespace.name}}, f"open {name(queue)} to"
        remedies += applicant.change(queue, reason.path, {}, f"{summary} every namespace", "anyone may use its quota")
        remedies += applicant.change(queue, reason.path, only, f"{summary} {namespace.name}", "only that one may")
    elif (labels := selector.get("matchLabels")) and (written := context.written(namespace)):
        edits = tuple(written.edit(("metadata", "labels", each), value) for each, value in labels.items())
        summary = f"label the namespace {', '.join(f'{each}={value}' for each, value in labels.items())}"
        remedies += (Remedy(summary, "the namespace draws on that quota", Harm.CLUSTER, edits),)
    marks = (applicant.label_mark(names.QUEUE_NAME, ""), *context.marks(queue, reason.path, label))
    trouble = f"can never be admitted: {name(queue)} does not serve namespace {namespace.name}"
    return applicant.cause("queue-namespace", trouble, marks, (), remedies)


def _unanswered(applicant: Applicant, reason: Reason) -> Cause:
    marks = tuple(
        m for key in reason.objects for m in applicant.context.marks(key, ("spec", "controllerName"), "this decides")
    )
    trouble = f"has its quota, and waits for {some_of([name(each) for each in reason.objects])}"
    notes = ("What that controller answers is outside the model. Until it does, nobody else can use the quota.",)
    marks = (applicant.label_mark(names.QUEUE_NAME, ""), *marks)
    return applicant.cause("admission-check", trouble, marks, notes, severity="unknown", root=reason.objects[0])


def _incomplete(applicant: Applicant, reason: Reason) -> Cause:
    context, present, total = (
        applicant.context,
        reason.narrowed(GroupIncomplete).present,
        reason.narrowed(GroupIncomplete).total,
    )
    templates = [context.template_of(context.store.pods[key]) for key in reason.objects]
    edits = tuple(each.edit(reason.path, str(present)) for each in templates)
    remedy = Remedy(f"make it a group of {present}", "the rest are not waited for", Harm.MODERATE, edits)
    marks = (templates[0].mark(reason.path, f"only {present} of these exist"),)
    trouble = f"waits for the rest of its pod group: {present} of {total} pods exist"
    certain = context.store.settings.knowledge.complete
    return applicant.cause(
        "pod-group", trouble, marks, (_SILENT,), (remedy,), severity="error" if certain else "warning"
    )


def _divided(applicant: Applicant, reason: Reason) -> Cause:
    templates = [applicant.context.template_of(applicant.context.store.pods[key]) for key in reason.objects]
    marks = tuple(each.mark(reason.path, "the members disagree here") for each in templates)
    return applicant.cause("pod-group", f"can never be admitted: {reason.message}", marks, (_SILENT,))


CAUSES: dict[str, Callable[[Applicant, Reason], Cause]] = {
    "local-queue-missing": _local_queue,
    "cluster-queue-missing": _part,
    "queue-part-missing": _part,
    "queue-priority-missing": _priority_class,
    "check-inactive": _inactive,
    "cohort-cycle": _inactive,
    "queue-stopped": _stopped,
    "check-unanswered": _unanswered,
    "pod-group-incomplete": _incomplete,
    "pod-group-divided": _divided,
}
