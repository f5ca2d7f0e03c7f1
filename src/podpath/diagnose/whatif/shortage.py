"""What ran out, in a few words, when a workload does not get all of its pods."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from podpath.diagnose import amounts, causes
from podpath.diagnose.cause import name
from podpath.diagnose.causes.scheduling import EXPLAINERS
from podpath.diagnose.causes.scheduling.analysis import Analysis
from podpath.diagnose.scene import Scene, Subject
from podpath.engine.admission.request import Refusal
from podpath.engine.controllers.controller import World
from podpath.engine.controllers.pod_maker import CREATE_ERRORS
from podpath.engine.queue.names import KUEUE
from podpath.engine.scheduler.attempt import Attempt
from podpath.engine.workloads import lineage
from podpath.kube.objects import Key


class Shortage(NamedTuple):
    what: str
    """Such as `CPU`, or `requests.memory of ResourceQuota lab/team`."""
    message: str | None
    """Kubernetes' own words."""


def shortage_of(scene: Scene, keys: frozenset[Key]) -> Shortage:
    for finder in (_on_nodes, _in_queue, _in_quota, _otherwise):
        if found := next(finder(scene, keys), None):
            return found
    return Shortage("nothing: its controller makes no more pods", None)


def _on_nodes(scene: Scene, keys: frozenset[Key]) -> Iterator[Shortage]:
    for subject in scene.subjects:
        said = subject.pod.blocker.cause if subject.pod.blocker and subject.workload in keys else None
        if said and said.code == "no-node-fits" and (titles := _constraints(subject)):
            yield Shortage(titles, said.message)


def _constraints(subject: Subject) -> str:
    """Those that other pods bring about. A taint or a selector only says which nodes there were to fill."""
    analysis = Analysis(subject, Attempt(subject.scene.cluster.scheduler.context(subject.pod)))
    if not analysis.blockers:
        return ""
    used_up = [each for each in analysis.accomplices if each.curable.any()]
    return _listed(EXPLAINERS[each.reason.code].title(each.reason) for each in (*used_up, *analysis.blockers))


def _in_queue(scene: Scene, keys: frozenset[Key]) -> Iterator[Shortage]:
    if KUEUE not in scene.store.settings.operators:
        return
    from podpath.diagnose.queue_rows import known_as
    from podpath.engine.queue.standing import Standings

    for key, standing in Standings(World(scene.store, scene.cluster.scheduler)).waiting.items():
        if known_as(scene.store, key) in keys:
            lacking = _listed(
                amounts.noun(each.facts["slot"].resource) for each in standing.reasons if "slot" in each.facts
            )
            queue = name(standing.queue.key) if standing.queue else "its queue"
            yield Shortage(
                f"{lacking} quota of {queue}" if lacking else f"admission by {queue}", standing.workload.message
            )


def _in_quota(scene: Scene, keys: frozenset[Key]) -> Iterator[Shortage]:
    errors = scene.store.read(CREATE_ERRORS).items()
    refusals: list[Refusal] = [each.refusal for each in scene.cluster.refused if scene.key_of(each.document) in keys]
    refusals += [error.refusal for key, error in errors if lineage(scene.store, key)[-1] in keys]
    for refusal in refusals:
        if exceeded := [each for each in refusal.reasons if each.code == "quota-exceeded"]:
            resources = _listed(each.facts["resource"] for each in exceeded)
            yield Shortage(f"{resources} of {name(exceeded[0].objects[0])}", refusal.message)


def _otherwise(scene: Scene, keys: frozenset[Key]) -> Iterator[Shortage]:
    return (Shortage(cause.summary, cause.message) for cause in causes.failures(scene, keys))


def _listed(words: Iterable[str]) -> str:
    return " and ".join(dict.fromkeys(words))
