"""Turns everything that the user named into the engine's input."""

from pathlib import Path
from typing import NamedTuple

from podpath.engine.scenario import Knowledge, Scenario, Settings, Step
from podpath.errors import InputError
from podpath.kube.document import Document
from podpath.kube.objects import dig
from podpath.kube.version import DEFAULT_VERSION, KNOWN_VERSIONS, KubeVersion
from podpath.sources import files, nodes
from podpath.sources.inputs import Inputs, minor_of, nearest_known
from podpath.sources.order import in_install_order
from podpath.sources.text import name_of, os_error

__all__ = ["Inputs", "Loaded", "load"]


class Loaded(NamedTuple):
    scenario: Scenario
    notices: tuple[str, ...] = ()


def load(inputs: Inputs) -> Loaded:
    inputs.validate()
    notices: list[str] = []
    settings = Settings(
        knowledge=Knowledge(inputs.complete),
        version=_version(inputs.kube_version),
        namespace=inputs.namespace or "default",
        user=inputs.acting_user(),
        operators=frozenset(inputs.operators),
        assume_webhooks_allow=inputs.assume_webhooks_allow,
    )
    try:
        steps = [step for path in inputs.paths for step in _plain_steps(path, notices)]
    except OSError as error:
        raise os_error(error, str(error.filename or "")) from None
    if inputs.paths and not any(step.documents for step in steps):
        raise InputError("\n  ".join(["there are no Kubernetes objects to check", *notices]))
    if inputs.nodes:
        steps.insert(0, Step(nodes.OPTION, nodes.node_documents(inputs.nodes)))
    return Loaded(Scenario(tuple(steps), (), settings), tuple(notices))


def _version(asked: str | None) -> KubeVersion:
    if asked is None:
        return DEFAULT_VERSION
    minor = minor_of(asked)
    if minor is None or nearest_known(minor).minor != minor:
        raise InputError(f"--kube-version {asked}: podpath knows {' and '.join(map(str, KNOWN_VERSIONS))}")
    return KubeVersion(minor)


def _plain_steps(path: str, notices: list[str]) -> list[Step]:
    if path == "-" or not Path(path).is_dir():
        return [Step(Path(name_of(path)).name, _read(path, notices), delete=_deletes(Path(path)))]
    found = files.manifests_under(Path(path), notices)
    if not found:
        notices.append(f"{path}: holds no YAML or JSON files")
    applied = [each for file in found if not _deletes(file) for each in _read(str(file), notices)]
    deletions = [Step(file.name, _read(str(file), notices), delete=True) for file in found if _deletes(file)]
    return [Step(Path(path).resolve().name, in_install_order(applied)), *deletions]


def _deletes(file: Path) -> bool:
    return file.stem.lower().endswith(".delete")


def _read(path: str, notices: list[str]) -> tuple[Document, ...]:
    read = files.read_file(path)
    notices += read.notices
    if not read.documents:
        notices.append(f"{name_of(path)}: holds no objects")
    if hooks := [each for each in read.documents if dig(each.obj, "metadata", "annotations", "helm.sh/hook")]:
        notices.append(
            f"{hooks[0].file}:{hooks[0].line}: Helm hooks ({len(hooks)} here) are applied as plain objects, "
            "as kubectl would; give podpath the chart itself to run them as hooks"
        )
    return read.documents
