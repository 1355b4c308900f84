"""What users stored with each released format still opens. The files under stored/ never change."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import dvc, graphs, run

from scriptgraph import load_graph, load_model
from scriptgraph.core.records import Grounding
from scriptgraph.workspace.tables import read_table

VERSIONS = sorted(Path(__file__).with_name("stored").iterdir())
pytestmark = pytest.mark.parametrize("stored", VERSIONS, ids=lambda folder: folder.name)


def test_a_graph(stored):
    graph = load_graph(stored / "graph.json")
    assert (graph.task, graph.optional, graph.interchangeable) == ("Repot a Houseplant", (1,), ((3, 4),))
    assert graph.complete([0, 2, 3]) == list(graph.steps[4:])


@pytest.mark.parametrize("name", ["markov", "bart"])
def test_a_model_gives_the_answers_that_it_gave(stored, name, tmp_path):
    shutil.unpack_archive(stored / "models.zip", tmp_path)
    answers = load_model(tmp_path / name).next_steps("Patch a Bicycle Tube", [0, 1, 2])
    expected = json.loads((stored / "answers.json").read_text())[name]
    assert {step.text: step.probability for step in answers} == pytest.approx(expected, abs=1e-3)


def test_a_workspace_opens_and_runs(stored, tmp_path):
    shutil.unpack_archive(stored / "workspace.zip", tmp_path)
    videos = list(read_table(tmp_path / "data/grounded/groundings.parquet", Grounding))
    assert sum(video.labelled for video in videos) == 60
    before = graphs(tmp_path)
    run("git", "init", "-q", cwd=tmp_path)
    dvc(tmp_path, "repro")
    assert {name: graph["videos"] for name, graph in graphs(tmp_path).items()} == {
        name: graph["videos"] for name, graph in before.items()
    }
