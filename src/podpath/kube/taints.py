"""Which taints a pod's tolerations forgive."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from podpath.kube.gotext import parse_int
from podpath.kube.objects import Obj

BLOCKING_EFFECTS = ("NoSchedule", "NoExecute")
DEFAULT_TOLERATIONS = tuple(
    {"key": f"node.kubernetes.io/{state}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
    for state in ("not-ready", "unreachable")
)
"""Admission gives these to a pod that has none of its own for those taints."""


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def tolerated_by(self, toleration: Obj) -> bool:
        if (toleration.get("effect") or self.effect) != self.effect or (toleration.get("key") or self.key) != self.key:
            return False
        operator = toleration.get("operator") or "Equal"
        if operator in ("Lt", "Gt"):
            own, bound = parse_int(self.value), parse_int(toleration.get("value") or "")
            if own is None or bound is None or str(own) != self.value:
                return False
            return own < bound if operator == "Lt" else own > bound
        return operator == "Exists" or (operator == "Equal" and (toleration.get("value") or "") == self.value)

    def toleration(self) -> Obj:
        """The narrowest that forgives it."""
        test = {"operator": "Equal", "value": self.value} if self.value else {"operator": "Exists"}
        return {"key": self.key, **test, "effect": self.effect}

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


def taints(written: Iterable[Obj] | None) -> tuple[Taint, ...]:
    return tuple(Taint(each.get("key", ""), each.get("value") or "", each.get("effect", "")) for each in written or ())


def untolerated(
    candidates: Iterable[Taint], tolerations: Collection[Obj], effects: Collection[str] = BLOCKING_EFFECTS
) -> list[Taint]:
    return [each for each in candidates if each.effect in effects and not any(map(each.tolerated_by, tolerations))]
