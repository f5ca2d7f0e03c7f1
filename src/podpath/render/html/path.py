"""Each workload's path: the stages that its pods pass, and the one that stops them."""

from collections.abc import Mapping, Sequence
from typing import get_args
from xml.etree.ElementTree import Element

from podpath.render.html.elements import el, table
from podpath.render.workloads import Workload
from podpath.report import Stage
from podpath.words import some_of

STAGES: tuple[Stage, ...] = get_args(Stage)
_MARKS = {"ok": "passes", "error": "stops here", "warning": "warning", "unknown": "unknown", "idle": "not reached"}


def paths(workloads: Sequence[Workload], anchors: Mapping[int, str]) -> Element:
    """`anchors` gives the card of each finding, by the finding's `id`."""
    rows = (_row(workload, anchors) for workload in workloads)
    return el("div.paths", table(("workload", *STAGES, "pods", "state"), rows))


def _row(workload: Workload, anchors: Mapping[int, str]) -> Element:
    name = el(
        "th", el("span.muted", f"{workload.namespace} ") if workload.namespace else None, workload.name, scope="row"
    )
    links = (el("a", finding.code, href=f"#{anchors[id(finding)]}") for finding in workload.findings)
    nodes = el("span.muted", f" on {some_of(sorted(workload.nodes), 2)}") if workload.nodes else None
    return el(
        "tr",
        name,
        *(_step(workload, stage) for stage in STAGES),
        el("td", workload.pods),
        el("td", workload.state, nodes, *links),
    )


def _step(workload: Workload, stage: Stage) -> Element:
    mark = _mark(workload, stage)
    messages = [each.message for each in workload.obstacles if each.stage == stage and each.message]
    return el(f"td.step.{mark}", title=messages[0] if messages else _MARKS[mark])


def _mark(workload: Workload, stage: Stage) -> str:
    stops = {STAGES.index(obstacle.stage) for obstacle in workload.obstacles}
    position = STAGES.index(stage)
    if position in stops:
        return "warning" if workload.health == "warning" else "error"
    if not (workload.started or any(position < stop for stop in stops)):
        return "unknown" if workload.fates["Unknown"] else "idle"
    doubts = [each.severity for each in workload.findings if each.stage == stage and each.severity != "error"]
    return doubts[0] if doubts else "ok"
