"""What a pod takes from a node: the sum over its containers, scarce resources, odd quantities and host ports."""

from podpath.kube.objects import Obj
from podpath.lab.differential.world import Feature, Workload, World

GPU = "example.org/gpu"


def _container(world: World, stem: str) -> Obj:
    amounts = {"cpu": world.pick("100m", "250m", "500m", "1", "2"), "memory": world.pick("64Mi", "512Mi", "2Gi")}
    given = {name: amounts[name] for name in world.some(list(amounts))}
    resources = world.pick({"requests": given}, {"requests": given}, {"limits": given}, {})
    return {"name": world.name(stem), "image": "helper:1", "resources": resources}


class ManyContainers(Feature):
    def workload(self, world: World, workload: Workload) -> None:
        for _ in range(world.pick(0, 1, 2, 3)):
            role = world.pick("app", "init", "sidecar")
            container = _container(world, role) | ({"restartPolicy": "Always"} if role == "sidecar" else {})
            workload.pod.setdefault("containers" if role == "app" else "initContainers", []).append(container)


class OddRequests(Feature):
    def workload(self, world: World, workload: Workload) -> None:
        if world.chance(0.6):
            workload.container["resources"] = world.pick(
                {},
                {},
                {"requests": {"cpu": "0", "memory": "0"}},
                {"requests": {"cpu": "0"}, "limits": {"cpu": "8", "memory": "1Gi"}},
                {"limits": {"cpu": "1", "memory": "2Gi"}},
                {"requests": {"cpu": world.pick("0.0001", "0.9995", "1e0", "1e3", "2001m")}},
                {"requests": {"memory": world.pick("100m", "4e9", "3.9Gi", "4096Mi", "2097153Ki")}},
            )
        if world.chance(0.3):
            amounts = {"cpu": world.pick("2", "3"), "memory": "4Gi"}
            given = {name: amounts[name] for name in world.some(list(amounts))}
            workload.pod["resources"] = {world.pick("requests", "limits"): given}


class ScarceResources(Feature):
    def node(self, world: World, node: Obj) -> list[Obj]:
        offers = {GPU: ("1", "2", "0"), "ephemeral-storage": ("10Gi", "20Gi"), "hugepages-2Mi": ("64Mi", "128Mi")}
        for name, amounts in {**offers, "pods": ("1", "2", "3")}.items():
            if world.chance(0.6):
                node["status"]["allocatable"][name] = world.pick(*amounts)
        return []

    def workload(self, world: World, workload: Workload) -> None:
        for name, amount in ((GPU, world.pick("1", "1", "2")), ("ephemeral-storage", "8Gi"), ("hugepages-2Mi", "64Mi")):
            if world.chance(0.25):
                workload.container["resources"].setdefault("limits", {})[name] = amount


class HostPorts(Feature):
    share = 0.2
    needs_focus = 1

    def workload(self, world: World, workload: Workload) -> None:
        if world.chance(0.3):
            return
        number = world.pick(80, 80, 443)
        port: Obj = {"containerPort": number, "protocol": world.pick("TCP", "TCP", "TCP", "UDP")}
        if world.chance(0.25):
            workload.pod["hostNetwork"] = True
        else:
            port["hostPort"] = number
        if world.chance(0.4):
            port["hostIP"] = world.pick("192.0.2.1", "192.0.2.2", "0.0.0.0")
        if world.chance(0.25):
            sidecar = {"restartPolicy": "Always"} if world.chance(0.5) else {}
            workload.pod.setdefault("initContainers", []).append(
                {**_container(world, "init"), **sidecar, "ports": [port]}
            )
        else:
            workload.container["ports"] = [port]
