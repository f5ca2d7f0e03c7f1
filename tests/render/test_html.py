"""The page, in Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import require
from tests.render.formats import rendered
from tests.render.reports import everything, huge, tainted

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    program = require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. The test fails if the page logs an error or asks for anything but itself."""
    file, complaints, requests = tmp_path / "report.html", [], []

    def open_report(report, **settings):
        file.write_text(rendered("html", report))
        page = browser.new_page(**settings)
        page.on("console", complaints.append)
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        return page

    yield open_report
    for context in browser.contexts:
        context.close()
    assert not complaints
    assert set(requests) == {file.as_uri()}


def path_of(page, workload):
    steps = page.locator("#workloads tr", has_text=workload).locator(".step")
    return " ".join(steps.evaluate_all("cells => cells.map(cell => cell.classList[1])"))


def shown(page, section):
    return page.locator(f"#{section} .list > :not([hidden])")


def test_it_shows_each_path_the_grid_and_node_fill(show):
    page = show(everything())
    assert path_of(page, "Deployment/web") == "ok ok ok ok ok ok"
    assert path_of(page, "Job/migrate") == "ok ok ok error idle idle"
    assert path_of(page, "Job/train") == "ok ok warning idle idle idle"
    assert path_of(page, "Service/Web") == "error idle idle idle idle idle"
    assert [row.split("\t") for row in page.locator(".grid tr").all_inner_texts()] == [
        ["nodes", "memory", "taint"],
        ["small-1, small-2", "5Gi short", "passes"],
        ["gpu-1", "passes", "gpu=true:NoSchedule is not tolerated"],
    ]
    expect(shown(page, "nodes").first.locator("td")).to_have_text(["small-1", "3.9 of 4", "9Gi of 16Gi", "3 of 110"])


def test_markup_in_names_stays_text(show):
    suffix = '"><b id=planted>&lt;</title></script></pre><!-- é'
    page = show(tainted(everything(), suffix))
    assert page.locator("#planted").count() == 0
    assert page.locator("script").count() == 1
    expect(page.locator("#workloads")).to_contain_text(f"Deployment/web{suffix}")


def test_five_thousand_nodes_are_paged_and_filtered(show):
    page = show(huge())
    assert page.locator(".tiles i").count() == 5000
    expect(shown(page, "nodes")).to_have_count(25)
    page.locator("#nodes button").click()
    expect(page.locator("#nodes .pager")).to_contain_text("Showing 100 of 5,000")
    page.locator("#filter").fill("NODE-4999")
    expect(shown(page, "nodes")).to_have_count(1)
    expect(page.locator("#workloads .pager")).to_contain_text("Nothing matches")


def test_a_link_opens_a_finding_that_paging_hides(show):
    page = show(huge(nodes=20, workloads=5, failing=60))
    expect(page.locator("#finding-60")).to_be_hidden()
    page.locator("#filter").fill("big-59")
    shown(page, "workloads").locator("a").click()
    expect(page.locator("#finding-60")).to_be_in_viewport()


def test_it_reads_on_a_phone_without_scripts(show):
    page = show(everything(), java_script_enabled=False, viewport={"width": 390, "height": 800})
    expect(page.locator("#finding-2")).to_be_visible()
    expect(page.locator("#filter")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
