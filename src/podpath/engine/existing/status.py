"""What an existing pod's status says that the model cannot work out: a failed pull, a crash, or how it ended."""

from typing import NamedTuple

from podpath.engine.state.pod import Blocker, Phase, Pod
from podpath.engine.state.reason import Reason
from podpath.kube import podspec
from podpath.kube.objects import Obj, dig

_PULL = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError")
_CRASH = ("CrashLoopBackOff", "RunContainerError", "CreateContainerError", "PostStartHookError")
_CODES = {**dict.fromkeys(_PULL, "image-pull"), **dict.fromkeys(_CRASH, "crash-loop")}
_RESTARTS_OF_A_LOOP = 2


class ContainerTrouble(Reason, frozen=True, kw_only=True):
    """The codes are `image-pull` and `crash-loop`."""

    container: str | None
    image: str | None
    restarts: int
    exit_code: int | None
    ended: str | None
    """The kubelet's word for how the last run ended, such as OOMKilled."""


class Standing(NamedTuple):
    phase: Phase
    ready: bool = False
    blocker: Blocker | None = None


def standing_of(status: Obj) -> Standing:
    """A pod whose container keeps crashing counts as not started, though Kubernetes calls it Running."""
    phase = status.get("phase")
    if phase == "Succeeded":
        return Standing("Succeeded")
    if phase == "Failed":
        ended = (dig(each, "state", "terminated", "reason") for each in _container_statuses(status))
        reason = status.get("reason") or next((each for each in ended if each not in (None, "Completed")), None)
        return Standing("Failed", blocker=Blocker(reason, Reason("pod-ended", status.get("message") or "")))
    if blocker := next(filter(None, map(_container_trouble, _container_statuses(status))), None):
        return Standing("Pending", blocker=blocker)
    if phase not in ("Running", "Unknown"):
        return Standing("Pending")
    unready = any(each["type"] == "Ready" and str(each["status"]) != "True" for each in _conditions(status))
    return Standing("Running", ready=not unready)


def lasting_blocker(pod: Pod) -> Blocker | None:
    """A failed pull or a crash lasts until the pod is replaced, or its container is given another image."""
    if pod.blocker is None or not isinstance(pod.blocker.cause, ContainerTrouble):
        return None
    if pod.shape.source and pod.shape.source.document.medium == "cluster":
        return pod.blocker
    images = (container.get("image") for _, container in podspec.containers(pod.shape.spec))
    return pod.blocker if pod.blocker.cause.image in images else None


def _conditions(status: Obj) -> list[Obj]:
    return [each for each in status.get("conditions") or () if "type" in each and "status" in each]


def _container_statuses(status: Obj) -> list[Obj]:
    return [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]


def _container_trouble(container: Obj) -> Blocker | None:
    """Between two back-offs a crashing container shows as terminated, not as waiting."""
    waiting, just_ended = dig(container, "state", "waiting") or {}, dig(container, "state", "terminated") or {}
    restarts = container.get("restartCount") or 0
    reason, code = waiting.get("reason"), _CODES.get(waiting.get("reason") or "")
    if just_ended.get("exitCode") and restarts >= _RESTARTS_OF_A_LOOP:
        reason, code = just_ended.get("reason"), "crash-loop"
    if code is None:
        return None
    last = just_ended or dig(container, "lastState", "terminated") or {}
    trouble = ContainerTrouble(
        code,
        waiting.get("message") or "",
        ("spec", "containers"),
        container=container.get("name"),
        image=container.get("image"),
        restarts=restarts,
        exit_code=last.get("exitCode"),
        ended=last.get("reason"),
    )
    return Blocker(reason, trouble)
