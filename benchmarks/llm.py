"""`ground` with a small language model as the reader, on a real llama.cpp server.

A video takes about a minute on two cores, so an argument says how many of each task to take. The default is 8.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import DATA, WORK, run, score, show
from benchmarks.llama import serving, small_model, write_gguf
from scriptgraph.storage.cache import digest

TASKS = ("make-scrambled-eggs-in-a-microwave", "make-caramel-apples")  # those with the fewest steps


def scored(task: str, videos: int, *settings: str) -> tuple[dict[str, float], dict[str, float]]:
    """As it is, and as a control with each video's mentions given to the next."""
    given = DATA / "said" / task
    captions, truth = (json.loads((given / name).read_text()) for name in ("raw_caption.json", "truth.json"))
    chosen = sorted(captions, key=digest)[:videos]
    with TemporaryDirectory() as folder:
        speech = Path(folder, "raw_caption.json")
        labels = Path(folder, "truth.json")
        speech.write_text(json.dumps({video: captions[video] for video in chosen}))
        labels.write_text(json.dumps(truth | {"videos": {video: truth["videos"][video] for video in chosen}}))
        printed = run(
            "scriptgraph", "ground", "--steps", given / "steps.txt", speech, *(f"-S{one}" for one in settings)
        )
        found = list(map(json.loads, printed.splitlines()))
        traded = (found[at - 1] | {"video_id": video["video_id"]} for at, video in enumerate(found))
        return score("said", labels, found), score("said", labels, traded)


if __name__ == "__main__":
    rows = {}
    videos = int(sys.argv[1]) if sys.argv[1:] else 8
    model = small_model() or sys.exit("No SmolLM2 model can be fetched.")
    WORK.mkdir(parents=True, exist_ok=True)
    with serving(write_gguf(model, WORK / "small.gguf"), context=4096) as server:
        for task in TASKS:
            settings = f"llm.base_url={server}", f"llm.model={model}", "llm.parallel=1"
            rows[f"{task}, the model"], rows[f"{task}, its control"] = scored(task, videos, *settings)
            rows[f"{task}, the reader that was trained on it"] = scored(task, videos)[0]
    show(f"Heard by {model}", rows)
