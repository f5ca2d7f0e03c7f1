"""Times podpath, as a whole process, on large clusters, beside a real control plane in the same run.

    uv run python -m benchmarks.scale [SHAPE[:NODES:PODS]]... [--no-real] [--manifests FILE]

With no SHAPE it measures everything in docs/performance.md, which takes about ten minutes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.clusters import SHAPES, Files
from podpath.lab.lab import Lab

_BESIDE_REAL = ("plain:1000:10000", "spread:1000:10000")
EVERYTHING = (
    *_BESIDE_REAL,
    *(f"{shape}:{nodes}:{nodes * 10}" for shape in ("distinct", "preemption", "failing") for nodes in (100, 1000)),
    *(f"plain:{nodes}:{nodes * 30}" for nodes in (500, 5000)),
    "dump:5000:150000",
)
_SHORT = 5
"""Runs of fewer seconds than this are made three times, and the best counts."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.cpu_seconds:7.2f} s CPU {self.mebibytes:6.0f} MiB"


def measure(*arguments: str) -> Cost:
    def once() -> Cost:
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"failed: {' '.join(arguments)}")
        return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    first = once()
    return min(first, once(), once()) if first.seconds < _SHORT else first


def write(files: Files, folder: Path) -> list[str]:
    for name, objects in files.items():
        with (folder / name).open("w") as out:
            out.write('{"apiVersion": "v1", "kind": "List", "items": [\n')
            out.writelines(",\n" * bool(number) + json.dumps(each) for number, each in enumerate(objects))
            out.write("\n]}\n")
    return [str(folder / name) for name in files]


def real_control_plane(files: Files, pods: int) -> float:
    """Seconds from boot to the last binding. No pod is started, which spares it that work."""
    start = time.perf_counter()
    with Lab(stand_ins=False) as lab:
        for each in (each for objects in files.values() for each in objects):
            lab.api.create(each)
        while _count(lab) < pods or lab.api.items("/api/v1/pods?limit=1&fieldSelector=spec.nodeName%3D"):
            time.sleep(0.5)
        return time.perf_counter() - start


def _count(lab: Lab) -> int:
    page = lab.api.request("GET", "/api/v1/pods?limit=1")
    return len(page["items"]) + page["metadata"].get("remainingItemCount", 0)


def run(work: str, *, real: bool) -> None:
    shape, nodes, pods = [*work.split(":"), "1000", "10000"][:3]
    with tempfile.TemporaryDirectory() as folder:
        paths = write(SHAPES[shape](int(nodes), int(pods)), Path(folder))
        if shape == "dump":
            print(f"{work:<24}{measure('-m', 'podpath', 'why', '-A', '--cluster', *paths)}")
            print(f"{'  json.load':<24}{measure('-c', 'import json, sys; json.load(open(sys.argv[1]))', *paths)}")
            return
        cost = measure("-m", "podpath", "check", "--complete", "-o", "json", *paths)
    print(f"{work:<24}{cost}", flush=True)
    if real and f"{shape}:{nodes}:{pods}" in _BESIDE_REAL:
        seconds = real_control_plane(SHAPES[shape](int(nodes), int(pods)), int(pods))
        print(f"{'  real control plane':<24}{seconds:7.2f} s, {seconds / cost.seconds:.0f} times as long", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", nargs="*", metavar="SHAPE[:NODES:PODS]", help=", ".join(SHAPES))
    parser.add_argument("--no-real", action="store_true", help="leave out the real control plane")
    parser.add_argument("--manifests", metavar="FILE", help="also time `check` on this file, such as a rendered chart")
    args = parser.parse_args()
    if args.manifests:
        print(f"{Path(args.manifests).name:<24}{measure('-m', 'podpath', 'check', args.manifests)}")
    for work in args.work or EVERYTHING:
        run(work, real=not args.no_real)


if __name__ == "__main__":
    main()
