"""`ground` with a small language model as the reader, on a real llama.cpp server."""

import json
from collections.abc import Iterable
from pathlib import Path

from benchmarks.common import DATA, WORK, run, score, show
from benchmarks.llama import SMALLEST, serving, write_gguf

TASKS = ("make-scrambled-eggs-in-a-microwave", "make-a-milkshake-without-ice-cream")


def grounded(folder: Path, *settings: str) -> list[dict]:
    given = "--steps", folder / "steps.txt", folder / "raw_caption.json", *(f"--set={one}" for one in settings)
    return list(map(json.loads, run("scriptgraph", "ground", *given).splitlines()))


def traded(videos: list[dict]) -> Iterable[dict]:
    return (video | {"video_id": other["video_id"]} for video, other in zip(videos, [*videos[1:], videos[0]]))


if __name__ == "__main__":
    rows = {}
    with serving(write_gguf(SMALLEST, WORK / "small.gguf"), context=4096, slots=4) as server:
        for task in TASKS:
            folder = DATA / "said" / task
            asked = grounded(folder, f"llm.base_url={server}", f"llm.model={SMALLEST}", "llm.timeout=900")
            found = {"the model": asked, "its control": traded(asked), "trained on this task": grounded(folder)}
            rows |= {f"{task}, {name}": score("said", folder / "truth.json", own) for name, own in found.items()}
    show("Heard", rows)
