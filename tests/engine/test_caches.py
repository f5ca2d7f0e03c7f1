"""The engine's caches and short cuts, held to the plain algorithm."""

import math
import random

import pytest

from podpath.addons import installed
from podpath.api import load
from podpath.diagnose.rows import plain_report
from podpath.engine.controllers import roster
from podpath.engine.kubelet import start
from podpath.engine.loop.simulation import simulate
from podpath.engine.scheduler.scheduler import Scheduler
from podpath.engine.scheduler.waiting import Queue
from podpath.engine.state.scenario import Knowledge, Scenario, Settings
from podpath.kube import token_volume
from podpath.sources.inputs import Inputs
from tests.builders import HOST, ZONE, affinity, daemon_set, deployment, node, nodes, priority_class, run, stateful_set
from tests.conformance.cases import CASES
from tests.engine.test_scheduler import configuration

CURVE = {"shape": [{"utilization": 20, "score": 0}, {"utilization": 60, "score": 10}, {"utilization": 90, "score": 3}]}
RESOURCES = [{"name": "cpu", "weight": 3}, {"name": "memory", "weight": 1}, {"name": "ephemeral-storage", "weight": 2}]
STRATEGIES = [
    {"type": "LeastAllocated"},
    {"type": "MostAllocated", "resources": RESOURCES},
    {"type": "RequestedToCapacityRatio", "requestedToCapacityRatio": CURVE},
]


def without_caches(monkeypatch):
    """The plain algorithm: every pod is judged from nothing."""
    schedule = Scheduler.schedule

    def afresh(self, *arguments):
        self._attempt = self._last_failure = None
        schedule(self, *arguments)

    monkeypatch.setattr(Scheduler, "schedule", afresh)
    monkeypatch.setattr(Scheduler, "bind_replicas", lambda *_: None)
    monkeypatch.setattr(Scheduler, "_bind_daemon", lambda *_: False)
    monkeypatch.setattr(roster, "KEPT_FROM", math.inf)
    monkeypatch.setattr("podpath.engine.controllers.daemon_set._is_rolled_out", lambda *_: False)
    monkeypatch.setattr(Queue, "shelve", lambda *_: None)
    monkeypatch.setattr(start, "_NOTHING_WRONG", None)
    monkeypatch.setattr(token_volume, "is_as_added", lambda _: False)


def test_caches_change_no_result_of_the_recorded_cases(monkeypatch):
    chosen = [case for case in CASES if case.folder.parent.name in ("scheduler", "jupyterhub")]
    scenarios = [
        Scenario(
            load(Inputs(tuple(map(str, c.steps)))).scenario.steps, (), Settings(Knowledge(True), addons=installed())
        )
        for c in chosen
    ]
    cached = [plain_report(simulate(each).cluster) for each in scenarios]
    without_caches(monkeypatch)
    assert [plain_report(simulate(each).cluster) for each in scenarios] == cached


def test_caches_change_no_result_of_heavy_preemption_on_many_nodes(monkeypatch):
    cluster = [*nodes(130, cpu="2"), priority_class("high", 9), deployment("low", 250, cpu="1")]
    steps = cluster, [deployment("high", 40, cpu="1500m", priorityClassName="high")]
    cached = plain_report(run(*steps).cluster)
    without_caches(monkeypatch)
    assert plain_report(run(*steps).cluster) == cached
    assert sum(row.workload == "Deployment/high" and row.fate == "Running" for row in cached.pods) == 40


def uneven_nodes(dice, count):
    zones = [{ZONE: f"zone-{n}"} for n in range(dice.choice([1, 3, 20]))] + [{}] * dice.randrange(2)
    for number in range(count):
        each = node(f"node-{number}", dice.choice("124"), dice.choice(["2Gi", "7Gi", "900Ti"]), "9", dice.choice(zones))
        if dice.random() < 0.5:
            each["status"]["allocatable"]["ephemeral-storage"] = "10Gi"
        if dice.random() < 0.1:
            each["spec"]["taints"] = [{"key": "old", "effect": dice.choice(["NoSchedule", "PreferNoSchedule"])}]
        yield each


def mixed_deployments(dice, replicas):
    for name in "abcde":
        selector = {"matchLabels": {"app": dice.choice([name, name, "a"])}}
        spread = [
            {
                "topologyKey": key,
                "maxSkew": dice.randint(1, 4),
                "whenUnsatisfiable": dice.choice(["ScheduleAnyway", "ScheduleAnyway", "DoNotSchedule"]),
                "labelSelector": selector,
            }
            for key in dice.sample([HOST, ZONE], dice.randint(1, 2))
        ]
        placement = dice.choice(
            [
                {},
                {"topologySpreadConstraints": spread},
                {"affinity": affinity("podAntiAffinity", {"app": name})},
                {"affinity": affinity("podAffinity", {"app": dice.choice("abcde")}, ZONE)},
            ]
        )
        cpu, memory = dice.choice([None, "130m", "700m"]), dice.choice([None, "300Mi", "1Gi"])
        yield deployment(name, replicas, cpu=cpu, memory=memory, **placement)


@pytest.mark.parametrize("seed", range(18))
def test_caches_change_no_placement_in_random_clusters(seed, monkeypatch):
    dice = random.Random(seed)
    size = [7, 104, 260][seed // 3 % 3]
    arguments = [
        {"name": "NodeResourcesFit", "args": {"scoringStrategy": STRATEGIES[seed % 3]}},
        {"name": "NodeResourcesBalancedAllocation", "args": {"resources": RESOURCES[: 2 + seed % 2]}},
    ]
    steps = [configuration(pluginConfig=arguments), *uneven_nodes(dice, size)], list(mixed_deployments(dice, 35))
    cached = plain_report(run(*steps).cluster)
    without_caches(monkeypatch)
    assert plain_report(run(*steps).cluster) == cached
    assert any(row.node for row in cached.pods)


@pytest.mark.parametrize("seed", range(6))
def test_caches_change_no_rollout(seed, monkeypatch):
    dice = random.Random(seed)

    def release(image):
        strategy = {"rollingUpdate": {"maxSurge": dice.randint(1, 3), "maxUnavailable": dice.randint(0, 2)}}
        web = deployment(
            "web", dice.randint(5, 14), {"strategy": strategy}, cpu=dice.choice(["300m", "1"]), image=image
        )
        policy = {"podManagementPolicy": "Parallel" if seed % 2 else "OrderedReady"}
        db = stateful_set("db", dice.randint(2, 6), policy, cpu="200m", image=image)
        return [web, db, daemon_set("agent", cpu=dice.choice(["100m", "900m"]), image=image)]

    steps = [list(uneven_nodes(dice, 8)), *map(release, ("app:1", "app:2", "app:2", "app:3"))]
    monkeypatch.setattr(roster, "KEPT_FROM", 0)
    cached = [plain_report(each) for each in run(*steps).states]
    without_caches(monkeypatch)
    assert [plain_report(each) for each in run(*steps).states] == cached
