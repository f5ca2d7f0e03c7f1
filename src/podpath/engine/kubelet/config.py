"""From a pod to its files and env, or to what stops it. The simulation and the virtual node both call this."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct, structs

from podpath.engine.kubelet.downward import Host
from podpath.engine.kubelet.env import Definition, Environment
from podpath.engine.kubelet.files import Files, Projector, file_volume_type, mounted_volumes
from podpath.engine.kubelet.lookup import UNKNOWN, Blocked, Lookup, Reader, Reference
from podpath.engine.state.pod import Blocker
from podpath.engine.state.reason import Reason
from podpath.kube import podspec, token_volume
from podpath.kube.objects import FieldPath, Key, Obj, dig

__all__ = ["CONFIG_ERROR", "FAILED_MOUNT", "UNKNOWN", "Host", "Lookup", "Resolution", "for_pod", "resolve"]

FAILED_MOUNT = "FailedMount"
CONFIG_ERROR = "CreateContainerConfigError"

_RUNS_AS_ROOT = "container's runAsUser breaks non-root policy"
_WHOSE = ' (pod: "'


class NamesPod(Reason, frozen=True, kw_only=True):
    """A refusal whose message ends with the names of the pod and the container."""

    container: str


class RunsAsRoot(NamesPod, frozen=True, kw_only=True):
    policy: FieldPath
    """The `runAsNonRoot` that the `runAsUser` at `path` contradicts."""


class Resolution(Struct, frozen=True):
    volumes: Mapping[str, Files]
    """By volume name: each mounted ConfigMap, Secret, downward API and projected volume that is not blocked."""
    env: Mapping[str, Mapping[str, str]]
    """By container name, for each container that is not blocked."""
    blockers: tuple[Blocker, ...]
    """One for each blocked volume, then one for each blocked container: the order in which a kubelet meets them."""
    assumed: tuple[Reference, ...]
    """Required objects and image pull secrets that the lookup did not know, and that were taken to exist."""
    skipped: tuple[Reference, ...]
    """Absent objects that the pod does without: optional ones, and image pull secrets."""
    unread: tuple[Reference, ...] = ()
    """Objects that the lookup did not know, optional ones too."""
    variables: Mapping[str, Mapping[str, Definition]] = msgspec.field(default_factory=dict)
    """Where each entry of `env` comes from."""
    found: tuple[Key, ...] = ()
    """The objects that were read."""

    def __repr__(self) -> str:
        """Less the files and variables, which may be secret."""
        return f"Resolution(blockers={self.blockers!r})"

    @property
    def blocker(self) -> Blocker | None:
        """What Kubernetes reports, or None if the pod starts."""
        return self.blockers[0] if self.blockers else None


def resolve(pod: Obj, lookup: Lookup, host: Host | None = None, tokens: dict[str, Files] | None = None) -> Resolution:
    """`tokens` keeps the token volume's files by namespace, for many pods of one moment. `found` then lacks its CA."""
    host = host or Host()
    spec = pod["spec"]
    reader = Reader(dig(pod, "metadata", "namespace") or "default", lookup)
    volumes, env, definitions, blockers = {}, {}, {}, []
    projector = Projector(pod, reader, host)
    for path, volume in mounted_volumes(spec):
        try:
            if tokens is not None and token_volume.is_as_added(volume):
                volumes[volume["name"]] = _token_files(projector, volume, path, tokens)
            elif kind := file_volume_type(volume):
                volumes[volume["name"]] = projector.files(kind, volume[kind], (*path, kind))
        except Blocked as blocked:
            blockers.append(mount_failure(volume["name"], blocked.reason))
    for path, container in podspec.containers(spec):
        try:
            environment = Environment(pod, reader, host)
            variables = environment.build(container, ("spec", *path))
            _check_user(pod, ("spec", *path), reader.namespace)
            env[container["name"]], definitions[container["name"]] = variables, environment.definitions
        except Blocked as blocked:
            blockers.append(Blocker(CONFIG_ERROR, blocked.reason))
    for index, secret in enumerate(spec.get("imagePullSecrets") or ()):
        reader.note_pull_secret(secret or {}, ("spec", "imagePullSecrets", index))
    assumed, skipped, unread = map(tuple, (reader.assumed, reader.skipped, reader.unread))
    return Resolution(volumes, env, tuple(blockers), assumed, skipped, unread, definitions, tuple(reader.found))


def _token_files(projector: Projector, volume: Obj, path: FieldPath, tokens: dict[str, Files]) -> Files:
    reader = projector.reader
    if (files := tokens.get(reader.namespace)) is None:
        files = projector.files("projected", volume["projected"], (*path, "projected"))
        if not reader.unread:
            tokens[reader.namespace] = files
    return files


def mount_failure(volume: str, cause: Reason) -> Blocker:
    message = f'MountVolume.SetUp failed for volume "{volume}" : {cause.message}'
    return Blocker(FAILED_MOUNT, structs.replace(cause, message=message))


def for_pod(blocker: Blocker, namespace: str, name: str, uid: str) -> Blocker:
    """A template's blocker in the words for one of its pods."""
    cause = blocker.cause
    if not isinstance(cause, NamesPod):
        return blocker
    return Blocker(blocker.reason, _naming(cause, namespace, name, uid))


def _naming(cause: NamesPod, namespace: str, name: str, uid: str) -> NamesPod:
    said = cause.message.partition(_WHOSE)[0]
    return structs.replace(cause, message=f'{said}{_WHOSE}{name}_{namespace}({uid})", container: {cause.container})')


def _check_user(pod: Obj, container: FieldPath, namespace: str) -> None:
    """Without `runAsUser` the image chooses the user, which a manifest cannot tell."""
    policy, user = (security_setting(pod, container, name) for name in ("runAsNonRoot", "runAsUser"))
    if dig(pod, *policy) and dig(pod, *user) == 0:
        name, uid = (dig(pod, "metadata", part) or "" for part in ("name", "uid"))
        culprit = dig(pod, *container, "name")
        reason = RunsAsRoot("run-as-root", _RUNS_AS_ROOT, user, container=culprit, policy=policy)
        raise Blocked(_naming(reason, namespace, name, uid))


def security_setting(pod: Obj, container: FieldPath, name: str) -> FieldPath:
    """The path of the setting that holds: the container's own, or else the pod's."""
    own = (*container, "securityContext", name)
    return own if dig(pod, *own) is not None else ("spec", "securityContext", name)
