"""Killed runs, full disks and damaged files."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from filelock import FileLock
from helpers import drop_video, dvc, environment, graphs, repro, run, scriptgraph, wait_for, write

from scriptgraph.workspace.entry import STAGES

# Dies when a stage has written its second file, just before it would move that into place.
KILLED_STAGE = """
import os, pathlib, signal
from scriptgraph.cli import main
replace, moved = pathlib.Path.replace, []
def dying(*paths):
    moved.append(paths)
    return replace(*paths) if len(moved) < 2 else os.kill(os.getpid(), signal.SIGKILL)
pathlib.Path.replace = dying
main()"""


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_after_each_stage_is_killed_or_fills_the_disk_the_next_run_is_whole(workspace, built, tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))

    unbroken = shutil.copytree(built, tmp_path / "unbroken")
    for folder in (workspace, unbroken):
        drop_video(folder, "new")
        write(folder / "data/sample/labelled/more.csv", "task,video,start,end,label\nRing a Bell,v,0,1,ring it")
    before = contents(workspace / "data/sample")
    for stage in STAGES:
        if stage in ("ingest", "report"):
            assert "Make room" in scriptgraph("stage", stage, cwd=workspace, code=1, preexec_fn=no_room).stderr
        if stage != "decode":  # which writes one file
            run(sys.executable, "-c", KILLED_STAGE, "stage", stage, cwd=workspace, code=-signal.SIGKILL)
        scriptgraph("stage", stage, cwd=workspace)
    repro(unbroken)
    assert graphs(workspace) == graphs(unbroken) != graphs(built)
    assert contents(workspace / "data/sample") == before
    assert not list(workspace.rglob("*.partial"))
    assert not (workspace / "reports/kept").exists()


def test_a_killed_run_leaves_no_stage_and_check_mends_what_dvc_was_writing(workspace, built):
    def stages():
        return [child for child in psutil.Process(killed.pid).children(recursive=True) if child.name() == "scriptgraph"]

    with (
        FileLock(workspace / ".scriptgraph/stage.lock"),
        subprocess.Popen(["dvc", "repro"], cwd=workspace, env=environment(), stderr=subprocess.PIPE) as killed,
    ):
        assert b"Waiting for another stage" in killed.stderr.readline()
        running = wait_for(stages)
        killed.kill()
        killed.wait()
        assert not psutil.wait_procs(running, 20)[1]
    for name in ("dvc.lock", ".dvc/tmp/rwlock"):
        write(workspace / name, "")
    assert scriptgraph("check", cwd=workspace).stderr.count("damaged") == 2
    dvc(workspace, "repro", "ingest")
    assert "damaged" not in scriptgraph("check", cwd=workspace).stderr
    assert graphs(workspace) == graphs(built)


@pytest.mark.parametrize("cut", [9, 200, 1001])
def test_a_lock_that_is_cut_short_is_removed(workspace, cut):
    os.truncate(workspace / "dvc.lock", cut)
    scriptgraph("check", cwd=workspace)
    assert not (workspace / "dvc.lock").exists()


def test_a_damaged_cache_or_table_and_a_half_written_file_block_nothing(workspace, built):
    for file in [*(workspace / ".scriptgraph/cache").iterdir(), workspace / "data/articles.parquet"]:
        os.truncate(file, file.stat().st_size // 2)
    drop_video(workspace, "whole")
    write(workspace / "data/inbox/Coffee [half].en.vtt", "WEBVTT\n\n00:00:01.000 --> 00:0")
    before = contents(workspace / "data/inbox")
    repro(workspace)
    (fault,) = json.loads((workspace / "reports/inbox.json").read_text())["unreadable"]
    assert "[half].en.vtt, line 3" in fault
    assert graphs(workspace)["brew-pour-over-coffee"]["videos"] == graphs(built)["brew-pour-over-coffee"]["videos"] + 1
    assert contents(workspace / "data/inbox") == before
