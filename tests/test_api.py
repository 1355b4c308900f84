import re
import sys

import pytest
from helpers import COFFEE, ROOT, run, scriptgraph, write

import scriptgraph as package
from scriptgraph import ScriptgraphError, load_graph, load_model
from scriptgraph.graphs.lookup import find_step

GRAPH = "reports/graphs/patch-a-bicycle-tube.json"


@pytest.fixture
def graph(built):
    return load_graph(built / GRAPH)


def test_the_public_names():
    assert sorted(package.__all__) == [
        "Changes",
        "Check",
        "Graph",
        "Model",
        "NextStep",
        "ScriptgraphError",
        "load_graph",
        "load_model",
    ]
    assert all(getattr(package, name) for name in package.__all__)


def test_next_steps_and_completion_from_the_users_own_words(graph):
    done = ["took the wheel off", "levered the tyre", "found the hole"]
    assert [step.id for step in graph.next_steps(done)[:2]] == [3, 4]
    assert graph.complete(done)[-1] == graph.steps[7]
    assert graph.complete(range(8)) == []
    with pytest.raises(ScriptgraphError, match="is like no step"):
        graph.next_steps(["feed the cat"])


@pytest.mark.parametrize(("said", "step"), [("chose a pot", 0), ("took it out", 1), ("swept", 2), ("froze them", 3)])
def test_steps_are_found_in_the_past_tense(said, step):
    assert find_step(said, ["Choose a slightly larger pot", "Take the pot out", "Sweep up", "Freeze the seeds"]) == step


def test_check_allows_skips_and_swaps_but_not_mistakes(graph):
    assert graph.check([0, 1, 2, 4, 6, 5, 7]).ok
    assert graph.check([0, 1], finished=False).ok
    check = graph.check([1, 0, 2, 5, 6, 7])
    assert (check.missing, check.misordered) == ((graph.steps[4],), (graph.steps[:2],))


def test_a_model_answers_for_known_and_new_tasks(built):
    model = load_model(built / "models/final")
    assert model.complete(COFFEE, ["boil water"])[-1] == model.tasks[COFFEE][-1]
    assert [step.text for step in model.next_steps("New", ["knock"], steps=["Knock", "Enter"])] == ["Enter"]


def test_compare_names_what_changed(built, graph, tmp_path):
    text = re.sub(r'"optional": \[[^]]*]', '"optional": []', (built / GRAPH).read_text())
    newer = write(tmp_path / "newer.json", text)
    assert graph.compare(load_graph(newer)).removed == (f"optional: {graph.steps[3]}",)
    assert f"- optional: {graph.steps[3]}" in scriptgraph("diff", built / GRAPH, newer).stdout
    assert '"ok": false' in scriptgraph("verify", newer, "1", "0", code=3).stdout


def test_a_later_format_is_refused(tmp_path):
    with pytest.raises(ScriptgraphError, match="Upgrade"):
        load_graph(write(tmp_path / "graph.json", '{"format": 2}'))


def test_graphs_and_help_need_no_heavy_imports(built):
    program = f"""
import sys, scriptgraph.cli
assert not {{"numpy", "pydantic", "prefect"}} & set(sys.modules)
graph = scriptgraph.load_graph({GRAPH!r})
graph.next_steps(["take off the wheel"]), graph.check([0]), graph.to_networkx()
print("torch" in sys.modules)"""
    assert run(sys.executable, "-c", program, cwd=built).stdout == "False\n"


def test_the_examples_in_the_docs_print_what_they_show(built):
    pages = [ROOT / "README.md", ROOT / "docs/api.md"]
    assert all(">>>" in page.read_text() for page in pages)
    assert run(sys.executable, "-m", "doctest", "-o", "NORMALIZE_WHITESPACE", *pages, cwd=built).stdout == ""
