"""CPU time and memory of `podpath why -A` on a dump, beside Python's json.load: python benchmarks/why.py DUMP.json"""

import os
import subprocess
import sys


def measure(label: str, *arguments: str) -> float:
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{label} failed")
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{label:<12}{seconds:6.1f} s{usage.ru_maxrss / 2**20:6.2f} GiB")
    return seconds


if __name__ == "__main__":
    [dump] = sys.argv[1:]
    baseline = measure("json.load", "-c", "import json, sys; json.load(open(sys.argv[1]))", dump)
    ours = measure("why -A", "-m", "podpath", "why", "-A", "--cluster", dump)
    print(f"why takes {ours / baseline:.2f} times as long")
