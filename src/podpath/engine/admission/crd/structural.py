"""What the API server demands of a definition's schema: that it is structural, and that its keywords fit together."""

from collections.abc import Iterator
from dataclasses import dataclass

from podpath.cel import EvalError
from podpath.cel.library import regex
from podpath.engine.admission.crd.schema import Schema
from podpath.engine.admission.field_errors import Errors, Path, key

_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_LIST_TYPES = ("atomic", "set", "map")
_EMPTY = "must be empty to be structural"
_UNDEFINED = "must be undefined to be structural"
_FALSE = "must be false to be structural"


@dataclass(frozen=True)
class Site:
    """A schema that describes a field, an item or a map's value, and its place in the definition."""

    schema: Schema
    path: Path
    parent: "Site | None" = None

    @property
    def is_item(self) -> bool:
        return self.parent is not None and self.parent.schema.items is self.schema

    def walk(self) -> Iterator["Site"]:
        yield self
        for steps, child in _below(self.schema):
            yield from Site(child, (*self.path, *steps), self).walk()


def _below(schema: Schema) -> Iterator[tuple[Path, Schema]]:
    if schema.values:
        yield ("additionalProperties",), schema.values
    for name, child in schema.properties.items():
        yield ("properties", key(name)), child
    if schema.items:
        yield ("items",), schema.items


def _options(schema: Schema) -> Iterator[tuple[Path, Schema]]:
    for word, options in (("anyOf", schema.any_of), ("allOf", schema.all_of), ("oneOf", schema.one_of)):
        yield from (((word, index), option) for index, option in enumerate(options))
    if schema.negation:
        yield ("not",), schema.negation


def check_keywords(site: Site, errors: Errors) -> None:
    schema, path = site.schema, site.path
    unsupported = {
        "$ref": schema.reference,
        "patternProperties": schema.pattern_properties,
        "definitions": schema.definitions,
        "dependencies": schema.dependencies,
    }
    for word in filter(unsupported.get, unsupported):
        errors.forbidden((*path, word), f"{word} is not supported")
    errors.one_of((*path, "type"), schema.type or None, _TYPES)
    if schema.type == "null":
        errors.forbidden((*path, "type"), "type cannot be set to null, use nullable as an alternative")
    if isinstance(schema.written_items, list):
        errors.forbidden((*path, "items"), "items must be a schema object and not an array")
    if schema.unique_items:
        detail = "uniqueItems cannot be set to true since the runtime complexity becomes quadratic"
        errors.forbidden((*path, "uniqueItems"), detail)
    if schema.properties and schema.additional_properties not in (None, True):
        errors.forbidden((*path, "additionalProperties"), "additionalProperties and properties are mutual exclusive")
    if schema.preserves_unknown is False:
        errors.invalid((*path, "x-kubernetes-preserve-unknown-fields"), False, "must be true or undefined")
    if schema.map_type:
        _needs_type(site, "object", "if x-kubernetes-map-type is specified", errors)
        errors.one_of((*path, "x-kubernetes-map-type"), schema.map_type, ("atomic", "granular"))
    _list_keywords(site, errors)


def _needs_type(site: Site, wanted: str, when: str, errors: Errors) -> None:
    if not site.schema.type:
        errors.required((*site.path, "type"), f"must be {wanted} {when}")
    elif site.schema.type != wanted:
        errors.invalid((*site.path, "type"), site.schema.type, f"must be {wanted} {when}")


def _list_keywords(site: Site, errors: Errors) -> None:
    schema, place = site.schema, (*site.path, "x-kubernetes-list-type")
    if schema.list_type:
        _needs_type(site, "array", "if x-kubernetes-list-type is specified", errors)
        errors.one_of(place, schema.list_type, _LIST_TYPES)
    if schema.map_keys and schema.list_type != "map":
        detail = "must be map if x-kubernetes-list-map-keys is non-empty"
        errors.invalid(place, schema.list_type, detail) if schema.list_type else errors.required(place, detail)
    items = schema.items
    if schema.list_type == "set" and items and items.type == "object" and items.map_type != "atomic":
        detail = "must be atomic as item of a list with x-kubernetes-list-type=set"
        errors.invalid((*site.path, "items", "x-kubernetes-map-type"), items.list_type, detail)
    if schema.list_type == "map":
        _map_keys(site, errors)


def _map_keys(site: Site, errors: Errors) -> None:
    schema, place = site.schema, (*site.path, "x-kubernetes-list-map-keys")
    if not schema.map_keys:
        errors.required(place, "must not be empty if x-kubernetes-list-type is map")
    items = schema.items
    if items is None:
        errors.required((*site.path, "items"), "must have a schema if x-kubernetes-list-type is map")
    elif items.type != "object":
        detail = "must be object if parent array's x-kubernetes-list-type is map"
        errors.invalid((*site.path, "items", "type"), items.type, detail)
    else:
        for name in schema.map_keys:
            field, here = items.properties.get(name), (*site.path, "items", "properties", key(name))
            if field is None:
                errors.invalid(place, schema.map_keys, "entries must all be names of item properties")
            elif field.type in ("array", "object"):
                detail = "must be a scalar type if parent array's x-kubernetes-list-type is map"
                errors.invalid((*here, "type"), items.type, detail)
            if field and name not in items.required and field.default is None:
                need = "so it must have a default or be a required property"
                errors.required((*here, "default"), f"this property is in x-kubernetes-list-map-keys, {need}")


def check_structure(root: Site, errors: Errors) -> None:
    found = Errors()
    for site in root.walk():
        _type(site, found)
        _pattern(site.schema, site.path, found)
        for steps, option in _options(site.schema):
            if not (site.schema.int_or_string and _names_both_types(site.schema, option)):
                _only_validates(option, (*site.path, *steps), found)
    _root(root, found)
    errors.reasons += sorted(found.reasons, key=lambda reason: reason.message)


def _type(site: Site, errors: Errors) -> None:
    schema, path = site.schema, site.path
    if schema.type == "array" and schema.items is None:
        errors.required((*path, "items"), "must be specified")
    if schema.embedded:
        _needs_type(site, "object", "if x-kubernetes-embedded-resource is true", errors)
        if not schema.properties and not schema.preserves_unknown:
            when = "x-kubernetes-embedded-resource is true without x-kubernetes-preserve-unknown-fields"
            errors.required((*path, "properties"), f"must not be empty if {when}")
    elif not (schema.type or schema.int_or_string or schema.preserves_unknown):
        where = "for specified array items" if site.is_item else "for specified object fields"
        errors.required((*path, "type"), f"must not be empty {where if site.parent else 'at the root'}")


def _root(root: Site, errors: Errors) -> None:
    schema, path = root.schema, root.path
    if schema.type not in ("", "object"):
        errors.invalid((*path, "type"), schema.type, "must be object at the root")
    if schema.additional_properties is not None:
        errors.forbidden((*path, "additionalProperties"), "must not be used at the root")
    for name, wanted in (("apiVersion", "string"), ("kind", "string"), ("metadata", "object")):
        if (field := schema.properties.get(name)) and field.type != wanted:
            errors.invalid((*path, "properties", key(name), "type"), field.type, f"must be {wanted}")
    metadata = schema.properties.get("metadata")
    if metadata and (metadata.properties.keys() - {"name", "generateName"} or metadata.required or metadata.rules):
        detail = "must not specify anything other than name and generateName, but metadata is implicitly specified"
        errors.forbidden((*path, "properties", key("metadata")), detail)


def _pattern(schema: Schema, path: Path, errors: Errors) -> None:
    try:
        if schema.pattern:
            regex.compiled(schema.pattern)
    except EvalError as error:
        errors.invalid((*path, "pattern"), schema.pattern, f"must be a valid regular expression, but isn't: {error}")


def _names_both_types(schema: Schema, option: Schema) -> bool:
    """The one place where an option may have a type: `anyOf: [{type: integer}, {type: string}]`."""
    holder = schema if option in schema.any_of else option
    return [each.type for each in holder.any_of] == ["integer", "string"]


def _only_validates(option: Schema, path: Path, errors: Errors) -> None:
    """Inside `anyOf` and its like, a schema may restrict values but not describe them."""
    describing = {
        "type": (option.type, _EMPTY),
        "title": (option.title, _EMPTY),
        "description": (option.description, _EMPTY),
        "default": (option.default is not None, _UNDEFINED),
        "additionalProperties": (option.additional_properties is not None, _UNDEFINED),
        "nullable": (option.nullable, _FALSE),
        "x-kubernetes-preserve-unknown-fields": (option.preserves_unknown, _FALSE),
        "x-kubernetes-int-or-string": (option.int_or_string, _FALSE),
        "x-kubernetes-validations": (option.rules, _EMPTY),
    }
    for word, (present, detail) in describing.items():
        if present:
            errors.forbidden((*path, word), detail)
    _pattern(option, path, errors)
    for steps, child in (*_below(option), *_options(option)):
        _only_validates(child, (*path, *steps), errors)
