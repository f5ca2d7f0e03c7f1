"""Two small languages of kubectl's that `wait` uses: label selectors as text, and its dialect of JSONPath."""

import re
from typing import Any

from podpath.kube.objects import Obj
from podpath.kube.selectors import Selector, label_selector
from podpath.policytest.failures import Mistake, Unsupported

_REQUIREMENT = re.compile(
    r"\s*(?:!\s*(?P<absent>[\w./-]+)|(?P<key>[\w./-]+)"
    r"(?:\s*(?P<sign>==?|!=)\s*(?P<value>[\w.-]*)|\s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?)\s*"
)
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn"}
_STEP = re.compile(
    r"(?P<all>\.\*|\[\*])|\.(?P<field>(?:\\.|[^.\[\\])+)|\['(?P<quoted>[^']*)']|\[(?P<index>-?\d+)]"
    r"""|\[\?\(@(?P<tested>[^=!<>]+?)\s*(?P<sign>==|!=)\s*["']?(?P<value>.*?)["']?\)]"""
)


def parse_selector(text: str) -> Selector:
    requirements = re.split(r",(?![^()]*\))", text) if text.strip() else []
    return label_selector({"matchExpressions": [_requirement(each) for each in requirements]})


def json_path(path: str, value: Any) -> list[Any]:
    """Everything that a path such as `{.status.conditions[?(@.type=="Ready")].status}` selects."""
    steps = path.strip().strip("'").removeprefix("{").removesuffix("}").removeprefix("$")
    steps = steps if steps.startswith((".", "[")) else f".{steps}"
    found, at = [value], 0
    while at < len(steps):
        step = _STEP.match(steps, at)
        if not step:
            raise Unsupported(f"this JSONPath is not supported from `{steps[at:]}` on")
        found, at = [below for each in found for below in _follow(step, each)], step.end()
    return found


def printed(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _requirement(text: str) -> Obj:
    found = _REQUIREMENT.fullmatch(text)
    if not found:
        raise Mistake(f"`{text.strip()}` is not a label selector")
    if found["absent"] or not (found["sign"] or found["word"]):
        return {"key": found["absent"] or found["key"], "operator": "DoesNotExist" if found["absent"] else "Exists"}
    values = [each.strip() for each in (found["value"] if found["sign"] else found["values"]).split(",")]
    return {"key": found["key"], "operator": _OPERATORS[found["sign"] or found["word"]], "values": values}


def _follow(step: re.Match[str], value: Any) -> list[Any]:
    if isinstance(value, dict):
        name = step["quoted"] or re.sub(r"\\(.)", r"\1", step["field"] or "")
        return list(value.values()) if step["all"] else [value[name]] if name in value else []
    if not isinstance(value, list):
        return []
    if step["index"]:
        return [value[int(step["index"])]] if -len(value) <= int(step["index"]) < len(value) else []
    if step["tested"]:
        return [item for item in value if any(_passes(step, each) for each in json_path(step["tested"], item))]
    return value if step["all"] else []


def _passes(step: re.Match[str], value: Any) -> bool:
    return bool(printed(value) == step["value"]) == bool(step["sign"] == "==")
