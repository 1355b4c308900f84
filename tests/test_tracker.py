import numpy as np
import pytest
from helpers import records, scriptgraph, write, write_lines

from scriptgraph import ScriptgraphError
from scriptgraph.api.graphs import Graph
from scriptgraph.graph.building import build_graph
from scriptgraph.paths import move_shares
from scriptgraph.records import Library, PathSet, Step

STEPS = (
    "Melt the butter",
    "Beat the eggs",
    "Add the sugar",
    "Stir the mixture",
    "Sift in the flour",
    "Stir the mixture",
    "Pour the batter into the tin",
    "Bake in the oven for 20 to 30 minutes",
)


@pytest.fixture(scope="module")
def file(params):
    paths, library = (tuple(range(8)),) * 9, Library("Bake a Cake", tuple(map(Step, STEPS)), notes=("The oven is hot",))
    return build_graph(PathSet(library.task, STEPS, paths), move_shares(paths, 8), params, library)


@pytest.fixture
def tracker(file):
    return Graph(file).track()


def heard(tracker, remark):
    return [step.id for step in tracker.hear(remark).done]


@pytest.mark.parametrize(
    "remark",
    [
        "I haven't added the sugar yet",
        "didnt melt the butter and beat the eggs",
        "I forgot the sugar",
        "no sugar for me",
        "Did I add the sugar?",
        "how much sugar",
        "the sugar?",
        "I'm going to melt the butter and then beat the eggs",
        "I'll add the sugar now",
        "I am still beating the eggs",
        "I have eggs at home",
        "I love sugar",
        "not done yet",
        "lovely weather today",
        "",
    ],
)
def test_negations_questions_intentions_and_chatter_finish_nothing(tracker, remark):
    assert (heard(tracker, remark), tracker.done) == ([], ())


@pytest.mark.parametrize(
    ("remark", "steps"),
    [
        ("I melted the butter and beat the eggs", [0, 1]),
        ("The butter is melted, but I haven't beaten the eggs", [0]),
        ("I added the sugar. Should I sift the flour?", [2]),
        ("i added the sugar what's next", [2]),
        ("the batter is in the tin", [6]),
        ("Ok, done!", [0]),
    ],
)
def test_what_a_remark_finishes(tracker, remark, steps):
    assert heard(tracker, remark) == steps


def test_the_place_in_the_graph_settles_doubtful_words(tracker):
    assert {step.id for step in tracker.hear("I stirred the mixture").unsure} == {3, 5}
    for step in np.arange(3):
        tracker.mark(step)
    assert [heard(tracker, remark) for remark in ("I stirred the mixture", "done", "I stirred the mixture")] == [
        [3],
        [4],
        [5],
    ]


def test_state_missed_steps_warnings_and_time(file, tracker):
    for step in (0, 2, 2, 3, 4, 5, 7):
        tracker.mark(step)
    tracker.undo()
    assert (tracker.done, tracker.missed(), tracker.warnings()) == ((0, 2, 2, 3, 4, 5), (1,), ())
    later = Graph(file).track(tracker.to_json())
    later.mark(6)
    assert ([step.id for step in later.next_steps()], later.warnings()) == ([7], ("The oven is hot",))
    left = tracker.time_left()
    assert (left.seconds, left.low, left.high, left.video_seconds, left.unknown) == (1500, 1200, 1800, 0, (6,))
    with pytest.raises(ScriptgraphError, match="other steps"):
        Graph(file.model_copy(update={"task": "Other"})).track(tracker.to_json())


@pytest.mark.slow
def test_match_and_follow(file, tmp_path):
    questions = write_lines(
        tmp_path / "q.jsonl", [{"steps": STEPS, "said": said} for said in ("Eggs beaten.", "Which eggs?")]
    )
    assert [answer["done"] for answer in records(scriptgraph("match", questions))] == [[1], []]
    talk = scriptgraph(
        "follow", write(tmp_path / "cake.json", file.model_dump_json()), input="I beat the eggs\nundo\n99\n"
    ).stdout
    assert "Done: Beat the eggs\nMissed: Melt the butter (0)\nNext: Add the sugar (2)" in talk
    assert "There is no step 99" in talk
