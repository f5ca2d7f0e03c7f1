"""Running a whole scenario, and running it again with a change."""

from dataclasses import replace
from typing import NamedTuple

from msgspec import Struct, structs

from podpath.engine.loop.cluster import Cluster
from podpath.engine.loop.ideal import use_ideal_nodes
from podpath.engine.loop.waits import still_to_come
from podpath.engine.pools.sources import has_pools
from podpath.engine.state.addons import Evidence
from podpath.engine.state.bulk import making_lasting_objects
from podpath.engine.state.scenario import Progress, Scenario, Settings, Step
from podpath.kube.objects import Key


class Run(Struct, frozen=True):
    steps: tuple[Step, ...]
    states: tuple[Cluster, ...]
    """The cluster before each step, and after the last. Fork one before changing it."""

    @property
    def cluster(self) -> Cluster:
        return self.states[-1]

    def replay(
        self, steps: tuple[Step, ...], seed: int | None = None, progress: Progress | None = None, *, trial: bool = False
    ) -> "Run":
        """The same start with other steps. Leading steps that are the same objects are not run again."""
        pairs = zip(self.steps, steps, strict=False)
        same = next((i for i, (was, now) in enumerate(pairs) if was is not now), min(len(steps), len(self.steps)))
        return _continue(steps, self.states[: same + 1], seed, progress, trial)


def simulate(scenario: Scenario, progress: Progress | None = None) -> Run:
    return _continue(scenario.steps, (starting_cluster(scenario),), None, progress)


class Conditions(NamedTuple):
    """All that the starting cluster depends on, beside the existing objects. A session keeps clusters by this."""

    settings: Settings
    has_nodes: bool
    has_steps: bool


def conditions_of(scenario: Scenario) -> Conditions:
    documents = [*scenario.existing, *(each for step in scenario.steps for each in step.documents)]
    return Conditions(
        with_addons(scenario), any(each.obj["kind"] == "Node" for each in documents), bool(scenario.steps)
    )


def starting_cluster(scenario: Scenario, conditions: Conditions | None = None) -> Cluster:
    conditions = conditions or conditions_of(scenario)
    cluster = Cluster(conditions.settings)
    nodes_unknown = cluster.store.is_unknown(Key("Node", "", "")) and not conditions.has_nodes
    if nodes_unknown and not conditions.settings.pools:
        use_ideal_nodes(cluster)
    elif has_pools(cluster.store):
        from podpath.engine.loop.autoscaler import Autoscaler

        cluster.supply = Autoscaler()
    if scenario.existing:
        from podpath.engine.existing.load import load_existing

        with making_lasting_objects():
            load_existing(cluster.store, scenario.existing, final=not conditions.has_steps)
            cluster.settle()
    return cluster


def with_addons(scenario: Scenario) -> Settings:
    """The scenario's settings, in which every add-on that its objects show to be installed runs."""
    settings, knowledge = scenario.settings, scenario.settings.knowledge
    evidence = Evidence(
        [each.obj for each in scenario.existing],
        [each.obj for step in scenario.steps for each in step.documents],
        knowledge.complete,
        lambda kind: knowledge.covers(Key(kind, "", "")),
    )
    return replace(settings, addons=settings.addons.detected_in(evidence))


def _continue(
    steps: tuple[Step, ...],
    states: tuple[Cluster, ...],
    seed: int | None,
    progress: Progress | None,
    trial: bool = False,
) -> Run:
    for step in steps[len(states) - 1 :]:
        cluster = states[-1].fork()
        if seed is not None:
            cluster.scheduler.chooser = structs.replace(cluster.scheduler.chooser, seed=seed)
        if step.deploy:
            cluster.expect(still_to_come(cluster.store, steps, len(states) - 1))
        cluster.run(step, progress, trial=trial)
        states += (cluster,)
    return Run(steps, states)
