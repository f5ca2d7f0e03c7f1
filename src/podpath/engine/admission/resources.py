"""Finds what serves a kind in this cluster: the API server itself, or a definition, given or assumed."""

from podpath.engine.admission.request import Request
from podpath.engine.operators.known import is_operated
from podpath.engine.store import Store
from podpath.kube import kinds
from podpath.kube.kinds import Resource
from podpath.kube.objects import BUILT_IN_GROUPS, Key, Obj, dig

DEFINITION = "CustomResourceDefinition"


def find(store: Store, api_version: str, kind: str) -> Resource | None:
    """None if the cluster is known not to serve this kind at this version."""
    known = kinds.known(api_version, kind)
    if known and known.struct:
        switched_off = known.group == "resource.k8s.io" and not store.settings.version.has_dynamic_resources
        return None if switched_off else known
    group, _, version = api_version.rpartition("/")
    if group in BUILT_IN_GROUPS:
        return known
    for definition in store.all(DEFINITION).values():
        if dig(definition, "spec", "group") == group and dig(definition, "spec", "names", "kind") == kind:
            return _defined(definition, version)
    if known and group == kinds.KUEUE_GROUP:
        from podpath.engine.queue.definitions import definition_of

        return known._replace(definition=definition_of(kind, version))
    if known:
        return known
    guess = Resource(group, version, kind, kinds.guess_plural(kind), namespaced=True)
    installed = is_operated(f"{kind}.{group}", store.settings.operators)
    return guess if installed or store.is_unknown(Key(DEFINITION, "", guess.qualified)) else None


def resource_of(request: Request) -> Resource:
    """What a request writes to. A stored object may outlive its kind's definition, so there is always an answer."""
    api_version, kind = request.obj["apiVersion"], request.obj["kind"]
    if found := find(request.store, api_version, kind):
        return found
    group, _, version = api_version.rpartition("/")
    return Resource(group, version, kind, kinds.guess_plural(kind), bool(request.key.namespace))


def assumed_definition(resource: Resource) -> Key | None:
    """The definition that has to exist for this kind to be served, if it was not given."""
    if resource.definition or kinds.known(resource.api_version, resource.kind):
        return None
    return Key(DEFINITION, "", resource.qualified)


def _defined(definition: Obj, version: str) -> Resource | None:
    spec = definition["spec"]
    served = next((each for each in spec.get("versions") or () if each.get("name") == version), None)
    if not served or not served.get("served"):
        return None
    kind = spec["names"]["kind"]
    return Resource(
        spec["group"],
        version,
        kind,
        spec["names"].get("plural") or kinds.guess_plural(kind),
        namespaced=spec.get("scope") != "Cluster",
        has_status=dig(served, "subresources", "status") is not None,
        definition=definition,
    )
