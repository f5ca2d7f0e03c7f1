"""Where each object in the store was written."""

from podpath.engine.state.pod import Source
from podpath.engine.state.store import Store, Table
from podpath.kube.document import Document
from podpath.kube.objects import Key, Obj

DOCUMENTS: Table[Key, Document] = Table("the document that each object was last applied or loaded from")
LAST_APPLIED: Table[Key, Obj] = Table("what the next apply of each object is compared with")
UNSEEN: Table[Key, bool] = Table("namespaces that every cluster has, and that its existing state did not include")
GENERATED: Table[Key, Source] = Table("where in a policy each object that the policy generated is written")
SOURCES: Table[Key, Source] = Table("where the pod template of each controller was written")


def has_unseen_labels(store: Store, namespace: str) -> bool:
    """`default` exists without being given, but a dump that lacks it does not show the labels that opt it in."""
    key = Key("Namespace", "", namespace)
    return key in store.read(UNSEEN) and key not in store.read(DOCUMENTS)
