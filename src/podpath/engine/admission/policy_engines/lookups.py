"""What a policy may ask about the cluster. An answer that is not known raises `Undecided`."""

from podpath.cel import Undecided
from podpath.cel.values import Partial
from podpath.engine.admission.policy.match import labels_to_match
from podpath.engine.admission.request import Request
from podpath.engine.state.pod_json import as_json
from podpath.engine.state.store import Store
from podpath.kube import kinds, schema
from podpath.kube.objects import Key, Labels, Obj, dig, kind_of
from podpath.kube.privacy import MARK
from podpath.kube.selectors import Selector


class Withheld(Partial):
    """Data that a policy may copy into an object that it generates, and may not read."""

    def __init__(self, why: str, data: Obj) -> None:
        super().__init__(why, {})
        self.data = data


def namespace_labels(request: Request, selector: Selector) -> Labels:
    """Those of the request's namespace. If it was not given, its name may still be enough for `selector`."""
    name = request.key.namespace
    labels = labels_to_match(request.store, name, selector) if name else {}
    if labels is None:
        raise Undecided(f"the labels of Namespace {name} were not given")
    return labels


def kind_served_as(store: Store, api_version: str, plural: str) -> str:
    """The `Key.kind` of a resource."""
    group = api_version.rpartition("/")[0]
    names = [each.kind for each in schema.served_kinds() if (each.api_version, each.plural) == (api_version, plural)]
    for definition in store.all("CustomResourceDefinition").values():
        if definition["metadata"]["name"] == f"{plural}.{group}":
            names.append(dig(definition, "spec", "names", "kind"))
    given = (kind.partition(".") for kind in store.kinds())
    names += [kind for kind, _, of in given if of == group and kinds.guess_plural(kind) == plural]
    if not names:
        raise Undecided(f"it reads {plural} of {api_version}, and none was given")
    return kind_of({"apiVersion": api_version, "kind": names[0]})


def get(store: Store, key: Key) -> Obj | None:
    if store.is_unknown(key):
        raise Undecided(f"it reads {key}, which was not given")
    found = as_json(store.pods[key]) if key in store.pods else store.get(key)
    return found and _readable(found)


def list_all(store: Store, kind: str, namespace: str = "") -> list[Obj]:
    if not store.settings.knowledge.covers(Key(kind, namespace, "")):
        raise Undecided(f"it lists every {kind.partition('.')[0]}, and they were not all given")
    return list(map(_readable, given(store, kind, namespace)))


def given(store: Store, kind: str, namespace: str = "") -> list[Obj]:
    pods = (store.pods_in(namespace) if namespace else store.pods.values()) if kind == "Pod" else ()
    return [*store.all(kind, namespace or None).values(), *map(as_json, pods)]


def _readable(obj: Obj) -> Obj:
    """A policy's message may quote whatever it reads, so it never gets a Secret's values."""
    data = obj.get("data")
    if not isinstance(data, dict) or not (obj["kind"] == "Secret" or MARK in data.values()):
        return obj
    why = f"it reads the data of {obj['kind']}/{obj['metadata']['name']}, which podpath withholds"
    return {**obj, "data": Withheld(why, data)}
