"""Time to test and to mutate the queue-lock chart on the engine, as whole processes: python benchmarks/mutation.py"""

import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 5
CHART = Path(__file__).parents[1] / "charts" / "queue-lock"
SETUP = ["--setup", CHART / "tests" / "crds.yaml", "--setup", CHART]
COMMAND = [sys.executable, "-m", "podpath", "test", CHART / "tests", *SETUP, "-o", "json"]


def cpu_time():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(*options):
    walls, cpus = [], []
    for _ in range(RUNS):
        wall, cpu = time.perf_counter(), cpu_time()
        output = subprocess.run([*COMMAND, *options], stdout=subprocess.PIPE, check=True).stdout
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_time() - cpu)
    return json.loads(output), f"{statistics.median(walls):.1f} s, {statistics.median(cpus):.1f} s of CPU"


def main():
    results, took = measure()
    each = statistics.median(test["seconds"] for test in results["tests"])
    print(f"{len(results['tests'])} tests: {took}; {each * 1000:.0f} ms a test")
    results, took = measure("--min-score", "100")
    print(f"with {len(results['mutation']['mutants'])} mutants: {took}")


if __name__ == "__main__":
    main()
