"""Names, labels, annotations, owners and label selectors, which every kind has."""

from collections.abc import Mapping, Sequence

from podpath.engine.admission.field_errors import Errors, Path, unprinted
from podpath.kube import names
from podpath.kube.gotext import byte_length
from podpath.kube.objects import Obj

METADATA: Path = ("metadata",)
ANNOTATIONS_LIMIT = 256 * 1024
_STANDARD_FINALIZERS = ("kubernetes", "orphan", "foregroundDeletion")


def check_metadata(errors: Errors, metadata: Obj, name_rule: names.NameRule, *, built_in: bool = True) -> None:
    if prefix := metadata.get("generateName"):
        errors.invalid_each((*METADATA, "generateName"), prefix, name_rule(names.completed(prefix)), "name-invalid")
    if name := metadata.get("name"):
        errors.invalid_each((*METADATA, "name"), name, name_rule(name), "name-invalid")
    else:
        errors.required((*METADATA, "name"), "name or generateName is required", "name-missing")
    if namespace := metadata.get("namespace"):
        errors.invalid_each((*METADATA, "namespace"), namespace, names.dns_label(namespace), "name-invalid")
    errors.not_negative((*METADATA, "generation"), metadata.get("generation"))
    check_labels(errors, (*METADATA, "labels"), metadata.get("labels"))
    check_annotations(errors, (*METADATA, "annotations"), metadata.get("annotations"))
    _check_owners(errors, metadata.get("ownerReferences", ()))
    _check_finalizers(errors, metadata.get("finalizers", ()), built_in)


def check_labels(errors: Errors, path: Path, labels: Mapping[str, str] | None) -> None:
    for name, value in sorted(labels.items()) if labels else ():
        if names.qualified_name(name) or names.label_value(value):
            check_label_name(errors, (*path, unprinted(name)), name)
            errors.invalid_each((*path, unprinted(name)), value, names.label_value(value), "label-value-invalid")


def check_label_name(errors: Errors, path: Path, name: str) -> None:
    errors.invalid_each(path, name, names.qualified_name(name), "label-key-invalid")


def check_annotations(errors: Errors, path: Path, annotations: Mapping[str, str] | None) -> None:
    if not annotations:
        return
    for name in sorted(annotations):
        errors.invalid_each((*path, unprinted(name)), name, names.qualified_name(name.lower()), "label-key-invalid")
    if sum(byte_length(name) + byte_length(value) for name, value in annotations.items()) > ANNOTATIONS_LIMIT:
        errors.too_long(path, ANNOTATIONS_LIMIT)


def check_selector(errors: Errors, path: Path, selector: Obj | None) -> None:
    if selector is None:
        return
    check_labels(errors, (*path, "matchLabels"), selector.get("matchLabels"))
    for index, expression in enumerate(selector.get("matchExpressions", ())):
        here, operator = (*path, "matchExpressions", index), expression["operator"]
        if operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
            errors.invalid((*here, "operator"), operator, "not a valid selector operator")
        check_value_count(errors, here, expression)
        check_label_name(errors, (*here, "key"), expression["key"])
        check_label_values(errors, here, expression)


def check_value_count(errors: Errors, path: Path, expression: Obj) -> None:
    operator, values = expression["operator"], expression.get("values")
    if operator in ("In", "NotIn") and not values:
        errors.required((*path, "values"), "must be specified when `operator` is 'In' or 'NotIn'")
    elif operator in ("Exists", "DoesNotExist") and values:
        errors.forbidden((*path, "values"), "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")


def check_label_values(errors: Errors, path: Path, expression: Obj) -> None:
    for index, value in enumerate(expression.get("values", ())):
        errors.invalid_each((*path, "values", index), value, names.label_value(value), "label-value-invalid")


def is_valid_selector(selector: Obj | None) -> bool:
    errors = Errors()
    check_selector(errors, (), selector)
    return not errors


def _check_owners(errors: Errors, owners: Sequence[Obj]) -> None:
    path = (*METADATA, "ownerReferences")
    controllers = []
    for index, owner in enumerate(owners):
        if owner in owners[:index]:
            continue  # the server drops an exact repeat
        api_version = owner["apiVersion"]
        parts = {"version": api_version.rpartition("/")[2] if api_version.count("/") < 2 else ""} | owner
        for field, part in (("apiVersion", "version"), ("kind", "kind"), ("name", "name"), ("uid", "uid")):
            if not parts[part]:
                errors.invalid(
                    (*path, unprinted(index), field),
                    owner[field],
                    "version must not be empty" if part == "version" else "must not be empty",
                )
        if owner.get("controller"):
            controllers.append(f"{owner['kind']}/{owner['name']}")
            if len(controllers) > 1:
                order = ("apiVersion", "kind", "name", "uid", "controller", "blockOwnerDeletion")
                errors.invalid(
                    path,
                    [{field: each[field] for field in order if field in each} for each in owners],
                    'Only one reference can have Controller set to true. Found "true" in references for '
                    f"{controllers[0]} and {controllers[-1]}",
                )


def _check_finalizers(errors: Errors, finalizers: Sequence[str], built_in: bool) -> None:
    path = (*METADATA, "finalizers")
    for index, name in enumerate(finalizers):
        errors.invalid_each((*path, unprinted(index)), name, names.qualified_name(name))
    if "orphan" in finalizers and "foregroundDeletion" in finalizers:
        errors.invalid(path, finalizers, "finalizer orphan and foregroundDeletion cannot be both set")
    for index, name in enumerate(finalizers):
        if built_in and "/" not in name and name not in _STANDARD_FINALIZERS:
            errors.invalid((*path, index), name, "name is neither a standard finalizer name nor is it fully qualified")
