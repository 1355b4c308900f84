"""Time and memory at 1, 10 and 100 times the real corpus, title search at HowTo100M's size, and `growth`'s rows."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import init_corpus, measured, run, seconds, show
from benchmarks.generated import write_articles, write_videos
from benchmarks.growth import growth
from scriptgraph.grounding.retrieval import search

_STAGES = (
    "ingest_articles",
    "ingest_videos",
    "transcribe",
    "tasks",
    "library",
    "ground_labelled",
    "retrieve",
    "split",
    "discover",
    "ground_narration",
)


def stages(workspace: Path) -> None:
    """One workspace grows, and keeps its cache: grounding takes time again only if it embeds the added captions."""
    init_corpus(workspace, "markov", labelled=False)
    run("dvc", "repro", "-q", "ingest_labelled", "ingest_inbox", cwd=workspace)
    sources = workspace / "data/sources"
    for times in (1, 10, 100):
        write_articles(sources / "articles/wikihowAll.csv", times)
        write_videos(sources / "captions", times, on_topic=False)
        (sources / "captions/titles.csv").replace(sources / "titles/titles.csv")
        rows = {stage: measured("scriptgraph", "stage", stage, cwd=workspace) for stage in _STAGES}
        sizes = [next((sources / kind).glob("[!.]*")).stat().st_size / 1e6 for kind in ("articles", "captions")]
        retrieved = pd.read_parquet(workspace / "data/retrieved.parquet").query("dropped == ''").video_id.nunique()
        show(
            f"{times} times: {sizes[0]:.0f} MB of articles, {sizes[1]:.0f} MB of captions, {retrieved} retrieved",
            rows,
        )


def titles(count: int = 1_200_000, tasks: int = 1_000, at_once: int = 50_000) -> None:
    random = np.random.default_rng(0)
    took = 0.0
    found = set()
    true = set()

    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    queries = unit(random.standard_normal((tasks, 384), np.float32))
    for first in range(0, count, at_once):
        # Scattered about the tasks, so that many cosines lie near the threshold.
        vectors = unit(
            queries[random.integers(tasks, size=at_once)] + random.standard_normal((at_once, 384), np.float32) / 21
        )
        hits: list[tuple[int, int, float]] = []
        took += seconds(hits.extend, search(vectors, queries, 0.75))
        found |= {(task, first + title) for task, title, _ in hits}
        true |= {(task, first + title) for task, title in np.argwhere(queries @ vectors.T > 0.75).tolist()}
    show(
        f"{count:,} generated title vectors",
        {f"{tasks} tasks": {"seconds": took, "hits": len(true), "recall": len(found & true) / len(true)}},
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        stages(Path(scratch, "workspace"))
    titles()
    growth()
