"""A test as it is run: step templates filled in, one per scenario, and every operation with its place."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from podpath.errors import InputError
from podpath.kube.document import Position
from podpath.kube.objects import FieldPath, Obj
from podpath.policytest.suite import schema


@dataclass(frozen=True, slots=True)
class Where:
    """A field of a document. Its line is worked out only when it is needed."""

    locate: Callable[[FieldPath], Position]
    path: FieldPath = ()

    def at(self, *path: str | int) -> "Where":
        return Where(self.locate, self.path + path)

    @property
    def position(self) -> Position:
        return self.locate(self.path)

    def error(self, cause: str) -> InputError:
        position = self.position
        return InputError(cause, position.file, position.line)


@dataclass(frozen=True, eq=False, slots=True)
class Operation:
    name: str
    action: schema.Action
    where: Where
    compiler: schema.Compiler | None = None
    continue_on_error: bool = False


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    name: str
    options: schema.Options
    where: Where
    bindings: tuple[schema.Binding, ...]
    try_: tuple[Operation, ...]
    catch: tuple[Operation, ...]
    """The configuration's and the test's come first."""
    finally_: tuple[Operation, ...]
    cleanup: tuple[Operation, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Case:
    name: str
    number: int
    metadata: Obj
    spec: schema.Test
    steps: tuple[Step, ...]
    folder: Path
    where: Where
    scenario: schema.Scenario | None = None
    scenario_number: int = 0
    skipped: str = ""
    """Why it is not run."""

    def operations(self) -> Iterator[Operation]:
        for step in self.steps:
            yield from (*step.try_, *step.catch, *step.finally_, *step.cleanup)

    @property
    def runs_programs(self) -> bool:
        return any(isinstance(each.action, schema.Process) for each in self.operations())


@dataclass(frozen=True)
class Suite:
    cases: tuple[Case, ...]
    configuration: schema.Configuration
    values: Obj
    """What tests see as `$values`."""
    notices: tuple[str, ...] = ()
