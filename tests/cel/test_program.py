"""Declared variables, unknown values, library versions and the cost budget."""

import pytest

from podpath.cel import Budget, CompileError, CostLimitError, Program, Undecided, types
from podpath.cel.library.quantity import parse_amount
from podpath.cel.values import Partial

DEVICE = types.object_of("Device", {"driver": types.STRING, "capacity": types.map_of(types.STRING, types.QUANTITY)})
UNKNOWN = Partial("it was not given", {})
DIGITS = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"


def test_a_declared_object_is_checked_and_holds_opaque_values():
    program = Program("device.capacity.memory.isGreaterThan(quantity('16Gi'))", {"device": DEVICE})
    assert program.type == types.BOOL
    assert program.evaluate({"device": {"capacity": {"memory": parse_amount("40Gi")}}}) is True
    with pytest.raises(CompileError, match="undefined field 'drivr'"):
        Program("device.drivr == 'gpu'", {"device": DEVICE})


@pytest.mark.parametrize(
    ("source", "result"), [("u.a || true", True), ("u.a && false", False), ("[1, 2].exists(x, x == 2 || u.a)", True)]
)
def test_an_unknown_value_does_not_matter_if_the_rest_decides(source, result):
    assert Program(source, {"u": types.DYN}).evaluate({"u": UNKNOWN}) is result


@pytest.mark.parametrize("source", ["1 / 0 == 1 || u.a", "u.a || 1 / 0 == 1", "[0, 1].all(x, 1 / x == 1 && u.a)"])
def test_an_unknown_value_outranks_an_error_that_it_might_have_hidden(source):
    with pytest.raises(Undecided):
        Program(source, {"u": types.DYN}).evaluate({"u": UNKNOWN})


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("[3, 1, 2].sort()", [1, 2, 3]),
        ("['bb', 'a'].sortBy(s, s.size())", ["a", "bb"]),
        ("[1, 2, 1].distinct().reverse()", [2, 1]),
        ("[[1], [2, 3]].flatten().slice(1, 3)", [2, 3]),
        ("lists.range(3)", [0, 1, 2]),
    ],
)
def test_the_list_library_arrives_with_1_34(source, result):
    assert Program(source, {}, minor=34).evaluate({}) == result
    with pytest.raises(CompileError, match="undeclared reference"):
        Program(source, {}, minor=33)


def test_evaluations_share_a_budget_and_skipped_operands_are_free():
    program, budget = Program("o.a == 1 || o.b.c == 1", {"o": types.DYN}), Budget(100)
    program.evaluate({"o": {"a": 1}}, budget)
    assert budget.left == 97
    program.evaluate({"o": {"a": 2, "b": {"c": 1}}}, budget)
    assert budget.left == 90


@pytest.mark.parametrize(
    "source",
    [
        f"{DIGITS}.all(x, " * 20 + "true" + ")" * 20 + " || true",
        "['x']" + ".map(s, s + s)" * 60,
        "[[1]]" + ".map(l, l + l)" * 60,
        "['xx']" + ".map(s, s.replace('x', s))" * 10,
        "[dyn(1)]" + ".map(l, dyn([l, l]))" * 60 + ".all(l, l == l)",
        "lists.range(1000000000000)",
    ],
    ids=["loops", "text", "lists", "replace", "shared", "range"],
)
def test_an_expression_without_end_is_stopped(source):
    with pytest.raises(CostLimitError):
        Program(source, {}).evaluate({})
