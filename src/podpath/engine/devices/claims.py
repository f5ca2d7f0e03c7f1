"""The ResourceClaims of a pod, and which devices are spoken for."""

from collections.abc import Iterator
from typing import NamedTuple

from podpath.engine.state.pod import Pod
from podpath.engine.state.reason import Reason, Refusal
from podpath.engine.state.removal import is_deleting
from podpath.engine.state.store import Store, Table
from podpath.kube.objects import FieldPath, Key, Obj, annotations_of, dig
from podpath.kube.quantity import parse_quantity

CLAIM = "ResourceClaim"
TEMPLATE = "ResourceClaimTemplate"
CLASS = "DeviceClass"
SLICE = "ResourceSlice"
TAINT_RULE = "DeviceTaintRule"
KINDS = (CLAIM, TEMPLATE, CLASS, SLICE, TAINT_RULE)
EXTENDED_ANNOTATION = "resource.kubernetes.io/extended-resource-claim"
ENTRY_ANNOTATION = "resource.kubernetes.io/pod-claim-name"

PoolId = tuple[str, str]
"""Driver and pool."""


class Share(NamedTuple):
    """One allocation of a device that allows several."""

    device: str
    identity: str
    amounts: tuple[tuple[str, int], ...]
    """What it consumes of each capacity, in billionths."""


SHARES: Table[PoolId, frozenset[Share]] = Table("the allocated shares of each pool")
TAKEN: Table[PoolId, frozenset[str]] = Table("the allocated devices of each pool")
REFUSED_CLAIMS: Table[tuple[Key, str], Refusal] = Table("why the claim for an entry of a pod could not be created")


class ClaimRefused(Reason, frozen=True, kw_only=True):
    """The API server refused the ResourceClaim that was made from the pod's template."""

    refusal: Refusal


class BindingAwaited(Reason, frozen=True, kw_only=True):
    conditions: tuple[str, ...]


class Use(NamedTuple):
    """One entry of a pod's `resourceClaims`."""

    name: str
    path: FieldPath
    named: Key
    """The claim or the template that the entry names."""
    claim: Obj | None

    @property
    def allocation(self) -> Obj | None:
        found: Obj | None = dig(self.claim, "status", "allocation")
        return found


def uses_of(store: Store, pod: Pod) -> list[Use]:
    uses = []
    for index, entry in enumerate(pod.shape.device_claims):
        field = "resourceClaimName" if entry.get("resourceClaimName") else "resourceClaimTemplateName"
        named = Key(CLAIM if field == "resourceClaimName" else TEMPLATE, pod.key.namespace, entry.get(field, ""))
        claim = store.get(named) if named.kind == CLAIM else _generated(store, pod, entry["name"])
        uses.append(Use(entry["name"], ("spec", "resourceClaims", index, field), named, claim))
    for key, obj in store.owned[pod.key].items():
        if key.kind == CLAIM and EXTENDED_ANNOTATION in annotations_of(obj) and is_made_for(obj, pod):
            uses.append(Use("", ("spec", "containers"), key, obj))
    return uses


def unready(store: Store, pod: Pod) -> Reason | None:
    """Why the scheduler does not even try the pod. It says nothing, so there is no message.

    Where the input is the whole cluster, no driver runs, so a device's binding conditions never come true.
    """
    for use in uses_of(store, pod):
        if use.claim and is_deleting(use.claim):
            return Reason("device-claim-deleting", "", use.path, (use.named,))
        if use.claim is None and (refusal := store.read(REFUSED_CLAIMS).get((pod.key, use.name))):
            return ClaimRefused("device-claim-refused", "", use.path, (use.named,), refusal=refusal)
        if use.claim is None and not store.is_unknown(use.named):
            return Reason("device-claim-missing", "", use.path, (use.named,))
        if store.settings.knowledge.complete and (conditions := awaited(use.claim)):
            return BindingAwaited("device-binding-waits", "", use.path, (use.named,), conditions=conditions)
    return None


def awaited(claim: Obj | None) -> tuple[str, ...]:
    """The binding conditions of a claim's devices that their driver has yet to set."""
    met = {
        (status["driver"], status["pool"], status["device"], each.get("type"))
        for status in dig(claim, "status", "devices") or ()
        for each in status.get("conditions") or ()
        if each.get("status") == "True"
    }
    return tuple(
        condition
        for result in _results(claim)
        for condition in result.get("bindingConditions") or ()
        if (result["driver"], result["pool"], result["device"], condition) not in met
    )


def consumers(claim: Obj | None) -> list[Obj]:
    return dig(claim, "status", "reservedFor") or []


def with_consumer(claim: Obj, pod: Pod) -> Obj:
    if any(each.get("uid") == pod.uid for each in consumers(claim)):
        return claim
    reference = {"resource": "pods", "name": pod.key.name, "uid": pod.uid}
    return claim | {"status": (claim.get("status") or {}) | {"reservedFor": [*consumers(claim), reference]}}


def held_devices(claim: Obj | None) -> Iterator[tuple[PoolId, str]]:
    """Administrative access leaves a device free for others."""
    for result in _results(claim):
        if not result.get("adminAccess") and not result.get("shareID"):
            yield (result["driver"], result["pool"]), result["device"]


def held_shares(claim: Obj | None) -> Iterator[tuple[PoolId, Share]]:
    for result in _results(claim):
        if not result.get("adminAccess") and result.get("shareID"):
            written = (result.get("consumedCapacity") or {}).items()
            amounts = tuple((name, parse_quantity(amount).nanos) for name, amount in written)
            yield (result["driver"], result["pool"]), Share(result["device"], result["shareID"], amounts)


def _results(claim: Obj | None) -> list[Obj]:
    return dig(claim, "status", "allocation", "devices", "results") or []


def is_made_for(claim: Obj, pod: Pod) -> bool:
    """A StatefulSet's next pod has the same name, and must not inherit the claim."""
    return any(each.get("uid") in (pod.uid, "", None) for each in claim["metadata"].get("ownerReferences") or ())


def _generated(store: Store, pod: Pod, entry: str) -> Obj | None:
    for status in dig(pod.given_status, "resourceClaimStatuses") or ():
        if dig(status, "name") == entry:
            return store.get(Key(CLAIM, pod.key.namespace, str(status.get("resourceClaimName"))))
    owned = (obj for key, obj in store.owned[pod.key].items() if key.kind == CLAIM and is_made_for(obj, pod))
    return next((obj for obj in owned if annotations_of(obj).get(ENTRY_ANNOTATION) == entry), None)
