"""No command loses a file of the user's, and nothing is sent or run where they did not say."""

import shutil
import sys

import numpy as np
import pygraphviz
import pytest
from helpers import graphs, repro, run, scriptgraph, write, write_lines

from scriptgraph import compute, induce, load_graph
from scriptgraph.errors import ScriptgraphError
from scriptgraph.grounding import retrieval

STEPS = "# Make Tea\n\n1. Boil the water\n2. Pour it on the tea\n"
PATHS = [{"task": "Make Tea", "steps": ["boil", "add tea", "add milk"], "paths": [[0, 1, 2], [0, 2, 1]] * 3}]


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def model(tmp_path):
    scriptgraph("fit", write_lines(tmp_path / "paths", PATHS), "--out", tmp_path / "model", "--model", "markov")
    return tmp_path / "model"


@pytest.mark.parametrize("name", ["make-tea.md", "make-tea.json", "make-tea.svg", "index.html"])
def test_induce_refuses_to_replace_a_file_that_it_did_not_write(tmp_path, name):
    write(tmp_path / name, STEPS)
    with pytest.raises(ScriptgraphError, match=name):
        induce("Make Tea", tmp_path / "no videos are read", ["Boil the water"], out=tmp_path)
    assert contents(tmp_path) == {name: STEPS.encode()}


def test_induce_replaces_its_own_files_but_no_input_and_none_that_was_changed(tmp_path):
    def tea(steps):
        return induce("Make Tea", [], steps, out=tmp_path)

    tea(["Boil the water"])
    tea(["Boil the water", "Pour it"])
    assert len(load_graph(tmp_path / "make-tea.json").steps) == 2
    with pytest.raises(ScriptgraphError, match="is an input"):
        tea(tmp_path / "make-tea.md")
    write(tmp_path / "make-tea.md", "ticked off")
    with pytest.raises(ScriptgraphError, match="has been changed"):
        tea(["Boil the water"])
    assert (tmp_path / "make-tea.md").read_text() == "ticked off"


def test_graphs_that_have_no_ledger_are_kept_aside(tmp_path):
    induce("Make Tea", [], ["Boil the water"], out=tmp_path)
    (tmp_path / ".written").unlink()
    write(tmp_path / "make-tea.md", "ticked off")
    induce("Make Tea", [], ["Boil the water"], out=tmp_path)
    assert [file.read_text() for file in tmp_path.glob("kept/*/make-tea.md")] == ["ticked off"]


def test_tasks_with_one_slug_keep_their_own_files_and_share_the_page(tmp_path):
    for task in ("Install C++", "Install C#", "Install C++", "Install C#"):
        induce(task, [], [f"Download {task}"], out=tmp_path)
    assert sorted(load_graph(file).task for file in tmp_path.glob("*.json")) == ["Install C#", "Install C++"]
    shutil.rmtree(tmp_path / ".scriptgraph")
    induce("Make Tea", [], ["Boil the water"], out=tmp_path)
    page = (tmp_path / "index.html").read_text()
    assert [task for task in ("Install C++", "Install C#", "Make Tea") if f'"{task}"' not in page] == []


def test_fit_and_graph_leave_all_else_in_their_folders(tmp_path, model):
    mine = {name: write(model / name, "mine") for name in (".git/HEAD", ".hidden", "notes.json")}
    again = "fit", tmp_path / "paths", "--out", model, "--model", "markov"
    scriptgraph(*again)
    (model / ".written").unlink()
    scriptgraph(*again)
    scriptgraph("graph", model, "--out", model)
    assert [file.read_text() for file in mine.values()] == ["mine"] * 3
    for name, command in {"README.md": again, "make-tea.md": ("graph", model, "--out", model)}.items():
        write(model / name, "edited")
        assert name in scriptgraph(*command, code=1).stderr
        assert (model / name).read_text() == "edited"


def test_a_run_keeps_what_the_user_made_among_its_outputs_and_says_where(workspace, built):
    names = ["graphs/note.json", "graphs/repot-a-houseplant.md", "index.html", "review/libraries.txt"]
    for name in names:
        write(workspace / "reports" / name, f"my {name}")
    write(workspace / "models/final/NOTES.txt", "mine")
    assert "reports/kept/" in repro(workspace)
    assert sorted(contents(workspace / "reports/kept").values()) == [f"my {name}".encode() for name in names]
    assert (workspace / "models/final/NOTES.txt").read_text() == "mine"
    assert contents(workspace / "reports/graphs") == contents(built / "reports/graphs")


def test_the_dot_file_has_each_edge_the_way_that_it_leads(built):
    for name, graph in graphs(built).items():
        written = pygraphviz.AGraph(str(built / f"reports/graphs/{name}.dot"))
        assert set(written.edges()) == {(str(edge["source"]), str(edge["target"])) for edge in graph["edges"]}
    assert any(graph["interchangeable"] for graph in graphs(built).values())


def test_telemetry_is_off_before_any_library_starts():
    program = """
import os, sys
for name in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
    del os.environ[name]
import scriptgraph
started = {"onnxruntime", "huggingface_hub"} & set(sys.modules)
print(os.environ["ORT_DISABLE_TELEMETRY"], os.environ["HF_HUB_DISABLE_TELEMETRY"], started)"""
    assert run(sys.executable, "-c", program).stdout == "1 1 set()\n"


def test_a_gpu_whose_first_kernel_fails_gives_way_to_the_cpu(monkeypatch, request):
    import torch

    def failing(*_, device):
        raise RuntimeError(f"no kernel image is available for execution on the {device} device")

    monkeypatch.setattr(compute, "_GPU_DRIVERS", [__file__])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", failing)
    compute._tried_device.cache_clear()
    request.addfinalizer(compute._tried_device.cache_clear)
    assert compute.working_device() == "cpu"
    monkeypatch.setattr(compute, "_setting", "cuda")
    with pytest.raises(ScriptgraphError, match=r"no kernel image.*Set `device`"):
        compute.working_device()


@pytest.mark.parametrize("fault", [None, RuntimeError("out of memory")])
def test_titles_go_to_the_first_gpu_or_else_to_the_cpu(monkeypatch, caplog, fault):
    import faiss

    def to_gpu(_resources, number, index):
        used.append(number)
        if fault:
            raise fault
        return index

    used = []
    monkeypatch.setattr(retrieval, "working_device", lambda: "cuda")
    mocks = {"get_num_gpus": lambda: 2, "StandardGpuResources": object, "index_cpu_to_gpu": to_gpu}
    for name, mock in mocks.items():
        monkeypatch.setattr(faiss, name, mock, raising=False)
    # Whole numbers, so that no sum is rounded. Some queries have more hits than a GPU gives.
    titles, tasks = (np.random.default_rng(0).integers(0, 4, (count, 3)).astype(np.float32) for count in (5000, 100))
    hits = titles @ tasks.T > 12.5
    assert 0 < (hits.sum(axis=0) > 2048).sum() < hits.any(axis=0).sum()
    found = sorted((title, task) for task, title, _ in retrieval.search(titles, tasks, 12.5))
    assert (found, used) == (list(zip(*hits.nonzero())), [0])
    assert ("on the CPU" in caplog.text) == bool(fault)


def test_nvidia_smi_on_the_path_costs_no_import_of_torch(tmp_path):
    write(tmp_path / "nvidia-smi", "#!/bin/sh\n").chmod(0o755)
    program = """
import sys
from scriptgraph import compute
compute._GPU_DRIVERS = ()
print(compute.working_device(), "torch" in sys.modules)"""
    assert run(sys.executable, "-c", program, env={"PATH": str(tmp_path)}).stdout == "cpu False\n"
