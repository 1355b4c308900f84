"""Files as other tools write them."""

import json

import pytest
from helpers import records, scriptgraph, vtt, write

from scriptgraph.cli.input_files import read
from scriptgraph.corrections.overrides import cut_by_comments
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_procedure


def folder(root, files):
    for name, text in files.items():
        write(root / name, text)
    return list(read([root]))


@pytest.mark.parametrize(
    "body",
    [
        "## 1. Scope\nAll kettles.\n## 2. Tools\n1. A jug\n## 3. Procedure\n1. Fill it\n2. Boil it\n3. Rinse it",
        "1. Get it ready:\n   1. Fill it\n   2. Boil it\n2. Rinse it",
        "- [ ] Fill it\n  - [ ] Boil it\n- [ ] Rinse it",
        "## Ingredients\n### Acid\n- vinegar\n### Other\n1. water\n## Method\n- Fill it\n- Boil it\n- Rinse it",
        "**Ingredients**\n- vinegar\n\n**Steps:**\n- Fill it\n- Boil it\n- Rinse it",
        "## Mix the ingredients\n- Fill it\n## Clean your tools\n- Boil it\n- Rinse it",
        "1. Fill it\n## Later\nWhen it is full\n2. Boil it\n3. Rinse it.",
        "## Step 1: Fill it\n- a hint\n## Step 2: Boil it\n## Step 3: Rinse it",
        "## 1. Fill it\nWords.\n## 2. Boil it\n## 3. Rinse it",
        "# Supplies\n- vinegar\n# Steps\n1. Fill it\n2. Boil it\n3. Rinse it",
    ],
)
def test_markdown_gives_the_real_steps(tmp_path, body):
    parts = folder(tmp_path, {"a.md": f"# Descale\n{body}\n"})
    assert [(part["title"], step) for part in parts for step in part["steps"]] == [
        ("Descale", step) for step in ("Fill it", "Boil it", "Rinse it")
    ]


def test_markdown_keeps_details_and_tells_titles_apart(tmp_path):
    parts = folder(
        tmp_path, {"a.md": "# Tea\n1. Mix:\n   - 2 g tea\n   - water\n\n   For 3 minutes.\n# Toast\n1. Slice\n"}
    )
    assert [(part["title"], part["steps"]) for part in parts] == [
        ("Tea", ("Mix: For 3 minutes: 2 g tea; water",)),
        ("Toast", ("Slice",)),
    ]
    assert read_procedure(tmp_path / "a.md", "toast").steps == ("Slice",)
    with pytest.raises(ScriptgraphError, match="several tasks"):
        read_procedure(tmp_path / "a.md")


def test_steps_from_a_graph(built):
    graph = built / "reports/graphs/repot-a-houseplant.json"
    assert read_procedure(graph).steps == tuple(step["text"] for step in json.loads(graph.read_text())["steps"])


def highlighted(words):
    lines = (" ".join(f"<u>{word}</u>" if word == lit else word for word in words) for lit in words)
    return "\n".join(f"{at}\n00:00:0{at},000 --> 00:00:0{at + 1},000\n{line}\n" for at, line in enumerate(lines, 1))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "start\tend\ttext\n1000\t4000\tstir it well\n"),
        ("a.csv", 'start,end,text\n1000,4000," stir it well"\n'),
        ("a.csv", "start,end,text\n1,4,stir it well\n"),
        ("a.vtt", "WEBVTT\n\n0:0:1.0 --> 0:0:4.0\n<v A Cook>stir it well</v>\n"),
        ("a.srt", "1\n00:0:01 --> 00:0:04\nSPEAKER_00: stir it well\n"),
        ("a.transcript.vtt", "WEBVTT\n\n00:01.000 --> 00:04.000\nHead Cook: stir it well\n"),
        ("a.en_GB.srt", highlighted(["stir", "it", "well"])),
        ("a.eng.json", '[[{"text": "stir it well", "start": 1, "duration": 3}]]'),
        ("a.wav.json", '{"transcription": [{"offsets": {"from": 1000, "to": 4000}, "text": " stir it well"}]}'),
        (
            "a.fil.json3",
            '{"events": [{"tStartMs": 1000, "dDurationMs": 3000, "segs": [{"utf8": "stir it"}, {"utf8": " well"}]}]}',
        ),
    ],
)
def test_one_cue_as_each_tool_writes_it(tmp_path, name, text):
    beside = {"a.en.vtt": "WEBVTT\n", "b.srt": "", "a.comments.json": '[{"text": "nice"}]', "notes.txt": "buy milk"}
    assert folder(tmp_path, {name: text} | beside) == [{"video_id": "a", "title": "", "cues": [(1, 4, "stir it well")]}]


def test_words_before_a_colon_are_not_always_a_name(tmp_path):
    lines = ["Step 1: rinse it", "Tip: use cold water", "Tip: be quick", "Salt: a pinch"]
    assert [cue[2] for cue in folder(tmp_path, {"a.vtt": vtt(lines)})[0]["cues"]] == lines


@pytest.mark.parametrize(
    ("best", "other"),
    [
        ("en", "en-orig"),
        ("en-US", "en-de"),
        ("en-orig", "en-de"),
        ("de-orig", "en"),
        ("eng-US", "spa-ES"),
        ("transcript", "cc"),
    ],
)
def test_the_better_track_is_read(tmp_path, best, other):
    (video,) = folder(tmp_path, {f"Tea [x1].{tag}.vtt": vtt([tag]) for tag in (best, other)})
    assert (video["video_id"], video["cues"][0][2]) == ("x1", best)


def test_names_folders_and_links(tmp_path):
    write(tmp_path / "elsewhere/make.pie.vtt", vtt(["c"]))
    (tmp_path / "in").mkdir()
    for name, target in (("linked", "elsewhere"), ("loop", "in"), ("gone.vtt", "nowhere")):
        (tmp_path / "in" / name).symlink_to(tmp_path / target)
    found = folder(tmp_path / "in", {"monday/talk.vtt": vtt(["a"]), "tuesday/talk.vtt": vtt(["b"])})
    assert [video["video_id"] for video in found] == ["make.pie", "monday/talk", "tuesday/talk"]


def test_a_stray_quotation_mark_swallows_nothing(tmp_path):
    titles = write(tmp_path / "titles.tsv", 'video_id\ttitle\na\t"Best tea\nb\t"Slow" tea\nc\tA pipe 2"\n')
    assert [row["video_title"] for row in records(scriptgraph("read", titles))] == [
        '"Best tea',
        '"Slow" tea',
        'A pipe 2"',
    ]
    with pytest.raises(ScriptgraphError, match="line 2: a quotation mark opens here"):
        folder(tmp_path, {"labels.csv": 'task,video,start,end,label\nTea,v,1,2,"boil\nTea,v,3,4,cut 5"\n'})
    assert folder(tmp_path / "ok", {"a.csv": 'start,end,text\n1,4,"one, two,\nthree, four, five"\n'})[0]["cues"] == [
        (1, 4, "one, two, three, four, five")
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("Tea", "x" * 8000)], "over the limit of 2,000"),
        ([("Tea", f"label {number}") for number in range(501)], "501 different labels"),
        ([("x" * 301, "boil")], "over the limit of 300"),
    ],
)
def test_limits_on_labels_hold_when_they_are_read(tmp_path, rows, message):
    with pytest.raises(ScriptgraphError, match=message):
        folder(
            tmp_path,
            {"a.csv": "task,video,start,end,label\n" + "".join(f"{task},v,1,2,{label}\n" for task, label in rows)},
        )


def test_one_videos_table_has_the_limit_of_its_captions(tmp_path, monkeypatch):
    monkeypatch.setattr("scriptgraph.inputs.files.MAX_DOCUMENT", 20)
    with pytest.raises(ScriptgraphError, match="over the limit"):
        folder(tmp_path, {"a.csv": "start,end,text\n1,2,more than twenty characters\n"})


def test_an_unquoted_hash_in_overrides_is_pointed_at(tmp_path):
    lines = [
        "format: 1 # v",
        "tasks:",
        "  Fix it:  # mine",
        "    steps:",
        "      - Use a #2 screwdriver",
        '      - "Use a #3"',
        "      - Rest  # a note",
    ]
    (remark,) = cut_by_comments(write(tmp_path / "overrides.yaml", "\n".join(lines)))
    assert "line 5" in remark


@pytest.mark.parametrize(
    "text",
    [
        "0:04\nsand it\n1:05\noil it\n",
        "My talk\n\n[00:00:04] sand it\n[00:01:05] oil it",
        "(0:04) sand it\r\n(1:05) oil\r\nit\r\n",
        "00:04 - sand it\n01:05 - oil it\n",
        "Speaker 1  0:04\nsand it\n\nSpeaker 2 (1:05):\noil it\n",
    ],
)
def test_plain_text_with_time_stamps(tmp_path, text):
    (found,) = folder(tmp_path, {"a.txt": text})
    assert list(map(list, found["cues"])) == [[4, 65, "sand it"], [65, 65.8, "oil it"]]


def test_a_time_that_is_only_spoken_of_is_no_stamp(tmp_path):
    (found,) = folder(tmp_path, {"a.txt": "We start at 9:30\n10:15 is when it is dry\nThen oil it"})
    assert [text for start, _, text in found["cues"] if start is None] == [
        "We start at 9:30",
        "10:15 is when it is dry",
        "Then oil it",
    ]


def test_obsidians_marks_are_not_part_of_a_step(tmp_path):
    body = "1. Get the [[Tools|oil]] %%which?%%\n2. Rub it ==in== ![[a.png]] ^rub\n\n> [!warning]\n> Rags burn\n\n"
    path = write(tmp_path / "a.md", f"# Oil\n{body}3. See that `a[[0]]` is 2 ^3 and a == b == c\n")
    (found,) = read_articles(path, Skipped())
    assert found.steps == ("Get the oil", "Rub it in", "See that a[[0]] is 2 ^3 and a == b == c")
    assert found.warnings == ("warning: Rags burn",)


@pytest.mark.parametrize("suffix", ["txt", "md"])
@pytest.mark.parametrize("marks", [("1.", "2.", "3)"), ("•", "• ", "•\t")])
def test_lists_as_people_type_them(tmp_path, suffix, marks):
    steps = ("Boil it", "Add the salt", "Stir")
    file = write(tmp_path / f"soup.{suffix}", "".join(f"{mark}{step}\n" for mark, step in zip(marks, steps)))
    assert read_procedure(file).steps == steps
    assert read_procedure(write(tmp_path / "amounts.txt", "3.5 cups go in\n")).steps == ("3.5 cups go in",)


@pytest.mark.parametrize(("opening", "closing"), [("<!--", "-->"), ("%%", "%%")])
def test_a_list_inside_a_comment_is_no_step(tmp_path, opening, closing):
    text = f"- [ ] Boil it\n\n{opening}\n- [ ] Add 5%\n\n- [ ] Old\n{closing}\n\n- [ ] Type `{opening}` first\n"
    assert read_procedure(write(tmp_path / "soup.md", text)).steps == ("Boil it", f"Type {opening} first")


@pytest.mark.parametrize(
    "tag", ["en-nP7-2PuUl7o", "en--6tnn1G1dRg", "en-US-_abcdefghi-", "en.-6tnn1G1dRg", "en-ab-defghijk"]
)
def test_a_track_id_after_the_language_is_no_part_of_the_name(tmp_path, tag):
    write(tmp_path / f"Make Tea [aB3dE5gH7jK].{tag}.vtt", vtt(["boil it"]))
    write(tmp_path / "Make Tea [aB3dE5gH7jK].de.vtt", vtt(["kochen"]))
    (video,) = read_captions([tmp_path], Skipped())
    assert (video.video_id, video.title, video.speech) == ("aB3dE5gH7jK", "Make Tea", "boil it")
