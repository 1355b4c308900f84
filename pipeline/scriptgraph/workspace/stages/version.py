"""A file for each stage, with a digest of what DVC cannot see: the package, and the inputs as the run starts.

DVC hashes a stage's inputs after it has run, and does not look into linked folders. If a file changes meanwhile, the
next run's digest differs from this one's, and the stage runs again.
"""

from functools import cache
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path

from scriptgraph.inputs.files import files_in
from scriptgraph.params import Params, read_yaml
from scriptgraph.storage.disk import write_text
from scriptgraph.storage.versions import result_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.entry import STAGES, hide_from_dvc


def run(params: Params) -> None:
    hide_from_dvc()
    stages = read_yaml(layout.DAG)["stages"]
    users = (Path(params.sources), layout.INBOX, layout.MEDIA, layout.OVERRIDES)

    @cache
    def content(path: Path) -> str:
        return layout.cache.digest_content(files_in(path) if path.exists() else [])

    for name in STAGES[1:]:
        stage = stages.get(name, {})
        deps = [Path(dep.replace("${sources}", params.sources)) for dep in stage.get("deps", ())]
        inputs = [content(dep) for dep in deps if any(map(dep.is_relative_to, users))]
        keys = [key for key in stage.get("params", ()) if str(key).partition(".")[0] in Params.model_fields]
        settings = [attrgetter(key.replace("-", "_"))(params) for key in keys]
        write_text(layout.VERSIONS / name, result_key("graph", version("scriptgraph"), inputs, settings) + "\n")
