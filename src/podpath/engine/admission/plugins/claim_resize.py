"""PersistentVolumeClaimResize: a bound claim may grow only if its class allows it."""

from podpath.engine.admission.denial import Denial, assume
from podpath.engine.admission.plugins.default_storage_class import class_of
from podpath.engine.admission.request import Request
from podpath.engine.state.reason import Reason
from podpath.kube.objects import Key, dig
from podpath.kube.quantity import Quantity, parse_quantity

_SIZE = ("spec", "resources", "requests", "storage")


class NotExpandable(Reason, frozen=True, kw_only=True):
    old: Quantity


def validate(request: Request) -> None:
    if request.old is None:
        return
    size, old = (parse_quantity(dig(each, *_SIZE) or 0) for each in (request.obj, request.old))
    if size <= old:
        return
    name = class_of(request.obj)
    key = Key("StorageClass", "", name) if name else None
    if key and (dig(request.store.get(key), "allowVolumeExpansion") or assume(request, key)):
        return
    message = (
        "only dynamically provisioned pvc can be resized "
        "and the storageclass that provisions the pvc must support resize"
    )
    raise Denial(NotExpandable("claim-not-expandable", message, _SIZE, (key,) if key else (), old=old))
