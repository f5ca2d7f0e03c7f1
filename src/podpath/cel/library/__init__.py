"""The functions that expressions may call. A module for each library lists its `OVERLOADS`."""

from functools import cache
from importlib import import_module

from podpath.cel.functions import Overload

LATEST = 34
"""The newest minor version of Kubernetes whose libraries are here."""

_LIBRARIES = (
    "operators",
    "conversions",
    "time",
    "optionals",
    "strings",
    "interpolation",
    "regex",
    "lists",
    "quantity",
    "semver",
    "urls",
    "network",
    "formats",
    "authorizer",
)


@cache
def _by_name() -> dict[str, list[Overload]]:
    found: dict[str, list[Overload]] = {}
    for library in _LIBRARIES:
        for overload in import_module(f"{__name__}.{library}").OVERLOADS:
            found.setdefault(overload.name, []).append(overload)
    return found


def overloads_of(name: str, minor: int = LATEST) -> list[Overload]:
    return [overload for overload in _by_name().get(name, ()) if overload.since <= minor]
