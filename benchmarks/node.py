"""Takes pods through `podpath node` and a test plugin on a real control plane, while killing both processes.

    uv run python -m benchmarks.node [--pods 200] [--kills 5] [--seed 1]

The plugin forgives nothing: a repeated create makes a second job. Kills are SIGKILL, and are timed by the plugin's
journal so that they land while requests are under way. Exits with 1 if a pod is lost, doubled, misreported or leaked.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from tests.node import plain_plugin
from tests.node.cluster import running_cluster
from tests.node.pods import NODE, eventually, pod

PATIENCE = 900


class Victim:
    """A process that is started again after each kill."""

    def __init__(self, *command):
        self.command = [sys.executable, *map(str, command)]
        self.kills = 0
        self.cpu_seconds = 0.0
        self._start()

    def kill_and_restart(self):
        self.close()
        self.kills += 1
        self._start()

    def close(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.process.kill()
        self.process.wait()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.cpu_seconds += after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def _start(self):
        self.process = subprocess.Popen(self.command, stderr=subprocess.DEVNULL)


def scripted_pod(chance):
    script = {"seconds": chance.uniform(0, 3), "lag": chance.uniform(0, 0.2), "exit": chance.choice([0, 0, 0, 3])}
    volumes = {"extra": {"configMap": {"name": "absent", "optional": True}}}
    return pod(volumes=volumes, annotations={key: str(value) for key, value in script.items()})


def tally(journal, action):
    return Counter(entry["uid"] for entry in plain_plugin.read_journal(journal) if entry["action"] == action)


def kill_along_the_way(victims, count, journal, action, pods, chance):
    order = chance.sample(victims * count, len(victims) * count)
    for victim, done in zip(order, sorted(chance.choices(range(1, pods), k=len(order))), strict=True):
        eventually(lambda done=done: len(tally(journal, action)) >= done, PATIENCE)
        victim.kill_and_restart()


def final_phases(cluster):
    """By uid, or None while any pod is unfinished."""
    time.sleep(0.5)  # a list of all pods is heavy enough to slow what it measures
    phases = {each["metadata"]["uid"]: each["status"]["phase"] for each in cluster.api.items("/api/v1/pods")}
    return phases if set(phases.values()) <= {"Succeeded", "Failed"} else None


def measure(cluster, folder, args):
    chance, socket, journal = random.Random(args.seed), folder / "plugin.sock", folder / "journal"
    pods = [cluster.api.create(scripted_pod(chance)) for _ in range(args.pods)]
    options = ("--name", NODE, "--plugin", f"unix://{socket}", "--kubeconfig", cluster.node_kubeconfig, "--port", 0)
    with (
        closing(Victim(plain_plugin.__file__, socket, journal)) as plugin,
        closing(Victim("-m", "podpath", "node", *options)) as node,
    ):
        started = time.monotonic()
        kill_along_the_way([node, plugin], args.kills, journal, "create", args.pods, chance)
        phases = eventually(lambda: final_phases(cluster), PATIENCE)
        finished = time.monotonic()
        for each in pods:
            cluster.delete(each)
        kill_along_the_way([node, plugin], args.kills, journal, "delete", args.pods, chance)
        eventually(lambda: not cluster.records(), PATIENCE)
        deleted = time.monotonic()

    creates, deletes = tally(journal, "create"), tally(journal, "delete")
    due = {each["metadata"]["uid"]: each["metadata"]["annotations"]["exit"] == "0" for each in pods}
    faults = {
        "lost": sum(uid not in creates for uid in due),
        "doubled": sum(count > 1 for count in creates.values()),
        "misreported": sum((phases[uid] == "Succeeded") != succeeds for uid, succeeds in due.items()),
        "leaked": sum(uid not in deletes for uid in creates),
    }
    print(f"{args.pods} pods; the node was killed {node.kills} times and the plugin {plugin.kills} times")
    print(", ".join(f"{count} {fault}" for fault, count in faults.items()))
    print(f"finished in {finished - started:.1f} s, deleted in {deleted - finished:.1f} s")
    print(f"the node used {node.cpu_seconds:.1f} s of CPU, start-ups included")
    return any(faults.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pods", type=int, default=200)
    parser.add_argument("--kills", type=int, default=5, help="of each process, while creating and again while deleting")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="podpath-") as folder, running_cluster(Path(folder)) as cluster:
        return int(measure(cluster, Path(folder), args))


if __name__ == "__main__":
    sys.exit(main())
