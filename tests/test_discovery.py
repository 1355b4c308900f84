"""Steps and advice from narration alone. The narration is synthetic."""

import json
from random import Random

import pytest
from helpers import dvc, graphs, scriptgraph, vtt, write
from test_videos import STEPS, TOLD

from scriptgraph.reader.trained import open_listener
from scriptgraph.records import Cue, Library, Video
from scriptgraph.steps.discovery import find_steps
from scriptgraph.steps.library import library_of_steps
from scriptgraph.text.phrases import Grammar

TASK = "Paint a Fence"
WAYS = (
    ("first we sweep the fence with a broom", "you want to sweep the fence with a stiff broom"),
    ("now sand the boards until they are smooth", "then I sand the boards by hand"),
    ("next you stir the paint", "here is the paint and I am going to stir it"),
    ("then pour the paint into the tray", "now take the paint and pour it into the tray"),
    ("and you don't want to overload the brush", "now don't overload the brush"),
    ("then let the fence dry for two hours", "and let the fence dry for about 3 hours"),
    ("last of all wash the brush in the sink", "when you are done wash the brush in the sink"),
)
IDLE = ("it has been raining all week", "sorry about the noise that is my dog", "my brother came over yesterday")


def narration(take):
    random = Random(take)
    return [line for ways in WAYS for line in (random.choice(IDLE), ways[take % 3 == 0])]


def fences(count=8):
    cues = ([Cue(5 * at, 5 * at + 4, line) for at, line in enumerate(narration(take))] for take in range(count))
    return [Video(f"fence{take}", tuple(own)) for take, own in enumerate(cues)]


@pytest.fixture(scope="module")
def listener(params):
    with open_listener(params) as listener:
        yield listener


@pytest.mark.parametrize(
    ("said", "phrase"),
    [
        ("so we're going to add one teaspoon of vanilla extract", "Add the vanilla extract"),
        ("and then dip the bread in the egg", "Dip the bread in the egg"),
        ("now I'm spraying the pan", "Spray the pan"),
        ("just let the dough rise", "Let the dough rise"),
        ("you don't want to burn the milk", "Don't burn the milk"),
        ("then use a brush to scrub the grout", "Scrub the grout with a brush"),
        ("today I'll show you how to scrub the grout", None),
        ("I am not going to peel the apple", None),
    ],
)
def test_what_is_said_becomes_an_imperative(said, phrase):
    passages, others = [Cue(0, 9, said)], [Cue(0, 9, "then add the milk")]
    found = [str(one) for _, one in Grammar([passages, passages, others]).phrases(passages)]
    assert found == [phrase] * bool(phrase)


def test_steps_are_whole_and_in_order_and_a_refusal_is_advice(listener):
    found = find_steps(fences(), Library(TASK, ()), listener)
    assert [step.text for step in found.steps] == [
        "Sweep the fence with a broom",
        "Sand the boards",
        "Stir the paint",
        "Pour the paint into the tray",
        "Let the fence dry",
        "Wash the brush in the sink",
    ]
    assert [(one.text, one.videos) for one in found.advice] == [("Don't overload the brush", 8)]
    assert find_steps(fences()[::-1], Library(TASK, ()), listener) == found


def test_a_list_gains_only_what_it_lacks(listener, params):
    listed = ["Brush the dirt off the fence", "Sand the boards", "Mix the paint", "Leave the fence to dry"]
    library = library_of_steps(TASK, listed, params.library)
    added = [step.text for step in find_steps(fences(), library, listener).steps]
    assert added == ["Pour the paint into the tray", "Wash the brush in the sink"]
    reported = find_steps(fences(), library, listener, may_add=False)
    assert (reported.steps, [step.text for step in reported.lacking]) == ((), added)


@pytest.mark.slow
def test_videos_give_the_same_steps_however_they_arrive(tmp_path):
    def arrive(folder, takes):
        for take in takes:
            lines = narration(take)[: 8 if take < 4 else None]  # the first batch knows only some of the steps
            write(folder / f"paint-a-fence/{take}.vtt", vtt(lines))

    arrive(tmp_path / "first", range(4))
    arrive(tmp_path / "all", range(7))
    scriptgraph("init", workspace := tmp_path / "yard", "--videos", tmp_path / "first", "--model", "markov")
    dvc(workspace, "repro", "discover")
    arrive(workspace / "data/inbox", range(4, 7))
    dvc(workspace, "repro")
    at_once = scriptgraph("discover", tmp_path / "all", "--task", TASK).stdout.splitlines()
    assert [step["text"] for step in graphs(workspace)["paint-a-fence"]["steps"]] == at_once
    assert any(step.startswith("Wash the brush") for step in at_once)  # which only the later videos say


@pytest.mark.slow
def test_discover_takes_chapters_and_says_when_videos_are_too_few(tmp_path):
    for number, titles in enumerate(
        [["Intro", *STEPS], STEPS, ["Intro", "boil water", *STEPS[1:], "My cat"], STEPS[:3]]
    ):
        chapters = [{"start_time": at, "end_time": at + 1, "title": title} for at, title in enumerate(titles)]
        last = write(tmp_path / f"{number}.info.json", json.dumps({"chapters": chapters}))
    assert scriptgraph("discover", tmp_path).stdout.splitlines() == STEPS
    assert "too few videos (1)" in scriptgraph("discover", last, code=1).stderr


@pytest.mark.slow
def test_discovery_says_when_its_limit_cuts(tmp_path):
    for take in range(4):
        write(tmp_path / f"{take}.vtt", vtt(TOLD))
    whole, cut = (scriptgraph("discover", tmp_path, "-S", f"discover.max_steps={most}") for most in (4, 3))
    assert (whole.stdout.splitlines(), "max_steps" in whole.stderr) == (STEPS, False)
    (left_out,) = set(STEPS) - set(cut.stdout.splitlines())
    assert f"discover.max_steps leaves out these steps: {left_out}" in cut.stderr
