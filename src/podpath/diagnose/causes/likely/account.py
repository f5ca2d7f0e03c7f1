"""A pod that is given rights in the API and no token to use them with."""

from collections.abc import Iterator

from podpath.diagnose.cause import Cause
from podpath.diagnose.causes.on_node import OnNode
from podpath.engine.state.store import Store
from podpath.kube import token_volume
from podpath.kube.objects import Key, Obj, dig


def without_token(pod: OnNode) -> Iterator[Cause]:
    """Pods often share an account that only one of them uses, so it counts only if none has the token."""
    store, namespace, name = pod.subject.store, pod.subject.pod.key.namespace, pod.spec.get("serviceAccountName")
    if name == "default" or _has_token(pod.spec):
        return
    account = Key("ServiceAccount", namespace, name or "")
    sharing = (each.spec for each in store.census[namespace] if each.spec.get("serviceAccountName") == name)
    if not any(map(_has_token, sharing)) and (binding := _watching_binding(store, account)):
        path, context = ("spec", "automountServiceAccountToken"), pod.subject.context
        label = "so the pod has no token"
        marks = pod.marks(path, label) if pod.get(path) is False else context.marks(account, path[1:], label)
        marks += context.marks(binding, ("roleRef",), "this lets its account watch the API")
        summary = f"{pod.title} is given rights in the Kubernetes API, and no service account token to use them with"
        remedy = pod.correction("set automountServiceAccountToken to true for the pod", path, True)
        note = f"A program that calls the API ends when it does not find {token_volume.FOLDER}/token."
        yield pod.warning("token-not-mounted", summary, marks, [remedy], note)


def _has_token(spec: Obj) -> bool:
    sources = (each for volume in spec.get("volumes") or () for each in dig(volume, "projected", "sources") or ())
    mounts = (mount for each in spec["containers"] for mount in each.get("volumeMounts") or ())
    return any("serviceAccountToken" in each for each in sources) or any(
        str(each.get("mountPath")).startswith(token_volume.FOLDER) for each in mounts
    )


def _watching_binding(store: Store, account: Key) -> Key | None:
    """Only a controller is given a ClusterRole to watch things with, and a controller cannot do without the API."""
    for key, binding in store.all("ClusterRoleBinding").items():
        subjects = (
            (each.get("kind"), each.get("namespace"), each.get("name")) for each in binding.get("subjects") or ()
        )
        role = store.get(Key("ClusterRole", "", dig(binding, "roleRef", "name") or "")) if account in subjects else None
        if any("watch" in (rule.get("verbs") or ()) for rule in dig(role, "rules") or ()):
            return key
    return None
