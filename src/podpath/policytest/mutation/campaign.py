"""Puts each mutant in its policy's place, and runs the tests that reach it until one fails."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from podpath.engine.apiserver import api
from podpath.engine.loop.cluster import Cluster
from podpath.engine.state.reason import Refusal
from podpath.engine.state.scenario import Progress
from podpath.errors import InputError
from podpath.kube.objects import dig, with_value
from podpath.policytest.bench import Bench
from podpath.policytest.failures import Refused
from podpath.policytest.mutation.mutants import Mutant, mutants_of
from podpath.policytest.mutation.policies import Original, originals
from podpath.policytest.results import Fate, MutantResult, TestResult, Witness
from podpath.policytest.running.runner import run_case
from podpath.policytest.running.state import Run, Swap, Trace
from podpath.policytest.suite.model import Case, Suite

if TYPE_CHECKING:
    from podpath.policytest.mutation.witness import Search

_LEAST_PATIENCE = 3.0
"""A lab waits for a failing assertion this long, plus twice as long as the whole test took when it passed."""
_OFTEN_EQUIVALENT = frozenset({"failurePolicy", "matchConstraints"})
"""A proof is sought for mutants of these fields before the tests are run, and for others only if they survive."""


class Baseline(NamedTuple):
    """A test's run against the policies as they are."""

    result: TestResult
    trace: Trace


class _Verdict(NamedTuple):
    fate: Fate
    detail: str = ""
    witness: Witness | None = None


def mutate(bench: Bench, suite: Suite, baselines: Mapping[Case, Baseline], progress: Progress) -> list[MutantResult]:
    _require_repeatable(bench, suite, baselines, progress)
    found = list(originals(bench.cluster, {case: each.trace for case, each in baselines.items()}))
    campaigns = [_Campaign(bench, suite, baselines, each) for each in found]
    work = [(campaign, mutant) for campaign in campaigns for mutant in mutants_of(campaign.original.subject)]
    results = []
    for done, (campaign, mutant) in enumerate(work):
        progress("Mutating", done, len(work))
        fate, detail, witness = campaign.judge(mutant)
        place = mutant.position.file, mutant.position.line
        results.append(MutantResult(campaign.original.policy.name, mutant.change, *place, fate, detail, witness))
    return results


def _require_repeatable(bench: Bench, suite: Suite, cases: Iterable[Case], progress: Progress) -> None:
    """Tests share the lab. One that trips over what it left there would seem to catch every mutant."""
    in_lab = list(filter(bench.needs_lab, cases))
    for done, case in enumerate(in_lab):
        progress("Checking that the tests can be repeated", done, len(in_lab))
        for problem in run_case(case, suite, Run(bench.lab, bench.files)).problems:
            cause = f"{case.name} fails when it is run again in the same lab, so it cannot judge mutants"
            raise InputError(f"{cause}; does it clean up after itself?\n{problem.message}", problem.file, problem.line)


class _Campaign:
    """Judges the mutants of one policy or binding."""

    def __init__(self, bench: Bench, suite: Suite, baselines: Mapping[Case, Baseline], original: Original) -> None:
        self.original = original
        self._bench, self._suite, self._baselines = bench, suite, baselines
        self._cases = list(original.cases)

    def judge(self, mutant: Mutant) -> _Verdict:
        swap = Swap(self.original.subject, mutant.path, mutant.value, self.original.installed)
        equivalent, policy = mutant.equivalent, self.original.world.store.get(self.original.policy)
        if "paramRef" in mutant.path and policy and "paramKind" not in policy["spec"]:
            equivalent = "the policy takes no parameters"
        try:
            world = _swapped(self.original.world, swap)
            proof_first = not _OFTEN_EQUIVALENT.isdisjoint(mutant.path)
            if reason := equivalent or (proof_first and self._why_equivalent(world)):
                return _Verdict("equivalent", reason)
            verdict = self._test(swap)
            if verdict.fate == "caught":
                return verdict
            if not proof_first and (reason := self._why_equivalent(world)):
                return _Verdict("equivalent", reason)
            return verdict._replace(witness=self._search.against(world.store) if self._search else None)
        except (Refusal, Refused) as refusal:
            return _Verdict("invalid", str(refusal).partition("\n")[0])

    def _test(self, swap: Swap) -> _Verdict:
        detail = "" if self._cases else "no test reaches this policy"
        with self._in_force(swap) as cluster:
            for case in sorted(self._cases, key=self._bench.needs_lab):
                patience = _LEAST_PATIENCE + 2 * self._baselines[case].result.seconds
                run = Run(self._bench.target_for(case, cluster), self._bench.files, swap, patience)
                result = run_case(case, self._suite, run)
                if result.outcome == "failed":
                    # The next mutant is a neighbour of this one, so the same test is the likeliest to catch it.
                    self._cases.insert(0, self._cases.pop(self._cases.index(case)))
                    return _Verdict("caught", case.name)
                if result.outcome == "unsupported":
                    detail = f"{case.name} has no verdict on it: {result.problems[0].message}"
        return _Verdict("survived", detail)

    @contextmanager
    def _in_force(self, swap: Swap) -> Iterator[Cluster]:
        bench = self._bench
        in_lab = swap.installed and any(map(bench.needs_lab, self._cases))
        if in_lab:
            bench.lab.update(swap.applied_to(swap.original.obj))
        yield _swapped(bench.cluster, swap) if swap.installed else bench.cluster
        if in_lab:
            bench.lab.update(swap.original.obj)

    def _why_equivalent(self, mutated: Cluster) -> str:
        spec = dig(mutated.store.get(self.original.policy), "spec")
        return self._search.prover.why_equivalent(spec) if self._search else ""

    @cached_property
    def _search(self) -> "Search | None":
        from podpath.policytest.mutation.witness import Search

        store, policy = self.original.world.store, self.original.policy
        samples = [each.obj for case in self.original.cases for each in self._baselines[case].trace.attempted]
        return Search(store, policy, samples) if store.get(policy) else None


def _swapped(cluster: Cluster, swap: Swap) -> Cluster:
    """Raises `Refusal` for a mutant that the API server would not take, as when it does not compile."""
    fork = cluster.fork()
    mutant = with_value(swap.applied_to(swap.original.obj), ("metadata", "namespace"), None)
    api.update(fork.store, mutant, fork.store.settings.user)
    return fork
