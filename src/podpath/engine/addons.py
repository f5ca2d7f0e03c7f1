"""Kueue and the operators: whether each runs in a scenario, and its controller. None is imported unless it runs."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

from podpath.engine.controllers.controller import Controller
from podpath.engine.queue.names import KUEUE, LOCAL_QUEUE, QUEUE_NAME
from podpath.engine.scenario import Scenario, Settings
from podpath.kube.document import Document
from podpath.kube.kinds import KUEUE_GROUP
from podpath.kube.objects import TEMPLATE_PATHS, Key, dig, group_of

_CONTROLLERS = {KUEUE: "podpath.engine.queue.controller"}


def with_addons(scenario: Scenario) -> Settings:
    """The scenario's settings, with all that its objects show to be installed among `operators`."""
    settings, applied = scenario.settings, [each for step in scenario.steps for each in step.documents]
    groups = {group_of(each.obj["apiVersion"]) for each in (*scenario.existing, *applied)}
    might_have_queues = not settings.knowledge.covers(Key(LOCAL_QUEUE, "", ""))
    running = set(settings.operators)
    if KUEUE_GROUP in groups or (might_have_queues and _names_a_queue(applied)):
        running.add(KUEUE)
    return replace(settings, operators=frozenset(running))


def controllers_of(settings: Settings) -> tuple[Controller, ...]:
    return tuple(
        import_module(module).CONTROLLER for name, module in _CONTROLLERS.items() if name in settings.operators
    )


def _names_a_queue(documents: Sequence[Document]) -> bool:
    return any(
        dig(each.obj, *path, "metadata", "labels", QUEUE_NAME)
        for each in documents
        for path in ((), ("spec", "jobTemplate"), TEMPLATE_PATHS.get(each.obj["kind"], ()))
    )
