"""Drafts of videos, and the steps that they give. The narration is synthetic."""

import json
from dataclasses import replace
from random import Random

import pytest
from helpers import vtt, write
from test_llm import completion, open_stub

from scriptgraph import induce
from scriptgraph.grounding.task_videos import TaskVideos
from scriptgraph.induction import Material, induce_task
from scriptgraph.networks import writer
from scriptgraph.params import load_params
from scriptgraph.reader.listener import open_listener
from scriptgraph.records import Cue, Library, Retrieved, Video, by_video
from scriptgraph.steps.discovery import find_steps
from scriptgraph.steps.library import library_of_steps
from scriptgraph.storage.cache import Cache
from scriptgraph.text.amounts import amounts, numbers

TASK = "Paint a Fence"
NO_LIST = Library(TASK, ())
WAYS = (
    ("first we sweep the fence with a broom", "you want to sweep the fence with a stiff broom"),
    ("now sand the boards until they are smooth", "then I sand the boards by hand"),
    ("next you stir the paint", "here is the paint and I am going to stir it"),
    ("then pour the paint into the tray", "now take the paint and pour it into the tray"),
    ("and you don't want to overload the brush", "now don't overload the brush"),
    ("then let the fence dry for two hours", "and let the fence dry for about 3 hours"),
    ("last of all wash the brush in the sink", "when you are done wash the brush in the sink"),
)
VERBS = ["Sweep", "Sand", "Stir", "Pour", "Let", "Wash"]
IDLE = ("it looks like rain again", "sorry about the noise that is my dog", "my brother came over yesterday")
EXPERT = (
    "Hello again, and sorry about the wind. Today it's the fence.",
    "You will need a stiff broom and 2 litres of paint.",
    "First, sweep the fence with the broom.",
    "My neighbour has been on at me about this since March.",
    "Here's the paint, and I'm going to stir it for 3 minutes.",
    "Then pour the paint into the tray.",
    "It is a lovely colour, it's called sage.",
    "Now dip the brush in the tray. Don't overload the brush.",
    "Then let the fence dry for two hours.",
    "That's all from me. Thanks for watching.",
)


def video(name, lines):
    return Video(name, tuple(Cue(5 * at, 5 * at + 4, line) for at, line in enumerate(lines)))


def fence(take):
    random = Random(take)
    return video(f"fence{take}", [line for ways in WAYS for line in (random.choice(IDLE), ways[take % 3 == 0])])


FENCES = [fence(take) for take in range(5)]


def verbs(steps):
    return [step.text.split()[0] for step in steps]


@pytest.fixture(scope="module")
def listener(params):
    with open_listener(params) as listener:
        yield listener


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("drafts"))


def test_one_video_becomes_a_whole_draft(tmp_path):
    induce(TASK, [write(tmp_path / "expert.vtt", vtt(EXPERT))], out=tmp_path / "out")
    graph = json.loads((tmp_path / "out/paint-a-fence.json").read_text())
    steps = [graph["steps"][step] for step in graph["likeliest_order"]]
    assert [step["text"].split()[0] for step in steps] == ["Sweep", "Stir", "Pour", "Dip", "Let"]
    assert steps[1]["text"] == "Stir the paint for 3 minutes"
    for step, line in zip(steps, (2, 4, 5, 7, 8)):
        assert step["quote"]["text"] in " ".join(EXPERT)
        assert step["quote"]["start"] < 5 * line + 4
        assert step["quote"]["end"] > 5 * line
        assert (step["videos"], step["dropped"]) == (1, "")
    assert [(one["text"], one["step"]) for one in graph["advice"]] == [("Don't overload the brush", 3)]
    assert [(one["text"], one["step"]) for one in graph["amounts"]] == [("3 minutes", 1), ("2 hours", 4)]
    assert {"Stiff broom", "2 litres of paint"} <= {one["text"] for one in graph["needs"]}


def test_drafts_are_merged_with_counts_in_whatever_order_the_videos_come(listener, cache):
    found = find_steps(FENCES, NO_LIST, listener, cache=cache)
    assert verbs(found.steps) == VERBS
    assert min(step.videos for step in found.steps) >= 3
    assert [one.text for one in found.advice if one.kind == "caution"] == ["Don't overload the brush"]
    assert find_steps(FENCES[::-1], NO_LIST, listener, cache=cache) == found


def test_one_more_video_costs_only_its_own_draft(listener, cache, monkeypatch):
    find_steps(FENCES, NO_LIST, listener, cache=cache)
    asked = []
    generate = writer._generated
    monkeypatch.setattr(writer, "_generated", lambda prompts: asked.extend(prompts) or generate(prompts))
    find_steps(
        [*FENCES, video("new", ["Open the tin with a coin.", "Then stir the paint."])], NO_LIST, listener, cache=cache
    )
    assert len(asked) == 1
    assert "with a coin" in asked[0]


def test_a_list_gains_only_what_it_lacks(listener, params, cache):
    listed = ["Sweep the dirt off the fence", "Sand the boards", "Stir the paint well", "Leave the fence to dry"]
    library = library_of_steps(TASK, listed, params.library)
    added = find_steps(FENCES, library, listener, cache=cache).steps
    assert verbs(added) == ["Pour", "Wash"]
    reported = find_steps(FENCES, library, listener, may_add=False, cache=cache)
    assert (reported.steps, reported.lacking) == ((), added)


def test_offered_steps_are_counted_and_change_nothing_in_the_lists_evidence(listener, params, cache):
    listed = ["Sweep the dirt off the fence", "Sand the boards", "Stir the paint well", "Leave the fence to dry"]
    by_id = by_video(FENCES)
    videos = TaskVideos(lambda ids: [by_id[name] for name in ids], listener, cache)
    rows = [Retrieved(TASK, name, title="", found_by="folder", digest=name) for name in by_id]
    material = Material(library_of_steps(TASK, listed, params.library), rows)
    reporting = replace(listener, params=load_params(None, {"discover.add_to_articles": False}))
    offering = induce_task(material, videos)
    plain = induce_task(material, replace(videos, listener=reporting))
    assert [step.videos > 2 for step in offering.graph.steps[4:]] == [True, True]
    assert [video.keeping(lambda moment: moment.step < 4) for video in offering.videos] == plain.videos


def test_the_steps_beyond_the_limit_are_named(listener, cache, caplog):
    limited = replace(listener, params=load_params(None, {"discover.max_steps": 4}))
    found = find_steps(FENCES, NO_LIST, limited, cache=cache)
    assert len(found.steps) == 4
    named = caplog.text.partition("leaves out these steps: ")[2].split("; ")
    assert sorted([*verbs(found.steps), *(text.split()[0] for text in named)]) == sorted(VERBS)


@pytest.mark.parametrize(
    "lines",
    [
        ["Good morning everyone, what a week it has been.", *IDLE, "We went to the coast and had chips. Bye for now."],
        ["Primero barremos la valla con una escoba.", "Luego lijamos las tablas y removemos la pintura despacio."],
        [],
    ],
    ids=["chat", "Spanish", "silence"],
)
def test_a_video_that_teaches_nothing_gets_no_steps(listener, lines):
    found = find_steps([video("talk", lines)], NO_LIST, listener)
    assert found.steps == ()
    assert "no instructions in English" in found.problem


def test_a_chapter_in_which_nothing_is_said_is_a_step_and_a_recap_has_none(listener):
    lines = ["Hello there.", "Now sand the boards by hand.", "", "", "So remember, stir the paint well."]
    titles = ["Intro", "Sanding", "Mask the posts", "Paint the rails", "Recap"]
    cues = tuple(cue for cue in video("", lines).cues if cue.text)
    chaptered = Video("chapters", cues, chapters=video("", titles).cues)
    found = find_steps([chaptered], NO_LIST, listener)
    assert [step.text for step in found.steps] == ["Sand the boards by hand", "Mask the posts", "Paint the rails"]


def test_a_language_model_writes_the_draft_and_what_it_makes_up_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr("scriptgraph.networks.chat.user_data_path", lambda name: tmp_path / name)
    written = [
        ("step", "Sweep the fence", 3, 3),
        ("step", "Sweep the fence with a Dyson", 3, 3),
        ("step", "Stir the paint for 8 minutes", 5, 6),
        ("step", "Stir the paint for three minutes", 5, 6),
        ("caution", "Never pour the paint into the tray", 6, 6),
        ("step", "Sweep the broom", 9, 9),
        ("need", "Sandpaper", 2, 2),
    ]
    items = [dict(zip(("kind", "text", "first", "last"), item)) for item in written]
    with open_stub() as stub:
        stub.answer = lambda *_: completion(json.dumps({"items": items}))
        with open_listener(load_params(None, {"llm.base_url": stub.url, "llm.model": "stub"})) as listener:
            found = find_steps([video("expert", EXPERT)], NO_LIST, listener)
    assert [step.text for step in found.steps] == ["Sweep the fence", "Stir the paint for three minutes"]
    assert [(one.kind, one.text) for one in found.advice] == [("amount", "3 minutes")]


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("Bake at three hundred and fifty degrees Fahrenheit", ["350 degrees fahrenheit"]),
        ("Simmer on medium-low heat for 10 to 15 minutes", ["medium-low heat", "10 to 15 minutes"]),
        ("Add half a cup of milk and 25g of butter", ["half a cup", "25g"]),
        ("Torque the bolt to 22 newton metres", ["22 newton metres"]),
        ("Fold the paper in half and open 2 gates", []),
    ],
)
def test_amounts_settings_and_times(text, stated):
    assert amounts(text) == stated


def test_a_number_is_the_same_in_words_and_in_digits():
    assert numbers("twenty-two bolts, 1.5 mm") == numbers("22 bolts, one point five mm") == {"22", "1.5"}
