"""Cases recorded from real Kubernetes: a folder of steps, `case.json` and `expected.json`. See docs/fidelity.md."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import podpath
from podpath.render.json import render
from podpath.render.options import Options

ROOT = Path(__file__).parent
VERDICT_KEYS = {
    "refused": ("step", "kind", "name"),
    "createErrors": ("namespace", "workload"),
    "queue": ("namespace", "workload", "admitted", "flavors", "evicted"),
    "pods": ("namespace", "workload", "fate", "reason"),
    "preempted": ("namespace", "workload"),
}
KUBECTL_PREFIX = re.compile(r'^error: .*?"STDIN": ')
SERVER_INTERNALS = re.compile(r'\n@@ |(?<=compilation failed)|(?<=Invalid value: )(?=\{"labels".*"Spec":|\{"Rule")')
REVISION_HASH = re.compile(r'(?<=-)[bcdf4-9]{8,10}(?=": must be no more than 63)')


@dataclass(frozen=True)
class Case:
    folder: Path

    def __str__(self):
        return f"{self.folder.parent.name}/{self.folder.name}"

    @property
    def steps(self):
        return sorted(self.folder.glob("*.yaml"))

    @cached_property
    def about(self):
        return json.loads((self.folder / "case.json").read_text())

    @cached_property
    def expected(self):
        return json.loads((self.folder / "expected.json").read_text())

    @cached_property
    def report(self):
        version = re.search(r"Kubernetes v(1\.\d+)", self.expected.get("recordedWith", ""))
        return podpath.check(*self.steps, complete=True, kube_version=version and version[1])

    @property
    def fails(self):
        """Something is refused or does not start, other than a gated pod or a placeholder."""
        blocked = (p for p in self.expected["pods"] if p["fate"] not in ("Running", "Gated"))
        real = [pod for pod in blocked if "placeholder" not in pod["workload"]]
        return bool(real or self.expected["refused"] or self.expected["createErrors"])

    def rows(self, section):
        """The recorded and the simulated rows, sorted. A message that matches a recorded one is given as that one."""
        keys = VERDICT_KEYS[section] + (("node",) if section == "pods" and self.about.get("placement") else ())
        recorded, simulated = (
            [(json.dumps([row.get(key) for key in keys]), row.get("message") or "") for row in source.get(section, [])]
            for source in (self.expected, json.loads(render(self.report, Options())))
        )
        unmatched = list(recorded)
        for index, (verdict, message) in enumerate(simulated):
            if match := next((row for row in unmatched if row[0] == verdict and same_words(row[1], message)), None):
                unmatched.remove(match)
                simulated[index] = match
        return sorted(recorded), sorted(simulated)


def same_words(recorded, actual):
    """Generated names are free, as are kubectl's name for its input and a message's tail of server internals."""
    text, prefixed = KUBECTL_PREFIX.subn("", REVISION_HASH.sub("<uid>", recorded))
    start, *tail = SERVER_INTERNALS.split(text, maxsplit=1)
    pattern = re.sub("<pod>|<uid>", "[a-z0-9.-]+", re.escape(start))
    return re.fullmatch(".*" * prefixed + pattern + ".*" * len(tail), actual, re.DOTALL) is not None


CASES = [Case(path.parent) for path in sorted(ROOT.glob("*/*/expected.json"))]


def case(name):
    return next(each for each in CASES if name in (str(each), each.folder.name))
