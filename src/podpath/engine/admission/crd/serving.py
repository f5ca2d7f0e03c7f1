"""What the API server demands of the way a definition is served: conversion, the scale subresource and columns."""

from collections.abc import Iterator
from typing import Any

from podpath.engine.admission.field_errors import Errors, Part, Path, printed_as
from podpath.kube.objects import Obj, dig

_COLUMN_TYPES = ("boolean", "date", "integer", "number", "string")
_SIMPLE_PATH = "must be a simple json path starting with ."
_SCALE_PATHS = {"specReplicasPath": ".spec", "statusReplicasPath": ".status"}


def per_version(versions: list[Obj], field: str, shared_name: str | None = None) -> Iterator[tuple[Path, Any]]:
    """A part that all versions share is checked once, under the name that it had in the first API for definitions."""
    written = [version.get(field) for version in versions]
    if any(each != written[0] for each in written):
        yield from ((("spec", "versions", index, field), each) for index, each in enumerate(written) if each)
    elif written and written[0]:
        yield ("spec", Part(("versions", 0, field), f".{shared_name or field}")), written[0]


def check_serving(spec: Obj, errors: Errors) -> None:
    for path, subresources in per_version(spec.get("versions", []), "subresources"):
        if "scale" in subresources:
            _scale(subresources["scale"], (*path, "scale"), errors)
    for path, columns in per_version(spec.get("versions", []), "additionalPrinterColumns"):
        for index, column in enumerate(columns):
            _column(column, (*path, index), errors)
    if "conversion" in spec:
        _conversion(spec["conversion"], ("spec", "conversion"), errors)


def _scale(scale: Obj, path: Path, errors: Errors) -> None:
    for field, root in _SCALE_PATHS.items():
        if not (written := scale.get(field)):
            errors.required((*path, field))
        elif not written.startswith("."):
            errors.invalid((*path, field), written, _SIMPLE_PATH)
        elif not written.startswith(f"{root}."):
            errors.invalid((*path, field), written, f"should be a json path under {root}")


def _column(column: Obj, path: Path, errors: Errors) -> None:
    if not column["name"]:
        errors.required((*path, "name"))
    choices = f"must be one of {','.join(_COLUMN_TYPES)}"
    if not column["type"]:
        errors.required((*path, "type"), choices)
    elif column["type"] not in _COLUMN_TYPES:
        errors.invalid((*path, "type"), column["type"], choices)
    place = (*path, printed_as("JSONPath", "jsonPath"))
    if not column["jsonPath"]:
        errors.required(place)
    elif not column["jsonPath"].startswith("."):
        errors.invalid(place, column["jsonPath"], _SIMPLE_PATH)


def _conversion(conversion: Obj, path: Path, errors: Errors) -> None:
    errors.one_of((*path, "strategy"), conversion["strategy"] or None, ("None", "Webhook"))
    if conversion["strategy"] != "Webhook":
        return
    if dig(conversion, "webhook", "clientConfig") is None:
        place = (*path, printed_as("webhookClientConfig", "webhook", "clientConfig"))
        errors.required(place, "required when strategy is set to Webhook")
    if not dig(conversion, "webhook", "conversionReviewVersions"):
        errors.required((*path, printed_as("conversionReviewVersions", "webhook", "conversionReviewVersions")))
