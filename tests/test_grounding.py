import numpy as np
import pytest
from helpers import records, scriptgraph, vtt, write

from scriptgraph.grounding.labelled_videos import ground_labelled
from scriptgraph.grounding.retrieval import search, settle, similar_titles
from scriptgraph.reader.label_matches import match_labels
from scriptgraph.reader.passages import make_windows
from scriptgraph.records import Cue, Library, Segment, Step
from scriptgraph.steps.labels import with_labels
from scriptgraph.steps.library import library_of_steps

STEPS = ["Boil water", "Grind the beans"]


def library(*texts):
    return Library("Task", tuple(Step(text, "article", place) for place, text in enumerate(texts, 1)))


def test_stop_words_match_whole_words_and_windows_grow(params):
    texts = ["Subscribe now", "sand the channels well", "then wipe off the dust", "and oil it", "twice"]
    windows = make_windows([Cue(at, at + 1, text) for at, text in enumerate(texts)], params.narration)
    assert [window.start for window in windows] == [1, 2, 3, 4]
    assert windows[0].text == "sand the channels well then wipe off the dust and oil it"


def test_the_papers_rule_takes_the_first_mention(tmp_path):
    lines = [
        "later on I am going to grind the beans for you all",
        "boil the water in the kettle until it is really boiling",
    ]
    arguments = (
        "--steps",
        write(tmp_path / "steps.txt", "\n".join(STEPS[:2])),
        write(tmp_path / "a.vtt", vtt(lines * 2)),
    )
    (video,) = records(scriptgraph("ground", "--method", "paper", *arguments))
    assert [(step["step"], step["start"]) for step in video["path"]] == [(1, 0), (0, 5)]


def labelled(encoder, params, labels, article, remaps=None):
    segments = [Segment("Soup", "a", at, at + 1, label) for at, label in enumerate(labels)]
    matches = match_labels(labels, article, encoder, params.labels)
    found, uses = with_labels(article, matches, segments, remaps or {}, labels)
    return found, ground_labelled("Soup", uses, segments)[0]


def test_labels_keep_their_own_words_unless_the_article_says_no_more(encoder, params):
    article = library(
        "Add the kimchi juice, soy sauce, sesame oil and salt", "Stir the soup gently", "Close up the cap"
    )
    found, video = labelled(encoder, params, ["pour sesame oil", "stir soup", "remove cap"], article)
    assert [(found.steps[step].text, found.steps[step].detail) for step in video.path] == [
        ("Pour sesame oil", article.texts[0]),
        ("Stir the soup gently", ""),
        ("Remove cap", ""),
    ]


def test_labels_take_nothing_from_a_users_own_steps(encoder, params):
    own = library_of_steps("Soup", ["Add salt and pepper (1 tsp each)", "Simmer for 5 minutes"], params.library)
    found, video = labelled(encoder, params, ["add salt", "whistle", "clap"], own)
    assert (found.texts, video.path) == ((*own.texts, "Whistle", "Clap"), (0, 2, 3))


def test_retrieval_ignores_how_to(encoder, params):
    tasks, titles = (
        ["Plant a Living Tree", "How to Plant a Living Tree"],
        ["Planting a living tree | Yard TV", "Fix a tap"],
    )
    assert set(similar_titles(tasks, titles, encoder, params.retrieve.k2)) == {(task, titles[0]) for task in tasks}


@pytest.mark.parametrize(
    ("task", "title", "speech", "kept"),
    [
        ("Scramble Eggs in a Microwave", "Perfect Scrambled Eggs", "melt butter in the pan", False),
        ("Scramble Eggs in a Microwave", "Perfect Scrambled Eggs", "no microwave here, just a pan", False),
        ("Scramble Eggs in a Microwave", "Perfect Scrambled Eggs", "into the microwave, and microwave it", True),
        ("Grow a Melon", "How to Plant Melons", "they grow fast", True),
        ("Grow a Melon", "How to Carve a Melon", "take a knife", False),
        ("Plant a Living Tree", "Plant an artificial tree", "fluff the branches", False),
        ("Make a Shake Without Ice Cream", "How to make a shake", "two scoops of ice cream", False),
        ("Make a Shake Without Ice Cream", "A shake without ice cream", "ice cream is dear", True),
        ("Make a Shake With Ice Cream", "A shake without ice cream", "ice cream is dear", False),
        ("Get Rid of an Ant Nest", "How to Kill Ants", "here is the nest", True),
        ("Get Rid of an Ant Nest", "How to Photograph Ants", "here is the nest", False),
    ],
)
def test_captions_settle_a_doubtful_title(task, title, speech, kept):
    assert (settle(task, {"a": title, "plain": task}, {"a": speech, "plain": ""})["a"] == "") == kept


def test_a_word_of_the_task_that_no_video_has_sets_none_apart():
    assert settle("Descale the Office Kettle", {"a": "Descaling a kettle"}, {"a": "vinegar"}) == {"a": ""}


def test_search_returns_every_title_above_the_threshold():
    vectors = np.random.default_rng(0).normal([1, 0], 0.4, (5000, 2)).astype(np.float32)
    found = {title for _, title, _ in search(vectors, np.float32([[1, 0]]), 0.75)}
    assert found == set(np.flatnonzero(vectors[:, 0] > 0.75))
    assert len(found) > 2048
