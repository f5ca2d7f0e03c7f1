"""The parts of a request that a policy looks at, each with the values that are worth trying for it.

A knob is a path that starts at `object`, `oldObject`, `namespaceObject` or `request`. Its values come from the
constants that the policy compares it with.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from podpath.cel import parse, syntax
from podpath.cel.library import LATEST
from podpath.cel.macros import Macro, macro_of
from podpath.engine.admission.policy.match import NAME_LABEL
from podpath.kube.objects import FieldPath, Obj, dig
from podpath.kube.quantity import QuantityError, parse_quantity

NAMESPACE: FieldPath = ("namespaceObject", "metadata", "name")
USER: FieldPath = ("request", "userInfo")

_SAME_AS_NAMESPACE = {
    ("request", "namespace"),
    ("object", "metadata", "namespace"),
    ("oldObject", "metadata", "namespace"),
    ("namespaceObject", "metadata", "labels", NAME_LABEL),
}
_ROOTS = ("object", "oldObject", "namespaceObject", "request", "params")
_MAPS = ("labels", "annotations", "data", "limits", "requests", "nodeSelector")
_OTHER = "other"
_PREDICATES = ("startsWith", "endsWith", "contains", "matches")


class _Flow(NamedTuple):
    """What a value is made from."""

    paths: tuple[FieldPath, ...] = ()
    constants: tuple[Any, ...] = ()

    def below(self, step: str | int) -> "_Flow":
        return _Flow(tuple((*path, step) for path in self.paths), self.constants)


def _joined(flows: Iterable[_Flow]) -> _Flow:
    paths, constants = zip(_Flow(), *flows, strict=True)
    return _Flow(tuple(dict.fromkeys(sum(paths, ()))), sum(constants, ()))


class Knobs:
    def __init__(self, spec: Obj, bindings: Iterable[Obj], params: Iterable[Obj]) -> None:
        self.required: dict[FieldPath, Any] = {}
        """Settings under which the selectors match."""
        self._compared: dict[FieldPath, list[Any]] = {}
        self._params = list(params)
        self._variables: dict[str, _Flow] = {}
        for variable in spec.get("variables") or ():
            self._variables[variable["name"]] = self._flow(parse(variable["expression"]), {})
        for test in (*(spec.get("matchConditions") or ()), *(spec.get("validations") or ())):
            self._meet(self._flow(parse(test["expression"]), {}))
        for matching in (spec.get("matchConstraints"), *(each["spec"].get("matchResources") for each in bindings)):
            self._select(dig(matching, "namespaceSelector") or {}, "namespaceObject")
            self._select(dig(matching, "objectSelector") or {}, "object")

    def choices(self) -> dict[FieldPath, list[Any]]:
        """None stands for absent. A path above another knob is only removed or left empty."""
        above = {path[:length] for path in self._compared for length in range(len(path))}
        return {
            path: _hollow(path, (*path, 0) in above) if path in above else _near(constants, path)
            for path, constants in self._compared.items()
        }

    def _flow(self, node: syntax.Node, local: Mapping[str, _Flow]) -> _Flow:
        match node:
            case syntax.Literal():
                return _Flow((), (node.value,))
            case syntax.Name():
                return local.get(node.name) or _Flow(((node.name,),) if node.name in _ROOTS else ())
            case syntax.Select(operand=syntax.Name(name="variables")):
                return self._variables.get(node.field, _Flow())
            case syntax.Select():
                return self._flow(node.operand, local).below(node.field)
            case syntax.Index() | syntax.Binary(operator="in"):
                return self._lookup(node, local)
            case syntax.Call() if macro := macro_of(node, LATEST):
                return self._loop(macro, local)
        flows = [self._flow(child, local) for child in node.children()]
        if isinstance(node, syntax.Conditional):
            self._meet(flows.pop(0))
        if not _gives_a_verdict(node):
            return _joined(flows)
        for flow in flows if isinstance(node, syntax.Logic) else [_joined(flows)]:
            self._meet(flow)
        return _Flow()

    def _loop(self, macro: Macro, local: Mapping[str, _Flow]) -> _Flow:
        """The first item of a list stands for them all."""
        items = self._flow(macro.target, local)
        item = items if macro.name.startswith("opt") else items.below(0)
        inner = {**local, syntax.dotted_name(macro.variables[-1]) or "": item}
        results = _joined(self._flow(each, inner) for each in (macro.guard, macro.body) if each)
        self._meet(results)
        return items if macro.name == "filter" else results

    def _lookup(self, node: syntax.Node, local: Mapping[str, _Flow]) -> _Flow:
        """`holder[key]` and `key in holder`, where the holder may be a list or a map."""
        flows = [self._flow(child, local) for child in node.children()]
        holder, key = flows if isinstance(node, syntax.Index) else reversed(flows)
        steps = [] if key.paths else [each for each in key.constants if type(each) in (str, int)]
        is_map = any(path[-1] in _MAPS for path in holder.paths)
        if steps and holder.paths and (is_map or isinstance(node, syntax.Index)):
            found = _joined(holder._replace(constants=()).below(step) for step in steps)
            if isinstance(node, syntax.Index):
                return found
            self._meet(found)
        else:
            self._meet(_joined([key, holder.below(0)]))
        return _Flow()

    def _meet(self, flow: _Flow) -> None:
        """Notes that these paths are compared with these constants, and with what the parameters hold."""
        held = (dig({"params": param}, *path) for path in flow.paths for param in self._params)
        constants = [*flow.constants, *(part for value in held if isinstance(value, str) for part in value.split(","))]
        for written in flow.paths:
            path = NAMESPACE if written in _SAME_AS_NAMESPACE else written
            if len(path) > 1 and path[0] != "params" and (path[0] != "request" or path[:2] == USER):
                self._compared.setdefault(path, []).extend(constants)

    def _select(self, selector: Obj, root: str) -> None:
        equalities = [
            {"key": key, "operator": "In", "values": [value]}
            for key, value in (selector.get("matchLabels") or {}).items()
        ]
        for requirement in (*equalities, *(selector.get("matchExpressions") or ())):
            path, values = (root, "metadata", "labels", requirement["key"]), requirement.get("values") or [_OTHER]
            self._meet(_Flow((path,), tuple(values)))
            if requirement["operator"] in ("In", "Exists"):
                self.required[NAMESPACE if path in _SAME_AS_NAMESPACE else path] = values[0]


def _gives_a_verdict(node: syntax.Node) -> bool:
    if isinstance(node, syntax.Call):
        return node.function.startswith(("is", "has")) or node.function in _PREDICATES
    return isinstance(node, syntax.Logic) or (isinstance(node, syntax.Binary) and node.operator not in "+-*/%")


def _hollow(path: FieldPath, is_list: bool) -> list[Any]:
    """The server drops labels that are empty, so those get one that no policy knows."""
    return [None, [{}] if is_list else {_OTHER: _OTHER} if path[-1] in _MAPS else {}]


def _near(constants: list[Any], path: FieldPath) -> list[Any]:
    """Each constant, its neighbours, something else, and nothing."""
    values: list[Any] = []
    for constant in constants:
        if isinstance(constant, bool):
            values += [True, False]
        elif isinstance(constant, int | float):
            values += [constant, constant + 1, constant - 1]
        elif isinstance(constant, str) and constant:
            values += [constant, *_variations(constant)]
    if not values or any(isinstance(each, str) for each in values):
        values += [_OTHER, "another"]
    if not constants and path[-2] not in _MAPS:
        values += [True, False, 1, 2]
    return list({repr(value): value for value in (*values, None)}.values())


def _variations(constant: str) -> list[str]:
    """A prefix such as `registry.example/` needs something after it, and a quantity has neighbours."""
    with suppress(QuantityError):
        return [str(parse_quantity(constant) * 2), "1m"]
    return [constant + _OTHER] if not constant[-1].isalnum() else [] if constant[0].isalnum() else [_OTHER + constant]
