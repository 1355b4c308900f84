"""The model of a procedure: what follows from it agrees, and rests on the videos."""

import re
from itertools import combinations, pairwise, permutations
from random import Random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scriptgraph.api.graphs import Graph
from scriptgraph.cli.audit_text import in_words
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.audit import audit_video
from scriptgraph.graph.checklist import to_checklist
from scriptgraph.graph.exports import EXPORTS
from scriptgraph.graph.queries import Rules
from scriptgraph.paths import move_shares
from scriptgraph.procedure.observations import as_labelled
from scriptgraph.procedure.support import OFFERED, dropped_steps, without_dropped
from scriptgraph.procedure.tree import Group, groups, leaves, pairs
from scriptgraph.records import Corrections, Denial, Grounding, Library, Line, Mention, PathSet, Step
from scriptgraph.report.summary import differences, summary
from scriptgraph.text.hedges import leaves_it_open


def narrated(path, hedged=(), denied=(), inferred=(), chance=0.9):
    mentions = tuple(
        Mention(step, 10 * at, 10 * at + 3, 0.7, "if you like" * (step in hedged), step not in inferred, chance)
        for at, step in enumerate(path)
    )
    return Grounding("Task", "", mentions, denials=tuple(Denial(step, 0, 1, 0.9, "no") for step in denied))


def graph_of(videos, params, listed, texts=None, conflicts=(), corrections=None, wanted=()):
    texts = texts or texts_of(len(listed))
    steps = tuple(Step(text, discovered=step not in listed) for step, text in enumerate(texts))
    library = Library("Task", steps, fixed=True, lines=tuple(Line(texts[step], "", (step,)) for step in listed))
    dropped = dropped_steps(library, videos, params.narration, wanted)
    paths = tuple(video.path for video in without_dropped(videos, dropped) if video.path)
    task = PathSet("Task", texts, paths, (tuple(listed),), conflicts)
    return build_graph(task, move_shares(paths, len(texts)), params, library, videos, dropped, corrections)


def texts_of(size):
    return tuple(f"step {step}" for step in range(size))


def half_heard(random, path):
    return [step for step in path if random.random() < 0.5]


def any_task(random, params):
    """Videos of a random partial order with two rival ways, spoilt in every manner, and a user who has opinions."""
    size = random.randint(2, 9)
    order = nx.DiGraph((a, b) for a in range(size) for b in range(a + 1, size) if random.random() < 0.5)
    order.add_nodes_from(range(size))
    ways, noise, videos = [random.choice([None, None, 0, 1]) for _ in range(size)], random.choice([0, 0.1, 0.4]), []
    for _ in range(random.choice([1, 5, 12, 60])):
        keys, way = [random.random() for _ in range(size)], random.randint(0, 1)
        path = [step for step in nx.lexicographical_topological_sort(order, keys.__getitem__) if ways[step] != way]
        path = [step for step in path if random.random() >= noise] or [0]
        if random.random() < noise:
            random.shuffle(path)
        some = [random.sample(range(size), random.randint(0, 1)) for _ in range(2)]
        videos += as_labelled([path]) if random.random() < 0.5 else [narrated(path, *some, inferred=path[1::4])]
    listed = random.choice([range(size), random.sample(range(size), size)])
    own = random.sample(range(size), random.choice([0, 0, 2, min(size, 3)]))
    corrections = Corrections(tuple(random.sample(range(size), random.randint(0, 1))), order=tuple(pairwise(own)))
    conflicts = (tuple(sorted(random.sample(range(size), 2))),) * (random.random() < 0.3)
    return graph_of(videos, params, listed, conflicts=conflicts, corrections=corrections), corrections, videos


@settings(max_examples=150)
@given(st.integers(0, 10**6))
@pytest.mark.slow
def test_no_part_of_a_graph_contradicts_another(params, seed):
    file, corrections, _ = any_task(random := Random(seed), params)
    size, graph, rules = len(file.steps), Graph(file), Rules(file)
    sequence, free, rivals = (pairs(file.plan, kind, size) for kind in ("sequence", "any_order", "one_of"))
    assert sorted(leaves(file.plan)) == list(range(size))
    assert not (rules.must & ~sequence).any()
    assert all(sequence[pair] for pair in file.sequential)
    assert all(free[pair] for pair in file.interchangeable)
    assert all(rivals[pair] for pair in file.alternatives)
    assert set(file.optional) == {step.id for step in file.steps if step.status == "optional"}
    assert all(rules.must[pair] for pair in corrections.order)
    assert all(file.steps[step].status == "required" and not rivals[step].any() for step in corrections.required)
    checklist = to_checklist(file)
    for places in [checklist.index(f"[ ] step {step}") for step in range(size)], np.argsort(file.likeliest_order):
        assert all(places[a] < places[b] for a, b in np.argwhere(sequence))

    tracker = graph.track()
    while following := tracker.next_steps():
        tracker.mark(random.choice(following).id)
    assert (graph.check(tracker.done).ok, tracker.missed()) == (True, ())
    assert not any(sequence[b, a] or rivals[a, b] for a, b in pairwise(tracker.done))

    attempt = random.sample(range(size), random.randint(1, size))
    check, audit = graph.check(attempt), audit_video(narrated(attempt), rules)
    assert (audit.ok, {graph.steps[step] for step in audit.missing}) == (check.ok, set(check.missing))
    assert all(sequence[pair] for pair in audit.misordered)


@pytest.mark.parametrize("seed", range(5))
def test_half_heard_videos_put_a_shuffled_list_in_order(params, seed):
    random = Random(seed)
    graph = graph_of([narrated(half_heard(random, range(8))) for _ in range(40)], params, random.sample(range(8), 8))
    assert graph.plan == Group("sequence", tuple(range(8)))
    assert graph.plan_fit.plan.order_score > max(graph.plan_fit.list.order_score, graph.plan_fit.shuffled.order_score)


def test_a_few_videos_outweigh_a_list_but_it_places_what_they_never_say(params):
    graph = graph_of([narrated([0, 1, 4, 3, 5, 6], chance=0.95)] * 8, params, range(7))
    assert graph.plan == Group("sequence", (0, 1, 2, 4, 3, 5, 6))
    assert not any(2 in relation.steps for relation in graph.relations)


@pytest.mark.parametrize(("chance", "order"), [(0.6, (0, 1, 2, 3, 4, 5, 6, 7)), (0.97, (0, 2, 3, 4, 1, 5, 6, 7))])
def test_no_number_of_unsure_quotes_moves_a_step_and_sure_ones_move_it_past_an_unsaid_one(params, chance, order):
    graph = graph_of([narrated([0, 2, 4, 1, 5, 6, 7], chance=chance)] * 200, params, range(8))
    assert [step for step in leaves(graph.plan) if step != 3] == [step for step in order if step != 3]


def test_a_step_found_in_the_videos_is_offered_and_accepting_it_moves_no_other(params):
    videos = [narrated([0, 1, 5, 2, 4])] * 8
    offered = graph_of(videos, params, range(5), texts_of(6))
    step = offered.steps[5]
    assert (step.dropped, step.discovered, step.videos, step.quote.start) == (OFFERED, True, 8, 20)
    assert offered.followed_plan == Group("sequence", tuple(range(5)))
    assert "| step 5 | Said in 8 of 8 videos." in to_checklist(offered)
    assert audit_video(narrated(range(5)), Rules(offered)).ok
    accepted = graph_of(videos, params, range(5), texts_of(6), wanted=[5])
    assert accepted.followed_plan == Group("sequence", (0, 1, 5, 2, 3, 4))


@given(st.integers(0, 10**6))
def test_each_of_the_users_edits_is_drawn_as_fixed_and_moves_no_other_step(params, seed):
    random = Random(seed)
    videos = [narrated(half_heard(random, range(8)), chance=0.7) for _ in range(random.choice([0, 6, 30]))]
    listed = random.choice([range(8), random.sample(range(8), 8)])
    first, second, third, fourth = random.sample(range(8), 4)
    before = pairs(
        graph_of(videos, params, listed, corrections=Corrections(order=((first, second),))).plan, "sequence", 8
    )
    edited = graph_of(videos, params, listed, corrections=Corrections(order=((first, second), (third, fourth))))
    after = pairs(edited.plan, "sequence", 8)
    assert after[first, second] & after[third, fourth]
    changed = np.argwhere(before != after)
    assert any((changed == moved).any(axis=1).all() for moved in (third, fourth))


def test_an_added_step_goes_where_the_user_puts_it(params):
    after_the_second = Corrections(order=((1, 5),))
    graph = graph_of([narrated(range(5))] * 8, params, range(5), texts_of(6), corrections=after_the_second, wanted=[5])
    assert graph.plan == Group("sequence", (0, 1, 5, 2, 3, 4))


@settings(max_examples=80)
@given(st.integers(0, 10**6))
def test_what_is_said_of_the_videos_and_of_the_list_is_true(params, seed):
    graph, _, videos = any_task(Random(seed), params)
    sequence = pairs(graph.plan, "sequence", len(graph.steps))
    listed = graph.article_order
    told = " ".join([*summary(graph), *differences(graph), to_checklist(graph)])
    paths = [video.path for video in videos]

    counts = re.findall(r"\| step (\d) \| \w+ in (\d+) of (\d+) video", told)
    assert sorted(tuple(map(int, one)) for one in counts) == [
        (step.id, sum(step.id in path for path in paths), len(paths)) for step in graph.steps
    ]
    moves = [tuple(map(int, pair)) for pair in re.findall(r"the plan has “step (\d)” before “step (\d)”", told)]
    reversals = [(a, b) for b, a in combinations(listed, 2) if sequence[a, b]]
    assert set(moves) <= set(reversals)
    assert ("reverses nothing" in told) == (not reversals)
    if "do not follow the list" not in told:
        assert all({a, b} & set(sum(moves, ())) for a, b in reversals)
    for a, b, against, of in (
        map(int, one) for one in re.findall(r"put “step (\d)” before “step (\d)”, but (\d+) of (\d+)", told)
    ):
        both = [path for path in paths if a in path and b in path]
        assert (against, of) == (sum(path.index(a) > path.index(b) for path in both), len(both))
        assert 2 * against > of
    for step in graph.varying:
        orders = {(other, path.index(step) < path.index(other)) for path in paths if step in path for other in path}
        assert any((other, not is_first) in orders for other, is_first in orders)


def test_without_a_list_nothing_is_said_of_one(params):
    paths = ((3, 2, 1, 0),) * 9
    library = Library("Task", tuple(Step(text, discovered=True) for text in texts_of(4)))
    graph = build_graph(PathSet("Task", texts_of(4), paths, ((0, 1, 2, 3),)), move_shares(paths, 4), params, library)
    assert summary(graph) == ["4 steps from 9 videos."]


@pytest.mark.parametrize("experts", [0, 1, 3, 5, 40])
def test_a_procedures_order_is_enforced_with_any_number_of_experts_and_a_late_step_is_one_finding(params, experts):
    rules = Rules(graph_of([narrated(range(2, 15))] * experts, params, range(15)))
    assert audit_video(narrated(range(15)), rules).ok
    assert audit_video(narrated([*range(1, 15), 0]), rules).misordered == ((0, 1),)
    assert audit_video(narrated([14, *range(14)]), rules).misordered == ((13, 14),)


def test_one_misplaced_step_does_not_make_a_short_list_a_list_in_no_order(params):
    graph = graph_of([narrated([3, 1, 2], chance=0.97)] * 20, params, range(5))
    assert graph.plan == Group("sequence", (0, 3, 1, 2, 4))
    assert len(graph.requires) == 4


def test_an_order_that_the_experts_vary_is_not_enforced(params):
    experts = [narrated([0, 1, 2, 3, 4], chance=0.97), narrated([0, 2, 1, 3, 4], chance=0.97)] * 6
    rules = Rules(graph_of(experts, params, range(5)))
    assert audit_video(narrated([0, 2, 1, 3, 4]), rules).ok
    assert audit_video(narrated([0, 1, 3, 2, 4]), rules).misordered == ((2, 3),)


@pytest.mark.parametrize(
    ("says", "denies", "verdict", "is_unsure"),
    [
        ([(10, 0.9)], [], "heard", False),
        ([(10, 0.9)], [(12, 0.2)], "heard", False),
        ([(10, 0.3)], [], "unheard", True),
        ([(10, 0.7)], [(14, 0.9)], "denied", False),
        ([(14, 0.7)], [(10, 0.9)], "denied", False),
        ([(10, 0.95)], [(40, 0.7)], "unheard", True),
        ([(40, 0.8)], [(10, 0.9)], "heard", False),
        ([], [], "unheard", False),
    ],
)
def test_only_a_step_that_is_surely_heard_passes_an_audit(params, says, denies, verdict, is_unsure):
    graph = graph_of([], params, range(2))
    words = [Mention(0, 0, 3, 1, "first", chance=1), *(Mention(1, at, at + 3, p, "words", chance=p) for at, p in says)]
    denials = tuple(Denial(1, at, at + 3, chance, "words") for at, chance in denies)
    sure = tuple(one for one in words if one.chance > 0.5)
    audit = audit_video(Grounding("", "", sure, denials=denials, candidates=tuple(words)), Rules(graph))
    assert (audit.steps[1].verdict, bool(audit.steps[1].unsure), audit.ok) == (verdict, is_unsure, verdict == "heard")
    if is_unsure:
        assert 0 < audit.steps[1].chance < 0.5
        assert re.search(
            rf"! unsure +step 1 \({audit.steps[1].chance:.0%} that it was done\)\s+0:\d+ “words”",
            in_words([audit], graph),
        )


def test_a_step_that_is_listed_twice_has_to_be_heard_twice(params):
    rules = Rules(graph_of([], params, range(3), ("Stir", "Add the flour", "Stir")))

    def audit(*stirring):
        said = [(10, 1), *((at, step) for at in stirring for step in (0, 2))]
        return audit_video(Grounding("", "", tuple(Mention(step, at, at, 1, "") for at, step in sorted(said))), rules)

    assert (audit(0, 20).ok, audit(0).ok, audit(20).ok) == (True, False, False)


def test_overlapping_quotes_do_not_hide_a_swap(params):
    heard = sorted((at + later, step) for step, at in ((1, 0), (0, 5)) for later in (0, 5, 10))
    video = Grounding("", "", tuple(Mention(step, at, at + 4, 1, "") for at, step in heard))
    assert audit_video(video, Rules(graph_of([], params, range(2)))).misordered == ((0, 1),)


def test_an_audit_excuses_a_warning_and_one_of_two_ways_but_not_a_reminder(params):
    texts = ("Never touch the lid", "Never forget to open the vent", "Hold it with a wrench", "Or wedge it", "Lift it")
    rules = Rules(graph_of([], params, range(5), texts))
    assert audit_video(narrated([1, 3, 4]), rules).ok
    assert audit_video(narrated([4]), rules).missing == (1, 2)


def test_a_list_that_is_plainly_out_of_order_places_nothing(params):
    graph = graph_of([narrated(range(6))] * 10, params, [5, 3, 6, 4, 1, 2, 0])
    assert (graph.plan.kind, set(graph.plan.parts)) == ("any_order", {Group("sequence", tuple(range(6))), 6})
    assert (graph.interchangeable, graph.list_trust < 0.1) == ((), True)
    assert "The videos do not settle" in to_checklist(graph)


def test_inferred_mentions_alone_claim_nothing(params):
    graph = graph_of([narrated(range(4), inferred=[1, 2])] * 30, params, range(4))
    assert [step.status for step in graph.steps] == ["required", "unconfirmed", "unconfirmed", "required"]
    assert [relation.steps for relation in graph.relations] == [(0, 3)]


@pytest.mark.parametrize("seed", range(5))
def test_rival_methods_are_parted_though_half_of_their_steps_go_unheard(params, seed):
    random, ways = Random(seed), ([1, 2, 3], [4, 5, 6])
    videos = [narrated(half_heard(random, [0, *ways[number % 2], 7, 8])) for number in range(60)]
    graph = graph_of(videos, params, range(9))
    (choice,) = (one for one in groups(graph.plan) if one.kind == "one_of")
    assert sorted(map(leaves, choice.parts)) == list(ways)
    assert Graph(graph).check([0, 4, 5, 6, 7, 8]).ok


@pytest.mark.parametrize("seed", range(5))
def test_steps_that_are_missed_at_random_are_no_rivals_and_none_is_optional(params, seed):
    random = Random(seed)
    paths = [[step for step in range(9) if random.random() < (0.15 if step == 4 else 0.6)] for _ in range(60)]
    graph = graph_of(list(map(narrated, paths)), params, range(9))
    assert (graph.optional, pairs(graph.plan, "one_of", 9).any()) == ((), False)


@pytest.mark.parametrize(
    ("videos", "status", "counts"),
    [
        ([narrated([0, 2, 3])] * 20, "unconfirmed", "Said in 10 of 30 videos."),
        ([narrated([0, 2, 3], denied=[1])] * 5, "optional", "10 of 15 videos; skipped or advised against in 5."),
        ([narrated(range(4), hedged=[1])] * 5, "optional", "15 of 15 videos; called optional in 5."),
        ([narrated([0, 2, 3], denied=[1])], "required", "10 of 11 videos; skipped or advised against in 1."),
        (as_labelled([(0, 2, 3)] * 9 + [(0, 1, 2, 3)] * 6), "optional", "missing from 9 of the 15 labelled videos"),
    ],
)
def test_optional_needs_more_than_silence_and_shows_its_counts(params, videos, status, counts):
    graph = graph_of([narrated(range(4))] * 10 + videos, params, range(4))
    assert graph.steps[1].status == status
    assert counts in to_checklist(graph)


def test_labels_that_miss_steps_make_no_end_optional_nor_the_undoing_of_another_step(params):
    texts = ("Chock wheels", "Open hatch", "Insert pin", "Add dye", "Pump", "Remove pin", "Wait", "Drain", "Log it")
    random = Random(0)
    shares = [0.3 if step in (0, 3, 5, 8) else 0.92 for step in range(9)]
    paths = [[step for step in range(9) if random.random() < shares[step]] for _ in range(100)]
    assert graph_of(as_labelled(paths), params, range(9), texts).optional == (3,)


@pytest.mark.parametrize(
    ("quote", "left_open"),
    [
        ("you can add nuts if you like", True),
        ("if you’d like you can add some nuts", True),
        ("Now add the nuts. This step is totally optional.", True),
        ("Add the nuts. You don't have to, though.", True),
        ("Add the nuts. You can skip that.", True),
        ("add the nuts but this isn't really necessary", True),
        ("add the nuts you don't have to chop them", False),
        ("add more nuts if you like it crunchy", False),
        ("adding the nuts is not optional", False),
        ("Add the nuts. If you like, sift sugar over it.", False),
        ("now we add the nuts if you like you can sift sugar over it", False),
    ],
)
def test_words_that_leave_a_step_to_the_viewer(quote, left_open):
    assert leaves_it_open(quote, "Add the nuts") == left_open


def test_the_users_word_stands_and_the_videos_objections_are_said(params):
    videos = as_labelled([(0, 1, 2, 3)] * 10 + [(0, 2, 3)] * 20)
    graph = graph_of(videos, params, range(4), corrections=Corrections((1,), order=((3, 2),)))
    assert Graph(graph).check([0, 2, 3]).missing == ("step 1",)
    assert Graph(graph).check([0, 1, 2, 3]).misordered == (("step 3", "step 2"),)
    assert "You require “step 1”, but 20 of 30 videos" in to_checklist(graph)
    assert "You put “step 3” before “step 2”, but 30 of 30 videos" in to_checklist(graph)


def test_a_step_that_the_user_moves_far_is_objected_to_once_and_only_by_most_videos(params):
    order = Corrections(order=tuple((7, step) for step in range(6, -1, -1)))
    usual = as_labelled([range(8)] * 10)
    assert len(graph_of(usual, params, range(8), corrections=order).disagreements) == 1
    agreeing = as_labelled([(7, *range(7))] * 12)
    assert graph_of(usual + agreeing, params, range(8), corrections=order).disagreements == ()


def test_narrators_who_do_without_a_precaution_do_not_make_it_optional(params):
    videos = [narrated(range(3), hedged=[0, 1])] * 8
    assert graph_of(videos, params, range(3), ("Wear goggles", "Add nuts", "Serve")).optional == (1,)


def test_a_hazard_is_warned_of_and_keeps_its_counts(params):
    texts = ("Scrub the grout with bleach", "Spray vinegar on the tiles", "Rinse")
    graph = graph_of([narrated(range(3))] * 5, params, range(3), texts, conflicts=((0, 1),))
    assert ([step.videos for step in graph.steps], graph.alternatives) == ([5, 5, 5], ())
    assert to_checklist(graph).count("never together with") == 2


@pytest.mark.parametrize("videos", [1, 8])
def test_a_conflict_is_a_choice_and_every_export_warns_of_it(params, videos):
    texts = ("Spray vinegar", "Apply bleach", "Rinse")
    graph = graph_of([narrated([0, 2])] * videos, params, range(3), texts, conflicts=((0, 1),))
    assert graph.plan == Group("sequence", (Group("one_of", (0, 1)), 2))
    assert [suffix for suffix, export in EXPORTS.items() if "Never combine" not in export(graph)] == []
    assert all(not audit_video(narrated([*both, 2]), Rules(graph)).ok for both in permutations([0, 1]))
