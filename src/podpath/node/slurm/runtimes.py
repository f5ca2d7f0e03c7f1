"""The command that starts one container, with Apptainer or with bubblewrap.

Variables never go on a command line, which other users of a compute node can read.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from podpath.node.slurm.batch import PREFIX
from podpath.node.slurm.pod import Container, Pod
from podpath.node.slurm.site import Rejected, Site
from podpath.node.slurm.volumes import Bind, inside

_IMAGE = re.compile(r"[A-Za-z0-9][\w.:@+-]*(/[A-Za-z0-9][\w.:@+-]*)*", re.ASCII)
_SHELL_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SYSTEM = {"/proc": ["--proc"], "/dev": ["--dev"], "/tmp": ["--tmpfs"]} | {
    path: ["--ro-bind-try", path] for path in ("/etc/resolv.conf", "/etc/hosts")
}
_MOST_LINKS = 40


@dataclass(frozen=True)
class Launch:
    command: list[str] = field(repr=False)
    exports: list[str] = field(default_factory=list, repr=False)
    """`NAME=value`, for the command's environment."""
    private: list[str] = field(default_factory=list, repr=False)
    """Words that the command reads from its file descriptor 3."""
    notice: str = ""
    """Starts the container's log."""


def launch(site: Site, pod: Pod, container: Container, binds: list[Bind], gpus: bool) -> Launch:
    if site.runtime == "apptainer":
        return _apptainer(site, pod, container, binds, gpus)
    if gpus:
        raise Rejected("the pod asks for GPUs, which this site's runtime, bubblewrap, cannot pass on")
    return _bubblewrap(site, pod, container, binds)


def _local_image(site: Site, image: str) -> Path | None:
    """Looks for the name as written, then without its tag or digest; each as a folder or as a `.sif` file."""
    if not _IMAGE.fullmatch(image):
        raise Rejected(f"{image!r} is not an image name")
    untagged = re.sub(r"(:[^/:@]*)?(@[^/]*)?$", "", image, count=1)
    names = (image if image != untagged else f"{image}:latest", untagged)
    suffixes = ("", ".sif") if site.runtime == "apptainer" else ("",)
    for path in (site.images / (name + suffix) for name in names for suffix in suffixes if site.images):
        if path.is_file() if path.suffix == ".sif" else (path / "bin").is_dir() or (path / "usr").is_dir():
            return path
    return site.root


def _variables(pod: Pod, container: Container) -> dict[str, str]:
    return {"HOSTNAME": pod.hostname} | {variable.name: variable.value for variable in container.env}


def _apptainer(site: Site, pod: Pod, container: Container, binds: list[Bind], gpus: bool) -> Launch:
    name = container.image.removeprefix("docker://")
    variables = _variables(pod, container)
    command = ["apptainer", "--quiet", "exec" if container.command else "run"]
    command += ["--containall", "--no-eval", "--writable-tmpfs", "--no-mount=bind-paths,hostfs"]
    command += ["--no-privs"] if os.geteuid() == 0 else []
    command += ["--nv"] if gpus else []
    command += [f"--pwd={inside(container.working_dir)}"] if container.working_dir else []
    if (home := variables.get("HOME", "")).startswith("/") and not set(home) & set(":,"):
        command += [f"--home={home}"]  # Apptainer ignores the variable; with --containall this is an empty folder
        del variables["HOME"]
    for bind in binds:
        fields = ["type=bind", f"source={bind.source}", f"destination={bind.target}", *["ro"] * bind.read_only]
        command.append("--mount=" + ",".join('"' + text.replace('"', '""') + '"' for text in fields))
    for annotation in ("singularity-options", "singularity-mounts") if site.shell_annotations else ():
        command += shlex.split(pod.metadata.annotations.get(PREFIX + annotation, ""))
    command += [str(_local_image(site, name) or f"docker://{name}"), *container.command, *container.args]
    lost = [name for name in variables if name == "HOME" or not _SHELL_NAME.fullmatch(name)]
    exports = [f"APPTAINERENV_{name}={value}" for name, value in variables.items() if name not in lost]
    notice = f"podpath: Apptainer cannot set these variables: {', '.join(lost)}\n" if lost else ""
    return Launch(command, exports, notice=notice)


def _bubblewrap(site: Site, pod: Pod, container: Container, binds: list[Bind]) -> Launch:
    if not (root := _local_image(site, container.image)):
        raise Rejected(f"this site has no unpacked root for the image {container.image}")
    if not (command := [*container.command, *container.args]):
        raise Rejected(f"container {container.name} needs a command: an unpacked root has no entrypoint")
    mounts = [(_resolved(root, inside(target)), how) for target, how in _SYSTEM.items()]
    mounts += [(_resolved(root, b.target), ["--ro-bind" if b.read_only else "--bind", str(b.source)]) for b in binds]
    folder = _resolved(root, inside(container.working_dir))
    if not _in(root, folder).exists() and not any(folder.is_relative_to(target) for target, _ in mounts):
        mounts.append((folder, ["--tmpfs"]))
    words = ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", pod.hostname]
    words += ["--die-with-parent", "--new-session", "--cap-drop", "ALL", *_identity(pod, container)]
    words += _image_binds(root, PurePosixPath("/"), {target for target, _ in mounts})
    for target, how in sorted(dict(mounts).items(), key=lambda mount: len(mount[0].parts)):
        if how[0] != "--ro-bind-try" or not any(bind.target in target.parents for bind in binds):
            words += [*how, str(target)]
    words += ["--remount-ro", "/", "--chdir", str(folder)]
    for name, value in ({"PATH": _PATH, "HOME": "/tmp"} | _variables(pod, container)).items():
        words += ["--setenv", name, value]
    return Launch(["env", "-i", shutil.which("bwrap") or "bwrap", "--args", "3", "--", *command], private=words)


def _identity(pod: Pod, container: Container) -> list[str]:
    """The ids that the container sees. To the machine it is always the account that submitted the job."""
    own, shared = container.security_context, pod.spec.security_context
    ids = {"--uid": (own.run_as_user, shared.run_as_user), "--gid": (own.run_as_group, shared.run_as_group)}
    words = []
    for flag, choices in ids.items():
        if (chosen := next((choice for choice in choices if choice is not None), None)) is not None:
            words += [flag, str(chosen)]
    return ["--unshare-user", *words] if words else []


def _image_binds(root: Path, folder: PurePosixPath, targets: set[PurePosixPath]) -> Iterator[str]:
    """Binds the image read-only, but folders that lead to a mount point piece by piece, so that it can be made."""
    for child in sorted(_in(root, folder).iterdir()):
        path = folder / child.name
        if path in targets:
            continue
        if child.is_symlink():
            yield from ("--symlink", str(child.readlink()), str(path))
        elif child.is_dir() and any(path in target.parents for target in targets):
            yield from ("--dir", str(path), *_image_binds(root, path, targets))
        else:
            yield from ("--ro-bind", str(child), str(path))


def _resolved(root: Path, path: PurePosixPath) -> PurePosixPath:
    """Follows the image's own links, such as `/var/run` to `/run`, without leaving the image."""
    for _ in range(_MOST_LINKS):
        link = next(
            (step for step in (*reversed(path.parents), path) if step.name and _in(root, step).is_symlink()), None
        )
        if link is None:
            return path
        path = inside(str(link.parent / _in(root, link).readlink() / path.relative_to(link)))
    raise Rejected(f"the image has a loop of symbolic links at {path}")


def _in(root: Path, path: PurePosixPath) -> Path:
    return root / path.relative_to("/")
