"""Expressions with what a real API server made of each, kept in `recorded.txt`.

A line of that file is a comment, an expression, or an indented answer to the expression above it. To add expressions,
write them there and run `uv run python -m tests.cel.recorded`, which asks a lab for every answer again.
"""

import re
from pathlib import Path

from podpath.lab.client import ApiError
from podpath.lab.lab import Lab

FILE = Path(__file__).with_name("recorded.txt")
GROUP = "admissionregistration.k8s.io/v1"
SUBJECT = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "probe", "namespace": "default", "finalizers": ["a.org/x", "b.org/y"]},
    "data": {"word": "hello", "number": "42"},
}


def read():
    lines = [line for line in FILE.read_text().splitlines() if line and not line.startswith("#")]
    return [(expression, answer.strip()) for expression, answer in zip(lines[::2], lines[1::2], strict=True)]


def as_test(expression):
    """A validation that always fails, unless the expression does. The expression has line 2 to itself."""
    return f"dyn(\n{expression}\n) == 'never'"


def as_text(expression):
    return f"'= %s'.format([\n{expression}\n])"


def refusal(message):
    """The first problem that a compiler reports, with its column. The wording of syntax errors is the parser's own."""
    if "Syntax error" in message:
        return "refused: syntax"
    if found := re.search(r"ERROR: <input>:-?\d+:(\d+): (.*)", message):
        return f"refused at {found[1]}: {found[2]}"
    return "refused: " + message.rpartition("program instantiation failed: ")[2]


def _install(lab, name, validation):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}
    match = {"resourceRules": [rule], "objectSelector": {"matchLabels": {"probe": name}}}
    specs = {
        "ValidatingAdmissionPolicy": {"matchConstraints": match, "validations": [validation]},
        "ValidatingAdmissionPolicyBinding": {"policyName": name, "validationActions": ["Deny"]},
    }
    for kind, spec in specs.items():
        lab.api.create({"apiVersion": GROUP, "kind": kind, "metadata": {"name": name}, "spec": spec})


def _declare(lab, name, expression):
    """Returns the answer if the server refuses the expression."""
    validation = {"expression": as_test(expression), "message": "unprintable"}
    try:
        _install(lab, name, {**validation, "messageExpression": as_text(expression)})
    except ApiError as error:
        if "spec.validations[0].expression" in error.cause:
            return refusal(error.cause.partition(", spec.validations[0].messageExpression")[0])
        _install(lab, name, validation)
    return None


def _evaluate(lab, name):
    probe = {**SUBJECT, "metadata": {**SUBJECT["metadata"], "labels": {"probe": name}}}
    try:
        lab.api.request("POST", "/api/v1/namespaces/default/configmaps?dryRun=All", probe)
    except ApiError as error:
        text = error.cause.partition("denied request: ")[2] or error.cause
        return "error: " + text.partition("resulted in error: ")[2] if "resulted in error: " in text else text
    return None


def ask(lab, expressions):
    refused = [_declare(lab, f"p{number}", expression) for number, expression in enumerate(expressions)]
    _declare(lab, "last", "1")
    lab.processes.wait_until("the policies to take effect", lambda: _evaluate(lab, "last"))
    return [answer or _evaluate(lab, f"p{number}") for number, answer in enumerate(refused)]


def main():
    lines = [line for line in FILE.read_text().splitlines() if not line.startswith(" ")]
    expressions = [line for line in lines if line and not line.startswith("#")]
    with Lab(stand_ins=False) as lab:
        answers = dict(zip(expressions, ask(lab, expressions), strict=True))
    FILE.write_text("".join(f"{line}\n    {answers[line]}\n" if line in answers else f"{line}\n" for line in lines))


if __name__ == "__main__":
    main()
