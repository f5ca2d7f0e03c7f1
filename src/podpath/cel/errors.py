"""The ways in which an expression fails, worded as the API server words them."""

from collections.abc import Iterable
from typing import NamedTuple

NO_OVERLOAD = "no such overload"

_MAX_PROBLEMS = 100


class Problem(NamedTuple):
    """`offset` counts characters from the start of the source. It is -1 for a problem with no place."""

    offset: int
    text: str


class CompileError(Exception):
    """The expression does not parse or type-check. Its text shows each problem under its source line."""

    stage = "compilation failed"

    def __init__(self, source: str, problems: Iterable[Problem]) -> None:
        self.problems = sorted(problems, key=lambda problem: problem.offset)[:_MAX_PROBLEMS]
        super().__init__("\n".join(self.describe(source, problem) for problem in self.problems))

    def describe(self, source: str, problem: Problem) -> str:
        if problem.offset < 0:
            return f"ERROR: <input>:-1:0: {problem.text}"
        start = source.rfind("\n", 0, problem.offset) + 1
        line, column = source.count("\n", 0, start) + 1, problem.offset - start
        heading = f"ERROR: <input>:{line}:{column + 1}: {problem.text}"
        excerpt = source[start:].partition("\n")[0].replace("\t", " ")
        return f"{heading}\n | {excerpt}\n | {'.' * column}^" if excerpt else heading


class ConstantError(CompileError):
    """The types are right, but a constant part can never work, such as `int('x')`."""

    stage = "program instantiation failed"

    def describe(self, source: str, problem: Problem) -> str:
        return problem.text


class EvalError(Exception):
    """An error value. `&&`, `||`, `all` and `exists` drop it when the other operands decide the result."""


class Undecided(EvalError):
    """The result depends on something that the caller does not know. It is dropped like an error, and outranks one."""


class CostLimitError(Exception):
    """Evaluation was stopped. No operator drops this."""

    def __init__(self) -> None:
        super().__init__("operation cancelled: actual cost limit exceeded")
