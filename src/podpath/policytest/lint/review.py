"""Goes through every `try` operation of a suite, and words what is weak about it."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from podpath.kube.objects import Obj, format_path
from podpath.policytest.excerpts import line_of
from podpath.policytest.expressions.evaluate import expression_in
from podpath.policytest.failures import Failure
from podpath.policytest.lint import assertions
from podpath.policytest.results import Code, Weakness
from podpath.policytest.running.checks import is_about_objects
from podpath.policytest.running.documents import Files, Subject
from podpath.policytest.running.state import Trace
from podpath.policytest.suite import schema
from podpath.policytest.suite.model import Case, Operation, Where

_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")
_ANY_ERROR = "any error satisfies this: a typo, a missing object or another policy's denial would pass too"


def review(cases: Iterable[Case], traces: Iterable[Trace], files: Files) -> tuple[Weakness, ...]:
    """A script that does not parse adds a notice to `files`."""
    operations = {each: case for case in cases if not case.skipped for step in case.steps for each in step.try_}
    found = [weakness for operation, case in operations.items() for weakness in _review(operation, case, files)]
    return tuple(sorted({*found, *_never_applied(traces)}, key=lambda each: (each.file, each.line, each.summary)))


def _review(operation: Operation, case: Case, files: Files) -> Iterator[Weakness]:
    match action := operation.action:
        case schema.Write() | schema.Delete():
            for index, expectation in enumerate(action.expect):
                yield from _check(expectation.check, operation.where.at("expect", index, "check"), program=False)
        case schema.Check():
            for subject in _trees(action, operation.where, case, files):
                yield from _assertion(subject) if operation.name == "assert" else _forbidden(subject)
        case schema.Script() | schema.Command():
            if action.check is not None:
                yield from _check(action.check, operation.where.at("check"), program=True)
            if not assertions.mentions((action.check, action.outputs), "stdout", "stderr"):
                yield from _script(action, operation.where, files.notices)


def _check(check: Obj, where: Where, *, program: bool) -> Iterator[Weakness]:
    if not (assertions.reads_only_outcome(check) and assertions.passes(check, failed=True, program=program)):
        yield from _tautologies(Subject(check, where))
    elif assertions.passes(check, failed=False, program=program) and assertions.mentions(check, "stdout", "stderr"):
        summary = "a `check` takes the place of the exit status, and this one holds for a program that fails"
        yield _weakness("failure-lost", summary, "add `($error): null`", where)
    elif assertions.passes(check, failed=False, program=program):
        summary = "this check holds whether the operation succeeds or fails"
        yield _weakness("matches-anything", summary, "say what `$error` must be", where)
    else:
        fix = f"look for the policy's message: (contains(${'stderr' if program else 'error'}, '...')): true"
        yield _weakness("any-error", _ANY_ERROR, fix, where.at(*list(check)[:1]))


def _trees(action: schema.Check, where: Where, case: Case, files: Files) -> list[Subject]:
    if action.resource is not None:
        return [Subject(action.resource, where.at("resource"))]
    try:
        return [] if expression_in(action.file) else files.subjects(case.folder, action.file)
    except Failure:  # running the test reports it
        return []


def _assertion(subject: Subject) -> Iterator[Weakness]:
    tree = subject.obj
    if is_about_objects(tree) and assertions.names_only_a_kind(tree):
        fix = "give its name, or a field that it must have"
        yield _weakness("matches-anything", f"any {tree['kind']} matches this assertion", fix, subject.where)
    yield from _tautologies(subject)


def _tautologies(subject: Subject) -> Iterator[Weakness]:
    for path in assertions.tautologies(subject.obj):
        fix = "compare with the value that is expected"
        yield _weakness("matches-anything", "this holds whatever the cluster does", fix, subject.where.at(*path))


def _forbidden(subject: Subject) -> Iterator[Weakness]:
    for path, nearest in assertions.misspellings(subject.obj) if is_about_objects(subject.obj) else ():
        summary = f"no {subject.obj['kind']} has a field `{format_path(path)}`, so this `error` always passes"
        fix = f"write `{nearest}`" if nearest else "name a field that exists"
        yield _weakness("never-applies", summary, fix, subject.where.at(*path))


def _never_applied(traces: Iterable[Trace]) -> Iterator[Weakness]:
    reached = [entry for trace in traces for entry in trace.expectations.items()]
    applied = {operation.where.at("expect", index).position for (operation, index), applies in reached if applies}
    for operation, index in {expectation for expectation, applies in reached if not applies}:
        if operation.where.at("expect", index).position not in applied:
            summary = "this `match` selects none of the operation's objects, so its `check` is never made"
            where = operation.where.at("expect", index, "match")
            yield _weakness("never-applies", summary, "correct the `match`, or remove it", where)


def _script(action: schema.Script | schema.Command, where: Where, notices: list[str]) -> Iterator[Weakness]:
    from podpath.policytest.lint import shell

    if isinstance(action, schema.Script):
        program, options, source, where = action.shell, action.shell_args, action.content, where.at("content")
    elif len(action.args) > 1 and action.args[-2].startswith("-") and action.args[-2].endswith("c"):
        program, options, source = action.entrypoint, action.args[:-1], action.args[-1]
        where = where.at("args", len(options))
    else:
        return
    start = where.position
    found = shell.findings(source, options) if PurePath(program).name in _SHELLS else []
    if found is None:
        notices.append(f"{start.file}:{start.line}: this script is not checked for lost failures, as it does not parse")
    reported = set()
    for row, command, loss in found or ():
        line = line_of(source, sum(len(each) + 1 for each in source.split("\n")[:row]), start)
        if loss is None:
            fix = "look for the policy's message: pipe its output, with 2>&1, into grep"
            yield Weakness("any-error", f"`{command}` must fail, but {_ANY_ERROR}", fix, start.file, line)
        elif loss not in reported:
            summary = f"if `{command}` fails, the step still passes: {loss.cause}"
            yield Weakness("failure-lost", summary, loss.fix, start.file, line)
            reported |= {loss} & {shell.NO_ERREXIT}  # one `set -e` mends them all


def _weakness(code: Code, summary: str, fix: str, where: Where) -> Weakness:
    position = where.position
    return Weakness(code, summary, fix, position.file, position.line)
