import json

import numpy as np
import pytest
from helpers import ROOT, records, scriptgraph, vtt, write

from scriptgraph.core.records import Cue, Library, Segment, Step, Task
from scriptgraph.grounding.labels import ground_labelled, keep_apart, match_labels
from scriptgraph.grounding.retrieval import near_miss, search, similar_titles
from scriptgraph.grounding.windows import make_windows

STEPS = [
    "Boil water",
    "Grind the beans",
    "Rinse the paper filter",
    "Tip the grounds into the dripper",
    "Let it bloom",
    "Pour in slow circles",
    "Serve in a mug",
]
KEYWORDS = ["kettle", "grind ", "filter", "dripper", "bloom", "circles", "mug"]


def library(*texts):
    return Library("Task", tuple(Step(text, "article", place) for place, text in enumerate(texts, 1)))


def test_stop_words_match_whole_words_and_windows_grow(params):
    texts = ["Subscribe now", "sand the channels well", "then wipe off the dust", "and oil it", "twice"]
    windows = make_windows([Cue(at, at + 1, text) for at, text in enumerate(texts)], params.narration)
    assert [window.start for window in windows] == [1, 2, 3, 4]
    assert windows[0].text == "sand the channels well then wipe off the dust and oil it"


def test_ground_finds_skips_swaps_and_videos_about_something_else(tmp_path):
    captions = json.loads((ROOT / "data/sample/captions/raw_caption.json").read_text())
    captions = {video: cues for video, cues in captions.items() if "coffee" in video or video.endswith("houseplant-00")}
    steps = write(tmp_path / "steps.txt", "\n".join(STEPS))
    files = write(tmp_path / "all.json", json.dumps(captions)), write(tmp_path / "silent.vtt", vtt(["[Music]"]))
    found = {row["video_id"]: row["path"] for row in records(scriptgraph("ground", "--steps", steps, *files))}
    assert found.pop("silent") == found.pop("synthetic-houseplant-00") == []
    assert all(path == sorted(path, key=lambda step: step["start"]) for path in found.values())
    said = {
        video: [step for line in captions[video]["text"] for step, word in enumerate(KEYWORDS) if word in line]
        for video in found
    }
    right = [said[video] for video, path in found.items() if [step["step"] for step in path] == said[video]]
    assert len(right) >= 0.75 * len(said)
    assert any(2 not in path for path in right)
    assert any(path[:2] == [1, 0] for path in right)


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


@pytest.mark.parametrize(
    ("label", "step", "matched"),
    [
        ("cut onion", "Slice the onions", True),
        ("put bread in pan", "Lay the bread in the hot pan", True),
        ("put bread in pan", "Place the bread on a plate straight from the pan", False),
        ("pour mixture into pan", "Sprinkle water onto your pan", False),
        ("put wheel", "Put the old tire in your trunk", False),
        ("top toast", "Put the toast on a plate", False),
        ("remove cap", "Close up the cap", False),
        ("cut fish", "Choose a thick cut of fish", False),
        ("put jar in water", "Remove the jars from the water and place them on a towel", False),
    ],
)
def test_a_label_takes_only_a_step_with_its_action(encoder, params, label, step, matched):
    (match,) = match_labels("Cook", [label], library(step), encoder, params.labels)
    assert (match.step == 0) == matched


def test_unmatched_labels_keep_their_words_and_labels_used_together_stay_apart(encoder, params):
    labels, steps = (
        ("add salt", "add pepper", "stir soup", "whistle"),
        library("Add salt and pepper", "Stir the soup well"),
    )
    segments = [Segment("Soup", "a", at, at + 1, label) for at, label in enumerate(labels)]
    matches = keep_apart(match_labels("Soup", labels, steps, encoder, params.labels), segments)
    found, (video,) = ground_labelled(Task("Soup", "", labels), steps, matches, segments, dict(zip(labels, labels)))
    assert [found.texts[step] for step in video.path] == ["Add salt", "Add pepper", "Stir the soup well", "Whistle"]


def test_retrieval_ignores_how_to_and_keeps_near_misses_out(encoder, params):
    tasks = ["Plant a Living Tree", "How to Plant a Living Tree", "Make a Shake Without Milk"]
    titles = ["Planting a living tree | Yard TV", "Plant an artificial tree", "Make a shake with milk", "Fix a tap"]
    found = similar_titles(tasks, titles, encoder, params.retrieve.k2)
    kept = {pair for pair, cosine in found.items() if not near_miss(*pair, cosine - params.retrieve.k2)}
    assert (tasks[2], titles[2]) in found
    assert kept == {(tasks[0], titles[0]), (tasks[1], titles[0])}


def test_a_title_that_teaches_another_action_is_a_near_miss():
    assert near_miss("Grow a Melon", "How to Carve a Melon", 0.1)
    assert not near_miss("Grow a Melon", "Melons from seed", 0.1)


def test_search_returns_every_title_above_the_threshold():
    vectors = np.random.default_rng(0).normal([1, 0], 0.4, (5000, 2)).astype(np.float32)
    found = {title for _, title, _ in search(vectors, np.float32([[1, 0]]), 0.75)}
    assert found == set(np.flatnonzero(vectors[:, 0] > 0.75))
    assert len(found) > 2048
