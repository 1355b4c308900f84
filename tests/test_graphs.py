from itertools import product

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from scriptgraph.graph.assembly import build_graph
from scriptgraph.paths import move_counts, move_shares
from scriptgraph.prediction.edges import graph_edges
from scriptgraph.procedure.observations import wilson
from scriptgraph.records import Grounding, Mention, PathSet


def graph_of(paths, params, videos=()):
    size = max(map(max, paths)) + 1
    task = PathSet("Task", tuple(f"step {step}" for step in range(size)), tuple(paths))
    return build_graph(task, move_shares(paths, size), params, None, videos)


@given(st.lists(st.sampled_from(["plain", "skip", "swap", "either"]), max_size=5), st.permutations(range(11)))
def test_planted_relations_are_recovered_and_nothing_else_is_claimed(params, kinds, ids):
    fresh = iter(sorted(range(1 + sum(1 + (kind in ("swap", "either")) for kind in kinds)), key=ids.index))
    blocks, planted = [[(next(fresh),)]], {"skip": set(), "swap": set(), "either": set(), "plain": set()}
    for kind in kinds:
        a = next(fresh)
        b = next(fresh) if kind in ("swap", "either") else a
        blocks.append(
            {"plain": [(a,)], "skip": [(a,), (a,), ()], "swap": [(a, b), (b, a)], "either": [(a,), (b,)]}[kind]
        )
        planted[kind].add(a if a == b else (min(a, b), max(a, b)))
    paths = [sum(choice, ()) for choice in product(*blocks)]
    graph = graph_of(paths * (1 + 60 // len(paths)), params)
    assert set(graph.optional) <= planted["skip"]
    # The limit that docs/plans.md states: where most steps are skipped, a skip looks like a labeller's miss.
    assert set(graph.optional) == planted["skip"] or 2 * len(planted["skip"]) > len(graph.steps)
    assert set(graph.interchangeable) == planted["swap"]
    assert set(graph.alternatives) == planted["either"]
    assert all(path.index(a) < path.index(b) for a, b in graph.requires for path in paths if a in path and b in path)


@given(st.lists(st.lists(st.integers(0, 6), min_size=1, unique=True).map(tuple), min_size=1), st.floats(0, 1))
def test_every_kept_step_lies_on_a_way_from_start_to_end(params, paths, threshold):
    weights = move_shares(paths, 7)
    edges = graph_edges(weights, move_counts(paths, 7), params.decode.model_copy(update={"edge_threshold": threshold}))
    graph = nx.DiGraph([(edge.source, edge.target) for edge in edges])
    assert nx.descendants(graph, "START") | {"START"} == nx.ancestors(graph, "END") | {"END"} == set(graph)
    assert sum(not edge.weak for edge in edges) == (weights.round(4) > threshold).sum()


def test_requires_sees_through_mistakes(params):
    mistakes = [
        (6, 0, 1, 2, 3, 4, 5),
        (1, 2, 3, 4, 0, 5, 6),
        (0, 5, 2, 1, 3, 4, 6),
        (0, 1, 2, 4, 5, 6, 3),
        (0, 2, 3, 5, 6),
    ]
    paths = [(0, 1, 2, 3, 4, 5, 6), (0, 2, 1, 3, 4, 5, 6)] * 8 + mistakes
    assert set(graph_of(paths, params).requires) == {(0, 1), (0, 2), (1, 3), (2, 3), (3, 4), (4, 5), (5, 6)}


def test_too_few_videos_claim_nothing(params):
    graph = graph_of([(0, 1), (1, 0), (0,)], params)
    assert graph.relations == ()
    assert "Too few videos (3)" in graph.caveat


def test_a_step_done_twice_is_repeatable_but_a_recap_is_not(params):
    mentions = tuple(Mention(step, at, at + 1, 1, "") for at, step in enumerate([0, 1, 2, 1, 3, 0, 2]))
    videos = [Grounding("Task", str(number), mentions) for number in range(8)]
    assert graph_of([video.path for video in videos], params, videos).repeatable == (1,)


def test_the_interval_is_wilsons():
    from scipy.stats import binomtest

    assert wilson(3, 20) == tuple(round(end, 3) for end in binomtest(3, 20).proportion_ci(method="wilson"))
