"""The order in which objects are applied: by kind and, under a deploy tool, by its hooks, phases and waves."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from msgspec import structs

from podpath.engine.state.scenario import Deploy, Step
from podpath.kube.document import Document
from podpath.kube.kinds import is_namespaced
from podpath.kube.objects import Key, dig, group_of, kind_of
from podpath.sources import hooks
from podpath.sources.cluster import profiles

_HELM_BASICS = (
    *("PriorityClass", "Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy"),
    *("PodDisruptionBudget", "ServiceAccount", "Secret", "ConfigMap", "StorageClass", "PersistentVolume"),
    *("PersistentVolumeClaim", "CustomResourceDefinition"),
)
_HELM_REST = (
    *("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Service", "DaemonSet", "Pod"),
    *("ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job", "CronJob"),
    *("IngressClass", "Ingress", "APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
)
_CLUSTER = (
    *("KubeSchedulerConfiguration", "Node", "CSIDriver", "CSINode", "RuntimeClass", "VolumeAttributesClass"),
    *("DeviceClass", "ResourceSlice"),
)
_BEFORE_WORKLOADS = (
    *("CSIStorageCapacity", "ResourceClaimTemplate", "ResourceClaim"),
    *("Topology", "ResourceFlavor", "AdmissionCheck", "WorkloadPriorityClass", "Cohort", "ClusterQueue", "LocalQueue"),
)
_POLICIES = (
    *("MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"),
    *("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"),
)
_DEFINITION = "CustomResourceDefinition"
_PHASES = ("PreSync", "Sync", "PostSync")


class _Task(NamedTuple):
    phase: str
    wave: int
    document: Document


def steps_of(deploy: Deploy, documents: Sequence[Document] | None = None) -> list[Step]:
    """What the tool does, in turn. `documents` take the place of the deploy's own, as when a fix changes them."""
    order = {"helm": _helm, "argo": _argo, "flux": _flux}[deploy.tool]
    steps = order(deploy, [_placed(each, deploy) for each in (deploy.documents if documents is None else documents)])
    return [replace(step, deploy=deploy) for step in steps if step.documents]


def reordered(steps: Sequence[Step], deploy: Deploy, documents: Sequence[Document]) -> tuple[Step, ...]:
    """The steps, with those of one deploy made anew from these documents."""
    own = [at for at, step in enumerate(steps) if step.deploy is deploy]
    if not own:
        return tuple(steps)
    made = (replace(step, path=steps[own[0]].path) for step in steps_of(deploy, documents))
    return (*steps[: own[0]], *made, *(step for step in steps[own[0] :] if step.deploy is not deploy))


def uninstall_steps(deploy: Deploy) -> list[Step]:
    """What `helm uninstall` does."""
    documents = in_helm_order([_placed(each, deploy) for each in deploy.documents if each not in deploy.crds])
    objects = tuple(each for each in documents if not hooks.events(each))
    steps = (
        *_helm_hooks(deploy, "pre-delete", documents),
        _pruning(structs.replace(deploy, installed=objects), ()),
        *_helm_hooks(deploy, "post-delete", documents),
    )
    later = structs.replace(deploy)
    return [replace(step, deploy=later) for step in steps if step.documents]


def applied_by(steps: Iterable[Step], deploy: Deploy) -> list[Document]:
    own = (step for step in steps if step.deploy is deploy and not step.delete)
    return list(dict.fromkeys(each for step in own for each in step.documents if each.obj["kind"] != _CLUSTER[0]))


def identity(document: Document, namespace: str) -> Key:
    """The same for an object as written and as stored, whether or not its kind has a namespace."""
    own_namespace, name = (dig(document.obj, "metadata", field) for field in ("namespace", "name"))
    return Key(kind_of(document.obj), str(own_namespace or namespace), str(name))


def in_helm_order(documents: Sequence[Document]) -> tuple[Document, ...]:
    return _sorted(documents, _HELM_BASICS + _HELM_REST)


def in_install_order(documents: Sequence[Document]) -> tuple[Document, ...]:
    """Helm's order, but what sets a cluster up, which Helm would leave for last, comes ahead of the workloads."""
    params = [str(dig(each.obj, "spec", "paramKind", "kind")) for each in documents if each.obj["kind"] in _POLICIES]
    custom_params = [kind for kind in params if kind not in _HELM_REST]
    return _sorted(documents, (*_CLUSTER, *_HELM_BASICS, *_BEFORE_WORKLOADS, *custom_params, *_POLICIES, *_HELM_REST))


def _sorted(documents: Sequence[Document], kinds: Sequence[str]) -> tuple[Document, ...]:
    ranks = {kind: rank for rank, kind in enumerate(dict.fromkeys(kinds))}
    return tuple(sorted(documents, key=lambda each: (ranks.get(each.obj["kind"], len(ranks)), each.obj["kind"])))


def _placed(document: Document, deploy: Deploy) -> Document:
    obj = document.obj
    if deploy.inferred or not deploy.namespace or not isinstance(obj.get("metadata"), dict):
        return document
    if obj["metadata"].get("namespace") or is_namespaced(obj["apiVersion"], obj["kind"]) is False:
        return document
    return document.edited(("metadata", "namespace"), deploy.namespace)


def _configured(documents: Iterable[Document]) -> tuple[Document, ...]:
    return tuple(profiles.with_configurations(tuple(documents)))


def _pruning(deploy: Deploy, kept: Iterable[Document]) -> Step:
    names = {identity(each, deploy.namespace) for each in kept}
    dropped = (
        each
        for each in reversed(in_helm_order(deploy.installed))
        if identity(each, deploy.namespace) not in names and not hooks.is_kept(each, deploy.tool)
    )
    return Step(f"{deploy.label or deploy.name} (no longer rendered)", tuple(dropped), delete=True, missing_ok=True)


def _with_pruning(step: Step, pruning: Step) -> Iterator[Step]:
    """Helm and Flux delete right after they apply, so a Secret or a ConfigMap is gone before a new pod reads it."""
    read = tuple(each for each in pruning.documents if each.obj["kind"] in ("Secret", "ConfigMap"))
    yield replace(pruning, documents=read)
    yield step
    yield replace(pruning, documents=tuple(each for each in pruning.documents if each not in read))


def _flux(deploy: Deploy, documents: Sequence[Document]) -> Iterator[Step]:
    applied = [each for each in documents if not hooks.is_left_alone(each)]
    objects, pruning = _configured(in_install_order(applied)), _pruning(deploy, documents)
    yield from _with_pruning(
        Step(deploy.label or deploy.name, objects, method=deploy.method, wait=deploy.wait), pruning
    )


def _helm(deploy: Deploy, documents: Sequence[Document]) -> Iterator[Step]:
    name, action = deploy.label or deploy.name, "upgrade" if deploy.upgrade else "install"
    names = {identity(each, deploy.namespace) for each in deploy.crds}
    crds = [each for each in documents if identity(each, deploy.namespace) in names]
    rest = in_helm_order([each for each in documents if identity(each, deploy.namespace) not in names])
    objects = [hooks.owned(each, deploy) for each in rest if not hooks.annotation(each, hooks.HELM_HOOK)]
    yield Step(f"{name} (CRDs)", tuple(crds), method=deploy.method, phase="crds")
    yield from _helm_hooks(deploy, f"pre-{action}", rest)
    pruning = _pruning(deploy, [*objects, *crds])
    yield from _with_pruning(Step(name, _configured(objects), method=deploy.method, wait=deploy.wait), pruning)
    yield from _helm_hooks(deploy, f"post-{action}", rest)


def _helm_hooks(deploy: Deploy, event: str, documents: Sequence[Document]) -> Iterator[Step]:
    name = f"{deploy.label or deploy.name} ({event} hooks)"
    due = [each for each in documents if event in hooks.events(each)]
    due.sort(key=lambda each: (hooks.weight(each), _name(each)))
    batch: list[Document] = []
    for hook in due:
        batch.append(hook)
        if hook.obj["kind"] in hooks.RUN or hook is due[-1]:
            yield _clearing(name, event, deploy, batch, hooks.BEFORE_CREATION)
            step = Step(name, tuple(batch), run_to_completion=True, method=deploy.method)
            yield replace(step, phase=event, wave=hooks.weight(hook))
            batch = []
    yield _clearing(name, event, deploy, due[::-1], hooks.SUCCEEDED)


def _clearing(name: str, phase: str, deploy: Deploy, due: Iterable[Document], policy: str) -> Step:
    spared = _DEFINITION if deploy.tool == "helm" else None
    found = tuple(
        each
        for each in due
        if policy in hooks.policies(each, deploy.tool) and each.obj["kind"] != spared and _name(each)
    )
    return Step(name, found, delete=True, missing_ok=True, after_success=policy == hooks.SUCCEEDED, phase=phase)


def _argo(deploy: Deploy, documents: Sequence[Document]) -> Iterator[Step]:
    """Hooks that succeeded are deleted when the whole sync has, and not after their own phase."""
    label = deploy.label or deploy.name
    ordered = in_install_order(sorted(documents, key=_name))
    tasks = [
        _Task(phase, hooks.wave(each), each) for each in ordered for phase in hooks.phases(each) if phase in _PHASES
    ]
    tasks = _with_holders_first(sorted(tasks, key=_turn), deploy.namespace)
    for (phase, wave), group in groupby(tasks, lambda task: task[:2]):
        batch = [task.document for task in group]
        name = label if (phase, wave) == ("Sync", 0) else f"{label} ({phase}, wave {wave})"
        due = [each for each in batch if hooks.is_argo_hook(each)]
        clearing = _clearing(name, phase, deploy, due, hooks.BEFORE_CREATION)
        forced = (each for each in batch if hooks.is_forced(each) and _name(each) and each not in clearing.documents)
        yield replace(clearing, documents=(*clearing.documents, *forced))
        runs = any(each.obj["kind"] in hooks.RUN for each in due)
        step = Step(name, _configured(batch), run_to_completion=runs, method=deploy.method, wait=True)
        yield replace(step, phase=phase, wave=wave)
    yield _pruning(deploy, documents)
    ran = dict.fromkeys(task.document for task in reversed(tasks) if hooks.is_argo_hook(task.document))
    yield _clearing(f"{label} (hooks)", "Sync", deploy, ran, hooks.SUCCEEDED)


def _turn(task: _Task) -> tuple[int, int]:
    return _PHASES.index(task.phase), task.wave


def _with_holders_first(tasks: list[_Task], namespace: str) -> list[_Task]:
    """Argo CD moves a Namespace or a CRD up to the first wave that has an object in it, or of it."""
    first: dict[tuple[object, ...], _Task] = {}
    early, others = [], []
    for task in tasks:
        obj = task.document.obj
        holds: tuple[object, ...] = ()
        if obj["kind"] == "Namespace":
            holds = (_name(task.document),)
        elif obj["kind"] == _DEFINITION:
            holds = str(dig(obj, "spec", "group")), str(dig(obj, "spec", "names", "kind"))
        else:
            first.setdefault((identity(task.document, namespace).namespace,), task)
            first.setdefault((group_of(obj["apiVersion"]), obj["kind"]), task)
        if user := first.get(holds):
            early.append(user._replace(document=task.document))
        else:
            others.append(task)
    return sorted(early + others, key=_turn)


def _name(document: Document) -> str:
    return str(dig(document.obj, "metadata", "name") or "")
