"""Runs the user's own helm."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import cache
from pathlib import Path, PurePosixPath
from threading import Thread

from podpath.errors import CancelledError, InputError
from podpath.kube.objects import Obj
from podpath.sources import programs, workspace
from podpath.sources.helm.chart import Chart
from podpath.sources.text.spelling import as_file

Runner = Callable[[Chart, list[str], list[Obj]], bytes]
"""From a chart, helm's arguments up to the release's name, and layers of values, to what helm prints."""


def run_helm(chart: Chart, arguments: list[str], layers: list[Obj]) -> bytes:
    helm = _find(chart.path)
    texts = [as_file(each) for each in layers]
    altered = dict(chart.packed or {}) if chart.altered else {}

    def render(path: Path) -> bytes:
        with tempfile.TemporaryDirectory(prefix="podpath-") as folder:
            # Copies, since a values file may be a pipe that can be read only once.
            copies = [Path(folder, f"values-{number}.json") for number in range(len(texts))]
            for file, text in zip(copies, texts, strict=True):
                file.write_bytes(text)
            if altered:
                _write(path := Path(folder, "chart"), altered, chart.path)
            options = (f"--values={file}" for file in copies)
            return programs.output_of([helm, arguments[0], *options, *arguments[1:], str(path)], chart.path)

    path = workspace.real(chart.path)
    files = [] if altered else workspace.files_in(path) if chart.packed is None else [path]
    return workspace.rendered(path, files, (helm, *arguments, *texts, *altered.items()), render)


def major_version(chart: str) -> int:
    return _major_version(_find(chart))


@contextmanager
def asking_version(chart: str) -> Iterator[None]:
    """Has `major_version` worked out beside the block, since helm takes as long to start as to render a small chart."""

    def ask() -> None:
        with suppress(InputError, CancelledError):  # The caller meets these when it asks again.
            major_version(chart)

    thread = Thread(target=copy_context().run, args=(ask,))
    thread.start()
    try:
        yield
    finally:
        thread.join()


@cache
def _major_version(helm: str) -> int:
    found = re.search(rb"v([0-9]+)\.", programs.output_of([helm, "version", "--short"]))
    return int(found[1]) if found else 4


def _find(chart: str) -> str:
    helm = programs.find("helm")
    if helm is None:
        raise programs.missing("helm", "a chart", chart)
    return helm


def _write(folder: Path, files: dict[str, bytes], chart: str) -> None:
    for name, data in files.items():
        if not name or name.startswith("/") or ".." in PurePosixPath(name).parts:
            raise InputError(f"the chart holds a file whose name leads out of it: {name}", chart)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
