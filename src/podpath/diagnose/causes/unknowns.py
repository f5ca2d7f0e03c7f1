"""What podpath cannot model, and what Kubernetes accepts with a warning of its own or should warn about."""

import re
import shlex
from collections.abc import Iterator

from podpath.diagnose.cause import Cause, Harm, Remedy, name
from podpath.diagnose.context import DiagnosisContext, has_started
from podpath.diagnose.written import Written
from podpath.engine.apiserver.api import REMARKS
from podpath.engine.pools.sources import NODE_DOUBTS
from podpath.engine.state.documents import SOURCES
from podpath.engine.state.reason import Doubt
from podpath.engine.workloads import doubt_of_node, doubts_about
from podpath.kube.objects import FieldPath, Key, dig
from podpath.kube.podspec import containers
from podpath.report import Stage

_CODES = {
    "webhook": "webhook",
    "mutating-policy": "webhook",
    "unknown-scheduler": "unknown-scheduler",
    "image-unchecked": "image-unchecked",
}
_STAGES: dict[str, Stage] = {"unknown-scheduler": "scheduler", "image-unchecked": "kubelet"}
_MILLI = re.compile(r"([0-9.]+)m")


def find_doubts(context: DiagnosisContext) -> Iterator[Cause]:
    store = context.store
    by_node = bool(store.read(NODE_DOUBTS))
    for workload, pods in context.pods_by_workload.items():
        started = filter(has_started, pods)
        for pod in {(each.shape, by_node and doubt_of_node(store, each)): each for each in started}.values():
            yield from (_doubt(context, workload, doubt) for doubt in doubts_about(store, pod))
    for key in context.applied:
        remarks = store.read(REMARKS).get(key)
        if remarks and key not in context.pods_by_workload:
            yield from (_doubt(context, key, doubt) for doubt in remarks.doubts)


def _doubt(context: DiagnosisContext, workload: Key, doubt: Doubt) -> Cause:
    marks = context.marks(workload, ("metadata", "name"), "")
    marks += context.marks(doubt.source, ("metadata", "name"), "this has a say") if doubt.source else ()
    code = _CODES.get(doubt.code, "not-modelled")
    trust = f"--trust-webhook {shlex.quote(doubt.webhook)}" if doubt.webhook else "--assume-webhooks-allow"
    notes = (f"If it lets pods through unchanged, pass {trust}. To have it run, pass --context and --ask-cluster.",)
    summary = f"{name(workload)} passes all that podpath models, but {doubt.text}"
    root = (doubt.source, doubt.webhook) if doubt.source else doubt.text
    stage = _STAGES.get(code, "admission")
    return Cause(code, workload, summary, stage, marks, notes * (code == "webhook"), severity="unknown", root=root)


def find_warnings(context: DiagnosisContext) -> Iterator[Cause]:
    for key in context.applied:
        remarks = context.store.read(REMARKS).get(key)
        for warning in remarks.warnings if remarks and key not in context.troubled else ():
            summary = f"{name(key)} is accepted with a warning"
            marks = context.marks(key, ("metadata", "name"), "")
            yield Cause(
                "admission-warning",
                key,
                summary,
                "admission",
                marks,
                message=warning,
                severity="warning",
                root=(key, warning),
            )
        if (source := context.store.read(SOURCES).get(key)) and not _stopped_by_limit(context, key):
            yield from _millibytes(key, Written(*source))


def _stopped_by_limit(context: DiagnosisContext, key: Key) -> bool:
    """Then the error says it all."""
    blockers = (pod.blocker for pod in context.pods_by_workload.get(key, ()))
    return key in context.troubled and any(each and each.cause.code == "memory-limit-too-small" for each in blockers)


def _millibytes(key: Key, written: Written) -> Iterator[Cause]:
    slips: dict[FieldPath, str] = {
        ("spec", *path, "resources", bound, resource): found[1]
        for path, container in containers(written.get("spec") or {})
        for bound in ("requests", "limits")
        if (amounts := dig(container, "resources", bound))
        for resource in ("memory", "ephemeral-storage")
        if (found := _MILLI.fullmatch(str(dig(amounts, resource)))) and len(found[1]) < 7
    }
    if slips:
        number = next(iter(slips.values()))
        marks = tuple(
            written.mark(path, f"m is thousandths of a byte; {value}Mi is mebibytes") for path, value in slips.items()
        )
        edits = tuple(written.edit(path, f"{value}Mi") for path, value in slips.items())
        remedy = Remedy(f"write {number}Mi", "none", Harm.NONE, edits)
        summary = (
            f"{name(key)} has {next(iter(slips))[-1]} written as {number}m, which is {float(number) / 1000:g} bytes"
        )
        notes = ("Kubernetes accepts this. As a request it reserves nothing, and as a limit it kills the container.",)
        yield Cause("memory-in-millibytes", key, summary, "admission", marks, notes, (remedy,), severity="warning")
