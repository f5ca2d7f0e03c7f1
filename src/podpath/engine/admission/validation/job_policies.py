"""A Job's rules for when it has failed or succeeded."""

import re
from collections.abc import Sequence

from podpath.engine.admission.field_errors import NO_VALUE, Errors, Path
from podpath.engine.admission.validation import printing
from podpath.kube import names, podspec
from podpath.kube.gotext import quote
from podpath.kube.objects import Obj


def check_success_policy(errors: Errors, path: Path, spec: Obj) -> None:
    if spec.get("completionMode") != "Indexed":
        errors.invalid(
            path, printing.job_field("successPolicy", spec["successPolicy"]), "requires indexed completion mode"
        )
        return
    if "rules" not in spec["successPolicy"]:
        errors.required((*path, "rules"), "at least one rules must be specified when the successPolicy is specified")
    for index, rule in enumerate(spec["successPolicy"].get("rules", ())):
        _check_success_rule(errors, (*path, "rules", index), rule, spec.get("completions", 0))


def check_failure_rule(errors: Errors, path: Path, rule: Obj, spec: Obj) -> None:
    if rule["action"] == "FailIndex" and "backoffLimitPerIndex" not in spec:
        errors.invalid((*path, "action"), "FailIndex", "requires the backoffLimitPerIndex to be set")
    _check_listed(errors, (*path, "action"), rule["action"], ("Count", "FailIndex", "FailJob", "Ignore"))
    if "onExitCodes" in rule:
        _check_exit_codes(errors, (*path, "onExitCodes"), rule["onExitCodes"], spec["template"]["spec"])
    for index, pattern in enumerate(rule.get("onPodConditions", ())):
        here = (*path, "onPodConditions", index)
        errors.optional_name((*here, "type"), pattern["type"], names.qualified_name)
        _check_listed(errors, (*here, "status"), pattern["status"], ("False", "True", "Unknown"))
    if "onExitCodes" in rule and "onPodConditions" in rule:
        errors.invalid(path, NO_VALUE, "specifying both OnExitCodes and OnPodConditions is not supported")
    elif "onExitCodes" not in rule and "onPodConditions" not in rule:
        errors.invalid(path, NO_VALUE, "specifying one of OnExitCodes and OnPodConditions is required")


def _check_exit_codes(errors: Errors, path: Path, requirement: Obj, pod: Obj) -> None:
    _check_listed(errors, (*path, "operator"), requirement["operator"], ("In", "NotIn"))
    name, codes = requirement.get("containerName"), requirement.get("values", [])
    if name is not None and all(container["name"] != name for _, container in podspec.containers(pod)):
        errors.invalid(
            (*path, "containerName"), name, "must be one of the container or initContainer names in the pod template"
        )
    if not codes:
        errors.invalid((*path, "values"), None, "at least one value is required")
    for index, code in enumerate(codes):
        if code == 0 and requirement["operator"] == "In":
            errors.invalid((*path, "values", index), code, "must not be 0 for the In operator")
        if code in codes[:index]:
            errors.duplicate((*path, "values", index), code)
    if codes != sorted(codes):
        errors.invalid((*path, "values"), codes, "must be ordered")


def _check_listed(errors: Errors, path: Path, value: str, supported: Sequence[str]) -> None:
    if value:
        errors.one_of(path, value, supported)
    else:
        errors.required(path, f"valid values: [{' '.join(map(quote, supported))}]")


def _check_success_rule(errors: Errors, path: Path, rule: Obj, completions: int) -> None:
    if not rule:
        errors.required(path, "at least one of succeededCount or succeededIndexes must be specified")
    ceilings = {"specified completions": completions}
    if (indexes := rule.get("succeededIndexes")) is not None:
        try:
            listed = _count_indexes(indexes, completions)
        except ValueError as error:
            listed = 0
            errors.invalid((*path, "succeededIndexes"), indexes, f"error parsing succeededIndexes: {error}")
        ceilings["indexes in the specified succeededIndexes field"] = listed
    if (count := rule.get("succeededCount")) is not None:
        errors.not_negative((*path, "succeededCount"), count)
        for what, ceiling in ceilings.items():
            if count > ceiling:
                detail = f"must be less than or equal to {ceiling} (the number of {what})"
                errors.invalid((*path, "succeededCount"), count, detail)


def _count_indexes(intervals: str, completions: int) -> int:
    """Reads text such as `1,3-5`."""
    total, previous = 0, -1
    for interval in intervals.split(",") if intervals else ():
        if interval.count("-") > 1:
            rule = "an index interval can have at most two parts separated by '-'"
            raise ValueError(f"the fragment {quote(interval)} violates the requirement that {rule}")
        ends = []
        for text in interval.split("-"):
            if not re.fullmatch(r"\+?[0-9]{1,18}", text):
                raise ValueError(f"cannot convert string to integer for index: {quote(text)}")
            if int(text) >= completions:
                raise ValueError(f"too large index: {quote(text)}")
            if int(text) <= previous:
                raise ValueError(f"non-increasing order, previous: {previous}, current: {int(text)}")
            previous = int(text)
            ends.append(previous)
        total += ends[-1] - ends[0] + 1
    return total
