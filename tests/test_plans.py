from random import Random

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st
from test_graphs import graph_of

from scriptgraph.api.graphs import Graph
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.checklist import to_checklist
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.markdown import read_markdown
from scriptgraph.paths import move_shares
from scriptgraph.procedure.tree import Group, groups, leaves, pairs
from scriptgraph.records import Grounding, Library, Mention, PathSet, Step
from scriptgraph.text.durations import lasting, stated_seconds

BELOW = {"sequence": ["any_order", "one_of"], "any_order": ["sequence", "one_of"], "one_of": ["sequence", "any_order"]}


def planted(random, steps, kind="sequence", chosen=False):
    """There is no choice within a choice: few of 300 paths would reach it."""
    if len(steps) == 1:
        return steps[0]
    most = min(len(steps), {"sequence": 6, "any_order": 3, "one_of": 2}[kind])
    cuts = [0, *sorted(random.sample(range(1, len(steps)), random.randint((most + 2) // 2, most) - 1)), len(steps)]
    chosen |= kind == "one_of"
    kinds = [below for below in BELOW[kind] if not (chosen and below == "one_of")]
    return Group(kind, tuple(planted(random, steps[a:b], random.choice(kinds), chosen) for a, b in zip(cuts, cuts[1:])))


def walk(random, plan):
    if not isinstance(plan, Group):
        return [plan]
    parts = (
        plan.parts
        if plan.kind == "sequence"
        else random.sample(plan.parts, 1 if plan.kind == "one_of" else len(plan.parts))
    )
    return [step for part in parts for step in walk(random, part)]


def canonical(plan):
    if not isinstance(plan, Group):
        return plan
    return plan.kind, (tuple if plan.kind == "sequence" else frozenset)(map(canonical, plan.parts))


@given(st.integers(0, 10**6), st.integers(4, 15))
@pytest.mark.slow
def test_a_planted_plan_and_its_optional_steps_come_back_from_noisy_paths(params, seed, size):
    random = Random(seed)
    plan = planted(random, random.sample(range(size), size))
    free = set(range(size)).difference(*(leaves(one) for one in groups(plan) if one.kind == "one_of"))
    optional = set(random.sample(sorted(free), len(free) // 4))
    paths = []
    while len(paths) < 300:
        path = [step for step in walk(random, plan) if step not in optional or random.random() < 0.45]
        path = [step for step in path if random.random() >= 0.15]
        if (
            path := path[: random.randint((len(path) + 1) // 2, max(len(path) - 1, 1))]
            if random.random() < 0.2
            else path
        ):
            paths.append(tuple(path))
    graph = graph_of(paths, params)
    assert canonical(graph.plan) == canonical(plan)
    # These videos miss steps and stop early, so a step at either end may only have been cut off.
    earlier = pairs(plan, "sequence", size)
    sure = [step for step in range(size) if step not in optional]
    assert (
        {step for step in optional if earlier[sure, step].any() and earlier[step, sure].any()}
        <= set(graph.optional)
        <= optional
    )
    assert graph.plan_fit.plan.pairs_allowed > 0.98


def test_two_runs_that_may_come_in_either_order(params):
    paths = ((0, 1, 2, 3, 4),) * 70 + ((3, 4, 0, 1, 2),) * 30
    runs = Group("sequence", (0, 1, 2)), Group("sequence", (3, 4))
    assert build_graph(
        PathSet("", tuple("abcde"), paths, ((0, 1, 2, 3, 4),)), move_shares(paths, 5), params
    ).plan == Group("any_order", runs)


def test_videos_overrule_a_menu_and_a_guess_is_not_reported_as_observed(params):
    def graph(paths):
        library = Library("", tuple(map(Step, "abcd")), menus=((0, 1, 2),))
        return build_graph(PathSet("", library.texts, paths, ((0, 1, 2, 3),)), move_shares(paths, 4), params, library)

    assert graph(((0, 1, 2, 3),) * 5).plan == Group("sequence", (0, 1, 2, 3))
    guessed = graph(((0, 3), (1, 3), (2, 3), (0, 3), (3,)))
    assert (guessed.plan.parts[0].kind, guessed.alternatives) == ("one_of", ())
    assert "the videos do not settle it" in to_checklist(guessed)


def test_an_unseen_step_keeps_its_place_and_a_rare_one_is_optional(params):
    paths = ((0, 2, 4),) * 31 + ((0, 2, 3, 4),)
    file = build_graph(PathSet("", tuple("abcde"), paths, ((0, 1, 2, 3, 4),)), move_shares(paths, 5), params)
    assert [step.status for step in file.steps] == ["required", "unconfirmed", "required", "optional", "required"]
    graph = Graph(file)
    assert (graph.check([0, 2, 4]).missing, graph.check([0, 2], finished=False).missing) == (("b",), ("b",))
    assert graph.complete([0]) == ["b", "c", "e"]


def test_an_unsure_quote_counts_as_heard_but_is_no_clip(params):
    mentions = (Mention(0, 0, 1, 0.5, "sure", chance=0.9), Mention(1, 1, 2, 0.5, "unsure", chance=0.5))
    videos = [Grounding("", str(number), mentions) for number in range(5)]
    steps = graph_of([video.path for video in videos], params, videos).steps
    assert [(step.videos, len(step.clips)) for step in steps] == [(5, 3), (5, 0)]
    assert (steps[0].quote.text, steps[1].quote) == ("sure", None)


def test_our_reader_takes_a_checklist_back(params, tmp_path):
    texts = ("1. *Boil* <b>it</b> [now]", "# Add salt & `pepper`", "- Stir: well", "Garnish", "Serve")
    paths = ((0, 1, 2, 3, 4), (0, 2, 1, 4)) * 20
    library = Library("Soup #1", tuple(Step(text, detail="More words") for text in texts), notes=("Mind the steam",))
    graph = build_graph(PathSet(library.task, texts, paths), move_shares(paths, 5), params, library)
    (article,) = read_markdown(write(tmp_path / "soup.md", to_checklist(graph)), Skipped())
    assert (article.title, article.warnings) == ("Soup #1", library.notes)
    assert article.steps == (*texts[:3], "Garnish (optional)", "Serve")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Bake for 35 to 45 minutes", (2100, 2700)),
        ("Microwave for 1 1/2–2 min", (90, 120)),
        ("Rest 1½ hours", (5400, 5400)),
        ("Let it bloom for thirty seconds", (30, 30)),
        ("Soak for half an hour", (1800, 1800)),
        ("Chill for 30 minutes. Serve within 2 days.", (1800, 1800)),
        ("Heat for 30 seconds to 1 minute", (30, 60)),
        ("Twenty-five minutes", (1500, 1500)),
        ("Simmer forty five to fifty minutes", (2700, 3000)),
        ("Give it a twenty-second rest, then one second more", (21, 21)),
        ("Prove for one and a half hours", (5400, 5400)),
        ("Prove for an hour and a half", (5400, 5400)),
        ("Wait a quarter of an hour", (900, 900)),
        ("Roast for between 45 minutes and an hour", (2700, 3600)),
        ("Bake 1 hour and 10 minutes", (4200, 4200)),
        ("Bake for 10 minutes (15 minutes from frozen)", (600, 600)),
        ("Bake for 10 minutes, or 15 minutes if frozen", (600, 900)),
        ("Bake for 20 minutes, turning after 10 minutes", (1200, 1200)),
        ("Boil for 5 minutes or until soft, then rest for 2 minutes", (420, 420)),
        ("Chill (about 2 hours)", (7200, 7200)),
        ("Heat for another minute", (60, 60)),
        ("Choose a spot with six hours of sun", None),
        ("Fold the second sheet", None),
        ("Salt it 40 minutes before grilling", None),
        ("Add a second egg, at 240°F", None),
    ],
)
def test_the_time_that_a_step_states(text, seconds):
    assert stated_seconds(text) == seconds


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Chill for at least one hour", "at least 1 hour"),
        ("Soak for 30 minutes or longer", "at least 30 minutes"),
        ("Steep for no more than 3 minutes", "up to 3 minutes"),
        ("Fry at least four eggs for 2 to 3 minutes", "2 to 3 minutes"),
    ],
)
def test_a_time_keeps_its_bound(text, told):
    assert lasting(*stated_seconds(text), text) == told
