"""Judges what an operation did by its `expect` or `check`, and works out its `outputs`."""

from collections.abc import Iterable, Sequence
from typing import Any

from podpath.kube.objects import Obj
from podpath.policytest.expressions.evaluate import Context
from podpath.policytest.expressions.trees import mismatches
from podpath.policytest.failures import Failure, Mistake, Refused
from podpath.policytest.running.scope import resolved
from podpath.policytest.running.secrecy import is_secret
from podpath.policytest.running.state import Run
from podpath.policytest.suite import schema
from podpath.policytest.suite.model import Operation
from podpath.policytest.targets.target import Address


def judge_write(
    run: Run, operation: Operation, expect: Sequence[schema.Expectation], obj: Obj, context: Context, error: str | None
) -> None:
    """With no expectation that matches the object, the write has to succeed."""
    checks = []
    for index, expectation in enumerate(expect):
        applies = expectation.match is None or not mismatches(expectation.match, obj, context)
        run.trace.expectations[operation, index] = applies or run.trace.expectations.get((operation, index), False)
        checks += [expectation.check] if applies else []
    unmet = [line for check in checks for line in unmet_by(check, obj, context.bind(error=error))]
    if error is not None and (unmet or not checks):
        raise Refused("\n".join([f"{Address.of(obj)} was refused: {error}", *unmet]))
    if unmet:
        raise Failure("\n".join([f"{Address.of(obj)} was admitted, which is not what `expect` says", *unmet]))


def unmet_by(check: Obj, obj: Obj | None, context: Context) -> list[str]:
    try:
        return [each.describe(hide=is_secret(obj or {})) for each in mismatches(check, obj, context)]
    except Mistake:
        raise
    except Failure as failure:
        return [str(failure)]


def outputs_of(outputs: Iterable[schema.Output], value: Any, context: Context) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for output in outputs:
        if output.match is None or not mismatches(output.match, value, context.bind(**found)):
            found |= resolved(output, context.bind(**found), value)
    return found
