"""Articles, labels, titles, path sets and overrides."""

import json
import shutil

import pytest
from helpers import write, write_lines

from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.pathsets import read_pathsets
from scriptgraph.inputs.segments import read_labelled
from scriptgraph.inputs.tables import seconds
from scriptgraph.inputs.video_titles import read_titles
from scriptgraph.records import Article, Segment, Task, Title

IDS = ["-6tnn1G1dRg", "007", "1e5", "NA"]


@pytest.mark.parametrize("text", ["65.5", "65,5", "1:05.5", "0:01:05,5", "65.5 s", "1m5.5s", " 6.55e1 "])
def test_times_as_people_type_them(text):
    assert seconds(text, "here") == 65.5


@pytest.mark.parametrize("text", ["1,234", "1:75", "soon", "nan", "-3"])
def test_an_ambiguous_or_impossible_time_is_refused(text):
    with pytest.raises(ScriptgraphError, match="here"):
        seconds(text, "here")


@pytest.mark.parametrize(
    ("name", "text", "part"),
    [
        ("all.csv", 'headline,title,text\n"\nBoil water, then wait.,\nPour it.",How to Make Tea,\n,,\n', ""),
        ("resaved.csv", ',Title,Headline\n0,How to Make Tea,"Boil water, then wait., Pour it."\n', ""),
        (
            "sep.csv",
            'overview,headline,text,sectionLabel,title\nx,"\nBoil water, then wait.",y,Pot,How to Make Tea\n'
            "x,Pour it.,y,Pot,How to Make Tea\n",
            "Pot",
        ),
        (
            "tea.md",
            "# How to Make Tea\n## Ingredients\n- tea\n## Pot\n1. **Boil** water, then wait.\n2. Pour it.\n",
            "Pot",
        ),
    ],
)
@pytest.mark.parametrize("space", " \xa0")
def test_every_article_format_gives_the_same_steps(tmp_path, name, text, part, space):
    articles = list(read_articles(write(tmp_path / name, text.replace(" ", space)), Skipped()))
    steps = (
        ("Boil water, then wait", "Pour it") if (own := name == "tea.md") else ("Boil water, then wait.", "Pour it.")
    )
    assert articles == [Article("How to Make Tea", part, steps, own, needs=("tea",) if own else ())]


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_label_table_keeps_ids_as_typed(tmp_path, separator):
    rows = [["Labels for May"], [], ["Task", "Video ID", "Start (s)", "End", "LABEL", "by"], [""] * 6]
    rows += [["Make Tea", video, "1:05", "70", "boil", "x"] for video in IDS]
    file = write(tmp_path / "labels.csv", "\ufeff" + "\r\n".join(separator.join(row) for row in rows))
    tasks, segments = read_labelled(file, Skipped())
    assert tasks == [Task("Make Tea", "", ("boil",))]
    assert segments == [Segment("Make Tea", video, 65, 70, "boil") for video in IDS]


def test_a_point_among_decimal_commas_is_not_guessed_at(tmp_path):
    table = "task;video;start;end;label\nTea;a;1.200;1300;pour\nTea;a;1;{};boil\n"
    assert read_labelled(write(tmp_path / "points.csv", table.format("4.25")), Skipped())[1][0].start == 1.2
    with pytest.raises(ScriptgraphError, match=r"line 2: the point in '1\.200'"):
        read_labelled(write(tmp_path / "commas.csv", table.format("4,25")), Skipped())


def table(tmp_path, header, *spans, video="a"):
    rows = "".join(f"Tea,{video},{span},boil\n" for span in spans)
    return write(tmp_path / "labels.csv", f"task,video,{header},label\n{rows}")


@pytest.mark.parametrize(
    ("header", "span"),
    [
        ("start,end", "1.05E+01,1.2105E+03"),
        ("start_ms,end_ms", "10500,1210500"),
        ("Begin Time - msec,End Time - msec", "10500,1210500"),
        ("Begin Time - ss.msec,End Time - ss.msec", "10.5,1210.5"),
        ("Begin Time - hh:mm:ss.ms,End Time - hh:mm:ss.ms", "00:00:10.500,00:20:10.500"),
        ("start_frame,start_timestamp,stop_timestamp", "315,00:00:10.50,00:20:10.50"),
    ],
)
def test_a_header_may_name_the_unit(tmp_path, header, span):
    (segment,) = read_labelled(table(tmp_path, header, span), Skipped())[1]
    assert (segment.start, segment.end) == (10.5, 1210.5)


@pytest.mark.parametrize(
    ("header", "span", "warns"),
    [
        ("start,end", "0,250", True),
        ("start (s),end (s)", "0,250", False),
        ("start,end", "0:00,4:10", False),
        ("start,end", "220,250", False),
    ],
)
def test_labels_that_may_be_frame_numbers_are_read_as_seconds_with_a_warning(tmp_path, caplog, header, span, warns):
    assert read_labelled(table(tmp_path, header, span), Skipped())[1][0].end == 250
    assert ("line 2: labels usually last 250" in caplog.text) == warns


def test_long_labels_in_seconds_are_read_once_the_header_says_so(tmp_path):
    assert read_labelled(table(tmp_path, "start (s),end (s)", "0,1800"), Skipped())[1][0].end == 1800


@pytest.mark.parametrize(
    ("header", "spans", "message"),
    [
        ("start,end", ["0,8000", "8000,15000"], "line 2.*milliseconds or frames"),
        ("start,end", ["0,0.000115741", "1.15741E-04,0.002"], "line 2.*fraction of a day"),
        ("start,end", ["0:10,0:20", "0:20,0:30", "0:30,24:10:00"], "line 4.*hours:minutes"),
        ("start,end", ["00:10:00,04:30:00", "04:30:00,05:00:00"], "line 2.*hours:minutes"),
        ("start_frame,end_frame", ["0,250"], "in frames"),
        ("Start (frames),End (frames)", ["0,250"], "in frames"),
        ("start,finish", ["0,25"], "no column `end`"),
    ],
)
def test_times_in_another_unit_are_refused_with_the_cause(tmp_path, header, spans, message):
    with pytest.raises(ScriptgraphError, match=f"labels.csv.*{message}"):
        read_labelled(table(tmp_path, header, *spans), Skipped())


@pytest.mark.parametrize("lost", ["#NAME?", "#N/A", "#REF!", "7.12346E+18"])
def test_a_value_that_a_spreadsheet_lost_is_no_id(tmp_path, lost):
    with pytest.raises(ScriptgraphError, match=r"line 2: `video`.*a spreadsheet lost"):
        read_labelled(table(tmp_path, "start,end", "1,2", video=lost), Skipped())


def test_a_table_without_tasks_takes_the_default(tmp_path):
    file = write(tmp_path / "labels.csv", "video,start,end,label\na,1,2,boil\n")
    assert read_labelled(file, Skipped(), "Tea") == ([Task("Tea", "", ("boil",))], [Segment("Tea", "a", 1, 2, "boil")])
    with pytest.raises(ScriptgraphError, match="no column `task`"):
        read_labelled(file, Skipped())


@pytest.mark.parametrize(
    ("video", "task"),
    [
        ({"class": "BrewATea", "annotation": [{"segment": [1, 2.5], "label": "boil"}]}, "Brew A Tea"),
        ({"recipe_type": "101", "annotations": [{"segment": ["1", "2.5"], "sentence": "boil"}]}, "101"),
        ({"annotations": [{"segment": [1, 2.5], "label": "boil"}]}, "tea"),
    ],
)
def test_labels_in_json(tmp_path, video, task):
    write(tmp_path / "tea.json", json.dumps({"database": {"a": video}}))
    assert read_labelled(tmp_path, Skipped())[1] == [Segment(task, "a", 1, 2.5, "boil")]


def test_a_huge_cell_is_blamed_on_its_size(tmp_path):
    with pytest.raises(ScriptgraphError, match="line 2: a cell is over the limit"):
        read_labelled(table(tmp_path, "start,end", "1,2", video="x" * 5_000_000), Skipped())


def test_crosstask_reads_the_same_from_a_folder_and_a_zip(tmp_path):
    write(tmp_path / "release/tasks_primary.txt", "7\nMake Tea\nhttps://www.wikihow.com/Brew-Tea\n2\nboil,pour\n\n")
    write(tmp_path / "release/annotations/7__a_b.csv", "2,9.5,10\n1,1,2\n")
    shutil.make_archive(tmp_path / "zipped", "zip", tmp_path, "release")
    segments = [Segment("Make Tea", "_a_b", 9.5, 10, "pour"), Segment("Make Tea", "_a_b", 1, 2, "boil")]
    for source in ("release", "zipped.zip"):
        assert read_labelled(tmp_path / source, Skipped()) == (
            [Task("Make Tea", "Brew Tea", ("boil", "pour"))],
            segments,
        )


def test_task_ids_stand_in_for_titles(tmp_path):
    listing = write(
        tmp_path / "HowTo100M_v1.csv", "video_id,category_1,category_2,rank,task_id\nNA,Food,,1,7\nb,,,2,8\n"
    )
    with pytest.raises(ScriptgraphError, match=r"task_ids\.csv"):
        list(read_titles(listing, Skipped()))
    write(tmp_path / "task_ids.csv", "7\tMake Tea, Quickly\n")
    skipped = Skipped()
    assert list(read_titles(tmp_path, skipped)) == [Title("NA", "Make Tea, Quickly", listed=True)]
    assert skipped.counts.total() == 1


def test_the_papers_sequence_files_are_a_path_set(tmp_path):
    write(tmp_path / "x_input_sequences.json", json.dumps(["boil <-> pour <->", "pour <-> boil <->"]))
    outputs = write(tmp_path / "x_output_sequences.json", json.dumps(["pour <->", "boil <-> pour <->"]))
    (task,) = read_pathsets(outputs, Skipped())
    assert (task.steps, task.paths) == (("boil", "pour"), ((1,), (0, 1)))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"paths": [[2]]}, "no step 2"), ({"paths": [[True]]}, "paths.0.0"), ({"steps": ["x"] * 501}, "limit of 500")],
)
def test_a_bad_path_set_names_its_line(tmp_path, change, message):
    good = {"task": "a", "steps": ["x", "y"], "paths": [[0]]}
    with pytest.raises(ScriptgraphError, match=f"line 2.*{message}"):
        read_pathsets(write_lines(tmp_path / "paths.jsonl", [good, good | {"task": "b"} | change]), Skipped())


def test_overrides_keep_ids_as_typed_and_refuse_unknown_keys(tmp_path):
    file = write(
        tmp_path / "overrides.yaml", f"format: 1\ntasks:\n  make tea:\n    videos:\n      pin: [{', '.join(IDS)}]\n"
    )
    assert list(read_overrides(file).of("How to Make Tea").videos.pin) == IDS
    with pytest.raises(ScriptgraphError, match="vidoes"):
        read_overrides(write(file, file.read_text().replace("videos", "vidoes")))
