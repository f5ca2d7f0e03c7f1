"""Random well-typed expressions give the same value, or an error too, in Google's implementation of CEL."""

import random

import pytest
from cel_expr_python import cel

from podpath.cel import EvalError, Program, types

DATA = {"o": {"n": 7, "s": "héllo", "l": [3, 0, -2], "m": {"a": 1, "b": 0}, "t": True, "d": 2.5}}
LIBRARIES = "extensions:\n" + "".join(
    f"- name: {name}\n" for name in ("strings", "optional", "sets", "two-var-comprehensions")
)

# A capital letter in braces stands for any expression of that type. `x` is an int that a macro has bound.
# Adding zero keeps a conversion from being a constant, which Kubernetes would work out while compiling.
LEAVES = {
    "I": ["0", "1", "-3", "42", "9223372036854775807", "-9223372036854775807", "int(o.n)", "int(o.gone)", "x"],
    "U": ["0u", "1u", "5u", "18446744073709551615u"],
    "D": ["0.5", "-2.0", "1e10", "double(o.d)"],
    "S": ["''", "'a'", "'a,b'", "'12'", "' Ab '", r"'\u00e9\n'", "string(o.s)"],
    "B": ["true", "false", "has(o.n)", "has(o.m.gone)", "o.t == true", "o.gone == 1"],
    "L": ["[1, 2, 3]", "[0]", "o.l.map(e, int(e))"],
    "M": ["{{'a': 1}}", "{{'a': 0, '12': 2}}"],
    "O": ["optional.of(1)", "{{'a': 1}}.?b"],
}
FORMS = {
    "I": [
        *(f"({{I}} {operator} {{I}})" for operator in "+-*/%"),
        *(
            "-({I})",
            "size({S})",
            "{L}.size()",
            "{L}[{I}]",
            "{M}[{S}]",
            "int({U} + 0u)",
            "int({D})",
            "({B} ? {I} : {I})",
        ),
        *("{O}.orValue({I})", "{O}.value()", "size(bytes({S}))"),
    ],
    "U": [*(f"({{U}} {operator} {{U}})" for operator in "+-*/%"), "uint({I} + 0)"],
    "D": [*(f"({{D}} {operator} {{D}})" for operator in "+-*"), "double({I})", "-({D})"],
    "S": [
        *("({S} + {S})", "string({I})", "string({B})", "{S}.trim()", "{S}.upperAscii()", "{S}.lowerAscii()"),
        *("{S}.replace('a', {S})", "{S}.split(',').join({S})", "({B} ? {S} : {S})"),
    ],
    "B": [
        *(f"({{{kind}}} {operator} {{{kind}}})" for kind in "IUDS" for operator in ("<", ">=", "==")),
        *("({B} && {B})", "({B} || {B})", "({B} || {B} && {B})", "!({B})", "({I} in {L})", "({S} in {M})"),
        *("{L}.all(x, {B})", "{L}.exists(x, {B})", "{L}.exists_one(x, {B})", "{L}.all(i, x, i < 2 || {B})"),
        *("({L} == {L})", "({M} != {M})", "({O} == {O})", "{O}.hasValue()", "(dyn({I}) == {U})"),
        *("{S}.contains({S})", "{S}.startsWith({S})", "{S}.matches('^[a-z]+$')", "sets.contains({L}, {L})"),
    ],
    "L": ["({L} + {L})", "[{I}, {I}]", "{L}.map(x, {I})", "{L}.filter(x, {B})", "{L}.map(x, {B}, {I})", "[?{O}, 1]"],
    "M": ["{{{S}: {I}}}"],
    "O": ["{M}[?{S}]", "{L}[?{I}]", "{O}.or({O})", "{O}.optMap(x, {I})", "optional.ofNonZeroValue({I})"],
}


class Expressions(dict):
    def __init__(self, chance, depth):
        self.chance, self.depth = chance, depth

    def __missing__(self, kind):
        forms = FORMS if self.depth and self.chance.random() < 0.85 else LEAVES
        return self.chance.choice(forms[kind]).format_map(Expressions(self.chance, self.depth - 1))


def ours(source):
    try:
        return repr(Program(source, {"o": types.DYN}).evaluate(DATA))
    except EvalError:
        return "error"


@pytest.mark.parametrize("kind", "IUDSBL")
def test_values_and_errors_agree(kind):
    reference = cel.NewEnv(config=cel.NewEnvConfigFromYaml(LIBRARIES), variables={"o": cel.Type.DYN})
    chance, errors = random.Random(kind), 0
    for _ in range(150):
        source = f"[2].map(x, {Expressions(chance, 3)[kind]})[0]"
        result = reference.compile(source).eval(data=DATA)
        expected = "error" if result.type() == cel.Type.ERROR else repr(result.plain_value())
        assert ours(source) == expected, source
        errors += expected == "error"
    assert 0 < errors < 100, "the expressions should exercise both values and errors"
