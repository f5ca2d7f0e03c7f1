"""Images that are likely not to suit the pod, or some of the nodes that it may get."""

from collections.abc import Iterator

from podpath.diagnose.cause import Cause
from podpath.diagnose.causes.on_node import OnNode, advice
from podpath.engine.kubelet import images
from podpath.engine.kubelet.runtime import Machine
from podpath.engine.kubelet.start import machine_of
from podpath.engine.nodes.table import required_node_terms
from podpath.engine.state.images import Image
from podpath.kube.image_reference import DOCKER_HUB, valid_image
from podpath.kube.taints import untolerated
from podpath.words import some_of

_ARCH = "kubernetes.io/arch"
_PUBLIC = (DOCKER_HUB, "ghcr.io", "quay.io", "registry.k8s.io")
_RUN_AS_ROOT = (
    *("alpine", "bash", "busybox", "caddy", "centos", "debian", "docker", "eclipse-temurin", "golang", "httpd"),
    *("mariadb", "mongo", "mysql", "nginx", "node", "openjdk", "php", "postgres", "python", "rabbitmq", "redis"),
    *("registry", "ruby", "tomcat", "traefik", "ubuntu", "wordpress"),
)
"""Docker Hub's own images that name no user."""


def root_by_default(pod: OnNode) -> Iterator[Cause]:
    answers = images.ask(pod.subject.store, [pod.subject.pod])
    for container in pod.containers:
        if not container.security("runAsNonRoot") or container.security("runAsUser") is not None:
            continue
        image = valid_image(container.image)
        if image and image.official in _RUN_AS_ROOT and not isinstance(answers.get(image), Image):
            from podpath.diagnose.causes.kubelet.users import for_root_image

            summary = f"{pod.title} sets runAsNonRoot and no runAsUser, and the image {container.image} runs as root"
            marks = (
                *pod.marks(container.security_path("runAsNonRoot"), "this forbids root"),
                *pod.marks((*container.path, "image"), "Docker Hub's image of this name sets no user"),
            )
            message = "container has runAsNonRoot and image will run as root"
            note = "With --check-images, podpath reads the user from the image."
            yield pod.warning(
                "image-likely-root", summary, marks, for_root_image(pod, container), note, message=message
            )


def never_pulled(pod: OnNode) -> Iterator[Cause]:
    """An image that was built on the node is seldom named after a remote registry."""
    for container in pod.containers:
        image, path = valid_image(container.image), (*container.path, "imagePullPolicy")
        is_remote = image and "." in image.registry and not image.registry.endswith((DOCKER_HUB, ".local", ".internal"))
        if is_remote and pod.get(path) == "Never":
            summary = f"{pod.title} never pulls {container.image}, so it starts only on a node that has it already"
            message = f'Container image "{container.image}" is not present with pull policy of Never'
            remedy = pod.correction("set imagePullPolicy to IfNotPresent", path, "IfNotPresent")
            marks = pod.marks(path, "on any other node this is ErrImageNeverPull")
            yield pod.warning("image-never-pulled", summary, marks, [remedy], message=message)


def prefixed_twice(pod: OnNode) -> Iterator[Cause]:
    """A chart put its registry or owner before a name that had one. Only a private mirror serves such names."""
    for container in pod.containers:
        image, path = valid_image(container.image), (*container.path, "image")
        if image is None or image.registry not in _PUBLIC:
            continue
        inner, _, rest = image.repository.partition("/")
        if "." in inner and rest:
            meant = container.image[container.image.rindex(image.repository) :]
            problem, remedy = f"has the registry {inner} in its path", pod.correction(f"write {meant}", path, meant)
        elif image.registry == DOCKER_HUB and "/" in rest:
            problem, remedy = "has more parts than Docker Hub's owner/name", advice("correct it, or name its registry")
        else:
            continue
        summary = f"the image {container.image} of {pod.title} {problem}, so the pull will fail"
        yield pod.warning("image-name-doubled", summary, pod.marks(path, f"{image.registry} is asked for it"), [remedy])


def other_platforms(pod: OnNode) -> Iterator[Cause]:
    """The scheduler does not look at images, so it may as well choose a node that this one is not built for."""
    store = pod.subject.store
    answers = images.ask(store, [pod.subject.pod])
    if not answers:
        return
    replicas = pod.subject.context.pods_by_workload.get(pod.subject.workload, pod.subject.pods)
    if any(each.blocker for each in replicas):
        return
    platforms = _open_platforms(pod)
    for container in pod.containers:
        reference = images.pulled_image(container.spec)
        image = answers.get(reference) if reference else None
        if isinstance(image, Image) and (lacking := [each for each in platforms if not images.runs_on(image, each)]):
            from podpath.diagnose.causes.kubelet.images import selecting

            summary = (
                f"the image {container.image} of {pod.title} is only for {some_of(image.platforms, 5)}, "
                f"and nothing keeps it off {lacking[0]} nodes"
            )
            marks = pod.marks((*container.path, "image"), f"it is not built for the architecture {lacking[0]}")
            remedies = [*selecting(pod, image), advice(f"build the image for {lacking[0]} too")]
            yield pod.warning("image-platform-open", summary, marks, remedies)


def _open_platforms(pod: OnNode) -> list[str]:
    """Those of the nodes that the pod may get. Nodes that were not given are taken to be amd64, unless it says."""
    subject = pod.subject
    if pod.spec.get("nodeName") or subject.workload.kind == "DaemonSet":
        return []
    table = subject.context.cluster.scheduler.nodes()
    if not machine_of(subject.store, subject.pod).architecture:
        chooses = any(each.key == _ARCH for term in required_node_terms(pod.spec) or () for each in term.labels)
        return [] if chooses else ["linux/amd64"]
    selected, tolerations = table.selected_by(pod.spec), subject.pod.shape.tolerations
    nodes = [node for row, node in enumerate(table.nodes) if selected[row] and not node.ideal]
    usable = (node for node in nodes if not untolerated(node.taints, tolerations, ("NoSchedule", "NoExecute")))
    return sorted({Machine.of({"metadata": {"labels": dict(node.labels)}}).platform for node in usable} - {""})
