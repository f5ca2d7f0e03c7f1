"""The library's entry points, and the one place where add-ons, sources and the engine are put together."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import msgspec

from podpath.addons import installed, with_descriptions
from podpath.diagnose import catalogue
from podpath.diagnose.context import DiagnosisContext
from podpath.engine.loop.settled import SettledClusters
from podpath.engine.loop.simulation import Run, simulate
from podpath.engine.state.scenario import Scenario
from podpath.errors import InputError
from podpath.report import Report
from podpath.scoped import set_to
from podpath.sources import load as sources
from podpath.sources import workspace
from podpath.sources.cluster.state import Progress, no_progress
from podpath.sources.inputs import Inputs, minor_of
from podpath.sources.paths import DEPLOYMENT
from podpath.sources.repository.opening import repository_in

if TYPE_CHECKING:
    from podpath.diagnose.repair import Repair
    from podpath.diagnose.report import Diagnosis
    from podpath.sources.repository.repository import Deployment, Repository
    from podpath.sources.text.edit import Rewrite
    from podpath.targets import Judge


@dataclass(frozen=True)
class Text:
    """Stands wherever a file may. Findings and edits give `name` as its file, and no such file need exist."""

    name: str
    content: str | bytes


_File = str | os.PathLike[str] | Text
_Overlay = Mapping[str, str | bytes] | Mapping[Path, str | bytes]
_Fixes = bool | Collection[str]
_CLUSTERS = ("cluster", "context", "nodes")


class Options(TypedDict, total=False):
    """The command's options. Each is a field of `Inputs`."""

    complete: bool
    cluster: _File | Iterable[_File] | None
    context: str | None
    nodes: str | Iterable[str]
    pools: _File | None
    namespace: str | None
    values: _File | Iterable[_File]
    set_values: str | Iterable[str]
    release: str | None
    reuse_values: bool
    wait: bool
    take_ownership: bool
    helm_version: int | None
    server_side: bool
    kube_version: str | None
    feature_gates: str | Iterable[str]
    user: str | None
    groups: str | Iterable[str]
    operators: str | Iterable[str]
    operator_files: _File | Iterable[_File]
    assume_webhooks_allow: bool
    trust_webhooks: str | Iterable[str]
    ask_cluster: bool
    check_images: bool
    inert: str | Iterable[str]
    targets: str | Iterable[str]
    base: str | None
    offline: bool
    allow_exec: bool


def check(*paths: _File, ignore: str | Iterable[str] = (), **options: Unpack[Options]) -> Report:
    """Applies each path as a step and reports what becomes of every pod. Raises `InputError` for bad input.

    The keywords are the command's options: `values` is `-f`, `set_values` is `--set`, `user` and `groups` are `--as`
    and `--as-group`.
    """
    return Session(**options).check(*paths, ignore=ignore)


class Session:
    """Checks many inputs against one cluster, which is read and settled when the first check needs it.

    Files are read anew by each check, and a dump or snapshot when it has changed. No check sees what another applied.
    Checks of one session take turns.
    """

    def __init__(self, *, ignore: str | Iterable[str] = (), **options: Unpack[Options]) -> None:
        self._texts: dict[Path, bytes] = {}
        self._inputs = _with_options(Inputs(), options, self._texts)
        self._inputs.validate()
        self._addons = installed()
        self._ignored = self._codes(ignore)
        with workspace.Workspace(self._texts).entered():
            with_descriptions(self._addons, self._inputs.operator_files).declaring(self._inputs.operators)
        self._states, self._clusters, self._renders = sources.States(), SettledClusters(), workspace.Renders()
        self._lock = threading.RLock()

    def check(
        self,
        *paths: _File,
        overlay: _Overlay | None = None,
        ignore: str | Iterable[str] = (),
        fixes: bool | str | Iterable[str] = True,
        cancel: Callable[[], bool] | None = None,
        **options: Unpack[Options],
    ) -> Report:
        """What `podpath.check` gives for these paths, with the session's options and then these.

        `overlay` is unsaved text by file name, which every reader sees in place of the disk. `fixes` may be the
        ids of the only findings to search fixes for. `cancel` is asked now and then, and once it is true the check
        raises `CancelledError`.
        """
        codes = [*self._ignored, *self._codes(ignore)]
        texts: dict[Path, bytes] = {}
        inputs = _with_options(self._inputs, {**options, "paths": paths}, texts)
        wanted = fixes if isinstance(fixes, bool) else {fixes} if isinstance(fixes, str) else set(fixes or ())
        with self._entered(_unsaved(overlay) | texts, cancel):
            return self._report(inputs, until_cancelled, fixes=wanted).accepting(codes)

    def targets(
        self,
        folder: str | os.PathLike[str] = ".",
        file: str | os.PathLike[str] | None = None,
        *,
        overlay: _Overlay | None = None,
    ) -> list[str]:
        """The names of a repository's targets or, with `file`, of those that use that file.

        Each can be given to `check` as `targets`. A folder of loose manifests is one target, named ".".
        """
        with self._entered(overlay):
            repository = repository_at(os.fspath(folder), self._inputs)
            return [each.name for each in (repository.using(os.fspath(file)) if file else repository.targets)]

    def refresh(self) -> None:
        """Has the next check that needs a live cluster read it again."""
        with self._lock:
            self._states.forget_live()

    def _codes(self, given: str | Iterable[str]) -> list[str]:
        return [catalogue.entry(self._addons, each).code for each in ([given] if isinstance(given, str) else given)]

    @contextmanager
    def _entered(self, overlay: _Overlay | None = None, cancel: Callable[[], bool] | None = None) -> Iterator[None]:
        with self._lock, workspace.Workspace(self._texts | _unsaved(overlay), self._renders, cancel).entered():
            workspace.stop_if_cancelled()
            yield

    def _report(
        self, inputs: Inputs, progress: Progress, *, fixes: _Fixes, then: "Callable[[Checked], Report] | None" = None
    ) -> Report:
        then = then or (lambda each: each.report)
        if judge := self._judge(inputs, progress, fixes=fixes):
            return judge.report(lambda each: then(Checked(each.scenario, each.diagnosis.context.run, each.report)))
        return then(self._check(inputs, progress, fixes=fixes))

    def _judge(self, inputs: Inputs, progress: Progress, *, fixes: _Fixes = True) -> "Judge | None":
        """None unless a path is a repository."""
        inputs.validate()
        repository = repository_in(inputs, progress)
        return self._judge_of(repository, progress, fixes) if repository else None

    def _judge_of(self, repository: "Repository", progress: Progress, fixes: _Fixes) -> "Judge":
        from podpath.targets import Judge

        def play(deployment: "Deployment") -> tuple[Scenario, Run, tuple[str, ...]]:
            scenario, notices = self._load_target(deployment, progress)
            return scenario, self._clusters.simulate(scenario, progress), notices

        return Judge(repository, self._addons, play, progress, fixes)

    def _load(self, inputs: Inputs, progress: Progress, *, events: bool = False) -> sources.Loaded:
        addons = with_descriptions(self._addons, inputs.operator_files)
        return sources.load(inputs, addons, progress, events=events, states=self._states)

    def _load_target(self, deployment: "Deployment", progress: Progress) -> sources.Loaded:
        with set_to(DEPLOYMENT, deployment):
            return self._load(deployment.inputs, progress)

    def _check(self, inputs: Inputs, progress: Progress, *, fixes: _Fixes = True) -> "Checked":
        from podpath.diagnose.report import diagnose

        scenario, notices = self._load(inputs, progress)
        run = self._clusters.simulate(scenario, progress)
        report = diagnose(DiagnosisContext(run), progress=progress, fixes=fixes).report(notices)
        return Checked(scenario, run, report)


class Checked(msgspec.Struct, frozen=True):
    """A report with what is behind it, for podpath's own commands."""

    scenario: Scenario
    run: Run
    report: Report


def checked(
    inputs: Inputs, progress: Progress = no_progress, session: Session | None = None, *, fixes: bool = True
) -> Checked:
    """A check of inputs that the command line has parsed. The session gives its caches, and not its options."""
    session = session or Session()
    with session._lock, workspace.Workspace(renders=session._renders).entered():
        return session._check(inputs, progress, fixes=fixes)


def reported(
    inputs: Inputs, progress: Progress, *, fixes: bool = True, then: Callable[[Checked], Report] | None = None
) -> Report:
    """The report of `podpath check`. `then` has the last word on each cluster's part of it."""
    session = Session()
    with workspace.Workspace(renders=session._renders).entered():
        return session._report(inputs, progress, fixes=fixes, then=then)


def repaired(
    inputs: Inputs, choose: "Callable[[Diagnosis], Repair]", progress: Progress
) -> "tuple[Repair, list[Rewrite]]":
    """What `podpath fix` would do, and the files as they would then be."""
    from podpath.diagnose.report import diagnose
    from podpath.sources.text.edit import rewrites

    if judge := Session()._judge(inputs, progress):
        return judge.repaired(choose)
    context = DiagnosisContext(simulate(load(inputs, progress).scenario, progress))
    chosen = choose(diagnose(context, progress=progress))
    return chosen, rewrites(chosen.edits)


def repository_at(folder: str, inputs: Inputs, progress: Progress = no_progress) -> "Repository":
    """Any folder, taken as a repository."""
    if not workspace.is_dir(Path(folder)):
        raise InputError("this is not a folder", folder)
    found = repository_in(replace(inputs, paths=(folder,)), progress, always=True)
    assert found
    return found


def load(inputs: Inputs, progress: Progress = no_progress, *, events: bool = False) -> sources.Loaded:
    """The engine's input, with every installed add-on in reach."""
    return sources.load(inputs, with_descriptions(installed(), inputs.operator_files), progress, events=events)


def on_version(
    inputs: Inputs, version: str, progress: Progress, read: Callable[[Inputs, Progress], sources.Loaded] = load
) -> Report:
    """What would change on another version of Kubernetes."""
    from podpath.diagnose.whatif.version import compare_versions
    from podpath.sources.versions import cluster_minor, known_version

    notices: list[str] = []
    target = known_version(version, "version", notices)
    if not (inputs.paths or inputs.cluster or inputs.context):
        raise InputError("say what is to be upgraded: give manifests, --cluster or --context")
    loaded = read(inputs, progress)
    present, steps = loaded.scenario, loaded.scenario.steps
    if "-" not in inputs.paths and any(each.medium == "helm" for step in steps for each in step.documents):
        # A chart may render differently for each version.
        steps = read(replace(inputs, kube_version=str(target), feature_gates=()), progress).scenario.steps
    now = present.settings.version
    future = replace(present, steps=steps, settings=replace(present.settings, version=now.upgraded_to(target.minor)))
    really = minor_of(inputs.kube_version or "") or cluster_minor(present.existing) or now.minor
    report = compare_versions(present, future, min(really, now.minor), progress)
    return replace(report, notices=(*notices, *loaded.notices, *report.notices))


def until_cancelled(label: str, done: int, total: int) -> None:
    """Progress that shows nothing, and ends a check that was cancelled."""
    workspace.stop_if_cancelled()


def _with_options(inputs: Inputs, options: Mapping[str, Any], texts: dict[Path, bytes]) -> Inputs:
    """The content of each `Text` is put into `texts`. A cluster takes the place of one that was given another way."""

    def plain(given: Any) -> Any:
        if not isinstance(given, Text):
            return os.fspath(given) if isinstance(given, os.PathLike) else given
        file, content = _file_of(given)
        if texts.setdefault(file, content) != content:
            raise InputError("two different texts have this name", given.name)
        return given.name

    defaults = {each.name: each.default for each in fields(Inputs)}
    has_cluster = any(options.get(name) not in (None, (), []) for name in _CLUSTERS)
    changes: dict[str, Any] = {name: defaults[name] for name in (*_CLUSTERS, "ask_cluster") if has_cluster}
    for name, given in options.items():
        if name not in defaults:
            raise TypeError(f"podpath has no option {name!r}")
        if isinstance(defaults[name], tuple):
            changes[name] = tuple(map(plain, [given] if isinstance(given, str | os.PathLike | Text) else given or ()))
        else:
            changes[name] = plain(given)
    return replace(inputs, **changes)


def _unsaved(overlay: _Overlay | None) -> dict[Path, bytes]:
    return dict(_file_of(Text(os.fspath(name), content)) for name, content in (overlay or {}).items())


def _file_of(text: Text) -> tuple[Path, bytes]:
    if text.name in ("", "-") or "\0" in text.name or Path(text.name).is_dir():
        raise InputError(f"{text.name!r} cannot be the name of a text; give it one that a file could have")
    content = text.content.encode(errors="surrogatepass") if isinstance(text.content, str) else text.content
    return workspace.real(text.name), content
