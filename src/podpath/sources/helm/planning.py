"""Decides what Helm would be asked to do with a chart: under which name, and whether to install or upgrade."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace

from podpath.engine.state.scenario import Knowledge, Method, Step
from podpath.kube.document import Document
from podpath.kube.objects import dig
from podpath.kube.version import DEFAULT_VERSION, KubeVersion
from podpath.sources import order
from podpath.sources.cluster.state import State
from podpath.sources.helm import capabilities, history, steps, values
from podpath.sources.helm.chart import open_chart
from podpath.sources.helm.lookup import Lookup, calls_lookup, redirected_values
from podpath.sources.helm.program import asking_version, major_version
from podpath.sources.helm.release import Release
from podpath.sources.inputs import Inputs, minor_of
from podpath.sources.text.decoding import decode, name_of, read_bytes


def releases_of(charts: Sequence[str], inputs: Inputs, notices: list[str]) -> dict[str, Release]:
    layers = tuple(
        layer
        for path in inputs.values
        for layer in values.layers_in(
            decode(read_bytes(path), name_of(path)), "stdin" if path == "-" else "file", notices
        )
    )
    releases = {}
    for path in charts:
        chart = open_chart(path)
        name = inputs.release or chart.name.lower()
        version = inputs.kube_version or str(DEFAULT_VERSION)
        releases[path] = Release(chart, name, inputs.namespace or "default", version, layers, inputs.set_values)
    return releases


def planned(
    release: Release, inputs: Inputs, state: State, version: KubeVersion, earlier: Sequence[Step], notices: list[str]
) -> list[Step]:
    installed = steps.installed_by(release.name, release.namespace, state.documents, earlier)
    last = history.last_release(release.name, release.namespace, state.documents, earlier)
    present = [(each, "") for each in state.documents] + _left_by(earlier, release.namespace)
    exact = state.server_version if minor_of(state.server_version or "") == version.minor else None
    release = replace(
        release,
        upgrade=bool(installed or last),
        revision=last.revision + 1 if last else 1 + bool(installed),
        api_versions=capabilities.of_crds(each for each, _ in present),
        kube_version=exact or f"{version}.0",
        lookup=Lookup(present, complete=inputs.complete) if present else None,
    )
    if inputs.reuse_values and release.upgrade:
        release = history.reusing_values(release, last, inputs.context)
    if not release.upgrade and (others := _other_releases(release, state.documents)):
        notices.append(
            f"{release.chart.path}: a new release, {release.name}, beside the same chart's {', '.join(others)}; "
            f"to check an upgrade, add --release {others[0]}"
        )
    with nullcontext() if inputs.helm_version else asking_version(release.chart.path):
        rendered = release.documents
    if release.lookup and not last and rendered:
        # With no record of the last manifest, an object that the chart looks for may be left from an uninstall.
        installed = [each for each in installed if each not in release.lookup.found]
    method: Method = "helm4" if (inputs.helm_version or major_version(release.chart.path)) > 3 else "helm3"
    deploy = steps.deploy_of(release, installed, method=method, wait=inputs.wait, take_ownership=inputs.take_ownership)
    notices += [*release.notices, *_assumed(release, bool(last), Knowledge(inputs.complete, frozenset(state.listed)))]
    return order.steps_of(deploy)


def _left_by(steps: Sequence[Step], namespace: str) -> list[tuple[Document, str]]:
    """What these steps applied and did not delete, each with the namespace that it gets if it names none."""
    left = {}
    for step in steps:
        for each in step.documents:
            left[key := order.identity(each, namespace)] = each, namespace
            if step.delete:
                del left[key]
    return list(left.values())


def _assumed(release: Release, has_record: bool, knowledge: Knowledge) -> Iterator[str]:
    path = release.chart.path
    if release.upgrade and not has_record and b".Revision" in release.chart.template_text:
        yield f"{path}: the cluster's state lacks Helm's Secrets for {release.name}, so this is taken for revision 2"
    if release.lookup:
        if unseen := [str(key) for key in release.lookup.missed if not knowledge.covers(key)]:
            yield f"{path}: lookup is taken to find nothing for {', '.join(unseen)}, which the input does not cover"
    elif not knowledge.complete and (calls_lookup(release.chart.template_text) or redirected_values(release.values)):
        yield f"{path}: the chart calls lookup, which finds nothing without --cluster or --context"


def _other_releases(release: Release, existing: Iterable[Document]) -> list[str]:
    label = re.compile(rf"{re.escape(release.chart.name)}-v?[0-9]")
    return sorted(
        {
            name
            for each in existing
            if (name := steps.release_name_in(each, release.namespace))
            and any(label.match(str(dig(each.obj, "metadata", "labels", key))) for key in ("helm.sh/chart", "chart"))
        }
    )
