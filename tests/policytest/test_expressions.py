"""Assertion trees, and the functions that Chainsaw adds to JMESPath."""

import pytest

from podpath.policytest.expressions.evaluate import Context
from podpath.policytest.expressions.trees import mismatches
from podpath.policytest.failures import Failure
from podpath.policytest.running.kubectl_syntax import json_path

VALUE = {"name": "web", "size": 1, "ports": [{"port": 80, "tls": False}, {"port": 443}], "labels": {"a.b": "1"}}


@pytest.mark.parametrize(
    ("tree", "holds"),
    [
        ({"name": "web", "labels": {}}, True),
        ({"missing": {}}, False),
        ({"missing": None}, False),
        ({"(missing)": None}, True),
        ({"size": 1.0}, True),
        ({"ports": [{"port": 80}, {}]}, True),
        ({"ports": [{"port": 80}]}, False),
        ({"~.ports": {"(port > `79`)": True}}, True),
        ({"~.ports": {"port": 80}}, False),
        ({"~i.ports": {"port": "([`80`, `443`] | at(@, $i))"}}, True),
        ({"~key.labels": {"($key)": "a.b"}}, True),
        ({"(name)->called": "web", "ports": {"($called)": "web"}}, True),
        ({"name": "($wanted)"}, True),
        ({"(cel; object.size + 1)": 2, "name": "(cel; bindings.resolve('wanted'))"}, True),
        ({"(cel; object.ports.all(p, p.port < 100))": True}, False),
    ],
)
def test_trees(tree, holds):
    assert (not mismatches(tree, VALUE, Context({"wanted": "web"}))) is holds


@pytest.mark.parametrize("tree", [{"size": True}, {"size": "1"}, {"name": {"a": 1}}, {"~.name": {}}, {"name": []}])
def test_values_of_different_types_cannot_be_compared(tree):
    with pytest.raises(Failure, match="found"):
        mismatches(tree, VALUE, Context({}))


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("add('1Gi', '512Mi')", "1536Mi"),
        ("subtract(`5`, `7`)", -2),
        ("multiply('250m', `3`)", "750m"),
        ("divide('1Gi', '256Mi')", 4),
        ("modulo(`-7`, `3`)", -1),
        ("round(`2.345`, `2`)", 2.35),
        ("sum(['1', '500m'])", "1500m"),
        ("semver_compare('1.10.0', '>=1.9.0 <2.0.0')", True),
        ("semver_compare('2.1.0', '<2.0.0 || 3.0.0')", False),
        ("base64_decode(base64_encode('é'))", "é"),
        ("regex_match('^a+$', 'aab')", False),
        ("regex_replace_all('(\\w+)@(\\w+)', 'me@home', '${2}:$1')", "home:me"),
        ("regex_replace_all_literal('a', 'ab', '$1')", "$1b"),
        ("wildcard('*.exam?le', 'a.example')", True),
        ("wildcard('a.b', 'axb')", False),
        ("parse_yaml('a: [1]').a", [1]),
        ('to_string(`{"b": 1, "a": 2}`)', '{"a":2,"b":1}'),
        ("items(`{\"a\": 1}`, 'k', 'v')", [{"k": "a", "v": 1}]),
        ('items(`{"a": 1}`)', [["a", 1]]),
        ('label_match(`{"a": "1"}`, `{"a": "1", "b": "2"}`)', True),
        ("object_from_lists(['a', 'b'], ['x'])", {"a": "x", "b": None}),
        ("truncate(trim_prefix(to_upper('abcd'), 'A'), `2`)", "BC"),
        (
            "x_metrics_decode('up{job=\"a\"} 1 5')",
            [{"metric": {"__name__": "up", "job": "a"}, "value": 1, "timestamp": 5}],
        ),
    ],
)
def test_functions(expression, result):
    assert Context({}).fill(f"({expression})") == result


@pytest.mark.parametrize(
    "expression", ["to_upper(`1`)", "divide(`1`, `0`)", "parse_json('{')", "regex_match('(', 'a')", "a b"]
)
def test_a_bad_call_is_a_failure_that_quotes_it(expression):
    with pytest.raises(Failure) as raised:
        Context({}).fill(f"({expression})")
    assert expression in str(raised.value)


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("{.ports[*].port}", [80, 443]),
        (".ports[-1].port", [443]),
        ("{.labels.a\\.b}", ["1"]),
        ("{.ports[?(@.tls==false)].port}", [80]),
        ("{.ports[2].port}", []),
    ],
)
def test_kubectls_json_path(path, found):
    assert json_path(path, VALUE) == found
