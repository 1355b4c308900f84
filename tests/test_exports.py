import csv
import json
from xml.etree import ElementTree

import jsonschema
import networkx as nx
import pygraphviz
import pytest
from helpers import scriptgraph, write

from scriptgraph import induce
from scriptgraph.errors import ScriptgraphError
from scriptgraph.evaluation.sheets import score_sheets, write_sheet
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.exports import EXPORTS
from scriptgraph.graph.schema import Note
from scriptgraph.paths import move_shares
from scriptgraph.records import PathSet

TEXTS = ("<b>\"a\" & 'b'</b>", "C:\\N \\G \\", '"] --> x; `y` %%', "&amp; ]]> 煮")


@pytest.fixture
def graph(params):
    paths = ((0, 1, 2, 3), (1, 0, 3), (0, 1, 3), (1, 0, 2, 3)) * 5
    return build_graph(PathSet("=1+1", TEXTS, paths, ((0, 1, 2, 3),)), move_shares(paths, 4), params)


def shown(svg):
    return {text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")}


def test_text_stays_text_in_every_export(graph):
    assert set(TEXTS) <= shown(EXPORTS["svg"](graph))
    assert set(TEXTS) <= shown(pygraphviz.AGraph(EXPORTS["dot"](graph)).draw(format="svg", prog="dot"))
    nodes = nx.parse_graphml(EXPORTS["graphml"](graph)).nodes
    assert tuple(nodes[str(step)]["text"] for step in range(4)) == TEXTS
    assert '  s2("#34;#93; #45;#45;#62; x#59; #96;y#96; #37;#37;"):::optional' in EXPORTS["mmd"](graph).splitlines()


def test_every_export_carries_the_warnings_and_the_caveat(graph):
    told = {"notes": ("Work at night",), "advice": (Note("Wear a veil", step=1),), "caveat": "Too few videos"}
    for export in EXPORTS.values():
        text = export(graph.model_copy(update=told))
        assert [words for words in ("Work at night", "Wear a veil", "Too few videos") if words not in text] == []


def test_the_schema_accepts_graphs_and_nothing_less(graph):
    schema, document = json.loads(scriptgraph("schema").stdout), json.loads(EXPORTS["json"](graph))
    jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document | {"edges": [{"source": "BEGIN", "target": 0, "weight": 1}]}, schema)


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_a_sheet_is_blind_and_scores_into_tables(graph, tmp_path):
    write_sheet([graph], tmp_path, 0)
    sheet, key = rows(tmp_path / "sheet.csv"), rows(tmp_path / "key.csv")
    assert list(sheet[0]) == ["id", "task", "question", "answer"]
    assert {row["task"] for row in sheet} == {"'=1+1"}
    assert sorted(row["kind"] for row in key if row["system"] == "ours") == [
        "interchangeable",
        "optional",
        "sequential",
    ]

    # Synthetic raters: one accepts everything, and the other only our three questions of the seven.
    ours = {row["id"] for row in key if row["system"] == "ours"}
    first = write(tmp_path / "a.csv", "ID;Answer\n" + "".join(f"{row['id']};Yes\n" for row in sheet))
    second = write(tmp_path / "b.csv", "id,answer\n" + "".join(f"{row['id']},{row['id'] in ours}\n" for row in sheet))
    tables = json.loads(scriptgraph("tally", tmp_path / "key.csv", first, second).stdout)
    assert tables["by_relation"]["overall"] == {
        "ours": {"per_task": 3, "accuracy": 1},
        "linear": {"per_task": 4, "accuracy": 0.5},
    }
    assert tables["agreement"] == {"pairwise": 0.4286, "kappa": -0.4}
    with pytest.raises(ScriptgraphError, match="line 2: 'maybe'"):
        score_sheets(tmp_path / "key.csv", [write(first, "id,answer\nq1,maybe")], None)


def test_control_characters_break_no_export(tmp_path):
    marks = "\x00\x07\x0b\x1b\x7f\x85\uffff"
    said = ["hello everybody", f"now boil{marks} the water", "then pour it over the tea bag", "thanks for watching"]
    write(
        tmp_path / "in/a.json",
        json.dumps([{"text": text, "start": 9 * at, "duration": 3} for at, text in enumerate(said)]),
    )
    induce(
        f"Make{marks} Tea",
        tmp_path / "in",
        [f"Boil{marks} the water", "Pour it over the tea bag"],
        out=tmp_path / "out",
    )
    for file in (tmp_path / "out").glob("make-tea.*"):
        assert file.suffix == ".json" or not set(marks) & set(file.read_text())
    assert all(ElementTree.parse(tmp_path / f"out/make-tea.{suffix}") for suffix in ("svg", "graphml"))
    assert "now boil the water" in (tmp_path / "out/make-tea.md").read_text().replace("**", "")
