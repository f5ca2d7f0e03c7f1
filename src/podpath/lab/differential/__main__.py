"""Plays seeded random scenarios in the engine and in a lab. Exits with 1 if any differs."""

import argparse
import json
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from podpath.engine.scenario import Scenario
from podpath.kube.version import DEFAULT_VERSION, KNOWN_VERSIONS
from podpath.lab.differential.follow import Mismatch, follow
from podpath.lab.differential.generate import generate
from podpath.lab.differential.tester import Verdict, judge, shrink
from podpath.lab.differential.trace import trace
from podpath.lab.lab import Lab
from podpath.sources.spelling import block

_SHRINK_BUDGET = 60


def main() -> int:
    versions = {str(version): version for version in KNOWN_VERSIONS}
    parser = argparse.ArgumentParser(prog="python -m podpath.lab.differential", description=__doc__)
    parser.add_argument("--first", type=int, default=0, metavar="SEED", help="the first seed (default: 0)")
    parser.add_argument("--count", type=int, default=20, help="how many seeds (default: 20)")
    parser.add_argument("--kube-version", choices=versions, default=str(DEFAULT_VERSION))
    parser.add_argument("--shrink-into", type=Path, metavar="DIR", help="write each difference here, as a small case")
    args = parser.parse_args()
    totals: Counter[str] = Counter()
    with Lab(versions[args.kube_version]) as lab:
        for seed in range(args.first, args.first + args.count):
            scenario, start = generate(seed, lab.version), time.monotonic()
            verdict = judge(lab, scenario)
            totals.update(_tally(verdict))
            print(f"seed {seed}: {_outcome(verdict)} ({time.monotonic() - start:.1f} s)", flush=True)
            if verdict.mismatch:
                print(f"after {scenario.steps[verdict.mismatch.step].name}:", *verdict.mismatch.details, sep="\n")
                if args.shrink_into:
                    _save(args.shrink_into / f"seed-{seed}", _shrunk(lab, scenario, verdict.mismatch))
        print(f"Kubernetes {lab.release}:", ", ".join(f"{count} {what}" for what, count in totals.items()))
    return int(totals["differ"] > 0)


def _outcome(verdict: Verdict) -> str:
    return "differ" if verdict.mismatch else "agree" if verdict.runs == 1 else "agree on a rerun"


def _tally(verdict: Verdict) -> dict[str, int]:
    traces, last = verdict.traces, verdict.traces[-1].report
    return {
        "scenarios": 1,
        **dict.fromkeys(("agree", "agree on a rerun", "differ"), 0),
        _outcome(verdict): 1,
        "steps": len(traces),
        "placements": sum(not move.preempts for each in traces for move in each.moves),
        "victims": len(last.preempted),
        "pending messages": sum(bool(pod.message) for each in traces if each.retried for pod in each.report.pods),
        "refusals": len(last.refused) + len(last.create_errors),
    }


def _shrunk(lab: Lab, scenario: Scenario, mismatch: Mismatch) -> Scenario:
    start = replace(scenario, steps=scenario.steps[: mismatch.step + 1])
    return shrink(start, lambda smaller: follow(smaller, trace(lab, smaller)), _SHRINK_BUDGET)


def _save(folder: Path, scenario: Scenario) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for step in scenario.steps:
        (folder / step.name).write_text("---\n".join("\n".join(block(each.obj)) + "\n" for each in step.documents))
    (folder / "case.json").write_text(json.dumps({"about": f"Shrunk from random {folder.name}."}, indent=1) + "\n")
    print(f"shrunk into {folder}")


if __name__ == "__main__":
    sys.exit(main())
