"""`scriptgraph review`, through its server and in a browser."""

import base64
import gzip
import json
import subprocess
from urllib.parse import urlsplit

import httpx2
import pytest
from helpers import environment, graphs, repro, write
from playwright.sync_api import expect

from scriptgraph import load_workspace

PLANT = "Repot a Houseplant"
expect.set_options(timeout=30_000)


@pytest.fixture
def address(workspace):
    command = ["scriptgraph", "review"]
    with subprocess.Popen(command, cwd=workspace, env=environment(), stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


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
    passage = client.get("transcript", params={"video": name}).json()[0]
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
    change("before", step=keys[2], other=keys[3])
    change("before", step=keys[3], other=keys[2])
    graph = change("add", text="Cut off the yellow leaves", other=keys[5])["graph"]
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
    assert client.get(address.removesuffix("review/") + "params.yaml").status_code == 404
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


def test_reviewing_by_keyboard_beside_an_editor(workspace, address, browser):
    def press(target, key):
        with tab.expect_response(lambda response: response.request.method == "POST"):
            tab.locator(target).press(key)
        expect(tab.locator("#told")).not_to_have_text("Saving…")

    tab, file, faults = browser.new_page(), workspace / "overrides.yaml", []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.goto(f"{address}#{PLANT}")
    expect(tab.locator("#question")).to_contain_text("Do these words say")
    press("body", "y")
    press("body", "n")
    assert all(key in file.read_text().split("format: 1")[1] for key in ("confirm:", "reject:"))

    write(file, file.read_text() + "    optional: [Water it thoroughly]  # typed by hand\n")
    expect(tab.locator("#step-6")).to_contain_text("optional")
    tab.locator("#step-0").press("Enter")
    tab.get_by_label("Words").fill("Pick a <b>pot</b>")
    press("[name=words]", "Enter")
    expect(tab.locator("#step-0")).to_contain_text("Pick a <b>pot</b>")
    press("[name=later]", "Enter")
    expect(tab.locator("#checklist li button").nth(1)).to_have_text("Pick a <b>pot</b>")
    expect(tab.locator("[name=later]")).to_be_focused()

    tab.locator("#step-1").press("Enter")
    tab.get_by_text("Add a missed moment").press("Enter")
    tab.locator("[name=missed-video]").select_option(index=1)
    press(".transcript button >> nth=2", "Enter")
    expect(tab.locator("#evidence article").first).to_contain_text("100% sure")
    tab.get_by_role("button", name="Videos", exact=True).press("Enter")
    strips = tab.locator(".strip").count()
    tab.locator(".strip [role=button]").first.press("Enter")
    press("#evidence [name=video]", "Enter")
    expect(tab.locator(".strip")).to_have_count(strips - 1)
    for _ in range(6):
        press("body", "u")
    assert file.read_text().split("format: 1")[1].split() == (
        "tasks: Repot a Houseplant: optional: [Water it thoroughly] # typed by hand".split()
    )
    tab.get_by_role("button", name="Moves").press("Enter")
    expect(tab.locator("#threshold")).to_have_attribute("max", "5")
    assert not faults
