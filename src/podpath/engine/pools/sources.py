"""Which pools a cluster has, and which nodes are theirs."""

from collections.abc import Callable, Iterable

import msgspec

from podpath.engine.state.documents import DOCUMENTS
from podpath.engine.state.pod import Pod
from podpath.engine.state.pools import Pool
from podpath.engine.state.reason import Doubt
from podpath.engine.state.store import GONE, Store, Table
from podpath.kube.objects import Key, Obj

ADDED: Table[str, str] = Table("the pool of each node that an autoscaler added")
NODE_DOUBTS: Table[str, Doubt] = Table("added nodes that may not exist in the size that their pods need")


class PoolSource(msgspec.Struct, frozen=True):
    """An add-on's part: it offers nodes."""

    pools: Callable[[Store], Iterable[Pool]]
    """In the order in which they are tried."""
    is_meant_for: Callable[[Store, Pod], bool] = lambda store, pod: False
    """Whether only these pools could serve a pod. With no nodes given, such a pod gets no made-up node."""
    gaps: Callable[[Store], Iterable[str]] = lambda store: ()
    """What the input does not show of its pools. It is said when a pod fits no node."""


def has_pools(store: Store) -> bool:
    return bool(store.settings.pools or store.settings.addons.parts(PoolSource))


def pools_of(store: Store) -> list[Pool]:
    """A pool of `--pools` takes the place of any other that has its name or one of its nodes."""
    given = store.settings.pools
    found = (pool for source in store.settings.addons.parts(PoolSource) for pool in source.pools(store))
    return [*given, *(p for p in found if not any(p.name == each.name or p.members & each.members for each in given))]


def nodes_of(store: Store, pool: Pool) -> list[Obj]:
    added = (name for name, owner in store.read(ADDED).items() if owner == pool.name)
    return [node for name in (*sorted(pool.members), *added) if (node := store.get(Key("Node", "", name)))]


def lost_nodes(store: Store) -> list[Obj]:
    """The nodes that were given and have gone since."""
    documents = store.read(DOCUMENTS)
    return [documents[key].obj for key in store.read(GONE) if key.kind == "Node" and key in documents]
