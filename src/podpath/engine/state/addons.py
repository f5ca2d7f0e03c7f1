"""What an add-on is, and which add-ons run in a cluster.

An add-on declares its kinds, and gives parts. Each layer defines the types of part that it takes, such as `Webhook` or
`Controller`, and asks `Addons.parts` for them. So no layer names an add-on, and only a running add-on is loaded.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, structs

from podpath.errors import InputError
from podpath.kube.kind_table import Kind, KindTable, SnapshotNeeds, patterns_of
from podpath.kube.objects import Obj, kind_of
from podpath.words import near_miss

T = TypeVar("T")

WEBHOOK_CONFIGURATIONS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")


class Evidence(Struct, frozen=True, dict=True):
    """What a scenario shows of the add-ons that its cluster has."""

    existing: Sequence[Obj]
    applied: Sequence[Obj]
    complete: bool
    is_listed: Callable[[str], bool]
    """Whether every object of a kind is known, so that one that was not given does not exist."""

    @cached_property
    def kinds(self) -> frozenset[str]:
        present = {(each["apiVersion"], each["kind"]) for objects in (self.existing, self.applied) for each in objects}
        return frozenset(kind_of({"apiVersion": api_version, "kind": kind}) for api_version, kind in present)

    @cached_property
    def kind_patterns(self) -> frozenset[str]:
        return frozenset(pattern for kind in self.kinds for pattern in patterns_of(kind))

    @cached_property
    def webhooks(self) -> list[Obj]:
        """The entries of every webhook configuration. They are as written, so any field may have the wrong type."""
        if self.kinds.isdisjoint(WEBHOOK_CONFIGURATIONS):
            return []
        lists = (e.get("webhooks") for e in (*self.existing, *self.applied) if e["kind"] in WEBHOOK_CONFIGURATIONS)
        return [webhook for each in lists if isinstance(each, list) for webhook in each if isinstance(webhook, dict)]


class Addon(Struct, frozen=True):
    """It runs when `--operator` names it, or when the input has one of its kinds or of its webhooks."""

    name: str
    kinds: tuple[Kind, ...] = ()
    parts: Callable[[], Iterable[object]] = tuple
    """Called only if it runs, so the imports of its behaviour belong in here."""
    owns_webhook: Callable[[Obj], bool] | None = None
    """Whether the add-on models this webhook entry. A modelled webhook does not make a result unknown."""
    is_implied: Callable[[Evidence], bool] | None = None
    """Any other sign that it runs, such as a label on a workload."""
    must_be_declared: bool = False
    """With `--complete`, the add-on runs only if it is declared, even if its kinds are present. Operators set this."""
    codes: Path | None = None
    """A TOML file that describes its finding codes, in the form of those in `diagnose/codes/`."""
    requires: tuple[str, ...] = ()
    """The add-ons that run wherever it does."""
    snapshot: SnapshotNeeds | None = None
    """The ConfigMap entries, annotations and environment variables that it reads in a cluster's existing state."""
    starts_program: bool = False
    """Its parts talk to another process, so podpath does not fork while it runs."""

    def runs_given(self, evidence: Evidence) -> bool:
        has_kinds = any(each.name in evidence.kind_patterns for each in self.kinds)
        return bool(
            (has_kinds and not (evidence.complete and self.must_be_declared))
            or (self.owns_webhook and any(map(self.owns_webhook, evidence.webhooks)))
            or (self.is_implied and self.is_implied(evidence))
        )


@dataclass(frozen=True, eq=False)
class Addons:
    bundled: tuple[Addon, ...] = ()
    find_others: Callable[[], Iterable[Addon]] = tuple
    """Finds those of other packages. That is slow, so it waits until the input has a custom resource or a webhook."""
    running: tuple[Addon, ...] = ()
    _parts: dict[type, tuple[Any, ...]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def installed(self) -> tuple[Addon, ...]:
        """An add-on from another package replaces the bundled add-on of the same name."""
        return tuple({each.name: each for each in (*self.bundled, *self.find_others())}.values())

    @cached_property
    def kinds(self) -> KindTable:
        """Every classified kind, whether or not its add-on runs."""
        kinds = (structs.replace(kind, modelled_by=each.name) for each in self.installed for kind in each.kinds)
        return KindTable(kinds, (each.snapshot for each in self.installed if each.snapshot))

    def keeps_nulls(self, kind: str) -> bool:
        """Whether a running add-on says so of this kind. Unlike `kinds`, this need not look for other add-ons."""
        return "." in kind and any(own.keeps_nulls and own.covers(kind) for each in self.running for own in each.kinds)

    def runs(self, name: str | None) -> bool:
        return any(each.name == name for each in self.running)

    def parts(self, part_type: type[T]) -> tuple[T, ...]:
        """The parts of one type that the running add-ons give."""
        if part_type not in self._parts:
            self._parts[part_type] = tuple(each for each in self._all_parts if isinstance(each, part_type))
        return self._parts[part_type]

    def declaring(self, names: Iterable[str]) -> "Addons":
        """The same add-ons, with just these running. Raises `InputError` for a name that none has."""
        return replace(self, running=tuple(map(self._named, dict.fromkeys(names))))

    def detected_in(self, evidence: Evidence) -> "Addons":
        """The same add-ons, with those that the evidence shows running too."""
        is_stock = not (self.running or evidence.webhooks or any("." in kind for kind in evidence.kinds))
        candidates = self.bundled if is_stock else self.installed
        shown = [each for each in candidates if self.runs(each.name) or each.runs_given(evidence)]
        names = {self._named(name).name for each in shown for name in each.requires} | {each.name for each in shown}
        return replace(self, running=tuple(each for each in candidates if each.name in names))

    @cached_property
    def _all_parts(self) -> tuple[object, ...]:
        return tuple(part for each in self.running for part in each.parts())

    def _named(self, name: str) -> Addon:
        by_name = {each.name: each for each in self.installed}
        if name not in by_name:
            meant = near_miss(name, by_name, 0.6)
            hint = f"did you mean {meant}?" if meant else f"it has {', '.join(sorted(by_name))}"
            raise InputError(f"podpath has no add-on for an operator `{name}`; {hint}")
        return by_name[name]
