"""Larger input of the real shape, generated from copies of the real corpus or, for paths, from nothing."""

import csv
import json
from pathlib import Path
from random import Random

from benchmarks.common import CORPUS
from scriptgraph.records import PathSet, Route

_FILLER = {"verb": ["Tune", "Fold", "Draw", "Paint"], "thing": ["Banjo", "Kite", "Lantern", "Canoe", "Quilt"]}


def _table(path: Path) -> list[list[str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def _other_title(random: Random) -> str:
    return f"{random.choice(_FILLER['verb'])} a {random.choice(_FILLER['thing'])} model {random.randrange(10**9)}"


def write_videos(folder: Path, times: int, on_topic: bool) -> None:
    """Each copy of a video has a word of its own, so no cache knows it. Unless `on_topic`, no task has its title."""
    folder.mkdir(parents=True, exist_ok=True)
    captions = json.loads((CORPUS / "howto100m/raw_caption.json").read_text())
    random = Random(0)
    header, *titles = _table(CORPUS / "howto100m/titles.csv")
    video_id = header.index("video_id")
    title = header.index("title")
    with (folder / "raw_caption.json").open("w") as file, (folder / "titles.csv").open("w", newline="") as table:
        rows = csv.writer(table)
        rows.writerow(["video_id", "title"])
        for copy in range(times):
            for number, row in enumerate(titles):
                cues = captions[row[video_id]]
                name = row[video_id] + (f"-{copy}" if copy else "")
                text = [f"{line} take{copy}" if copy and not at else line for at, line in enumerate(cues["text"])]
                file.write(f"{',' if copy or number else '{'}{json.dumps(name)}:{json.dumps(cues | {'text': text})}")
                rows.writerow([name, row[title] if on_topic or not copy else _other_title(random)])
        file.write("}")


def write_articles(path: Path, times: int) -> None:
    """The real table's unread `text` column is most of its 620 MB, so each copy is given one."""
    (header, *articles) = _table(CORPUS / "wikihowAll.csv")
    random = Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerows([header, *articles])
        for _ in range(times - 1):
            rows.writerows([headline, f"How to {_other_title(random)}", headline * 2] for headline, *_ in articles)


def noisy_paths(steps: int, count: int, seed: int = 0) -> list[Route]:
    """A fixed order with a fifth of the steps skipped and a fifth of the neighbours swapped."""
    random = Random(seed)
    paths = []
    for _ in range(count):
        path = [step for step in range(steps) if random.random() > 0.2]
        for at in range(len(path) - 1):
            if random.random() < 0.2:
                path[at : at + 2] = path[at + 1], path[at]
        paths.append(tuple(path))
    return paths


def synthetic_tasks(count: int, steps: int, paths: int) -> list[PathSet]:
    """Each task has up to 20 steps of three words."""
    texts = [f"{verb} the {thing}".lower() for verb in _FILLER["verb"] for thing in _FILLER["thing"]]
    return [
        PathSet(f"Task {task}", tuple(Random(task).sample(texts, steps)), tuple(noisy_paths(steps, paths, task)))
        for task in range(count)
    ]
