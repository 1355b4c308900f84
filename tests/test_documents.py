"""The document to hand over, its pictures and its quotes."""

import io
import shutil
from contextlib import chdir
from urllib.parse import unquote

import docx
import numpy as np
import pytest
from bs4 import BeautifulSoup
from docx.oxml.ns import qn
from helpers import scriptgraph, write
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from tea_recordings import SAID, STEPS, TEA, image_of, record, step_shown

from scriptgraph import induce
from scriptgraph.graph.assembly import build_graph
from scriptgraph.graph.documents import Document
from scriptgraph.graph.schema import Note, read_graph_file
from scriptgraph.graph.stills import with_stills
from scriptgraph.paths import move_shares
from scriptgraph.procedure.tree import Group
from scriptgraph.records import Grounding, Mention, PathSet, Retrieved
from scriptgraph.storage.cache import Cache
from scriptgraph.text.clauses import deciding_sentences, shown_quote


def graph_of(steps, params, **fields):
    path = tuple(range(len(steps)))
    graph = build_graph(PathSet(TEA, tuple(steps), (path,), (path,)), move_shares([path], len(steps)), params)
    return graph.model_copy(update=fields)


def stills(recording, params):
    said = Grounding(TEA, "tea", tuple(Mention(step, 5 * step, 5 * step + 2, 1, "words") for step in range(5)))
    row = Retrieved(TEA, "tea", "", "folder", "", source=str(recording))
    return [step.still for step in with_stills(graph_of(STEPS, params), [said], [row], {}, Cache()).steps]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_still_is_a_sharp_frame_of_its_own_step(tmp_path, params, suffix):
    found = stills(record(tmp_path / f"tea.{suffix}"), params)
    assert list(map(step_shown, found)) == [0, 1, 2, 3, 4]
    assert [int(still.second) for still in found] == [3, 8, 13, 18, 23]


def test_a_still_has_the_turn_and_shape_that_a_player_gives_it(tmp_path, params):
    image = image_of(stills(record(tmp_path / "turned.mp4", rotation=-90), params)[0])
    assert image.size == (96, 160)
    assert np.min(image.getpixel((90, 5))) > 240  # the white corner, a quarter turn clockwise
    assert image_of(stills(record(tmp_path / "wide.mp4", pixel_width=5), params)[0]).size == (560, 67)


def test_a_damaged_or_missing_recording_gives_no_still(tmp_path, params):
    assert (
        stills(write(tmp_path / "bad.mp4", "no video"), params) == stills(tmp_path / "gone.mp4", params) == [None] * 5
    )


@pytest.fixture(scope="module")
def induced(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    record(home / "my videos/tea #1.mp4")
    numbered = "".join(f"1. {step}\n" for step in STEPS)
    write(home / "tea.md", f"# {TEA}\n## Tools\n- A kettle\n## Warnings\n- Never touch the steam\n## Steps\n{numbered}")
    with chdir(home):
        induce(TEA, "my videos", "tea.md", out="out")
    return home / "out/make-tea.json"


@pytest.mark.parametrize("suffix", ["md", "html"])
def test_a_text_document_holds_its_pictures_and_links_to_the_moments(induced, tmp_path, suffix):
    out = tmp_path / f"new/tea.{suffix}"
    scriptgraph("export", induced, "--out", out, cwd=tmp_path)
    page = BeautifulSoup(
        MarkdownIt().enable("table").render(out.read_text()) if suffix == "md" else out.read_text(), "lxml"
    )
    assert [one.text for one in page.select("h1, h2")] == [TEA, "What you need", "Warnings", "Steps", "Evidence"]
    for item, step in zip(page.select("ol > li"), read_graph_file(induced).steps, strict=True):
        assert step.text in item.text
        assert item.img["src"] == f"data:image/jpeg;base64,{step.still.jpeg}"
        file, moment = item.a["href"].split("#t=")
        assert (out.parent / unquote(file)).is_file()
        assert int(moment) == 5 * step.id
    assert f"“{SAID[1]}”" in page.table.text
    assert [word.text for word in page.select("tr")[2].select("strong")] == ["warm", "teapot"]


def test_the_word_file_needs_only_the_graph(induced, tmp_path):
    scriptgraph("export", shutil.copy(induced, tmp_path), "--out", tmp_path / "tea.DOCX")
    document = docx.Document(tmp_path / "tea.DOCX")
    styled = [(paragraph.style.name, paragraph.text) for paragraph in document.paragraphs]
    assert {("Title", TEA), ("List Bullet", "A kettle"), ("List Bullet", "Never touch the steam")} <= set(styled)
    assert [text for style, text in styled if style == "List Number"] == STEPS
    assert len(document.inline_shapes) == 5
    assert sum(len(paragraph.hyperlinks) for paragraph in document.paragraphs) == 5


def test_words_numbering_goes_on_after_a_caution_and_starts_again_in_each_option(params):
    steps = ("<b>[ ] a</b>", "*b* ![x][STILL 0]", "1. c", "d", "e\x07", "f")
    plan = Group("sequence", (0, Group("one_of", (Group("sequence", (1, 2)), Group("sequence", (3, 4)))), 5))
    graph = graph_of(steps, params, plan=plan, advice=(Note("Mind it", step=5),))
    assert Document(graph).docx() == Document(graph).docx()
    paragraphs = docx.Document(io.BytesIO(Document(graph).docx())).paragraphs
    lists = {one.text: number.get(qn("w:val")) for one in paragraphs for number in one._p.xpath(".//w:numId")}
    a, b, c, d, e, f = (lists[step.rstrip("\x07")] for step in steps)
    assert (a, b, d) == (f, c, e)
    assert len({a, b, d}) == 3
    texts = [one.text for one in paragraphs]
    assert texts[texts.index("f") - 1] == "Caution: Mind it"
    assert not BeautifulSoup(Document(graph).html(), "lxml").select("b, img, em")


def test_export_replaces_only_its_own_file(induced, tmp_path):
    out = tmp_path / "tea.html"
    for _ in range(2):
        scriptgraph("export", induced, "--out", out)
    write(out, "my own edits")
    assert "has been changed" in scriptgraph("export", induced, "--out", out, code=1).stderr
    assert out.read_text() == "my own edits"
    assert ".docx, .md or .html" in scriptgraph("export", induced, "--out", tmp_path / "tea.pdf", code=1).stderr


def test_a_quote_begins_and_ends_with_a_clause():
    passages = ["it is very old and", "rusty so now we", "take the blade off", "the arbor okay", "you can see that"]
    quote = shown_quote(
        [
            "a blade from the shop " * 5,
            *passages,
            "the teeth are all worn " * 5,
        ],
        3,
    )
    assert quote == "so now we take the blade off the arbor"
    assert shown_quote(["long before", "", "take it off", "", "long after"], 2) == "take it off"
    said = "Mind the blade. Now the guard comes off. Put it down."
    assert deciding_sentences(said, "Take off the guard") == "Now the guard comes off."
    assert deciding_sentences(said, "Remove the blade cover") == said


@given(st.lists(st.integers(1, 14), min_size=1, max_size=8), st.data())
def test_a_punctuated_quote_is_whole_sentences(lengths, data):
    said = [
        f"w{sentence}{'.' if at == length - 1 else ''}"
        for sentence, length in enumerate(lengths)
        for at in range(length)
    ]
    passages = [" ".join(said[start : start + 10]) for start in range(0, len(said), 10)]
    at = data.draw(st.integers(0, len(passages) - 1))
    quote = shown_quote(passages, at)
    assert passages[at] in quote
    assert f". {quote} " in f". {' '.join(said)} "
    assert quote.endswith(".")
