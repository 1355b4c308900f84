"""The files of a workspace, relative to its root. dvc.yaml names the same ones."""

from dataclasses import dataclass
from pathlib import Path

from scriptgraph.core.config import Params, load_params, read_yaml
from scriptgraph.core.errors import ScriptgraphError
from scriptgraph.core.files import PACKAGE, remove, write_text

PARAMS, OVERRIDES, DAG = Path("params.yaml"), Path("overrides.yaml"), Path("dvc.yaml")
INBOX = Path("data/inbox")

ARTICLES = Path("data/articles.parquet")
LABELLED = Path("data/labelled")  # tasks, segments
VIDEOS, ARRIVALS = Path("data/videos"), Path("data/arrivals")  # captions, titles: of the sources, and of the inbox
LIBRARIES = Path("data/libraries.parquet")
LABELLED_GROUNDING = Path("data/grounded_labelled")  # libraries, groundings
RETRIEVED = Path("data/retrieved.parquet")
NARRATED_GROUNDING = Path("data/grounded_narration")  # libraries, groundings
GROUNDED = Path("data/grounded")  # both together, and `videos.json`
PATHS = Path("data/paths")  # path sets: train.labelled.jsonl, train.narrated.jsonl, test.jsonl
PRETRAINED, MODEL = Path("models/pretrained"), Path("models/final")
ADJACENCY = Path("data/adjacency.parquet")
EVALUATION = Path("data/evaluation")
PUBLISHED = Path("data/published.json")  # the videos behind the graphs

REVIEW = Path("reports/review")
INBOX_REPORT = Path("reports/inbox.json")
LOSS, GRAPHS = Path("reports/loss.csv"), Path("reports/graphs")
METRICS, PAGE = Path("reports/metrics.json"), Path("reports/index.html")

PRIVATE = Path(".scriptgraph")  # not versioned; all of it can be made again
CACHE, CHECKPOINTS, CODE = PRIVATE / "cache", PRIVATE / "checkpoints", PRIVATE / "code"


@dataclass(frozen=True, slots=True)
class Sources:
    root: Path

    @property
    def tasks(self) -> Path:
        return self.root / "tasks.txt"

    @property
    def folders(self) -> dict[str, Path]:
        return {name: self.root / name for name in ("articles", "captions", "titles", "labelled")}


def require_workspace() -> None:
    if not (PARAMS.exists() and DAG.exists()):
        raise ScriptgraphError(f"{Path.cwd()} is not a workspace. Go to one, or make one with `scriptgraph init DIR`.")


def open_workspace() -> Params:
    """The params of the workspace in the current folder, once they and the files they name prove sound."""
    require_workspace()
    version = next((entry["format"] for entry in read_yaml(DAG).get("vars", []) if "format" in entry), 1)
    if version > 1:
        raise ScriptgraphError(f"{DAG}: workspace format {version} is from a later scriptgraph. Upgrade it.")
    params = load_params(PARAMS)
    sources = Sources(Path(params.sources))
    for path in (OVERRIDES, sources.tasks, *sources.folders.values()):
        if not path.exists():
            raise ScriptgraphError(
                f"{path} is missing. Restore it with git or `dvc pull`, or check `sources` in {PARAMS}."
            )
    link_code()
    return params


def link_code() -> None:
    """Let dvc.yaml depend on the installed package by a path that is the same on every machine."""
    link = CODE / "scriptgraph"
    if not link.is_symlink() or link.resolve() != PACKAGE:
        write_text(CODE / "README", "A link to the installed package, so that stages rerun when their code changes.\n")
        remove(link)
        link.symlink_to(PACKAGE, target_is_directory=True)
