"""Keeps the values of the Secrets that a test touches out of everything that is reported about it."""

import base64
from contextlib import suppress

from podpath.kube.objects import Obj

HIDDEN = "(hidden)"

_FIELDS = ("data", "stringData")
_SHORTEST = 4
"""Anything shorter would blank out parts of ordinary words."""


class Secrets:
    def __init__(self) -> None:
        self._values: set[str] = set()

    def note(self, *objects: Obj) -> None:
        held = (obj.get(field) for obj in objects if is_secret(obj) for field in _FIELDS)
        for value in (str(value) for values in held if isinstance(values, dict) for value in values.values()):
            self._values |= {value, base64.b64encode(value.encode(errors="replace")).decode()}
            with suppress(ValueError):
                self._values.add(base64.b64decode(value, validate=True).decode())

    def hide(self, text: str) -> str:
        for value in sorted(self._values, key=lambda value: (-len(value), value)):
            text = text.replace(value.strip(), HIDDEN) if len(value.strip()) >= _SHORTEST else text
        return text


def is_secret(obj: Obj) -> bool:
    return obj.get("kind") == "Secret"


def without_values(obj: Obj) -> Obj:
    """The annotations go too, as kubectl keeps a copy of the object in one."""
    if not is_secret(obj):
        return obj
    metadata = {field: value for field, value in obj["metadata"].items() if field != "annotations"}
    return {**obj, "metadata": metadata} | {
        field: dict.fromkeys(obj[field], HIDDEN) for field in _FIELDS if field in obj
    }
