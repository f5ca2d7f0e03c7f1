"""The results for a terminal: what went wrong or is weak, and then the totals."""

from collections import Counter
from typing import Literal, get_args

from podpath.policytest.output.wording import problem_heading, score_line, survivor_lines
from podpath.policytest.results import Fate, MutantResult, Mutation, Outcome, Results, TestResult, Weakness
from podpath.render.options import Options
from podpath.render.page import Page, Span
from podpath.words import plural

_MARKS = {
    "passed": Span("ok", "ok"),
    "failed": Span("FAILED", "error"),
    "unsupported": Span("UNSUPPORTED", "error"),
    "skipped": Span("skipped", "warning"),
}
_FATE_STYLES = {"caught": "ok", "survived": "warning", "equivalent": "dim", "invalid": "dim"}
_PLACES: dict[Literal["engine", "lab"], str] = {"engine": "on the engine", "lab": "in a lab"}
_LOG_LINES = 40


def render(results: Results, options: Options) -> str:
    page = Page(options)
    for test in results.tests:
        if options.verbose or test.outcome != "passed":
            _test(page, test)
    for weakness in results.weaknesses:
        _weakness(page, weakness)
    for mutant in results.mutation.mutants if results.mutation else ():
        if options.verbose or mutant.fate != "caught":
            _mutant(page, mutant)
    page.gap()
    for notice in results.notices:
        page.paragraph([Span("note: ", "bold")], Span(notice), 6)
    _totals(page, results)
    if results.mutation:
        _score(page, results.mutation)
    return str(page)


def _test(page: Page, test: TestResult) -> None:
    if test.problems:
        page.gap()
    ran = f"  {_PLACES[test.ran_on]}, {test.seconds:.2f} s" if test.ran_on else ""
    page.line(_MARKS[test.outcome], Span(f" {test.name}", "bold"), Span(ran, "dim"))
    for problem in test.problems:
        page.line(Span("  --> ", "frame"), Span(problem_heading(problem)))
        page.paragraph([Span(" " * 6)], Span(problem.message), 6)
    lines, limit = [line for entry in test.log for line in entry.splitlines()], page.options.limit(_LOG_LINES)
    if limit and len(lines) > limit:
        lines = [f"({plural(len(lines) - limit, 'earlier line')}; -v shows them)", *lines[-limit:]]
    for line in lines:
        page.line(Span("  | ", "frame"), Span(line.expandtabs(4), "dim"))
    if test.problems:
        page.gap()


def _weakness(page: Page, weakness: Weakness) -> None:
    severity = "error" if page.options.strict else "warning"
    page.gap()
    page.paragraph([Span(f"{severity}[{weakness.code}]", severity), Span(": ")], Span(weakness.summary, "bold"), 2)
    page.line(Span("  --> ", "frame"), Span(f"{weakness.file}:{weakness.line}"))
    page.paragraph([Span("  fix: ", "ok")], Span(weakness.fix), 7)


def _mutant(page: Page, mutant: MutantResult) -> None:
    page.gap()
    page.paragraph([Span(mutant.fate, _FATE_STYLES[mutant.fate]), Span(": ")], Span(mutant.change, "bold"), 2)
    page.line(Span("  --> ", "frame"), Span(f"{mutant.file}:{mutant.line}"), Span(f"  policy {mutant.policy}", "dim"))
    by = "by " if mutant.fate == "caught" else ""
    for line in survivor_lines(mutant) if mutant.fate == "survived" else [by + mutant.detail]:
        page.paragraph([Span("  ")], Span(line), 4)


def _totals(page: Page, results: Results) -> None:
    outcomes, places = Counter(each.outcome for each in results.tests), Counter(each.ran_on for each in results.tests)
    counts = ", ".join(f"{outcomes[each]} {each}" for each in get_args(Outcome) if outcomes[each])
    where = ", ".join(f"{places[place]} {words}" for place, words in _PLACES.items() if places[place])
    style = "error" if outcomes["failed"] or outcomes["unsupported"] else "ok"
    weak = f"; {plural(len(results.weaknesses), 'warning')}" if results.weaknesses else ""
    spans = Span(f" ({where})" if where else "", "dim"), Span(weak, "warning")
    page.line(Span(f"{plural(len(results.tests), 'test')}: {counts}", style), *spans)


def _score(page: Page, mutation: Mutation) -> None:
    fates = mutation.fates
    counts = ", ".join(f"{fates[fate]} {fate}" for fate in get_args(Fate) if fates[fate])
    style = "error" if mutation.falls_short else "warning" if fates["survived"] else "ok"
    page.line(Span(f"{plural(len(mutation.mutants), 'mutant')}: {counts}; {score_line(mutation)}", style))
