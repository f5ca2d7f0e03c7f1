"""CPU time of `podpath what-if lose --each node` on 200 nodes and 5,000 pods: python -m benchmarks.what_if

The whole command runs on a dump, with a terminal for standard error so that it shows its progress. In the tight
cluster some losses strand pods, so findings are made and fixes are tried too.
"""

import json
import os
import pty
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.builders import HOST, ZONE, affinity, daemon_set, deployment, node
from tests.sources.clusters import HASH, owner, pod, write

NODES, DAEMON_SETS, DEPLOYMENTS, REPLICAS = 200, 2, 460, 10
TARGET = 20


def placement_rules(name, number):
    selector = {"matchLabels": {"app": name}}
    spread = {"maxSkew": 2, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}
    return (
        {"affinity": affinity("podAntiAffinity", {"app": name}, HOST)},
        {"topologySpreadConstraints": [spread]},
        {},
        {},
    )[number % 4]


def cluster(tight):
    names = [f"node-{number}" for number in range(NODES)]
    yield from (node(name, "16", "64Gi", labels={ZONE: f"zone-{n % 3}"}) for n, name in enumerate(names))
    for name in (f"agent-{number}" for number in range(DAEMON_SETS)):
        agent = daemon_set(name, cpu="100m")
        yield agent
        metadata = {
            "labels": {"app": name, "controller-revision-hash": HASH},
            "ownerReferences": owner("DaemonSet", name),
        }
        yield from (pod(f"{name}-{on}", on, agent["spec"]["template"]["spec"], **metadata) for on in names)
    dice = random.Random(1)
    for number in range(DEPLOYMENTS):
        name = f"app-{number}"
        large = tight and number < NODES // REPLICAS
        cpu = "7" if large else dice.choice(("100m", "250m", "350m"))
        workload = deployment(name, REPLICAS, cpu=cpu, memory="512Mi", **placement_rules(name, number))
        yield workload | {"status": {"updatedReplicas": REPLICAS}}
        metadata = {
            "labels": {"app": name, "pod-template-hash": HASH},
            "ownerReferences": owner("ReplicaSet", f"{name}-{HASH}"),
        }
        for index in range(REPLICAS):
            on = names[(number * REPLICAS + index) % NODES]
            yield pod(f"{name}-{HASH}-{index}", on, workload["spec"]["template"]["spec"], **metadata)


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(label, folder, tight):
    dump, output = write(folder / "dump.json", *cluster(tight)), folder / "report.json"
    command = [sys.executable, "-m", "podpath", "what-if", "lose", "--each", "node", "--cluster", dump, "-o", "json"]
    reader, terminal = pty.openpty()
    start, used, shown = time.monotonic(), cpu_of_children(), b""
    with (
        output.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=terminal, env=os.environ | {"TERM": "xterm"}),
    ):
        os.close(terminal)
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    wall, cpu = time.monotonic() - start, cpu_of_children() - used
    report = json.loads(output.read_text())
    losses, updates = report["answers"]["losses"], shown.count(b"Losing each node")
    print(f"{label}: {len(losses['rows'])} nodes, {len(report['pods']):,} pods, {len(report['findings'])} findings")
    print(f"  {losses['title']}")
    print(f"  {cpu:.1f} s of CPU, {wall:.1f} s of wall time, {updates} updates of progress (target: {TARGET} s)")
    return cpu < TARGET and updates > 0


def main():
    with tempfile.TemporaryDirectory() as folder:
        met = [measure(label, Path(folder), label == "tight") for label in ("roomy", "tight")]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
