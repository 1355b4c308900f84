"""The two places in which tasks are reviewed: a workspace, and a folder that `induce` has written."""

from dataclasses import dataclass, replace
from pathlib import Path

from scriptgraph.errors import ScriptgraphError
from scriptgraph.graph.schema import GraphFile
from scriptgraph.grounding.task_videos import Load
from scriptgraph.induction import Material
from scriptgraph.networks.chat import Chat
from scriptgraph.params import Params
from scriptgraph.report.page import Entry
from scriptgraph.workspace import layout
from scriptgraph.workspace.caption_store import all_captions
from scriptgraph.workspace.graph_folder import OVERRIDE_IDS, GraphFolder, Saved
from scriptgraph.workspace.results import read_results


@dataclass(frozen=True, slots=True)
class Task:
    """What the last run made a workspace's task from, as `Saved` is for a folder's."""

    material: Material
    load: Load
    params: Params
    home: Path = Path()  # the folder from which the paths of its recordings lead


class Workspace:
    """The working directory. Only `dvc repro` writes its graphs."""

    root = Path()
    page_folder = layout.REPORTS
    graph_folder = layout.GRAPHS
    ids = layout.OVERRIDE_IDS
    written_by_a_run = layout.CONTENTS
    command = "dvc repro"

    def __init__(self, params: Params) -> None:
        self._params = params

    def tasks(self) -> dict[str, Task]:
        load = all_captions().load  # opened now, since a run would take them away
        return {task: Task(result.material(), load, self._params) for task, result in read_results().items()}


class InducedFolder:
    """Its graphs, exports and page follow each correction."""

    command = "scriptgraph induce"

    def __init__(self, folder: Path) -> None:
        self.root = self.page_folder = self.graph_folder = folder.absolute()
        self.ids = self.written_by_a_run = self.root / OVERRIDE_IDS

    def tasks(self) -> dict[str, Saved]:
        folder = GraphFolder(self.root)
        tasks = {graph.task: saved for graph in folder.graphs.values() if (saved := folder.saved(graph.task))}
        if not tasks:
            raise ScriptgraphError(
                f"{self.root} is no workspace, and has nothing of `induce` to review. "
                "Run `scriptgraph induce` with it as --out, and then review it."
            )
        # Somebody else's folder must not send this user's key to an address of its own choosing.
        for model in (task.params.llm for task in tasks.values() if task.params.llm.model):
            if not Chat(model).has_answered():
                raise ScriptgraphError(
                    f"{self.root} was read by the language model at {model.base_url}, which you have not used. "
                    "Run `scriptgraph induce` with it as --out, and then review it."
                )
        return tasks

    def check(self, task: str) -> None:
        """Refuse if the task's files cannot be written, since the user has changed one."""
        GraphFolder(self.root).check([task], (), with_page=True)

    def publish(self, graph: GraphFile, entry: Entry) -> None:
        folder = GraphFolder(self.root)
        saved = folder.saved(graph.task)
        if saved and saved.entry != entry:
            self.check(graph.task)
            folder.add(graph, replace(saved, entry=entry))
