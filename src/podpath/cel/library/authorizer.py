"""Authorization checks. They type-check, but only the cluster's authorizers could answer one."""

from typing import NoReturn

from podpath.cel.errors import Undecided
from podpath.cel.functions import overload

_METHODS = {
    "Authorizer": {
        "path(string)": "PathCheck",
        "group(string)": "GroupCheck",
        "serviceAccount(string, string)": "Authorizer",
    },
    "GroupCheck": {"resource(string)": "ResourceCheck"},
    "PathCheck": {"check(string)": "Decision"},
    "ResourceCheck": {
        "check(string)": "Decision",
        **{
            f"{narrowing}(string)": "ResourceCheck"
            for narrowing in ("subresource", "namespace", "name", "fieldSelector", "labelSelector")
        },
    },
    "Decision": {"allowed()": "bool", "errored()": "bool", "reason()": "string", "error()": "string"},
}


def ask(*_: object) -> NoReturn:
    raise Undecided("it asks the authorizer what the user may do, and podpath does not model RBAC")


def _qualified(name: str) -> str:
    return f"kubernetes.authorization.{name}" if name in _METHODS else name


OVERLOADS = [
    overload(f"{_qualified(receiver)} {method} -> {_qualified(result)}", ask)
    for receiver, methods in _METHODS.items()
    for method, result in methods.items()
]
