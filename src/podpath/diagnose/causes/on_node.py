"""A pod as its node sees it, and the making of a cause that points into its template."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from typing import Any

import msgspec

from podpath.diagnose.cause import Cause, Harm, Mark, Remedy, name
from podpath.diagnose.context import Subject
from podpath.diagnose.trail import follow, marks_for
from podpath.engine.kubelet.config import Resolution
from podpath.engine.kubelet.container import Container, Mount, containers_of
from podpath.engine.kubelet.start import resolve
from podpath.kube.document import Edit
from podpath.kube.objects import FieldPath, Obj, dig
from podpath.report import Severity


class OnNode(msgspec.Struct, frozen=True, dict=True):
    subject: Subject

    @property
    def title(self) -> str:
        return name(self.subject.workload)

    @property
    def spec(self) -> Obj:
        return self.subject.pod.shape.spec

    @property
    def resolution(self) -> Resolution:
        return self._resolve()

    @cached_property
    def _resolve(self) -> Callable[[], Resolution]:
        return cache(partial(resolve, self.subject.store, self.subject.pod))

    @cached_property
    def containers(self) -> list[Container]:
        return containers_of({"spec": self.spec}, self._resolve)

    def container_at(self, path: FieldPath) -> Container:
        return next(each for each in self.containers if each.path == path[:3])

    def mount_at(self, path: FieldPath) -> Mount:
        return next(each for each in self.container_at(path).mounts if each.path == path[:5])

    def get(self, path: FieldPath) -> Any:
        return dig({"spec": self.spec}, *path)

    def marks(self, path: FieldPath, label: str) -> tuple[Mark, ...]:
        return marks_for(self.subject.context, self.subject.written, path, label)

    def edit(self, path: FieldPath, value: Any) -> Edit:
        """A value that admission copied in, such as a LimitRange's default, is changed where it is written."""
        trail = follow(self.subject.context, self.subject.written, path)
        written = dig(trail.mark.document.obj, *trail.mark.path)
        if trail.origins and value is not None and isinstance(written, str | int | float):
            return Edit(trail.mark.document, trail.mark.path, value)
        return self.subject.written.edit(path, value)

    def correction(self, summary: str, path: FieldPath, value: Any, cost: str | None = None) -> Remedy:
        return Remedy(summary, cost, Harm.NONE, (self.edit(path, value),))

    def cause(
        self,
        code: str,
        summary: str,
        marks: Iterable[Mark],
        remedies: Iterable[Remedy],
        *notes: str,
        message: str | None = None,
        severity: Severity = "error",
    ) -> Cause:
        workload = self.subject.workload
        return Cause(code, workload, summary, "kubelet", tuple(marks), notes, tuple(remedies), message, severity)

    def warning(
        self,
        code: str,
        summary: str,
        marks: Iterable[Mark],
        remedies: Iterable[Remedy],
        *notes: str,
        message: str | None = None,
    ) -> Cause:
        return self.cause(code, summary, marks, remedies, *notes, message=message, severity="warning")


def advice(summary: str, cost: str | None = None, command: str | None = None) -> Remedy:
    """A next step that podpath cannot take, since it needs a value or a decision that only the user has."""
    return Remedy(summary, cost, Harm.SLIGHT, command=command)
