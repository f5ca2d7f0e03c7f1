"""What a test needs of a cluster. The verbs are the API server's, and each write may raise `Refused`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from podpath.kube.objects import Obj, dig

GENERATED = "chainsaw-generated-"


class Address(NamedTuple):
    """With no name, every object of the kind; with no namespace, in every namespace."""

    api_version: str
    kind: str
    namespace: str = ""
    name: str = ""

    @staticmethod
    def of(obj: Obj) -> "Address":
        namespace, name = (dig(obj, "metadata", field) for field in ("namespace", "name"))
        return Address(obj["apiVersion"], obj["kind"], _text(namespace), _text(name))

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".rstrip()


class Target(ABC):
    name: Literal["engine", "lab"]
    minor: int
    release: str

    @abstractmethod
    def namespaced(self, api_version: str, kind: str) -> bool | None:
        """None if the kind is not served."""

    @abstractmethod
    def get(self, address: Address) -> Obj | None: ...

    @abstractmethod
    def all(self, address: Address) -> list[Obj]: ...

    @abstractmethod
    def create(self, obj: Obj, *, dry_run: bool = False) -> Obj: ...

    @abstractmethod
    def update(self, obj: Obj, *, dry_run: bool = False) -> Obj: ...

    @abstractmethod
    def patch(self, changes: Obj, subresource: str = "", *, dry_run: bool = False) -> None:
        """A JSON merge patch of the object that `changes` names."""

    @abstractmethod
    def delete(self, address: Address, propagation: str = "Background") -> None:
        """Deleting what is not there is no error."""

    @abstractmethod
    def attempts(self, seconds: float) -> Iterator[None]:
        """Yields whenever another look could find something new, until the time is up."""

    @abstractmethod
    def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    def unused_namespace(self) -> str:
        """A name that starts with `GENERATED`."""

    @abstractmethod
    def environment(self, home: Path) -> dict[str, str]:
        """The variables under which a program sees this cluster and no other. `home` is an empty folder of its own."""


def not_served(address: Address) -> str:
    return f'no matches for kind "{address.kind}" in version "{address.api_version}"'


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
