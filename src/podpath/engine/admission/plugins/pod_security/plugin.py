"""Applies the standards that a namespace's labels name: to pods as a refusal, and to templates as a warning."""

import re
from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

from podpath.engine.admission.denial import Denial
from podpath.engine.admission.field_errors import Errors, Unsupported, key
from podpath.engine.admission.plugins.pod_security.violation import Violation
from podpath.engine.admission.request import Request
from podpath.engine.admission.resources import resource_of
from podpath.engine.state.pod import Shape
from podpath.engine.state.reason import Reason
from podpath.kube import podspec
from podpath.kube.gotext import quote
from podpath.kube.objects import TEMPLATE_PATHS, Key, Labels, Obj, dig, labels_of

LABEL_PREFIX = "pod-security.kubernetes.io/"
LEVELS = ("privileged", "baseline", "restricted")
_MODES = ("enforce", "audit", "warn")
_VERSION = re.compile(r"latest|v1\.(0|[1-9][0-9]{0,17})")


class Violated(Reason, frozen=True, kw_only=True):
    """One field that the namespace's Pod Security level forbids."""

    level: str
    check: str
    """Kubernetes' name for the check."""
    title: str
    remedy: Any
    """A value of the field that passes, or None if the field must go."""


class Standard(NamedTuple):
    level: str = "privileged"
    version: str = "latest"

    def violations(self, pod: Obj, server_minor: int) -> dict[str, Violation]:
        if self.level == "privileged":
            return {}
        from podpath.engine.admission.plugins.pod_security import baseline, restricted

        minor = server_minor if self.version == "latest" else min(server_minor, int(self.version.removeprefix("v1.")))
        checks = baseline.CHECKS if self.level == "baseline" else restricted.checks(minor)
        return {name: violation for name, check in checks.items() if (violation := check(pod, minor))}

    def __str__(self) -> str:
        return quote(f"{self.level}:{self.version}")


def validate_pod(request: Request) -> None:
    if request.old is not None and _images(request.old) == _images(request.obj):
        return
    if not (labels := _namespace_labels(request)):
        return
    namespace, standard = Key("Namespace", "", request.key.namespace), _standard(labels, "enforce")
    if found := standard.violations(request.obj, request.store.settings.version.minor):
        reasons = [
            Violated(
                "pod-security",
                _described(violation),
                path,
                (namespace,),
                level=standard.level,
                check=check,
                title=violation.title,
                remedy=remedy,
            )
            for check, violation in found.items()
            for path, remedy in violation.remedies.items()
        ]
        raise Denial(*reasons, text=f"violates PodSecurity {standard}: {', '.join(map(_described, found.values()))}")
    warn(request)


def warn(request: Request) -> None:
    """With no label for warnings, a namespace warns of what it enforces."""
    if not (labels := _namespace_labels(request)):
        return
    standard = _standard(labels, "warn")
    if f"{LABEL_PREFIX}warn" not in labels and labels.get(f"{LABEL_PREFIX}enforce") in LEVELS:
        enforced = _standard(labels, "enforce")
        pinned = f"{LABEL_PREFIX}warn-version" in labels
        standard = Standard(enforced.level, standard.version if pinned else enforced.version)
    template = dig(request.obj, *TEMPLATE_PATHS[request.key.kind])
    if found := standard.violations(template, request.store.settings.version.minor):
        request.warnings.append(f"would violate PodSecurity {standard}: {', '.join(map(_described, found.values()))}")


def validate_namespace(request: Request) -> None:
    labels, before = labels_of(request.obj), labels_of(request.old or {})
    errors = _label_errors(labels)
    if errors.reasons != _label_errors(before).reasons:
        errors.refuse_if_any(resource_of(request), request.key.name)
    standard, previous = _standard(labels, "enforce"), _standard(before, "enforce")
    relaxed = standard.version == previous.version and LEVELS.index(standard.level) <= LEVELS.index(previous.level)
    if request.old is not None and not relaxed:
        request.warnings += _existing_pod_warnings(request, standard)


def _namespace_labels(request: Request) -> Labels:
    """Those that are Pod Security's own."""
    labels = labels_of(request.store.get(Key("Namespace", "", request.key.namespace)) or {})
    return {name: value for name, value in labels.items() if name.startswith(LABEL_PREFIX)}


def _standard(labels: Labels, mode: str) -> Standard:
    """A label that cannot be read is enforced at its strictest, and warns of nothing."""
    level = labels.get(f"{LABEL_PREFIX}{mode}", "privileged")
    version = labels.get(f"{LABEL_PREFIX}{mode}-version", "latest")
    if level not in LEVELS:
        level = "restricted" if mode == "enforce" else "privileged"
    return Standard(level, version if _VERSION.fullmatch(version) else "latest")


def _label_errors(labels: Labels) -> Errors:
    errors = Errors()
    for mode in _MODES:
        level, version = f"{LABEL_PREFIX}{mode}", f"{LABEL_PREFIX}{mode}-version"
        if labels.get(level, "privileged") not in LEVELS:
            detail = f"must be one of {', '.join(LEVELS)}"
            errors.invalid(
                ("metadata", "labels", key(level)), labels[level], detail, make=partial(Unsupported, supported=LEVELS)
            )
        if not _VERSION.fullmatch(labels.get(version, "latest")):
            errors.invalid(("metadata", "labels", key(version)), labels[version], 'must be "latest" or "v1.x"')
    return errors


def _existing_pod_warnings(request: Request, standard: Standard) -> list[str]:
    minor = request.store.settings.version.minor
    titles: dict[Shape, str] = {}
    offenders = defaultdict(list)
    for pod in request.store.pods_in(request.key.name):
        if pod.shape not in titles:
            found = standard.violations({"metadata": pod.shape.metadata, "spec": pod.shape.spec}, minor)
            titles[pod.shape] = ", ".join(violation.title for violation in found.values())
        if titles[pod.shape]:
            offenders[titles[pod.shape]].append(pod.key.name)
    if not offenders:
        return []
    heading = (
        f"existing pods in namespace {quote(request.key.name)} violate the new PodSecurity enforce level {standard}"
    )
    return [heading, *sorted(f"{min(pods)}{_others(len(pods) - 1)}: {text}" for text, pods in offenders.items())]


def _others(count: int) -> str:
    return f" (and {count} other pod{'s' * (count > 1)})" if count else ""


def _images(pod: Obj) -> list[str | None]:
    return [container.get("image") for _, container in podspec.containers(pod["spec"])]


def _described(violation: Violation) -> str:
    return f"{violation.title} ({violation.detail})"
