"""A release as a deploy: what it has installed before, and what takes its place when its values change."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from podpath.engine.state.ownership import RELEASE_NAME, RELEASE_NAMESPACE
from podpath.engine.state.scenario import Deploy, Scenario, Step
from podpath.kube.document import Document
from podpath.kube.objects import Key, dig
from podpath.sources import order
from podpath.sources.helm.release import Release, Rendered, release_of
from podpath.sources.hooks import annotation


def release_name_in(document: Document, namespace: str) -> str:
    """The release that installed this object. A ReplicaSet only copies its Deployment's annotations."""
    metadata = document.obj.get("metadata")
    if annotation(document, RELEASE_NAMESPACE) != namespace or dig(metadata, "ownerReferences"):
        return ""
    return annotation(document, RELEASE_NAME)


def installed_by(name: str, namespace: str, existing: Iterable[Document], earlier: Sequence[Step]) -> list[Document]:
    """The objects that a release has before it is upgraded."""
    found: dict[Key, Document] = {}
    for step in (Step("existing", tuple(existing)), *earlier):
        for document in step.documents:
            if release_name_in(document, namespace) == name:
                found[order.identity(document, namespace)] = document
                if step.delete:
                    del found[order.identity(document, namespace)]
    return list(found.values())


def deploy_of(release: Release, installed: Sequence[Document] = (), **options: Any) -> Deploy:
    """`options` are more fields of the `Deploy`."""
    crds = (each for each in release.documents if isinstance(each.locator, Rendered) and each.locator.template.is_crd)
    deploy = Deploy("helm", release.name, release.namespace, release.documents, "helm4", release.upgrade)
    label = Path(release.chart.path).resolve().name
    return structs.replace(deploy, **{"installed": tuple(installed), "crds": tuple(crds), "label": label, **options})


def with_release(scenario: Scenario, old: Release, new: Release) -> Scenario:
    """The scenario with one release's objects replaced by another's, such as `old.with_values(...)`."""
    steps = scenario.steps
    applied = (step for step in steps if not step.delete and any(release_of(each) is old for each in step.documents))
    deploy = next(step.deploy for step in applied if step.deploy)
    others = [each for each in order.applied_by(steps, deploy) if release_of(each) is not old]
    return replace(scenario, steps=order.reordered(steps, deploy, [*others, *new.documents]))
