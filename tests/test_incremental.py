import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
from helpers import drop_video, dvc, environment, graphs, scriptgraph, wait_for
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from scriptgraph.params import load_params
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.storage.cache import Cache
from scriptgraph.workspace.dag import warm

# A video's id, and which speech it now has; None removes it. One id is that of a video in the sources.
changes = st.lists(
    st.tuples(st.sampled_from(["a", "b", "synthetic-coffee-01"]), st.none() | st.integers(0, 23)),
    min_size=1,
    max_size=4,
)


def alignments(workspace):
    """An entry for each alignment of a task in the cache. One that is written again gets a new row id."""
    found = set()
    for shard in (workspace / ".scriptgraph/cache").glob("*.sqlite"):
        with closing(sqlite3.connect(shard)) as connection:
            found |= set(connection.execute("SELECT key, rowid FROM entries WHERE key LIKE '% knowledge'"))
    return found


@settings(max_examples=1, phases=[Phase.explicit])  # each takes a minute; add Phase.generate to search further
@given(st.lists(changes, min_size=1, max_size=3).filter(lambda rounds: len(set(rounds[0])) > 1))
@example([[("a", 1), ("b", 2), ("synthetic-coffee-01", 3)], [("a", 4), ("synthetic-coffee-01", None)]])
def test_any_history_of_changes_gives_the_graphs_of_a_run_from_scratch(built, tmp_path_factory, rounds):
    folder = tmp_path_factory.mktemp("history")
    workspace, scratch = shutil.copytree(built, folder / "workspace", symlinks=True), folder / "scratch"
    assert len(alignments(workspace)) == 2
    for edits in rounds:
        before = alignments(workspace)
        for video, speech in edits:
            file = drop_video(workspace, video, speech or 0)
            if speech is None:
                file.unlink()
        dvc(workspace, "repro")
        assert len(alignments(workspace) - before) <= 1  # the other narrated task is left alone
    scriptgraph("init", scratch, "--model", "markov")
    shutil.copytree(workspace / "data/inbox", scratch / "data/inbox", dirs_exist_ok=True)
    dvc(scratch, "repro")
    assert graphs(workspace) == graphs(scratch)
    assert (workspace / "reports/metrics.json").read_text() == (scratch / "reports/metrics.json").read_text()


def test_a_changed_step_costs_only_its_own_pairs(tmp_path):
    reader, read = TrainedReader(cache=Cache(tmp_path)), []
    pairs = [(f"now we stir it {times} times", step) for times in range(20) for step in ("Stir", "Bake")]
    (before,), logits = reader.videos([pairs]), reader._logits
    reader._logits = lambda some, voice: read.extend(some) or logits(some, voice)
    (after,) = reader.videos([[("now pour it", "Pour"), *pairs]])
    assert read == [("now pour it", "Pour")]
    assert (after[1:] == before).all()
    assert (TrainedReader().videos([pairs[:1]])[0] == before[:1]).all()  # whatever else was read with it


@pytest.mark.skipif(sys.platform != "linux", reason="stages are forked only on Linux")
def test_a_killed_run_leaves_no_process_and_the_next_gives_the_same_bytes(workspace, built):
    def forks():
        found = psutil.process_iter(["cmdline", "cwd"])
        return [
            one for one in found if warm.__name__ in (one.info["cmdline"] or ()) and one.info["cwd"] == str(workspace)
        ]

    def reports(folder):
        return {file.name: file.read_bytes() for file in (folder / "reports").rglob("*") if file.is_file()}

    shutil.rmtree(workspace / ".scriptgraph/cache")
    command = ["dvc", "repro", "--force", "--downstream", "ground_narration"]
    with subprocess.Popen(command, cwd=workspace, env=environment()) as run:
        wait_for(lambda: len(forks()) > 1)
        run.kill()
    wait_for(lambda: not forks(), 20)
    dvc(workspace, "repro")
    assert reports(workspace) == reports(built)


def test_without_a_gpu_init_chooses_markov_unless_told(tmp_path):
    for name, flags in {"markov": (), "bart": ("-S", "train.model=bart")}.items():
        told = scriptgraph("init", tmp_path / name, *flags, env={"CUDA_VISIBLE_DEVICES": ""}).stderr
        assert (load_params(tmp_path / name / "params.yaml").train.model, "For BART" in told) == (name, not flags)
