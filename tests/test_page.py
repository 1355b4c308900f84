import shutil
from dataclasses import replace

import pytest
from helpers import COFFEE
from playwright.sync_api import expect, sync_playwright

from scriptgraph.core.records import Grounding, Mention, PathSet
from scriptgraph.graphs.building import build_graph
from scriptgraph.graphs.edges import move_shares
from scriptgraph.report.page import Entry, page, task_details

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
MARKUP = "</script><img src=x>\"'&amp;"


@pytest.fixture
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        tab, faults = browser.new_page(offline=True), []
        tab.on("pageerror", lambda error: faults.append(error))
        yield tab
        assert not faults


def test_the_report_by_keyboard(tab, built):
    tab.goto((built / "reports/index.html").as_uri())
    expect(tab.locator("#title")).to_have_text(COFFEE)
    expect(tab.locator("#funnel")).to_contain_text("1 dropped: captions are about something else")
    tab.keyboard.press("/")
    tab.keyboard.type("repot")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab.locator("#title")).to_have_text("Repot a Houseplant")
    expect(tab.locator("#drawing")).to_contain_text("any order")
    expect(tab.locator("#linear li")).to_have_count(7)

    tab.locator("#step-3").press("Enter")
    expect(tab.locator("#evidence article").first).to_contain_text("roots")
    tab.locator("#edge-5-6").press("Space")
    expect(tab.locator("#evidence h2")).to_have_text("Fill in with fresh potting soil → Water it thoroughly")

    edges = tab.locator("#drawing .edge").count()
    tab.locator("#threshold").press("End")
    expect(tab.locator("#threshold-value")).to_contain_text("0.5")
    assert tab.locator("#drawing .edge").count() < edges


def test_a_thousand_tasks_with_markup_in_their_text(tab, params, tmp_path):
    videos = [Grounding(MARKUP, "-6tnn1G1dRg", (Mention(0, 65.5, 70, 1, MARKUP),), title=MARKUP)]
    weights = move_shares([(0,)], 1)
    graph = build_graph(PathSet(MARKUP, (MARKUP,), ((0,),), ((0,),)), weights, params)
    entry = Entry(MARKUP, 1, "", task_details(graph, weights, videos, params.decode))
    (tmp_path / "index.html").write_text(page([replace(entry, task=f"{MARKUP} {number:03}") for number in range(1000)]))
    tab.goto((tmp_path / "index.html").as_uri())
    tab.locator("#search").fill("999")
    expect(tab.locator("#count")).to_have_text("1 of 1000 tasks")
    tab.keyboard.press("Enter")
    expect(tab.locator("#title")).to_have_text(f"{MARKUP} 999")
    tab.locator("#step-0").click()
    expect(tab.locator("#evidence article")).to_have_text(f"{MARKUP}1:05 “{MARKUP}”")
    expect(tab.locator("#evidence a")).to_have_attribute("href", "https://www.youtube.com/watch?v=-6tnn1G1dRg&t=65s")
    expect(tab.locator("img")).to_have_count(0)
