"""Mounts that give a container something other than it is likely to expect."""

import re
from collections.abc import Iterator
from posixpath import basename, splitext

from podpath.diagnose.cause import Cause, Harm, Remedy
from podpath.diagnose.causes.on_node import OnNode, advice
from podpath.engine.kubelet.container import Container, Mount, below
from podpath.engine.kubelet.env import references
from podpath.engine.kubelet.process import locate
from podpath.kube import token_volume
from podpath.kube.objects import dig
from podpath.words import near_miss, some_of

_SYSTEM_FOLDERS = ("/bin", "/lib", "/usr", "/usr/bin", "/usr/lib")
_FILE_ENDINGS = re.compile(r"\.(conf|cnf|cfg|ini|toml|ya?ml|json|xml|properties|sh|py|js|php|html|sql|pem|crt|key|env)")


def _mounts(pod: OnNode) -> Iterator[tuple[Container, Mount]]:
    return ((container, mount) for container in pod.containers for mount in container.mounts)


def _apart(pod: OnNode, mount: Mount) -> list[Remedy]:
    from podpath.diagnose.causes.kubelet.mounts import file_by_file

    return [*file_by_file(pod, mount)] or [advice("give it a folder of its own as its mountPath")]


def sub_path_is_no_key(pod: OnNode) -> Iterator[Cause]:
    for container, mount in _mounts(pod):
        wanted, path = mount.sub_path, (*mount.path, "subPath")
        if not (mount.is_known and mount.files) or mount.has(wanted) or wanted.startswith(".."):
            continue
        if any(each.path[:3] == mount.volume_path for each in pod.resolution.skipped):
            continue
        names = sorted(mount.files)
        mounted = {each.sub_path for each in container.mounts if each.volume_path == mount.volume_path}
        meant = basename(wanted) if basename(wanted) in names else near_miss(wanted, sorted({*names} - mounted))
        if not meant and not mounted.isdisjoint(names):
            continue  # Charts mount optional files in this way, beside those that are there.
        meant = meant or (names[0] if len(names) == 1 else None)
        remedy = pod.correction(f"write subPath: {meant}", path, meant) if meant else advice("name one of its keys")
        summary = f"{pod.title} mounts the subPath {wanted}, which is no key of volume {mount.spec['name']}"
        note = f"The kubelet mounts an empty folder at {mount.at}. If the image has a file there, the container fails."
        yield pod.warning("sub-path-no-key", summary, pod.marks(path, f"it has: {some_of(names, 5)}"), [remedy], note)


def empty_sub_path(pod: OnNode) -> Iterator[Cause]:
    """The kubelet takes an empty variable for a missing one. Something outside the model may yet add a label."""
    for container, mount in _mounts(pod):
        for name in references(mount.spec.get("subPathExpr") or ""):
            definition = pod.resolution.variables.get(container.name, {}).get(name)
            if definition is None or definition.source or container.env[name]:
                continue
            field = pod.get((*definition.path, "valueFrom", "fieldRef", "fieldPath")) or ""
            if not field or ("['" in field and "kubernetes.io/" not in field):
                summary = f"{pod.title} has the variable {name} in a subPathExpr, and it is empty"
                marks = (
                    *pod.marks((*mount.path, "subPathExpr"), "this ends in CreateContainerConfigError"),
                    *pod.marks((*definition.path, "name"), f"the pod has no {field}" if field else "it has no value"),
                )
                step, message = advice(f"give {name} a value"), f"missing value for {name}"
                yield pod.warning("sub-path-empty", summary, marks, [step], message=message)


def folder_for_file(pod: OnNode) -> Iterator[Cause]:
    for container, mount in _mounts(pod):
        name = basename(mount.at)
        is_file_name = _FILE_ENDINGS.fullmatch(splitext(name)[1]) and (name in mount.files or len(mount.files) <= 1)
        if mount.source and is_file_name and not mount.sub_path and not _is_used_as_folder(container, mount):
            from podpath.diagnose.causes.kubelet.process import as_file

            summary = f"{pod.title} mounts all of volume {mount.spec['name']} at {mount.at}, which makes that a folder"
            marks = pod.marks((*mount.path, "mountPath"), "this is a file's name, and there is no subPath")
            note = "If the image has a file there, the container fails. Otherwise the program finds a folder."
            yield pod.warning("mount-misplaced", summary, marks, as_file(pod, mount), note)


def _is_used_as_folder(container: Container, mount: Mount) -> bool:
    files = (file.content.decode(errors="replace") for each in container.mounts for file in each.files.values())
    texts = [*container.words, *container.env.values(), *files]
    is_program = container.command[:1] == [mount.at]  # The engine has judged that.
    return is_program or any(f"{mount.at}/" in each for each in texts)


def hidden_programs(pod: OnNode) -> Iterator[Cause]:
    """A volume that starts out empty, or with only its keys, over the folder that the image has its programs in."""
    for container, mount in _mounts(pod):
        others = [each for each in pod.containers if each is not container]
        is_shared = any(each.volume_path == mount.volume_path for other in others for each in other.mounts)
        is_empty = mount.volume.get("emptyDir") is not None and not is_shared
        if mount.at in _SYSTEM_FOLDERS and (is_empty or mount.source):
            hidden = f"all that the image has in {mount.at}"
        elif (
            is_empty and container.command and (found := locate(container, container.command[0])) and found[0] is mount
        ):
            hidden = f"the program {container.command[0]}"
        else:
            continue
        summary = f"{pod.title} mounts volume {mount.spec['name']} at {mount.at}, which hides {hidden}"
        marks = pod.marks((*mount.path, "mountPath"), "a volume replaces the folder; it does not add to it")
        yield pod.warning("mount-misplaced", summary, marks, _apart(pod, mount))


def over_token(pod: OnNode) -> Iterator[Cause]:
    for container, mount in _mounts(pod):
        is_linked = bool(below(f"/var{mount.at}", token_volume.FOLDER))
        is_above = mount.at != "/" and (is_linked or below(mount.at, token_volume.FOLDER))
        if not (mount.source and is_above and any(each.at == token_volume.FOLDER for each in container.mounts)):
            continue
        summary = (
            f"{pod.title} mounts the read-only volume {mount.spec['name']} at {mount.at}, "
            "above the folder of the service account's token"
        )
        edit = pod.edit(("spec", "automountServiceAccountToken"), False)
        remedies = [
            *_apart(pod, mount),
            Remedy("set automountServiceAccountToken to false", "it cannot call the API", Harm.MODERATE, (edit,)),
        ]
        marks = pod.marks((*mount.path, "mountPath"), f"the token goes to {token_volume.FOLDER}")
        note = (
            "In most images /var/run is a link to /run, so the runtime cannot make the token's folder: StartError."
            if is_linked
            else "If the runtime has to make a folder in it, the container fails with StartError. "
            "The kubelet does make those that the pod's own mounts need."
        )
        yield pod.warning("mount-over-token", summary, marks, remedies, note)


def unreadable(pod: OnNode) -> Iterator[Cause]:
    """The files belong to root. With an `fsGroup`, the kubelet lets that group read them."""
    if dig(pod.spec, "securityContext", "fsGroup") is not None:
        return
    for container, mount in _mounts(pod):
        user = container.security("runAsUser")
        if not (user and mount.source in ("secret", "configMap")):
            continue
        field, mode = mount.mode_field(mount.sub_path), mount.mode(mount.sub_path)
        modes = [mode] if mount.sub_path else [each.mode for each in mount.files.values()] or [mode]
        if not any(each & 0o044 for each in modes):
            group = container.security("runAsGroup") or user
            cost = "the pod's other volumes get that group too"
            remedy = pod.correction(f"set fsGroup to {group}", ("spec", "securityContext", "fsGroup"), group, cost)
            summary = f"container {container.name} of {pod.title} runs as user {user}, who cannot read {mount.at}"
            marks = pod.marks(field, f"the files belong to root, and have mode 0{modes[0]:o}")
            yield pod.warning("files-unreadable", summary, marks, [remedy])
