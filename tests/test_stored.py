"""What users stored with each released format still opens. The files under stored/ never change."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import graphs, repro, scriptgraph, vtt, write

from scriptgraph import load_graph, load_model, load_workspace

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
            # Models whose list was added to their paths now have it mixed in, as every other does.
            manifest = json.loads((folder / name / "model.json").read_text())
            was_added = manifest.get("straying") and manifest.get("list_blend", "added") == "added"
            found = {step.text: step.probability for step in answers}
            assert found == pytest.approx(expected, abs=0.15 if was_added else 1e-3)
            assert next(iter(found)) == max(expected, key=expected.get)


def test_a_workspaces_evidence_opens_whole_and_what_it_learned_grounds_a_video(stored, tmp_path):
    shutil.unpack_archive(stored / "workspace.zip", tmp_path)
    evidence, paths = load_workspace(tmp_path).evidence(), load_workspace(tmp_path).paths()
    shown = evidence.query("verdict in ('heard', 'labelled')").groupby(["task", "video_id"]).step.unique()
    assert {key: tuple(steps) for key, steps in shown.items()} == {
        (row.task, row.video_id): tuple(row.path) for row in paths.itertuples() if len(row.path)
    }
    steps = load_workspace(tmp_path).steps()
    assert set(zip(evidence.task, evidence.step, evidence.text)) == set(zip(steps.task, steps.step, steps.text))
    if stored.name != "1":  # which stored nothing that it learned
        (found,) = load_workspace(tmp_path).ground("Repot a Houseplant", [write(tmp_path / "new.vtt", vtt(REPOTTING))])
        assert [mention["step"] for mention in found["path"] if mention["heard"]] == [0, 2, 3, 5, 6]
        assert [denial["step"] for denial in found["denied"]] == [4]


@pytest.mark.slow
def test_a_workspace_is_told_to_upgrade_and_then_runs_with_all_its_videos(stored, tmp_path):
    shutil.unpack_archive(stored / "workspace.zip", tmp_path)
    before = graphs(tmp_path)
    assert "Run `scriptgraph upgrade`" in scriptgraph("stage", "link_code", cwd=tmp_path, code=1).stderr
    scriptgraph("upgrade", cwd=tmp_path)
    repro(tmp_path)
    assert len(before) == 3
    for name, graph in graphs(tmp_path).items():
        assert graph["videos"] == before.pop(name)["videos"]
    assert not before
    assert load_workspace(tmp_path).paths().labelled.sum() == 60
