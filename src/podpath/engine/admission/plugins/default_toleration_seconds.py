"""DefaultTolerationSeconds: a pod stays five minutes on a node that stops answering, unless it says otherwise."""

from podpath.engine.admission.request import Request
from podpath.kube.taints import DEFAULT_TOLERATIONS


def admit(request: Request) -> None:
    tolerations = request.obj["spec"].setdefault("tolerations", [])
    covered = {each.get("key", "") for each in tolerations if each.get("effect", "NoExecute") == "NoExecute"}
    if "" not in covered:
        tolerations += [dict(each) for each in DEFAULT_TOLERATIONS if each["key"] not in covered]
