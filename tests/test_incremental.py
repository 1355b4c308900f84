"""What runs again when something changes, and that nothing which changes is lost."""

import json
import os
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from helpers import COFFEE, drop_video, dvc, graphs, repro, sample_speech, scriptgraph, stages_run, vtt, write
from hypothesis import given, settings
from hypothesis import strategies as st

from scriptgraph import load_workspace
from scriptgraph.params import load_params, read_yaml
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.storage import versions
from scriptgraph.storage.cache import Cache
from scriptgraph.workspace.entry import STAGES

# A video's id, and which speech it now has; None removes it. One id is that of a video in the sources.
edits = st.dictionaries(st.sampled_from(["a", "b", "synthetic-coffee-01"]), st.none() | st.integers(0, 3), min_size=1)


def outputs(folder):
    return graphs(folder), (folder / "reports/metrics.json").read_text(), (folder / "reports/index.html").read_text()


@settings(max_examples=4)
@given(st.lists(edits, min_size=2, max_size=2))
def test_a_history_of_changes_gives_the_outputs_of_one_run(built, tmp_path_factory, rounds):
    folder = tmp_path_factory.mktemp("history")
    workspace, direct = (shutil.copytree(built, folder / name) for name in ("workspace", "direct"))
    for changes in rounds:
        for video, speech in changes.items():
            file = drop_video(workspace, video, speech or 0)
            if speech is None:
                file.unlink()
        assert set(re.findall(r"Inducing (.*)", repro(workspace))) <= {COFFEE}
    shutil.copytree(workspace / "data/inbox", direct / "data/inbox", dirs_exist_ok=True)
    repro(direct)
    assert outputs(workspace) == outputs(direct)


def test_a_run_from_the_cache_gives_the_outputs_of_one_without(workspace):
    drop_video(workspace, "new")
    repro(workspace)
    cached = outputs(workspace)
    shutil.rmtree(workspace / ".scriptgraph")
    repro(workspace)
    assert outputs(workspace) == cached


def test_what_changes_while_a_stage_runs_is_taken_in_by_the_next_run(workspace, built, tmp_path):
    late = drop_video(tmp_path, "late")
    correction = write(tmp_path / "overrides.yaml", f"format: 1\ntasks:\n  {COFFEE}:\n    optional: [0]\n")
    dag = (workspace / "dvc.yaml").read_text()
    dag = dag.replace("stage collect", f"stage collect && cp '{late}' data/inbox")
    write(workspace / "dvc.yaml", dag.replace("stage ground", f"stage ground && cp '{correction}' ."))
    dvc(workspace, "repro", "ground")
    dvc(workspace, "repro")
    before, after = (graphs(folder)["brew-pour-over-coffee"] for folder in (built, workspace))
    assert (after["videos"], after["steps"][0]["status"]) == (before["videos"] + 1, "optional")


def test_a_version_follows_the_package_and_the_defaults_that_a_workspace_leaves_out(workspace, monkeypatch):
    def noted():
        scriptgraph("stage", "version", cwd=workspace)
        return {file.name: file.read_text() for file in (workspace / ".scriptgraph/versions").iterdir()}

    def changed(before):
        return {name for name, version in noted().items() if version != before[name]}

    first = noted()
    write(workspace / "params.yaml", re.sub(r"  k2: .*\n", "  k2: 0.7\n", (workspace / "params.yaml").read_text()))
    assert changed(first) == {"ground"}
    second = noted()
    monkeypatch.setitem(versions.RESULTS, "reading", 0)
    assert changed(second) == set(STAGES[1:])


@pytest.mark.parametrize("name", STAGES[1:])
def test_a_stage_opens_only_what_it_declares(workspace, name):
    drop_video(workspace, "new")
    write(workspace / "overrides.yaml", f"format: 1\ntasks:\n  {COFFEE}:\n    optional: [0]\n")
    repro(workspace, STAGES[STAGES.index(name) - 1])
    opened, watching = [], True
    sys.addaudithook(lambda event, given: watching and event == "open" and opened.append(given[0]))
    with chdir(workspace):
        scriptgraph("stage", name)
        watching = False
        files = {Path(file).absolute() for file in opened if isinstance(file, str | os.PathLike)}
    stage = read_yaml(workspace / "dvc.yaml")["stages"][name]
    entries = [entry for key in ("deps", "outs", "metrics") for entry in stage.get(key, ())]
    declared = [entry if isinstance(entry, str) else next(iter(entry)) for entry in entries]
    allowed = [
        workspace / path.replace("${sources}", "data/sample")
        for path in (*declared, ".scriptgraph", "params.yaml", "dvc.yaml")
    ]
    inside = [
        file for file in files if file.is_relative_to(workspace) and ".partial" not in str(file) and file.is_file()
    ]
    assert inside
    assert [file for file in inside if not any(map(file.is_relative_to, allowed))] == []


def test_links_and_odd_names_in_the_inbox_stop_no_run(workspace, built, tmp_path):
    (workspace / "data/inbox/linked").symlink_to(drop_video(tmp_path / "elsewhere", "far").parent)
    (workspace / "data/inbox/gone [1].vtt").symlink_to(tmp_path / "nowhere")
    odd = drop_video(workspace, "odd", 1)
    odd.rename(odd.with_name(os.fsdecode(b"caf\xe9 " + odd.name.encode())))
    log = dvc(workspace, "repro", "collect").stderr
    report = json.loads((workspace / "reports/inbox.json").read_text())
    assert report["videos"] == 2
    assert "gone [1].vtt" in str(report)
    assert "caf? How to" in log
    drop_video(tmp_path / "elsewhere", "further", 2)
    assert stages_run(dvc(workspace, "repro", "collect")) == ["collect"]


def test_the_inbox_replaces_only_the_same_video_and_a_copy_counts_once(tmp_path):
    for number in range(3):
        write(tmp_path / f"videos/Make Coffee/clip{number}.vtt", vtt(sample_speech(number)))
    scriptgraph("init", folder := tmp_path / "new", "--videos", tmp_path / "videos", "--model", "markov")
    steps = {"steps": ["Boil water in the kettle", "Grind the beans", "Serve in a mug"]}
    write(folder / "overrides.yaml", json.dumps({"format": 1, "tasks": {"Make Coffee": steps}}))
    write(folder / "data/inbox/Make Soup/clip1.vtt", vtt(["now chop the leeks", "then simmer them in the stock"]))
    write(folder / "data/inbox/Make Coffee/clip2.vtt", vtt(["first boil the water in the kettle"]))
    write(folder / "data/inbox/Make Coffee/clip0 again.vtt", vtt(sample_speech(0)))
    repro(folder, "ground")
    videos = {(row.task, row.video_id): row for row in load_workspace(folder).paths().itertuples()}
    assert videos.keys() == {
        *(("Make Coffee", name) for name in ("clip0", "clip1", "clip2", "clip0 again")),
        ("Make Soup", "inbox/Make Soup/clip1"),
    }
    assert videos["Make Coffee", "clip0 again"].dropped == "a copy of clip0"
    assert len(videos["Make Coffee", "clip2"].path) <= 1 < len(videos["Make Coffee", "clip1"].path)


def test_a_new_folder_in_the_inbox_is_a_new_task_unless_it_only_sorts_videos(workspace):
    write(workspace / "data/inbox/Fold a Towel/one.vtt", vtt(["lay the towel flat on the table"]))
    for batch in ("2027-01-02", "uploads"):
        file = drop_video(workspace, batch)
        write(file.parent / batch / file.name, file.read_text())
        file.unlink()
    repro(workspace, "collect")
    tasks = re.findall(r"== (.*)", (workspace / "reports/review/tasks.txt").read_text())
    assert tasks[3:] == ["Fold a Towel"]


def test_a_changed_step_costs_only_its_own_pairs(tmp_path):
    reader, read = TrainedReader(cache=Cache(tmp_path)), []
    pairs = [(f"now we stir it {times} times", step) for times in range(20) for step in ("Stir", "Bake")]
    (before,), logits = reader.videos([pairs]), reader._logits
    reader._logits = lambda some, voice: read.extend(some) or logits(some, voice)
    (after,) = reader.videos([[("now pour it", "Pour"), *pairs]])
    assert read == [("now pour it", "Pour")]
    assert (after[1:] == before).all()
    assert (TrainedReader().videos([pairs[:1]])[0] == before[:1]).all()  # whatever else was read with it


def test_without_a_gpu_init_chooses_markov_unless_told(tmp_path):
    for name, flags in {"markov": (), "bart": ("-S", "train.model=bart")}.items():
        told = scriptgraph("init", tmp_path / name, *flags, env={"CUDA_VISIBLE_DEVICES": ""}).stderr
        assert (load_params(tmp_path / name / "params.yaml").train.model, "For BART" in told) == (name, not flags)
