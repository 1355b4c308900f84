"""`scriptgraph upgrade`."""

import json
import shutil

import pytest
from helpers import ROOT, dvc, run, scriptgraph, stages_run, write

from scriptgraph.params import defaults, read_yaml
from scriptgraph.workspace.entry import STAGES


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def released(version, folder):
    shutil.unpack_archive(ROOT / f"tests/stored/{version}/workspace.zip", folder)
    return folder


@pytest.mark.slow
def test_retired_stages_go_and_what_the_user_added_stays(tmp_path):
    folder = released(3, tmp_path)
    run("git", "init", "-q", cwd=folder)
    own = "  count:  # my own stage\n    cmd: ls reports/graphs > count.txt\n"
    own += "    deps: [reports/graphs]\n    params: [mine]\n"
    edit(folder / "dvc.yaml", "  pretrain:\n", f"{own}\n  pretrain:\n")
    edit(
        folder / "dvc.yaml", "stage report\n    deps:\n", "stage report && echo done\n    deps:\n      - prefect.toml\n"
    )
    edit(folder / "params.yaml", "k2: 0.75", "k2: 0.74  # my value\n  # and")
    edit(folder / "params.yaml", "\nspeech:\n", "\nspeech:\n  device: cpu\n")
    write(folder / "params.yaml", (folder / "params.yaml").read_text() + "mine: {size: 3}\n")
    assert "scriptgraph upgrade" in dvc(folder, "repro", code=255).stderr

    said = scriptgraph("upgrade", cwd=folder).stdout
    assert {"dvc.yaml: added the stage ground", "dvc.yaml: removed the stage paths"} <= set(said.splitlines())
    texts = [(folder / name).read_text() for name in ("dvc.yaml", "params.yaml")]
    for kept in ("# my own stage", "# my value", "mine:", "&& echo done"):
        assert kept in "".join(texts)
    params = read_yaml(folder / "params.yaml")
    stages = read_yaml(folder / "dvc.yaml")["stages"]
    assert (params["retrieve"], params["speech"], params["device"]) == ({"k2": 0.74}, defaults()["speech"], "cpu")
    assert list(stages) == [*STAGES, "count"]
    assert stages["report"]["deps"][-1] == "prefect.toml"
    assert scriptgraph("upgrade", cwd=folder).stdout == "This workspace is current.\n"
    assert [(folder / name).read_text() for name in ("dvc.yaml", "params.yaml")] == texts

    assert set(stages_run(dvc(folder, "repro"))) == {*STAGES[1:], "count"}
    assert json.loads(dvc(folder, "status", "--json").stdout).keys() == {"version"}


@pytest.mark.parametrize(("given", "kept"), [(0.72, False), (0.8, True)])
def test_an_old_default_is_renewed_and_a_chosen_value_kept(tmp_path, given, kept):
    edit(released(2, tmp_path) / "params.yaml", "heard: 0.72", f"heard: {given}")
    assert ("narration.heard" in scriptgraph("upgrade", cwd=tmp_path).stdout) != kept
    narration = read_yaml(tmp_path / "params.yaml")["narration"]
    assert narration == defaults()["narration"] | ({"heard": given} if kept else {})


def test_a_stage_of_the_users_under_a_new_name_is_refused_and_nothing_changes(tmp_path):
    edit(released(3, tmp_path) / "dvc.yaml", "stages:\n", "stages:\n  train:\n    cmd: make mine\n")
    before = [(tmp_path / name).read_text() for name in ("dvc.yaml", "params.yaml")]
    assert "your stage 'train'" in scriptgraph("upgrade", cwd=tmp_path, code=1).stderr
    assert [(tmp_path / name).read_text() for name in ("dvc.yaml", "params.yaml")] == before
