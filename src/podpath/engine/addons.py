"""Kueue and the operators: whether each runs in a scenario, and its controller. None is imported unless it runs."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

from podpath.engine.controllers.controller import Controller
from podpath.engine.operators.known import KINDS
from podpath.engine.queue.names import KUEUE, LOCAL_QUEUE, QUEUE_NAME
from podpath.engine.scenario import Scenario, Settings
from podpath.kube.document import Document
from podpath.kube.kinds import KUEUE_GROUP
from podpath.kube.objects import TEMPLATE_PATHS, Key, dig, kind_of


def with_addons(scenario: Scenario) -> Settings:
    """The scenario's settings, with all that its objects show to be installed among `operators`."""
    settings, applied = scenario.settings, [each for step in scenario.steps for each in step.documents]
    present = {(each.obj["apiVersion"], each.obj["kind"]) for each in (*scenario.existing, *applied)}
    kinds = {kind_of({"apiVersion": api_version, "kind": kind}) for api_version, kind in present}
    might_have_queues = not settings.knowledge.covers(Key(LOCAL_QUEUE, "", ""))
    running = set(settings.operators)
    if any(kind.endswith(f".{KUEUE_GROUP}") for kind in kinds) or (might_have_queues and _names_a_queue(applied)):
        running.add(KUEUE)
    if not settings.knowledge.complete:
        running.update(KINDS[kind].operator for kind in kinds & KINDS.keys())
    return replace(settings, operators=frozenset(running))


def controllers_of(settings: Settings) -> tuple[Controller, ...]:
    modules = ["operators"] * any(each.operator in settings.operators for each in KINDS.values())
    modules += ["queue"] * (KUEUE in settings.operators)
    return tuple(import_module(f"podpath.engine.{name}.controller").CONTROLLER for name in modules)


def _names_a_queue(documents: Sequence[Document]) -> bool:
    return any(
        dig(each.obj, *path, "metadata", "labels", QUEUE_NAME)
        for each in documents
        for path in ((), ("spec", "jobTemplate"), TEMPLATE_PATHS.get(each.obj["kind"], ()))
    )
