"""The aligner, on the synthetic sample's coffee videos, whose steps each have a word of their own."""

import json
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, records, sample_speech, scriptgraph, vtt, write
from hypothesis import given
from hypothesis import strategies as st

from scriptgraph.grounding.aligner.order import in_sequence, ranked, usual_order, weigh_list
from scriptgraph.grounding.aligner.task_model import TaskModel
from scriptgraph.grounding.narration import ground_task
from scriptgraph.paths import listed_order
from scriptgraph.reader.passages import make_passages
from scriptgraph.records import Cue, Video

STEPS = {
    "Boil water in a kettle": "kettle",
    "Grind the beans": "grind ",
    "Rinse the paper filter": "filter",
    "Tip the grounds into the dripper": "dripper",
    "Let it bloom": "bloom",
    "Pour in slow circles": "circles",
    "Serve in a mug": "mug",
}
DECOYS = ["Froth the milk with a wand", "Sweeten it with honey"]


def video(name, lines):
    return Video(name, tuple(Cue(5 * at, 5 * at + 4, line) for at, line in enumerate(lines) if line[0] != "["))


VIDEOS = [video(str(number), sample_speech(number)) for number in range(24)]


def said(number):
    return [step for line in sample_speech(int(number)) for step, word in STEPS.items() if word in line]


@pytest.mark.parametrize("count", [1, 24])
@pytest.mark.slow
def test_the_order_is_the_videos_and_not_the_lists(read, params, count):
    texts = [*DECOYS, *list(STEPS)[::-1]]
    found = ground_task(*read(texts, VIDEOS[:count]), params.narration).videos
    assert np.mean([[texts[step] for step in one.path] == said(one.video_id) for one in found]) >= 0.75
    assert not any(step < len(DECOYS) for one in found for step in one.path)


@pytest.mark.parametrize("third", ["Next, add the sugar.", "I do not add the sugar."])
def test_short_sentences_stay_apart_and_a_step_said_word_for_word_is_heard(read, params, third):
    lines = ["Hello, and welcome.", "Now cut the lemon.", third, "Then wash the cup."]
    takes = [video(str(take), lines) for take in range(4)]
    steps, videos = read(["Add the sugar", "Cut the lemon", "Wash the cup"], takes)
    assert [passage.text for passage in videos[0].speech.passages] == lines
    found = ground_task(steps, videos, params.narration).videos
    assert [mention.step for mention in found[0].mentions if mention.heard] == ([1, 2] if "not" in third else [1, 0, 2])


@pytest.mark.slow
def test_only_words_that_bear_a_step_out_are_quoted(read, params):
    found = ground_task(*read(list(STEPS), VIDEOS), params.narration).videos
    mentions = [mention for one in found for mention in one.mentions]
    assert all(list(STEPS.values())[found.step] in found.text if found.heard else not found.text for found in mentions)
    assert sum(found.heard for found in mentions) > 5 * len(VIDEOS)


def test_steps_that_read_like_a_menu_are_all_found(read, params):
    texts = [
        "Use a wrench on the drain plug",
        "Drain the oil",
        "Use a filter wrench on the filter",
        "Fit the new filter",
        "Use a funnel for the new oil",
    ]
    lines = [
        line
        for text in texts
        for line in (f"okay now {text.lower()} like this", "there is really no hurry with any of this")
    ]
    (found,) = ground_task(*read(texts, [video("a", lines)]), params.narration).videos
    assert [mention.step for mention in found.mentions] == [0, 1, 2, 3, 4]


@pytest.mark.slow
def test_what_was_learned_is_stored_and_aligns_one_more_video(read, params):
    steps, videos = read(list(STEPS), VIDEOS)
    model = ground_task(steps, videos[1:], params.narration).model
    first, second = (
        ground_task(steps, videos[:1], params.narration, model=known).videos[0]
        for known in (model, TaskModel.from_bytes(model.to_bytes(), ROOT))
    )
    assert first == second
    assert [list(STEPS)[step] for step in first.path] == said(0)


@pytest.mark.parametrize("videos", [20, 40, 400])
def test_a_list_is_trusted_pair_by_pair(videos):
    listed = listed_order([(0, 1, 2, 3)], 4)
    before = videos * (listed > 0).astype(float)
    before[0, 1], before[1, 0] = 0, videos
    prior = weigh_list(listed, before)
    assert ranked(usual_order(prior, SimpleNamespace(before=before))) == [1, 0, 2, 3]
    assert prior[2, 3] > 0.9
    # The limit that docs/method.md states: videos are worth ten at most, so twenty leave the pair some trust.
    assert prior[0, 1] < 0.1 if videos > 20 else prior[0, 1] == pytest.approx(0.13, abs=0.01)
    assert np.abs(weigh_list(listed, videos * (listed < 0))).max() < 0.01


def test_the_sweeps_give_the_sum_over_all_placements():
    where, done = np.random.default_rng(0).dirichlet(np.ones(4), 3).T, np.array([0.9, 0.6, 1.0])
    stray = 1 - 0.85 * done
    worth = max((1 - stray).sum() / np.e, 1)

    def total(emissions):
        weight = 0
        for places, in_order in product(product(range(4), repeat=3), product((True, False), repeat=3)):
            chained = np.array(places)[list(in_order)]
            if (np.diff(chained) >= 0).all():
                weight += np.prod(np.where(in_order, (1 - stray) * worth, stray) * emissions[places, range(3)])
        return weight

    odds = np.zeros((4, 3))
    for place, step in product(range(4), range(3)):
        pinned = where.copy()
        pinned[:, step] = np.eye(4)[place]
        odds[place, step] = 0.7 * total(pinned) / total(np.full((4, 3), 0.25)) + 0.3
    np.testing.assert_allclose(np.exp(in_sequence(where, done, [0, 1, 2])), odds / odds.mean(axis=0))


@given(st.lists(st.tuples(st.floats(0, 90), st.floats(0, 9), st.integers(1, 40)), min_size=1, max_size=9))
def test_passages_hold_each_word_once_and_in_order(params, timings):
    starts = np.cumsum([gap for gap, _, _ in timings])
    cues = [
        Cue(start, start + length, " ".join(f"w{at}x{word}" for word in range(count)))
        for at, (start, (_, length, count)) in enumerate(zip(starts, timings))
    ]
    passages = make_passages(cues, params.narration)
    assert " ".join(passage.text for passage in passages).split() == " ".join(cue.text for cue in cues).split()


SPANISH = [
    "primero hierve el agua en la tetera",
    "ahora muele los granos de café",
    "enjuaga el filtro de papel con agua",
    "sirve el café en una taza",
]


@pytest.mark.slow
def test_ground_says_why_a_video_has_no_path_and_invents_no_times(tmp_path):
    plants = json.loads((ROOT / "data/sample/captions/raw_caption.json").read_text())["synthetic-houseplant-00"]["text"]
    chapters = [
        {"start_time": 10 * at, "end_time": 10 * at + 10, "title": title}
        for at, title in enumerate(["Intro", "Grind beans", "Boil the water"])
    ]
    files = {
        "silent.vtt": vtt(["[Music]"]),
        "plants.vtt": vtt(plants),
        "spanish.vtt": vtt(SPANISH),
        "untimed.txt": "\n".join(sample_speech(0)),
        "chapters.info.json": json.dumps({"chapters": chapters}),
    }
    arguments = (
        write(tmp_path / "steps.txt", "\n".join(STEPS)),
        *(write(tmp_path / name, text) for name, text in files.items()),
    )
    found = {row["video_id"]: row for row in records(scriptgraph("ground", "--steps", *arguments))}
    assert (found["silent"]["dropped"], found["plants"]["dropped"]) == (
        "no speech",
        "captions are about something else",
    )
    assert "another language" in found["spanish"]["dropped"]
    assert [(mention["step"], mention["start"]) for mention in found["untimed"]["path"]] == [
        (step, None) for step in range(7)
    ]
    assert [(mention["step"], mention["start"], mention["end"]) for mention in found["chapters"]["path"]] == [
        (1, 10, 20),
        (0, 20, 30),
    ]
