"""A seed's scenario: a small cluster near the edge of fitting, and a few steps that mix a few features."""

from podpath.engine.scenario import Knowledge, Scenario, Settings, Step
from podpath.kube.document import Document
from podpath.kube.objects import deep_copy
from podpath.kube.version import DEFAULT_VERSION, KubeVersion
from podpath.lab.differential.features import FEATURES
from podpath.lab.differential.world import Change, World


def generate(seed: int, version: KubeVersion = DEFAULT_VERSION) -> Scenario:
    world = World(seed, version)
    world.features = [feature() for feature in FEATURES if world.chance(feature.share)]
    objects = [obj for feature in world.features for obj in feature.cluster(world)]
    objects += [obj for _ in range(world.pick(1, 2, 2, 3, 3, 3, 4, 4, 5, 6)) for obj in world.new_node()]
    steps = [_step(1, Change("cluster", objects))]
    for number in range(2, 2 + world.pick(4, 5, 6, 7)):
        steps.append(_step(number, _next_change(world)))
    return Scenario(tuple(steps), settings=Settings(Knowledge(complete=True), version))


def _next_change(world: World) -> Change:
    if world.chance(min(0.2 * len(world.workloads), 0.5)):
        for feature in world.random.sample(world.features, len(world.features)):
            if change := feature.change(world):
                return change
    workload = world.new_workload()
    return Change(workload.name, [*workload.companions, workload.manifest()])


def _step(number: int, change: Change) -> Step:
    name = f"{number:02}-{change.about}{'.delete' * change.delete}.yaml"
    return Step(name, tuple(Document(deep_copy(obj), name) for obj in change.objects), change.delete)
