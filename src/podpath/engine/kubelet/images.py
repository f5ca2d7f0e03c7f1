"""Whether a container's image can be pulled and run. Without a registry's answer, only its name is judged."""

from collections.abc import Iterable, Iterator, Mapping

from podpath.engine.kubelet.config import CONFIG_ERROR, NamesPod
from podpath.engine.kubelet.container import Container
from podpath.engine.state.images import Answer, Image, NoSuchImage, Unanswered
from podpath.engine.state.pod import Blocker, Pod
from podpath.engine.state.reason import Doubt, Reason
from podpath.engine.state.store import Store
from podpath.kube import podspec
from podpath.kube.gotext import parse_int, quote
from podpath.kube.image_reference import ImageReference, InvalidReference, parse_image, valid_image
from podpath.kube.objects import FieldPath, Obj, controller_of

Answers = Mapping[ImageReference, Answer]


class BadImage(Reason, frozen=True, kw_only=True):
    """`path` leads to the reference."""

    image: str
    answer: Answer | None = None
    platform: str = ""
    """The node's, if that is what the image lacks."""


class ImageUserRefused(NamesPod, frozen=True, kw_only=True):
    """`path` leads to the `runAsNonRoot`."""

    user: str


def ask(store: Store, pods: Iterable[Pod]) -> Answers:
    """Nothing is asked about a pod that exists already, nor about an image that is never pulled."""
    if store.settings.ask_registries is None:
        return {}
    distinct = {pod.shape: pod for pod in pods if pod.given_status is None}.values()
    found = (pulled_image(each) for pod in distinct for each in _with_written_image(store, pod))
    return store.settings.ask_registries(dict.fromkeys(filter(None, found)))


def _with_written_image(store: Store, pod: Pod) -> Iterator[Obj]:
    """The image of an injected sidecar, or an operator's default one, is only the model's guess."""
    injected = {each.path for each in pod.shape.origins}
    owners, owner = [], pod.owner if pod.shape.is_outline else None
    while owner and (obj := store.get(owner)) and obj not in owners:
        owners.append(obj)
        owner = controller_of(obj)
    for path, container in podspec.containers(pod.shape.spec):
        if ("spec", *path) not in injected and (not owners or repr(container.get("image")) in repr(owners[-1])):
            yield container


def pulled_image(container: Obj) -> ImageReference | None:
    return None if container.get("imagePullPolicy") == "Never" else valid_image(str(container.get("image") or ""))


def doubts(store: Store, pod: Pod) -> Iterator[Doubt]:
    for answer in ask(store, [pod]).values():
        if isinstance(answer, Unanswered):
            yield Doubt("image-unchecked", f"its image could not be checked: {answer.why}")


def name_failures(image: str, path: FieldPath) -> Iterator[Blocker]:
    try:
        parse_image(image)
    except InvalidReference as error:
        name = quote(image)
        message = f"Failed to apply default image tag {name}: couldn't parse image name {name}: {error}"
        yield Blocker("InvalidImageName", BadImage("image-invalid", message, path, image=image))


def pull_failures(container: Container, answer: Answer | None, platform: str) -> Iterator[Blocker]:
    """`platform` is the node's, or empty if that is not known."""
    image, path = container.image, (*container.path, "image")
    yield from name_failures(image, path)
    if answer is None:
        return
    full = str(parse_image(image))
    failed = f"failed to pull and unpack image {quote(full)}"
    if isinstance(answer, NoSuchImage):
        message = f"{failed}: failed to resolve reference {quote(full)}: {full}: not found"
        yield Blocker("ErrImagePull", BadImage("image-missing", message, path, image=image, answer=answer))
    elif isinstance(answer, Image) and platform and not runs_on(answer, platform):
        word, message = "ErrImagePull", f"{failed}: no match for platform in manifest: not found"
        if not answer.is_index:
            word, message = "CrashLoopBackOff", "exec ...: exec format error"
        yield Blocker(word, BadImage("image-platform", message, path, image=image, answer=answer, platform=platform))


def runs_on(image: Image, platform: str) -> bool:
    """A 64-bit node also takes the 32-bit images of its family."""
    older = platform.replace("/amd64", "/386").replace("/arm64", "/arm")
    return not image.platforms or platform in image.platforms or older in image.platforms


def config_failures(container: Container, image: Image) -> Iterator[Blocker]:
    if container.security("runAsNonRoot") and container.security("runAsUser") is None:
        user = image.user.partition(":")[0]
        number = parse_int(user or "0")
        if not number:
            said = f"has non-numeric user ({user}), cannot verify user is non-root"
            said = f"container has runAsNonRoot and image {said if number is None else 'will run as root'}"
            path = container.security_path("runAsNonRoot")
            yield Blocker(CONFIG_ERROR, ImageUserRefused("image-user", said, path, container=container.name, user=user))
    if not (image.has_command or container.words):
        message = "failed to generate spec: no command specified"
        reason = BadImage("image-without-command", message, (*container.path, "image"), image=container.image)
        yield Blocker("CreateContainerError", reason)
