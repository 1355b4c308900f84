"""Workspaces follow the code."""

import json
import shutil

import pytest
from helpers import ROOT, commit, drop_video, dvc, graphs, run, scriptgraph, stages_run, write

from scriptgraph.params import defaults, read_yaml
from scriptgraph.storage.disk import PACKAGE
from scriptgraph.workspace.dag.declarations import BY_NAME, STAGES, makers
from scriptgraph.workspace.dag.rendering import PLUMBING, render
from scriptgraph.workspace.grounded import read_libraries


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_the_committed_dag_is_current_and_each_stage_has_one_module():
    assert (ROOT / "dvc.yaml").read_text() == render()
    assert {file.stem for file in (PACKAGE / "workspace/stages").glob("[!_]*.py")} == set(BY_NAME)
    assert all(STAGES.index(maker) < at for at, stage in enumerate(STAGES) for maker in makers(stage))


def test_a_stage_reruns_for_a_new_module_a_moved_one_or_a_default_and_a_new_stage_arrives(workspace, tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "site/scriptgraph")
    write(package / "template/params.yaml", (ROOT / "params.yaml").read_text())
    upgraded = {"PYTHONPATH": str(package.parent)}

    def rerun():
        return set(stages_run(dvc(workspace, "repro", env=upgraded))) - set(PLUMBING)

    edit(workspace / "params.yaml", "  min_videos: 4  # with fewer, a graph", "  # a graph")
    scriptgraph("check", cwd=workspace, env=upgraded)
    assert rerun() == {"graph"}  # which reads that parameter, and gives the same graphs
    write(package / "graph/new.py", "A = 1\n")
    edit(package / "report/summary.py", "_NAMED =", "import scriptgraph.graph.new\n_NAMED =")
    assert rerun() == {"report"}
    write(package / "graph/new.py", "A = 2\n")
    assert rerun() == {"report"}
    (package / "graph/new.py").rename(package / "report/moved.py")
    edit(package / "report/summary.py", "scriptgraph.graph.new", "scriptgraph.report.moved")
    edit(package / "template/params.yaml", "k2: 0.75", "k2: 0.7")  # which the workspace sets itself
    assert rerun() == {"report"}
    edit(package / "template/params.yaml", "min_videos: 4  # with fewer, a graph", "min_videos: 99  # a graph")
    assert rerun() == {"graph", "report"}
    assert all("takes 99" in graph["caveat"] for graph in graphs(workspace).values())

    write(package / "workspace/stages/greet.py", "def run(params):\n    open('data/greeting', 'w').write('hello')\n")
    edit(
        package / "workspace/dag/declarations.py",
        "STAGES = (\n",
        "STAGES = (\n    Stage('greet', 'Greet', deps=(), outs=('data/greeting',)),\n",
    )
    assert "scriptgraph upgrade" in scriptgraph("check", cwd=workspace, env=upgraded).stderr
    assert "added the stage greet" in scriptgraph("upgrade", cwd=workspace, env=upgraded).stdout
    assert "greet" in rerun()
    assert (workspace / "data/greeting").read_text() == "hello"


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(ROOT / "tests/stored/1/workspace.zip", tmp_path)
    run("git", "init", "-q", cwd=tmp_path)
    return tmp_path


@pytest.mark.slow
def test_upgrade_keeps_what_the_user_added(released):
    own = "  count:  # my own stage\n    cmd: ls reports/graphs > count.txt\n"
    own += "    deps: [reports/graphs]\n    params: [mine]\n"
    edit(released / "dvc.yaml", "\nplots:", f"\n{own}\nplots:")
    edit(
        released / "dvc.yaml",
        "      - data/evaluation\n      - ${code}/stages/report.py",
        "      - prefect.toml  # my dep\n      - ${code}/stages/report.py  # my note",
    )
    edit(released / "params.yaml", "k2: 0.75", "k2: 0.74  # my value\n  # and")
    write(released / "params.yaml", (released / "params.yaml").read_text() + "mine: {size: 3}\n")
    said = scriptgraph("upgrade", cwd=released).stdout
    assert {"dvc.yaml: added the stage tasks", "params.yaml: added narration.heard"} <= set(said.splitlines())
    texts = [(released / name).read_text() for name in ("dvc.yaml", "params.yaml")]
    assert all(
        kept in "".join(texts)
        for kept in ("# my own stage", "# my dep", "# my note", "# my value", "mine:", "# Whisper, in")
    )
    params, ours = read_yaml(released / "params.yaml"), read_yaml(released / "dvc.yaml")["stages"]
    assert (params["retrieve"], params["speech"]) == ({"k2": 0.74}, defaults()["speech"])
    for name, stage in read_yaml(write(released / "current.yaml", render()))["stages"].items():
        assert set(ours[name].get("deps", ())) - {"prefect.toml"} == set(stage.get("deps", ()))
    assert scriptgraph("upgrade", cwd=released).stdout == "This workspace is current.\n"
    assert [(released / name).read_text() for name in ("dvc.yaml", "params.yaml")] == texts

    done = dvc(released, "repro")
    assert {"count", "refit"} <= set(stages_run(done))
    assert "upgrade" not in done.stderr
    assert json.loads(dvc(released, "status", "--json").stdout) == {}


@pytest.mark.parametrize(("given", "kept"), [(0.72, False), (0.8, True)])
@pytest.mark.slow
def test_upgrade_renews_an_old_default_and_keeps_a_chosen_value(tmp_path, given, kept):
    shutil.unpack_archive(ROOT / "tests/stored/2/workspace.zip", tmp_path)
    edit(tmp_path / "params.yaml", "heard: 0.72", f"heard: {given}")
    assert ("narration.heard" in scriptgraph("upgrade", cwd=tmp_path).stdout) != kept
    narration = read_yaml(tmp_path / "params.yaml")["narration"]
    assert narration == defaults()["narration"] | ({"heard": given} if kept else {})


@pytest.mark.slow
def test_a_first_run_that_fails_leaves_its_outputs_ignored(tmp_path):
    scriptgraph("init", folder := tmp_path / "new", "--model", "markov")
    bad = write(folder / "data/sample/labelled/bad.csv", "no header")
    dvc(folder, "repro", "--keep-going", "ingest_articles", "ingest_labelled", code=255)
    commit(folder)
    assert (folder / "data/articles.parquet").exists()
    assert "parquet" not in run("git", "ls-files", cwd=folder).stdout
    bad.unlink()
    dvc(folder, "repro", "ingest_articles", "ingest_labelled")


def test_a_label_keeps_its_id_when_videos_change_the_usual_order(workspace):
    def texts():
        return next(entry.library for entry in read_libraries(workspace) if "Tube" in entry.library.task).texts

    before = texts()
    rows = "".join(f"Patch a Bicycle Tube,new-{video},0,1,ring the bell\n" for video in range(9))
    write(workspace / "data/sample/labelled/more.csv", "task,video,start,end,label\n" + rows)
    dvc(workspace, "repro", "library")
    assert texts() == (*before, "Ring the bell")


def test_links_in_the_inbox_are_followed_or_reported(workspace, tmp_path):
    (workspace / "data/inbox/linked").symlink_to(drop_video(tmp_path / "elsewhere", "far").parent)
    (workspace / "data/inbox/gone [1].vtt").symlink_to(tmp_path / "nowhere")
    scriptgraph("check", cwd=workspace)
    dvc(workspace, "repro", "ingest_inbox")
    report = json.loads((workspace / "reports/inbox.json").read_text())
    assert report["videos"] == 1
    assert "link that leads nowhere" in report["skipped"][0]


def test_label_ids_from_a_later_release_are_refused(workspace):
    write(workspace / "data/label_ids.json", '{"format": 2}')
    assert "from a later scriptgraph" in scriptgraph("stage", "library", cwd=workspace, code=1).stderr
