"""Runs one test: its namespace, its steps with their catch and finally, and then its cleanup in reverse."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import structs

from podpath.engine.apiserver.apply import merge_patch
from podpath.policytest.expressions.evaluate import Context
from podpath.policytest.failures import Failure, Unsupported
from podpath.policytest.results import Outcome, Problem, TestResult
from podpath.policytest.running import checks, programs, queries, writes
from podpath.policytest.running.documents import Subject
from podpath.policytest.running.scope import Scope
from podpath.policytest.running.state import Run
from podpath.policytest.suite import schema
from podpath.policytest.suite.model import Case, Operation, Step, Suite, Where
from podpath.policytest.targets.target import GENERATED, Address

_SETTING_UP = "(setting up)"
_NAMESPACE_SECONDS = 60


class _Leftovers(NamedTuple):
    step: Step
    scope: Scope
    objects: list[tuple[Address, Where]]


def run_case(case: Case, suite: Suite, run: Run) -> TestResult:
    started, runner = time.monotonic(), _Runner(case, suite, run)
    runner.play()
    outcome: Outcome = "unsupported" if runner.unsupported else "failed" if runner.problems else "passed"
    problems = tuple(structs.replace(each, message=run.secrets.hide(each.message)) for each in runner.problems)
    position, seconds = case.where.position, round(time.monotonic() - started, 3)
    log = tuple(map(run.secrets.hide, run.log))
    return TestResult(case.name, position.file, position.line, outcome, run.target.name, seconds, problems, log)


def not_run(case: Case) -> TestResult | None:
    """The result of a test that is skipped, or that is known beforehand to need something unsupported."""
    position = case.where.position
    if case.skipped:
        return TestResult(case.name, position.file, position.line, "skipped", log=(case.skipped,))
    problems = tuple(_unsupported(case))
    return TestResult(case.name, position.file, position.line, "unsupported", problems=problems) if problems else None


def _unsupported(case: Case) -> Iterator[Problem]:
    one_cluster = "`clusters` is not supported: a test has one cluster, the engine or a lab"
    if case.spec.clusters:
        yield _problem(_SETTING_UP, "", one_cluster, case.where.at("spec", "clusters"))
    for step in case.steps:
        if step.options.clusters:
            yield _problem(step.name, "", one_cluster, step.where.at("clusters"))
        for each in (*step.try_, *step.catch, *step.finally_, *step.cleanup):
            if each.action.clusters:
                yield _problem(step.name, each.name, one_cluster, each.where.at("clusters"))
            elif isinstance(each.action, schema.Proxy):
                yield _problem(step.name, each.name, "`proxy` is not supported: no container runs", each.where)


def _problem(step: str, operation: str, message: str, where: Where) -> Problem:
    position = where.position
    return Problem(step, operation, message, position.file, position.line)


class _Runner:
    def __init__(self, case: Case, suite: Suite, run: Run) -> None:
        self.problems: list[Problem] = []
        self.unsupported = False
        self._case, self._suite, self._run = case, suite, run
        self._leftovers: list[_Leftovers] = []
        self._namespace: Address | None = None
        """The namespace, if it was made for this test and is to be deleted after it."""

    def play(self) -> None:
        with self._noting(_SETTING_UP, "", self._case.where):
            scope = self._set_up()
            for number, step in enumerate(self._case.steps, 1):
                if not self._step(step, scope.bind(step={"id": number})):
                    break
        for leftovers in reversed(self._leftovers):
            self._clean(leftovers)
        with self._noting("(cleaning up)", "", self._case.where):
            self._delete_namespace()

    @contextmanager
    def _noting(self, step: str, operation: str, where: Where) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self.unsupported |= isinstance(failure, Unsupported) and not self.problems
            self.problems.append(_problem(step, operation, str(failure), where))

    def _set_up(self) -> Scope:
        case, target = self._case, self._run.target
        test = {"id": case.number, "scenarioId": case.scenario_number, "metadata": case.metadata}
        given = {"values": self._suite.values, "client": target, "config": target, "test": test}
        scope = Scope(Context(given), case.folder).under(self._suite.configuration)
        scope = scope.declare(case.scenario.bindings if case.scenario else ()).under(case.spec)
        name = self._make_namespace(scope)
        return replace(scope, namespace=name).bind(namespace=name).declare(case.spec.bindings)

    def _make_namespace(self, scope: Scope) -> str:
        spec, configuration, target = self._case.spec, self._suite.configuration, self._run.target
        name = spec.namespace or configuration.namespace or target.unused_namespace()
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
        options = configuration if spec.namespace_template is None else spec
        context = scope.context.using(options.namespace_template_compiler).bind(namespace=name)
        namespace = merge_patch(namespace, context.fill(options.namespace_template or {}, namespace))
        address = Address.of(namespace)
        if target.get(address) is None:
            subject = Subject(namespace, self._case.where)
            target.create(self._run.to_send(subject))
            self._run.trace.created.append(subject)
            self._namespace = None if scope.skip_delete else address
        return address.name

    def _delete_namespace(self) -> None:
        """A real server takes seconds over it, which matters only if another test may ask for the same name."""
        if self._namespace:
            self._run.target.delete(self._namespace)
            if not self._namespace.name.startswith(GENERATED):
                writes.await_deletion(replace(self._run, patience=math.inf), self._namespace, _NAMESPACE_SECONDS)

    def _step(self, step: Step, outer: Scope) -> bool:
        """Returns whether the test goes on."""
        known, scope, goes_on = len(self.problems), outer, True
        with self._noting(step.name, "", step.where):
            scope = outer.under(step.options).declare(step.bindings)
        if len(self.problems) > known:
            return False
        self._run.to_clean = []
        for number, operation in enumerate(step.try_, 1):
            known = len(self.problems)
            scope = self._operation(step, operation, number, scope)
            if len(self.problems) > known and not operation.continue_on_error:
                goes_on = False
                break
        scope = self._all(step, step.finally_, self._all(step, step.catch if self.problems else (), scope))
        self._leftovers.append(_Leftovers(step, scope, self._run.to_clean))
        return goes_on

    def _clean(self, leftovers: _Leftovers) -> None:
        step, scope, objects = leftovers
        delay = self._case.spec.delay_before_cleanup or self._suite.configuration.delay_before_cleanup
        self._run.target.sleep(delay if delay and objects else 0)
        for address, where in reversed(objects):
            with self._noting(step.name, "cleanup", where):
                if self._run.target.namespaced(address.api_version, address.kind) is not None:
                    self._run.target.delete(address, scope.propagation)
                    writes.await_deletion(self._run, address, scope.timeouts["cleanup"])
        self._all(step, step.cleanup, scope)

    def _all(self, step: Step, operations: tuple[Operation, ...], scope: Scope) -> Scope:
        for number, operation in enumerate(operations, 1):
            scope = self._operation(step, operation, number, scope)
        return scope

    def _operation(self, step: Step, operation: Operation, number: int, scope: Scope) -> Scope:
        """Returns the scope with the operation's outputs. One object's failure does not stop the next object."""
        action = operation.action
        subjects: list[Subject] = []
        with self._noting(step.name, operation.name, operation.where):
            subjects = self._subjects(operation, scope.context.using(operation.compiler))
        for index, subject in enumerate(subjects, 1):
            with self._noting(step.name, operation.name, operation.where):
                context = scope.context.using(operation.compiler).bind(operation={"id": number, "resourceId": index})
                inner = replace(scope, context=context)
                inner = inner.declare(action.bindings) if isinstance(action, schema.Bound) else inner
                inner.require_own_cluster(action.cluster)
                scope = scope.bind(**_perform(self._run, inner, operation, subject) or {})
        return scope

    def _subjects(self, operation: Operation, context: Context) -> list[Subject]:
        match action := operation.action:
            case schema.OnFile() if action.file:
                return self._run.files.subjects(self._case.folder, context.text(action.file))
            case schema.Write(resource=dict(obj)) | schema.Check(resource=dict(obj)):
                return [Subject(obj, operation.where.at("resource"))]
            case schema.Delete(ref=schema.Reference() as ref):
                metadata = {"name": ref.name, "namespace": ref.namespace, "labels": ref.labels}
                obj = {"apiVersion": ref.api_version, "kind": ref.kind, "metadata": metadata}
                return [Subject(obj, operation.where.at("ref"))]
        return [Subject({}, operation.where)]


def _perform(run: Run, scope: Scope, operation: Operation, subject: Subject) -> dict[str, Any] | None:
    match action := operation.action:
        case schema.Write():
            return writes.write(run, scope, operation, action, subject)
        case schema.Script() | schema.Command():
            return programs.execute(run, scope, action)
        case schema.Delete():
            writes.delete(run, scope, operation, action, subject)
        case schema.Check():
            (checks.must_match if operation.name == "assert" else checks.must_not_match)(
                run, scope, action, subject.obj
            )
        case schema.Sleep():
            run.target.sleep(action.duration)
        case schema.Wait():
            queries.wait(run, scope, action)
        case schema.Get() | schema.Describe():
            queries.show(run, scope, action)
        case schema.Events():
            queries.events(run, scope, action)
        case schema.PodLogs():
            queries.pod_logs(run)
    return None
