"""Compiling an expression once, and evaluating it many times."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from podpath.cel.checker import check
from podpath.cel.compiler import Compiler
from podpath.cel.cost import CALL_LIMIT, Frame
from podpath.cel.errors import CostLimitError, Undecided
from podpath.cel.functions import Overload
from podpath.cel.library import LATEST
from podpath.cel.literals import check_literals
from podpath.cel.parser import parse, room_to_recurse
from podpath.cel.types import Type


class Budget(Struct, gc=False):
    """Cost that several evaluations share. Its owner stops when `left` is negative."""

    left: int


class Program:
    """An expression that compiled. Making one raises CompileError if it does not.

    `minor` is the Kubernetes version whose libraries it may use. `functions` are those that its host adds.
    With `patch_types` it may build the values of `patches`, as a mutating policy does.
    """

    def __init__(
        self,
        source: str,
        variables: Mapping[str, Type],
        minor: int = LATEST,
        functions: Sequence[Overload] = (),
        *,
        patch_types: bool = False,
    ) -> None:
        self.source = source
        self.tree = parse(source)
        with room_to_recurse():
            self.checked = check(source, self.tree, variables, minor, functions, patch_types)
            check_literals(self.checked)
            compiler = Compiler(self.checked, marks_maps=patch_types)
            self._run, self._cost = compiler.compile(self.tree)
        self._slots = compiler.slots
        self.type = self.checked.types[self.tree]
        self.uses = frozenset(self.checked.globals.values()) & variables.keys()
        """The declared variables that it mentions."""

    def evaluate(self, bindings: Mapping[str, Any], budget: Budget | None = None) -> Any:
        """Raises EvalError, its subclass Undecided, or CostLimitError. The cost is taken from `budget` regardless."""
        frame = Frame(bindings, CALL_LIMIT - self._cost, self._slots)
        try:
            result = self._run(frame)
            if frame.left < 0:
                raise CostLimitError
            return result
        except RecursionError:
            raise Undecided("it nests too deeply to evaluate here") from None
        finally:
            if budget is not None:
                budget.left -= CALL_LIMIT - frame.left if frame.work >= 0 else CALL_LIMIT
