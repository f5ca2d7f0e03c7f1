"""ServiceAccount: a pod's account must exist, and gives the pod its token volume and pull secrets."""

from podpath.engine.admission.denial import Denial, assume
from podpath.engine.admission.request import Request
from podpath.engine.state.reason import Reason
from podpath.kube import podspec, token_volume
from podpath.kube.gotext import quote
from podpath.kube.objects import Key, annotations_of, deep_copy


def admit(request: Request) -> None:
    if request.operation != "CREATE" or "kubernetes.io/config.mirror" in annotations_of(request.obj):
        return
    spec = request.obj["spec"]
    name = spec["serviceAccountName"] = spec["serviceAccount"] = spec.get("serviceAccountName", "default")
    key = Key("ServiceAccount", request.key.namespace, name)
    account = request.store.get(key) or {}
    # Every namespace has a default account, so that one is neither missing nor a need.
    if not account and name != "default" and not assume(request, key):
        message = f"error looking up service account {key.namespace}/{name}: serviceaccount {quote(name)} not found"
        raise Denial(Reason("service-account-missing", message, ("spec", "serviceAccountName"), (key,)))
    if spec.get("automountServiceAccountToken", account.get("automountServiceAccountToken")) is not False:
        _mount_token(request)
    if "imagePullSecrets" not in spec and account.get("imagePullSecrets"):
        with request.step("service-account", key):
            spec["imagePullSecrets"] = deep_copy(account["imagePullSecrets"])


def _mount_token(request: Request) -> None:
    spec = request.obj["spec"]
    volumes = spec.get("volumes", [])
    present = next((each["name"] for each in volumes if each["name"].startswith(token_volume.PREFIX)), None)
    lacking = [
        container
        for _, container in podspec.containers(spec)
        if all(mount["mountPath"] != token_volume.FOLDER for mount in container.get("volumeMounts", ()))
    ]
    for container in lacking:
        mount = {"name": present or token_volume.NAME, "readOnly": True, "mountPath": token_volume.FOLDER}
        container.setdefault("volumeMounts", []).append(mount)
    if lacking and not present:
        spec["volumes"] = [*volumes, token_volume.new()]
