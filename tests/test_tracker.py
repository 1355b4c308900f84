import asyncio
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from helpers import environment, records, scriptgraph, write, write_lines
from mcp import Client, StdioServerParameters

from scriptgraph import ScriptgraphError
from scriptgraph.api.graphs import Graph
from scriptgraph.graph.assembly import build_graph
from scriptgraph.paths import move_shares
from scriptgraph.records import Grounding, Library, Mention, PathSet, Step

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
        "ok so now what",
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
    assert "Done: Beat the eggs\nWait: “Melt the butter” should come first." in talk
    assert "Missed: Melt the butter.\nNext: Add the sugar\n" in talk
    assert "There is no step 99" in talk


TAP = (
    "Shut off the water",
    "Lay a towel in the sink (optional)",
    "Soak the tap in vinegar for 30 minutes",
    "Scrub the tap with a toothbrush",
    "Spray the tap with descaler",
    "Rinse the tap",
    "Polish the handle",
)


@pytest.fixture(scope="module")
def tap(params):
    paths = ((0, 1, 2, 3, 5, 6),) * 8 + ((0, 1, 4, 5, 6),) * 6
    said = [tuple(Mention(step, 65 + step, 70, 0.9, f"words {step}", chance=0.9) for step in path) for path in paths]
    videos = [Grounding("Descale a Tap", f"v{number}", own) for number, own in enumerate(said)]
    library = Library(
        "Descale a Tap", tuple(Step(text, optional="optional" in text) for text in TAP), rivals=((2, 3), (4,))
    )
    return build_graph(
        PathSet(library.task, TAP, paths, (tuple(range(7)),)), move_shares(paths, 7), params, library, videos
    )


def ids(steps):
    return [step.id for step in steps]


def test_a_whole_conversation(tap):
    tracker = Graph(tap).track()
    assert ids(tracker.hear("that's done").done) == [0]
    assert ids(tracker.hear("oops, I haven't actually done that").undone) == [0]
    for remark in ("my neighbour shut off the water at his place", "people usually rinse the tap"):
        assert (tracker.hear(remark).done, tracker.done) == ((), ())
    assert ids(tracker.hear("I shut off the water").done) == [0]
    skipped = tracker.hear("no towel here, so I'm leaving it out")
    assert (ids(skipped.skipped), skipped.reply) == ([1], "")
    assert (ids(tracker.hear("oops, take that back").undone), tracker.done) == ([1], (0,))
    tracker.hear("skip that one")
    assert ids(tracker.hear("I'll go with the descaler spray").chosen) == [4]
    tracker = Graph(tap).track(tracker.to_json())
    assert ids(tracker.next_steps()) == [4]
    assert ids(tracker.hear("I sprayed it with descaler and rinsed the tap").done) == [4, 5]
    assert (tracker.missed(), tracker.finished) == ((), False)
    assert "“Polish the handle” is required" in tracker.hear("I'm skipping the polishing").reply
    assert tracker.finished


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("what's next?", "Next: Shut off the water"),
        ("what is left?", "5 left: Shut off the water; Soak"),
        ("how long will the rest take?", "Left: at least 30 min"),
        ("how long does the vinegar soak take?", "takes 30 minutes"),
        ("can I skip the towel?", "Yes, “Lay a towel"),
        ("can I skip this?", "No, “Shut off the water” is required. Said in 14 of 14 videos."),
        ("show me how to polish the handle", "v0 at 1:11: “words 6”"),
    ],
)
def test_a_question_marks_nothing_and_is_answered_from_the_graph(tap, question, answer):
    tracker = Graph(tap).track()
    assert answer in tracker.hear(question).reply
    assert tracker.done == tracker.skipped == ()


def test_all_done_finishes_one_method_and_no_optional_step(tap):
    tracker = Graph(tap).track()
    tracker.mark(4)
    assert (ids(tracker.hear("all done").done), tracker.finished, tracker.next_steps()) == ([0, 5, 6], True, [])


@pytest.mark.parametrize(
    ("answers", "done"), [(["the second one"], (5,)), (["second"], (5,)), (["no"], ()), (["yes", "yes"], (3,))]
)
def test_a_short_answer_to_its_own_question(file, tracker, answers, done):
    assert tracker.hear("yes").done == ()
    assert ids(tracker.hear("I stirred the mixture").unsure) == [3, 5]
    tracker = Graph(file).track(tracker.to_json())
    for answer in answers:
        tracker.hear(answer)
    assert tracker.done == done


def test_passing_a_needed_step_is_spoken_of_and_brings_its_warning_back_until_it_is_reported(params):
    steps = ("Unplug the mixer", "Eject the beaters", "Wash the beaters", "Wipe the housing")
    library = Library("Clean a Mixer", tuple(map(Step, steps)), notes=("Never touch it while it has power",))
    task = PathSet(library.task, steps, linear=((0, 1, 2, 3),))
    tracker = Graph(build_graph(task, move_shares((), 4), params, library)).track()
    assert "Wait: “Unplug the mixer” should come first" in tracker.hear("I ejected the beaters").reply
    assert (tracker.mark(2).reply, tracker.missed(), tracker.warnings()) == ("", (0,), library.notes)
    assert heard(tracker, "I unplugged the mixer") == [0]
    assert (tracker.missed(), tracker.warnings(), ids(tracker.next_steps())) == ((), (), [3])


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("why do I sift the flour?", "v1 at 0:40: “we sift it because lumps never bake out”"),
        (
            "how high do I hold the sieve when I sift the flour?",
            "v0 at 0:40: “sift the flour with the sieve held high”",
        ),
        ("which way do I sift the flour?", "The videos hold no answer to that."),
        ("what brand of flour should I sift?", "The videos may hold no answer to that."),
        ("why do I melt the butter?", "The videos hold no answer to that."),
    ],
)
def test_how_and_why_are_answered_in_the_narrators_words_where_those_hold_an_answer(params, question, answer):
    talks = ("sift the flour with the sieve held high", "we sift it because lumps never bake out")
    melting = Mention(0, 0, 5, 0.9, "because it is late, melt the butter", chance=0.9)
    videos = [
        Grounding("", f"v{n}", (melting, Mention(4, 40, 45, 0.9, talk, chance=0.9))) for n, talk in enumerate(talks)
    ]
    task = PathSet("Bake a Cake", STEPS, ((0, 4),) * 2, (tuple(range(8)),))
    assert (
        answer
        in Graph(build_graph(task, move_shares(task.paths, 8), params, videos=videos)).track().hear(question).reply
    )


def test_replies_show_no_ids(file, tracker):
    replies = [tracker.hear(remark).reply for remark in ("what's next?", "I stirred the mixture")]
    assert replies[0] == "Next: Melt the butter"
    assert "“Stir the mixture” after “Sift in the flour”" in replies[1]
    assert not re.search(r"\d", replies[1])


def test_a_state_of_format_1_opens(file):
    state = '{"format":1,"task":"Bake a Cake","steps":"f4d15c685625e6b32a20ea1aaec4f84c","done":[0,1]}'
    assert Graph(file).track(state).done == (0, 1)


@pytest.mark.slow
def test_follow_answers_each_line_before_the_next_is_written(tap, tmp_path):
    command = ["scriptgraph", "follow", write(tmp_path / "tap.json", tap.model_dump_json()), "--json"]
    with subprocess.Popen(command, env=environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:

        def say(line):
            child.stdin.write(line + b"\n")
            child.stdin.flush()
            return json.loads(child.stdout.readline())

        wanted = {"done": [0], "undone": [], "skipped": [], "unsure": [], "next": [1, 2, 4], "finished": False}
        assert wanted.items() <= say(b"I shut off the water").items()
        assert say(b"")["done"] == say(b"\xff\xfe")["done"] == []
        assert "at most 5,000" in say(b"a" * 6000)["reply"]
        assert say(b"undo")["undone"] == [0]
    assert child.returncode == 0


@pytest.mark.slow
def test_the_mcp_tools_with_the_official_client(tap, tmp_path):
    arguments = ["-m", "scriptgraph", "mcp", str(write(tmp_path / "tap.json", tap.model_dump_json()).parent)]
    task = {"task": "descale a tap"}

    async def talk():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=environment())) as client:

            async def call(tool, **given):
                result = await client.call_tool(tool, given)
                return result.content[0].text if result.is_error else result.structured_content

            assert all(tool.description for tool in (await client.list_tools()).tools)
            assert await call("list_tasks") == {"tasks": [{"task": "Descale a Tap", "videos": 14}]}
            assert "One of these" in (await call("get_plan", **task))["checklist"]
            assert (await call("get_evidence", step="rinse", **task))["clips"][0]["text"] == "words 5"
            heard = await call("hear", run=(await call("start_run", **task))["run"], remark="I shut off the water")
            assert heard["done"] == [0]
            assert (await call("resume_run", state=heard["state"], **task))["next"] == [1, 2, 4]
            audit = await call(
                "audit_transcript", transcript="Hello. First shut off the water. Now rinse the tap.", **task
            )
            assert (audit["ok"], audit["steps"][0]["verdict"]) == (False, "heard")
            assert "Is it 'Descale a Tap'?" in await call("get_plan", task="descale a top")
            assert "no run" in await call("hear", run="gone", remark="done")

    asyncio.run(talk())


WHEEL = ("Loosen the nuts", "Raise the jack", "Take the nuts off", "Remove the tire")
OFFERED = (
    "Loosen the nuts with a wrench",
    "Pump the jack up",
    "Pull the tire off",
    "Switch on the hazards",
)
WHEEL_REPORTS = ("I loosened the nuts", "I raised the jack", "I took the nuts off", "I pulled the tire off")


def wheel_graph(params, offered=()):
    """The offered steps come first, so that the plan's have other ids."""
    texts = (*offered, *WHEEL)
    paths = (tuple(range(len(offered), len(texts))),) * 9
    dropped = ["found in the videos"] * len(offered) + [""] * len(WHEEL)
    task = PathSet("Change a Tire", texts, paths)
    return Graph(build_graph(task, move_shares(paths, len(texts)), params, dropped=dropped))


def test_steps_outside_the_plan_take_no_words_from_it(params, tmp_path):
    trainee = write(tmp_path / "trainee.txt", "I loosened the nuts.\nI pumped the jack up.\nI pulled the tire off.\n")

    def answers(graph):
        tracker = graph.track()
        (audit,) = graph.audit(trainee)
        return {
            "check": graph.check(WHEEL_REPORTS).missing,
            "complete": graph.complete(WHEEL_REPORTS[:1]),
            "next": graph.next_steps(WHEEL_REPORTS[:1])[0].text,
            "audit": [(graph.steps[one.step], one.verdict, one.chance) for one in audit.steps],
            "tracker": [step.text for step in tracker.hear(" and ".join(WHEEL_REPORTS[:2])).done],
        }

    plain = answers(wheel_graph(params))
    assert (plain["check"], plain["next"], plain["tracker"]) == ((), WHEEL[1], list(WHEEL[:2]))
    assert answers(wheel_graph(params, OFFERED)) == plain


def test_a_step_outside_the_plan_may_still_be_named_and_completes_none_in_it(params):
    graph = wheel_graph(params, OFFERED)
    assert graph.check([OFFERED[0], "I switched the hazards on", 1]).missing == WHEEL
