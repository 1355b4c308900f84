"""Title retrieval against a model-labelled sample.

retrieval_labels.json says, by a digest of the two, whether a title plainly shows its task. A model labelled it.
The sample is every fourth (task, title) pair, by digest, that either rule retrieves.
"""

import json
from pathlib import Path

from benchmarks.common import CORPUS, WORK, narrated_workspace, show
from scriptgraph.grounding.retrieval import find_videos, search
from scriptgraph.inputs.files import Skipped, read_lines
from scriptgraph.inputs.video_titles import read_titles
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import load_params
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.workspace.caption_store import CaptionStore
from scriptgraph.workspace.layout import VIDEOS


def retrieved(wording: str) -> dict[str, set[tuple[str, str]]]:
    """The (task, title) pairs that each rule finds, when tasks are named in this wording."""
    params = load_params()
    names = {wording.format(task): task for task in read_lines(CORPUS / "tasks.txt")}
    titles = sorted({title.text for title in read_titles(CORPUS / "howto100m/titles.csv", Skipped())})
    embed = Encoder(params.encoder, Cache(WORK / "cache"))
    k2 = params.retrieve.k2
    tasks = list(names)
    found = find_videos(tasks, CaptionStore([narrated_workspace("ingest") / VIDEOS]), {}, embed, k2, Cache())
    return {
        "paper": {(names[tasks[task]], titles[title]) for task, title, _ in search(embed(titles), embed(tasks), k2)},
        "ours": {(names[row.task], row.title) for row in found if not row.dropped},
    }


def precision() -> None:
    labels = json.loads(Path(__file__).with_name("retrieval_labels.json").read_text())
    rows = {}
    for wording in ("{}", "How to {}"):
        for rule, pairs in retrieved(wording).items():
            judged = [labels[key] for pair in pairs if (key := digest(pair)[:10]) in labels]
            row = {"titles": len(pairs), "labelled": len(judged), "precision": sum(judged) / len(judged)}
            rows[f"{rule}, {wording.format('TASK')}"] = row
    show("Retrieval (model-labelled)", rows)


if __name__ == "__main__":
    precision()
