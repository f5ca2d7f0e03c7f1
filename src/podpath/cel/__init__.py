"""The CEL language and Kubernetes' libraries for it.

    program = Program("object.spec.replicas <= 5", {"object": types.DYN})
    program.evaluate({"object": deployment})

Text goes through `lexer`, `parser`, `checker`, `literals` and `compiler`. The functions are in `library`.
"""

from podpath.cel.errors import CompileError, CostLimitError, EvalError, Undecided
from podpath.cel.parser import parse
from podpath.cel.program import Budget, Program

__all__ = ["Budget", "CompileError", "CostLimitError", "EvalError", "Program", "Undecided", "parse"]
