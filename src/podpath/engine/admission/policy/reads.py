"""Which fields of the object an expression reads, so that a refusal can point at a line of the manifest."""

from collections.abc import Mapping

from podpath.cel import Program, syntax
from podpath.engine.admission.expressions import Expression
from podpath.kube.objects import FieldPath, Obj, dig


def fields_read(program: Program, variables: Mapping[str, Expression]) -> list[FieldPath]:
    """Paths below `object`, in order of mention, then those of the variables that it uses."""
    found: dict[FieldPath, None] = {}
    programs, followed = [program], set()
    for each in programs:
        for root, *path in _chains(each.tree):
            if root == "object" and path:
                found[tuple(path)] = None
            elif root == "variables" and path and path[0] not in followed:
                followed.add(path[0])
                variable = variables.get(str(path[0]))
                programs += [variable.program] if variable and variable.program else []
    return list(found)


def nearest_present(obj: Obj, path: FieldPath) -> FieldPath:
    while path and dig(obj, *path) is None:
        path = path[:-1]
    return path


def _chains(root: syntax.Node) -> list[FieldPath]:
    """Each longest run of a name and constant steps, such as `object.spec.containers[0]`."""
    chains, inner = [], set()
    for node in syntax.walk(root):
        if node in inner:
            continue
        steps: list[str | int] = []
        while isinstance(node, syntax.Select | syntax.Index) and (step := _step(node)) is not None:
            steps.insert(0, step)
            node = node.operand
            if isinstance(node, syntax.Select | syntax.Index | syntax.Name):
                inner.add(node)
        if isinstance(node, syntax.Name):
            chains.append((node.name, *steps))
        else:
            inner.discard(node)
    return chains


def _step(node: syntax.Select | syntax.Index) -> str | int | None:
    if isinstance(node, syntax.Select):
        return node.field
    value = node.index.value if isinstance(node.index, syntax.Literal) else None
    return value if isinstance(value, str) or (type(value) is int and value >= 0) else None
