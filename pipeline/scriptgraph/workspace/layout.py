"""The files of a workspace, relative to its root. dvc.yaml says which stage reads and writes each."""

from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.disk import PRIVATE

PARAMS = Path("params.yaml")
OVERRIDES = Path("overrides.yaml")
DAG = Path("dvc.yaml")
INBOX = Path("data/inbox")
MEDIA = Path("data/media")  # links to recordings, in the same folders as their captions would have
TASK_NAMES = "tasks.txt"  # below `sources` of params.yaml, as are these folders
SOURCE_FOLDERS = ("articles", "captions", "titles", "labelled")

# ingest
ARTICLES = Path("data/articles.parquet")
LABELLED = Path("data/labelled")  # tasks, segments
VIDEOS = Path("data/videos")  # captions, titles

# collect
ARRIVALS = Path("data/arrivals")  # the same, of the inbox and of all recordings
TASKS = Path("data/tasks.parquet")
MEMBERS = Path("data/members.parquet")
RECORDINGS = Path("data/recordings.json")  # the id that each recording first had
INBOX_REPORT = Path("reports/inbox.json")
SPEECH_REPORT = Path("reports/speech.json")

# library
LIBRARIES = Path("data/libraries.parquet")  # a step's place here is its id in every later table
LABEL_IDS = Path("data/label_ids.json")  # the order in which each task's labels got their ids

# ground
EVIDENCE = Path("data/grounded/evidence.parquet")
GROUNDINGS = Path("data/grounded/groundings.parquet")  # a row for each video
INDUCTIONS = Path("data/grounded/inductions.parquet")
NARRATION_SCORES = Path("data/grounded/narration_scores.json")
CONTENTS = Path("data/grounded/videos.json")  # a digest of each video that has a path
LEARNED = Path("data/grounded_narration")  # what each task has learned, and with which encoder
PATHS = Path("data/paths")  # path sets: PART.labelled.jsonl and PART.narrated.jsonl
DISCOVERED = Path("data/discovered.json")
OVERRIDE_IDS = Path("data/override_ids.json")  # the step that each id in overrides.yaml stands for

# train, decode
PRETRAINED = Path("models/pretrained")
SCORED_MODEL = Path("models/scored")
MODEL = Path("models/final")
LOSS = Path("reports/loss.csv")
ADJACENCY = Path("data/adjacency.parquet")

# report
PREDICTIONS = Path("data/evaluation/predictions.jsonl")
PUBLISHED = Path("data/published.json")  # `CONTENTS`, as it was for the graphs
REPORTS = Path("reports")
GRAPHS = REPORTS / "graphs"
PAGE = REPORTS / "index.html"
METRICS = REPORTS / "metrics.json"
REVIEW = REPORTS / "review"
KEPT = REPORTS / "kept"  # a user's files that were in a stage's way

CACHE = PRIVATE / "cache"
CHECKPOINTS = PRIVATE / "checkpoints"
VERSIONS = PRIVATE / "versions"

cache = Cache(CACHE)  # that of the workspace in the working directory


def video_folders(sources: str) -> list[Path]:
    return [Path(sources, "captions"), *filter(Path.exists, [MEDIA])]


def task_model_file(task: str) -> Path:
    """Below `LEARNED`."""
    return Path("knowledge", f"{digest(task)}.safetensors")


def require_workspace(root: Path = Path()) -> None:
    if not ((root / PARAMS).exists() and (root / DAG).exists()):
        raise ScriptgraphError(
            f"{root.absolute()} is not a workspace. Go to one, or make one with `scriptgraph init DIR`."
        )
