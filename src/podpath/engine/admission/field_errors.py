"""Validation's errors: collected in order, worded as the API server words them, and kept as reasons.

A rule that gives no code of its own gets the one of its error type.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from podpath.engine.admission import go_syntax
from podpath.engine.state.reason import Reason, Refusal
from podpath.kube.gotext import aggregate, quote, quote_all, to_json
from podpath.kube.kinds import Resource
from podpath.kube.names import NameRule, in_newer_words
from podpath.kube.objects import FieldPath, Obj, dig
from podpath.kube.version import DEFAULT_VERSION, KubeVersion


class Part(NamedTuple):
    """A step of a path that Kubernetes prints in a way of its own."""

    real: FieldPath
    shown: str


Path = tuple[str | int | Part, ...]


def key(name: str) -> Part:
    """A map's key, printed in brackets."""
    return Part((name,), f"[{name}]")


def unprinted(*real: str | int) -> Part:
    """Steps that lead to the field at fault, though the message leaves them out."""
    return Part(real, "")


def printed_as(shown: str, *real: str | int) -> Part:
    """A field that the message misnames."""
    return Part(real, f".{shown}")


def real_path(path: Path) -> FieldPath:
    return tuple(step for part in path for step in (part.real if isinstance(part, Part) else (part,)))


def shown_path(path: Path) -> str:
    steps = (p.shown if isinstance(p, Part) else f"[{p}]" if isinstance(p, int) else f".{p}" for p in path)
    return "".join(steps).removeprefix(".") or "<nil>"


class Verbatim(str):
    """A value that is printed as it is, without quotes."""


NO_VALUE = Verbatim()


class FieldError(Reason, frozen=True, kw_only=True):
    field: str
    """The path as Kubernetes prints it."""
    type: str
    """Such as `Invalid value`."""
    detail: str


class Unsupported(FieldError, frozen=True, kw_only=True):
    supported: tuple[str, ...]


class Immutable(FieldError, frozen=True, kw_only=True):
    old: Any
    new: Any


Make = Callable[..., FieldError]
"""A subclass of `FieldError` with its own fields filled in, as by `partial(Unsupported, supported=...)`."""


def changed(old: Any, new: Any) -> Make:
    return partial(Immutable, old=old, new=new)


class Errors:
    def __init__(self, version: KubeVersion = DEFAULT_VERSION, *, untyped: bool = False) -> None:
        """`untyped` is for a custom resource."""
        self.version = version
        self.grandfathered: frozenset[str] = frozenset()
        """Addresses that the stored object already has."""
        self._untyped = untyped
        self.reasons: list[FieldError] = []

    def __len__(self) -> int:
        return len(self.reasons)

    def invalid(
        self, path: Path, value: Any, detail: str, code: str = "field-invalid", make: Make = FieldError
    ) -> None:
        self.add("Invalid value", path, value, detail, code, make)

    def invalid_each(self, path: Path, value: Any, details: Sequence[str], code: str = "field-invalid") -> None:
        for detail in details:
            self.invalid(path, value, detail, code)

    def required(self, path: Path, detail: str = "", code: str = "field-required", make: Make = FieldError) -> None:
        self.add("Required value", path, NO_VALUE, detail, code, make)

    def forbidden(self, path: Path, detail: str, code: str = "field-forbidden", make: Make = FieldError) -> None:
        self.add("Forbidden", path, NO_VALUE, detail, code, make)

    def internal(self, path: Path, detail: str, code: str) -> None:
        self.add("Internal error", path, NO_VALUE, detail, code)

    def unsupported(self, path: Path, value: Any, supported: Sequence[str], code: str = "field-unsupported") -> None:
        detail = f"supported values: {quote_all(supported)}" if supported else ""
        self.add("Unsupported value", path, value, detail, code, partial(Unsupported, supported=tuple(supported)))

    def duplicate(self, path: Path, value: Any, detail: str = "") -> None:
        self.add("Duplicate value", path, value, detail, "field-duplicate")

    def not_found(
        self, path: Path, value: Any, detail: str = "", code: str = "field-not-found", make: Make = FieldError
    ) -> None:
        self.add("Not found", path, value, detail, code, make)

    def too_long(self, path: Path, limit: int) -> None:
        unit = "byte" if limit == 1 else "bytes"
        self.add("Too long", path, NO_VALUE, f"may not be more than {limit} {unit}", "field-too-long")

    def too_many(self, path: Path, count: int, limit: int) -> None:
        unit = "item" if limit == 1 else "items"
        self.add("Too many", path, count, f"must have at most {limit} {unit}", "field-too-many")

    def one_of(self, path: Path, value: str | None, supported: Sequence[str]) -> None:
        """Checks a field that may be absent, and otherwise has one of a few values."""
        if value is not None and value not in supported:
            self.unsupported(path, value, supported)

    def choice(self, path: Path, value: str | None, supported: Sequence[str]) -> None:
        """Checks a field that must be written, with one of a few values."""
        if value:
            self.one_of(path, value, supported)
        else:
            self.required(path)

    def name(self, path: Path, name: str | None, rule: NameRule) -> bool:
        """Checks a name that must be written, and says whether it passed."""
        if not name:
            self.required(path)
            return False
        self.invalid_each(path, name, problems := rule(name), "name-invalid")
        return not problems

    def optional_name(self, path: Path, name: str | None, rule: NameRule) -> None:
        if name is not None:
            self.invalid_each(path, name, rule(name), "name-invalid")

    def all_written(self, path: Path, holder: Obj, *fields: str) -> None:
        for field in fields:
            if not holder.get(field):
                self.required((*path, field))

    def unique(self, path: Path, value: str, seen: set[str]) -> None:
        """Adds the value to `seen`."""
        if value in seen:
            self.duplicate(path, value)
        seen.add(value)

    def not_negative(self, path: Path, value: int | None) -> None:
        if value is not None and value < 0:
            self.invalid(path, value, "must be greater than or equal to 0")

    def immutable(self, path: Path, new: Any, old: Any, shown: Any = NO_VALUE) -> None:
        """`shown` is how the new value prints, if not as itself."""
        if new != old:
            value = new if shown is NO_VALUE else shown
            self.invalid(path, value, "field is immutable", "field-immutable", changed(old, new))

    def frozen(self, path: Path, detail: str, old: Obj, new: Obj) -> None:
        """Forbids a change somewhere below `path`. Each field that differs gets a reason, in the same words."""
        for below in differences(old, new):
            here = (*path, unprinted(*below))
            self.forbidden(here, detail, "field-immutable", changed(dig(old, *below), dig(new, *below)))

    def add(self, error_type: str, path: Path, value: Any, detail: str, code: str, make: Make = FieldError) -> None:
        field = shown_path(path)
        if self.version.counts_labels_in_bytes:
            detail = in_newer_words(detail, of_label_value=code == "label-value-invalid")
        words = [field, error_type]
        if value is not NO_VALUE:
            words.append(self._shown(value, field, code))
        message = ": ".join([*words, detail] if detail else words)
        self.reasons.append(make(code, message, real_path(path), field=field, type=error_type, detail=detail))

    def _shown(self, value: Any, field: str, code: str) -> str:
        if isinstance(value, Verbatim):
            return value
        if self.version.prints_go_syntax and (text := go_syntax.printed(value, field, code, untyped=self._untyped)):
            return text
        return quote(value) if isinstance(value, str) else to_json(value)

    def refuse_if_any(self, resource: Resource, name: str) -> None:
        if self.reasons:
            raise invalid(resource, name, self.reasons)


def invalid(resource: Resource, name: str, reasons: Sequence[Reason]) -> Refusal:
    messages = list(dict.fromkeys(reason.message for reason in reasons))
    kind = f"{resource.kind}.{resource.group}" if resource.group else resource.kind
    listed = messages[0] if len(messages) == 1 else "".join(f"\n* {message}" for message in messages)
    return Refusal(
        f"{kind} {quote(name)} is invalid: {aggregate(messages)}",
        *reasons,
        kubectl=f"The {resource.kind} {quote(name)} is invalid: {listed}",
        status="Invalid",
    )


def differences(old: Any, new: Any) -> Iterator[FieldPath]:
    """The deepest paths at which two values differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        steps: Sequence[str | int] = list(new | old)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        steps = range(len(new))
    else:
        yield from [()] if old != new else []
        return
    for step in steps:
        yield from ((step, *rest) for rest in differences(dig(old, step), dig(new, step)))
