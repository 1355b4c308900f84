"""Finding steps in pictures: `python -m benchmarks.segments [salads] [handwash] [narration] [speed]`."""

import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import DATA, WORK, ffmpeg, measured, run, score, show
from scriptgraph.api.one_task import induce_with
from scriptgraph.api.segments import segment_files
from scriptgraph.graph.schema import GraphFile
from scriptgraph.params import load_params
from scriptgraph.pictures.features import features_of
from scriptgraph.pictures.looks import Looks
from scriptgraph.storage.hub import fetch

SALADS = DATA / "video/50salads"
HANDWASH = DATA / "video/handwash"
FOLDER = WORK / "pictures"
FIRST_PLACE = ["002", "003", "004", "005", "006", "007", "008"]
SECOND_PLACE = ["009", "010"]
SAID_SHARE = 0.75  # of a recording's steps, as with real narrators

# Our own wording of the twelve classes
HAND_STEPS = {
    "Step_1": "Rub the palms together",
    "Step_2_Left": "Rub the back of the left hand",
    "Step_2_Right": "Rub the back of the right hand",
    "Step_3": "Interlace the fingers",
    "Step_4_Left": "Scrub the left knuckles",
    "Step_4_Right": "Scrub the right knuckles",
    "Step_5_Left": "Wash the left thumb",
    "Step_5_Right": "Wash the right thumb",
    "Step_6_Left": "Clean the left fingertips",
    "Step_6_Right": "Clean the right fingertips",
    "Step_7_Left": "Wash the left wrist",
    "Step_7_Right": "Wash the right wrist",
}


def salad_split(number: int) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The features of its training videos, and of its held-out ones."""
    arrays = np.load(SALADS / f"split{number}.npz")
    videos = {name.removesuffix("/A"): arrays[name] for name in arrays if name.endswith("/A")}
    held_out = {name: videos.pop(name) for name in list(videos) if f"{name}/X" in arrays}
    return videos, held_out


def _saved(name: str, videos: Mapping[str, np.ndarray]) -> list[Path]:
    folder = FOLDER / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for video, rows in videos.items():
        np.save(folder / f"{video}.npy", rows)
    return sorted(folder.iterdir())


def _induced(files: list[Path], truth: Path) -> GraphFile:
    """From the labels of these videos alone."""
    table = pd.read_csv(truth, dtype=str).rename(columns={"step": "label", "start_s": "start", "end_s": "end"})
    table[table.video.isin(file.stem for file in files)].to_csv(labels := FOLDER / "labels.csv", index=False)
    return induce_with("The Task", files, None, labels, None, load_params())


def _without_order(graph: GraphFile) -> GraphFile:
    """Any step is as likely to come next as any other. The durations stay."""
    looks = Looks.from_text(graph.pictures.weights)
    flat = np.zeros_like(looks.grammar.after_last)
    weights = replace(looks, grammar=replace(looks.grammar, after_last=flat, after_done=flat)).to_text()
    return graph.model_copy(update={"pictures": graph.pictures.model_copy(update={"weights": weights})})


def _scores(graph: GraphFile, files: list[Path], truth: Path) -> dict[str, float]:
    """With how many of the sure segments lie mostly in their step, and how many of the true ones those are."""
    found = list(segment_files(graph, files))
    table = pd.read_csv(truth, dtype={"video": str})
    table = table[table.video.isin(video.video_id for video in found)]
    sure = [(video.video_id, one) for video in found for one in video.segments if one.chance >= 0.5]
    right = 0
    for video, one in sure:
        own = table[(table.video == video) & (table.step.str.lower() == one.text.lower())]
        overlaps = own.end_s.clip(upper=one.end) - own.start_s.clip(lower=one.start)
        right += overlaps.clip(lower=0).sum() > (one.end - one.start) / 2
    return score("segments", truth, found) | {
        "sure_precision": right / len(sure) if sure else np.nan,
        "sure_recall": right / len(table),
        "left_out_right": graph.pictures.right / graph.pictures.judged,
        "trusted": float(bool(graph.pictures.weights)),
    }


def salads() -> None:
    truth = SALADS / "segments.csv"
    rows = {}
    for number in (1, 2):
        training, held_out = salad_split(number)
        teachers = _saved("training", training)
        tested = _saved("held-out", held_out)
        graph = _induced(teachers, truth)
        rows["with the graph", number] = _scores(graph, tested, truth)
        rows["without its order", number] = _scores(_without_order(graph), tested, truth)
        rows["five videos teach", number] = _scores(_induced(teachers[::8], truth), tested, truth)
    show("50 Salads, by split", rows)
    show("Mean of both", pd.DataFrame(rows).T.groupby(level=0).mean().T.to_dict())


@cache
def _joined() -> Path:
    """Join each recording's clips in a shuffled order, and give the table of what is done when."""
    (FOLDER / "joined").mkdir(parents=True, exist_ok=True)
    clips = pd.read_csv(HANDWASH / "clips.csv", dtype={"recording": str}).sample(frac=1, random_state=0)
    rows = []
    for video in FIRST_PLACE + SECOND_PLACE:
        own = clips[clips.recording == video]
        probe = "ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0"
        times = np.cumsum([0, *(float(run(*probe, HANDWASH / file)) for file in own.file)])
        rows += [(video, HAND_STEPS[step], start, end) for step, start, end in zip(own.step, times, times[1:])]
        (listing := FOLDER / "clips.txt").write_text("".join(f"file '{HANDWASH / file}'\n" for file in own.file))
        joined = FOLDER / f"joined/{video}.mp4"
        run("ffmpeg", "-v", "error", "-y", "-f", "concat", "-safe", 0, "-i", listing, "-c", "copy", joined)
    pd.DataFrame(rows, columns=["video", "step", "start_s", "end_s"]).to_csv(FOLDER / "handwash.csv", index=False)
    return FOLDER / "handwash.csv"


def _recordings(videos: Iterable[str]) -> list[Path]:
    return [FOLDER / f"joined/{video}.mp4" for video in videos]


def _features(videos: Iterable[str]) -> dict[str, np.ndarray]:
    encoder = fetch(load_params().pictures.model)
    return {file.stem: features_of(file, encoder) for file in _recordings(videos)}


def _shuffled(name: str, videos: Iterable[str]) -> list[Path]:
    """The encoder sees one frame at a time, so to shuffle the rows is to shuffle the frames."""
    random = np.random.default_rng(0)
    return _saved(name, {video: random.permutation(rows) for video, rows in _features(videos).items()})


def handwash() -> None:
    truth = _joined()
    first = _recordings(FIRST_PLACE)
    second = _recordings(SECOND_PLACE)
    of_five = _induced(first[:5], truth)
    of_first = _induced(first, truth)
    rows = {
        "five teach, two others at that place": _scores(of_five, first[5:], truth),
        "seven teach, the other place": _scores(of_first, second, truth),
        "two teach, the other place": _scores(_induced(second, truth), first, truth),
        "five teach, tested frames shuffled": _scores(of_five, _shuffled("held-out", FIRST_PLACE[5:]), truth),
        "seven teach, tested frames shuffled": _scores(of_first, _shuffled("held-out", SECOND_PLACE), truth),
        "seven teach, their frames shuffled": _scores(
            _induced(_shuffled("training", FIRST_PLACE), truth), _shuffled("held-out", SECOND_PLACE), truth
        ),
    }
    show("Hand washing, from pixels", rows)


def _speak(steps: pd.DataFrame, out: Path) -> None:
    """Synthetic speech, which says each step within two seconds of its start."""
    random = np.random.default_rng(len(steps))
    inputs = []
    delays = ""
    for number, step in enumerate(steps.itertuples()):
        sentence = random.choice(["Now ", "Next we ", "Then ", "And now I "]) + step.step.lower() + "."
        run("espeak-ng", "-v", "en-us", "-s", 135, "-w", file := FOLDER / f"sentence{number}.wav", sentence)
        inputs += ["-i", file]
        delays += f"[{number}]adelay={max(step.start_s + random.uniform(-2, 2), 0) * 1000:.0f}[s{number}];"
    mix = "".join(f"[s{number}]" for number in range(len(steps))) + f"amix={len(steps)}:normalize=0"
    run("ffmpeg", "-v", "error", "-y", *inputs, "-filter_complex", delays + mix, out)


def narration() -> None:
    """No labels: five recordings get speech, which is transcribed and read, and the others stay silent."""
    truth = _joined()
    table = pd.read_csv(truth, dtype={"video": str})
    narrated = _saved("narrated", _features(FIRST_PLACE[:5]))
    for seed, file in enumerate(narrated):
        _speak(table[table.video == file.stem].sample(frac=SAID_SHARE, random_state=seed), file.with_suffix(".wav"))
    params = load_params(None, {"speech.model": "openai/whisper-base", "speech.language": "en"})
    graph = induce_with("Wash Your Hands", [FOLDER / "narrated"], [*HAND_STEPS.values()], None, FOLDER / "out", params)
    rows = {
        "silent, at that place": _scores(graph, _saved("held-out", _features(FIRST_PLACE[5:])), truth),
        "silent, at the other place": _scores(graph, _saved("held-out", _features(SECOND_PLACE)), truth),
        "control: frames shuffled": _scores(graph, _shuffled("held-out", FIRST_PLACE[5:]), truth),
    }
    show(f"Hand washing, taught by {graph.pictures.judged} surely heard steps", rows)
    blind = params.model_copy(update={"pictures": params.pictures.model_copy(update={"min_videos": 100})})
    by_words = induce_with(graph.task, [FOLDER / "narrated"], [*HAND_STEPS.values()], None, FOLDER / "out", blind)
    counts = [sum(step.videos for step in one.steps) for one in (by_words, graph)]
    print(f"Steps found in the narrated recordings: {counts[0]} by words, {counts[1]} with pictures")


def speed() -> None:
    """`segment` on a recording that is new to the cache: 720p at 30 frames a second."""
    graph = FOLDER / "speed.json"
    graph.write_text(_induced(_recordings(FIRST_PLACE[:5]), _joined()).model_dump_json())
    film = FOLDER / "new.mp4"
    mark = f"comment={np.random.default_rng().random()}"
    options = "-y", "-vf", "scale=1280:720,fps=30", "-preset", "ultrafast", "-metadata", mark
    ffmpeg(*_recordings(["007"]), *options, film)
    row = measured("scriptgraph", "segment", graph, film)
    length = len(_features(["007"])["007"])
    show("Speed", {f"{length} s of video": row | {"times_real_time": length / row["seconds"]}})


if __name__ == "__main__":
    parts = {part.__name__: part for part in (salads, handwash, narration, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
