"""The engine's whole input: what exists, what is applied, and how much of the cluster that is."""

from dataclasses import dataclass, field
from typing import NamedTuple

from podpath.kube.document import Document
from podpath.kube.objects import Key
from podpath.kube.version import DEFAULT_VERSION, KubeVersion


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

    def covers(self, key: Key) -> bool:
        if key in self.unsure:
            return False
        return self.complete or (key.kind, "") in self.listed or (key.kind, key.namespace) in self.listed


@dataclass(frozen=True)
class Settings:
    knowledge: Knowledge = field(default_factory=Knowledge)
    version: KubeVersion = DEFAULT_VERSION
    namespace: str = "default"
    user: User = ADMIN
    operators: frozenset[str] = frozenset()
    assume_webhooks_allow: bool = False
    seed: int = 0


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
    """Skipped if an earlier `run_to_completion` step left a Job or pod unfinished, as Helm keeps a failed hook."""


@dataclass(frozen=True)
class Scenario:
    steps: tuple[Step, ...] = ()
    existing: tuple[Document, ...] = ()
    """State that is loaded as it is, status included, with no admission."""
    settings: Settings = field(default_factory=Settings)
