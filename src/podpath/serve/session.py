"""The session that both servers use. Its limits come from the server's command line alone."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from podpath import addons
from podpath.api import Session, until_cancelled
from podpath.diagnose.context import DiagnosisContext
from podpath.diagnose.report import Diagnosis, diagnose
from podpath.engine.loop.simulation import Run
from podpath.engine.state.scenario import Progress
from podpath.report import Report
from podpath.sources import programs, workspace
from podpath.sources.access import Access
from podpath.sources.cluster.state import State
from podpath.sources.cluster.withheld import without_data
from podpath.sources.inputs import Inputs
from podpath.sources.load import Loaded, States
from podpath.sources.repository.opening import repository_in

if TYPE_CHECKING:
    from podpath.sources.repository.repository import Deployment, Repository
    from podpath.targets import Judge


class _PatientStates(States):
    def __init__(self, closing: threading.Event) -> None:
        super().__init__()
        self._closing = closing

    def read(self, *args: Any, **kwargs: Any) -> State:
        with structs.replace(workspace.current(), cancel=self._closing.is_set).entered():
            return super().read(*args, **kwargs)


class _StatesWithoutSecrets(States):
    """An agent writes its own policies and templates, and either could print a Secret that it was let look up."""

    def read(self, *args: Any, **kwargs: Any) -> State:
        state = super().read(*args, **kwargs)
        documents = [
            replace(each, obj=without_data(each.obj, {})) if each.obj["kind"] == "Secret" else each
            for each in state.documents
        ]
        return structs.replace(state, documents=documents)


class ServerSession(Session):
    """`access` need not name the files and the context that `inputs` do. The methods below run inside `entered`."""

    def __init__(self, inputs: Inputs, access: Access, *, patient: bool = False) -> None:
        """If it is `patient`, only `closing` ends the reading of a cluster, which each key would start over."""
        super().__init__(**asdict(inputs))
        self.closing = threading.Event()
        if patient:
            self._states = _PatientStates(self.closing)
        if access.roots is not None:
            self._states = _StatesWithoutSecrets()
        self.inputs = inputs
        own = (Path(addons.__file__).parent, programs.cache_folder() / "charts")
        given = (*inputs.cluster, *inputs.operator_files, *filter(None, [inputs.pools]))
        self.access = structs.replace(
            access,
            roots=access.roots and (*access.roots, *map(workspace.real, own), *map(workspace.real, given)),
            contexts=access.contexts | {each for each in [inputs.context] if each},
        )
        self.refused_contexts: set[str] = set()
        """Those that a podpath.toml has named in vain."""

    @contextmanager
    def _entered(self, overlay: Any = None, cancel: Callable[[], bool] | None = None) -> Iterator[None]:
        with self.access.entered(), super()._entered(overlay, cancel):
            yield

    def entered(
        self, overlay: Mapping[Path, str], cancel: Callable[[], bool] | None = None
    ) -> AbstractContextManager[None]:
        return self._entered(overlay, cancel)

    def judge(self, repository: "Repository", fixes: bool | Collection[str] = False) -> "Judge":
        return self._judge_of(repository, until_cancelled, fixes)

    def report(self, inputs: Inputs, *, fixes: bool) -> Report:
        return self._report(inputs, until_cancelled, fixes=fixes)

    def diagnosed(self, inputs: Inputs, fixes: bool | Collection[str] = False) -> tuple[Diagnosis, Report]:
        """For inputs that come from a podpath.toml, and name no repository."""
        inputs, refusals = self._permitted(inputs)
        run, notices = self.simulated(inputs)
        diagnosis = diagnose(DiagnosisContext(run), progress=until_cancelled, fixes=fixes)
        return diagnosis, diagnosis.report((*refusals, *notices))

    def simulated(self, inputs: Inputs) -> tuple[Run, tuple[str, ...]]:
        scenario, notices = self.loaded(inputs)
        return self._clusters.simulate(scenario, until_cancelled), notices

    def loaded(self, inputs: Inputs, progress: Progress = until_cancelled, *, events: bool = False) -> Loaded:
        """One cluster's input. A repository with one chosen target brings that target's settings."""
        repository = repository_in(inputs, progress)
        if repository and len(chosen := repository.chosen()) == 1:
            return self._load_target(repository.deployment(chosen[0]), progress)
        return self._load(inputs, progress, events=events)

    def _load_target(self, deployment: "Deployment", progress: Progress) -> Loaded:
        deployment.inputs, refusals = self._permitted(deployment.inputs)
        scenario, notices = super()._load_target(deployment, progress)
        return Loaded(scenario, (*refusals, *notices))

    def _permitted(self, inputs: Inputs) -> tuple[Inputs, tuple[str, ...]]:
        """Without its cluster a target is still checked, as one of which nothing is known."""
        if inputs.context is None or inputs.context in self.access.contexts:
            return inputs, ()
        self.refused_contexts.add(inputs.context)
        return replace(inputs, context=None, complete=False), (refusal_of(inputs.context),)


def refusal_of(context: str) -> str:
    return (
        f"podpath.toml names the context `{context}`, which the server may not read, so no cluster was checked "
        "against; start the server with --allow-context to let it"
    )
