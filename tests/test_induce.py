"""`induce` and `audit`, as a trainer would use them."""

import base64
import gzip
import json
from dataclasses import asdict

import pytest
from helpers import ROOT, graphs, records, repro, scriptgraph, vtt, write

import scriptgraph as package
from scriptgraph.params import load_params
from scriptgraph.workspace.review.homes import Workspace
from scriptgraph.workspace.review.session import Review

TASK = "Repot a Houseplant"
STEPS = (
    "Choose a slightly larger pot",
    "Cover the drainage hole with mesh",
    "Slide the plant out of its old container",
    "Tease the roots apart",
    "Trim away yellow leaves",
    "Fill in with fresh potting soil",
    "Water it thoroughly",
)
SAID = (
    "first I choose a pot that is a bit larger",
    "I cover the drainage hole with some mesh",
    "now I slide the plant out of its old container",
    "then I tease the roots apart gently",
    "I trim away these yellow leaves",
    "now I fill in with fresh potting soil",
    "and I water it thoroughly",
)


@pytest.fixture(scope="module")
def captions(tmp_path_factory):
    every = json.loads((ROOT / "data/sample/captions/raw_caption.json").read_text())
    ours = {name: cues for name, cues in every.items() if "houseplant" in name}
    return write(tmp_path_factory.mktemp("captions") / "raw_caption.json", json.dumps(ours))


def attempt(folder, name, lines):
    idle = ["it has been raining here all week", "sorry about the noise that is my dog", "let me move the camera"]
    return write(folder / f"{name}.vtt", vtt([line for said in lines for line in (*idle, said)]))


@pytest.mark.slow
def test_a_shuffled_list_becomes_the_plan_of_the_videos_which_then_audits_trainees(captions, tmp_path):
    listed = "".join(f"- {STEPS[step]}\n" for step in (6, 3, 0, 5, 1, 4, 2))
    steps = write(tmp_path / "steps.md", f"# {TASK}\n\n{listed}\n## Warnings\n\n- Avoid direct sun for a week\n")
    scriptgraph("induce", "--steps", steps, "--task", TASK, captions, "--out", out := tmp_path / "out")
    assert {"index.html", "repot-a-houseplant.md", "repot-a-houseplant.svg"} < {file.name for file in out.iterdir()}
    graph = package.load_graph(file := out / "repot-a-houseplant.json")
    ids = [graph.steps.index(text) for text in STEPS]
    parts = [set(part["parts"]) if isinstance(part, dict) else part for part in graph.plan["parts"]]
    assert parts == [*ids[:3], set(ids[3:5]), *ids[5:]]
    assert (graph.optional, graph.warnings) == ((ids[1],), ("Avoid direct sun for a week",))

    attempts = {
        "a right": SAID,
        "b without the optional step": [SAID[0], *SAID[2:]],
        "c omits": [*SAID[:3], *SAID[4:]],
        "d refuses": [*SAID[:3], "I'm not going to bother to tease the roots apart", *SAID[4:]],
        "e swaps": [*SAID[:5], SAID[6], SAID[5]],
        "f chats": ["have a lovely weekend"],
        "g names it and refuses": [*SAID[:3], "Next you tease the roots apart. I won't bother with that.", *SAID[4:]],
    }
    files = [attempt(tmp_path / "trainees", name, lines) for name, lines in attempts.items()]
    found = records(scriptgraph("audit", file, tmp_path / "trainees", "--json", code=3))
    assert [audit["ok"] for audit in found] == [True, True, *[False] * 5]
    roots = [audit["steps"][ids[3]] for audit in found]
    assert [step["verdict"] for step in roots] == ["heard", "heard", "unheard", "denied", "heard", "unheard", "denied"]
    assert [roots[2][field] for field in ("step", "start", "end", "text")] == [ids[3], None, None, None]
    assert ("not going to bother" in roots[3]["text"], roots[3]["start"]) == (True, pytest.approx(75, abs=5))
    assert [audit["misordered"] for audit in found] == [[], [], [], [], [ids[5:]], [], []]

    (alone,) = graph.audit(files[3])
    assert json.loads(json.dumps(asdict(alone))) == found[3]
    audit = scriptgraph("audit", file, files[1], env={"PYTHONPROFILEIMPORTTIME": "1", "CUDA_VISIBLE_DEVICES": ""})
    in_words, imported = audit.stdout, set(audit.stderr.split())
    assert imported & {"onnxruntime", "transformers", "pandas", "networkx", "httpx2"} == {"onnxruntime"}
    assert f"not heard  {STEPS[1]} (not needed)" in in_words
    assert "not done" not in in_words


@pytest.mark.slow
def test_steps_are_discovered_when_none_are_given(captions):
    graph = package.induce(TASK, [captions])
    assert all(graph.step(step).discovered for step in range(len(graph.steps)))
    first, last = (next(at for at, text in enumerate(graph.steps) if word in text) for word in ("container", "roots"))
    assert graph.check([last, first], finished=False).misordered


@pytest.mark.slow
def test_induce_a_workspace_and_review_give_the_same_graph(captions, tmp_path, monkeypatch):
    for name, cues in list(json.loads(captions.read_text()).items())[:12]:
        write(tmp_path / f"videos/{TASK}/{name}.vtt", vtt(text for text in cues["text"] if isinstance(text, str)))
    steps = write(tmp_path / "steps.md", f"# {TASK}\n\n" + "".join(f"1. {step}\n" for step in STEPS[:-1]))
    folder, out = tmp_path / "workspace", tmp_path / "out"
    scriptgraph("init", folder, "--wikihow", steps, "--videos", tmp_path / "videos", "--model", "markov")
    corrections = {"add": [STEPS[-1]], "drop": [STEPS[1]], "optional": ["0"]}
    for place in (folder, out):
        write(place / "overrides.yaml", json.dumps({"format": 1, "tasks": {TASK: corrections}}))
    repro(folder)
    package.induce(TASK, tmp_path / "videos", steps, out=out)
    monkeypatch.chdir(folder)
    with Review(Workspace(load_params(folder / "params.yaml"))) as review:
        details = gzip.decompress(base64.b64decode(review.view(TASK)["entry"].details))
    (graph,) = graphs(folder).values()
    assert graph["videos"] > 8
    assert graph["steps"][0]["status_by"] == "overrides"
    assert json.loads((out / "repot-a-houseplant.json").read_text()) == graph == json.loads(details)["graph"]


def test_a_recording_that_cannot_be_read_is_not_passed_over(tmp_path):
    attempt(tmp_path, "whole", SAID)
    write(tmp_path / "broken.mp4", "not a video")
    with pytest.raises(package.ScriptgraphError, match=r"broken\.mp4: it is damaged"):
        package.induce(TASK, tmp_path, STEPS, settings={"speech.model": "openai/whisper-base"})


def test_labels_alone_make_a_graph(tmp_path):
    rows = [f"v{video},{at},{at + 1},{step}" for video in range(5) for at, step in enumerate(STEPS[:3])]
    graph = package.induce(TASK, [], labels=write(tmp_path / "labels.csv", "\n".join(["video,start,end,label", *rows])))
    assert (graph.steps, graph.requires, graph.step(0).videos) == (STEPS[:3], ((0, 1), (1, 2)), 5)


def test_what_cannot_be_induced_is_refused_and_nothing_is_overwritten(tmp_path):
    video = attempt(tmp_path, "chat", ["have a lovely weekend"])
    with pytest.raises(package.ScriptgraphError, match="no video could be grounded"):
        package.induce(TASK, video, STEPS)
    with pytest.raises(package.ScriptgraphError, match="holds no steps"):
        package.induce(TASK, video, [])
    with pytest.raises(package.ScriptgraphError, match="no instructions"):
        package.induce(TASK, video)
    page = write(tmp_path / "site/index.html", "mine")
    with pytest.raises(package.ScriptgraphError, match="html would be written over"):
        package.induce(TASK, video, STEPS, out=page.parent)
    assert page.read_text() == "mine"
