"""What one run of one test shares between its operations, and what it leaves for the mutation tester."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from podpath.kube.objects import FieldPath, Obj, dig, with_value
from podpath.policytest.failures import Failure, Mistake
from podpath.policytest.running.documents import Files, Subject
from podpath.policytest.running.secrecy import Secrets
from podpath.policytest.suite.model import Operation, Where
from podpath.policytest.targets.target import Address, Target, not_served

T = TypeVar("T")


class Swap(NamedTuple):
    """One field of a policy or binding that is changed behind the test's back."""

    original: Subject
    path: FieldPath
    value: Any
    installed: bool
    """Whether the changed object is in the cluster already. If not, it takes the place of the test's own."""

    def applied_to(self, obj: Obj) -> Obj:
        changed: Obj = with_value(obj, self.path, self.value)
        return changed


@dataclass
class Trace:
    attempted: list[Subject] = field(default_factory=list)
    """Every object that the test tried to write or delete."""
    created: list[Subject] = field(default_factory=list)
    expectations: dict[tuple[Operation, int], bool] = field(default_factory=dict)
    """For each `expect` entry that was reached, whether its `match` ever selected an object."""


@dataclass
class Run:
    target: Target
    files: Files
    swap: Swap | None = None
    patience: float = math.inf
    """The longest that any one thing is waited for, whatever the test's timeouts."""
    trace: Trace = field(default_factory=Trace)
    secrets: Secrets = field(default_factory=Secrets)
    log: list[str] = field(default_factory=list)
    to_clean: list[tuple[Address, Where]] = field(default_factory=list)
    """What the current step has created."""

    def eventually(self, seconds: float, attempt: Callable[[], T], retried: type[Failure] = Failure) -> T:
        last = Failure()
        for _ in self.target.attempts(min(seconds, self.patience)):
            try:
                return attempt()
            except Mistake:
                raise
            except retried as failure:
                last = failure
        raise last

    def placed(self, address: Address, namespace: str) -> Address:
        """In the test's namespace, if its kind has one and it names none."""
        namespaced = self.target.namespaced(address.api_version, address.kind)
        if namespaced is None:
            raise Failure(not_served(address))
        return address._replace(namespace=(address.namespace or namespace) if namespaced else "")

    def read(self, address: Address) -> list[Obj]:
        found = list(filter(None, [self.target.get(address)])) if address.name else self.target.all(address)
        self.secrets.note(*found)
        return [self._disguised(each) for each in found]

    def to_send(self, subject: Subject) -> Obj:
        self.secrets.note(subject.obj)
        self.trace.attempted.append(subject)
        swap = self.swap
        if swap is None or swap.installed or subject.obj["kind"] != swap.original.obj["kind"]:
            return subject.obj
        unchanged = dig(subject.obj, *swap.path) == dig(swap.original.obj, *swap.path)
        return swap.applied_to(subject.obj) if unchanged and subject.origin == swap.original.origin else subject.obj

    def _disguised(self, obj: Obj) -> Obj:
        """A test that only reads a policy back would notice every change to it, and prove nothing."""
        swap = self.swap
        if swap is None or obj["kind"] != swap.original.obj["kind"]:
            return obj
        own = (each for each in self.trace.attempted if each.origin == swap.original.origin)
        if any(
            Address.of(each.obj).name == Address.of(obj).name for each in ([swap.original] if swap.installed else own)
        ):
            restored: Obj = with_value(obj, swap.path, dig(swap.original.obj, *swap.path))
            return restored
        return obj
