import json
import re
import wave
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import docx
import numpy as np
import pytest
from helpers import COFFEE, run, scriptgraph, write
from playwright.sync_api import expect

from scriptgraph import load_graph
from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.induced import Induction
from scriptgraph.graph.schema import NOT_ADVICE, Note
from scriptgraph.paths import move_shares
from scriptgraph.records import Denial, Grounding, Library, Line, Mention, PathSet, Step
from scriptgraph.report.page import page, task_entry
from scriptgraph.steps.labels import NO_LABEL

MARKUP = "</script><img src=x>\"'&amp;?"
PLANT = "Repot a Houseplant"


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


def entry_of(graph, videos, params, folder, weights=None, problem=""):
    library = Library(videos[0].task, tuple(Step(step.text) for step in graph.steps) if graph else ())
    induction = Induction(library, videos, ("",) * len(library.steps), graph, problem=problem)
    return task_entry(induction, graph, weights, params.decode, folder)


def test_the_report_by_keyboard(tab, show):
    show("")
    expect(tab.locator("#overview tr")).to_have_count(4)
    tab.keyboard.press("/")
    tab.keyboard.type("how to repot houseplants?")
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
    expect(tab.locator("#article > ol li").first).to_have_text(
        re.compile("Boil fresh water in a kettle.* order varies")
    )
    expect(tab.locator("#article summary")).to_contain_text("The labels' order")
    expect(tab.locator("#funnel")).to_contain_text("1 dropped: captions are about something else")
    expect(tab.locator("#funnel pre").first).to_contain_text(f"correct --task='{COFFEE}' --pin=synthetic-")
    show("repot-a-houseplant")
    expect(tab.locator("#title")).to_have_text(PLANT)
    show("Make%20Waffles")
    expect(tab.locator("#title")).to_have_text("No such task")


@pytest.mark.parametrize(("width", "height"), [(390, 800), (1150, 650)])
def test_evidence_comes_into_view_and_starts_at_its_top(tab, show, width, height):
    tab.set_viewport_size({"width": width, "height": height})
    show(PLANT)
    tab.locator("#checklist li button").last.click()
    expect(tab.locator("#evidence h2")).to_be_in_viewport()
    tab.locator("#evidence").evaluate("panel => panel.scrollTop = 300")
    tab.locator("#checklist li button").first.press("Enter")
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
    assert "Water it thoroughly" in saved("HTML").read_text()
    assert docx.Document(str(saved("Word"))).paragraphs[0].text == PLANT
    tab.emulate_media(media="print")
    assert [tab.locator(part).is_visible() for part in ("nav", "#evidence", "#drawing")] == [False, False, True]


def test_a_steps_denials_are_quoted_and_do_not_count_as_its_videos(tab, params, tmp_path):
    steps, scrubbed = ("Scrub it", "Add bleach"), (Mention(0, 1, 4, 0.8, "scrub it well", chance=0.9),)
    videos = [
        Grounding("Clean", name, scrubbed, denials=(Denial(1, 65, 70, chance, text),))
        for name, chance, text in (("a", 0.85, "no bleach"), ("b", 0.9, f"never {MARKUP}"))
    ]
    weights = move_shares([(0,)], 2)
    graph = build_graph(PathSet("Clean", steps, ((0,), (0,)), ((0, 1),)), weights, params, videos=videos)
    assert [(step.videos, step.denied) for step in graph.steps] == [(2, 0), (0, 2)]
    assert ([clip.video for clip in graph.steps[1].denials], graph.steps[1].clips) == (["b", "a"], ())

    entry = entry_of(graph, videos, params, tmp_path, weights)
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
    entry = entry_of(graph, videos, params, Path("reports"), weights)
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


@pytest.fixture
def made(tab, params, tmp_path):
    """Opens the page of a task whose videos say these paths."""

    def made(steps, paths, view="plan", library=None, source="", fields=(), **task):
        def video(number, path):
            chances = (0.88 + (7 * number + 3 * at) % 11 / 100 for at in range(len(path)))
            said = (Mention(step, at, at + 1, 0.9, "words", chance=next(chances)) for at, step in enumerate(path))
            return Grounding("Clean", f"v{number}", tuple(said), source=source)

        videos = [video(*one) for one in enumerate(paths)]
        own = PathSet("Clean", tuple(steps), tuple(one.path for one in videos), (tuple(range(len(steps))),), **task)
        graph = build_graph(own, weights := move_shares(own.paths, len(steps)), params, library, videos)
        graph = graph.model_copy(update=dict(fields))
        entry = entry_of(graph, videos, params, Path("reports"), weights)
        tab.goto("about:blank")
        tab.goto(f"{write(tmp_path / 'reports/index.html', page([entry])).as_uri()}#Clean?view={view}")
        expect(tab.locator("#drawing svg")).to_be_visible()

    return made


def test_warnings_are_on_screen_in_print_and_in_every_saved_picture(tab, made):
    fields = {"advice": (Note("Open a window"),), "caveat": "Too few videos."}
    made(["Add bleach", "Add ammonia"], [(0,), (1,)] * 3, fields=fields, conflicts=((0, 1),))
    warnings = ("Never combine “Add bleach” with “Add ammonia”.", "Open a window", "Too few videos.", NOT_ADVICE)
    names = set()
    for view in ("Plan", "Moves", "Videos"):
        tab.emulate_media(media="screen")
        tab.get_by_role("button", name=view, exact=True).click()
        with tab.expect_download() as download:
            tab.get_by_role("button", name="SVG").click()
        names.add(download.value.suggested_filename)
        text = "".join(ElementTree.parse(download.value.path()).getroot().itertext())
        for media in ("screen", "print"):
            tab.emulate_media(media=media)
            expect(tab.locator("#warnings")).to_be_in_viewport()
            assert set(warnings) <= set(tab.locator("header li").all_inner_texts())
        assert [line for line in warnings if line not in text] == []
    assert len(names) == 3


def test_the_pages_sentences_agree_with_its_plan(tab, made):
    steps = tuple(
        Step(text, "Article", detail="Wipe it all down" * (text == "Wipe")) for text in ("Wet", "Wipe", "Dry")
    )
    lines = (Line("Wet", "", (0,)), Line("Wipe it all down", "", (1,)), Line("Dry", "", (2,)))
    library = Library("Clean", steps, lines=(*lines, *[Line("Rest", "", (), NO_LABEL)] * 9))
    for paths, headline in {
        ((0, 1, 2),): "reverses nothing",
        ((0, 2, 1),): "has “Dry” before “Wipe”",
        ((0, 1, 2), (0, 2, 1)): "order varies for “Wipe” and “Dry”",
    }.items():
        made(library.texts, paths * 20, library=library)
        expect(tab.locator("#summary")).to_contain_text(headline)
        assert ("In any order" in tab.locator("#checklist").inner_text()) == ("varies" in headline)
    # Lines without a label are grey in the article, and nowhere taken for a verdict of the videos.
    expect(tab.locator("#article li.quiet")).to_have_text(["Rest"] * 9)
    expect(tab.locator("#checklist")).not_to_contain_text("Rest")
    expect(tab.locator("main")).not_to_contain_text(NO_LABEL)
    expect(tab.locator("#article li").nth(1)).to_contain_text("matched automatically to the label “Wipe”")


def test_quotes_are_surest_first_with_repeats_and_from_a_strip(tab, made):
    made(["Wet", "Wipe"], [(0, 1, 0)] * 6, "videos")
    expect(tab.locator("#legend")).to_contain_text("A hollow mark is only inferred")
    tab.locator(".mark").first.click()
    expect(tab.locator("#evidence h3")).to_have_text("In the video that you chose")
    sure = [int(text.split("%")[0]) for text in tab.locator("#evidence article p .quiet").all_inner_texts()]
    assert len(sure) == 12
    assert sure == sorted(sure, reverse=True)
    expect(tab.locator(".mark").nth(1)).to_have_css("opacity", "0.2")
    tab.locator(".strip [role=button]").first.press("Enter")
    expect(tab.locator("#evidence article")).to_have_count(3)


def test_moves_names_what_it_leaves_out_and_drops_the_evidence_of_a_cut_edge(tab, made):
    made(["Wet", "Soap", "Dry", "Wax"], [(0, 1, 2)] * 7 + [(0, 2)] * 3, "moves")
    expect(tab.locator("#legend")).to_contain_text("1 of the plan's 4 steps, “Wax”")
    tab.locator("#edge-0-2").press("Enter")
    expect(tab.locator("#evidence h2")).to_have_text("Wet → Dry")
    tab.locator("#threshold").press("End")
    expect(tab.locator("#evidence h2")).to_have_text("Evidence")
    assert "choice" not in tab.url


def test_moves_opens_on_solid_edges_and_its_slider_keeps_the_zoom_and_adds_no_edge(tab, made):
    random = np.random.default_rng(0)
    made(
        [f"Add topping {number}" for number in range(9)],
        [random.permutation(9)[:5].tolist() for _ in range(60)],
        "moves",
    )
    expect(tab.locator("#end-START")).to_be_in_viewport()
    assert 2 * tab.locator(".edge:has(path[stroke-dasharray])").count() <= tab.locator(".edge").count()
    tab.locator("#zoom-in").click()
    zoom = tab.evaluate("currentZoom()")
    drawn = []
    for key in ("Home", *["ArrowRight"] * 5):
        tab.locator("#threshold").press(key)
        drawn.append(set(tab.locator(".edge").evaluate_all("edges => edges.map(edge => edge.id)")))
        assert tab.evaluate("currentZoom()") == pytest.approx(zoom, rel=0.01)
    assert drawn[0] != drawn[-1]
    assert all(lower >= higher for lower, higher in pairwise(drawn))


def test_ticks_last_and_stay_with_their_steps(tab, made):
    made(["Wet", "Dry"], [(0, 1)] * 5)
    tab.get_by_role("checkbox", name="Wet").check()
    made(["Unplug", "Wet", "Dry"], [(0, 1, 2)] * 5)
    assert [box.is_checked() for box in tab.get_by_role("checkbox").all()] == [False, True, False]
    tab.get_by_text("Clear the ticks").click()
    tab.reload()
    expect(tab.get_by_role("checkbox", name="Wet")).not_to_be_checked()


@pytest.mark.parametrize("view", ["plan", "moves", "videos"])
def test_a_large_drawing_fits_zooms_and_pans_on_a_phone(tab, made, view):
    def width():
        return tab.locator("#drawing > svg").bounding_box()["width"]

    def overflow():
        return drawing.evaluate("box => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight]")

    tab.set_viewport_size({"width": 390, "height": 800})
    made([f"Tighten bolt number {number} of the frame" for number in range(40)], [tuple(range(40))] * 20, view)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    (drawing := tab.locator("#drawing")).press("0")
    assert overflow() == [0, 0]
    fitted = width()
    for _ in range(4):
        drawing.press("+")
    assert width() == pytest.approx(fitted * 1.25**4, rel=0.02)

    drawing.hover()
    box, top = drawing.bounding_box(), drawing.evaluate("box => box.scrollTop")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    tab.mouse.down()
    tab.mouse.move(x, y - 60, steps=4)
    tab.mouse.up()
    assert drawing.evaluate("box => box.scrollTop") > top + 40
    expect(tab.locator("#evidence")).to_be_hidden()

    before, fingers = width(), tab.context.new_cdp_session(tab)
    for kind, reach in (("touchStart", 30), ("touchMove", 45), ("touchMove", 60)):
        points = [{"x": x + side * reach, "y": y, "id": side + 1} for side in (-1, 1)]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert width() == pytest.approx(2 * before, rel=0.05)


def test_frames_stand_out_and_the_overview_sorts_and_narrows(tab, show):
    tab.set_viewport_size({"width": 390, "height": 800})
    show(PLANT)
    expect(tab.locator("#drawing .frame")).to_have_attribute("stroke", "#1f8a4c")
    show("")
    expect(tab.locator("#title")).to_be_focused()
    expect(tab.locator("#title")).to_have_text("All tasks")
    for is_downwards in (True, False):
        tab.get_by_role("button", name="Videos").press("Enter")
        counts = list(map(int, tab.locator("#overview td:nth-child(2)").all_inner_texts()))
        assert counts == sorted(counts, reverse=is_downwards) != sorted(counts, reverse=not is_downwards)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    assert [link.evaluate("link => link.getClientRects().length") for link in tab.locator("#overview a").all()] == [
        1
    ] * 3
    tab.locator("#search").fill("coffee")
    expect(tab.locator("#overview tbody tr:visible")).to_have_count(1)


def test_a_local_recording_plays_from_its_quote(tab, made, tmp_path):
    with wave.open(str(tmp_path / "my #1.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 8000 * 30))
    made(list("abcdefghi"), [tuple(range(9))], source="my #1.wav")
    tab.locator("#step-8").click()
    tab.locator("#evidence a").click()
    assert (
        8
        <= tab.locator("video").evaluate(
            "one => new Promise(done => one.ontimeupdate = () => one.currentTime > 8 && done(one.played.start(0)))"
        )
        < 8.5
    )


def test_remedies_work_when_they_are_pasted(tab, params, tmp_path):
    task, why = "Don't $pill `it`: #1", "neither title nor captions speak of “tea”"
    videos = [Grounding(task, name, dropped=why, source="https://videos.invalid/1") for name in ("-6 tnn", "007")]
    entry = entry_of(None, videos, params, tmp_path, problem="no article")
    tab.goto(write(tmp_path / "index.html", page([entry])).as_uri())
    expect(tab.locator("#caveat")).to_have_text("No graph: no article.")
    expect(tab.locator("#funnel a").first).to_have_attribute("href", "https://videos.invalid/1#t=0s")
    workspace = tmp_path / "workspace"
    scriptgraph("init", workspace)
    for command in tab.locator("pre").all_text_contents():
        run("bash", "-c", f"dvc() {{ :; }}; {command}", cwd=workspace)
    override = read_overrides(workspace / "overrides.yaml").of(task)
    assert (override.videos.pin, len(override.steps)) == (("-6 tnn", "007"), 2)
    assert len(list(workspace.glob("data/inbox/*/"))) == 1
