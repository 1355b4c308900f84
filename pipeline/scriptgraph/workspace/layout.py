"""The files of a workspace, relative to its root. `dag/declarations.py` says which stage reads and writes each."""

from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.storage.cache import digest

PARAMS = Path("params.yaml")
OVERRIDES = Path("overrides.yaml")
DAG = Path("dvc.yaml")
INBOX = Path("data/inbox")
MEDIA = Path("data/media")  # links to recordings, in the same folders as their captions would have

RECORDINGS = Path("data/recordings.json")  # the id that each recording first had

ARTICLES = Path("data/articles.parquet")
LABELLED = Path("data/labelled")  # tasks, segments
# captions, titles: of the sources, and of the inbox
VIDEOS = Path("data/videos")
ARRIVALS = Path("data/arrivals")
TRANSCRIPTS = Path("data/transcripts")  # the same, of recordings
TASKS = Path("data/tasks.parquet")
MEMBERS = Path("data/members.parquet")
LIBRARIES = Path("data/libraries.parquet")  # a step's place here is its id in every later table
LABEL_IDS = Path("data/label_ids.json")  # the order in which each task's labels got their ids
OVERRIDE_IDS = Path("data/override_ids.json")  # the step that each id in overrides.yaml stands for
LABELLED_GROUNDING = Path("data/grounded_labelled")  # groundings
RETRIEVED = Path("data/retrieved.parquet")
DISCOVERED = Path("data/discovered.json")  # steps found in narration, whose ids follow those of the library
SPLIT = Path("data/split.parquet")
NARRATED_GROUNDING = Path("data/grounded_narration")  # groundings, and what each task has learned
GROUNDED = Path("data/grounded")  # both together as the evidence table, and what follows from it
PATHS = Path("data/paths")  # path sets: {train,all}.{labelled,narrated}.jsonl, and test.jsonl
PRETRAINED = Path("models/pretrained")
SCORED_MODEL = Path("models/scored")
MODEL = Path("models/final")
ADJACENCY = Path("data/adjacency.parquet")
EVALUATION = Path("data/evaluation")
PUBLISHED = Path("data/published.json")  # the videos behind the graphs

REVIEW = Path("reports/review")
INBOX_REPORT = Path("reports/inbox.json")
SPEECH_REPORT = Path("reports/speech.json")
LOSS = Path("reports/loss.csv")
GRAPHS = Path("reports/graphs")
METRICS = Path("reports/metrics.json")
PAGE = Path("reports/index.html")

PRIVATE = Path(".scriptgraph")  # not versioned; all of it can be made again
CACHE = PRIVATE / "cache"
CHECKPOINTS = PRIVATE / "checkpoints"
CODE = PRIVATE / "code"
FINGERPRINTS = PRIVATE / "fingerprints"


TASK_NAMES = "tasks.txt"  # below `sources` of params.yaml, as are these folders
SOURCE_FOLDERS = ("articles", "captions", "titles", "labelled")


def video_folders(sources: str) -> list[Path]:
    return [Path(sources, "captions"), *filter(Path.exists, [MEDIA])]


def task_model_file(task: str) -> Path:
    return NARRATED_GROUNDING / "knowledge" / f"{digest(task)}.safetensors"


def require_workspace(root: Path = Path()) -> None:
    if not ((root / PARAMS).exists() and (root / DAG).exists()):
        raise ScriptgraphError(
            f"{root.absolute()} is not a workspace. Go to one, or make one with `scriptgraph init DIR`."
        )
