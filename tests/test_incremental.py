import re
import shutil

from helpers import drop_video, dvc, graphs, scriptgraph, stages_run
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

# A video's id, and which speech it now has; None removes it. One id is that of a video in the sources.
changes = st.lists(
    st.tuples(st.sampled_from(["a", "b", "synthetic-coffee-01"]), st.none() | st.integers(0, 23)),
    min_size=1,
    max_size=4,
)


@settings(max_examples=1, phases=[Phase.explicit])  # each takes a minute; add Phase.generate to search further
@given(st.lists(changes, min_size=1, max_size=3).filter(lambda rounds: len(set(rounds[0])) > 1))
@example([[("a", 1), ("b", 2), ("synthetic-coffee-01", 3)], [("a", 4), ("synthetic-coffee-01", None)]])
def test_any_history_of_changes_gives_the_graphs_of_a_run_from_scratch(built, tmp_path_factory, rounds):
    folder = tmp_path_factory.mktemp("history")
    workspace, scratch = shutil.copytree(built, folder / "workspace", symlinks=True), folder / "scratch"
    for edits in rounds:
        for video, speech in edits:
            file = drop_video(workspace, video, speech or 0)
            if speech is None:
                file.unlink()
        done = dvc(workspace, "repro")
        if "ground_narration" in stages_run(done):  # the other narrated task is left alone
            assert int(re.search(r"Aligned (\d+) of 2 tasks", done.stderr)[1]) <= 1
    scriptgraph("init", scratch, "--model", "markov")
    shutil.copytree(workspace / "data/inbox", scratch / "data/inbox", dirs_exist_ok=True)
    dvc(scratch, "repro")
    assert graphs(workspace) == graphs(scratch)
    assert (workspace / "reports/metrics.json").read_text() == (scratch / "reports/metrics.json").read_text()
