"""Priority classes, preemption and disruption budgets."""

from podpath.kube.objects import Obj
from podpath.lab.differential.world import Feature, Workload, World, make

VALUES = {"filler": -10, "low": 10, "medium": 100, "high": 1000, "polite": 2000}


class Priorities(Feature):
    share = 0.4
    leaves_room = True
    always = True

    def cluster(self, world: World) -> list[Obj]:
        classes = {name: make("scheduling.k8s.io/v1", "PriorityClass", name, value=v) for name, v in VALUES.items()}
        classes["polite"]["preemptionPolicy"] = "Never"
        classes["low"]["globalDefault"] = world.chance(0.2)
        return list(classes.values())

    def workload(self, world: World, workload: Workload) -> None:
        early = len(world.workloads) < 2
        names = ("filler", "low", "low", "medium", "") if early else ("low", "medium", "high", "high", "polite", "")
        if name := "absent" if world.chance(0.02) else world.pick(*names):
            workload.pod["priorityClassName"] = name
        if early and not world.focus and world.chance(0.7):  # fills the nodes, so that later pods must preempt
            workload.container["resources"].setdefault("requests", {})["cpu"] = world.pick("750m", "1", "1500m")
            workload.replicas += 0 if workload.kind in ("Pod", "DaemonSet") else len(world.nodes)
        if world.chance(0.3):
            limit: Obj = world.pick(
                {"minAvailable": 1}, {"minAvailable": 2}, {"minAvailable": "100%"}, {"maxUnavailable": 1}
            )
            spec = {**limit, "selector": {"matchLabels": {"app": workload.name}}}
            workload.companions.append(
                make("policy/v1", "PodDisruptionBudget", workload.name, workload.namespace, spec=spec)
            )
