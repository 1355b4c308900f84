import shutil
import sqlite3
from contextlib import closing

from helpers import drop_video, dvc, graphs, scriptgraph
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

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
