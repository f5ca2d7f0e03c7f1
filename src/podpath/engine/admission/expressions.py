"""What policies and the rules of custom resources have in common."""

from msgspec import Struct

from podpath.cel import Program
from podpath.kube.gotext import byte_length

BUDGET = 10_000_000
"""What all the expressions of one binding, or all the rules of one object, may cost together."""
OUT_OF_BUDGET = "validation failed due to running out of cost budget, no further validation rules will be run"

_LONGEST_MESSAGE = 5 * 1024


class Expression(Struct, frozen=True):
    """`problem` is the API server's reason for not compiling it, and then there is no program."""

    source: str
    program: Program | None
    problem: str = ""


def usable_message(result: object) -> str | None:
    """The result of a `messageExpression`, if the API server would show it."""
    text = result.strip() if isinstance(result, str) else ""
    return text if text and "\n" not in text and byte_length(text) <= _LONGEST_MESSAGE else None
