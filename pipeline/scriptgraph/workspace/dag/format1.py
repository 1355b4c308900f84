"""Running a workspace of format 1, whose dvc.yaml names that release's code files and lacks the later stages.

Its `${code}` leads to a folder of stand-ins at the old paths. `core`, which every old stage lists, links to the whole
package, and `workspace` to the defaults. Each stage's own file holds a digest of what it now reads but does not list.
"""

from pathlib import Path

from scriptgraph.params import TEMPLATE, Params
from scriptgraph.storage.cache import digest, digest_files
from scriptgraph.storage.disk import PACKAGE, link, write_if_changed
from scriptgraph.workspace import layout
from scriptgraph.workspace.dag.declarations import BY_NAME
from scriptgraph.workspace.dag.fingerprints import flat, linked_content, read_by

STAND_INS = layout.PRIVATE / "format1"

# Each old stage: the stages that it now stands for, and the files that they read and its entry does not list.
_STAGES: dict[str, tuple[tuple[str, ...], tuple[Path, ...]]] = {
    "ingest_articles": (("ingest_articles",), ()),
    "ingest_labelled": (("ingest_labelled",), ()),
    "ingest_videos": (("ingest_videos",), ()),
    "ingest_inbox": (("ingest_inbox",), ()),
    "library": (("tasks", "library"), ()),
    "ground_labelled": (("library", "ground_labelled"), ()),  # only this entry lists the `labels` params
    "retrieve": (("transcribe", "tasks", "retrieve"), (layout.LABELLED, layout.INBOX_REPORT)),
    "ground_narration": (("split", "discover", "ground_narration"), (layout.LIBRARIES,)),
    "paths": (("paths",), (layout.OVERRIDES, layout.LIBRARIES, layout.DISCOVERED, layout.SPLIT)),
    "pretrain": (("pretrain",), ()),
    "finetune": (("finetune", "refit"), (layout.PATHS,)),
    "decode": (("decode",), ()),
    "evaluate": (("evaluate",), (layout.LIBRARIES, layout.DISCOVERED)),
    "report": (("graph", "report"), (layout.OVERRIDES, layout.DISCOVERED)),
}
# The other old paths only have to exist.
_PATHS = """sources/.keep library/.keep models/.keep embedding/cache.py report/review.py graphs/edges.py
    graphs/schema.py grounding/actions.py grounding/labels.py grounding/retrieval.py
    evaluation/split.py evaluation/predictions.py"""


def stands_for(name: str) -> tuple[str, ...]:
    return _STAGES[name][0] if name in _STAGES else (name,)


def _content(path: Path) -> str:
    return digest_files(*(file for file in sorted([path, *path.glob("[!.]*")]) if file.is_file()))


def write_stand_ins(params: Params) -> None:
    link(STAND_INS / "core", PACKAGE)
    link(STAND_INS / "workspace", TEMPLATE / "params.yaml")
    for path in _PATHS.split():
        write_if_changed(STAND_INS / path, "A stand-in.\n")
    values = flat(params.model_dump(by_alias=True))
    for name, (stages, unlisted) in _STAGES.items():
        read = [(read_by(BY_NAME[stage], values), linked_content(BY_NAME[stage], params.sources)) for stage in stages]
        write_if_changed(STAND_INS / f"stages/{name}.py", f"# {digest(read, list(map(_content, unlisted)))}\n")
