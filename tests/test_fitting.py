import json
import shutil

import numpy as np
import pytest
from helpers import records, scriptgraph, write, write_lines

from scriptgraph.params import load_params
from scriptgraph.prediction.bart import epochs as loop
from scriptgraph.prediction.model_folder import read_model
from scriptgraph.prediction.search import predict
from scriptgraph.prediction.training import fit
from scriptgraph.records import PathSet

TEA = PathSet("Tea", ("pour", "unused", "boil water", "drink"), ((2, 0, 3),) * 8 + ((2, 3),) * 2)
SOUP = PathSet("Soup", ("serve it", "chop leeks", "simmer"), ((1, 2, 0),) * 10)


@pytest.fixture
def settings(small_bart):
    def settings(**changes):
        recipe = {
            "checkpoint": str(small_bart),
            "epochs": 4,
            "dropout": 0.1,
            "paths_per_tree": 3,
            "learning_rate": 3e-3,
        }
        return load_params(None, {"train.bart": recipe | changes}).train

    return settings


def weights(folder):
    return (folder / "network/model.safetensors").read_bytes()


@pytest.fixture
def stop_and_fit(monkeypatch, tmp_path):
    """Stop one run in its third epoch and start another. Returns the epochs that the second one trains."""

    def stop_and_fit(first, second):
        epochs, train_epoch = [], loop.train_epoch

        def counted(network, run, trees, epoch, total):
            epochs.append(epoch)
            if len(epochs) == 3:
                raise KeyboardInterrupt
            return train_epoch(network, run, trees, epoch, total)

        with monkeypatch.context() as patch:
            patch.setattr(loop, "train_epoch", counted)
            patch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
            with pytest.raises(KeyboardInterrupt):
                fit(*first, tmp_path / "model")
            assert not list(tmp_path.glob("model/*"))
            fit(*second, tmp_path / "model")
        return epochs[3:]

    return stop_and_fit


def test_a_resumed_run_equals_an_unbroken_one_with_its_seed(tmp_path, settings, stop_and_fit):
    job = [TEA], [], settings()
    assert stop_and_fit(job, job) == [2, 3]
    fit(*job, tmp_path / "unbroken")
    fit([TEA], [], settings().model_copy(update={"seed": 1}), tmp_path / "other")
    assert weights(tmp_path / "model") == weights(tmp_path / "unbroken") != weights(tmp_path / "other")


@pytest.mark.parametrize(("task", "changes"), [(SOUP, {}), (TEA, {"dropout": 0.2})])
def test_a_checkpoint_of_other_data_or_settings_is_not_resumed(settings, stop_and_fit, task, changes):
    assert stop_and_fit(([TEA], [], settings()), ([task], [], settings(**changes))) == [0, 1, 2, 3]


def test_the_network_learns_and_keeps_a_task_that_is_only_narrated(tmp_path, settings):
    fit([TEA], [SOUP], settings(mix=False, epochs=15, pretrain_epochs=2, dropout=0.0), tmp_path / "model")
    model = read_model(tmp_path / "model")
    assert predict(model.scorer(TEA), [()], 4)[0].completion == (2, 0, 3)
    assert predict(model.scorer(SOUP), [()], 4)[0].completion == (1, 2, 0)


def test_a_task_without_paths_follows_its_list_and_only_without_one_the_network(tmp_path, settings):
    fit([TEA], [], settings(), tmp_path / "model")
    model, prefixes = read_model(tmp_path / "model"), [(), (1,), (1, 0)]
    listed, unlisted = PathSet("New", SOUP.steps, linear=((1, 0, 2),)), PathSet("New", SOUP.steps)
    assert 0 < model.manifest.bart_weight < 1
    np.testing.assert_allclose(model.scorer(listed)(prefixes), model.markov.scorer(listed)(prefixes))
    np.testing.assert_allclose(model.scorer(unlisted)(prefixes), model.bart.scorer(unlisted)(prefixes))
    assert predict(model.scorer(listed), [()], 4)[0].completion == (1, 0, 2)


@pytest.mark.parametrize("name", ["bart", "bart-paper", "markov"])
def test_fit_predict_and_graph_on_awkward_input(tmp_path, small_bart, name):
    tasks = [
        {"task": "C++", "steps": ["a <-> b", "unused", "煮水"], "paths": [[2, 0], [], [0]]},
        {"task": "C#", "steps": ["only"], "paths": [[0]]},
        {"task": "Nobody", "steps": ["x", "y"], "paths": []},
    ]
    start = shutil.copytree(small_bart, tmp_path / "start")
    changes = [] if name == "markov" else ["-S", f"train.{name}={{checkpoint: '{start}', epochs: 2}}"]
    done = scriptgraph(
        "fit", write_lines(tmp_path / "paths", tasks), "--out", tmp_path / "made", "--model", name, *changes
    )
    assert "empty path" in done.stderr
    shutil.rmtree(start)
    model = (tmp_path / "made").rename(tmp_path / "moved")
    assert "Paths: 3" in (model / "README.md").read_text()

    queries = [
        {"task": "C++", "prefix": [2], "mine": 1},
        {"task": "C#", "prefix": [0]},
        {"task": "New", "steps": ["p", "q"], "prefix": []},
    ]
    answers = records(scriptgraph("predict", model, write_lines(tmp_path / "queries", queries)))
    assert [sorted(answer["next"]) for answer in answers] == [[0, 1], [], [0, 1]]
    assert (answers[0]["mine"], answers[1]["finished"], answers[1]["completion"]) == (1, 1, [])

    scriptgraph("graph", model, "--out", tmp_path / "graphs")
    graphs = {
        graph["task"]: graph for graph in (json.loads(file.read_text()) for file in tmp_path.glob("graphs/*.json"))
    }
    assert graphs.keys() == {"C++", "C#", "Nobody"}
    assert [step["text"] for step in graphs["C++"]["steps"]] == tasks[0]["steps"]
    assert "Too few videos" in graphs["C#"]["caveat"]
    assert graphs["Nobody"]["edges"] == []


@pytest.mark.slow
def test_commands_refuse_bad_arguments_and_spare_the_users_files(tmp_path):
    paths = write_lines(tmp_path / "paths", [{"task": "Tea", "steps": ["a"], "paths": [[0]]}])
    mine = write(tmp_path / "mine/model.json", "{}")
    scriptgraph("fit", paths, "--out", tmp_path / "model", "--model", "markov")
    refusals = {
        "train.model": ("fit", paths, "--out", tmp_path / "other", "--model", "gpt"),
        "model.json would be written over": ("fit", paths, "--out", mine.parent),
        "where a folder is needed": ("graph", tmp_path / "model", "--out", mine),
        "line 1: the model has not seen": (
            "predict",
            tmp_path / "model",
            write(tmp_path / "q", '{"task": "?", "prefix": []}'),
        ),
    }
    for message, arguments in refusals.items():
        assert message in scriptgraph(*arguments, code=1).stderr
    assert mine.read_text() == "{}"


@pytest.mark.slow
def test_a_graph_does_not_lean_on_the_list(tmp_path):
    task = {"task": "Tea", "steps": ["boil", "add tea", "add milk"], "paths": [[0, 1, 2], [0, 2, 1]] * 2}
    weights = []
    for name, linear in (("one", [0, 1, 2]), ("other", [0, 2, 1])):
        paths = write_lines(tmp_path / f"{name}.jsonl", [task | {"linear": [linear]}])
        scriptgraph("fit", paths, "--out", tmp_path / name, "--model", "markov")
        scriptgraph("graph", tmp_path / name, "--out", tmp_path / f"{name} graphs")
        edges = json.loads((tmp_path / f"{name} graphs/tea.json").read_text())["edges"]
        weights.append({(edge["source"], edge["target"]): edge["weight"] for edge in edges})
    assert weights[0] == weights[1]
    assert weights[0][0, 1] == pytest.approx(0.5, abs=0.05)
