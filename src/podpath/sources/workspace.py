"""The files that one check sees: those on disk, under an overlay of unsaved text.

A session makes a workspace current for the length of a check, so that no reader has to be handed one. Readers ask
here in place of `pathlib`. A reader that starts threads must give them its context (`contextvars.copy_context`).
"""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path

import msgspec

from podpath.errors import CancelledError, InputError
from podpath.scoped import set_to
from podpath.sources import access

_KEPT_BYTES = 128 * 2**20
_KEPT_RENDERS = 2048


class Renders:
    """What helm and kustomize printed, by all that they were given. The least recently used go first."""

    def __init__(self) -> None:
        self._outputs: OrderedDict[bytes, bytes] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def load(self, key: bytes) -> bytes | None:
        with self._lock:
            if key in self._outputs:
                self._outputs.move_to_end(key)
            return self._outputs.get(key)

    def save(self, key: bytes, output: bytes) -> bytes:
        with self._lock:
            self._size += len(output) - len(self._outputs.pop(key, b""))
            self._outputs[key] = output
            while self._size > _KEPT_BYTES or len(self._outputs) > _KEPT_RENDERS:
                self._size -= len(self._outputs.popitem(last=False)[1])
        return output


class Workspace(msgspec.Struct, frozen=True):
    overlay: Mapping[Path, bytes] = msgspec.field(default_factory=dict)
    """By real path. The file need not exist."""
    renders: Renders | None = None
    cancel: Callable[[], bool] | None = None

    def entered(self) -> AbstractContextManager[None]:
        return set_to(_CURRENT, self)


_DISK = Workspace()
_CURRENT: ContextVar[Workspace] = ContextVar("workspace", default=_DISK)


def current() -> Workspace:
    return _CURRENT.get()


def real(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(path))


def stop_if_cancelled() -> None:
    if (cancel := _CURRENT.get().cancel) and cancel():
        raise CancelledError


def unsaved(path: str | os.PathLike[str]) -> bytes | None:
    overlay = _CURRENT.get().overlay
    return overlay.get(real(path)) if overlay else None


def is_file(path: Path) -> bool:
    return unsaved(path) is not None or path.is_file()


def is_dir(path: Path) -> bool:
    return path.is_dir() or bool(_unsaved_names(path))


def entries(folder: Path) -> list[Path]:
    """By name."""
    access.require_readable(folder)
    names = _unsaved_names(folder)
    on_disk = () if names and not folder.is_dir() else folder.iterdir()
    return sorted({*on_disk, *(folder / name for name in names)})


def files_in(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file in a folder and below it, through links, less git's own."""
    above |= {real(folder)}
    for entry in entries(folder):
        if is_file(entry):
            yield entry
        elif entry.name != ".git" and is_dir(entry) and real(entry) not in above:
            yield from files_in(entry, above)


def rendered(folder: Path, files: Iterable[Path], options: Hashable, render: Callable[[Path], bytes]) -> bytes:
    """What a program makes of a folder or an archive. It runs only for `options` or contents that are new.

    `files` are all that it may read. If any is unsaved, `render` is given the folder's place in a copy of them.
    """
    workspace = _CURRENT.get()
    if workspace.renders is None and not workspace.overlay:
        return render(folder)
    paths = sorted({Path(os.path.normpath(each)) for each in files})

    def run() -> bytes:
        if all(unsaved(each) is None for each in paths):
            return render(folder)
        with _copied(paths) as root:
            return render(root / folder.relative_to(folder.anchor))

    if workspace.renders is None:
        return run()
    import hashlib

    key = hashlib.sha256(ascii((folder, options, [(each, _digest(each)) for each in paths])).encode()).digest()
    found = workspace.renders.load(key)
    return workspace.renders.save(key, run()) if found is None else found


def _unsaved_names(folder: Path) -> set[str]:
    if not (overlay := _CURRENT.get().overlay):
        return set()
    root = real(folder)
    return {each.relative_to(root).parts[0] for each in overlay if root in each.parents}


def _digest(file: Path) -> bytes | None:
    import hashlib

    if (data := unsaved(file)) is not None:
        return hashlib.sha256(data).digest()
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").digest()
    except OSError:  # the program may not need it, and says so if it does
        return None


@contextmanager
def _copied(files: Iterable[Path]) -> Iterator[Path]:
    """A folder that stands for the root. An error that names a copy is made to name the file."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="podpath-") as name:
        root = real(name)
        for file in files:
            copy = root / file.relative_to(file.anchor)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if (data := unsaved(file)) is not None or os.access(file, os.R_OK):
                copy.write_bytes(file.read_bytes() if data is None else data)
        try:
            yield root
        except InputError as error:
            error.cause = error.cause.replace(str(root), "")
            raise
