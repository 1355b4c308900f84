import json
import pickle
import shutil
import sys
from itertools import pairwise, product

import av
import numpy as np
import pandas as pd
import pytest
from helpers import write
from typer.testing import CliRunner

from scriptgraph import induce
from scriptgraph.api.graphs import load_graph
from scriptgraph.cli import app
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import read_graph_file
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.frames import sample_frames
from scriptgraph.pictures.decoding import decode
from scriptgraph.pictures.grammar import Grammar
from scriptgraph.workspace.entry import STAGES

TASK = "Make Tea"
STEPS = ["Boil the water", "Warm the teapot", "Add the tea leaves", "Strain the tea into a cup", "Stir in the milk"]
USUAL = [0, 1, 2, 3, 4]
WIDTH = 24
LOOKS = np.random.default_rng(0).normal(size=(len(STEPS) + 1, WIDTH))  # the last is the background's


def film(path, order, seed, looks=LOOKS):
    """Synthetic features, each video in a setting of its own. Gives each step with its start and end."""
    random = np.random.default_rng(seed)
    seconds = []
    spans = []
    for step in order:
        seconds += [-1] * random.integers(2, 5)
        length = int(random.integers(8, 15))
        spans.append((step, len(seconds), len(seconds) + length))
        seconds += [step] * length
    path.parent.mkdir(exist_ok=True, parents=True)
    np.save(path, looks[seconds] + 2 * random.normal(size=WIDTH) + random.normal(size=(len(seconds), WIDTH)))
    return spans


def labels_file(folder, videos):
    rows = (f"{video},{start},{end},{STEPS[step]}\n" for video, spans in videos.items() for step, start, end in spans)
    return write(folder / "labels.csv", "video,start,end,label\n" + "".join(rows))


def labelled(folder, looks=LOOKS):
    return labels_file(folder, {f"v{n}": film(folder / f"videos/v{n}.npy", USUAL, n, looks) for n in range(6)})


def induced(folder, labels=None, steps=None):
    induce(TASK, [folder / "videos"], steps, labels=labels, out=folder / "out")
    return read_graph_file(folder / "out/make-tea.json")


def command(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def segments(folder, video):
    (found,) = load_graph(folder / "out/make-tea.json").segment([video])
    return [(STEPS.index(one.text), one.start, one.end) for one in found.segments]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    induced(folder, labelled(folder))
    return folder


def test_segment_prints_a_line_for_each_video_and_needs_only_the_graphs_file(taught, tmp_path):
    graph = shutil.copy(taught / "out/make-tea.json", tmp_path)
    spans = film(tmp_path / "new/a.npy", USUAL, 20)
    film(tmp_path / "new/b.npy", USUAL, 21)
    done = command("segment", graph, tmp_path / "new")
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["video_id"], second["video_id"]) == ("a", "b")
    assert [list(one) for one in first["segments"]] == [["step", "text", "start", "end", "chance"]] * 5
    assert [one["text"] for one in first["segments"]] == STEPS
    assert np.allclose([(one["step"], one["start"], one["end"]) for one in first["segments"]], spans, atol=1)
    assert min(one["chance"] for one in first["segments"]) > 0.7


@pytest.mark.parametrize("order", [[4, 3, 2, 1, 0], [0, 1, 2, 1, 3, 4], [0, 1, 3, 4], [2, 0]])
def test_steps_are_found_out_of_order_repeated_or_missing(taught, tmp_path, order):
    film(tmp_path / "new.npy", order, 30)
    assert [step for step, _, _ in segments(taught, tmp_path / "new.npy")] == order


def test_the_order_tells_apart_two_steps_that_look_the_same(tmp_path):
    alike = LOOKS[[0, 1, 2, 1, 4, 5]]
    induced(tmp_path, labelled(tmp_path, alike))
    for seed in range(40, 44):
        film(tmp_path / "new.npy", USUAL, seed, alike)
        assert [step for step, _, _ in segments(tmp_path, tmp_path / "new.npy")] == USUAL


def test_an_audit_counts_what_is_seen_and_not_what_is_only_expected(taught, tmp_path):
    for name, order in {"good": USUAL, "skips": [0, 1, 3, 4], "swaps": [0, 1, 3, 2, 4]}.items():
        film(tmp_path / f"{name}.npy", order, 50)
    good, skips, swaps = load_graph(taught / "out/make-tea.json").audit([tmp_path])
    assert good.ok and [step.verdict for step in good.steps] == ["seen"] * 5
    assert not skips.ok and skips.missing == (2,)
    assert not swaps.ok and swaps.misordered == ((2, 3),)


def test_pictures_of_something_else_are_not_seen_as_the_steps(taught, tmp_path):
    film(tmp_path / "still.npy", USUAL, 60, np.zeros_like(LOOKS))
    (audit,) = load_graph(taught / "out/make-tea.json").audit([tmp_path / "still.npy"])
    assert [step.verdict for step in audit.steps] == ["unheard"] * 5


def test_pictures_that_tell_nothing_are_not_trusted_and_claim_nothing(tmp_path):
    labels = labelled(tmp_path, np.zeros_like(LOOKS))
    film(tmp_path / "videos/silent.npy", USUAL, 70)
    graph = induced(tmp_path, labels)
    assert "cannot be trusted" in graph.pictures.note
    assert graph.videos == 6
    assert segments(tmp_path, tmp_path / "videos/silent.npy") == []


def test_a_silent_video_is_evidence_until_the_user_rejects_it(tmp_path):
    labels = labelled(tmp_path)
    _, start, end = film(tmp_path / "videos/silent.npy", USUAL, 80)[2]
    step = induced(tmp_path, labels).steps[2]
    (clip,) = (clip for clip in step.clips if clip.seen)
    assert (step.videos, clip.video, clip.text) == (7, "silent", "")
    assert np.allclose((clip.start, clip.end), (start, end), atol=1)
    assert not step.quote.seen

    answer = f"[{{video: silent, step: {STEPS[2]}, at: {clip.start}}}]"
    write(tmp_path / "out/overrides.yaml", f"format: 1\ntasks:\n  {TASK}:\n    reject: {answer}\n")
    assert [step.videos for step in induced(tmp_path, labels).steps] == [7, 7, 6, 7, 7]


def test_the_users_confirmations_teach(tmp_path):
    videos = {f"v{n}": film(tmp_path / f"videos/v{n}.npy", USUAL, n) for n in range(5)}
    answers = [{"video": v, "step": STEPS[step], "at": start} for v in videos for step, start, _ in videos[v]]
    write(tmp_path / "out/overrides.yaml", f"format: 1\ntasks:\n  {TASK}:\n    confirm: {json.dumps(answers)}\n")
    induced(tmp_path, steps=STEPS)
    film(tmp_path / "new.npy", USUAL, 85)
    assert [step for step, _, _ in segments(tmp_path, tmp_path / "new.npy")] == USUAL


def narrate(path, spans):
    cues = [{"start": start, "end": start + 4, "text": f"Now {STEPS[step].lower()}."} for step, start, _ in spans]
    write(path, json.dumps({"segments": cues}))


def test_narration_teaches_and_the_pictures_fill_in_what_it_leaves_unsaid(tmp_path):
    for number in range(10):
        spans = film(tmp_path / f"videos/v{number}.npy", USUAL, number)
        narrate(tmp_path / f"videos/v{number}.json", [span for span in spans if span[0] != number])
    film(tmp_path / "videos/silent.npy", USUAL, 90)
    graph = induced(tmp_path, steps=STEPS)
    assert [(step.videos, step.seen) for step in graph.steps] == [(11, 2)] * 5
    assert "Said in 9 of 11 videos; seen in the pictures of 2 more." in (tmp_path / "out/make-tea.md").read_text()


def test_captions_alone_need_nothing_of_the_pictures(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "scriptgraph.pictures.teaching", None)  # importing it would fail
    narrate(tmp_path / "videos/a.json", [(step, 10 * step, 0) for step in USUAL])
    assert induced(tmp_path, steps=STEPS).pictures is None
    with pytest.raises(ScriptgraphError, match="has not learned what its steps look like"):
        segments(tmp_path, tmp_path / "videos/a.json")


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((40, WIDTH + 1)), rf"\(40, {WIDTH + 1}\).* is {WIDTH}"),
        (np.zeros((WIDTH, 40)), "transpose"),
        (np.zeros((WIDTH, 9_000)), "transpose"),
        (np.zeros(WIDTH), "shape"),
        (np.zeros((0, WIDTH)), "a row a second"),
        (np.zeros((40, WIDTH), "U1"), "floats"),
        (np.full((40, WIDTH), np.nan), "NaN"),
        (np.array([{"rows": 1}]), "not a whole NumPy array"),
        (pickle.dumps([[1.0] * WIDTH]), "not a whole NumPy array"),
        (b"", "not a whole NumPy array"),
    ],
)
def test_a_bad_file_of_features_is_refused_by_name(taught, tmp_path, array, message):
    file = tmp_path / "bad.npy"
    file.write_bytes(array) if isinstance(array, bytes) else np.save(file, array)
    with pytest.raises(ScriptgraphError, match=rf"bad\.npy.*{message}"):
        segments(taught, file)


def test_the_odd_file_among_those_that_teach_is_the_one_that_is_named(tmp_path):
    labels = labelled(tmp_path)
    np.save(tmp_path / "videos/v0.npy", np.load(tmp_path / "videos/v0.npy")[:, 1:])
    with pytest.raises(ScriptgraphError, match=rf"v0\.npy: its shape .* is {WIDTH}"):
        induced(tmp_path, labels)


def test_labels_that_run_past_the_features_are_refused(tmp_path):
    labels = labelled(tmp_path)
    np.save(tmp_path / "videos/v3.npy", np.load(tmp_path / "videos/v3.npy")[::4])
    with pytest.raises(ScriptgraphError, match=r"v3\.npy: it has \d+ seconds, but a step begins at"):
        induced(tmp_path, labels)


def test_features_join_their_captions_under_the_names_that_data_sets_give_them(tmp_path):
    names = {"a": "a.mp4.npy", "b": "b.webm.npy", "c": "c.npy"}
    for name in names.values():
        film(tmp_path / "features" / name, USUAL, 0)
    write(tmp_path / "raw_caption.json", json.dumps({v: {"start": [0], "end": [3], "text": ["Hello"]} for v in "ab"}))
    narrate(tmp_path / "captions/c.json", [(0, 0, 4)])
    videos = {video.video_id: video.features for video in read_captions([tmp_path], Skipped()) if video.cues}
    assert videos == {video: str(tmp_path / "features" / name) for video, name in names.items()}


def is_decoded_best(seed, seconds=4):
    random = np.random.default_rng(seed)
    grammar = Grammar(*random.normal(size=(2, 3, 3)), random.normal(size=(seconds, 3)), np.array(0.3))
    evidence = 2 * random.normal(size=(seconds, 3))

    def score(runs):
        last = 0
        done = np.eye(3)[0]
        total = 0
        for kind, start, end in runs:
            total += evidence[start:end, kind].sum() + grammar.durations[end - start - 1, kind]
            total += grammar.next_steps([last], done)[0, kind] + np.log(0.7) if kind else np.log(0.3)
            last = kind or last
            done[kind] = 1
        return total + grammar.next_steps([last], done)[0, 0]

    every = []
    for cuts in product((False, True), repeat=seconds - 1):
        spans = list(pairwise([0, *(np.flatnonzero(cuts) + 1), seconds]))
        every += [[(k, *span) for k, span in zip(kinds, spans)] for kinds in product(range(3), repeat=len(spans))]
    best = [kind for kind, start, end in max(every, key=score) for _ in range(start, end)]
    return decode(evidence, grammar).tolist() == best


def test_the_beam_search_nearly_always_finds_the_best_of_all_segmentations():
    assert sum(map(is_decoded_best, range(40))) >= 38


def record(path, pictures, rotation=0):
    """`pictures` has each frame by the time at which it appears, in fifths of a second."""
    path.parent.mkdir(exist_ok=True)
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", rate=5, width=64, height=64)
        stream.set_display_rotation(rotation)
        for time, picture in pictures.items():
            frame = av.VideoFrame.from_ndarray(picture.astype(np.uint8))
            frame.pts = time
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def test_frames_come_one_a_second_even_where_the_picture_is_held(tmp_path):
    times = [0, 1, 2, 3, 4, 5, 20, 21, 22, 23, 24]
    film = record(tmp_path / "held.mp4", {time: np.full((64, 64, 3), 10 * time) for time in times})
    assert np.allclose([frame.mean() for frame in sample_frames(film, 32)], [20, 50, 50, 50, 220], atol=3)


def test_frames_are_upright(tmp_path):
    picture = np.zeros((64, 64, 3))
    picture[:, 32:] = 255
    (frame,) = sample_frames(record(tmp_path / "phone.mp4", dict.fromkeys(range(5), picture), rotation=90), 32)
    assert frame[:14].mean() > 240 and frame[18:].mean() < 15


def test_recordings_teach_by_their_pixels_and_are_encoded_once(tmp_path, monkeypatch):
    monkeypatch.setattr("scriptgraph.pictures.features.machine_cache", lambda: tmp_path / "cache")
    random = np.random.default_rng(0)

    def shoot(path, order):
        """Each step is a bright square in another corner."""
        pictures = {}
        for time in range(15 * len(order)):
            pictures[time] = random.integers(0, 60, (64, 64, 3))
            row, column = 32 * np.array(divmod(order[time // 15], 2))
            pictures[time][row : row + 32, column : column + 32] += 190
        record(path, pictures)
        return [(step, 3 * place, 3 * place + 3) for place, step in enumerate(order)]

    videos = {f"v{n}.mp4": shoot(tmp_path / f"videos/v{n}.mp4", [0, 1, 2, 3]) for n in range(2)}
    spans = shoot(tmp_path / "new.mp4", [1, 0, 3, 2])
    assert induced(tmp_path, labels_file(tmp_path, videos)).pictures.model == "facebook/dinov2-small"
    assert segments(tmp_path, tmp_path / "new.mp4") == spans

    monkeypatch.setattr("scriptgraph.pictures.features.encode_frames", None)  # calling it would fail
    assert segments(tmp_path, (tmp_path / "new.mp4").rename(tmp_path / "moved.mp4")) == spans


@pytest.mark.slow
def test_a_workspace_sees_as_induce_does_and_notices_changed_features(tmp_path, monkeypatch):
    rows = labelled(tmp_path).read_text().splitlines()
    table = write(tmp_path / "table.csv", f"task,{rows[0]}\n" + "".join(f"{TASK},{row}\n" for row in rows[1:]))
    folder = tmp_path / "workspace"
    command("init", folder, "--model", "markov", "--labels", table, "--videos", tmp_path / "videos")
    monkeypatch.chdir(folder)
    silent = folder / f"data/inbox/{TASK}/silent.npy"

    for order in (USUAL, [0, 1, 3, 4]):
        film(silent, order, 80)
        for stage in STAGES:
            command("stage", stage)
        evidence = pd.read_parquet(next(folder.glob("data/*/evidence.parquet")))
        assert evidence[evidence.verdict == "seen"][["video_id", "step"]].values.tolist() == [
            ["silent", step] for step in order
        ]

    shutil.copy(silent, tmp_path / "videos")
    graph = read_graph_file(folder / "reports/graphs/make-tea.json")
    assert graph.pictures.weights and graph.pictures == induced(tmp_path, tmp_path / "labels.csv").pictures
