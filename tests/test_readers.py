"""Files as other tools write them."""

import json
import os

import pytest
from helpers import vtt, write

from scriptgraph.cli.input_files import read
from scriptgraph.corrections.overrides import cut_by_comments
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped


def folder(root, files):
    for name, text in files.items():
        write(root / name, text)
    return list(read([root]))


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
    for name, target in (("linked", "elsewhere"), ("loop", "in")):
        (tmp_path / "in" / name).symlink_to(tmp_path / target)
    found = folder(tmp_path / "in", {"monday/talk.vtt": vtt(["a"]), "tuesday/talk.vtt": vtt(["b"])})
    assert [video["video_id"] for video in found] == ["make.pie", "monday/talk", "tuesday/talk"]
    (tmp_path / "in/gone.vtt").symlink_to(tmp_path / "nowhere")
    with pytest.raises(ScriptgraphError, match=r"gone.vtt: this link leads nowhere"):
        folder(tmp_path / "in", {})


def speech_by_id(root, files):
    for name, text in files.items():
        write(root / name, text)
    return {video.video_id: video.speech for video in read_captions([root], Skipped())}


@pytest.mark.parametrize(
    "ids",
    [
        {"tea/take_01.vtt": "tea/take_01", "soup/take_01.srt": "soup/take_01"},
        {"tea/recording_1.vtt": "tea/recording_1", "soup/recording_1.srt": "soup/recording_1"},
        {"shift.mo.vtt": "shift.mo", "shift.tu.vtt": "shift.tu"},
        {"shift.fr.vtt": "shift.fr", "shift.sa.vtt": "shift.sa"},
        {"Tea [final].vtt": "Tea [final]", "Soup [final].vtt": "Soup [final]"},
        {"take (1).vtt": "take (1)", "take (2).vtt": "take (2)"},
    ],
)
def test_different_videos_with_like_names_stay_apart(tmp_path, ids):
    speech = dict(zip(ids, ["now boil the water", "now chop the onion"]))
    found = speech_by_id(tmp_path, {name: vtt([text]) for name, text in speech.items()})
    assert found == {ids[name]: text for name, text in speech.items()}


@pytest.mark.parametrize(
    ("video_id", "best", "other"),
    [
        ("talk", "talk.en.vtt", "talk.de.vtt"),
        ("talk", "vtt/talk.vtt", "srt/talk.srt"),
        ("talk.mo", "captions/talk.mo.vtt", "videos/talk.mo.mp4"),
        ("talk", "talk.vtt", "talk.scc"),
        ("aB3dE5gH7jK", "Tea [aB3dE5gH7jK].en (1).vtt", "Tea [aB3dE5gH7jK].de - Copy.vtt"),
        ("aB3dE5gH7jK", "a/Tea [aB3dE5gH7jK].en.vtt", "b/Tee [aB3dE5gH7jK].de.vtt"),
    ],
)
def test_the_files_of_one_video_are_one_video(tmp_path, video_id, best, other):
    files = {best: vtt(["now boil the water"]), other: vtt(["jetzt das wasser kochen"])}
    assert speech_by_id(tmp_path, files) == {video_id: "now boil the water"}


@pytest.mark.parametrize(("video_id", "speech"), [("take1", ["boil", "chop"]), ("aB3dE5gH7jK", ["boil"])])
def test_only_a_long_id_is_one_video_in_two_collections(tmp_path, video_id, speech):
    files = {
        f"{text}.json": json.dumps({video_id: {"start": [1], "end": [2], "text": [text]}}) for text in ("boil", "chop")
    }
    assert list(speech_by_id(tmp_path, files).values()) == speech


def test_two_files_with_the_same_words_are_both_read(tmp_path):
    assert speech_by_id(tmp_path, {"a.vtt": vtt(["stir"]), "b.vtt": vtt(["stir"])}) == {"a": "stir", "b": "stir"}


TALK = "First I turn off the heating. Then I hold a cloth under the valve and open it slowly."


@pytest.mark.parametrize(
    ("other", "name", "text"),
    [
        ("a/one.vtt", "b/two.txt", "I open the valve."),
        ("one.vtt", "two.txt", TALK),
        ("a/one.vtt", "two.md", TALK),
        ("one.vtt", "two.txt", "0:01 turn it\n0:05 open it"),
        ("one.vtt", "two.lrc", "[00:01.00]turn it\n[00:05.00]open it"),
    ],
)
def test_a_transcript_among_captions_is_a_video(tmp_path, other, name, text):
    assert set(speech_by_id(tmp_path, {other: vtt(["stir"]), name: text})) == {"one", "two"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("two.scc", "Scenarist_SCC V1.0"),
        ("two.rtf", "{\\rtf1 open it}"),
        ("two transcript.pdf", "%PDF"),
        ("two.json", '{"results": {"transcripts": [{"transcript": "go"}], "items": [{"start_time": "1"}]}}'),
        ("two.json", '{"text": "open it"}'),
        ("two.jsonl", '{"start": 1, "end": 2, "text": "open it"}'),
        ("two.captions", vtt(["open it"])),
    ],
)
def test_a_transcript_that_cannot_be_read_stops_the_folder(tmp_path, name, text):
    with pytest.raises(ScriptgraphError, match=f"{name}: not a .* scriptgraph reads"):
        speech_by_id(tmp_path, {"one.vtt": vtt(["stir"]), name: text})
    unreadable = []
    assert [video.video_id for video in read_captions([tmp_path], Skipped(), unreadable)] == ["one"]
    assert [name in fault for fault in unreadable] == [True]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shopping.txt", "buy milk"),
        ("b/README.txt", TALK),
        ("b/tea.txt", "1. Boil it\n2. Pour it"),
        ("tea.md", f"# Tea\n\n{TALK}"),
        ("manual.pdf", "%PDF"),
        ("thumb.png", "\0"),
        ("labels.csv", "video,start,end,label\none,1,2,stir"),
        ("tea.json", '{"format": 1, "steps": [{"text": "Stir", "clips": [{"start": 1}]}]}'),
        ("C0001M01.XML", '<NonRealTimeMeta lastUpdate="2020-01-01T10:00:00"/>'),
    ],
)
def test_what_is_no_video_is_named_and_stops_nothing(tmp_path, name, text):
    write(tmp_path / "one.vtt", vtt(["stir"]))
    write(tmp_path / name, text)
    skipped = Skipped()
    assert [video.video_id for video in read_captions([tmp_path], skipped)] == ["one"]
    assert [name in line for line in skipped.lines()] == [True]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.png": ""}, "no speech, steps"),
        ({"a.srt": ""}, "no speech, steps"),
        ({"a.vtt": vtt(["stir"]), "b.mp4": ""}, "have no captions .*b.mp4"),
        ({"a.csv": "task,video,start,label\nTea,a,1,boil"}, "no column `end`"),
    ],
)
def test_read_fails_if_it_read_nothing_or_left_a_video_out(tmp_path, files, message):
    with pytest.raises(ScriptgraphError, match=message):
        folder(tmp_path, files)


def test_names_that_are_not_utf8_give_ids_or_a_refusal_that_can_be_stored(tmp_path):
    for name in (b"t\xe9/caf\xe9 1.vtt", b"t\xe9/caf\xe8 1.vtt", b"th\xe9.mp4", b"\xe9.png"):
        write(tmp_path / os.fsdecode(name), "" if name.endswith(b"png") else vtt(["stir"]))
    skipped = Skipped()
    unreadable = []
    videos = list(read_captions([tmp_path], skipped, unreadable))
    assert [(video.folder, video.video_id) for video in videos] == [("t%e9", "caf%e8 1"), ("t%e9", "caf%e9 1")]
    assert unreadable == [f"{tmp_path}/th%e9.mp4: its name is not UTF-8. Rename it."]
    assert "%e9.png" in skipped.lines()[0]


def test_a_stray_quotation_mark_swallows_nothing(tmp_path):
    titles = write(tmp_path / "titles.tsv", 'video_id\ttitle\na\t"Best tea\nb\t"Slow" tea\nc\tA pipe 2"\n')
    assert [row["video_title"] for row in read([titles])] == [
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
        ([("Tea", f"label {number}") for number in range(501)], "501 different ones"),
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
        "[0:04] sand it [1:05] oil it",
        "(00:00:04) sand it (00:01:05) oil it",
        "Head Cook (00:04): sand it\nHead Cook (01:05): oil it",
        "[00:04] Speaker 1: sand it\n[01:05] oil it",
        "00;00;04;12\nHead Cook\nsand it\n\n00;01;05;00\nUnknown\noil it\n",
    ],
)
def test_plain_text_with_time_stamps(tmp_path, text):
    (found,) = folder(tmp_path, {"a.txt": text})
    assert list(map(list, found["cues"])) == [[4, 65, "sand it"], [65, 65.8, "oil it"]]


def test_speech_before_the_first_stamp_is_kept(tmp_path):
    (found,) = folder(tmp_path, {"a.txt": "Mix it (1:10) [00:01:00] sand it [00:02:00] oil it"})
    assert found["cues"] == [(0, 60, "Mix it (1:10)"), (60, 120, "sand it"), (120, 120.8, "oil it")]


def test_a_time_that_is_only_spoken_of_is_no_stamp(tmp_path):
    (found,) = folder(tmp_path, {"a.txt": "We start at 9:30\n10:15 is when it is dry\nThen oil it"})
    assert [text for start, _, text in found["cues"] if start is None] == [
        "We start at 9:30",
        "10:15 is when it is dry",
        "Then oil it",
    ]


@pytest.mark.parametrize(
    "tag", ["en-nP7-2PuUl7o", "en--6tnn1G1dRg", "en-US-_abcdefghi-", "en.-6tnn1G1dRg", "en-ab-defghijk"]
)
def test_a_track_id_after_the_language_is_no_part_of_the_name(tmp_path, tag):
    write(tmp_path / f"Make Tea [aB3dE5gH7jK].{tag}.vtt", vtt(["boil it"]))
    write(tmp_path / "Make Tea [aB3dE5gH7jK].de.vtt", vtt(["kochen"]))
    (video,) = read_captions([tmp_path], Skipped())
    assert (video.video_id, video.title, video.speech) == ("aB3dE5gH7jK", "Make Tea", "boil it")
