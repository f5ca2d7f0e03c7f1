"""What registries say of images. The engine cannot ask them, so it is handed a function that does."""

from collections.abc import Callable, Collection, Mapping

import msgspec

from podpath.kube.image_reference import ImageReference


class Image(msgspec.Struct, frozen=True):
    platforms: tuple[str, ...]
    """Such as `linux/amd64`."""
    is_index: bool = False
    """A runtime picks its platform from an index. A single manifest it takes as it is."""
    user: str = ""
    has_command: bool = True
    """It has an entrypoint or a default command."""


class NoSuchImage(msgspec.Struct, frozen=True):
    tags: tuple[str, ...] | None = None
    """The repository's tags that come closest. None if the registry does not know the repository."""


class Unanswered(msgspec.Struct, frozen=True):
    why: str
    """A clause about the registry, such as `registry.example.org limits requests`."""


Answer = Image | NoSuchImage | Unanswered
AskRegistries = Callable[[Collection[ImageReference]], Mapping[ImageReference, Answer]]
"""It gives the same answer each time that it is asked about an image."""
