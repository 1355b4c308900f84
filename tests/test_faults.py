import json
import os
import resource
import signal
import sys

from helpers import drop_video, dvc, graphs, run, scriptgraph, write

from scriptgraph.params import read_yaml
from scriptgraph.storage.disk import remove

# Dies when a stage has written its first file, just before it would move that into place.
KILLED_STAGE = """
import os, pathlib, signal
from scriptgraph.cli import main
pathlib.Path.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main()"""


def outputs(folder):
    for name, stage in read_yaml(folder / "dvc.yaml")["stages"].items():
        entries = [*stage["outs"], *stage.get("metrics", ())]
        if name not in ("link_code", "fingerprint"):
            yield name, [folder / (out if isinstance(out, str) else next(iter(out))) for out in entries]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_stage_that_is_killed_or_fills_the_disk_leaves_nothing_that_passes_for_whole(workspace, built):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))

    before = contents(workspace / "data/sample")
    for stage, files in outputs(workspace):
        for file in files:
            file.rename(file.with_name(f"{file.name}.whole"))
        assert "Make room" in scriptgraph("stage", stage, cwd=workspace, code=1, preexec_fn=no_room).stderr
        run(sys.executable, "-c", KILLED_STAGE, "stage", stage, cwd=workspace, code=-signal.SIGKILL)
        assert not any(file.exists() for file in files), stage
        for file in files:
            file.with_name(f"{file.name}.whole").rename(file)
    assert "embedded 0 new texts" in dvc(workspace, "repro", "--force").stderr
    assert graphs(workspace) == graphs(built)
    assert contents(workspace / "data/sample") == before
    assert not list(workspace.rglob("*.partial"))


def test_a_damaged_cache_and_a_half_written_file_block_nothing_even_offline(workspace, built):
    for shard in (workspace / ".scriptgraph/cache").iterdir():
        os.truncate(shard, shard.stat().st_size // 2)
    remove(workspace / "data/retrieved.parquet")
    drop_video(workspace, "whole")
    write(workspace / "data/inbox/Coffee [half].en.vtt", "WEBVTT\n\n00:00:01.000 --> 00:0")
    before = contents(workspace / "data/inbox")
    dvc(workspace, "repro", env={"HF_HUB_OFFLINE": "1"})
    (fault,) = json.loads((workspace / "reports/inbox.json").read_text())["unreadable"]
    assert "[half].en.vtt, line 3" in fault
    assert graphs(workspace)["brew-pour-over-coffee"]["videos"] == graphs(built)["brew-pour-over-coffee"]["videos"] + 1
    assert contents(workspace / "data/inbox") == before
