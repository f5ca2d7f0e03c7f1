"""What each PATH is (a file, a folder, a chart, a kustomization or a repository), and its steps."""

from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from podpath.engine.state.scenario import Step
from podpath.errors import InputError
from podpath.kube.document import Document
from podpath.kube.version import KubeVersion
from podpath.sources import hooks, sops, workspace
from podpath.sources.cluster.state import State
from podpath.sources.inputs import Inputs
from podpath.sources.order import in_install_order
from podpath.sources.repository.opening import repository_in
from podpath.sources.repository.plain import as_applied
from podpath.sources.text import files
from podpath.sources.text.decoding import decode, name_of, read_bytes
from podpath.words import some_of

if TYPE_CHECKING:
    from podpath.sources.helm.release import Release
    from podpath.sources.repository.repository import Deployment

DEPLOYMENT: ContextVar["Deployment | None"] = ContextVar("deployment", default=None)
_NOTHING = Document({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "podpath-nothing"}})


class Paths:
    """Files are read at once. Charts wait for the cluster's state, which says whether this is an upgrade."""

    def __init__(self, inputs: Inputs, deployment: "Deployment | None" = None) -> None:
        """`deployment` is the target that a PATH which is a repository stands for."""
        self.notices: list[str] = []
        self._inputs = inputs
        self.deployment = deployment = deployment or DEPLOYMENT.get() or self._repository_target(inputs)
        self._items: list[tuple[str, Step | Release | None]] = []
        paths = [_whole(path) for path in inputs.paths]
        own = deployment.path if deployment else None
        releases = self._releases([path for path in paths if path != own and _is_chart(path)], inputs)
        for given, path in zip(inputs.paths, paths, strict=True):
            items: Sequence[Step | Release | None] = (
                [None] if path == own else [releases[path]] if path in releases else self._plain_steps(path)
            )
            self._items += [(given, item) for item in items]

    def preview(self) -> Iterator[Document]:
        """The objects as they would be on a first install, to tell what to read from a live cluster."""
        for _, item in self._items:
            yield from item.documents if item else self.deployment.preview() if self.deployment else ()

    def steps(self, state: State, version: KubeVersion) -> list[Step]:
        steps: list[Step] = []
        for path, item in self._items:
            if item is None:
                assert self.deployment
                steps += self.deployment.prepare(state, version) or [
                    Step(path, (_NOTHING,), delete=True, missing_ok=True)
                ]
                continue
            if isinstance(item, Step):
                made = as_applied(item, self._inputs)
            else:
                from podpath.sources.helm.planning import planned

                made = planned(item, self._inputs, state, version, steps, self.notices)
            steps += [replace(each, path=path) for each in made]
        return steps

    def _repository_target(self, inputs: Inputs) -> "Deployment | None":
        """For a command that is about one cluster, the repository must have one target, or --target must name it."""
        if (repository := repository_in(inputs)) is None:
            return None
        if len(chosen := repository.chosen()) != 1:
            names = some_of([each.name for each in chosen], 12) or "none"
            raise InputError(f"choose one of its targets with --target: {names}", repository.tree.given)
        return repository.deployment(chosen[0])

    def _releases(self, charts: list[str], inputs: Inputs) -> dict[str, "Release"]:
        if not charts:
            if (inputs.values or inputs.set_values or inputs.release) and not self.deployment:
                raise InputError(
                    "-f, --set and --release are for Helm charts, and no PATH is one; manifests need no -f"
                )
            return {}
        from podpath.sources.helm.planning import releases_of

        return releases_of(charts, inputs, self.notices)

    def _plain_steps(self, path: str) -> list[Step]:
        if "://" in path and not Path(path).exists() and workspace.unsaved(path) is None:
            raise InputError("podpath reads local files only; download it first, with `helm pull` for a chart", path)
        if path == "-" or not workspace.is_dir(Path(path)):
            return [Step(Path(name_of(path)).name, self._read(path), delete=_deletes(Path(path)))]
        name = Path(path).resolve().name
        if files.is_kustomization(Path(path)):
            from podpath.sources.repository.kustomize import build

            return [Step(name, in_install_order(self._noted(build(Path(path)), path)))]
        found = files.manifests_under(Path(path), self.notices)
        if not found:
            self.notices.append(f"{path}: holds no YAML or JSON files")
        read = {file: self._noted(each, str(file)) for file in found if (each := _if_manifest(file))}
        if found and not read:
            self._read(str(found[0]))  # It says what the file lacks.
        if others := [str(file.relative_to(path)) for file in found if file not in read]:
            self.notices.append(f"{path}: passed over, as not Kubernetes objects: {some_of(others)}")
        applied = [each for file in read if not _deletes(file) for each in read[file]]
        deletions = [Step(file.name, read[file], delete=True) for file in read if _deletes(file)]
        return [Step(name, in_install_order(applied)), *deletions]

    def _read(self, path: str) -> tuple[Document, ...]:
        return self._noted(files.read_file(path), name_of(path))

    def _noted(self, read: files.Read, name: str) -> tuple[Document, ...]:
        self.notices += read.notices
        if not read.documents:
            self.notices.append(f"{name}: holds no objects")
        found = [each for each in read.documents if hooks.annotation(each, hooks.HELM_HOOK)]
        if found and not any(map(hooks.has_argo_order, read.documents)):
            self.notices.append(
                f"{found[0].file}:{found[0].line}: Helm hooks ({len(found)} here) are applied as plain objects, "
                "as kubectl would; give podpath the chart itself to run them as hooks"
            )
        if any(map(sops.is_encrypted, read.documents)):
            self.notices.append(f"{name}: SOPS has encrypted it; it is taken to be decrypted before it is applied")
        return read.documents


def _if_manifest(file: Path) -> files.Read | None:
    from podpath.sources.repository import manifests

    try:
        read = files.read_file(file)
    except InputError:
        if manifests.is_manifest(file, lambda path: decode(read_bytes(str(path)), str(path))):
            raise
        return None
    return (
        read if not read.documents or any(manifests.is_meant_as_object(each.obj) for each in read.documents) else None
    )


def _whole(path: str) -> str:
    """Chart.yaml and kustomization.yaml stand for their folders."""
    named = Path(path)
    is_index = named.name in ("Chart.yaml", *files.KUSTOMIZATION_FILES) and workspace.is_file(named)
    return str(named.parent) if is_index else path


def _is_chart(path: str) -> bool:
    return path != "-" and (files.is_chart(Path(path)) or files.is_chart_archive(Path(path)))


def _deletes(file: Path) -> bool:
    return file.stem.lower().endswith(".delete")
