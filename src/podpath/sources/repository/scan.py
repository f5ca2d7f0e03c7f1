"""A first look at a folder, with no rendering: what is in it, and whether it is more than loose manifests."""

import re
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from podpath.errors import InputError
from podpath.sources import workspace
from podpath.sources.repository.manifests import is_manifest
from podpath.sources.repository.tree import Tree
from podpath.sources.text.files import KUSTOMIZATION_FILES, SUFFIXES

SETTINGS = "podpath.toml"

_HELMFILE = re.compile(r"helmfile\.ya?ml(\.gotmpl)?")
_HELMFILE_KEYS = frozenset(
    b"releases repositories environments helmDefaults helmfiles bases templates values hooks commonLabels "
    b"missingFileHandler kubeVersion apiVersions".split()
)
_FLUX = re.compile(rb"""apiVersion"?: *["']?((kustomize|helm)\.toolkit\.fluxcd|fluxcd\.controlplane)\.io/""")
_ARGO_KIND = re.compile(
    rb"""(?m)^[ {]{0,4}"?kind"?: *["']?Application(Set)?["']?,?\s*(#.*)?$|"kind": ?"Application(Set)?\""""
)
_ARGO_APPS = b"name: argocd-apps"
"""Argo CD's own chart, which makes Applications of its values."""
_LARGEST = 2**22


class Scan(Struct, dict=True):
    tree: Tree
    charts: list[Path] = msgspec.field(default_factory=list)
    overlays: list[Path] = msgspec.field(default_factory=list)
    helmfiles: list[Path] = msgspec.field(default_factory=list)
    flux: list[Path] = msgspec.field(default_factory=list)
    argo: list[Path] = msgspec.field(default_factory=list)
    templates: list[Path] = msgspec.field(default_factory=list)
    """Those of charts, where they have objects of Flux or Argo CD."""
    others: list[Path] = msgspec.field(default_factory=list)
    """Every YAML and JSON file that is in no chart."""

    @staticmethod
    def of(tree: Tree) -> "Scan":
        scan, files = Scan(tree), tree.files_under(tree.folder)
        charts = {each.parent for each in files if each.name == "Chart.yaml"}
        scan.charts = sorted(each for each in charts if charts.isdisjoint(each.parents))
        unnamed = []
        for file in files:
            if charts and not charts.isdisjoint(file.parents):
                is_template = "templates" in file.parts or file.name == "Chart.yaml"
                scan.templates += [file] if is_template and scan._tool_in(file) else []
            elif file.name in KUSTOMIZATION_FILES:
                scan.overlays.append(file.parent)
            elif _HELMFILE.fullmatch(file.name) or file.parent.name == "helmfile.d":
                scan.helmfiles.append(file.parent if file.parent.name == "helmfile.d" else file)
            elif file.name.endswith((".yaml", ".yml", ".yaml.gotmpl")) and scan._lists_releases(file):
                unnamed.append(file)
            elif file.suffix.lower() in SUFFIXES and not file.name.startswith("."):
                scan.others.append(file)
                {"flux": scan.flux, "argo": scan.argo}.get(scan._tool_in(file), []).append(file)
        scan.helmfiles = list(dict.fromkeys(scan.helmfiles or unnamed))
        return scan

    def without(self, dumps: set[Path]) -> "Scan":
        """A cluster's dump that is kept in the repository is nothing that the repository deploys."""

        def others(files: list[Path]) -> list[Path]:
            return [each for each in files if each not in dumps and dumps.isdisjoint(each.parents)]

        return (
            structs.replace(self, others=others(self.others), flux=others(self.flux), argo=others(self.argo))
            if dumps
            else self
        )

    def _content(self, file: Path) -> bytes:
        try:
            content = b"" if file.is_file() and file.stat().st_size > _LARGEST else self.tree.read(file)
            return self.tree.text(file).readable.encode() if content.startswith((b"\xff\xfe", b"\xfe\xff")) else content
        except (InputError, OSError):
            return b""

    def _lists_releases(self, file: Path) -> bool:
        """A helmfile under another name, as `helmfile -f` takes."""
        content = self._content(file)
        keys = set(re.findall(rb"(?m)^(\w+):", content)) if b"releases:" in content else set()
        return b"releases" in keys and keys <= _HELMFILE_KEYS and bool(re.search(rb"(?m)^[ -]+chart: *\S", content))

    def _tool_in(self, file: Path) -> str:
        content = self._content(file)
        if file.name == "Chart.yaml":
            return "argo" if _ARGO_APPS in content else ""
        if b"argoproj.io/" in content and _ARGO_KIND.search(content) and b"CustomResourceDefinition\n" not in content:
            return "argo"
        return "flux" if b"fluxcd" in content and _FLUX.search(content) else ""

    @property
    def has_targets(self) -> bool:
        """Whether it is a repository, and not one chart, one kustomization or a folder of manifests."""
        folder = self.tree.folder
        if workspace.is_file(folder / SETTINGS):
            return True
        if folder in self.charts:
            return False
        if folder in self.overlays:
            return self.has_deploy_tool
        return self.has_deploy_tool or (bool(self.charts or self.overlays) and not self.manifests)

    @property
    def has_deploy_tool(self) -> bool:
        return bool(self.flux or self.argo or self.helmfiles or self.templates)

    @cached_property
    def manifests(self) -> list[Path]:
        """Those that are in no folder with a kustomization, and are not some other tool's templates."""
        overlays = set(self.overlays)
        found = (each for each in self.others if overlays.isdisjoint(each.parents))
        found = (each for each in found if each.parent.name != "templates" or b"{{" not in self.tree.read(each))
        return [each for each in found if is_manifest(each, self.tree.text)]
