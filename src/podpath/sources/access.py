"""What a server lets one check reach. Its input is someone else's, so no file and no request can widen this.

A command that a person types has no such limits. Under limits nothing is kept on disk, and a chart or kustomization
may not refer to what helm or kustomize would fetch by themselves.
"""

import os
from contextlib import AbstractContextManager
from contextvars import ContextVar
from pathlib import Path

import msgspec

from podpath.errors import InputError
from podpath.scoped import set_to


class Access(msgspec.Struct, frozen=True):
    roots: tuple[Path, ...] | None = None
    """The real paths of the files and folders that may be read. With None, any may."""
    contexts: frozenset[str] = frozenset()
    online: bool = False
    """Remote charts, bases and schemas may be fetched."""

    def entered(self) -> AbstractContextManager[None]:
        return set_to(_CURRENT, self)

    def may_read(self, path: str | os.PathLike[str]) -> bool:
        """Links are followed first, so one that leads out counts as what it leads to."""
        return self.roots is None or any(map(Path(os.path.realpath(path)).is_relative_to, self.roots))


_CURRENT: ContextVar[Access | None] = ContextVar("access", default=None)


def limits() -> Access | None:
    return _CURRENT.get()


def is_confined() -> bool:
    return (access := limits()) is not None and access.roots is not None


def is_offline() -> bool:
    return (access := limits()) is not None and not access.online


def may_read(path: str | os.PathLike[str]) -> bool:
    return (access := limits()) is None or access.may_read(path)


def require_readable(path: str | os.PathLike[str]) -> None:
    """A pipe or a device is refused too, since reading one could hold the server up for ever."""
    if limits() is None:
        return
    if path == "-":
        raise InputError("a server cannot read standard input; name a file")
    if not may_read(path):
        raise InputError("this is outside the folders that the server was given", os.fspath(path))
    if (found := Path(path)).exists() and not (found.is_file() or found.is_dir()):
        raise InputError("this is not a regular file", os.fspath(path))


def require_context(name: str) -> None:
    if (access := limits()) is not None and name not in access.contexts:
        raise InputError(f"the server may not read the context `{name}`; start it with --allow-context to let it")
