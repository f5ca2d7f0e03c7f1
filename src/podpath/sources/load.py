"""Turns everything that the user named into the engine's input."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import structs

from podpath.engine.state.addons import Addons
from podpath.engine.state.scenario import Knowledge, Scenario, Settings, Step
from podpath.errors import InputError
from podpath.kube.document import Document
from podpath.kube.objects import Key, dig
from podpath.kube.version import DEFAULT_VERSION
from podpath.sources import workspace
from podpath.sources.cluster import nodes, profiles
from podpath.sources.cluster.state import Progress, State, no_progress
from podpath.sources.inputs import NAMESPACE, Inputs
from podpath.sources.paths import Paths
from podpath.sources.text.decoding import os_error
from podpath.sources.versions import cluster_version, declaring_features, final_version, known_version

if TYPE_CHECKING:
    from podpath.sources.registries.asking import Registries

_KEPT_STATES = 4


class Loaded(NamedTuple):
    scenario: Scenario
    notices: tuple[str, ...] = ()


class _Kept(NamedTuple):
    state: State
    is_live: bool
    namespaces: set[str]
    stamps: Hashable


class States:
    """Keeps the clusters that were last read, as each target of a repository may have its own."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, _Kept] = {}
        self._registries: Registries | None = None

    def registries(self) -> "Registries":
        """All targets share what registries have said."""
        from podpath.sources.registries.asking import Registries

        if self._registries is None or not self._registries.is_fresh:
            self._registries = Registries()
        return self._registries

    def read(
        self, inputs: Inputs, addons: Addons, manifests: Iterable[Document], progress: Progress, events: bool
    ) -> State:
        """A live read also brings the parameters of the input's policies and, if it is restricted, its namespaces."""
        is_live = inputs.context is not None
        documents = list(manifests) if is_live else []
        namespaces = {str(dig(each.obj, "metadata", "namespace") or inputs.namespace) for each in documents}
        params = None
        if documents:
            from podpath.sources.cluster.catalog import Params

            params = repr(vars(Params(each.obj for each in documents)))
        asked = (tuple(map(workspace.real, inputs.cluster)), inputs.context, params, events and is_live)
        kept, stamps = self._kept.get(asked), tuple(map(_stamp, inputs.cluster))
        if kept is None or kept.stamps != stamps or (kept.state.notices and namespaces != kept.namespaces):
            kept = _Kept(read_state(inputs, addons, documents, progress, events=events), is_live, namespaces, stamps)
        others = [each for each in self._kept.items() if each[0] != asked]
        self._kept = dict([(asked, kept), *others][:_KEPT_STATES])
        return structs.replace(kept.state, notices=list(kept.state.notices))

    def forget_live(self) -> None:
        self._kept = {asked: each for asked, each in self._kept.items() if not each.is_live}


def _stamp(name: str) -> Hashable:
    """What differs once a dump has been written again. A pipe, which can be read only once, has none."""
    if (unsaved := workspace.unsaved(name)) is not None:
        return unsaved
    path = Path(name)
    try:
        files = workspace.files_in(path) if path.is_dir() else [path] * path.is_file()
        return tuple((each, each.stat().st_mtime_ns, each.stat().st_size) for each in files)
    except OSError:  # The reader names the cause.
        return None


def load(
    inputs: Inputs,
    addons: Addons,
    progress: Progress = no_progress,
    *,
    events: bool = False,
    states: States | None = None,
) -> Loaded:
    """`events` also reads a live cluster's warnings, which only say what has already gone wrong."""
    inputs.validate()
    try:
        return _load(_with_namespace(inputs), addons.declaring(inputs.operators), progress, events, states or States())
    except OSError as error:
        raise os_error(error, str(error.filename or "")) from None


def read_state(
    inputs: Inputs,
    addons: Addons,
    manifests: Iterable[Document] = (),
    progress: Progress = no_progress,
    *,
    events: bool = False,
) -> State:
    """What `--cluster` or `--context` gives. Their readers are imported only here, as most checks need neither."""
    if inputs.cluster:
        from podpath.sources.cluster.dump import read_dumps

        return read_dumps(inputs.cluster, progress)
    if inputs.context is None:
        return State()
    from podpath.sources.cluster.live import read_live

    objects = [each.obj for each in manifests]
    named = {str(dig(each, "metadata", "namespace") or "") for each in objects} | {_with_namespace(inputs).namespace}
    namespaces = [name for name in named if name and re.fullmatch(NAMESPACE, name)]
    return read_live(addons.kinds, inputs.context, namespaces, objects, progress, events=events)


def _with_namespace(inputs: Inputs) -> Inputs:
    """With no -n, a live cluster's default is the context's own, as it is for kubectl."""
    if inputs.namespace or inputs.context is None:
        return inputs
    from podpath.sources.cluster.kubectl import Kubectl

    name, namespace = Kubectl(inputs.context).context()
    return replace(inputs, context=inputs.context or name, namespace=namespace)


def _load(inputs: Inputs, addons: Addons, progress: Progress, events: bool, states: States) -> Loaded:
    notices: list[str] = []
    asked = None if inputs.kube_version is None else known_version(inputs.kube_version, "--kube-version", notices)
    empty_nodes = nodes.node_documents(inputs.nodes) if inputs.nodes else ()
    paths = Paths(inputs)
    state = states.read(inputs, addons, paths.preview(), progress, events)
    given = asked or cluster_version(state)
    steps = paths.steps(state, given or DEFAULT_VERSION)
    applied = [each for step in steps if not step.delete for each in step.documents]
    version = final_version(given, inputs, state.documents, applied, notices)
    pools = [Step(nodes.OPTION, declaring_features(empty_nodes, version))] if empty_nodes else []
    unsure = _made_by_hooks(steps) | (paths.deployment.unsure if paths.deployment else frozenset())
    settings = Settings(
        knowledge=Knowledge(inputs.complete, frozenset(state.listed), unsure),
        version=version,
        namespace=inputs.namespace or "default",
        user=inputs.acting_user(),
        addons=addons,
        assume_webhooks_allow=inputs.assume_webhooks_allow,
        trusted_webhooks=inputs.trust_webhooks,
        inert=frozenset(inputs.inert),
    )
    if state.lacks_pods and not settings.knowledge.covers(Key("Pod", "", "")):
        settings = replace(settings, knowledge=replace(settings.knowledge, lacks_pods=True))
    if inputs.ask_cluster:
        from podpath.sources.cluster.asking import ask_cluster

        settings = replace(settings, ask_cluster=ask_cluster(inputs.context or "", state.documents))
    if inputs.check_images:
        registries = states.registries()
        registries.expect(applied)
        settings = replace(settings, ask_registries=registries.ask)
    if inputs.pools:
        from podpath.sources.cluster.pools import read_pools

        documents = (
            *state.documents,
            *(each for step in (*pools, *steps) if not step.delete for each in step.documents),
        )
        described, instance_types = read_pools(inputs.pools, documents, notices)
        settings = replace(settings, pools=described, instance_types=instance_types)
    if inputs.paths and not any(step.documents for step in steps):
        raise InputError("; ".join(["there are no Kubernetes objects to check", *paths.notices]))
    existing = _restored(state, steps, settings.namespace) if state.documents and steps else state.documents
    scenario = Scenario((*pools, *steps), tuple(profiles.with_configurations(existing)), settings)
    return Loaded(scenario, (*notices, *state.notices, *paths.notices))


def _made_by_hooks(steps: list[Step]) -> frozenset[Key]:
    if not any(step.run_to_completion for step in steps):
        return frozenset()
    from podpath.sources.helm.made import maybe_made_by_hooks

    return frozenset(maybe_made_by_hooks(steps))


def _restored(state: State, steps: list[Step], namespace: str) -> list[Document]:
    from podpath.sources.cluster import catalog, withheld

    applied = [each for step in steps if not step.delete for each in step.documents]
    documents, assumed = withheld.restored(state.documents, applied, namespace)
    if assumed:
        state.notices.append(
            "a snapshot holds no env values or arguments, so they are taken to be unchanged; "
            "a rollout that only they would cause is not checked"
        )
    params = catalog.Params(each.obj for each in (*documents, *applied))
    for document in documents if params.kinds else ():
        if withheld.lacks_data(document.obj) and params.include(document.obj):
            name = f"{document.obj['kind']} {dig(document.obj, 'metadata', 'name')}"
            state.notices.append(f"a policy reads {name}, whose values the snapshot lacks; give it as a PATH too")
    return documents
