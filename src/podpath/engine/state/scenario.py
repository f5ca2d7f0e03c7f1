"""The engine's whole input: what exists, what is applied, and how much of the cluster that is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from podpath.engine.state.addons import Addons
from podpath.engine.state.images import AskRegistries
from podpath.engine.state.pools import Pool
from podpath.kube.document import Document
from podpath.kube.kinds import Resource
from podpath.kube.objects import Key, Obj
from podpath.kube.version import DEFAULT_VERSION, KubeVersion

Outage = Literal["drain", "upgrade", "loss"]
Tool = Literal["helm", "argo", "flux"]
Method = Literal["client", "server", "helm3", "helm4"]
"""How objects are sent: by `kubectl apply`, by server-side apply, or as that version of Helm does."""


class User(NamedTuple):
    name: str
    groups: tuple[str, ...]


ADMIN = User("admin", ("system:masters", "system:authenticated"))


@dataclass(frozen=True)
class Knowledge:
    """Where an object that was not given is known not to exist. Anywhere else it is unknown."""

    complete: bool = False
    listed: frozenset[tuple[str, str]] = frozenset()
    """Kinds that were read in full, each with a namespace, or with "" for the whole cluster."""
    unsure: frozenset[Key] = frozenset()
    """Exceptions: objects that something outside the model, such as a Helm hook's Job, may create."""
    lacks_pods: bool = False
    """The input has all nodes, and is known to have the pods of only some namespaces."""

    def covers(self, key: Key) -> bool:
        if key in self.unsure:
            return False
        return self.complete or (key.kind, "") in self.listed or (key.kind, key.namespace) in self.listed


class AskCluster(NamedTuple):
    """A way to put a write to the real cluster, which the engine cannot do itself."""

    dry_run: Callable[[Resource, Obj, bool], Obj | str]
    """Told whether the write is an update. Gives the object as it would be stored, or the words of the refusal."""
    namespaces: Mapping[str, Obj]
    """As that cluster has them."""


@dataclass(frozen=True)
class Settings:
    knowledge: Knowledge = field(default_factory=Knowledge)
    version: KubeVersion = DEFAULT_VERSION
    namespace: str = "default"
    user: User = ADMIN
    addons: Addons = field(default_factory=Addons)
    assume_webhooks_allow: bool = False
    trusted_webhooks: tuple[str, ...] = ()
    """Patterns of the names of webhooks, or of their configurations, that allow all and change nothing."""
    ask_cluster: AskCluster | None = None
    ask_registries: AskRegistries | None = None
    inert: frozenset[str] = frozenset()
    """Kinds that the user says make and change no pod."""
    seed: int = 0
    pools: tuple[Pool, ...] = ()
    instance_types: tuple[Obj, ...] = field(default=(), hash=False)
    """Nodes that show what a provisioner can launch, beyond the types that its add-on knows."""


class Deploy(msgspec.Struct, frozen=True, eq=False):
    """One Helm install or upgrade, one Argo CD sync, or one reconciliation of a Flux Kustomization."""

    tool: Tool
    name: str
    namespace: str = ""
    """For objects that name none."""
    documents: tuple[Document, ...] = ()
    """All that it was given, with the hooks that do not run this time."""
    method: Method = "client"
    upgrade: bool = False
    installed: tuple[Document, ...] = ()
    """What it had before. Those that it no longer has are deleted."""
    crds: tuple[Document, ...] = ()
    """Those of the documents that are in a chart's `crds/`."""
    wait: bool = False
    """Helm's `--wait`, or a Kustomization's `spec.wait`. Argo CD always waits."""
    wait_for_jobs: bool = False
    health_checks: tuple[Key, ...] = ()
    take_ownership: bool = False
    after: tuple["Deploy", ...] = ()
    """It starts only when these are ready."""
    inferred: bool = False
    """Only annotations suggest the tool, so its order may not be the one that is used."""
    label: str = ""
    """What its steps are called, if not by its name."""

    def follows(self, other: "Deploy") -> bool:
        """Whether it waits for the other, directly or not."""
        seen, queue = {self}, [self]
        while queue:
            new = [each for each in queue.pop().after if each not in seen]
            seen.update(new)
            queue += new
        return other is not self and other in seen


@dataclass(frozen=True)
class Step:
    """Documents that are applied in order, or deleted, before the cluster settles."""

    name: str
    documents: tuple[Document, ...]
    delete: bool = False
    patch: bool = False
    """Each document is a JSON merge patch of the object that it names. A pod is replaced by its patched self."""
    missing_ok: bool = False
    """Deleting what does not exist is no refusal, as when Helm clears away an old hook."""
    run_to_completion: bool = False
    """The step's Jobs and bare pods exit with success once they have started, as Helm waits for its hooks to."""
    after_success: bool = False
    """Skipped if an earlier step of its deploy left a hook unfinished, as Helm keeps a failed hook."""
    deploy: Deploy | None = None
    method: Method = "client"
    wait: bool = False
    """The rest of its deploy, and those that follow that one, wait until its objects are ready."""
    phase: str = ""
    """Helm's hook event, such as `pre-install`, or Argo CD's phase. Empty for a release's ordinary objects."""
    wave: int = 0
    outage: Outage | None = None
    """If set, the documents name the nodes that are drained, upgraded or lost."""
    lost_zones: tuple[str, ...] = ()
    """Zones that are lost in the outage. No node can be added there."""
    path: str | None = field(default=None, compare=False)
    """The PATH that it was read from."""


@dataclass(frozen=True)
class Scenario:
    steps: tuple[Step, ...] = ()
    existing: tuple[Document, ...] = ()
    """State that is loaded as it is, status included, with no admission."""
    settings: Settings = field(default_factory=Settings)


Progress = Callable[[str, int, int], None]
"""A callback that takes the name of the current task, the amount done, and the total."""
