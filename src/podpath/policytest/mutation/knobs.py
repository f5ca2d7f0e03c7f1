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
from podpath.engine.admission.policy.mutations import FIELDS
from podpath.kube.objects import NAMESPACE_NAME_LABEL, FieldPath, Obj, dig
from podpath.kube.quantity import QuantityError, parse_quantity

NAMESPACE: FieldPath = ("namespaceObject", "metadata", "name")
USER: FieldPath = ("request", "userInfo")

SAME_AS_NAMESPACE = {
    ("request", "namespace"),
    ("object", "metadata", "namespace"),
    ("oldObject", "metadata", "namespace"),
    ("namespaceObject", "metadata", "labels", NAMESPACE_NAME_LABEL),
}
_NAME: FieldPath = ("object", "metadata", "name")
_NO_KNOBS = ((), ("kind",), ("apiVersion",))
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
        self.compared: dict[FieldPath, list[Any]] = {}
        self.selected: dict[FieldPath, None] = {}
        """The knobs that decide whether the policy is asked at all."""
        self._params = list(params)
        self._variables: dict[str, _Flow] = {}
        for variable in spec.get("variables") or ():
            self._variables[variable["name"]] = self._flow(parse(variable["expression"]), {})
        for test in (*(spec.get("matchConditions") or ()), *(spec.get("validations") or ())):
            self._meet(self._flow(parse(test["expression"]), {}))
        for mutation in spec.get("mutations") or ():
            for field in filter(mutation.get, FIELDS.values()):
                self._meet(self._flow(parse(mutation[field]["expression"]), {})._replace(constants=()))
        for matching in (spec.get("matchConstraints"), *(each["spec"].get("matchResources") for each in bindings)):
            for field in ("resourceRules", "excludeResourceRules"):
                names = [name for rule in dig(matching, field) or () for name in rule.get("resourceNames") or ()]
                self._meet(_Flow((_NAME,) * bool(names), tuple(names)))
                self.selected |= {_NAME: None} if names else {}
                self.required |= {_NAME: names[0]} if names and field == "resourceRules" else {}
            self._select(dig(matching, "namespaceSelector") or {}, "namespaceObject")
            self._select(dig(matching, "objectSelector") or {}, "object")

    def choices(self) -> dict[FieldPath, list[Any]]:
        """None stands for absent. A path above another knob is only removed or left empty."""
        above = {path[:length] for path in self.compared for length in range(len(path))}
        return {
            path: _hollow(path, (*path, 0) in above) if path in above else _near(constants, path)
            for path, constants in self.compared.items()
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
        held = (value for path in flow.paths for param in self._params for value in _held({"params": param}, path))
        constants = [*flow.constants, *(value for value in held if value is not None)]
        for written in flow.paths:
            path = NAMESPACE if written in SAME_AS_NAMESPACE else written
            if path[1:] not in _NO_KNOBS and path[0] != "params" and (path[0] != "request" or path[:2] == USER):
                self.compared.setdefault(path, []).extend(constants)

    def _select(self, selector: Obj, root: str) -> None:
        equalities = [
            {"key": key, "operator": "In", "values": [value]}
            for key, value in (selector.get("matchLabels") or {}).items()
        ]
        for requirement in (*equalities, *(selector.get("matchExpressions") or ())):
            path, values = (root, "metadata", "labels", requirement["key"]), requirement.get("values") or [_OTHER]
            self._meet(_Flow((path,), tuple(values)))
            self.selected[NAMESPACE if path in SAME_AS_NAMESPACE else path] = None
            if requirement["operator"] in ("In", "Exists"):
                self.required[NAMESPACE if path in SAME_AS_NAMESPACE else path] = values[0]


def _held(holder: Obj, path: FieldPath) -> list[Any]:
    """Every entry of a parameter that is a list, or text with commas."""
    value = dig(holder, *(path[:-1] if path[-1] == 0 else path))
    return value.split(",") if isinstance(value, str) else value if isinstance(value, list) else [value]


def _gives_a_verdict(node: syntax.Node) -> bool:
    if isinstance(node, syntax.Call):
        return node.function.startswith(("is", "has")) or node.function in _PREDICATES
    return isinstance(node, syntax.Logic) or (isinstance(node, syntax.Binary) and node.operator not in "+-*/%")


def _hollow(path: FieldPath, is_list: bool) -> list[Any]:
    """The server drops a map that is empty, so it gets an entry that the policy does not ask for."""
    entry = {"ephemeral-storage": "1"} if path[-1] in ("limits", "requests") else {_OTHER: _OTHER}
    return [None, [{}] if is_list else entry if path[-1] in _MAPS else {}]


def _near(constants: list[Any], path: FieldPath) -> list[Any]:
    """Each constant, its neighbours, something else, and nothing."""
    values = [value for constant in constants for value in _neighbours(constant)]
    texts = [each for each in constants if isinstance(each, str) and each]
    values += [
        start + _OTHER + end for start in texts if not start[-1].isalnum() for end in texts if not end[0].isalnum()
    ]
    if not values or texts:
        values += [_OTHER, "another"]
    if not constants and path[-2] not in _MAPS:
        values += [True, False, 1, 2, {}]
    return list({repr(value): value for value in (*values, None)}.values())


def _neighbours(constant: Any) -> list[Any]:
    if isinstance(constant, bool):
        return [True, False]
    if isinstance(constant, int | float):
        return [constant, constant + 1, constant - 1]
    if not constant or not isinstance(constant, str):
        return []
    with suppress(QuantityError):
        amount = parse_quantity(constant)
        return [constant, str(amount * 2), "1", *(_neighbours(amount.value) if constant.isdecimal() else ())]
    if not constant[-1].isalnum():  # a prefix, such as `registry.example/`
        return [constant + _OTHER, constant]
    return [constant] if constant[0].isalnum() else [_OTHER + constant, constant]
