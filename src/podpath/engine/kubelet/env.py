"""A container's environment, and the `$(NAME)` references to it in values, commands and mount paths."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from podpath.engine.kubelet.downward import Host, field_value, resource_value
from podpath.engine.kubelet.lookup import UNKNOWN, Blocked, Reader, env_data, missing_key
from podpath.engine.state.reason import Reason
from podpath.kube.objects import FieldPath, Key, Obj

_VARIABLE = re.compile(r"\$\$|\$\(([^)]*)\)")
_WHOLE_OBJECTS = {"configMapRef": "ConfigMap", "secretRef": "Secret"}
_SINGLE_KEYS = {"configMapKeyRef": "ConfigMap", "secretKeyRef": "Secret"}
_SERVICE_VARIABLE = re.compile(r"_SERVICE_HOST$|_PORT($|_)")
"""The names that a kubelet may define for a Service."""


class VariableMissing(Reason, frozen=True, kw_only=True):
    """A `subPathExpr` uses variables that the container does not set."""

    names: tuple[str, ...]
    defined: tuple[str, ...]


class Definition(NamedTuple):
    """Where a variable gets its value."""

    path: FieldPath
    """An item of `env` or `envFrom`."""
    source: Key | None = None
    key: str = ""
    is_text: bool = True
    """The value is UTF-8."""


def references(text: str) -> list[str]:
    """The names in each `$(NAME)`."""
    return [match[1] for match in _VARIABLE.finditer(text) if match[1] is not None]


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Fills in `$(NAME)`. `$$` is a dollar sign, and a name that is not defined stays as it was written."""
    return _VARIABLE.sub(lambda match: "$" if match[1] is None else variables.get(match[1], match[0]), text)


@dataclass
class Environment:
    """Builds one container's variables, in the order in which a kubelet meets their errors."""

    pod: Obj
    reader: Reader = field(repr=False)
    host: Host = field(repr=False)
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    definitions: dict[str, Definition] = field(default_factory=dict)
    open_ended: bool = False
    """An unknown object may define more names than `variables` holds."""

    def build(self, container: Obj, path: FieldPath) -> dict[str, str]:
        for index, entry in enumerate(container.get("envFrom") or ()):
            self._add_whole_object(entry, (*path, "envFrom", index))
        for index, entry in enumerate(container.get("env") or ()):
            self._add(entry, container.get("name") or "", (*path, "env", index))
        for index, mount in enumerate(container.get("volumeMounts") or ()):
            self._check_sub_path(mount.get("subPathExpr") or "", (*path, "volumeMounts", index, "subPathExpr"))
        return self.variables

    def _add_whole_object(self, entry: Obj, path: FieldPath) -> None:
        for name, kind in _WHOLE_OBJECTS.items():
            if entry.get(name) is None:
                continue
            reference = self.reader.reference(kind, entry[name], (*path, name))
            found = self.reader.read(reference)
            if found is UNKNOWN:
                self.open_ended = True
                continue
            for key, content in env_data(kind, found).items():
                self._set_to_entry((entry.get("prefix") or "") + key, content, Definition(path, reference.key, key))

    def _add(self, entry: Obj, container_name: str, path: FieldPath) -> None:
        name, source, value = entry.get("name") or "", entry.get("valueFrom"), ""
        if entry.get("value") or not source:
            value = expand(str(entry.get("value") or ""), self.variables)
        elif source.get("fieldRef"):
            value = field_value(self.pod, source["fieldRef"])
        elif selector := source.get("resourceFieldRef"):
            place = (*path, "valueFrom", "resourceFieldRef")
            value = resource_value(self.pod, selector, self.host, place, container_name)
        elif field_name := next((each for each in _SINGLE_KEYS if source.get(each)), None):
            return self._add_key(name, field_name, source[field_name], path)
        self.variables[name], self.definitions[name] = value, Definition(path)
        return None

    def _add_key(self, name: str, field_name: str, selector: Obj, path: FieldPath) -> None:
        """An optional key that is missing leaves the variable as it was."""
        kind, key, place = _SINGLE_KEYS[field_name], selector.get("key") or "", (*path, "valueFrom", field_name)
        reference = self.reader.reference(kind, selector, place)
        found = self.reader.read(reference, [key])
        data = {key: b""} if found is UNKNOWN else env_data(kind, found)
        if key in data:
            self._set_to_entry(name, data[key], Definition(path, reference.key, key))
        elif not reference.optional:
            message = f"couldn't find key {key} in {kind} {reference.key.namespace}/{reference.key.name}"
            raise Blocked(missing_key(message, reference, (*place, "key"), key, data))

    def _set_to_entry(self, name: str, content: bytes, definition: Definition) -> None:
        self.variables[name] = text = content.decode(errors="replace")
        self.definitions[name] = definition if text.encode() == content else definition._replace(is_text=False)

    def _check_sub_path(self, expression: str, path: FieldPath) -> None:
        """Only a name that nothing can define counts: an empty value may be one that a snapshot has blanked."""
        if not expression:
            return
        names = set(references(expression)) - self.variables.keys()
        missing = sorted(name for name in names if not _SERVICE_VARIABLE.search(name))
        if missing and not self.open_ended:
            message, defined = f"missing value for {', '.join(missing)}", tuple(sorted(self.variables))
            raise Blocked(
                VariableMissing("sub-path-variable-missing", message, path, names=tuple(missing), defined=defined)
            )
