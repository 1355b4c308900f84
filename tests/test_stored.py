"""What users stored with each released format still opens. The files under stored/ never change."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import drop_video, dvc, graphs, run, stages_run, vtt, write

from scriptgraph import load_graph, load_model, load_workspace
from scriptgraph.workspace.dag.rendering import render
from scriptgraph.workspace.stages.split import is_held_out

VERSIONS = sorted(Path(__file__).with_name("stored").iterdir())
REPOTTING = [
    "first I choose a pot that is a little larger",
    "now slide the plant out of its old container",
    "gently tease those roots apart with your fingers",
    "I am not going to trim the yellow leaves today",
    "then we fill it in with some fresh potting soil",
    "and last of all water it really thoroughly",
]
pytestmark = pytest.mark.parametrize("stored", VERSIONS, ids=lambda folder: folder.name)


def test_a_graph(stored):
    graph = load_graph(stored / "graph.json")
    assert (graph.task, graph.optional, graph.interchangeable) == ("Repot a Houseplant", (1,), ((3, 4),))
    assert graph.complete([0, 2, 3]) == list(graph.steps[4:])


def test_a_model_gives_the_answers_that_it_gave(stored, tmp_path):
    archives = sorted(stored.glob("models*.zip"))
    assert archives
    for archive in archives:
        shutil.unpack_archive(archive, folder := tmp_path / archive.stem)
        recorded = stored / f"{archive.stem.replace('models', 'answers')}.json"
        for name, expected in json.loads(recorded.read_text()).items():
            answers = load_model(folder / name).next_steps("Patch a Bicycle Tube", [0, 1, 2])
            assert {step.text: step.probability for step in answers} == pytest.approx(expected, abs=1e-3)


def test_a_workspaces_evidence_opens_whole_and_what_it_learned_grounds_a_video(stored, tmp_path):
    shutil.unpack_archive(stored / "workspace.zip", tmp_path)
    evidence, paths = load_workspace(tmp_path).evidence(), load_workspace(tmp_path).paths()
    shown = evidence.query("verdict in ('heard', 'labelled')").groupby(["task", "video_id"]).step.unique()
    assert {key: tuple(steps) for key, steps in shown.items()} == {
        (row.task, row.video_id): tuple(row.path) for row in paths.itertuples() if len(row.path)
    }
    if stored.name != "1":  # which stored nothing that it learned
        (found,) = load_workspace(tmp_path).ground("Repot a Houseplant", [write(tmp_path / "new.vtt", vtt(REPOTTING))])
        assert [mention["step"] for mention in found["path"] if mention["heard"]] == [0, 2, 3, 5, 6]
        assert [denial["step"] for denial in found["denied"]] == [4]


@pytest.mark.slow
def test_a_workspace_opens_and_runs_untouched(stored, tmp_path):
    shutil.unpack_archive(stored / "workspace.zip", tmp_path)
    assert load_workspace(tmp_path).paths().labelled.sum() == 60
    before, own = graphs(tmp_path), [(tmp_path / name).read_text() for name in ("dvc.yaml", "params.yaml")]
    run("git", "init", "-q", cwd=tmp_path)
    log = dvc(tmp_path, "repro").stderr
    assert {name: graph["videos"] for name, graph in graphs(tmp_path).items()} == {
        name: graph["videos"] for name, graph in before.items()
    }
    assert all(graph["plan"] for graph in graphs(tmp_path).values())
    assert [(tmp_path / name).read_text() for name in ("dvc.yaml", "params.yaml")] == own
    assert ("scriptgraph upgrade" in log) == (own[0] != render())
    assert stages_run(dvc(tmp_path, "repro")) == []

    # A held-out video changes no training path, and the model that users get must still learn of it.
    drop_video(tmp_path, held_out := next(f"new-{n}" for n in range(9) if is_held_out(f"new-{n}", 0.4)))
    dvc(tmp_path, "repro")
    assert graphs(tmp_path)["brew-pour-over-coffee"]["videos"] == before["brew-pour-over-coffee"]["videos"] + 1
    final = json.loads((tmp_path / "models/final/model.json").read_text())
    assert sum(len(task["paths"]) for task in final["tasks"]) == sum(
        graph["videos"] for graph in graphs(tmp_path).values()
    )
    assert held_out in set(load_workspace(tmp_path).paths().video_id)
