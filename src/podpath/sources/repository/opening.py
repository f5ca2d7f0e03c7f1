"""Decides whether a PATH is a repository with targets, or a folder of manifests. Most are, so this imports little."""

from pathlib import Path
from typing import TYPE_CHECKING

from podpath.errors import InputError
from podpath.sources import workspace
from podpath.sources.cluster.state import Progress, no_progress
from podpath.sources.inputs import Inputs
from podpath.sources.text.decoding import os_error

if TYPE_CHECKING:
    from podpath.sources.repository.repository import Repository
    from podpath.sources.repository.scan import Scan


def repository_in(inputs: Inputs, progress: Progress = no_progress, *, always: bool = False) -> "Repository | None":
    """The one PATH that is a repository. With --target or --base, or `always`, a single folder is one in any case."""
    folders = [each for each in inputs.paths if each != "-" and workspace.is_dir(Path(each))]
    try:
        scans = list(map(_scan, dict.fromkeys(folders)))
        asked = always or inputs.targets or inputs.base is not None
        found = [each for each in scans if each.has_targets] or (scans[-1:] if asked else [])
    except OSError as error:
        raise os_error(error, str(error.filename or "")) from None
    if asked and not found:
        raise InputError("targets are looked for in a folder, and no PATH is one")
    if len(found) != 1:
        if asked:
            raise InputError("give one repository at a time; to check an upgrade from another revision, use --base")
        return None
    from podpath.sources.repository.repository import Repository

    return Repository(found[0], inputs, progress)


def _scan(folder: str) -> "Scan":
    from podpath.sources.repository.scan import Scan
    from podpath.sources.repository.tree import Tree

    return Scan.of(Tree.at(folder))
