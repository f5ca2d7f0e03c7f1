"""The syntax tree keeps its place in the text, and no text breaks the compiler."""

import random
from contextlib import suppress

import pytest

from podpath.cel import CompileError, CostLimitError, EvalError, Program, parse, syntax, types
from podpath.cel.lexer import tokenize
from podpath.cel.library import overloads_of
from tests.cel import recorded

VARIABLES = {"object": types.DYN, "oldObject": types.DYN}
BINDINGS = {"object": recorded.SUBJECT, "oldObject": None}
PARSEABLE = [source for source, answer in recorded.read() if not answer.startswith("refused")]


def texts(source):
    return [source[node.start : node.end] for node in syntax.walk(parse(source))]


def test_a_span_includes_its_operands_parentheses_but_not_its_own():
    assert texts("((a || b) && !(c))") == ["(a || b) && !(c)", "a || b", "a", "b", "!(c)", "c"]


def test_macros_stay_as_written():
    call = parse("items.all(x, has(x.name))")
    assert (call.function, [type(arg) for arg in call.args]) == ("all", [syntax.Name, syntax.Call])


def test_offsets_count_characters_across_lines_and_comments():
    assert texts("'é' // why\n  in ['a', -1]")[1:] == ["'é'", "['a', -1]", "'a'", "-1"]


def test_every_span_parses_to_the_same_kind_of_node():
    for source in PARSEABLE:
        for node in syntax.walk(parse(source)):
            assert type(parse(source[node.start : node.end])) is type(node), source


def test_a_problem_is_shown_under_its_line():
    with pytest.raises(CompileError) as raised:
        Program("true &&\n  self.a", {})
    assert (
        str(raised.value) == "ERROR: <input>:2:3: undeclared reference to 'self' (in container '')\n |   self.a\n | ..^"
    )


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("(" * 5000 + "1" + ")" * 5000, "expression recursion limit exceeded: 250"),
        ("[" * 5000, "expression recursion limit exceeded: 250"),
        ("object" + ".a" * 5000, "max recursion depth exceeded"),
        ("1" + " + 1" * 5000, "max recursion depth exceeded"),
        ("1" * 100_001, "expression code point size exceeds limit: size: 100001, limit 100000"),
        ("1" * 50_000, "invalid int literal"),
        ("[1]" + ".map(x, {x: x})" * 100, "nested too deeply"),
    ],
    ids=["parentheses", "lists", "fields", "sums", "length", "digits", "types"],
)
def test_what_is_too_large_is_refused(source, complaint):
    with pytest.raises(CompileError, match=complaint):
        Program(source, VARIABLES)


@pytest.mark.parametrize(
    "source",
    [
        "(" * 240 + "true" + ")" * 240,
        "[1].all(x, " * 240 + "true" + ")" * 240,
        "false || " * 5000 + "true",
        "!" * 5000 + "true",
        "1" + " + 1" * 240 + " > 0",
    ],
    ids=["parentheses", "loops", "alternatives", "negations", "sums"],
)
def test_what_is_just_small_enough_runs(source):
    assert Program(source, {}).evaluate({}) is True


def compiles_and_runs(source):
    try:
        program = Program(source, VARIABLES)
    except CompileError:
        return False
    with suppress(EvalError, CostLimitError):
        program.evaluate(BINDINGS)
    return True


def test_garbled_expressions_fail_only_in_the_declared_ways():
    chance, outcomes = random.Random(1), set()
    written = [[token.text for token in tokenize(source)[:-1]] for source in PARSEABLE]
    spares = [*(token for tokens in written for token in tokens), *"\\'\"`#=&é\0", "'''", "0x", "1e999"]
    for _ in range(3000):
        tokens = list(chance.choice(written))
        at = chance.randrange(len(tokens))
        tokens[at : at + chance.randrange(2)] = chance.sample(spares, chance.randrange(2))
        outcomes.add(compiles_and_runs(" ".join(tokens)))
    assert outcomes == {True, False}


ODD_VALUES = [
    *("null", "true", "0", "-1", "9223372036854775807", "1u", "0.5", "0.0 / 0.0", "1e308 * 10.0", "b'\\xff'"),
    *("''", "'%'", "'%.9999999999f'", "'/'", "'::'", "'1e999'", "'\\u0000'", "'99:99'", "'0001-01-01T00:00:00+01:00'"),
    *("[]", "[dyn(1), dyn('a')]", "[[1]]", "[null]", "[0.0 / 0.0]", "{}", "{1: 2}", "object", "optional.none()", "int"),
    *(
        "duration('-1s')",
        "timestamp(0)",
        "quantity('1e999')",
        "ip('::')",
        "cidr('::/0')",
        "url('/')",
        "semver('1.0.0')",
    ),
]


def test_functions_given_odd_values_fail_only_in_the_declared_ways():
    chance, ran = random.Random(2), 0
    names = {node.function for source in PARSEABLE for node in syntax.walk(parse(source)) if type(node) is syntax.Call}
    for overload in (each for name in sorted(names) for each in overloads_of(name)):
        for _ in range(12):
            args = [f"dyn({chance.choice(ODD_VALUES)})" for _ in overload.params]
            receiver = f"{args.pop(0)}." if overload.receiver else ""
            ran += compiles_and_runs(f"{receiver}{overload.name}({', '.join(args)})")
    assert ran > 1000
