"""Settled clusters that many scenarios start from, so that loading and settling is done once."""

from dataclasses import fields, is_dataclass
from itertools import takewhile
from typing import Any

from msgspec import Struct, structs

from podpath.engine.loop.simulation import Run, conditions_of, starting_cluster
from podpath.engine.state.scenario import Progress, Scenario

_KEPT = 4


class SettledClusters:
    """One is used again only if all that went into it is the same, so a run equals that of `simulate`.

    An input that brings an add-on, or asks for another version, gets a cluster of its own.
    """

    def __init__(self) -> None:
        self._kept: list[tuple[object, Run]] = []

    def simulate(self, scenario: Scenario, progress: Progress | None = None) -> Run:
        """Leading steps that no PATH gave, such as the nodes of `--nodes`, are part of the cluster."""
        setup = tuple(takewhile(lambda step: step.path is None, scenario.steps))
        conditions = conditions_of(scenario)
        key = (conditions, scenario.existing, setup)
        known = next((each for each in self._kept if _same(each[0], key)), None)
        if known is None:
            known = key, Run((), (starting_cluster(scenario, conditions),)).replay(setup, progress=progress)
        self._kept = [known, *(each for each in self._kept if each is not known)][:_KEPT]
        start = structs.replace(known[1], states=tuple(each.fork() for each in known[1].states))
        return start.replay((*start.steps, *scenario.steps[len(setup) :]), progress=progress)


def _same(one: Any, other: Any) -> bool:
    """Equality by content, also for the classes that otherwise compare by identity."""
    if one is other:
        return True
    if type(one) is not type(other):
        return False
    if isinstance(one, tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, Struct):
        return _same(structs.astuple(one), structs.astuple(other))
    if is_dataclass(one):
        return all(_same(getattr(one, each.name), getattr(other, each.name)) for each in fields(one) if each.init)
    return bool(one == other)
