"""What steers a pod to a node: affinity, topology spread and tolerations."""

import re
from collections.abc import Sequence

from podpath.engine.admission.field_errors import Errors, Path, printed_as, unprinted
from podpath.engine.admission.validation.metadata import (
    check_label_name,
    check_label_values,
    check_selector,
    check_value_count,
)
from podpath.kube import names
from podpath.kube.gotext import parse_int, quote
from podpath.kube.objects import Obj, dig
from podpath.kube.taints import DEFAULT_TOLERATIONS

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")


def check_affinity(errors: Errors, path: Path, affinity: Obj) -> None:
    if (required := dig(affinity, "nodeAffinity", REQUIRED)) is not None:
        check_node_selector(errors, (*path, "nodeAffinity", REQUIRED), required)
    for index, weighted in enumerate(dig(affinity, "nodeAffinity", PREFERRED) or ()):
        here = (*path, "nodeAffinity", PREFERRED, index)
        _check_weight(errors, here, weighted)
        _check_node_term(errors, (*here, "preference"), weighted["preference"], any_value=True)
    for side in ("podAffinity", "podAntiAffinity"):
        for index, term in enumerate(dig(affinity, side, REQUIRED) or ()):
            _check_pod_term(errors, (*path, side, REQUIRED, index), term)
        for index, weighted in enumerate(dig(affinity, side, PREFERRED) or ()):
            _check_weight(errors, (*path, side, PREFERRED, index), weighted)
            _check_pod_term(errors, (*path, side, PREFERRED, index, "podAffinityTerm"), weighted["podAffinityTerm"])


def check_node_selector(errors: Errors, path: Path, selector: Obj) -> None:
    if "nodeSelectorTerms" not in selector:
        errors.required((*path, "nodeSelectorTerms"), "must have at least one node selector term")
    for index, term in enumerate(selector.get("nodeSelectorTerms", ())):
        _check_node_term(errors, (*path, "nodeSelectorTerms", index), term, any_value=False)


def check_spread(errors: Errors, path: Path, constraints: Sequence[Obj]) -> None:
    pairs = [f"{{{each['topologyKey']}, {each['whenUnsatisfiable']}}}" for each in constraints]
    for index, constraint in enumerate(constraints):
        here, action = (*path, index), constraint["whenUnsatisfiable"]
        if constraint["maxSkew"] <= 0:
            errors.invalid((*here, "maxSkew"), constraint["maxSkew"], "must be greater than zero")
        if not constraint["topologyKey"]:
            errors.required((*here, "topologyKey"), "can not be empty")
        errors.one_of((*here, "whenUnsatisfiable"), action, ("DoNotSchedule", "ScheduleAnyway"))
        if pairs[index] in pairs[index + 1 :]:
            errors.duplicate((*here, printed_as("{topologyKey, whenUnsatisfiable}")), pairs[index])
        if (domains := constraint.get("minDomains")) is not None:
            if domains <= 0:
                errors.invalid((*here, "minDomains"), domains, "must be greater than zero")
            if action != "DoNotSchedule":
                detail = f"can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action}"
                errors.invalid((*here, "minDomains"), domains, detail)
        for field in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            errors.one_of((*here, field), constraint.get(field), ("Honor", "Ignore"))
        (_check_label_keys if errors.version.merges_spread_label_keys else _check_unmerged_keys)(
            errors, here, constraint
        )
        check_selector(errors, (*here, "labelSelector"), constraint.get("labelSelector"))


def check_tolerations(errors: Errors, path: Path, tolerations: Sequence[Obj]) -> None:
    for index, toleration in enumerate(tolerations):
        if toleration in DEFAULT_TOLERATIONS:
            continue
        here = (*path, index)
        operator, value, effect = (toleration.get(field, "") for field in ("operator", "value", "effect"))
        if "key" in toleration:
            check_label_name(errors, (*here, "key"), toleration["key"])
        elif operator != "Exists":
            detail = 'operator must be Exists when `key` is empty, which means "match all values and all keys"'
            errors.invalid((*here, "operator"), operator, detail)
        if "tolerationSeconds" in toleration and effect != "NoExecute":
            errors.invalid((*here, "effect"), effect, "effect must be 'NoExecute' when `tolerationSeconds` is set")
        at_value = (*here, printed_as("operator", "value"))
        if operator in ("Lt", "Gt") and errors.version.minor >= 35:
            _check_comparison(errors, here, operator, value)
        elif operator not in ("", "Equal", "Exists"):
            errors.unsupported((*here, "operator"), operator, ("Equal", "Exists"))
        elif operator == "Exists" and value:
            errors.invalid(at_value, value, "value must be empty when `operator` is 'Exists'", "toleration-has-value")
        elif problems := names.label_value(value):
            errors.invalid(at_value, value, ";".join(problems), "label-value-invalid")
        errors.one_of((*here, "effect"), effect or None, EFFECTS)


def _check_comparison(errors: Errors, path: Path, operator: str, value: str) -> None:
    if not errors.version.has("TaintTolerationComparisonOperators"):
        errors.unsupported((*path, "operator"), operator, ("Equal", "Exists", "Lt", "Gt"))
        return
    if not re.fullmatch("0|-?[1-9][0-9]*", value):
        detail = "must be a valid decimal integer in canonical form" if value else "must be non-empty"
        errors.invalid((*path, "value"), value, detail)
    if parse_int(value) is None:
        why = "value out of range" if re.fullmatch("[-+]?[0-9]+", value) else "invalid syntax"
        errors.invalid((*path, "value"), value, f"strconv.ParseInt: parsing {quote(value)}: {why}")


def _check_weight(errors: Errors, path: Path, weighted: Obj) -> None:
    if not 1 <= weighted["weight"] <= 100:
        errors.invalid((*path, "weight"), weighted["weight"], "must be in the range 1-100")


def _check_node_term(errors: Errors, path: Path, term: Obj, *, any_value: bool) -> None:
    for index, expression in enumerate(term.get("matchExpressions", ())):
        here, operator = (*path, "matchExpressions", index), expression["operator"]
        if operator in ("Gt", "Lt"):
            if len(expression.get("values", ())) != 1:
                errors.required((*here, "values"), "must be specified single value when `operator` is 'Lt' or 'Gt'")
        elif operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
            errors.invalid((*here, "operator"), operator, "not a valid selector operator")
        check_value_count(errors, here, expression)
        check_label_name(errors, (*here, "key"), expression["key"])
        if not any_value:
            check_label_values(errors, here, expression)
    for index, expression in enumerate(term.get("matchFields", ())):
        _check_node_field(errors, (*path, "matchFields", index), expression)


def _check_node_field(errors: Errors, path: Path, expression: Obj) -> None:
    values = expression.get("values", ())
    if expression["operator"] not in ("In", "NotIn"):
        errors.invalid((*path, "operator"), expression["operator"], "not a valid selector operator")
    elif len(values) != 1:
        detail = "must be only one value when `operator` is 'In' or 'NotIn' for node field selector"
        errors.required((*path, "values"), detail)
    if expression["key"] != "metadata.name":
        errors.invalid((*path, "key"), expression["key"], "not a valid field selector key")
        return
    for index, name in enumerate(values):
        errors.optional_name((*path, "values", index), name, names.dns_subdomain)


def _check_pod_term(errors: Errors, path: Path, term: Obj) -> None:
    for field in ("labelSelector", "namespaceSelector"):
        check_selector(errors, (*path, field), term.get(field))
    for index, namespace in enumerate(term.get("namespaces", ())):
        errors.optional_name((*path, printed_as("namespace", "namespaces", index)), namespace, names.dns_label)
    _check_label_keys(errors, path, term)
    if not term["topologyKey"]:
        errors.required((*path, "topologyKey"), "can not be empty")
    check_label_name(errors, (*path, "topologyKey"), term["topologyKey"])


def _check_unmerged_keys(errors: Errors, path: Path, constraint: Obj) -> None:
    selector, here = constraint.get("labelSelector"), (*path, "matchLabelKeys")
    if "matchLabelKeys" in constraint and selector is None:
        errors.forbidden(here, "must not be specified when labelSelector is not set")
    used = {*(dig(selector, "matchLabels") or ()), *(each["key"] for each in dig(selector, "matchExpressions") or ())}
    for index, name in enumerate(constraint.get("matchLabelKeys", ())):
        check_label_name(errors, (*here, index), name)
        if name in used:
            errors.invalid((*here, index), name, "exists in both matchLabelKeys and labelSelector")


def _check_label_keys(errors: Errors, path: Path, term: Obj) -> None:
    """A pod's own keys are in the selector by now, once each. A second use of one is the author's."""
    selector, matching = term.get("labelSelector"), term.get("matchLabelKeys", [])
    for field in filter(term.__contains__, ("matchLabelKeys", "mismatchLabelKeys")):
        if selector is None:
            errors.forbidden((*path, field), "must not be specified when labelSelector is not set")
            continue
        for index, name in enumerate(term[field]):
            check_label_name(errors, (*path, field, index), name)
    seen = set(dig(selector, "matchLabels") or ())
    for expression in dig(selector, "matchExpressions") or ():
        if (name := expression["key"]) in matching and name in seen:
            here = (*path, unprinted("matchLabelKeys"), len(matching) - 1 - matching[::-1].index(name))
            errors.invalid(here, name, "exists in both matchLabelKeys and labelSelector")
        seen.add(name)
    for index, name in enumerate(matching):
        if name in term.get("mismatchLabelKeys", ()):
            errors.invalid(
                (*path, "matchLabelKeys", index), name, "exists in both matchLabelKeys and mismatchLabelKeys"
            )
