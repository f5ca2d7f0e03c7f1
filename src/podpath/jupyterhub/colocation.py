"""A `modify_pod_hook` that keeps each user's servers on one node, where their ReadWriteOnce home volume is.

The value is copied from the pod's own label, so it is right however KubeSpawner turns a username into a label.
"""

import copy
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

USERNAME = "hub.jupyter.org/username"
_REQUIRED = ("required_during_scheduling_ignored_during_execution", "requiredDuringSchedulingIgnoredDuringExecution")
_POD_AFFINITY = ("pod_affinity", "podAffinity")


def colocate(spawner: Any, pod: Any) -> Any:
    """Adds a required pod affinity to pods with this pod's username label. Other affinity stays as it is."""
    from kubernetes_asyncio import client  # a hub has loaded it by now

    username = (pod.metadata.labels or {}).get(USERNAME)
    if not username:
        raise ValueError(f"colocate: pod {pod.metadata.name} has no {USERNAME} label to find the user's servers by")
    term = client.V1PodAffinityTerm(
        label_selector=client.V1LabelSelector(match_labels={USERNAME: username}), topology_key="kubernetes.io/hostname"
    )
    # What came from the hub's config may be shared with other users' pods.
    affinity = copy.copy(pod.spec.affinity) or client.V1Affinity()
    pod_affinity = copy.copy(_get(affinity, *_POD_AFFINITY)) or client.V1PodAffinity()
    terms = list(_get(pod_affinity, *_REQUIRED) or ())
    if term not in terms:
        _set(pod_affinity, *_REQUIRED, [*terms, term])
        _set(affinity, *_POD_AFFINITY, pod_affinity)
        pod.spec.affinity = affinity
    return pod


def colocate_after(hook: Callable[[Any, Any], Any] | None) -> Callable[[Any, Any], Awaitable[Any]]:
    """A hook that runs `hook`, which may be async or None, and then `colocate`."""
    if hook is not None and not callable(hook):
        raise TypeError('colocate_after takes a hook or None, such as c.KubeSpawner.get("modify_pod_hook")')

    async def both(spawner: Any, pod: Any) -> Any:
        modified = hook(spawner, pod) if hook else pod
        if inspect.isawaitable(modified):
            modified = await modified
        if modified is None:
            raise ValueError("colocate_after: the hook before it returned None; a modify_pod_hook must return the pod")
        return colocate(spawner, modified)

    return both


def _get(holder: Any, attribute: str, key: str) -> Any:
    """KubeSpawner builds models, but leaves what `extra_pod_config` gives as plain dicts."""
    return holder.get(key) if isinstance(holder, dict) else getattr(holder, attribute)


def _set(holder: Any, attribute: str, key: str, value: Any) -> None:
    if isinstance(holder, dict):
        holder[key] = value
    else:
        setattr(holder, attribute, value)
