"""Reads Prometheus' text format into samples, for `x_metrics_decode`."""

import re

from podpath.kube.objects import Obj

_LABEL = r'\s*(\w+)\s*=\s*"((?:[^"\\]|\\.)*)"\s*'
_SAMPLE = re.compile(
    rf"(?P<name>[\w:]+)\s*(?:\{{(?P<labels>(?:{_LABEL},?)*)\}})?\s*(?P<value>\S+)(?:\s+(?P<time>-?\d+))?"
)


def decode(text: str) -> list[Obj]:
    lines = (line.strip() for line in text.splitlines())
    return [_sample(line, number) for number, line in enumerate(lines, 1) if line and not line.startswith("#")]


def _sample(line: str, number: int) -> Obj:
    found = _SAMPLE.fullmatch(line)
    if not found:
        raise ValueError(f"line {number} of the metrics is not a sample")
    labels = {name: _unescaped(value) for name, value in re.findall(_LABEL, found["labels"] or "")}
    metric = {"__name__": found["name"], **labels}
    return {"metric": metric, "value": float(found["value"]), "timestamp": int(found["time"] or 0)}


def _unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], value)
