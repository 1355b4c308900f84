import json

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs import files
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.records import Cue

CUES = (Cue(1.5, 4.0, "salt & pepper"), Cue(65.0, 67.25, "now stir"))
SEGMENTS = [{"start": 1.5, "end": 4, "text": " salt & pepper"}, {"start": 65, "end": 67.25, "text": "now stir"}]
FORMATS = {
    "a.en.vtt": "WEBVTT\n\nNOTE hi\n\n00:01.500 --> 00:04.000 align:start\n<b>salt</b> &amp; pepper\n\n"
    "2\n01:05.000 --> 01:07.250\nnow\nstir\n",
    "a.SRT": "1\n00:00:01,500 --> 00:00:04,000\n<i>salt & pepper</i>\n\n2\n00:01:05,000 --> 00:01:07,250\nnow stir\n",
    "a.json": json.dumps({"text": "all of it", "segments": SEGMENTS}),
    "a.en.json": '[{"text": "salt & pepper", "start": 1.5, "duration": 2.5},\n'
    '{"text": "now stir", "start": 65, "duration": 2.25}]',
    "all.json": '{"a": {"start": [1.5, 2, 5, 6, 65], "end": [4, 5, 6, 7, 67.25],\n'
    '"text": ["salt & pepper", "salt & pepper", NaN, "[Music]", "now\\nstir"]}}',
    "a.sbv": "0:00:01.500,0:00:04.000\nsalt & pepper\n\n0:01:05.000,0:01:07.250\nnow[br]stir\n",
    "a.vtt": "WEBVTT\n\nfirst cue\n00:01.500 --> 00:04.000\n\nsalt &\n\npepper\n\nNOTE a\nremark\n\n"
    "the last\n01:05.000 --> 01:07.250\n\nnow stir\n",
    "a.srt": "1\n\n00:00:01,500 --> 00:00:04,000\n\nsalt & pepper\n\n\n\n"
    "2\n\n00:01:05,000 --> 00:01:07,250\n\nnow stir",
    "a.en.ttml": '<tt xmlns="http://www.w3.org/ns/ttml"><body><div><p begin="00:00:01.500" end="00:00:04.000">'
    'salt &amp; pepper</p><p begin="00:01:05.000" end="00:01:07.250">now<br/>stir</p></div></body></tt>',
    "a.en.srv3": '<?xml version="1.0" encoding="utf-8" ?><timedtext format="3"><body>\n<p t="1500" d="2500"><s>salt</s>'
    '<s t="400"> &amp; pepper</s></p><p t="4000" a="1">\n</p><p t="65000" d="2250">now stir</p></body></timedtext>',
    "a.xml": '<transcript><text start="1.5" dur="2.5">salt &amp;amp; pepper</text>'
    '<text start="65" dur="2.25">now stir</text></transcript>',
    "a.ass": "[Script Info]\n[V4+ Styles]\n[Events]\nDialogue: 0,0:00:01.50,0:00:04.00,Default,,0,0,0,,{\\i1}salt & "
    "pepper\nComment: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,cut\nDialogue: 0,0:01:05.00,0:01:07.25,Default,,0,0,0,,"
    "now\\Nstir\n",
    "a.transcript.json": '{"utterances": [{"start": 1500, "end": 4000, "text": "salt & pepper"},\n'
    '{"start": 65000, "end": 67250, "text": "now stir"}]}',
    "a.wav.json": '{"text": "", "chunks": [{"timestamp": [1.5, 4], "text": "salt & pepper"},\n'
    '{"timestamp": [65, 67.25], "text": "now stir"}]}',
    "a.txt": "[00:01.500 --> 00:04.000]  salt & pepper\n[01:05.000 --> 01:07.250]  now stir\n",
    "a.en.txt": "1\n00:00:01,500 --> 00:00:04,000\nsalt & pepper\n\n2\n00:01:05,000 --> 00:01:07,250\nnow stir\n",
    "a.md": "# A talk\n\n- **0:01.5 – 0:04** salt & pepper\n- **1:05 – 1:07.25** now *stir*\n",
    "a.csv": "start,end,text\n1.5,4,salt & pepper\n5,6,\n65,67.25,now stir\n",
    "a.en.csv": "My captions\n\nText;END;Start;note\nsalt & pepper;4;1,5;x\n;;;\nnow stir;1:07,25;1:05;\n",
}


def read(path, **options):
    return list(read_captions([path], Skipped(), **options))


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_cues(tmp_path, name, saved):
    (video,) = read(write(tmp_path / name, saved(FORMATS[name])).parent)
    assert (video.video_id, video.cues) == ("a", CUES)


def test_rolling_captions_give_each_word_once(tmp_path):
    text = (
        "WEBVTT\nKind: captions\n\n00:00:00.000 --> 00:00:02.000\n \nfirst<00:00:01.000><c> peel</c>\n\n"
        "00:00:02.000 --> 00:00:02.010\nfirst peel\n \n\n"
        "00:00:02.010 --> 00:00:04.000\nfirst peel\nthe<00:00:03.000><c> pear</c>\n\n"
        "00:00:30.000 --> 00:00:32.000\nthe pear\n"
    )
    assert [cue.text for cue in read(write(tmp_path / "a.vtt", text))[0].cues] == ["first peel", "the pear", "the pear"]


def test_a_download_folder_gives_one_track_and_a_title_for_each_video(tmp_path):
    write(tmp_path / "Tea [part 1] [-6tnn1G1dRg].de.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nhallo\n")
    write(tmp_path / "Tea [part 1] [-6tnn1G1dRg].en.vtt", FORMATS["a.en.vtt"])
    write(tmp_path / "007.en.srt", FORMATS["a.SRT"])
    write(tmp_path / "007.info.json", '{"id": "007", "title": "Soup: how?"}')
    write(tmp_path / "007.mp4", "")
    skipped = Skipped()
    videos = [(video.video_id, video.title, video.cues) for video in read_captions([tmp_path], skipped)]
    assert videos == [("-6tnn1G1dRg", "Tea [part 1]", CUES), ("007", "Soup: how?", CUES)]
    assert skipped.counts == {"another track of the same video": 1}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.vtt", "words", "line 1"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:0", "line 3"),
        ("a.srt", "just words", "no timing"),
        ("a.json", '[{"text": "x", "start": 1}]', "cue 1"),
        ("a.json", '[{"text": "x", "start": -1, "end": 2}]', "not a time"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"a": {"start": [], "end": [], "text": []}, "b": {"st', "after the entry 'a'"),
        ("a.json", '{"a": {"start": [1], "end": [], "text": []}}', "one length"),
        ("a.csv", "start,end,text\n1,2,salt, pepper\n", "line 2: more cells"),
        ("a.csv", "start,end,text\n5,2,x\n", "before it starts"),
        ("a.csv", "video,start,end,text\na,1,2,x\nb,1,2,y\n", "several videos"),
        ("a.txt", "1.5\t4.0\tboil\n4.0\t9.0\tpour\n", "a table, not a transcript"),
        ("a.ttml", "<tt", "cannot be read"),
        ("a.docx", "x", "not a whole Word file"),
        ("a.doc", "x", "not a caption file"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_the_place(tmp_path, name, text, message):
    with pytest.raises(ScriptgraphError, match=f"{name}.*{message}"):
        read(write(tmp_path / name, text))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((encoding, "Sauté ½ onion – don’t stir") for encoding in ("utf-8", "utf-16", "utf-8-sig", "cp1252")),
        ("cp1251", "Нарежьте лук и чеснок и добавьте бульон"),
    ],
)
@pytest.mark.parametrize("name", ["a.en.vtt", "a.json", "a.csv"])
def test_text_as_windows_saves_it(tmp_path, name, encoding, text):
    (tmp_path / name).write_text(FORMATS[name].replace("salt", text), encoding, newline="\r\n")
    assert read(tmp_path)[0].cues[0].text == f"{text} & pepper"


def test_utf8_far_into_a_large_file(tmp_path):
    write(tmp_path / "a.vtt", "WEBVTT\n\nNOTE " + "x" * 2**21 + "\n\n00:01.000 --> 00:02.000\nsauté\n")
    assert read(tmp_path)[0].speech == "sauté"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("I didn&amp;amp;#39;t stir", "I didn't stir"),
        ("stir<BR>it<br />well", "stir it well"),
        ('&lt;font color="red"&gt;stir&lt;/font&gt; <span class="a"><em>it</em></span>', "stir it"),
        ("<c.yellow>keep it < 5 and press <Enter></c>", "keep it < 5 and press <Enter>"),
    ],
)
def test_markup_is_no_speech(tmp_path, text, said):
    assert read(write(tmp_path / "a.srt", f"1\n00:00:01,000 --> 00:00:02,000\n{text}\n"))[0].speech == said


@given(
    st.dictionaries(st.text(), st.lists(st.text() | st.integers()) | st.integers()),
    st.integers(1, 20),
    st.sampled_from([None, 1]),
)
@pytest.mark.slow
def test_streaming_reads_what_json_does_wherever_the_chunks_end(tmp_path, monkeypatch, document, chunk, indent):
    monkeypatch.setattr(files, "_CHUNK", chunk)
    assert dict(files.read_members(write(tmp_path / "a.json", json.dumps(document, indent=indent)))) == document
