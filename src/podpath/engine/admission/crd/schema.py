"""A definition's OpenAPI schema as typed records, and the walk that pairs a value's parts with their schemas."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from podpath.engine.admission.decoding import without_nulls
from podpath.engine.state.memo import per_object
from podpath.kube.gotext import to_json
from podpath.kube.objects import Obj, dig

OBJECT_FIELDS = ("apiVersion", "kind", "metadata")


class Rule(msgspec.Struct, frozen=True, rename="camel"):
    rule: str = ""
    message: str = ""
    message_expression: str = ""
    reason: str | None = None
    field_path: str = ""
    optional_old_self: bool | None = None


class Schema(msgspec.Struct, eq=False, dict=True, rename="camel"):
    type: str = ""
    format: str = ""
    title: str = ""
    description: str = ""
    default: Any = None
    nullable: bool = False
    enum: list[Any] = []
    minimum: float | None = None
    maximum: float | None = None
    exclusive_minimum: bool = False
    exclusive_maximum: bool = False
    multiple_of: float | None = None
    min_length: int | None = None
    max_length: int | None = None
    pattern: str = ""
    min_items: int | None = None
    max_items: int | None = None
    unique_items: bool = False
    written_items: "Schema | list[Schema] | None" = msgspec.field(default=None, name="items")
    min_properties: int | None = None
    max_properties: int | None = None
    required: list[str] = []
    properties: "dict[str, Schema]" = {}
    additional_properties: "Schema | bool | None" = None
    all_of: "list[Schema]" = []
    any_of: "list[Schema]" = []
    one_of: "list[Schema]" = []
    negation: "Schema | None" = msgspec.field(default=None, name="not")
    reference: str | None = msgspec.field(default=None, name="$ref")
    pattern_properties: dict[str, Any] = {}
    definitions: dict[str, Any] = {}
    dependencies: dict[str, Any] = {}
    preserves_unknown: bool | None = msgspec.field(default=None, name="x-kubernetes-preserve-unknown-fields")
    embedded: bool = msgspec.field(default=False, name="x-kubernetes-embedded-resource")
    int_or_string: bool = msgspec.field(default=False, name="x-kubernetes-int-or-string")
    list_type: str | None = msgspec.field(default=None, name="x-kubernetes-list-type")
    map_keys: list[str] = msgspec.field(default=[], name="x-kubernetes-list-map-keys")
    map_type: str | None = msgspec.field(default=None, name="x-kubernetes-map-type")
    rules: list[Rule] = msgspec.field(default=[], name="x-kubernetes-validations")

    @property
    def items(self) -> "Schema | None":
        return self.written_items if isinstance(self.written_items, Schema) else None

    @property
    def values(self) -> "Schema | None":
        """The schema of a map's values."""
        return self.additional_properties if isinstance(self.additional_properties, Schema) else None

    @cached_property
    def valid_objects(self) -> set[str]:
        """The text of new objects that passed this schema with no error or warning."""
        return set()

    @cached_property
    def has_rules(self) -> bool:
        """Here or anywhere below, as are the next two."""
        return bool(self.rules) or any(each.has_rules for each in self._below)

    @cached_property
    def has_embedded(self) -> bool:
        return self.embedded or any(each.has_embedded for each in self._below)

    @cached_property
    def has_unique_lists(self) -> bool:
        return self.list_type in ("set", "map") or any(each.has_unique_lists for each in self._below)

    @property
    def _below(self) -> "list[Schema]":
        return [*self.properties.values(), *filter(None, (self.items, self.values))]

    def identity(self, item: Any) -> str:
        """What makes an item of this list the same item as another."""
        if self.list_type == "map" and isinstance(item, dict):
            item = {name: item[name] for name in self.map_keys if name in item}
        return to_json(in_key_order(item))


def read_schema(written: Obj) -> Schema:
    """Raises msgspec.ValidationError. The API server's decoder checks only the levels above the first `items`."""
    return msgspec.convert(without_nulls(written), Schema)


@per_object
def schemas_of(definition: Obj) -> dict[str, Schema]:
    """By version. One that is missing or unreadable, which only existing state can have, is left out."""
    schemas = {}
    for version in definition["spec"].get("versions") or ():
        try:
            schemas[version["name"]] = read_schema(dig(version, "schema", "openAPIV3Schema"))
        except msgspec.ValidationError:
            continue
    return schemas


def in_key_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: in_key_order(value[name]) for name in sorted(value)}
    return [in_key_order(item) for item in value] if isinstance(value, list) else value


class Pair(NamedTuple):
    """A value in a write, with the stored value that it replaces."""

    new: Any
    old: Any = None
    inside_unchanged: bool = False
    """It lies in a list that the write leaves as it was, and whose items cannot be told apart."""

    @property
    def unchanged(self) -> bool:
        """An update may keep a value that the schema has since come to forbid."""
        return self.inside_unchanged or (self.old is not None and self.old == self.new)


def parts(schema: Schema, pair: Pair) -> Iterator[tuple[str | int, Schema, Pair]]:
    """The fields, map values or items that the schema describes."""
    value, old = pair.new, pair.old
    if isinstance(value, dict):
        for name in sorted(value):
            if child := schema.properties.get(name) or schema.values:
                yield name, child, Pair(value[name], dig(old, name), pair.inside_unchanged)
    elif isinstance(value, list) and schema.items:
        keyed = schema.list_type == "map" and isinstance(old, list)
        before = {schema.identity(item): item for item in old} if keyed else {}
        unchanged = pair.unchanged
        for index, item in enumerate(value):
            yield index, schema.items, Pair(item, before.get(schema.identity(item)) if keyed else None, unchanged)
