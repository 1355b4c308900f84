"""Corrections stay with their steps, and writing them leaves the rest of the user's file alone."""

import json
import re
import stat
from dataclasses import replace

import pytest
from helpers import graphs, repro, scriptgraph, write
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from scriptgraph.api.graphs import Graph
from scriptgraph.corrections import overrides_file
from scriptgraph.corrections.answers import Answer, taught
from scriptgraph.corrections.edits import edited_library, resolve, with_added
from scriptgraph.corrections.overrides import Override, read_overrides
from scriptgraph.corrections.overrides_file import append, change_tasks
from scriptgraph.corrections.yaml_merge import edited, load
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.assembly import build_graph
from scriptgraph.paths import move_shares
from scriptgraph.procedure.questions import questions
from scriptgraph.records import Grounding, Mention, PathSet
from scriptgraph.steps.library import library_of_steps

KETTLE = ["Fill the kettle", "Add vinegar", "Boil the vinegar", "Scrub the spout", "Rinse it"]
FILES = {
    "only comments": "# nothing yet\n\n# format: 1",
    "empty": "",
    "an empty entry": "format: 1\ntasks:\n  Make Tea:   # later\n  Other:\n",
    "an empty list": "format: 1\ntasks:\n  Make Tea:\n    drop:\n    videos:\n",
    "odd values": "format: 1\ntasks:\n    make tea:\n        videos: {pin: [TRUE, +5, 007, 1e5, ~]}  # ids\n# end",
    "line endings": "\ufeff# é\r\nformat: 1\r\ntasks:\r\n  Make Tea:\r\n    drop:\r\n    - A  # why\r\n\r\n",
    "an alias": "format: 1\ntasks:\n  One: &same\n    drop: &d [A]\n  Two: *same\n  Make Tea:\n    optional: *d\n",
    "JSON": '{"format": 1, "tasks": {"Make Tea": {"drop": ["A"]}}}',
    "a long text": "---\nformat: 1\ntasks:\n  Make Tea:\n    drop:\n      - >-\n        A long\n        step\n\n...\n",
}


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "overrides.yaml"


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_a_change_keeps_the_files_values_and_comments_and_is_undone_to_the_byte(file, text):
    write(file, text).chmod(0o600)
    before = read_overrides(file)
    revision = change_tasks(file, {"Make Tea": lambda entry: append(entry, "drop", 'Use a #2: it\'s "fine"')})
    assert read_overrides(file).of("Make Tea").drop == (*before.of("Make Tea").drop, 'Use a #2: it\'s "fine"')
    assert all(read_overrides(file).of(name) == own for name, own in before.tasks.items() if "ea" not in name)
    written = file.read_bytes().decode()
    assert [remark for remark in re.findall(r"# [^\r\n]*", text) if remark not in written] == []
    assert read_overrides(file).of("Make Tea").videos == before.of("Make Tea").videos
    assert "\r" not in text or written.count("\n") == written.count("\r\n")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    overrides_file.undo(file, revision)
    assert file.read_bytes().decode() == text


@pytest.mark.parametrize("task", ["One", "Two"])
def test_a_change_to_one_of_two_aliased_tasks_leaves_the_other(file, task):
    write(file, FILES["an alias"])
    change_tasks(file, {task: lambda entry: append(entry, "drop", "B")})
    assert {name: own.drop + own.optional for name, own in read_overrides(file).tasks.items()} == {
        name: ("A", "B") if name == task else ("A",) for name in ("One", "Two", "Make Tea")
    }


def test_undo_keeps_what_was_typed_meanwhile(file):
    write(file, "format: 1\ntasks:\n  Tea:\n    optional:\n      - A  # mine\n      - B\n")
    revision = change_tasks(file, {"Tea": lambda entry: entry.update(optional=["B"], required=["A"], drop=["C"])})
    write(file, file.read_text() + "      - D  # typed\n")
    overrides_file.undo(file, revision)
    assert read_overrides(file).of("Tea") == Override(optional=("A", "B"), drop=("D",))
    assert all(remark in file.read_text() for remark in ("# mine", "# typed"))


TEXTS = st.text(max_size=6) | st.sampled_from(["a", "b", "- c", "d: e", "#", "TRUE"])


def mappings(values):
    return st.dictionaries(st.sampled_from(["a", "b", "c", "d: #"]), values, min_size=1, max_size=3)


VALUES = st.recursive(TEXTS, lambda inner: st.lists(inner, min_size=1, max_size=3) | mappings(inner), max_leaves=8)


@given(st.lists(mappings(VALUES), min_size=2, max_size=4), st.booleans())
def test_any_document_can_be_made_to_say_any_other(documents, as_json):
    text = "# kept\n" + (json.dumps({"a": ["b", {"c": "d"}]}, indent=1) if as_json else "")
    for wanted in documents:
        text = edited(text, wanted)
        assert load(text) == wanted
        assert "# kept\n" in text
        assert YAML(typ="base", pure=True).load(text)


@pytest.mark.slow
def test_an_id_stays_with_its_step_and_a_lost_step_is_named(tmp_path):
    def article(steps):
        return "# Descale the Kettle\n" + "".join(f"1. {step}\n" for step in steps)

    def optional():
        graph = graphs(folder)["descale-the-kettle"]
        return [graph["steps"][step]["text"] for step in graph["optional"]], {
            s["text"]: s["key"] for s in graph["steps"]
        }

    rows = [f"Descale the Kettle,v{video},{at},{at + 1},{step}" for video in range(5) for at, step in enumerate(KETTLE)]
    labels = write(tmp_path / "labels.csv", "\n".join(["task,video,start,end,label", *rows]))
    given, folder = write(tmp_path / "kettle.md", article(KETTLE)), tmp_path / "kitchen"
    scriptgraph("init", folder, "--wikihow", given, "--labels", labels, "--model", "markov")
    repro(folder)
    _, keys = optional()

    # The id is written, and the article edited, before any run has seen either.
    write(folder / "overrides.yaml", "format: 1\ntasks:\n  Descale the Kettle:\n    optional: [3]\n")
    (source,) = (folder / "data/sources/articles").rglob("*.md")
    write(source, article(["Unplug it", *KETTLE]))
    assert "3 still means 'Scrub the spout'" in repro(folder)
    assert optional()[0] == ["Scrub the spout"]
    assert keys.items() < optional()[1].items()
    assert "no step" not in scriptgraph("check", cwd=folder).stdout

    write(source, article(["Unplug it", *KETTLE[:3], KETTLE[4]]))
    (source,) = (folder / "data/sources/labelled").rglob("*.csv")
    write(source, "\n".join(line for line in labels.read_text().splitlines() if "Scrub" not in line))
    assert "optional: there is no step 'Scrub the spout'" in scriptgraph("check", cwd=folder).stdout
    assert "optional: there is no step 'Scrub the spout'" in repro(folder)
    assert optional()[0] == []


def test_steps_with_the_same_words_have_names_of_their_own_and_a_merge_keeps_conflicts(params):
    texts = ["Rinse it", "Add bleach", "Rinse it", "Add ammonia", "Pour it in"]
    override = Override(drop=("rinse it (2)",), merge={"Add bleach": "Pour it in"}, reword={"Rinse it": "Wet it"})
    library = with_added(library_of_steps("Clean", texts, params.library), override)
    edits = resolve(override.model_copy(update={"optional": ("Wet it",)}), library, ())
    assert (edits.dropped, edits.corrections.optional, edits.unmatched) == ({2}, (0,), [])
    assert edited_library(library, edits, params.library).conflicts == ((3, 4),)
    with pytest.raises(ScriptgraphError, match="into itself"):
        resolve(Override(merge={"Rinse it": "Pour it in", "Pour it in": "Rinse it"}), library, ())


def test_diff_tells_a_reworded_step_from_a_replaced_one(params):
    def graph(*steps):
        path = tuple(range(len(steps)))
        return Graph(build_graph(PathSet("Tea", steps, (path,) * 5, (path,)), move_shares([path], len(path)), params))

    old = graph("Boil the water", "Add sugar", "Stir")
    changes = old.compare(graph("Boil the fresh water well", "Add sugar", "Stir"))
    assert str(changes) == "~ reworded: Boil the water => Boil the fresh water well"
    changes = old.compare(graph("Boil the water", "Add salt", "Stir"))
    assert (changes.reworded, changes.added[0], changes.removed[0]) == ((), "step: Add salt", "step: Add sugar")


def quoting(name, text, chance):
    quote = Mention(0, 10, 14, 0.5, text, chance=chance)
    return Grounding("Tea", name, (quote,) * (chance >= 0.34), candidates=(quote,)).marked_if_silent()


def test_answers_stand_and_move_the_quotes_that_are_like_them():
    said = {"give it a good swirl": 0.25, "the stirring spoon was a gift": 0.45, "mix everything together": 0.9}
    videos = [quoting(f"{name}{copy}", *one) for name, one in zip("abc", said.items()) for copy in (1, 2)]
    answers = [("a1", 0, 10, True), ("b1", 0, 11, False)]
    after, idle = taught(videos, [Answer(*one) for one in [*answers, ("c1", 0, 99, False)]], 0.34, lambda _: None)
    assert [video.video_id for video in after if video.path] == ["a1", "a2", "c1", "c2"]
    assert idle == [Answer("c1", 0, 99, False)]
    assert taught(videos, [], 0.34, lambda _: None) == (videos, [])
    assert {question.video_id for question in questions(after, ["Stir"])} == {"a2", "b2", "c1", "c2"}


def test_a_step_on_the_edge_of_required_is_asked_about_first():
    def video(number):
        quotes = [Mention(step, 10 * step, 10 * step + 4, 0.5, "words", chance=0.6) for step in (0, 1, 2)]
        heard = tuple(quotes[: 2 + (number < 12)])
        return replace(quoting(str(number), "", 1), mentions=heard, candidates=heard)

    videos = list(map(video, range(20)))
    asked = [question.quote.step for question in questions(videos, "abc")[:10]]
    assert asked[0] == 2
    assert set(asked) == {0, 1, 2}
    assert questions(videos, "abc", answered=[2] * 4)[0].quote.step != 2
