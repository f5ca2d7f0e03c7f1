"""The values behind the names in a policy's expressions. Each is built when an expression first asks for it."""

from collections.abc import Mapping
from typing import Any

from podpath.cel import Budget, CostLimitError, EvalError, Undecided
from podpath.cel.library import authorizer
from podpath.cel.values import MISSING, Record
from podpath.engine.admission.expressions import OUT_OF_BUDGET, Expression
from podpath.engine.admission.policy.match import NAME_LABEL
from podpath.engine.admission.policy.server_fields import as_served
from podpath.engine.admission.request import Request
from podpath.kube.gotext import quote
from podpath.kube.kinds import Resource
from podpath.kube.objects import Key, Obj, dig, labels_of, with_value


class Failure(Exception):
    """An expression gave no value. The text is Kubernetes'."""


class OutOfBudget(Exception):
    pass


class Inputs(dict[str, Any]):
    """One group of expressions' view of a request. They share a cost budget and the values of their variables.

    `params` may be an `Undecided`, which is raised if they are used.
    """

    def __init__(
        self, request: Request, asked: Resource, seen: Resource, budget: int, params: Obj | Undecided | None = None
    ) -> None:
        self._request, self._asked, self._seen, self._params = request, asked, seen, params
        self.budget = Budget(budget)

    def evaluate(self, expression: Expression) -> Any:
        """Raises Failure, Undecided or OutOfBudget."""
        if expression.program is None:
            raise Failure(f"compilation error: {expression.problem}")
        try:
            return expression.program.evaluate(self, self.budget)
        except Undecided:
            raise
        except (EvalError, CostLimitError) as error:
            raise Failure(f"expression '{expression.source}' resulted in error: {error}") from None
        finally:
            if self.budget.left < 0:
                raise OutOfBudget(OUT_OF_BUDGET)

    def __missing__(self, name: str) -> Any:
        request = self._request
        deleting = request.operation == "DELETE"
        value: Any
        match name:
            case "object":
                value = (
                    None
                    if deleting
                    else converted(as_served(request.store, request.key, request.obj, request.document), self._seen)
                )
            case "oldObject":
                old = request.obj if deleting else request.old
                value = old and converted(as_served(request.store, request.key, old), self._seen)
            case "request":
                value = self._attributes()
            case "namespaceObject":
                value = _namespace(request)
            case "params":
                value = self._params
            case _:
                authorizer.ask()
        if isinstance(value, Undecided):
            raise value
        self[name] = value
        return value

    def _attributes(self) -> Obj:
        request, operation = self._request, self._request.operation
        attributes = {
            "kind": _identity(self._seen, kind=self._seen.kind),
            "resource": _identity(self._seen, resource=self._seen.plural),
            "requestKind": _identity(self._asked, kind=self._asked.kind),
            "requestResource": _identity(self._asked, resource=self._asked.plural),
            "subResource": request.subresource,
            "requestSubResource": request.subresource,
            "name": request.key.name,
            "namespace": request.key.name if request.key.kind == "Namespace" else request.key.namespace,
            "operation": operation,
            "userInfo": {"username": request.user.name, "groups": list(request.user.groups)},
            "dryRun": False,
            "options": {"apiVersion": "meta.k8s.io/v1", "kind": f"{operation.capitalize()}Options"},
        }
        return {name: value for name, value in attributes.items() if value != ""}


class Variables(Record):
    """A policy's `variables`. Each is evaluated at most once, and only if it is used."""

    def __init__(self, declared: Mapping[str, Expression], inputs: Inputs) -> None:
        self._declared, self._inputs = declared, inputs
        self._known: dict[str, Any] = {}

    def field(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = MISSING  # what a variable finds if it reaches itself through dyn()
            self._known[name] = self._evaluate(name) if name in self._declared else MISSING
        value = self._known[name]
        if isinstance(value, EvalError):
            raise value.with_traceback(None)
        return value

    def _evaluate(self, name: str) -> Any:
        expression, inputs = self._declared[name], self._inputs
        if inputs.budget.left < 0:
            raise CostLimitError
        if expression.program is None:
            return EvalError(f"composited variable {quote(name)} fails to compile: {expression.problem}")
        try:
            return expression.program.evaluate(inputs, inputs.budget)
        except Undecided as undecided:
            return undecided
        except (EvalError, CostLimitError) as error:
            return EvalError(f"composited variable {quote(name)} fails to evaluate: {error}")


class _Partial(Record):
    """An object of which only some fields are known."""

    def __init__(self, why: str, known: Obj) -> None:
        self._why, self._known = why, known

    def field(self, name: str) -> Any:
        if name not in self._known:
            raise Undecided(self._why)
        return self._known[name]


def converted(obj: Obj, wanted: Resource) -> Obj | Undecided:
    if obj["apiVersion"] == wanted.api_version:
        return obj
    if wanted.struct or dig(wanted.definition, "spec", "conversion", "strategy") == "Webhook":
        return Undecided(f"it reads a {wanted.kind} as {wanted.api_version}, and podpath cannot convert it to that")
    return {**obj, "apiVersion": wanted.api_version}


def _identity(resource: Resource, /, **name: str) -> Obj:
    return {"group": resource.group, "version": resource.version, **name}


def _namespace(request: Request) -> Obj | Record | None:
    name = request.key.namespace
    if not name:
        return None
    key = Key("Namespace", "", name)
    stored = request.store.get(key)
    if stored is None:
        why = f"it reads Namespace {name}, which was not given"
        return _Partial(why, {"metadata": _Partial(why, {"name": name, "labels": _Partial(why, {NAME_LABEL: name})})})
    usual = {"spec": {"finalizers": ["kubernetes"]}, "status": {"phase": "Active"}}
    labelled: Obj = with_value(
        usual | as_served(request.store, key, stored), ("metadata", "labels"), {**labels_of(stored), NAME_LABEL: name}
    )
    return labelled
