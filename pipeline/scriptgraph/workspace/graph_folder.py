"""The folder that `induce` and `graph` write: graphs, a page for all of them, and what `review` needs to redo each."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path

from scriptgraph.corrections.overrides import Override, read_overrides, unknown_tasks
from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.documents import Document
from scriptgraph.graph.exports import EXPORTS, exported
from scriptgraph.graph.schema import GraphFile, read_graph_file
from scriptgraph.induction import Material
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.records import Video, by_video
from scriptgraph.report.page import Entry, graph_entry, page
from scriptgraph.storage.cache import adapter_for, digest
from scriptgraph.storage.disk import PRIVATE, write_bytes
from scriptgraph.storage.outputs import Outputs
from scriptgraph.text.titles import slugs, task_key
from scriptgraph.workspace import layout

PAGE = "index.html"
OVERRIDE_IDS = ".override_ids"


@dataclass(frozen=True, slots=True)
class Saved:
    """One task, as `induce` was given it."""

    material: Material
    videos: list[Video]
    params: Params
    base: str  # the folder from which the paths of its recordings lead
    entry: Entry

    @property
    def home(self) -> Path:
        """`base`, unless that has gone."""
        return Path(self.base if Path(self.base).is_dir() else "")

    def load(self, video_ids: Sequence[str]) -> list[Video]:
        by_id = by_video(self.videos)
        return [by_id[video] for video in video_ids]


class GraphFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._outputs = Outputs(folder)
        self.graphs: dict[str, GraphFile] = {}  # that are in it, by the stem of their file
        for file in sorted(folder.glob("*.json")):
            with suppress(ScriptgraphError):  # any other JSON is the user's
                self.graphs[file.stem] = read_graph_file(file)

    def _stems(self, tasks: Collection[str]) -> dict[str, str]:
        """A task keeps the files that it has here, and takes no other task's."""
        present = {task_key(graph.task): stem for stem, graph in self.graphs.items()}
        fresh = slugs({*tasks, *(graph.task for graph in self.graphs.values())})
        return {task: present.get(task_key(task), fresh[task]) for task in tasks}

    def check(self, tasks: Collection[str], inputs: Collection[Path], with_page: bool = False) -> None:
        """Refuse, before any work, if these tasks' files would replace one of the `inputs` or a file of the user's."""
        names = [f"{stem}.{suffix}" for stem in self._stems(tasks).values() for suffix in EXPORTS]
        # Where there are graphs and no ledger, nothing tells which files were changed. They are all set aside.
        is_unknown = bool(self.graphs) and not self._outputs.written
        self._outputs.check([*names, PAGE] if with_page else names, inputs, may_set_aside=is_unknown)

    def override(self, task: str) -> Override:
        """The task's corrections. An entry that is for no task here is named, since it may be misspelt."""
        file = self.folder / layout.OVERRIDES
        overrides = read_overrides(file)
        for remark in unknown_tasks(file, overrides, [task, *(graph.task for graph in self.graphs.values())]):
            log.warning("%s", remark)
        return overrides.of(task)

    def write(self, graphs: Mapping[str, GraphFile]) -> None:
        files: dict[str, str] = {}
        for task, stem in self._stems(graphs).items():
            self.graphs[stem] = graphs[task]
            files |= {f"{stem}.{suffix}": text for suffix, text in exported(graphs[task], self.folder).items()}
        self._outputs.write(files)

    def _saved_file(self, task: str) -> Path:
        return self.folder / PRIVATE / "tasks" / digest(task_key(task))

    def saved(self, task: str) -> Saved | None:
        with suppress(OSError, ValueError):
            return adapter_for(Saved).validate_json(self._saved_file(task).read_bytes())
        return None

    def add(self, graph: GraphFile, saved: Saved) -> None:
        """Write a task's graph, and the page anew with every task that is here."""
        write_bytes(self._saved_file(graph.task), adapter_for(Saved).dump_json(saved, by_alias=True))
        self.write({graph.task: graph})
        entries = []
        for present in self.graphs.values():
            own = self.saved(present.task)
            entries.append(own.entry if own else graph_entry(present, saved.params.decode, self.folder))
        self._outputs.write({PAGE: page(entries)})


def export_document(graph_file: Path, out: Path) -> None:
    """Write a graph as a document, in the format that `out` ends with."""
    make = {".docx": Document.docx, ".md": Document.md, ".html": Document.html}.get(out.suffix.lower())
    if not make:
        raise ScriptgraphError(f"{out}: a document's name has to end in .docx, .md or .html.")
    graph = read_graph_file(graph_file)
    folder = out.parent.absolute()
    outputs = Outputs(folder)
    if out.name not in outputs.written:  # a stage removes the files of its ledger that it does not write again
        outputs = Outputs(folder, ".exported")
    outputs.check([out.name], [graph_file])
    # The paths of recordings lead from where `induce` was run, or from the graph's workspace.
    saved = GraphFolder(graph_file.parent).saved(graph.task)
    workspaces = (parent for parent in graph_file.absolute().parents if (parent / layout.PARAMS).exists())
    with chdir(saved.home if saved else next(workspaces, Path())):
        document = Document(graph, folder)
    outputs.write({out.name: make(document)})  # type: ignore[dict-item]
