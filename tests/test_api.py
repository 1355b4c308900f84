import re
import sys

import numpy as np
import pytest
from helpers import COFFEE, ROOT, records, run, scriptgraph, vtt, write

import scriptgraph as package
from scriptgraph import ScriptgraphError, load_graph, load_model, load_workspace
from scriptgraph.reader.step_names import find_step

GRAPH = "reports/graphs/patch-a-bicycle-tube.json"


@pytest.fixture
def graph(built):
    return load_graph(built / GRAPH)


def test_the_public_names():
    assert sorted(package.__all__) == [
        "Audit",
        "AuditedStep",
        "Changes",
        "Check",
        "Graph",
        "GraphStep",
        "Heard",
        "Model",
        "NextStep",
        "ScriptgraphError",
        "TimeLeft",
        "Tracker",
        "Workspace",
        "induce",
        "load_graph",
        "load_model",
        "load_workspace",
    ]
    assert all(getattr(package, name) for name in package.__all__)


def test_next_steps_and_completion_from_the_users_own_words(graph):
    done = ["took the wheel off", "levered the tyre", "found the hole"]
    assert [step.id for step in graph.next_steps(done)[:2]] == [3, 4]
    assert graph.complete(done)[-1] == graph.steps[7]
    assert graph.complete(range(8)) == []
    with pytest.raises(ScriptgraphError, match="is like no step"):
        graph.next_steps(["feed the cat"])


@pytest.mark.parametrize(("said", "step"), [("chose a pot", 0), ("took it out", 1), ("swept", 2), ("froze them", 3)])
def test_steps_are_found_in_the_past_tense(said, step):
    assert find_step(said, ["Choose a slightly larger pot", "Take the pot out", "Sweep up", "Freeze the seeds"]) == step


def test_check_allows_skips_and_swaps_but_not_mistakes(graph):
    assert graph.check([0, 1, 2, 4, 6, 5, 7]).ok
    assert graph.check([0, 1], finished=False).ok
    check = graph.check([1, 0, 2, 5, 6, 7])
    assert (check.missing, check.misordered) == ((graph.steps[4],), (graph.steps[:2],))


def test_a_model_answers_for_known_and_new_tasks(built):
    model = load_model(built / "models/final")
    assert model.complete(COFFEE, ["boil water"])[-1] == model.tasks[COFFEE][-1]
    assert [step.text for step in model.next_steps("New", ["knock"], steps=["Knock", "Enter"])] == ["Enter"]


def test_compare_names_what_changed(built, graph, tmp_path):
    text = re.sub(r'"optional": \[[^]]*]', '"optional": []', (built / GRAPH).read_text())
    newer = write(tmp_path / "newer.json", text)
    assert graph.compare(load_graph(newer)).removed == (f"optional: {graph.steps[3]}",)
    assert f"- optional: {graph.steps[3]}" in scriptgraph("diff", built / GRAPH, newer).stdout
    assert '"ok": false' in scriptgraph("verify", newer, "1", "0", code=3).stdout


def test_a_later_format_is_refused(tmp_path):
    with pytest.raises(ScriptgraphError, match="Upgrade"):
        load_graph(write(tmp_path / "graph.json", '{"format": 2}'))


def test_graphs_and_help_need_no_heavy_imports(built):
    program = f"""
import sys, scriptgraph.cli
assert not {{"numpy", "pydantic", "prefect"}} & set(sys.modules)
graph = scriptgraph.load_graph({GRAPH!r})
graph.next_steps([graph.steps[0].lower()]), graph.check([0]), graph.to_networkx()
assert "onnxruntime" not in sys.modules
graph.track().hear("the wheel is off")
print("torch" in sys.modules)"""
    assert run(sys.executable, "-c", program, cwd=built).stdout == "False\n"


def test_the_examples_in_the_docs_print_what_they_show(built):
    pages = [ROOT / "README.md", ROOT / "docs/api.md", ROOT / "docs/assistant.md"]
    assert all(">>>" in page.read_text() for page in pages)
    assert run(sys.executable, "-m", "doctest", "-o", "NORMALIZE_WHITESPACE", *pages, cwd=built).stdout == ""


def test_what_is_denied_or_asked_is_not_done_and_numpy_ids_are_ids(graph):
    done = ["took the wheel off", "I haven't levered the tyre yet", "should I find the hole?"]
    assert graph.complete(done) == graph.complete(np.array([0]))
    assert graph.check(done, finished=False).ok
    assert find_step("added the buter", ["Add the butter", "Add the flour"]) == 0
    with pytest.raises(ScriptgraphError):
        find_step("the batter", ["Melt the butter", "Sift the flour"])


def test_a_graph_knows_its_plan_clips_and_durations(built):
    graph = load_graph(built / "reports/graphs/brew-pour-over-coffee.json")
    assert graph.plan["parts"][0] == {"kind": "any_order", "parts": [0, 1]}
    assert (graph.step(2).status, graph.warnings) == ("optional", ("Don't squeeze the filter",))
    assert all(clip.start < clip.end and "grind" in clip.text for clip in graph.step("grind").clips[:1])
    assert graph.step(1).video_seconds.basis == "labelled spans"
    assert graph._repr_svg_().startswith("<svg")


def test_a_workspace_as_tables(built):
    workspace = load_workspace(built)
    steps, mentions, paths = workspace.steps(), workspace.mentions(), workspace.paths()
    seen = mentions[mentions.heard].groupby(["task", "step"]).video_id.nunique()
    assert seen.to_dict() == steps.set_index(["task", "step"]).videos.to_dict()
    assert paths.path.map(len).sum() == steps.videos.sum()
    evidence = workspace.evidence()
    heard = evidence.query("verdict == 'heard'")
    assert len(heard) == (mentions.heard & ~mentions.labelled).sum() > 0
    assert (heard.chance.between(0.3, 1) & (heard.quote != "")).all()
    assert set(evidence.query("verdict == 'inferred'").quote) <= {""}
    log = workspace.event_log(COFFEE.lower())
    assert log.groupby("case:concept:name")["time:timestamp"].is_monotonic_increasing.all()
    assert (log.end_timestamp > log.start_timestamp).all()
    assert set(log["concept:name"]) == set(steps[steps.task == COFFEE].text)


def test_one_more_video_is_aligned_with_what_a_workspace_learned_and_changes_nothing(workspace, tmp_path):
    idle = ["it has been raining here all week", "sorry about the noise that is my dog"]
    told = [
        "choose a pot that is slightly larger",
        "now water it thoroughly",
        "slide the plant out of its old container",
    ]
    video = write(tmp_path / "new.vtt", vtt([line for step in told for line in (*idle, step)]))
    before = {file: file.stat().st_mtime_ns for file in workspace.rglob("*")}
    (found,) = records(scriptgraph("ground", "--workspace", workspace, "--task", "repot a houseplant", video))
    assert [mention["step"] for mention in found["path"] if mention["heard"]] == [0, 6, 2]
    assert found["departs"]["swapped"] == [[2, 6]]
    assert 1 not in found["departs"]["skipped"]  # it is optional
    assert {file: file.stat().st_mtime_ns for file in workspace.rglob("*")} == before
    assert (
        "Is it 'Repot"
        in scriptgraph("ground", "--workspace", workspace, "--task", "Repot a plant", video, code=1).stderr
    )
