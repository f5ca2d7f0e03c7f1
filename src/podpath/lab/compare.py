"""Where two accounts of the same steps differ. Generated names and uids do not count, nor the order of rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from podpath.report import CreateErrorRow, Report

_SUFFIX = "[bcdfghjklmnpqrstvwxz2456789]"
_GENERATED_POD = re.compile(rf"[a-z0-9][a-z0-9.-]*-{_SUFFIX}{{5}}(?![a-z0-9])")
_UID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_KUBECTL_PREFIX = re.compile(r'^error: .*?"[^"]*": ')
_INTERNALS = re.compile(
    r"\n@@ |\n\s+core\.\w+\{|(?<=compilation failed)"
    r'|(?<=Invalid value: )(?=\{"labels".*"Spec":|\{"Rule"|core\.PodTemplateSpec)'
)
"""From here on a message shows a diff, a Go struct or a CEL compiler's error, which podpath words in its own way."""


class Fact(NamedTuple):
    """One row of a report, in the form in which it is compared."""

    subject: str
    verdict: str
    message: str = ""

    def __str__(self) -> str:
        return f"{self.verdict}: {self.message}" if self.message else self.verdict


class Difference(NamedTuple):
    """What only one side says about a workload or a document."""

    subject: str
    engine: tuple[Fact, ...]
    lab: tuple[Fact, ...]

    def __str__(self) -> str:
        sides = (("podpath", self.engine), ("Kubernetes", self.lab))
        return self.subject + "".join(f"\n  {name}: {summary(facts)}" for name, facts in sides)


def differences(engine: Report, lab: Report, *, placement: bool = False) -> list[Difference]:
    ours, theirs = Counter(facts_of(engine, placement)), Counter(facts_of(lab, placement))
    only_ours, only_theirs = sorted((ours - theirs).elements()), sorted((theirs - ours).elements())
    return [
        Difference(subject, *(tuple(f for f in side if f.subject == subject) for side in (only_ours, only_theirs)))
        for subject in sorted({fact.subject for fact in only_ours + only_theirs})
    ]


def facts_of(report: Report, placement: bool = False) -> Iterator[Fact]:
    for refusal in report.refused:
        words = _INTERNALS.split(_KUBECTL_PREFIX.sub("", refusal.message), maxsplit=1)[0]
        yield Fact(f"{refusal.kind}/{refusal.name} in {refusal.step}", "refused", anonymous(words))
    for error in report.create_errors:
        yield Fact(f"{error.namespace}/{error.workload}", "cannot create a pod", anonymous_creation(error))
    for pod in report.pods:
        node = f" on {pod.node}" if placement and pod.node else ""
        reason = f" ({pod.reason})" if pod.reason not in (None, pod.fate) else ""
        yield Fact(f"{pod.namespace}/{pod.workload}", f"{pod.fate}{node}{reason}", anonymous(pod.message or ""))
    for victim in report.preempted:
        yield Fact(f"{victim.namespace}/{victim.workload}", "preempted")


def anonymous(message: str) -> str:
    return _GENERATED_POD.sub("<pod>", _UID.sub("<uid>", message))


def anonymous_creation(error: CreateErrorRow) -> str:
    """A pod that was never made may be named by its prefix alone."""
    if error.workload.startswith("StatefulSet/"):
        return anonymous(error.message)
    return anonymous(re.sub(r'^(pods|Pod) "[^"]*"', r'\1 "<pod>"', error.message))


def summary(facts: Iterable[Fact]) -> str:
    counted = (f"{count} x {fact}" if count > 1 else str(fact) for fact, count in Counter(facts).items())
    return "; ".join(counted) or "nothing more"
