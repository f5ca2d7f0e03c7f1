"""Measures podpath against its speed targets, as whole processes from a cold start, and prints a Markdown table.

    uv run python -m benchmarks.targets [--baseline COMMAND] [--manifests FILE] [--real] [--only GROUP]... [--shrink N]

It takes about fifteen minutes, 2 GB of disk and 6 GiB of memory. The exit code is 1 if a target is missed.
"""

import argparse
import shlex
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import mutation, varied
from benchmarks.scale import Cost, Work, measure_command, real_control_plane, write

_PODPATH = (str(Path(sys.executable).with_name("podpath")),)
_JSON_LOAD = (sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))")
_MOST_GROWTH = 12
_MOST_AGAINST_BASELINE = 1.1
_REAL_SPEED_UP = 150
_MOST_ROUNDS, _ENOUGH_SECONDS = 21, 20


class Baseline(NamedTuple):
    seconds: float
    ratio: float
    """Our time over its time: the median of pairs of runs, since a shared machine's speed drifts."""


class Row(NamedTuple):
    work: str
    cost: Cost
    result: str = ""
    target: str = ""
    holds: bool = True
    baseline: Baseline | None = None

    @property
    def is_slower(self) -> bool:
        return bool(self.baseline and self.baseline.ratio > _MOST_AGAINST_BASELINE)

    def __str__(self) -> str:
        cost, before = self.cost, ""
        if self.baseline:
            before = f"{self.baseline.ratio:.2f} times {self.baseline.seconds:.2f} s" + " **slower**" * self.is_slower
        figures = f"{cost.seconds:.2f} s", f"{cost.cpu_seconds:.2f} s", f"{cost.mebibytes:,.0f} MiB"
        cells = self.work, *figures, self.result, self.target + " **missed**" * (not self.holds), before
        return f"| {' | '.join(cells)} |"


class Targets:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self._args, self._folder = args, folder
        self._dumps: dict[int, tuple[str, str]] = {}

    def start(self) -> Iterator[Row]:
        files = [self._args.manifests] if self._args.manifests else [self._varied(20)[1]]
        cost, before = self._both("check", *files)
        yield Row(f"`check` on `{Path(files[0]).name}`", cost, "", "0.4 s", cost.seconds <= 0.4, before)

    def cluster(self) -> Iterator[Row]:
        nodes = self._size(500)
        dump, app = self._varied(nodes)
        load = measure_command(*_JSON_LOAD, dump, repeats=2)
        yield Row(f"`json.load` of `varied`, {nodes:,} nodes, {Path(dump).stat().st_size / 1e6:,.0f} MB", load)
        check, before = self._both("check", "--cluster", dump, app)
        times = check.seconds / load.seconds
        yield Row("`check --cluster` on it", check, f"{times:.2f} times `json.load`", "1 time", times <= 1, before)
        why, before = self._both("why", "-A", "--cluster", dump)
        times = why.seconds / load.seconds
        holds = times <= 2 and why.mebibytes <= 1024
        yield Row("`why -A` on it", why, f"{times:.2f} times `json.load`", "2 times; 1 GiB", holds, before)
        large = measure_command(*_PODPATH, "why", "-A", "--cluster", self._varied(nodes * 10)[0])
        row = _growth(f"`why -A`, {nodes * 10:,} nodes", why, large)
        yield row._replace(target=f"{row.target}; 6 GiB", holds=row.holds and large.mebibytes <= 6 * 1024)

    def what_if(self) -> Iterator[Row]:
        nodes = self._size(500) // 10
        for question in ("upgrade", "lose --each node"):
            command = "what-if", *question.split(), "--cluster"
            small, before = self._both(*command, self._varied(nodes)[0])
            yield Row(f"`what-if {question}`, {nodes:,} nodes", small, baseline=before)
            large = measure_command(*_PODPATH, *command, self._varied(nodes * 10)[0])
            yield _growth(f"the same, {nodes * 10:,} nodes", small, large)

    def replicas(self) -> Iterator[Row]:
        nodes = self._size(1000)
        for shape in ("plain", "spread"):
            work = Work(shape, nodes, nodes * 10)
            cost, before = self._both(*self._check(work))
            row = Row(f"`check`, `{shape}`, {nodes:,} nodes", cost, baseline=before)
            if self._args.real:
                real = real_control_plane(work.files(), work.pods)
                result = f"{real / cost.seconds:.0f} times as fast as a real control plane ({real:.0f} s)"
                holds = real / cost.seconds >= _REAL_SPEED_UP
                row = row._replace(result=result, target=f"{_REAL_SPEED_UP} times", holds=holds)
            yield row

    def growth(self) -> Iterator[Row]:
        nodes = self._size(1000) // 10
        for shape in ("preemption", "stateful", "rolling", "volumes"):
            small, before = self._both(*self._check(Work(shape, nodes, nodes * 10)))
            yield Row(f"`check`, `{shape}`, {nodes:,} nodes", small, baseline=before)
            large = measure_command(*_PODPATH, *self._check(Work(shape, nodes * 10, nodes * 100)))
            yield _growth(f"the same, {nodes * 10:,} nodes", small, large)

    def others(self) -> Iterator[Row]:
        nodes = self._size(1000) // 10
        for shape in ("distinct", "failing", "daemons"):
            cost, before = self._both(*self._check(Work(shape, nodes, nodes * 10)))
            yield Row(f"`check`, `{shape}`, {nodes:,} nodes", cost, baseline=before)

    def policy_tests(self) -> Iterator[Row]:
        command = "test", *map(str, (mutation.CHART / "tests", *mutation.SETUP)), "-o", "json"
        for work, options in (("`test` on the queue-lock chart", ()), ("the same, with `--mutate`", ("--mutate",))):
            cost, before = self._both(*command, *options)
            yield Row(work, cost, baseline=before)

    def _size(self, nodes: int) -> int:
        return max(nodes // self._args.shrink, 200)

    def _varied(self, nodes: int) -> tuple[str, str]:
        if nodes not in self._dumps:
            self._dumps[nodes] = varied.write(nodes, self._folder / f"varied-{nodes}")
        return self._dumps[nodes]

    def _check(self, work: Work) -> tuple[str, ...]:
        return "check", "--complete", "-o", "json", *write(work.files(), self._folder)

    def _both(self, *arguments: str) -> tuple[Cost, Baseline | None]:
        """The two take turns, and each one's best time counts."""
        commands = [_PODPATH, *map(shlex.split, filter(None, [self._args.baseline]))]
        rounds: list[list[Cost]] = []
        while len(rounds) < _MOST_ROUNDS and sum(each[0].seconds for each in rounds) < _ENOUGH_SECONDS:
            rounds.append([measure_command(*each, *arguments, repeats=1) for each in commands])
        best = min(each[0] for each in rounds)
        if not self._args.baseline:
            return best, None
        ratio = statistics.median(ours.seconds / theirs.seconds for ours, theirs in rounds)
        return best, Baseline(min(theirs.seconds for _, theirs in rounds), ratio)


def _growth(work: str, small: Cost, large: Cost) -> Row:
    times = large.seconds / small.seconds
    return Row(work, large, f"{times:.1f} times as long", f"{_MOST_GROWTH} times", times <= _MOST_GROWTH)


def main() -> int:
    groups = ("start", "cluster", "what_if", "growth", "others", "policy_tests", "replicas")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--baseline", metavar="COMMAND", help="another podpath, to time beside this one")
    parser.add_argument("--manifests", metavar="FILE", help="for start-up, such as a rendered chart")
    parser.add_argument("--real", action="store_true", help="also time a real control plane; adds ten minutes")
    parser.add_argument("--only", action="append", choices=groups, metavar="GROUP", help=", ".join(groups))
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="divide the sizes by this")
    args, failed = parser.parse_args(), False
    print("| work | time | CPU | memory | result | target | baseline |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        targets = Targets(args, Path(folder))
        for row in (row for group in args.only or groups for row in getattr(targets, group)()):
            print(row, flush=True)
            failed |= row.is_slower or not row.holds
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
