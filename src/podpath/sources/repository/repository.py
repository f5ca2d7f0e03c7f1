"""A repository with its settings and targets, and one target as the steps that deploy it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import structs

from podpath.engine.state.scenario import Knowledge, Step
from podpath.errors import InputError
from podpath.kube.document import Document
from podpath.kube.objects import Key, dig
from podpath.kube.version import DEFAULT_VERSION, KubeVersion
from podpath.sources import access, workspace
from podpath.sources.cluster.state import Progress, State, no_progress
from podpath.sources.helm.steps import installed_by
from podpath.sources.inputs import Inputs, minor_of
from podpath.sources.repository import git, ordering
from podpath.sources.repository.closure import config_file
from podpath.sources.repository.discovery import Discovery, Target
from podpath.sources.repository.manifests import is_manifest
from podpath.sources.repository.problems import Problem
from podpath.sources.repository.remote import Puller
from podpath.sources.repository.renders import Renders
from podpath.sources.repository.scan import Scan
from podpath.sources.repository.seeds import Seed
from podpath.sources.repository.settings import Section, Settings, read_settings
from podpath.sources.repository.tree import Tree, plain_documents
from podpath.sources.repository.units import KUSTOMIZATION, Context, Unit, key_in
from podpath.sources.repository.walk import walk
from podpath.sources.text.decoding import decode, name_of, read_bytes
from podpath.sources.text.files import SUFFIXES
from podpath.words import near_miss, some_of


class Repository:
    def __init__(
        self, scan: Scan, inputs: Inputs, progress: Progress = no_progress, like: "Repository | None" = None
    ) -> None:
        """`like` is the same repository today, if this is an earlier revision: its settings and caches are used."""
        self.tree, self.inputs, self.progress, self._scan = scan.tree, inputs, progress, scan
        self.settings: Settings = like.settings if like else read_settings(self.tree)
        self._today: Tree = like.tree if like else self.tree
        shared = self.settings.inputs_for("", inputs)
        self.context: Context = (
            replace(like.context, tree=self.tree, passed_over=set(), memo={})
            if like
            else Context(
                self.tree,
                Renders(saves=not inputs.allow_exec),
                Puller(offline=_is_offline(shared)),
                shared,
                _full(shared),
                self._addresses(),
            )
        )
        dumps = (
            each for name in ("", *self.settings.targets) for each in self.settings.inputs_for(name, Inputs()).cluster
        )
        self._scan = scan.without({self.tree.path(each) for each in (*dumps, *inputs.cluster)})
        self._discovery = Discovery(self.context, self._scan, progress)

    @cached_property
    def targets(self) -> list[Target]:
        sections = {".": self.settings.shared, **self.settings.targets}
        defined = [self._defined(name, each) for name, each in sections.items() if each.paths]
        return self._discovery.targets([each for each in defined if each.seeds])

    def chosen(self) -> list[Target]:
        """Those of --target. Without it, all but those that are skipped or wait to be named."""
        by_name = {each.name: each for each in self.targets}
        for name, section in self.settings.targets.items():
            if name not in by_name:
                raise InputError(self._no_such(name), self.settings.file, section.line)
        if not self.inputs.targets:
            return [each for each in self.targets if self.is_checked(each)]
        return list({each.name: each for name in self.inputs.targets for each in self._named(name)}.values())

    def is_checked(self, target: Target) -> bool:
        section = self.settings.targets.get(target.name)
        return not section.skip if section else not target.optional

    def deployment(self, target: Target) -> "Deployment":
        inputs = self.settings.inputs_for(target.name, self.inputs)
        has_chart = len(inputs.paths) > 1 or any(each.kind == "chart" for each in target.seeds)
        if (self.inputs.values or self.inputs.set_values or self.inputs.release) and not has_chart:
            raise InputError(f"-f, --set and --release are for Helm charts, and the target {target.name} is none")
        return Deployment(self, target, inputs)

    def with_contents(self, contents: Mapping[str, bytes]) -> "Repository":
        """The same targets, with these files changed."""
        other = copy(self)
        other.tree, other.targets = self.tree.with_contents(contents), self.targets
        other.context = replace(self.context, tree=other.tree)
        return other

    def using(self, file: str) -> list[Target]:
        path = self.tree.path(file)
        return [each for each in self.targets if path in each.files or path in self.settings_files(each)]

    def settings_files(self, target: Target) -> list[Path]:
        """podpath.toml, and the files that it names for a target."""
        inputs = self.settings.inputs_for(target.name, Inputs())
        named = [each for value in vars(inputs).values() for each in (value if isinstance(value, tuple) else [value])]
        paths = (self.tree.path(each) for each in (self.settings.file, *named) if each and isinstance(each, str))
        return [each for each in paths if self.tree.holds(each) and workspace.is_file(each)]

    def notices(self) -> Iterator[str]:
        waiting = [each for each in self.targets if each.optional and each.name not in self.settings.targets]
        for kind, what in (("chart", "Helm chart"), ("overlay", "kustomization")) if not self.inputs.targets else ():
            names = [self.tree.name(each.seeds[0].path) for each in waiting if each.seeds[0].kind == kind]
            if len(names) > 1:
                yield f"{some_of(names)}: not read, as each is a {what} that nothing uses; name one with --target"
            elif names:
                yield f"{names[0]}: not read, as it is a {what}; name it with --target"
        if not self.inputs.targets and (left := [self.tree.name(each) for each in self._discovery.undeployed()]):
            yield f"not checked, as no target deploys them: {some_of(left)}"

    def _named(self, name: str) -> list[Target]:
        """By its name, or by the end of it if that is unique."""
        name = name.removeprefix("./").rstrip("/") or "."
        found = [each for each in self.targets if each.name == name]
        found = found or [each for each in self.targets if each.name.endswith((f"/{name}", f":{name}"))]
        if len(found) != 1:
            raise InputError(f"--target {self._no_such(name)}")
        return found

    def _no_such(self, name: str) -> str:
        names = [each.name for each in self.targets]
        meant = near_miss(name, names)
        return f"{name} is not one target; " + (
            f"did you mean {meant}?" if meant else f"there are: {some_of(names, 12)}"
        )

    def _defined(self, name: str, section: Section) -> Target:
        paths = (self.tree.path(self._today.name(each)) for each in section.paths)
        seeds = tuple(self._seed(each) for each in paths if each.exists())
        return Target(name, f"{self.settings.file}:{section.line} defines it", seeds)

    def _seed(self, path: Path) -> Seed:
        if (path / "Chart.yaml").is_file() or path.name.endswith((".tgz", ".tar.gz")):
            return Seed("chart", path)
        if config_file(path):
            return Seed("overlay", path)
        if path.is_file():
            return Seed("manifests", path, (path,))
        inner = {*self._scan.charts, *self._scan.overlays}
        found = (each for each in self.tree.files_under(path) if inner.isdisjoint(each.parents))
        return Seed(
            "manifests", path, tuple(f for f in found if f.suffix in SUFFIXES and is_manifest(f, self.tree.text))
        )

    def _addresses(self) -> tuple[str, ...]:
        """A mirror counts: any address under which an Application names a path that is here."""
        found = list(git.addresses(self.tree))
        for file in self._scan.argo:
            try:
                specs = [each.obj.get("spec") for each in self.tree.objects(file)]
            except InputError:
                continue
            for source in (each for spec in specs for each in _sources_in(spec)):
                if str(source.get("path") or "").strip("./") and self.tree.find(str(source["path"])):
                    found.append(str(source.get("repoURL")))
        return tuple(dict.fromkeys(found))


@dataclass(frozen=True)
class Plan:
    units: tuple[Unit, ...]
    """Those of the target's cluster, in order."""
    steps: tuple[Step, ...]
    problems: tuple[Problem, ...]


@dataclass(eq=False)
class Deployment:
    """One target. `prepare` is called once the cluster's state is known, and sets `plan`."""

    repository: Repository
    target: Target
    inputs: Inputs
    before: "Deployment | None" = None
    """The same target, already prepared, at the revision that this one upgrades."""
    plan: Plan = field(init=False)
    _context: Context = field(init=False)

    @property
    def path(self) -> str:
        return self.repository.tree.given

    @property
    def unsure(self) -> frozenset[Key]:
        """What may exist though nothing that was rendered makes it."""
        return frozenset(ordering.maybe_made_by_unchecked(self.plan.units))

    def preview(self) -> Iterator[Document]:
        """Enough of the objects to tell what to read from a live cluster."""
        for unit in self.target.own_units:
            yield from unit.documents
            yield Document({"apiVersion": "v1", "kind": "List", "metadata": {"namespace": unit.namespace}})

    def prepare(self, state: State, version: KubeVersion) -> list[Step]:
        earlier = self.before.plan.steps if self.before else ()
        exact = state.server_version if minor_of(state.server_version or "") == version.minor else None
        releases = {_release_of(each) for each in state.documents if not _is_owned_pod(each.obj)}
        releases |= {(each.namespace, each.release) for each in (self.before.plan.units if self.before else ())}
        self._context = replace(
            self.repository.context,
            inputs=self.inputs,
            kube_version=exact or f"{version}.0",
            cluster=self.target.cluster,
            knowledge=Knowledge(self.inputs.complete, frozenset(state.listed)),
            known={key_in(each): each for each in state.documents if each.obj["kind"] != "Pod"},
            installed=frozenset(releases),
            existing=tuple(state.documents),
            given_values=tuple(
                each for path in self.inputs.values for each in plain_documents(decode(read_bytes(path), name_of(path)))
            ),
            memo={},
        )
        self.plan = self._planned(self._context, self.repository.progress)
        return [*earlier, *self.plan.steps]

    def with_contents(self, contents: Mapping[str, bytes]) -> Plan:
        """The plan if these files were changed. What does not depend on them is not rendered again."""
        tree = self._context.tree.with_contents(contents)
        given = tuple(
            each
            for path in self.inputs.values
            for each in plain_documents(decode(contents.get(path) or read_bytes(path), path))
        )
        return self._planned(replace(self._context, tree=tree, given_values=given), no_progress)

    def _planned(self, context: Context, progress: Progress) -> Plan:
        found = _without_overlap(walk(context, self.target.seeds, progress), context.tree)
        is_whole = all(e.rendered and not e.has_gaps for e in found if e.key.kind == KUSTOMIZATION or not e.parent)
        waits, problems = ordering.dependencies(found, whole=is_whole and self.target.seeds[0].kind == "flux")
        units = [each for each in ordering.in_order(found, waits) if each.cluster == self.target.cluster]
        keys = {each.key for each in units}
        problems = [*(each for unit in units for each in unit.problems), *(p for p in problems if p.subject in keys)]
        if self.target.guessed and not (self.inputs.values or self.inputs.set_values):
            problems = list(map(_as_unknown, problems))
        namespaces = {key_in(each).name for each in self._context.existing if each.obj["kind"] == "Namespace"}
        default = self.inputs.namespace or "default"
        installed, gone = self._installed(units)
        namespaces |= {
            each.namespace for each in (self.before.plan.units if self.before else ()) if each.creates_namespace
        }
        steps = ordering.steps_of(units, waits, installed, namespaces | {"default", "kube-system"}, self.inputs)
        steps += ordering.removals(gone, units, default)
        return Plan(tuple(units), tuple(replace(each, path=self.path) for each in steps), tuple(problems))

    def _installed(self, units: list[Unit]) -> tuple[dict[Key, Sequence[Document]], list[Unit]]:
        """What each unit had before, and the units that are no more."""
        installed: dict[Key, Sequence[Document]] = {
            each.key: installed_by(each.release, each.namespace, self._context.existing, ())
            for each in units
            if each.release and (each.namespace, each.release) in self._context.installed
        }
        earlier = self.before.plan.units if self.before else ()
        installed |= {each.key: ordering.applied(each) for each in earlier if each.rendered}
        now = {each.key: each for each in units}
        if earlier:
            installed = ordering.less_moved(installed, units, self.inputs.namespace or "default")
        gone = [each for each in earlier if each.key not in now and each.parent and each.parent.prunes]
        return installed, [each for each in gone if all(now[up.key].rendered for up in each.ancestors if up.key in now)]


def _without_overlap(units: list[Unit], tree: Tree) -> list[Unit]:
    """What a seed applies by hand and a deploy tool then takes over is applied once, by the tool."""
    for seed in (each for each in units if not each.parent):
        taken = {(key_in(each), each.file) for unit in units if unit.parent for each in unit.documents}
        seed.documents = tuple(each for each in seed.documents if (key_in(each), each.file) not in taken)
    return units


def _as_unknown(problem: Problem) -> Problem:
    note = "Nothing in the repository says which values it is given. Name them for this target in podpath.toml."
    return (
        structs.replace(problem, severity="unknown", notes=(*problem.notes, note))
        if problem.severity == "error"
        else problem
    )


def _is_owned_pod(obj: Any) -> bool:
    """Most of a cluster's objects are, and Helm made none of them."""
    return obj["kind"] == "Pod" and isinstance(metadata := obj.get("metadata"), dict) and "ownerReferences" in metadata


def _release_of(document: Document) -> tuple[str, str]:
    namespace, name = (
        dig(document.obj, "metadata", "annotations", f"meta.helm.sh/release-{each}") for each in ("namespace", "name")
    )
    return str(namespace), str(name)


def _sources_in(spec: Any) -> Iterator[dict[str, Any]]:
    listed = dig(spec, "sources")
    yield from (
        each for each in (listed if isinstance(listed, list) else [dig(spec, "source")]) if isinstance(each, dict)
    )


def _is_offline(inputs: Inputs) -> bool:
    return inputs.offline or access.is_offline() or os.environ.get("PODPATH_OFFLINE", "") not in ("", "0")


def _full(inputs: Inputs) -> str:
    return f"1.{minor_of(inputs.kube_version or '') or DEFAULT_VERSION.minor}.0"
