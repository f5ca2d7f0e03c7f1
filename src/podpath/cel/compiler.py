"""Turns a checked tree into nested closures, so that evaluating it never looks at the tree again."""

from typing import Any

from podpath.cel import access, dispatch, syntax
from podpath.cel.checker import TYPE_NAMES, Checked, Resolved
from podpath.cel.cost import CALL_LIMIT, LIST_COST, MAP_COST, STRUCT_COST, Code, Frame
from podpath.cel.errors import ConstantError, EvalError, Problem
from podpath.cel.loops import Loop, compile_loop, graver, truth
from podpath.cel.macros import Macro
from podpath.cel.patches import JSON_PATCH, Literal, Struct
from podpath.cel.syntax import Node
from podpath.cel.types import DYN
from podpath.cel.values import MISSING, Optional, TypeValue, map_of, type_name

_CONVERSIONS = frozenset({"bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"})


class Compiler:
    def __init__(self, checked: Checked, marks_maps: bool = False) -> None:
        self._marks_maps = marks_maps
        self.checked = checked
        self.slots = 0
        """How many local variables a frame needs."""
        self._scope: dict[str, int] = {}
        self._constants: dict[Node, Any] = {}

    def compile(self, node: Node) -> Code:
        if name := self.checked.globals.get(node):
            return self._constant(node, TypeValue(name)) if name in TYPE_NAMES else _bound_path(name, ())
        if resolved := self.checked.calls.get(node):
            return self._call(node, resolved)
        if macro := self.checked.macros.get(node):
            return self._macro(macro)
        match node:
            case syntax.Literal():
                return self._constant(node, node.value)
            case syntax.Name():
                slot = self._scope[node.name]
                return Code(lambda frame: frame.locals[slot], 1)
            case syntax.Select():
                return self._select(node)
            case syntax.Call(args=(syntax.Select() as tested,)):
                return _presence(self._holder(tested.operand), tested.field)
            case syntax.Index():
                return self._index(node)
        return self._combine(node, [self.compile(child) for child in node.children()])

    def _index(self, node: syntax.Index) -> Code:
        (holder, cost), (key, key_cost) = self._holder(node.operand), self.compile(node.index)
        if isinstance(constant := self._constants.get(node.index), list | dict):
            problem = Problem(node.at, f"invalid qualifier type: {access.go_type(constant)}")
            raise ConstantError(self.checked.source, [problem])
        read = access.read_optional if node.optional else access.read
        if type(constant) is str:
            return Code(lambda frame: read(holder(frame), constant), cost + key_cost + 1)
        return Code(lambda frame: read(holder(frame), key(frame)), cost + key_cost + 1)

    def _combine(self, node: Node, parts: list[Code]) -> Code:
        match node:
            case syntax.Logic():
                return _logic(parts, decisive=node.operator == "||")
            case syntax.ListOf():
                return self._fold(node, _list(parts, node.optional))
            case syntax.MapOf():
                return self._fold(node, _map(parts, node.optional, self._marks_maps))
            case syntax.StructOf():
                return _struct(node, parts)
        return _conditional(*parts)

    def _constant(self, node: Node, value: Any) -> Code:
        self._constants[node] = value
        return Code(lambda _: value, 0)

    def _fold(self, node: Node, code: Code) -> Code:
        """Works a node out now if all its parts are constants."""
        if not all(child in self._constants for child in node.children()):
            return code
        try:
            return self._constant(node, code.run(Frame({}, CALL_LIMIT, 0)))
        except EvalError as error:
            raise ConstantError(self.checked.source, [Problem(node.at, str(error))]) from None

    def _call(self, node: Node, resolved: Resolved) -> Code:
        args = [self.compile(arg) for arg in resolved.args]
        if resolved.function == "@in":
            choices = self._constants.get(resolved.args[1])
            if isinstance(choices, list) and all(type(choice) is str for choice in choices):
                return _one_of(args[0], frozenset(choices))
        code = dispatch.call(resolved, args)
        return self._fold(node, code) if resolved.function in _CONVERSIONS else code

    def _select(self, node: syntax.Select) -> Code:
        if node.optional:
            holder, cost = self._holder(node.operand)
            return Code(lambda frame: access.read_optional(holder(frame), node.field), cost + 1)
        fields, operand = [node.field], node.operand
        while isinstance(operand, syntax.Select) and self._is_plain_step(operand):
            fields.insert(0, operand.field)
            operand = operand.operand
        if isinstance(operand, syntax.Name) and operand not in self.checked.globals:
            return _local_path(self._scope[operand.name], tuple(fields))
        if (name := self.checked.globals.get(operand)) and name not in TYPE_NAMES:
            return _bound_path(name, tuple(fields))
        return _path(self._holder(operand), tuple(fields))

    def _is_plain_step(self, node: syntax.Select) -> bool:
        return not (node.optional or node in self.checked.globals or self._is_untyped_field(node))

    def _is_untyped_field(self, node: Node) -> bool:
        types = self.checked.types
        if not isinstance(node, syntax.Select) or node in self.checked.globals:
            return False
        return types[node] == DYN and types[node.operand].fields is not None

    def _holder(self, node: Node) -> Code:
        """Kubernetes does not look inside an optional that it finds in a field, as in `variables.maybe.name`."""
        run, cost = self.compile(node)
        if self._is_untyped_field(node):
            return Code(lambda frame: None if type(value := run(frame)) is Optional else value, cost)
        return Code(run, cost)

    def _macro(self, macro: Macro) -> Code:
        target = self.compile(macro.target)
        names = [variable.name for variable in macro.variables if isinstance(variable, syntax.Name)]
        outer, first = self._scope, self.slots
        self._scope = outer | {name: first + offset for offset, name in enumerate(names)}
        self.slots += len(names)
        guard = self.compile(macro.guard) if macro.guard else None
        loop = Loop(macro.name, target.run, slice(first, first + len(names)), guard, self.compile(macro.body))
        self._scope = outer
        return Code(compile_loop(loop), target.cost + 1)


def _bound_path(name: str, fields: tuple[str, ...]) -> Code:
    """A declared variable, and the fields below it."""

    def run(frame: Frame) -> Any:
        try:
            value = frame.bindings[name]
        except KeyError:
            raise EvalError(f"no such attribute(s): {name}") from None
        for field in fields:
            value = value[field] if type(value) is dict and field in value else access.read(value, field)
        return value

    return Code(run, 1 + len(fields))


def _path(operand: Code, fields: tuple[str, ...]) -> Code:
    start = operand.run

    def run(frame: Frame) -> Any:
        value = start(frame)
        for field in fields:
            value = value[field] if type(value) is dict and field in value else access.read(value, field)
        return value

    return Code(run, operand.cost + len(fields))


def _local_path(slot: int, fields: tuple[str, ...]) -> Code:
    """`_path` from a loop's variable. It is run for every item, so it is worth saving a call."""

    def run(frame: Frame) -> Any:
        value = frame.locals[slot]
        for field in fields:
            value = value[field] if type(value) is dict and field in value else access.read(value, field)
        return value

    return Code(run, 1 + len(fields))


def _presence(operand: Code, field: str) -> Code:
    holder = operand.run

    def run(frame: Frame) -> bool:
        value = holder(frame)
        return field in value if type(value) is dict else access.read_optional(value, field).value is not MISSING

    return Code(run, operand.cost)


def _one_of(operand: Code, choices: frozenset[str]) -> Code:
    subject = operand.run
    return Code(lambda frame: type(value := subject(frame)) is str and value in choices, operand.cost)


def _logic(operands: list[Code], *, decisive: bool) -> Code:
    neutral, free = not decisive, sum(not operand.cost for operand in operands)

    def run(frame: Frame) -> bool:
        failure = None
        if free:
            frame.labour(free)
        for operand, cost in operands:
            frame.left -= cost
            try:
                result = operand(frame)
                if result is not neutral and truth(result) is decisive:
                    return decisive
            except EvalError as error:
                failure = graver(failure, error)
        if failure:
            raise failure
        return neutral

    return Code(run, 0)


def _conditional(condition: Code, then: Code, otherwise: Code) -> Code:
    def run(frame: Frame) -> Any:
        branch, cost = then if truth(condition.run(frame)) else otherwise
        frame.left -= cost
        return branch(frame)

    return Code(run, condition.cost)


def _unwrapped(value: Any) -> Any:
    if type(value) is not Optional:
        raise EvalError(f"cannot initialize optional list element from non-optional value {value}")
    return value.value


def _list(items: list[Code], optional: frozenset[int]) -> Code:
    def run(frame: Frame) -> list[Any]:
        frame.labour(len(items))
        values = [item.run(frame) for item in items]
        if not optional:
            return values
        values = [_unwrapped(value) if position in optional else value for position, value in enumerate(values)]
        return [value for value in values if value is not MISSING]

    return Code(run, LIST_COST + sum(item.cost for item in items))


def _map(parts: list[Code], optional: frozenset[int], marked: bool) -> Code:
    entries = list(enumerate(zip(parts[::2], parts[1::2], strict=True)))

    def run(frame: Frame) -> dict[Any, Any]:
        frame.labour(len(parts))
        pairs: list[tuple[Any, Any]] = []
        for position, (key_code, value_code) in entries:
            key, value = key_code.run(frame), value_code.run(frame)
            if not isinstance(key, str | int | float):
                raise EvalError(f"unsupported key type: {type_name(key)}")
            if position in optional and (value := _unwrapped(value)) is MISSING:
                pairs = [each for each in pairs if (type(each[0]), each[0]) != (type(key), key)]
            else:
                pairs.append((key, value))
        built = map_of(pairs)
        return Literal(built) if marked and type(built) is dict else built

    return Code(run, MAP_COST + sum(part.cost for part in parts))


def _struct(node: syntax.StructOf, values: list[Code]) -> Code:
    def run(frame: Frame) -> Struct:
        frame.labour(len(values))
        fields = {}
        for position, (name, code) in enumerate(zip(node.fields, values, strict=True)):
            value = _unwrapped(code.run(frame)) if position in node.optional else code.run(frame)
            if value is MISSING:
                continue
            if node.name == JSON_PATCH.name and name != "value" and type(value) is not str:
                raise EvalError(f"unexpected type {type_name(value)} for JSONPatchType '{name}' field")
            fields[name] = value
        return Struct(node.name, fields)

    return Code(run, STRUCT_COST + sum(each.cost for each in values))
