"""Watches a lab, and says what became of everything in the rows that `podpath check` uses."""

from collections.abc import Iterator
from dataclasses import replace

from podpath.diagnose.why.observed import event_text
from podpath.kube.intstr import scaled
from podpath.kube.objects import Key, Obj, annotations_of, controller_of, dig, key_of
from podpath.lab.mirror import Mirror, revision_of
from podpath.lab.settle import condition, missing_pods
from podpath.lab.standins.node_agent import claims_of
from podpath.report import CreateErrorRow, PodRow, PreemptedRow, Report

POD_MAKERS = ("ReplicaSet", "StatefulSet", "DaemonSet", "Job")
_REVISION = "deployment.kubernetes.io/revision"


class Observer:
    """`note` must hear of every change, since victims and old ReplicaSets are gone by the end."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._known: dict[str, Obj] = {}
        self._victims: dict[str, Obj] = {}
        self._pods: dict[str, Obj] = {}

    def note(self, obj: Obj, gone: bool) -> None:
        if obj["kind"] in POD_MAKERS:
            self._known[obj["metadata"]["uid"]] = obj
        elif obj["kind"] == "Pod":
            self._pods[obj["metadata"]["uid"]] = obj
            if condition(obj, "DisruptionTarget").get("reason") == "PreemptionByScheduler":
                self._victims[obj["metadata"]["uid"]] = obj

    def workload_of(self, obj: Obj) -> str:
        """The top owner, as `Kind/name`."""
        owner = controller_of(obj)
        if owner is None:
            return str(key_of(obj))
        uid = next(each["uid"] for each in obj["metadata"]["ownerReferences"] if each.get("controller"))
        return self.workload_of(self._known[uid]) if uid in self._known else str(owner)

    def report(self) -> Report:
        victims = sorted(self._victims.values(), key=revision_of)
        return Report(
            pods=tuple(map(self._pod_row, self._mirror.all("Pod"))),
            create_errors=tuple({(row.namespace, row.workload): row for row in self._create_errors()}.values()),
            preempted=tuple(
                PreemptedRow(key_of(pod).namespace, self.workload_of(pod), key_of(pod).name, by="") for pod in victims
            ),
        )

    def failing_to_create(self) -> list[Obj]:
        """The controllers' objects that lack pods, and have been refused one."""
        return [
            obj
            for kind in POD_MAKERS
            for obj in self._mirror.all(kind)
            if self._lacks_pods(obj) and self._mirror.events(obj, "FailedCreate")
        ]

    def _lacks_pods(self, obj: Obj) -> bool:
        if missing_pods(obj) > 0:
            return True
        return obj["kind"] == "DaemonSet" and (not dig(obj, "status", "observedGeneration") or self._would_surge(obj))

    def _would_surge(self, daemon_set: Obj) -> bool:
        """Whether a node has only an old pod, and the surge allows a new one. The status counts nodes, not pods."""
        status, key = daemon_set["status"], key_of(daemon_set)
        scheduled = status.get("currentNumberScheduled", 0)
        pods = sum(controller_of(pod) == key for pod in self._mirror.all("Pod"))
        surging = pods - scheduled - status.get("numberMisscheduled", 0)
        written = dig(daemon_set, "spec", "updateStrategy", "rollingUpdate", "maxSurge")
        limit = scaled(written, status.get("desiredNumberScheduled", 0), round_up=True)
        return bool(surging < min(limit, scheduled - status.get("updatedNumberScheduled", 0)))

    def _create_errors(self) -> Iterator[CreateErrorRow]:
        for obj in sorted(self.failing_to_create(), key=lambda each: int(annotations_of(each).get(_REVISION, 0))):
            message = self._mirror.events(obj, "FailedCreate")[-1]["message"]
            yield CreateErrorRow(key_of(obj).namespace, self.workload_of(obj), event_text(message))

    def _said_of_neighbours(self, pod: Obj) -> list[Obj]:
        """Kubernetes reports Multi-Attach once for a volume and a node, so a pod that comes later hears nothing."""

        def places(each: Obj) -> set[tuple[str | None, Key]]:
            return {(each["spec"].get("nodeName"), claim) for claim in claims_of(each)}

        neighbours = (each for each in list(self._pods.values()) if places(each) & places(pod))
        events = (event for each in neighbours for event in self._mirror.events(each, "FailedAttachVolume"))
        return sorted((each for each in events if each["message"].startswith("Multi-Attach")), key=revision_of)

    def _pod_row(self, pod: Obj) -> PodRow:
        key, status = key_of(pod), pod["status"]
        row = PodRow(key.namespace, self.workload_of(pod), key.name, "Running", pod["spec"].get("nodeName"))
        if status["phase"] in ("Failed", "Succeeded"):
            return replace(row, fate=status["phase"], reason=status.get("reason"), message=status.get("message"))
        if not row.node:
            said = condition(pod, "PodScheduled")
            row = replace(row, fate="Gated" if pod["spec"].get("schedulingGates") else "Unschedulable")
        elif status["phase"] == "Pending":
            warnings = self._mirror.events(pod, "FailedMount", "FailedAttachVolume") or self._said_of_neighbours(pod)
            said = dig(status, "containerStatuses", 0, "state", "waiting") or (warnings[-1] if warnings else {})
            row = replace(row, fate="Stuck")
        else:
            return row
        return replace(row, reason=said.get("reason"), message=said.get("message"))
