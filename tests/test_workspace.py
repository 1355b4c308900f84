"""The DAG, under the real DVC."""

import json

import pandas as pd
import pytest
from helpers import (
    COFFEE,
    ROOT,
    drop_video,
    dvc,
    graphs,
    repro,
    run,
    sample_speech,
    scriptgraph,
    stages_run,
    vtt,
    write,
)

from scriptgraph import load_workspace
from scriptgraph.params import edit_params, read_yaml
from scriptgraph.workspace.split import is_held_out

SAMPLE = ROOT / "data/sample"


@pytest.mark.parametrize(
    ("task", "skipped", "swapped"),
    [
        ("brew-pour-over-coffee", "filter", ("water", "beans")),
        ("repot-a-houseplant", "mesh", ("roots", "leaves")),
        ("patch-a-bicycle-tube", "chalk", ("patch", "thorns")),
    ],
)
def test_the_samples_planted_relations_come_out(built, task, skipped, swapped):
    graph = graphs(built)[task]
    ids = {word: step["id"] for step in graph["steps"] for word in step["text"].lower().split()}
    assert graph["optional"] == [ids[skipped]]
    assert graph["interchangeable"] == [sorted(ids[word] for word in swapped)]


def test_users_get_the_model_that_saw_everything_and_metrics_come_from_the_other(built):
    def paths_in(model):
        return sum(len(task["paths"]) for task in json.loads((built / model / "model.json").read_text())["tasks"])

    videos = pd.read_parquet(built / "data/grounded/groundings.parquet").query("dropped == ''")
    assert list(videos.held_out) == [is_held_out(video, 0.4) for video in videos.video_id]
    assert paths_in("models/scored") == (~videos.held_out).sum() < len(videos) / 2
    assert paths_in("models/final") == sum(graph["videos"] for graph in graphs(built).values()) == len(videos)


def test_changes_rerun_only_what_they_touch_and_old_commits_come_back(workspace, built):
    assert stages_run(dvc(workspace, "repro")) == []
    edit_params(workspace / "params.yaml", {"decode.edge_threshold": 0.45})
    assert stages_run(dvc(workspace, "repro")) == ["report"]
    assert (
        json.loads(dvc(workspace, "metrics", "diff", "--json").stdout)["reports/metrics.json"]["graphs.edges"]["diff"]
        < 0
    )

    edit_params(workspace / "params.yaml", {"narration.presence": 0.6, "train.markov.spread": 0.3})
    assert stages_run(dvc(workspace, "repro")) == ["ground", "train", "decode", "report"]
    assert "validation_loss" in dvc(workspace, "plots", "diff", "--json").stdout
    run("git", "checkout", "-q", ".", cwd=workspace)
    dvc(workspace, "checkout")
    assert graphs(workspace) == graphs(built)
    assert (workspace / "models/final/model.json").read_text() == (built / "models/final/model.json").read_text()


def test_experiments(workspace):
    run("git", "config", "user.name", "test", cwd=workspace)
    run("git", "config", "user.email", "test@localhost", cwd=workspace)
    dvc(workspace, "exp", "run", "-S", "decode.edge_threshold=0.45", "--name", "sparse")
    assert "graphs.edges" in dvc(workspace, "exp", "diff", "HEAD", "sparse").stdout


def test_push_then_pull_into_a_fresh_clone(workspace, tmp_path):
    clone = tmp_path / "clone"
    run("git", "clone", "-q", workspace, clone)
    for folder, verb in ((workspace, "push"), (clone, "pull")):
        dvc(folder, "remote", "add", "--default", "store", tmp_path / "store")
        dvc(folder, verb)
    assert graphs(clone) == graphs(workspace)
    assert stages_run(dvc(clone, "repro")) == []


def test_overrides_correct_a_graph_and_those_that_match_nothing_are_reported(workspace, built):
    plant = "Repot a Houseplant"
    corrections = {
        "required": ["cover the drainage hole with mesh"],
        "optional": ["6", "Watter it"],
        "order": ["Trim away yellow leaves", "Tease the roots apart"],
        "reject": [{"video": "synthetic-houseplant-05", "step": "Choose a slightly larger pot"}],
        "videos": {"exclude": ["synthetic-housplant-01"]},
    }
    write(workspace / "overrides.yaml", json.dumps({"format": 1, "tasks": {plant: corrections}}))
    # One of the narrated videos is labelled too, so that narration can be scored.
    video = load_workspace(built).mentions().query("video_id == 'synthetic-coffee-03'")
    rows = pd.DataFrame(
        {"task": COFFEE, "video": video.video_id, "start": video.start, "end": video.end, "label": "serve"}
    )
    rows.tail(1).to_csv(workspace / "data/sample/labelled/more.csv", index=False)
    log = repro(workspace)
    assert "no step 'Watter it'" in log
    assert "no video 'synthetic-housplant-01'. Is it 'synthetic-houseplant-01'?" in log
    before, after = (graphs(folder)["repot-a-houseplant"] for folder in (built, workspace))
    assert (after["optional"], after["interchangeable"], after["plan"]["parts"]) == ([6], [], [0, 1, 2, 4, 3, 5, 6])
    assert [4, 3] in after["requires"]
    assert after["steps"][0]["videos"] == before["steps"][0]["videos"] - 1
    scores = json.loads((workspace / "reports/metrics.json").read_text())["narration_against_labels"]
    assert (scores["videos"], scores["precision"]) == (1, pytest.approx(1 / len(video), abs=1e-3))


def test_labelled_videos_alone_with_bart_and_overrides(tmp_path, small_bart):
    folder = tmp_path / "labelled"
    scriptgraph("init", folder, "--labels", SAMPLE / "labelled/labels.csv", "--model", "bart")
    edit_params(folder / "params.yaml", {"train.bart.checkpoint": str(small_bart), "train.bart.epochs": 2})
    corrections = {COFFEE: {"labels": {"serve": "Drink up"}, "videos": {"exclude": ["synthetic-coffee-30"]}}}
    write(folder / "overrides.yaml", json.dumps({"format": 1, "tasks": corrections}))
    repro(folder)
    coffee = graphs(folder)["brew-pour-over-coffee"]
    assert (coffee["videos"], coffee["steps"][-1]["text"]) == (19, "Drink up")
    assert len(pd.read_csv(folder / "reports/loss.csv")) == 2


@pytest.mark.slow
def test_untitled_narration_with_own_steps_beside_tasks_that_lack_things(tmp_path):
    folder = tmp_path / "narrated"
    for number in range(3):
        write(tmp_path / f"captions/{number}.vtt", vtt(sample_speech(number)))
    tasks = write(tmp_path / "tasks.txt", f"{COFFEE}\nPatch Jeans\nPatch a Roof\n")
    scriptgraph(
        "init",
        folder,
        "--model=markov",
        "--tasks",
        tasks,
        "--wikihow",
        SAMPLE / "articles",
        "--captions",
        tmp_path / "captions",
    )
    steps = ["Boil water in the kettle", "Grind the beans", "Let it bloom", "Serve in a mug"]
    write(folder / "overrides.yaml", json.dumps({"format": 1, "tasks": {COFFEE: {"steps": steps}}}))
    found = scriptgraph("check", cwd=folder).stdout
    assert "Patch Jeans: 1 candidate articles; NO VIDEOS" in found
    assert "Patch a Roof: NO ARTICLE (nearest: How to Patch" in found
    log = repro(folder)
    assert "3 by their captions" in log
    assert "No graph for Patch Jeans: no video was found" in log
    assert "No graph for Patch a Roof: no article" in log
    (graph,) = graphs(folder).values()
    assert (graph["videos"], [step["text"] for step in graph["steps"]]) == (3, steps)


def test_bad_params_and_missing_files_fail_at_once(workspace, tmp_path):
    assert "no such file" in scriptgraph("init", tmp_path / "new", "--tasks", tmp_path / "absent", code=1).stderr
    assert not (tmp_path / "new").exists()
    assert "not empty" in scriptgraph("init", workspace, code=1).stderr
    (workspace / "data/sample/tasks.txt").unlink()
    assert "tasks.txt is missing" in scriptgraph("check", cwd=workspace, code=1).stderr
    write(workspace / "params.yaml", "decode:\n  edge_threshold: 17.5\n")
    assert "params.yaml: decode.edge_threshold" in scriptgraph("stage", "library", cwd=workspace, code=1).stderr


@pytest.mark.parametrize(
    "slip",
    ["  beams 40", "\tbeams: 40", "   beams: 40", "  beams: [40", '  beams: "40', "  samples: 40", "  beams: @40"],
)
def test_a_slip_in_params_is_told_by_its_line(tmp_path, slip):
    write(tmp_path / "dvc.yaml", (ROOT / "dvc.yaml").read_text())
    write(tmp_path / "params.yaml", f"decode:\n  samples: 400\n{slip}\n  method: beam\npredict:\n  beams: 8\n")
    (told,) = scriptgraph("check", cwd=tmp_path, code=1).stderr.splitlines()
    assert told.startswith("error: params.yaml, line 3: not valid YAML")
    assert told.endswith("and run again.")


def test_the_split_changes_nothing_that_is_published(workspace, built):
    edit_params(workspace / "params.yaml", {"split.train_share": 0.8})
    repro(workspace)
    assert graphs(workspace) == graphs(built)
    assert load_workspace(workspace).evidence().equals(load_workspace(built).evidence())


def test_a_held_out_video_changes_no_training_path(workspace, built):
    drop_video(workspace, next(f"new-{n}" for n in range(9) if is_held_out(f"new-{n}", 0.4)))
    repro(workspace, "ground")
    same = {
        file.name
        for file in (workspace / "data/paths").iterdir()
        if file.read_text() == (built / "data/paths" / file.name).read_text()
    }
    assert {"train.labelled.jsonl", "train.narrated.jsonl"} <= same
    assert "all.narrated.jsonl" not in same


def test_a_worse_setting_is_scored_on_the_same_cases_and_looks_worse(workspace, built):
    edit_params(workspace / "params.yaml", {"narration.heard": 1.0})
    repro(workspace)
    before, after = (json.loads((folder / "reports/metrics.json").read_text()) for folder in (built, workspace))
    assert after["prediction"]["test_cases"] == before["prediction"]["test_cases"]
    assert after["prediction"]["narrated"]["cases"] == before["prediction"]["narrated"]["cases"] > 0
    assert after["prediction"]["narrated"]["next_acc1"] < before["prediction"]["narrated"]["next_acc1"]
    assert after["grounding"]["narrated"]["coverage"] < before["grounding"]["narrated"]["coverage"]


def test_the_evidence_has_the_texts_of_its_own_run(workspace):
    steps = ["Water it thoroughly", "Tease the roots apart", "Choose a slightly larger pot"]
    write(workspace / "overrides.yaml", json.dumps({"format": 1, "tasks": {"Repot a Houseplant": {"steps": steps}}}))
    repro(workspace, "ground")
    evidence = load_workspace(workspace).evidence().query("task == 'Repot a Houseplant'")
    assert set(zip(evidence.step, evidence.text)) == set(enumerate(steps))


def test_a_label_keeps_its_id_when_videos_change_the_usual_order(workspace, built):
    rows = "".join(f"Patch a Bicycle Tube,new-{video},0,1,ring the bell\n" for video in range(9))
    write(workspace / "data/sample/labelled/more.csv", "task,video,start,end,label\n" + rows)
    repro(workspace)
    before, after = (
        [step["text"] for step in graphs(one)["patch-a-bicycle-tube"]["steps"]] for one in (built, workspace)
    )
    assert after == [*before, "Ring the bell"]


def test_label_ids_from_a_later_release_are_refused(workspace):
    write(workspace / "data/label_ids.json", '{"format": 2}')
    assert "from a later scriptgraph" in scriptgraph("stage", "library", cwd=workspace, code=1).stderr


def test_git_ignores_every_output_that_dvc_versions(built):
    stages = read_yaml(built / "dvc.yaml")["stages"].values()
    outs = [{out: {}} if isinstance(out, str) else out for stage in stages for out in stage["outs"]]
    versioned = {path for out in outs for path, flags in out.items() if flags.get("cache", True)}
    assert {f"/{path}" for path in versioned} <= set((ROOT / ".gitignore").read_text().split())
    assert run("git", "ls-files", *versioned, cwd=built).stdout == ""
