"""Generated names. They look like Kubernetes' own, and are the same in every run."""

import json
import zlib

from podpath.engine.store import Store, Table
from podpath.kube.objects import Key, Obj

_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"
_PAIRS = [first + second for first in _ALPHABET for second in _ALPHABET]
_SUFFIXES = len(_ALPHABET) ** 5
_STRIDE = 8_868_131
"""Shares no factor with the number of suffixes, so that all are used before one repeats."""
_LONGEST_PREFIX = 58
_ISSUED: Table[Key, int] = Table("how many names each prefix has given")


def next_name(store: Store, prefix: Key) -> Key:
    """The first free name for a prefix. It stays the next until `take_name` is called."""
    start = prefix.name[:_LONGEST_PREFIX]
    serial = store.read(_ISSUED).get(prefix, 0)
    while True:
        rest, last = divmod((zlib.crc32(start.encode()) + serial * _STRIDE) % _SUFFIXES, len(_ALPHABET))
        first, second = divmod(rest, len(_PAIRS))
        key = Key(prefix.kind, prefix.namespace, start + _PAIRS[first] + _PAIRS[second] + _ALPHABET[last])
        if key not in store.pods and store.get(key) is None:
            return key
        serial += 1


def take_name(store: Store, prefix: Key) -> None:
    store.set(_ISSUED, prefix, store.read(_ISSUED).get(prefix, 0) + 1)


def template_hash(template: Obj) -> str:
    """Always ten characters: the real hash mostly has as many, and a name must have room for them."""
    number = zlib.crc32(json.dumps(template, sort_keys=True).encode())
    return "".join(_ALPHABET[ord(digit) % len(_ALPHABET)] for digit in f"{number:010d}")
