"""One write on its way through the API server, and the refusal that may end it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from podpath.engine.state.origins import Origin, Origins, Snapshot, take_snapshot
from podpath.engine.state.reason import Doubt
from podpath.engine.state.scenario import User
from podpath.engine.state.store import Store
from podpath.kube.document import Document
from podpath.kube.objects import FieldPath, Key, Obj

Operation = Literal["CREATE", "UPDATE", "DELETE"]
_GENERATED_SUFFIX = 5
_LONGEST_GENERATED_NAME = 63


@dataclass
class Request:
    """Admission changes `obj`, which decoding makes the request's own, and fills the lists. It only reads the store."""

    store: Store
    operation: Operation
    key: Key
    obj: Obj
    """For DELETE, the stored object."""
    user: User
    old: Obj | None = None
    subresource: str = ""
    document: Document | None = None
    """What is being applied, unless a controller makes the request."""
    stored_form: bool = False
    """A ReplicaSet made of a stored Deployment's parts. It shares them, and its pod spec is checked with each pod."""
    warnings: list[str] = field(default_factory=list)
    assumed: list[Key] = field(default_factory=list)
    """Unknown objects that were taken to exist. They are reported as needs."""
    doubts: list[Doubt] = field(default_factory=list)
    asked: bool = False
    """The real cluster has admitted it in a dry run, so the webhooks that it has need no doubt."""
    why_not_asked: str = ""
    _inherited: Sequence[Origin] = field(default=(), init=False, repr=False)
    _snapshots: list[Snapshot] = field(default_factory=list, init=False, repr=False)
    _step: Origin | None = field(default=None, init=False, repr=False)

    @property
    def origins(self) -> Origins:
        return Origins(self._inherited, tuple(self._snapshots))

    @property
    def version(self) -> int:
        return len(self._snapshots)

    def has_changed_since(self, version: int) -> bool:
        """Whether a step has changed the object."""
        return any(step for step, _ in self._snapshots[version:])

    @property
    def name_as_sent(self) -> str:
        """Only the prefix, if the server is to generate the name."""
        name, prefix = self.key.name, self.obj["metadata"].get("generateName", "")
        generated = prefix and name[:-_GENERATED_SUFFIX] == prefix[: _LONGEST_GENERATED_NAME - _GENERATED_SUFFIX]
        return prefix if generated and self.operation == "CREATE" else name

    @contextmanager
    def step(self, name: str, source: Key | None = None, place: FieldPath = ()) -> Iterator[None]:
        """Records `name` as the origin of whatever the block changes in `obj`. The innermost step gets the credit.

        The chain wraps every plugin and webhook in a step. One that takes values from other objects opens a step for
        each, with the object as `source` and the part of it that holds the values as `place`.
        """
        take_snapshot(self._snapshots, self.obj, self._step)
        outer, self._step = self._step, Origin((), name, source, place)
        try:
            yield
        finally:
            take_snapshot(self._snapshots, self.obj, self._step)
            self._step = outer

    def run_steps(self, steps: Iterable[tuple[Origin, "Plugin", "Condition | None"]]) -> None:
        """The same as a `step` around each plugin that applies, with fewer snapshots. Each origin has an empty path."""
        take_snapshot(self._snapshots, self.obj, None)
        try:
            for self._step, plugin, applies in steps:
                if applies is None or applies(self):
                    plugin(self)
                    take_snapshot(self._snapshots, self.obj, self._step)
        finally:
            self._step = None

    def inherit(self, origins: Iterable[Origin]) -> None:
        """Takes over the origins of fields that were set before this request, such as in the owner's template."""
        self._inherited = (*origins, *self._inherited)


Plugin = Callable[[Request], None]
Condition = Callable[[Request], bool]
