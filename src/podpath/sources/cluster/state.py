"""A cluster's existing objects, however they were read, and how much of the cluster they are."""

from collections.abc import Callable

import msgspec

from podpath.kube.document import Document

Progress = Callable[[str, int, int], None]
"""Called with a label, the units done and their total, which is 0 if it is not known."""


def no_progress(label: str, done: int, total: int) -> None:
    """For callers that show none."""


class State(msgspec.Struct):
    documents: list[Document] = msgspec.field(default_factory=list)
    listed: set[tuple[str, str]] = msgspec.field(default_factory=set)
    """As in `Knowledge`: kinds that were read in full, each with a namespace, or "" for the whole cluster."""
    lacks_pods: bool = False
    """It has all nodes, and the pods of only some namespaces."""
    server_version: str | None = None
    notices: list[str] = msgspec.field(default_factory=list)
