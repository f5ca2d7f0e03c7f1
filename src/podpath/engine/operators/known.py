"""The operators that are modelled. To add one, write a function from its resource to a `Plan`, and list it here."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from podpath.kube.objects import Obj, kind_of

if TYPE_CHECKING:
    from podpath.engine.operators.plan import Plan


class Kind(NamedTuple):
    operator: str
    """Its name for `--operator`."""
    module: str
    """Has the function `plan`. It is imported when first needed."""


KINDS = {
    "SparkApplication.spark.apache.org": Kind("spark", "podpath.engine.operators.spark.application"),
    "SparkCluster.spark.apache.org": Kind("spark", "podpath.engine.operators.spark.cluster"),
}


def is_operated(kind: str, running: frozenset[str]) -> bool:
    return kind in KINDS and KINDS[kind].operator in running


def plan_for(obj: Obj) -> "Plan":
    """Raises `Unworkable`."""
    found: Plan = import_module(KINDS[kind_of(obj)].module).plan(obj)
    return found
