"""Files, folders and text as `Document`s. Whatever is not read is an error or a notice, never passed over."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from podpath.errors import InputError
from podpath.kube.document import Document, Medium, Position
from podpath.kube.objects import FieldPath, Obj
from podpath.sources import workspace
from podpath.sources.text.decoding import Text, decode, name_of, read_bytes
from podpath.sources.text.hints import explained
from podpath.sources.text.stream import Part, parts_of

SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")

_POD_LOGS = "logs.txt"
"""`kubectl cluster-info dump` writes one for each pod."""


class Read(NamedTuple):
    documents: tuple[Document, ...]
    notices: tuple[str, ...] = ()


class Place(msgspec.Struct, frozen=True):
    """The locator of a document that was read from text. `path` leads to it inside a List."""

    part: Part
    path: FieldPath = ()

    def __call__(self, path: FieldPath) -> Position:
        return self.part.locate(self.path + path)


def read_file(path: str | os.PathLike[str]) -> Read:
    """The objects in a file or, for `-`, on standard input."""
    path = os.fspath(path)
    return documents_in(decode(read_bytes(path), name_of(path)), "stdin" if path == "-" else "file")


def read_text(content: str, file: str = "<text>", medium: Medium = "generated") -> Read:
    return documents_in(Text(content.removeprefix("\ufeff"), file), medium)


def read_parts(path: str | os.PathLike[str], notices: list[str]) -> list[Part]:
    """The documents of a file that need not be Kubernetes objects, such as Helm values."""
    path = os.fspath(path)
    return parts_in(decode(read_bytes(path), name_of(path)), notices)


def parts_in(text: Text, notices: list[str]) -> list[Part]:
    try:
        return list(parts_of(text, notices))
    except InputError as error:
        raise explained(error, text) from None


def documents_in(text: Text, medium: Medium) -> Read:
    notices: list[str] = []
    try:
        documents = [each for part in parts_of(text, notices) for each in documents_of(part, medium, notices)]
    except InputError as error:
        raise explained(error, text) from None
    return Read(tuple(documents), tuple(notices))


def documents_of(part: Part, medium: Medium, notices: list[str]) -> Iterator[Document]:
    """The object that a document holds, or each object of its List."""
    obj = _object(part, (), part.value)
    if "items" not in obj:
        yield _document(part, (), obj, medium)
        return
    if not isinstance(obj["items"], list | None):
        raise part.text.error("`items` makes this a List, so it must hold a list", part.offset_of(("items",)))
    if not obj["kind"].endswith("List"):
        remark = f"`items` makes kubectl take this {obj['kind']} for a List: only its items are applied"
        notices.append(part.text.notice(remark, part.offset_of(("items",))))
    for index, item in enumerate(obj["items"] or ()):
        path = ("items", index)
        item = _object(part, path, typed_item(item, obj))
        if "items" in item:
            raise part.text.error("kubectl does not accept a List inside a List", part.offset_of(path))
        yield _document(part, path, item, medium)


def typed_item(item: Any, holder: Obj) -> Any:
    """The items of a PodList need not say that they are Pods."""
    kind = holder["kind"].removesuffix("List")
    if kind and isinstance(item, dict) and not item.get("kind") and not item.get("apiVersion"):
        return {**item, "apiVersion": holder["apiVersion"], "kind": kind}
    return item


def _document(part: Part, path: FieldPath, obj: Obj, medium: Medium) -> Document:
    return Document(obj, part.text.file, part.text.line_at(part.offset_of(path)), medium, Place(part, path))


def _object(part: Part, path: FieldPath, value: Any) -> Obj:
    if cause := why_no_object(value):
        raise part.text.error(cause, part.offset_of(path))
    return dict(value)


def why_no_object(value: Any) -> str | None:
    if isinstance(value, list):
        return "this is a list, not a Kubernetes object; put `---` between objects, or make them the `items` of a List"
    if not isinstance(value, dict):
        return "this is not a Kubernetes object: it has no fields"
    missing = [key for key in ("apiVersion", "kind") if value.get(key) in (None, "")]
    for key in missing:
        if written := next((each for each in value if each != key and each.strip().lower() == key.lower()), None):
            return f"`{written}` must be written `{key}`"
    if len(missing) == 2 and "metadata" not in value:
        return "this is not a Kubernetes object: it has no `apiVersion` or `kind` (Helm values go after -f)"
    if missing:
        return f"this object has no `{'` or `'.join(missing)}`"
    return next((f"`{key}` must be text" for key in ("apiVersion", "kind") if not isinstance(value[key], str)), None)


def is_chart(folder: Path) -> bool:
    return workspace.is_file(folder / "Chart.yaml")


def is_chart_archive(file: Path) -> bool:
    return file.name.endswith((".tgz", ".tar.gz")) and workspace.is_file(file)


def is_kustomization(folder: Path) -> bool:
    return any(workspace.is_file(folder / name) for name in KUSTOMIZATION_FILES)


def manifests_under(folder: Path, notices: list[str]) -> list[Path]:
    """The YAML and JSON files in a folder and its subfolders, by name. Notices say what else is there."""
    files = list(_files_under(folder, set(), notices))
    if others := [str(file.relative_to(folder)) for file in files if not _is_manifest(file) and file.name != _POD_LOGS]:
        more = f" and {len(others) - 3} more" if len(others) > 3 else ""
        notices.append(
            f"{folder}: not read, as the name ends in none of {', '.join(SUFFIXES)}: {', '.join(others[:3])}{more}"
        )
    return [file for file in files if _is_manifest(file)]


def _is_manifest(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def _files_under(folder: Path, seen: set[Path], notices: list[str]) -> Iterator[Path]:
    seen.add(folder.resolve())
    for entry in workspace.entries(folder):
        is_folder = workspace.is_dir(entry)
        if entry.name.startswith("."):
            if _is_manifest(entry) or (is_folder and entry.name != ".git"):
                notices.append(f"{entry}: not read, as it is hidden")
        elif not is_folder:
            yield entry
        elif is_chart(entry) or is_kustomization(entry):
            what = "Helm chart" if is_chart(entry) else "kustomization"
            notices.append(f"{entry}: not read, as it is a {what}; give it as a PATH of its own")
        elif entry.resolve() not in seen:
            yield from _files_under(entry, seen, notices)
