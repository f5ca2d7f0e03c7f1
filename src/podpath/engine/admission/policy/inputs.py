"""The values behind the names in a policy's expressions. Each is built when an expression first asks for it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from podpath.cel import Budget, CostLimitError, EvalError, Undecided
from podpath.cel.library import authorizer
from podpath.cel.values import MISSING, Partial, Record
from podpath.engine.admission.expressions import OUT_OF_BUDGET, Expression
from podpath.engine.admission.policy.server_fields import as_served
from podpath.engine.admission.request import Request
from podpath.engine.state.documents import has_unseen_labels
from podpath.engine.state.scenario import User
from podpath.kube.gotext import quote
from podpath.kube.kinds import Resource
from podpath.kube.objects import NAMESPACE_NAME_LABEL, Key, Obj, dig, labels_of, with_value


class Failure(Exception):
    """An expression gave no value. The text is Kubernetes'."""


class OutOfBudget(Exception):
    pass


class Inputs(dict[str, Any]):
    """A request as one policy's expressions see it. If `params` is an `Undecided`, using them raises it."""

    __slots__ = ("_asked", "_params", "_request", "_seen", "budget")

    def __init__(
        self, request: Request, asked: Resource, seen: Resource, params: Obj | Undecided | None = None
    ) -> None:
        self._request, self._asked, self._seen, self._params = request, asked, seen, params

    def begin(self, budget: int, variables: Mapping[str, Expression]) -> None:
        """Starts a group of expressions, which share a cost budget and the values of their variables."""
        self.budget = Budget(budget)
        self.pop("namespaceObject", None)
        self["variables"] = Variables(variables, self)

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
        request, key, asked = self._request, self._request.key, self._asked
        attributes = _shared_attributes(
            asked.group, asked.kind, asked.plural, asked.version, self._seen.version, request.operation, request.user
        ).copy()
        attributes["name"] = key.name
        if namespace := key.name if key.kind == "Namespace" else key.namespace:
            attributes["namespace"] = namespace
        if request.subresource:
            attributes["subResource"] = attributes["requestSubResource"] = request.subresource
        return attributes


class Variables(Record):
    """A policy's `variables`. Each is evaluated at most once, and only if it is used."""

    def __init__(self, declared: Mapping[str, Expression], inputs: Inputs) -> None:
        self._declared = declared
        self._inputs = inputs
        self._known: dict[str, Any] = {}

    def field(self, name: str) -> Any:
        value = self._known.get(name, MISSING)
        if value is MISSING and name in self._declared:
            value = self._known[name] = self._evaluate(name)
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


@lru_cache(maxsize=256)
def _shared_attributes(group: str, kind: str, plural: str, asked: str, seen: str, operation: str, user: User) -> Obj:
    """The fields of `request` that do not name the object. `asked` and `seen` are versions."""
    return {
        "kind": {"group": group, "version": seen, "kind": kind},
        "resource": {"group": group, "version": seen, "resource": plural},
        "requestKind": {"group": group, "version": asked, "kind": kind},
        "requestResource": {"group": group, "version": asked, "resource": plural},
        "operation": operation,
        "userInfo": {"username": user.name, "groups": list(user.groups)},
        "dryRun": False,
        "options": {"apiVersion": "meta.k8s.io/v1", "kind": f"{operation.capitalize()}Options"},
    }


def converted(obj: Obj, wanted: Resource) -> Obj | Undecided:
    if obj["apiVersion"] == wanted.api_version:
        return obj
    if wanted.struct or dig(wanted.definition, "spec", "conversion", "strategy") == "Webhook":
        return Undecided(f"it reads a {wanted.kind} as {wanted.api_version}, and podpath cannot convert it to that")
    return {**obj, "apiVersion": wanted.api_version}


def _namespace(request: Request) -> Obj | Record | None:
    name = request.key.namespace
    if not name:
        return None
    key = Key("Namespace", "", name)
    stored, name_label = request.store.get(key), {NAMESPACE_NAME_LABEL: name}
    if stored is None or has_unseen_labels(request.store, name):
        why = f"it reads Namespace {name}, which was not given"
        return Partial(why, {"metadata": Partial(why, {"name": name, "labels": Partial(why, name_label)})})
    usual = {"spec": {"finalizers": ["kubernetes"]}, "status": {"phase": "Active"}}
    labelled: Obj = with_value(
        usual | as_served(request.store, key, stored), ("metadata", "labels"), {**labels_of(stored), **name_label}
    )
    return labelled
