"""Checks a value against its schema's types and limits, in the words of the API server's OpenAPI validator."""

import json
import math
from collections import Counter
from collections.abc import Sized
from typing import Any

from podpath.cel import EvalError
from podpath.cel.library import regex
from podpath.cel.library.conversions import double_text
from podpath.cel.values import contains
from podpath.engine.admission.crd import string_formats
from podpath.engine.admission.crd.schema import Pair, Schema, parts
from podpath.engine.admission.field_errors import Errors, FieldError, Path, key, shown_path, unprinted
from podpath.kube.gotext import quote, to_json
from podpath.kube.objects import FieldPath

WRONG_TYPE = "field-wrong-type"

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_GO_FORMATS = {"integer": "int64", "number": "float64"}
_NUMBER_FORMATS = {"integer": ("int32", "int64"), "number": ("float", "double")}
_RANGES = {"int32": (-(2**31), 2**31 - 1), "float": (-3.4028235e38, 3.4028235e38)}


def check_value(schema: Schema, pair: Pair, path: FieldPath, errors: Errors) -> None:
    if pair.unchanged:
        return
    value = pair.new
    _type(schema, value, path, errors)
    if value is not None:
        _alternatives(schema, value, path, errors)
    if isinstance(value, str):
        _text(schema, value, path, errors)
    elif type(value) in (int, float):
        _number(schema, value, path, errors)
    if schema.enum and not contains(schema.enum, value):
        supported = [each if isinstance(each, str) else to_json(each) for each in schema.enum]
        errors.unsupported(path, value, supported)
    if isinstance(value, dict):
        _size(schema.min_properties, schema.max_properties, value, path, errors)
    for step, child, part in parts(schema, pair):
        check_value(child, part, (*path, step), errors)
    if isinstance(value, list):
        _size(schema.min_items, schema.max_items, value, path, errors)
    elif isinstance(value, dict):
        _members(schema, value, path, errors)


def check_lists(schema: Schema, value: Any, path: Path, errors: Errors) -> None:
    """A list of type `set` or `map` may hold each item or key once."""
    if isinstance(value, list) and schema.list_type in ("set", "map"):
        _unique(schema, value, path, errors)
    for step, child, part in parts(schema, Pair(value)) if schema.has_unique_lists else ():
        check_lists(child, part.new, (*path, key(str(step)) if child is schema.values else step), errors)


def _unique(schema: Schema, items: list[Any], path: Path, errors: Errors) -> None:
    seen: Counter[str] = Counter()
    for index, item in enumerate(items):
        if schema.list_type == "map" and item is not None and not isinstance(item, dict):
            errors.invalid((*path, index), item, "must be an object for an array of list-type map")
            return
        identity = schema.identity(item)
        seen[identity] += 1
        if seen[identity] == 2:
            errors.duplicate((*path, index), json.loads(identity))


def _name(path: FieldPath) -> str:
    return shown_path(path) if path else ""


def _complain(errors: Errors, path: FieldPath, value: Any, detail: str, code: str = "field-invalid") -> None:
    errors.invalid(path, value, f"{_name(path)} in body {detail}", code)


def _wrong_type(errors: Errors, path: FieldPath, wanted: str, found: str) -> None:
    detail = f"{_name(path)} in body must be of type {wanted}: {quote(found)}"
    errors.invalid(path, found, detail, WRONG_TYPE)


def _type(schema: Schema, value: Any, path: FieldPath, errors: Errors) -> None:
    wanted = ("integer", "string") if schema.int_or_string else (schema.type,)
    found = _TYPES.get(type(value), "null")
    if wanted == ("",) or found in wanted or (found, schema.type) == ("integer", "number"):
        return
    if value is None and schema.nullable:
        return
    if (
        schema.type == "string"
        and string_formats.is_checked(schema.format)
        and found not in ("string", "array", "null")
    ) or (_sized(schema, errors) and found not in ("string", "array", "null")):
        _wrong_type(errors, path, schema.format, _GO_FORMATS.get(found, ""))
    else:
        _wrong_type(errors, path, ",".join(wanted), found)


def _sized(schema: Schema, errors: Errors) -> bool:
    """Whether the schema gives a number a size, and the server heeds it."""
    return errors.version.checks_number_formats and schema.format in _NUMBER_FORMATS.get(schema.type, ())


def _text(schema: Schema, text: str, path: FieldPath, errors: Errors) -> None:
    if schema.max_length is not None and len(text) > schema.max_length:
        errors.too_long(path, schema.max_length)
    elif schema.min_length is not None and len(text) < schema.min_length:
        _complain(errors, path, text, f"should be at least {schema.min_length} chars long")
    elif schema.pattern and not _matches(text, schema.pattern):
        _complain(errors, path, text, f"should match '{schema.pattern}'")
    if not string_formats.conforms(schema.format, text):
        _wrong_type(errors, path, schema.format, text)


def _matches(text: str, pattern: str) -> bool:
    try:
        return regex.matches(text, pattern)
    except EvalError:
        return False


def _number(schema: Schema, number: float, path: FieldPath, errors: Errors) -> None:
    """The API server cuts a limit to a whole number before it holds a whole number to it."""

    def held(limit: float | None) -> float | None:
        return int(limit) if limit is not None and isinstance(number, int) and math.isfinite(limit) else limit

    def shown(limit: float) -> str:
        return str(limit) if isinstance(limit, int) else double_text(limit)

    least, most = _RANGES.get(schema.format, (-math.inf, math.inf))
    if _sized(schema, errors) and not least <= number <= most:
        text = f"Checked value must be of type {schema.type} with format {schema.format} in {_name(path)}"
        errors.invalid((unprinted(*path),), "", text)
    if (factor := held(schema.multiple_of)) and not _is_multiple(number, factor):
        _complain(errors, path, number, f"should be a multiple of {shown(factor)}")
    bounds = (
        (held(schema.minimum), schema.exclusive_minimum, "greater", 1),
        (held(schema.maximum), schema.exclusive_maximum, "less", -1),
    )
    for limit, exclusive, word, sign in bounds:
        if limit is not None and (sign * number < sign * limit or (exclusive and number == limit)):
            _complain(
                errors, path, number, f"should be {word} than {'' if exclusive else 'or equal to '}{shown(limit)}"
            )


def _is_multiple(number: float, factor: float) -> bool:
    if isinstance(factor, int):
        return number % factor == 0
    times = number / factor if abs(number) < 1e308 else math.inf
    return math.isfinite(times) and math.isclose(times, round(times), rel_tol=1e-9)


def _size(low: int | None, high: int | None, value: Sized, path: FieldPath, errors: Errors) -> None:
    if low is not None and len(value) < low:
        noun = "items" if isinstance(value, list) else "properties"
        _complain(errors, path, len(value), f"should have at least {low} {noun}")
    elif high is not None and len(value) > high:
        errors.too_many(path, len(value), high)


def _members(schema: Schema, value: dict[str, Any], path: FieldPath, errors: Errors) -> None:
    if schema.additional_properties is False:
        for name in sorted(value.keys() - schema.properties.keys()):
            errors.invalid(path, name, f"{_name(path)}.{name} in body is a forbidden property")
    for name in schema.required:
        if name not in value:
            errors.required((*path, name))


def _failures(options: list[Schema], value: Any, path: FieldPath) -> list[list[FieldError]]:
    results = []
    for option in options:
        found = Errors()
        check_value(option, Pair(value), path, found)
        results.append(found.reasons)
    return results


def _reach(schema: Schema, value: Any) -> int:
    """How many schemas get a look at the value or its parts."""
    below = sum(_reach(child, part.new) for _, child, part in parts(schema, Pair(value)))
    chosen = max((_reach(option, value) for option in (*schema.any_of, *schema.one_of)), default=0)
    return 1 + below + chosen + sum(_reach(option, value) for option in schema.all_of)


def _nearest(options: list[Schema], value: Any) -> int:
    return max(range(len(options)), key=lambda index: _reach(options[index], value))


def _alternatives(schema: Schema, value: Any, path: FieldPath, errors: Errors) -> None:
    """`anyOf`, `oneOf`, `allOf` and `not`. Of options that all fail, the most detailed gives the errors."""

    def complain(detail: str) -> None:
        errors.invalid((unprinted(*path),), "", f"{quote(_name(path))} {detail}")

    if schema.any_of and all(results := _failures(schema.any_of, value, path)):
        complain("must validate at least one schema (anyOf)")
        errors.reasons += results[_nearest(schema.any_of, value)]
    if schema.one_of and (passed := (results := _failures(schema.one_of, value, path)).count([])) != 1:
        found = f"{passed} valid alternatives" if passed else "none valid"
        complain(f"must validate one and only one schema (oneOf). Found {found}")
        errors.reasons += [] if passed else results[_nearest(schema.one_of, value)]
    if any(results := _failures(schema.all_of, value, path)):
        errors.reasons += [reason for result in results for reason in result]
        complain("must validate all the schemas (allOf)" + (". None validated" if all(results) else ""))
    if schema.negation and not _failures([schema.negation], value, path)[0]:
        complain("must not validate the schema (not)")
