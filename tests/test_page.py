import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from helpers import COFFEE, write
from playwright.sync_api import expect, sync_playwright

from scriptgraph import load_graph
from scriptgraph.graph.building import build_graph
from scriptgraph.paths import move_shares
from scriptgraph.records import Denial, Grounding, Mention, PathSet
from scriptgraph.report.page import Entry, page, task_details

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
MARKUP = "</script><img src=x>\"'&amp;?"
PLANT = "Repot a Houseplant"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def tab(browser):
    tab, faults = browser.new_page(offline=True, viewport={"width": 1280, "height": 720}), []
    tab.on("pageerror", lambda error: faults.append(error))
    yield tab
    tab.close()
    assert not faults


@pytest.fixture
def show(tab, built):
    return lambda link: tab.goto(f"{(built / 'reports/index.html').as_uri()}#{link}")


def test_the_report_by_keyboard(tab, show):
    show("")
    expect(tab.locator("#overview tr")).to_have_count(4)
    tab.keyboard.press("/")
    tab.keyboard.type("how to repot houseplants")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab.locator("#title")).to_have_text(PLANT)
    expect(tab.locator("#summary")).to_contain_text("Some videos skip “Cover the drainage hole with mesh”")
    expect(tab.locator("#drawing")).to_contain_text("In any order")
    expect(tab.locator("#checklist input")).to_have_count(7)

    tab.locator("#step-3").press("Enter")
    expect(tab.locator("#evidence h2")).to_be_focused()
    expect(tab.locator("#evidence")).to_contain_text("matched automatically")
    sure = [
        int(text.split("%")[0]) for text in tab.locator("#evidence article p:first-of-type .quiet").all_inner_texts()
    ]
    assert sure == sorted(sure, reverse=True) != []
    tab.locator("#evidence .more").press("Enter")
    expect(tab.locator("#evidence article").nth(15)).to_be_focused()
    tab.keyboard.press("Escape")
    expect(tab.locator("#step-3")).to_be_focused()


def test_moves_keep_their_threshold_and_choice_in_the_link(tab, show):
    show(f"{PLANT}?view=moves")
    expect(tab.locator("#step-3")).to_contain_text("swaps with Trim")
    for edge in tab.locator("#drawing .edge").all():
        edge.press("Space")
        expect(tab.locator("#evidence")).to_contain_text(f"Weight {edge.locator('text').text_content().strip()}")
    edges, width = tab.locator("#drawing .edge").count(), tab.locator("#drawing svg").bounding_box()["width"]
    tab.locator("#zoom-in").click()
    assert tab.locator("#drawing svg").bounding_box()["width"] > 1.2 * width
    tab.locator("#step-5").click()
    tab.locator("#threshold").press("End")
    tab.reload()
    expect(tab.locator("#threshold-value")).to_contain_text("0.5")
    expect(tab.locator("#evidence h2")).to_have_text("Fill in with fresh potting soil")
    assert tab.locator("#drawing .edge").count() < edges


def test_strips_orders_and_dropped_videos(tab, show, built):
    show(f"{COFFEE}?view=videos")
    expect(tab.locator(".strip")).to_have_count(
        json.loads((built / "reports/graphs/brew-pour-over-coffee.json").read_text())["videos"]
    )
    expect(tab.locator("#article > ol li").first).to_contain_text("Boil fresh water in a kettle order varies")
    expect(tab.locator("#article summary")).to_contain_text("The labels' order")
    expect(tab.locator("#funnel")).to_contain_text("1 dropped: captions are about something else")
    expect(tab.locator("#funnel pre").first).to_contain_text(f'"{COFFEE}":\n    videos:\n      pin: ["synthetic-')
    show("Make%20Waffles")
    expect(tab.locator("#title")).to_have_text("No such task")


@pytest.mark.parametrize(("width", "height"), [(390, 800), (1150, 650)])
def test_evidence_comes_into_view_and_starts_at_its_top(tab, show, width, height):
    tab.set_viewport_size({"width": width, "height": height})
    show(PLANT)
    tab.locator("#checklist button").last.click()
    expect(tab.locator("#evidence h2")).to_be_in_viewport()
    tab.locator("#evidence").evaluate("panel => panel.scrollTop = 300")
    tab.locator("#checklist button").first.press("Enter")
    expect(tab.locator("#evidence h2")).to_be_in_viewport()
    show(COFFEE)
    expect(tab.locator("#title")).to_have_text(COFFEE)
    assert tab.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, width]


def test_downloads_and_print(tab, show):
    def saved(label):
        with tab.expect_download() as download:
            tab.get_by_role("button", name=label, exact=True).click()
        return download.value.path()

    show(PLANT)
    text = "".join(ElementTree.parse(saved("SVG")).getroot().itertext())
    assert all(part in text for part in (PLANT, "Water it", "Dashed: optional"))
    assert saved("PNG").read_bytes().startswith(b"\x89PNG")
    assert load_graph(saved("JSON")).task == PLANT
    assert "[ ] Water it thoroughly" in saved("Checklist").read_text()
    tab.emulate_media(media="print")
    assert [tab.locator(part).is_visible() for part in ("nav", "#evidence", "#drawing")] == [False, False, True]


def test_a_steps_denials_are_quoted_and_do_not_count_as_its_videos(tab, params, tmp_path):
    steps, scrubbed = ("Scrub it", "Add bleach"), (Mention(0, 1, 4, 0.8, "scrub it well", chance=0.9),)
    videos = [
        Grounding("Clean", name, scrubbed, denials=(Denial(1, 65, 70, chance, text),))
        for name, chance, text in (("a", 0.6, "no bleach"), ("b", 0.9, f"never {MARKUP}"))
    ]
    weights = move_shares([(0,)], 2)
    graph = build_graph(PathSet("Clean", steps, ((0,), (0,)), ((0, 1),)), weights, params, videos=videos)
    assert [(step.videos, step.denied) for step in graph.steps] == [(2, 0), (0, 2)]
    assert ([clip.video for clip in graph.steps[1].denials], graph.steps[1].clips) == (["b", "a"], ())

    entry = Entry("Clean", 2, "", task_details(graph, weights, videos, params.decode, tmp_path))
    tab.goto(f"{write(tmp_path / 'index.html', page([entry])).as_uri()}#Clean")
    tab.locator("#step-1").click()
    tab.get_by_text("Skipped or advised against in 2 videos").click()
    expect(tab.locator(".denials p").first).to_have_text(f"1:05 “never {MARKUP}” 90% sure")
    expect(tab.locator("#evidence article, img")).to_have_count(0)


def test_a_thousand_tasks_with_markup_and_links_only_from_known_sources(tab, params, tmp_path):
    sources = {"a": "https://www.youtube.com/watch?v=-6tnn1G1dRg", "b": "data/media/my #1.wav", "interview01": ""}
    videos = [
        Grounding(MARKUP, name, (Mention(0, 65.5, 70, 1, MARKUP),), title=MARKUP, source=source)
        for name, source in sources.items()
    ]
    weights = move_shares([(0,)], 1)
    graph = build_graph(PathSet(MARKUP, (MARKUP,), ((0,),), ((0,),)), weights, params)
    entry = Entry(MARKUP, 1, "", task_details(graph, weights, videos, params.decode, tmp_path))
    file = write(
        tmp_path / "reports/index.html", page([replace(entry, task=f"{MARKUP} {number:03}") for number in range(1000)])
    )
    tab.goto(file.as_uri())
    tab.locator("#search").fill("999")
    expect(tab.locator("#count")).to_have_text("1 of 1000 tasks")
    tab.keyboard.press("Enter")
    expect(tab.locator("#title")).to_have_text(f"{MARKUP} 999")
    tab.locator("#step-0").click()
    expect(tab.locator("#evidence article").first).to_contain_text(f"{MARKUP}1:05 “{MARKUP}”")
    expect(tab.locator("#evidence a")).to_have_count(2)
    expect(tab.locator("#evidence a").first).to_have_attribute("href", f"{sources['a']}&t=65s")
    tab.locator("#evidence a").last.click()
    expect(tab.locator("#evidence video")).to_have_attribute("src", f"{(tmp_path / sources['b']).as_uri()}#t=65.5")
    expect(tab.locator("img")).to_have_count(0)
