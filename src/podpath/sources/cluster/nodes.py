"""The short form of `--nodes`, such as `3x4cpu,16Gi`, as Node documents."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase

import msgspec

from podpath.errors import InputError
from podpath.kube.document import Document
from podpath.kube.objects import Obj, with_value
from podpath.kube.quantity import QuantityError, parse_quantity
from podpath.sources.text.limits import MAX_NODES

OPTION = "--nodes"

DEFAULT_ZONE = "podpath/default-zone"
"""The annotation of a node whose zone nobody chose."""
_ZONE = "topology.kubernetes.io/zone"
_DEFAULTS = {"pods": "110", "ephemeral-storage": "100Gi"}
_UNITS = {"cpu": "cpu", "gpu": "nvidia.com/gpu", "pod": "pods", "disk": "ephemeral-storage"}
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_WORD = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"
_PAIR = re.compile(rf"((?:[a-z0-9][-a-z0-9.]*/)?{_WORD})(?:=({_WORD})?)?(?::(\w+))?", re.ASCII)
_PARTS = "4cpu, 16Gi, 2gpu, 110pods, 100Gidisk, 2zones, zone=NAME, name=NAME, LABEL=VALUE, TAINT=VALUE:NoSchedule"


class _Pool(msgspec.Struct):
    count: int = 1
    name: str = "node"
    zones: list[str] = msgspec.field(default_factory=list)
    default_zones: bool = False
    resources: dict[str, str] = msgspec.field(default_factory=dict)
    labels: dict[str, str] = msgspec.field(default_factory=dict)
    taints: list[Obj] = msgspec.field(default_factory=list)


def node_documents(specs: Sequence[str]) -> tuple[Document, ...]:
    pools = [_pool(spec) for spec in specs]
    if sum(pool.count for pool in pools) > MAX_NODES:
        raise InputError(f"{OPTION}: more than {MAX_NODES:,} nodes, which is the limit")
    made: Counter[str] = Counter()
    documents = []
    for number, pool in enumerate(pools, 1):
        for index in range(pool.count):
            made[pool.name] += 1
            node = _node(pool, f"{pool.name}-{made[pool.name]}", pool.zones[index % len(pool.zones)])
            if pool.default_zones:
                node["metadata"]["annotations"] = {DEFAULT_ZONE: "true"}
            documents.append(Document(node, OPTION, number))
    return tuple(documents)


def template_of(spec: str) -> tuple[Obj, list[str]]:
    """A node of this size, and the zones that the spec names. Raises `ValueError`."""
    pool = _parsed(spec)
    if pool.count != 1:
        raise ValueError("a template describes one node; leave the count out")
    return with_value(_node(pool, "template", ""), ("metadata", "labels", _ZONE), None), pool.zones


def _pool(spec: str) -> _Pool:
    try:
        pool = _parsed(spec)
    except ValueError as error:
        raise InputError(f"{OPTION} {spec}: {error}") from None
    pool.default_zones = not pool.zones and _ZONE not in pool.labels
    pool.zones = pool.zones or _zones(3)
    return pool


def _parsed(spec: str) -> _Pool:
    pool, rest = _Pool(), spec.strip()
    if count := re.match(r"([0-9]{1,9}) *[xX\u00d7]", rest):
        pool.count, rest = int(count[1]), rest[count.end() :]
    for part in filter(None, map(str.strip, rest.split(","))):
        _add(pool, part)
    if not pool.count:
        raise ValueError("a pool needs at least one node")
    if not {"cpu", "memory"} <= pool.resources.keys():
        raise ValueError("give CPU and memory, as in 3x4cpu,16Gi")
    return pool


def _add(pool: _Pool, part: str) -> None:
    if size := re.fullmatch(r"([0-9.]+(?:m|[kKMGT]i?)?) *(cpu|gpu|pod|disk)s?", part, re.IGNORECASE):
        _set_resource(pool, _UNITS[size[2].lower()], size[1])
    elif re.fullmatch(r"[0-9.]+[kKMGT]i?", part):
        _set_resource(pool, "memory", part)
    elif zones := re.fullmatch(r"([0-9]{1,9}) *zones?", part):
        pool.zones += _zones(int(zones[1]))
    elif resource := re.fullmatch(r"resource:([\w./-]+)=(.+)", part, re.ASCII):
        _set_resource(pool, resource[1], resource[2])
    elif (pair := _PAIR.fullmatch(part.removeprefix("label:"))) and ("=" in part or pair[3]):
        _add_pair(pool, pair[1], pair[2] or "", pair[3], literal=part.startswith("label:"))
    else:
        raise ValueError(f"`{part}` is none of: {_PARTS}, resource:NAME=AMOUNT")


def _add_pair(pool: _Pool, key: str, value: str, effect: str | None, *, literal: bool) -> None:
    if effect:
        if effect not in _EFFECTS:
            raise ValueError(f"a taint's effect is one of {', '.join(_EFFECTS)}, not `{effect}`")
        pool.taints.append({"key": key, "effect": effect} | ({"value": value} if value else {}))
    elif literal or key not in ("zone", "name", "cpu", "memory", "gpu", "pods", "disk"):
        pool.labels[key] = value
    elif key == "zone":
        pool.zones.append(value)
    elif key == "name":
        if not re.fullmatch(r"[a-z0-9][-a-z0-9]{0,50}", value):
            raise ValueError("a name is up to 51 lower-case letters, digits and dashes")
        pool.name = value
    else:
        _set_resource(pool, _UNITS.get(key, key), value)


def _set_resource(pool: _Pool, name: str, amount: str) -> None:
    if name in pool.resources:
        raise ValueError(f"{name} is given twice; repeat {OPTION} for each pool")
    try:
        valid = 0 <= parse_quantity(amount).milli < 2**63
    except QuantityError:
        valid = False
    if not valid:
        raise ValueError(f"`{amount}` is not an amount of {name}")
    pool.resources[name] = amount


def _zones(count: int) -> list[str]:
    if not 1 <= count <= len(ascii_lowercase):
        raise ValueError(f"give 1 to {len(ascii_lowercase)} zones")
    return [f"zone-{letter}" for letter in ascii_lowercase[:count]]


def _node(pool: _Pool, name: str, zone: str) -> Obj:
    labels = {
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        _ZONE: zone,
    }
    size = _DEFAULTS | pool.resources
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels | pool.labels},
        "spec": {"taints": pool.taints} if pool.taints else {},
        "status": {"allocatable": size, "capacity": size, "conditions": [{"type": "Ready", "status": "True"}]},
    }
