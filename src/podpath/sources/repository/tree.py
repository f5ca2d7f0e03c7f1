"""A repository's files. Everything is read through here, so that nothing outside the repository is."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from podpath.kube.document import Document
from podpath.sources import access, workspace
from podpath.sources.repository.problems import UnavailableError
from podpath.sources.text import files
from podpath.sources.text.decoding import Text, decode, read_bytes

_NOT_SOURCE = ("node_modules", "__pycache__")


class Tree(Struct, frozen=True, eq=False):
    given: str
    """The folder as the user wrote it, from which files are named in a report."""
    folder: Path
    top: Path
    """The repository's root: `folder` or one of its parents."""
    replaced: Mapping[Path, bytes] = msgspec.field(default_factory=dict)
    """Contents that stand in for what is on disk: those of a fix that is being tried."""
    used: set[Path] = msgspec.field(default_factory=set)
    """What was read through this view of the tree."""
    _bytes: dict[Path, bytes] = msgspec.field(default_factory=dict)
    _documents: dict[tuple[Path, bytes, bool], tuple[Document, ...]] = msgspec.field(default_factory=dict)
    _listings: dict[Path, list[Path]] = msgspec.field(default_factory=dict)

    @staticmethod
    def at(given: str) -> "Tree":
        """The root is that of Git. With no Git it is the working directory, if the folder is inside that."""
        folder = Path(given).resolve()
        top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
        if top is None and not Path(given).is_absolute() and folder.is_relative_to(Path.cwd()):
            top = Path.cwd()
        return Tree(given, folder, top or folder)

    def recording(self) -> "Tree":
        return structs.replace(self, used=set())

    def with_contents(self, contents: Mapping[str, bytes]) -> "Tree":
        """`contents` is by each file's name, as a report gives it or in full."""
        return structs.replace(
            self, replaced={**self.replaced, **{self.path(n): c for n, c in contents.items()}}, used=set()
        )

    def name(self, path: Path) -> str:
        return os.path.normpath(Path(self.given, os.path.relpath(path, self.folder)))

    def path(self, name: str) -> Path:
        """The reverse of `name`."""
        if Path(name).is_absolute() and Path(name).is_relative_to(self.top):
            return joined(self.top, name)
        return joined(self.folder, os.path.relpath(name, self.given))

    def short_name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def holds(self, path: Path) -> bool:
        is_inside = path.is_relative_to(self.top) and Path(os.path.realpath(path)).is_relative_to(self.top)
        return is_inside and access.may_read(path)

    def inside(self, path: Path) -> Path:
        if not self.holds(path):
            raise UnavailableError(f"{self.name(path)} is outside the repository, where podpath reads nothing")
        return path

    def roots(self) -> list[Path]:
        """What a source's paths may be relative to, outermost first."""
        return [each for each in (*reversed(self.folder.parents), self.folder) if each.is_relative_to(self.top)]

    def find(self, relative: str) -> Path | None:
        """What a path from the source's root names."""
        found = (joined(root, relative.lstrip("/")) for root in self.roots())
        return next((each for each in found if each.is_relative_to(self.top) and os.path.lexists(each)), None)

    def read(self, path: Path) -> bytes:
        self.used.add(path)
        if path in self.replaced:
            return self.replaced[path]
        if path not in self._bytes:
            if not workspace.is_file(self.inside(path)):
                raise FileNotFoundError(2, "No such file", self.name(path))
            self._bytes[path] = read_bytes(str(path))
        return self._bytes[path]

    def text(self, path: Path) -> Text:
        return decode(self.read(path), self.name(path))

    def objects(self, path: Path) -> tuple[Document, ...]:
        key = (path, self.read(path), True)
        if key not in self._documents:
            self._documents[key] = files.documents_in(self.text(path), "file").documents
        return self._documents[key]

    def documents(self, path: Path) -> tuple[Document, ...]:
        """Those of a file that need not hold Kubernetes objects, such as values or a patch."""
        key = (path, self.read(path), False)
        if key not in self._documents:
            self._documents[key] = plain_documents(self.text(path))
        return self._documents[key]

    def files_under(self, folder: Path) -> list[Path]:
        """By name, less hidden folders and links that lead out of the repository."""
        if folder not in self._listings:
            self._listings[folder] = list(self._walk(self.inside(folder), frozenset()))
        return self._listings[folder]

    def _walk(self, folder: Path, above: frozenset[Path]) -> Iterator[Path]:
        above |= {folder.resolve()}
        for path in workspace.entries(folder):
            if path.is_symlink() and not (self.holds(path) and path.exists() and path.resolve() not in above):
                continue
            if workspace.is_file(path):
                yield path
            elif workspace.is_dir(path) and not path.name.startswith(".") and path.name not in _NOT_SOURCE:
                yield from self._walk(path, above)


def joined(folder: Path, relative: str) -> Path:
    return Path(os.path.normpath(folder / relative.replace("\0", "")))


def plain_documents(text: Text) -> tuple[Document, ...]:
    return tuple(
        Document(part.value, text.file, text.line_at(part.value_start), "file", files.Place(part))
        for part in files.parts_in(text, [])
    )


def matches(pattern: str, path: str, *, across: bool = False) -> bool:
    """A glob. `*` stops at a slash unless `across`, `**` never does, and `{a,b}` is either."""
    one = "." if across else "[^/]"
    special = {"**/": "(?:.*/)?", "**": ".*", "*": f"{one}*", "?": one, "{": "(?:", "}": ")"}
    special |= {",": "|"} if "{" in pattern else {}
    tokens = re.findall(r"\*\*/?|\[[^\]]+\]|.", pattern)
    expression = "".join(
        special.get(each) or (each.replace("[!", "[^") if len(each) > 2 else re.escape(each)) for each in tokens
    )
    try:
        return re.fullmatch(expression, path) is not None
    except re.error:
        return False
