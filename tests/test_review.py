"""`scriptgraph review`, through its server and in a browser."""

import base64
import gzip
import json
import re
import shutil
import subprocess
from contextlib import chdir, contextmanager
from urllib.parse import urlsplit

import httpx2
import numpy as np
import pytest
from helpers import environment, graphs, repro, scriptgraph, vtt, write
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from tea_recordings import STEPS, TEA, record, step_shown

from scriptgraph import induce, load_workspace
from scriptgraph.corrections.changes import Change
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import read_graph_file
from scriptgraph.procedure.reordering import corrected
from scriptgraph.procedure.tree import Group, leaves, pairs
from scriptgraph.records import Corrections, Move
from scriptgraph.workspace.review.homes import InducedFolder
from scriptgraph.workspace.review.session import Review

PLANT = "Repot a Houseplant"
expect.set_options(timeout=30_000)


@contextmanager
def served(folder):
    command = ["scriptgraph", "review", folder]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@pytest.fixture
def address(workspace):
    with served(workspace) as address:
        yield address


@pytest.fixture
def tab(browser):
    """It reaches the server alone."""
    tab = browser.new_page()
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
    yield tab
    tab.close()
    assert not faults


def press(tab, target, key="Enter"):
    with tab.expect_response(lambda response: response.request.method == "POST"):
        tab.locator(target).press(key)
    expect(tab.locator("#told")).not_to_have_text("Saving…")


@pytest.fixture
def client(address):
    with httpx2.Client(base_url=address, timeout=120, trust_env=False) as client:
        yield client


def details(response):
    assert response.status_code == 200, response.text
    return json.loads(gzip.decompress(base64.b64decode(response.json()["entry"]["details"])))


def test_every_change_gives_the_graph_that_a_run_gives(workspace, client):
    def change(kind, **fields):
        return details(client.post("change", json={"task": PLANT, "kind": kind, **fields}))

    original = (workspace / "overrides.yaml").read_text()
    first = details(client.get("task", params={"task": PLANT}))
    assert first["graph"] == graphs(workspace)["repot-a-houseplant"]
    keys = [step["key"] for step in first["graph"]["steps"]]
    video, other = [one for one in first["videos"] if not one["dropped"] and not one["labelled"]][:2]
    name, quote = video["video_id"], next(one for one in video["mentions"] if one["heard"])

    after = change("reject", video=name, step=keys[quote["step"]], at=quote["start"])
    assert quote["text"] not in str(next(one for one in after["videos"] if one["video_id"] == name)["mentions"][0])
    passage = client.get("transcripts", params={"task": PLANT}).json()[name][0]
    after = change("confirm", video=name, step=keys[6], at=passage["start"])
    (own,) = (one["mentions"] for one in after["videos"] if one["video_id"] == name)
    assert [(one["start"], one["chance"]) for one in own if one["step"] == 6] == [(passage["start"], 1)]
    assert change("ignore", video=other["video_id"])["graph"]["videos"] == first["graph"]["videos"] - 1
    dropped = next(one["video_id"] for one in first["videos"] if "something else" in one["dropped"])
    assert (
        "something else"
        not in next(one for one in change("include", video=dropped)["videos"] if one["video_id"] == dropped)["dropped"]
    )
    change("reword", step=keys[0], text="Pick a pot: one size #up")
    change("optional", step=keys[0])
    change("required", step=keys[0])
    change("drop", step=keys[1])
    change("merge", step=keys[4], other=keys[3])
    change("move", step=keys[3], after=[keys[2]])
    change("move", step=keys[2], after=[keys[3]])
    assert change("add", text="Cut off the yellow leaves", after=[keys[5]])["graph"]["steps"][7]["videos"] == 0
    graph = details(client.get("task", params={"task": PLANT}))["graph"]
    assert (graph["steps"][0]["text"], graph["steps"][0]["key"]) == ("Pick a pot: one size #up", keys[0])
    assert (graph["steps"][0]["status"], graph["steps"][0]["status_by"]) == ("required", "overrides")
    assert [step["id"] for step in graph["steps"] if step["dropped"]] == [1, 4]
    assert {(3, 2), (5, 7)} <= set(map(tuple, graph["requires"]))
    assert graph["steps"][7]["videos"] > 5

    assert (workspace / "overrides.yaml").read_text().startswith(original)
    repro(workspace)
    assert graphs(workspace)["repot-a-houseplant"] == graph
    captions = write(workspace / "new.txt", "now slide the plant out of its old container")
    assert load_workspace(workspace).ground(PLANT, [captions])[0]["video_id"] == "new"
    while client.post("undo", params={"task": PLANT}, json={}).json()["canUndo"]:
        pass
    assert (workspace / "overrides.yaml").read_text() == original


def test_the_server_refuses_strangers_and_bad_changes(workspace, client, address):
    root, before = f"http://{urlsplit(address).netloc}", (workspace / "overrides.yaml").read_bytes()
    key = details(client.get("task", params={"task": PLANT}))["graph"]["steps"][0]["key"]
    drop = {"task": PLANT, "kind": "drop", "step": key}
    assert root.startswith("http://127.0.0.1:")
    assert [client.get(f"{root}{path}").status_code for path in ("/", "/review/", "/wrong/review/")] == [403] * 3
    assert client.get("", headers={"Host": "elsewhere.invalid"}).status_code == 400
    assert client.post("change", json=drop, headers={"Origin": "http://elsewhere.invalid"}).status_code == 403
    assert client.get("recording", params={"link": "../params.yaml"}).status_code == 404
    assert client.post("change", content=b" " * 70_000).status_code == 413
    for bad in (
        {"kind": "merge", "other": key},
        {"step": "gone"},
        {"kind": "reword"},
        {"kind": "ignore"},
        {"task": "?"},
    ):
        assert client.post("change", json=drop | bad).status_code == 400
    assert (workspace / "overrides.yaml").read_bytes() == before
    write(workspace / "overrides.yaml", "tasks: [")
    assert "not valid YAML" in client.post("change", json=drop).text
    assert (workspace / "overrides.yaml").read_text() == "tasks: ["


def test_reviewing_by_keyboard_beside_an_editor(workspace, address, tab):
    file = workspace / "overrides.yaml"
    tab.goto(f"{address}#{PLANT}")
    expect(tab.locator("#question")).to_contain_text("Do these words say")
    press(tab, "body", "y")
    expect(tab.locator("#told")).to_have_text(re.compile("Saved. .*(goes from|as they were)"))
    press(tab, "body", "n")
    tab.locator("#funnel").scroll_into_view_if_needed()
    tab.keyboard.press("y")  # the question is out of sight: the undoing below would be one short
    assert all(key in file.read_text().split("format: 1")[1] for key in ("confirm:", "reject:"))

    write(file, file.read_text() + "    optional: [Water it thoroughly]  # typed by hand\n")
    expect(tab.locator("#step-6")).to_contain_text("optional")
    tab.locator("#step-0").press("Enter")
    tab.get_by_label("Words").fill("Pick a <b>pot</b>")
    press(tab, "[name=words]")
    expect(tab.locator("#step-0")).to_contain_text("Pick a <b>pot</b>")
    tab.get_by_label("Place").last.select_option(index=1)
    press(tab, "[name=Move]")
    expect(tab.locator("#checklist li button").nth(1)).to_have_text("Pick a <b>pot</b>")
    expect(tab.locator("[name=Move]")).to_be_focused()

    tab.locator("#step-1").press("Enter")
    tab.get_by_text("Add a missed moment").press("Enter")
    expect(tab.locator(".transcript .quiet").first).to_have_text(re.compile(r", \d+:\d\d$"))
    tab.locator("[name=missed-video]").select_option(index=1)
    tab.get_by_label("Find").fill("")
    press(tab, ".transcript button >> nth=2")
    expect(tab.locator("#evidence article").first).to_contain_text("100% sure")
    tab.get_by_role("button", name="Videos", exact=True).press("Enter")
    strips = tab.locator(".strip").count()
    tab.locator(".strip [role=button]").first.press("Enter")
    press(tab, "#evidence [name=video]")
    expect(tab.locator(".strip")).to_have_count(strips - 1)
    for _ in range(6):
        press(tab, "body", "u")
    assert file.read_text().split("format: 1")[1].split() == (
        "tasks: Repot a Houseplant: optional: [Water it thoroughly] # typed by hand".split()
    )
    tab.get_by_role("button", name="Moves").press("Enter")
    expect(tab.locator("#threshold")).to_have_attribute("max", "5")


@pytest.fixture(scope="module")
def induced(tmp_path_factory):
    """Its recordings lie elsewhere, and were given by relative paths."""
    home = tmp_path_factory.mktemp("home")
    record(home / "videos/tea #1.mp4")
    write(home / "videos/chat.vtt", vtt(["hello everybody", "thanks for watching"]))
    with chdir(home):
        induce(TEA, "videos", STEPS, out="out")
    return home


@pytest.fixture
def folder(induced, tmp_path):
    return shutil.copytree(induced / "out", tmp_path / "out")


def plan_in(folder):
    graph = read_graph_file(folder / "make-tea.json")
    return [graph.steps[step].text for step in leaves(graph.followed_plan)]


def test_a_folder_is_reviewed_in_single_actions_that_last(induced, folder, tab):
    def choose(step):
        tab.locator(f"#step-{step}").click()

    def step_in_the_file(step):
        return read_graph_file(folder / "make-tea.json").steps[step]

    told = tab.locator("#told")
    with served(folder) as address:
        tab.goto(address)
        choose(0)
        tab.get_by_label("Words").fill("Boil fresh water")
        tab.get_by_label("Status").select_option("optional")
        press(tab, "[name=Set]")
        expect(told).to_have_text("Saved. “Boil the water” is now optional.")
        expect(tab.get_by_label("Words")).to_have_value("Boil fresh water")
        tab.locator("[name=place]").select_option(label=f"after “{STEPS[3]}”")
        press(tab, "[name=Move]")
        expect(told).to_have_text(f"Saved. “Boil the water” now comes after “{STEPS[3]}”.")
        assert plan_in(folder) == [*STEPS[1:4], STEPS[0], STEPS[4]]

        tab.get_by_label("Words").fill(STEPS[3].upper())
        with tab.expect_event("dialog") as question:
            tab.once("dialog", lambda dialog: dialog.accept())
            press(tab, "[name=Reword]")
        assert "Merge" in question.value.message
        expect(tab.locator("#caveat")).not_to_contain_text("overrides.yaml")
        assert not re.search("move|optional", (folder / "overrides.yaml").read_text())

        choose(2)
        tab.get_by_label("In any order with").select_option(label=STEPS[1])
        press(tab, "[name=Free]")
        expect(told).to_contain_text("may now come in any order")
        expect(tab.locator("#drawing")).to_contain_text("In any order")
        tab.get_by_label("New step").fill("3")
        tab.locator("[name=after]").select_option("start")
        press(tab, "[name=Add]")
        expect(told).to_contain_text("The videos have been searched for “3”")
        expect(tab.get_by_label("New step")).to_have_value("")
        expect(tab.locator("#overview td").nth(2)).to_have_text("5")

        tab.get_by_text("Choose the picture").click()
        expect(tab.locator("video")).to_have_js_property("readyState", 4)
        tab.locator("video").evaluate("player => player.currentTime = 23.5")
        expect(tab.get_by_label("Time", exact=True)).to_have_value("23.50")
        press(tab, "[name='Use this frame']")
        assert step_shown(step_in_the_file(2).still) == 4
        choose(1)
        tab.get_by_text("Choose the picture").click()
        press(tab, "[name=no-picture]")
        expect(told).to_have_text(f"Saved. “{STEPS[1]}” has no picture.")
        expect(tab.locator("#checklist img")).to_have_count(3)
        tab.locator("#checklist a").first.click()
        expect(tab.locator("#checklist video")).to_have_js_property("paused", False)
        expect(told).to_be_hidden()

    assert plan_in(folder) == ["3", *STEPS[1:]]
    assert "In any order" in (folder / "make-tea.md").read_text()
    reviewed = (folder / "make-tea.json").read_text()
    with chdir(induced):
        induce(TEA, "videos", STEPS, out=folder)
    assert (folder / "make-tea.json").read_text() == reviewed


def test_the_page_follows_the_file_through_its_faults(folder, tab):
    file = write(folder / "overrides.yaml", f"format: 1\ntasks:\n  {TEA}:\n    optinal: [{STEPS[1]}]\n")
    with served(folder) as address:
        tab.goto(address)
        expect(tab.locator("#caveat")).to_contain_text("line 4: there is no key 'optinal' here. Is it 'optional'?")
        write(file, file.read_text().replace("optinal", "optional").replace(TEA, "Make Tee"))
        expect(tab.locator("#review")).to_contain_text(
            re.compile("line 3: there is no task 'Make Tee'.* Is it 'Make Tea'")
        )
        tab.locator("#step-0").click()
        tab.get_by_label("Words").fill("Half typed")
        write(file, "tasks: [")
        expect(tab.locator("#told")).to_contain_text("not valid YAML")
        write(file, f"format: 1\ntasks:\n  {TEA}:\n    drop: [{STEPS[1]}]\n")
        expect(tab.locator("#told")).to_contain_text(f"“{STEPS[1]}” has left the plan")
        expect(tab.get_by_label("Words")).to_be_focused()
        expect(tab.get_by_label("Words")).to_have_value("Half typed")

        tab.locator("#funnel summary").click()
        press(tab, "#funnel [name=video]")
        expect(tab.locator("#told")).to_contain_text("is left out: no step heard")


def test_a_labelled_video_gets_a_missed_moment_by_its_time(tmp_path, tab):
    labels = write(
        tmp_path / "labels.csv", "video,start,end,label\na,0,5,boil water\na,9,12,add tea\nb,0,5,boil water\n"
    )
    induce(TEA, [], labels=labels, out=tmp_path / "out")
    with served(tmp_path / "out") as address:
        tab.goto(address)
        tab.locator("#step-1").click()
        tab.get_by_text("Add a missed moment").click()
        tab.locator("[name=missed-video]").select_option("b")
        tab.get_by_label("Or at the time").fill("1:05")
        press(tab, "[name=Mark]")
        expect(tab.locator("#told")).to_contain_text("goes from 1 to 2 videos")
        expect(tab.locator("#evidence")).to_contain_text("1:05 marked in review")


def test_a_change_is_refused_before_it_would_replace_the_users_work(folder):
    write(folder / "make-tea.md", "my own edits")
    with Review(InducedFolder(folder)) as review:
        with pytest.raises(ScriptgraphError, match=r"make-tea\.md would be written over"):
            review.change(Change(task=TEA, kind="drop", step=STEPS[0]))
        (folder / "make-tea.md").unlink()
        with pytest.raises(ScriptgraphError, match="Another step has the words"):
            review.change(Change(task=TEA, kind="reword", step=STEPS[0], text=STEPS[1]))
    assert not (folder / "overrides.yaml").exists()
    assert "scriptgraph induce" in scriptgraph("review", folder.parent, code=1).stderr


@given(st.permutations(range(7)), st.integers(0, 6), st.integers(0, 6))
def test_a_move_puts_its_step_in_its_place_and_reverses_no_others(order, step, place):
    plan = Group("sequence", (order[0], Group("any_order", tuple(order[1:4])), *order[4:]))
    others = [other for other in order if other != step]
    moved = corrected(plan, Corrections(moves=(Move(step, tuple(others[:place])),)), 7)
    earlier = pairs(moved, "sequence", 7)
    assert earlier[others[:place], step].all()
    assert earlier[step, others[place:]].all()
    assert (earlier >= pairs(plan, "sequence", 7))[np.ix_(others, others)].all()


def test_a_move_keeps_a_choice_whole():
    choice = Group("one_of", (Group("sequence", (1, 2)), 3))
    plan = Group("sequence", (0, choice))
    assert corrected(plan, Corrections(moves=(Move(0, (1,)),)), 4) == Group("sequence", (choice, 0))
    within = Group("one_of", (Group("sequence", (2, 1)), 3))
    assert corrected(plan, Corrections(moves=(Move(1, (2,)),)), 4) == Group("sequence", (0, within))
