"""On public data and an independent scorer, where `benchmarks.common` finds them."""

import json
from pathlib import Path
from unittest.mock import ANY

import pytest
from helpers import records, run, scriptgraph, write

from benchmarks import data, labels
from benchmarks.common import DATA, SHARED, score
from benchmarks.graphs import requires
from scriptgraph.cli.input_files import read
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_pathsets
from scriptgraph.inputs.segments import read_labelled
from scriptgraph.inputs.speech.screen import read_screen
from scriptgraph.storage.disk import to_json

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs the evaluation data")
REFUSALS = {  # of files that are ambiguous
    "labels-day-fractions": "fraction of a day",
    "labels-elan": "no column `video`",
    "labels-excel-clock": "hours:minutes",
    "labels-milliseconds": "milliseconds",
}


def test_files_as_people_have_them():
    files = [file for file in (DATA / "formats").iterdir() if "wikihow" not in file.name]
    videos = list(read_captions(files, Skipped()))
    assert len(videos) == len(files)
    for video in videos:
        texts = [cue.text for cue in video.cues]
        assert len(set(texts)) > 0.9 * len(texts) > 5
        assert not any(mark in text for text in texts for mark in ("<c>", "&gt;", "&nbsp;", "-->"))
    articles = list(read_articles(DATA / "formats/wikihowAll_sampled.csv", Skipped()))
    assert sum(len(article.steps) for article in articles) > 4 * len(articles)
    assert read_pathsets(DATA / "formats/crosstask_wikihow_output_sequences.json", Skipped())[0].paths
    tasks, segments = read_labelled(DATA / "corpus/crosstask_release.zip", Skipped())
    assert (len(tasks), len({(segment.task, segment.video_id) for segment in segments})) == (18, 2750)


@pytest.mark.slow
@pytest.mark.parametrize("clip", ["002/04_Step_3.mp4", "004/04_Step_3.mp4", "009/04_Step_3.mp4"])
def test_a_sink_has_no_text(clip):
    assert read_screen(DATA / "video/handwash" / clip) == ()


def test_the_pipelines_metrics_agree_with_the_scorer(built, tmp_path):
    both = write(tmp_path / "both.jsonl", "".join(map(Path.read_text, sorted(built.glob("data/paths/test.*.jsonl")))))
    tests = write(tmp_path / "test.jsonl", "".join(to_json(task) + "\n" for task in read_pathsets(both, Skipped())))
    theirs = score("predictions", tests, built / "data/evaluation/predictions.jsonl")
    assert json.loads((built / "reports/metrics.json").read_text())["prediction"]["all"] == pytest.approx(
        theirs, abs=1e-4
    )


@pytest.mark.slow
def test_markov_on_the_papers_paths(tmp_path):
    test = DATA / "paths/crosstask.test.jsonl"
    queries = write(tmp_path / "queries", run("python", SHARED / "bin/score", "queries", test).stdout)
    scriptgraph("fit", DATA / "paths/crosstask.train.jsonl", "--out", tmp_path / "model", "--model", "markov")
    scores = score("predictions", test, records(scriptgraph("predict", tmp_path / "model", queries)))
    assert scores["next_acc1"] >= 0.735
    assert scores["completion_acc1"] >= 0.51


@pytest.mark.slow
def test_narration_on_a_shuffled_list_with_decoys():
    task = DATA / "narration/change-a-tire"
    found = records(scriptgraph("ground", "--steps", task / "steps.hard.txt", task / "raw_caption.json"))
    scores = score("grounding", task / "truth.hard.json", found)
    assert scores["step_f1"] >= 0.53
    assert scores["order_error"] <= 0.06
    assert scores["decoys_per_video"] <= 0.25
    assert scores["calibration_error"] <= 0.1


@pytest.mark.slow
def test_what_is_heard_against_human_times():
    task = DATA / "narration/make-french-toast"
    found = records(scriptgraph("ground", "--steps", task / "steps.txt", task / "raw_caption.json"))
    heard = [video | {"path": [mention for mention in video["path"] if mention["heard"]]} for video in found]
    assert score("grounding", task / "truth.json", heard)["step_f1"] >= 0.44  # the harder of the two tasks


@pytest.mark.slow
def test_label_matches_on_tasks_left_out():
    scores = labels.matching("ordered")
    assert scores["accuracy"] >= 0.5
    assert scores["kept_right"] >= 0.8


@pytest.mark.parametrize(("name", "least"), [("captaincook.clean", 0.9), ("captaincook.noisy", 0.86)])
@pytest.mark.slow
def test_requires_against_human_graphs(name, least):
    assert requires(name)["f1"] >= least


@pytest.mark.parametrize("expected", sorted(DATA.glob("inputs/*/expected.json")), ids=lambda file: file.parent.name)
def test_files_that_other_tools_write(expected):
    wanted = json.loads(expected.read_text())
    folder = expected.with_name("input")
    if refusal := wanted.get("refused") or REFUSALS.get(expected.parent.name):
        assert "refused" in wanted or wanted["or_refused"]
        with pytest.raises(ScriptgraphError, match=f"{folder.name}/labels.*{refusal}"):
            list(read([folder]))
        return
    found = list(read([folder]))
    articles = {}
    for part in (record for record in found if "steps" in record):
        articles.setdefault(part["title"], []).extend(part["steps"])
    assert articles == wanted.get("articles", {})
    labelled = [[row[name] for name in ("video", "start", "end", "label")] for row in found if "label" in row]
    assert labelled == wanted.get("labels", [])
    videos = {record["video_id"]: list(map(list, record["cues"])) for record in found if "cues" in record}
    assert len(videos) == len(wanted.get("videos", {}))

    def about(time):
        return ANY if time is None else pytest.approx(time, abs=wanted.get("within", 0))

    for ours, theirs in zip(sorted(videos.values()), sorted(wanted.get("videos", {}).values())):
        assert ours == [[about(start), about(end), text] for start, end, text in theirs]
    assert {video for video in wanted.get("videos", {}) if not video.startswith("any")} <= set(videos)


def test_the_evaluation_data_is_rebuilt_from_the_public_releases(tmp_path):
    sequences, narration = DATA / "formats/crosstask_wikihow_input_sequences.json", sorted(DATA.glob("narration/*"))
    data.build(
        tmp_path, DATA / "corpus/crosstask_release.zip", sequences, [task / "raw_caption.json" for task in narration]
    )

    def in_words(folder):
        tasks = [task for file in folder.glob("paths/crosstask.*") for task in read_pathsets(file, Skipped())]
        return sorted(
            (task.task, [task.steps[step] for step in path]) for task in tasks for path in task.paths + task.linear
        )

    assert in_words(tmp_path / "data") == in_words(DATA)
    for theirs in narration:
        ours = tmp_path / "data/narration" / theirs.name
        assert (ours / "steps.txt").read_text() == (theirs / "steps.txt").read_text()
        first, second = (json.loads((folder / "truth.json").read_text()) for folder in (ours, theirs))
        assert {video: sorted(own) for video, own in first.items()} == {
            video: sorted(own) for video, own in second.items()
        }
