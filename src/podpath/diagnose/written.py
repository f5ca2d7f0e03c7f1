"""From a field of an object as Kubernetes holds it, to the place in a document that a person must edit."""

import shlex
from collections.abc import Sequence
from typing import Any

import msgspec

from podpath.diagnose.cause import Mark
from podpath.engine.state.origins import Origin
from podpath.kube.document import Document, Edit
from podpath.kube.objects import FieldPath, Key, Obj, dig


class Written(msgspec.Struct, frozen=True):
    """An object, or a template for one, at `base` in a document. Paths are from that object's root."""

    document: Document
    base: FieldPath = ()
    held: Obj | None = None
    """The object as Kubernetes holds it, whose volumes may be in another order than the template's."""
    origins: Sequence[Origin] = ()
    """The fields of `held` that admission set."""

    def get(self, *path: str | int) -> Any:
        return dig(self.document.obj, *self.place(path))

    def mark(self, path: FieldPath, label: str = "") -> Mark:
        return Mark(self.document, self.place(path), label)

    def edit(self, path: FieldPath, value: Any) -> Edit:
        """None removes the field, and any maps and lists above it that it leaves empty."""
        place = self.place(path)
        while value is None and len(place) > len(self.base) + 2 and len(dig(self.document.obj, *place[:-1]) or ()) == 1:
            if dig(self.document.obj, *place) is None:
                break
            place = place[:-1]
        return Edit(self.document, place, value)

    def append(self, path: FieldPath, item: Any) -> Edit:
        return self.edit((*path, len(self.get(*path) or ())), item)

    def place(self, path: FieldPath) -> FieldPath:
        if path[:2] != ("spec", "volumes") or len(path) < 3 or self.held is None:
            return self.base + self._less_injected(path)
        wanted = dig(self.held, *path[:3], "name")
        claim_templates = dig(self.document.obj, "spec", "volumeClaimTemplates") or ()
        for index, each in enumerate(claim_templates):
            if dig(each, "metadata", "name") == wanted:
                return "spec", "volumeClaimTemplates", index
        volumes = dig(self.document.obj, *self.base, "spec", "volumes") or ()
        index = next((i for i, each in enumerate(volumes) if dig(each, "name") == wanted), len(volumes))
        return *self.base, "spec", "volumes", index, *path[3:]

    def _less_injected(self, path: FieldPath) -> FieldPath:
        """Corrects the list indexes for the items that admission put in front, such as an init container."""
        injected = {each.path for each in self.origins if isinstance(each.path[-1], int)}
        place = list(path)
        for depth, part in enumerate(path if injected else ()):
            if path[: depth + 1] in injected:
                place[depth] = len(dig(self.document.obj, *self.base, *place[:depth]) or ())
                break
            if isinstance(part, int):
                place[depth] = part - sum((*path[:depth], index) in injected for index in range(part))
        return tuple(place)


def stub(key: Key, api_version: str = "v1", **fields: Any) -> Document:
    """A document that nobody wrote: enough to name an object, or to create a simple one."""
    metadata = {"name": key.name, "namespace": key.namespace} if key.namespace else {"name": key.name}
    return Document({"apiVersion": api_version, "kind": key.bare_kind, "metadata": metadata, **fields})


def kubectl(verb: str, key: Key, *more: str) -> str:
    namespace = ("-n", key.namespace) if key.namespace else ()
    return shlex.join(("kubectl", verb, *namespace, f"{key.kind.lower()}/{key.name}", *more))


def tail_of(path: FieldPath) -> str:
    """A path's last three fields, with their indexes: enough to know it by. A key with dots is in brackets."""
    fields = [index for index, part in enumerate(path) if isinstance(part, str)]
    ending = path[fields[-3:][0] :] if fields else ()
    return "".join(f"[{part}]" if isinstance(part, int) or "." in part else f".{part}" for part in ending).lstrip(".")
