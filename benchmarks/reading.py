"""How fast captions are read. Arguments name the parts, which are its functions."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import DATA, RELEASED, ROOT, released_code, run, score, seconds, show, threads
from benchmarks.narrated import read, said_cases
from scriptgraph.grounding.given_videos import as_record, ground_videos, open_videos
from scriptgraph.params import load_params
from scriptgraph.reader.pairs import BASE, REVISION
from scriptgraph.reader.passages import quote
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.steps.library import library_of_steps

_TASK = DATA / "said/make-caramel-apples"


def warm() -> None:
    """Embedding, reading and aligning with nothing cached, in 8 bits and in full precision."""
    rows = {}
    for int8 in (True, False):
        params = load_params(None, {"encoder.int8": int8})
        took = 0.0
        lasting = 0.0
        scores = []
        for case in said_cases()[::3]:
            with open_videos([DATA / "said" / case.task / "raw_caption.json"], params) as (videos, listener):
                library = library_of_steps(case.task, case.steps, params.library)
                ground_videos(videos[:1], library, listener)
                began = time.perf_counter()
                found = ground_videos(videos, library, listener)
                took += time.perf_counter() - began
            lasting += sum(video.cues[-1].end for video in videos if video.cues)
            scores.append(score("said", DATA / "said" / case.task / "truth.json", map(as_record, found))["f1"])
        rows[f"int8: {int8}"] = {"times_real_time": lasting / took, "heard_f1": np.mean(scores)}
    show("Three tasks' captions", rows)


def pairs() -> None:
    """The same pairs, beside sentence-transformers with the reader's base model, which has its shape."""
    from sentence_transformers import CrossEncoder

    steps, readings = read(replace(said_cases()[-1], reader=None))
    texts = steps.library.texts
    given = [(quote(one.speech.wording, at), texts[step]) for one in readings for at, step in np.argwhere(one.says > 0)]
    plain = CrossEncoder(BASE, revision=REVISION, device="cpu")
    ours = TrainedReader(executor=threads())
    plain.predict(given[:32]), ours.videos([given[:32]])
    theirs = seconds(plain.predict, given)
    mine = seconds(ours.videos, [given])
    show(f"{len(given)} pairs", {"seconds": {"plain": theirs, "ours": mine, "times_faster": theirs / mine}})


def cold() -> None:
    """`audit` of one video, beside the release's `ground` on it: the median of five turns."""
    with TemporaryDirectory() as folder:
        captions = json.loads((_TASK / "raw_caption.json").read_text())
        cues = sorted(captions.values(), key=lambda video: len(video["text"]))[len(captions) // 2]
        pd.DataFrame(cues).to_csv(video := Path(folder, "video.csv"), index=False)
        run("scriptgraph", "induce", "--task=Apples", "--steps", _TASK / "steps.txt", video, "--out", folder)
        commands = {
            RELEASED: (released_code(), "ground", "--steps", _TASK / "steps.txt"),
            "audit": (ROOT, "audit", Path(folder, "apples.json")),
        }

        def timed(code: Path, *command: object) -> float:
            words = [sys.executable, "-m", "scriptgraph", *map(str, command), str(video)]
            return seconds(subprocess.run, words, cwd=code / "pipeline", capture_output=True)

        turns = [{name: timed(*command) for name, command in commands.items()} for _ in range(6)][1:]
    row = {name: median(turn[name] for turn in turns) for name in commands}
    show("One video from a cold start", {"seconds": row | {"ratio": row["audit"] / row[RELEASED]}})


if __name__ == "__main__":
    parts = {part.__name__: part for part in (warm, pairs, cold)}
    for name in sys.argv[1:] or parts:
        parts[name]()
