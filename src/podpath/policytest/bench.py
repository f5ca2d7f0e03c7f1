"""Where tests run: the engine with the setup applied, and a lab that is started when a test first needs it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from podpath.api import load
from podpath.engine.loop.cluster import Cluster
from podpath.engine.loop.simulation import simulate
from podpath.engine.operators.parts import operator_of
from podpath.engine.state.scenario import Progress, Scenario, Step
from podpath.errors import InputError
from podpath.kube.document import Document
from podpath.kube.objects import Obj, kind_of
from podpath.kube.version import DEFAULT_VERSION
from podpath.policytest import addons
from podpath.policytest.expressions.evaluate import Context
from podpath.policytest.failures import Failure
from podpath.policytest.running.documents import Files
from podpath.policytest.running.scope import resolved
from podpath.policytest.suite import schema
from podpath.policytest.suite.model import Case, Suite
from podpath.policytest.targets.engine import EngineTarget
from podpath.policytest.targets.target import Target
from podpath.sources.cluster.nodes import node_documents
from podpath.sources.inputs import Inputs
from podpath.sources.versions import final_version

_ONE_NODE = "1x64cpu,256Gi"


class Choices(NamedTuple):
    only_lab: bool = False
    jobs_succeed: bool = False


class Bench:
    def __init__(self, inputs: Inputs, suite: Suite, choices: Choices, progress: Progress, stack: ExitStack) -> None:
        self.files = Files()
        loaded = load(replace(inputs, complete=True), progress)
        self.notices = loaded.notices
        self._given = loaded.scenario
        self._objects = {case: list(_objects_of(case, (schema.Write, schema.Check))) for case in suite.cases}
        objects = [each for own in self._objects.values() for each in own]
        self._api_versions = tuple(dict.fromkeys(each["apiVersion"] for each in objects))
        settings = self._given.settings
        names = addons.shown_by(self._given, objects)
        settings = replace(settings, addons=settings.addons.declaring(names))
        written = [Document(each) for case in suite.cases for each in _objects_of(case, (schema.Write,))]
        if written and not inputs.kube_version:
            notices: list[str] = []
            installed = [each for step in self._given.steps for each in step.documents]
            settings = replace(settings, version=final_version(None, inputs, (), (*installed, *written), notices))
            self.notices += tuple(notices)
        self._setup = replace(_with_a_node(self._given), settings=settings)
        self._choices, self._progress, self._stack = choices, progress, stack
        self._version = settings.version if settings.version != DEFAULT_VERSION or inputs.kube_version else None
        self._in_lab = {case for case in suite.cases if choices.only_lab or self._prefers_lab(case)}
        self.cluster = _installed(self._setup)

    def needs_lab(self, case: Case) -> bool:
        return case in self._in_lab

    def target_for(self, case: Case, cluster: Cluster | None = None) -> Target:
        if self.needs_lab(case):
            return self.lab
        return EngineTarget(cluster or self.cluster, self._api_versions, jobs_succeed=self._choices.jobs_succeed)

    def caveats(self, case: Case) -> Iterator[str]:
        """How an add-on, or the lack of one, may have made a test fail."""
        store = self.cluster.store
        for kind in dict.fromkeys(map(kind_of, self._objects[case])):
            for name in addons.modelling(store.settings.addons, {kind}):
                if self.needs_lab(case):
                    yield f"a test failed in a lab, where the add-on {name} does not run"
                elif not store.settings.addons.runs(name):
                    yield f"a test failed, and nothing acted on its {kind}; `--operator {name}` runs that add-on"
                elif operator_of(store, kind):
                    yield f"of all that the operator {name} makes, podpath has only what decides whether pods start"

    def _prefers_lab(self, case: Case) -> bool:
        """A lab answers all that a program may ask, but no add-on runs in it."""
        return case.runs_programs and not addons.shown_by(self._given, self._objects[case])

    @cached_property
    def lab(self) -> Target:
        from podpath.lab.lab import Lab
        from podpath.policytest.targets.lab import LabTarget

        self._progress("Starting a lab", 0, 0)
        target = LabTarget(self._stack.enter_context(Lab(self._version)))
        target.install(self._setup)
        return target


@contextmanager
def set_up(inputs: Inputs, suite: Suite, choices: Choices, progress: Progress) -> Iterator[Bench]:
    with ExitStack() as stack:
        yield Bench(inputs, suite, choices, progress, stack)


def _objects_of(case: Case, verbs: tuple[type[schema.Write | schema.Check], ...]) -> Iterator[Obj]:
    """What these operations of a test are about, as far as can be told before it runs."""
    files, context = Files(), Context({})
    for binding in (*(case.scenario.bindings if case.scenario else ()), *case.spec.bindings):
        with suppress(Failure):
            context = context.bind(**resolved(binding, context))
    for action in (each.action for each in case.operations() if isinstance(each.action, verbs)):
        with suppress(Failure):  # running the test reports it
            read = files.subjects(case.folder, context.text(action.file)) if action.file else ()
            for obj in (action.resource or {}, *(each.obj for each in read)):
                if all(isinstance(obj.get(field), str) for field in ("apiVersion", "kind")):
                    yield obj


def _with_a_node(setup: Scenario) -> Scenario:
    """Suites are written for a cluster such as kind's, which has one."""
    if any(document.obj["kind"] == "Node" for step in setup.steps for document in step.documents):
        return setup
    return replace(setup, steps=(Step("the node", node_documents([_ONE_NODE])), *setup.steps))


def _installed(setup: Scenario) -> Cluster:
    cluster = simulate(setup).cluster
    for _, document, refusal in cluster.refused:
        position = document.locate(refusal.reasons[0].path if refusal.reasons else ())
        raise InputError(f"the setup is refused: {refusal.kubectl}", position.file, position.line)
    return cluster
