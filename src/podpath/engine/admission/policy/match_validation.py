"""What the API server demands of `matchConstraints` and `matchResources`."""

from podpath.engine.admission.field_errors import Errors, Path
from podpath.engine.admission.validation.metadata import check_selector
from podpath.kube import names
from podpath.kube.objects import Obj

_OPERATIONS = ("*", "CONNECT", "CREATE", "DELETE", "UPDATE")


def check_match_resources(written: Obj, path: Path, errors: Errors) -> None:
    errors.one_of((*path, "matchPolicy"), written.get("matchPolicy"), ("Equivalent", "Exact"))
    for field in ("namespaceSelector", "objectSelector"):
        check_selector(errors, (*path, field), written.get(field))
    for field in ("resourceRules", "excludeResourceRules"):
        for index, rule in enumerate(written.get(field, ())):
            _rule(rule, (*path, field, index), errors)


def _rule(rule: Obj, path: Path, errors: Errors) -> None:
    resource_names = rule.get("resourceNames", [])
    for index, name in enumerate(resource_names):
        errors.invalid_each((*path, "resourceNames", index), name, names.path_segment(name))
        if name in resource_names[:index]:
            errors.duplicate((*path, "resourceNames", index), name)
    for index, operation in enumerate(_choices(rule, "operations", "operations", path, errors)):
        errors.one_of((*path, "operations", index), operation, _OPERATIONS)
    _choices(rule, "apiGroups", "API groups", path, errors)
    for index, version in enumerate(_choices(rule, "apiVersions", "API versions", path, errors)):
        if not version:
            errors.required((*path, "apiVersions", index))
    _resources(rule.get("resources", []), (*path, "resources"), errors)
    errors.one_of((*path, "scope"), rule.get("scope"), ("*", "Cluster", "Namespaced"))


def _choices(rule: Obj, field: str, noun: str, path: Path, errors: Errors) -> list[str]:
    values: list[str] = rule.get(field, [])
    if not values:
        errors.required((*path, field))
    elif len(values) > 1 and "*" in values:
        errors.invalid((*path, field), values, f"if '*' is present, must not specify other {noun}")
    return values


def _resources(resources: list[str], path: Path, errors: Errors) -> None:
    if not resources:
        errors.required(path)
    for index, written in enumerate(resources):
        resource, slash, below = written.partition("/")
        if not written:
            errors.required((*path, index))
        for wildcard in (f"{resource}/*", f"*/{below}") if slash else ():
            if wildcard in resources[:index]:
                errors.invalid((*path, index), written, f"if '{wildcard}' is present, must not specify {written}")
    if len(resources) > 1 and "*/*" in resources:
        errors.invalid(path, resources, "if '*/*' is present, must not specify other resources")
    whole = [each for each in resources if each and "/" not in each]
    if "*" in whole and whole[-1] != "*":
        errors.invalid(path, resources, "if '*' is present, must not specify other resources without subresources")
