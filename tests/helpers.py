import io
import json
import os
import re
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import pytest

from scriptgraph import cli
from scriptgraph.compute import use_device
from scriptgraph.progress import log
from scriptgraph.workspace.creation import tool_environment
from scriptgraph.workspace.entry import STAGES

ROOT = Path(__file__).resolve().parents[1]
COFFEE = "Brew Pour Over Coffee"


def environment(**changes):
    """That of a user who has told git nothing about themselves."""
    plain = {name: value for name, value in tool_environment().items() if not name.startswith(("GIT_", "PREFECT_"))}
    return plain | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | changes


def run(*command, cwd=None, code=0, env=None, **options):
    words = list(map(str, command))
    done = subprocess.run(
        words, cwd=cwd, env=environment(**env or {}), capture_output=True, text=True, timeout=600, **options
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def scriptgraph(*arguments, cwd=None, code=0, input="", **options):
    """In this process, which is much quicker, unless the `options` call for another."""
    if options:
        return run("scriptgraph", *arguments, cwd=cwd, code=code, input=input, **options)
    streams = {name: io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace") for name in ("stdout", "stderr")}
    stdin = io.TextIOWrapper(io.BytesIO(input.encode()), "utf-8")
    with (
        chdir(cwd or "."),
        patch.multiple(sys, argv=["scriptgraph", *map(str, arguments)], stdin=stdin, **streams),
        patch.multiple(log, handlers=[], propagate=True),
        patch.dict(os.environ, environment(), clear=True),
        pytest.raises(SystemExit) as ending,
    ):
        cli.main()
    use_device("auto")
    for stream in streams.values():
        stream.seek(0)
    done = subprocess.CompletedProcess(arguments, ending.value.code, *(stream.read() for stream in streams.values()))
    assert done.returncode == code, done.stdout + done.stderr
    return done


def repro(folder, last="report"):
    """Every stage up to the last, in this process and without DVC. Gives their log."""
    return "".join(scriptgraph("stage", name, cwd=folder).stderr for name in STAGES[: STAGES.index(last) + 1])


def dvc(folder, *arguments, **options):
    return run("dvc", *arguments, cwd=folder, **options)


def commit(folder):
    run("git", "add", "-A", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "Run", cwd=folder)


def stages_run(done):
    """Beside `version`, which always runs."""
    return re.findall(r"Running stage '(?!version)(\w+)'", done.stdout)


def graphs(folder):
    return {file.stem: json.loads(file.read_text()) for file in (folder / "reports/graphs").glob("*.json")}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def write_lines(path, records):
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def sample_speech(number):
    return json.loads((ROOT / "data/sample/captions/raw_caption.json").read_text())[f"synthetic-coffee-{number:02}"][
        "text"
    ]


def vtt(lines):
    cues = (
        f"{at // 12:02}:{at % 12 * 5:02}.000 --> {at // 12:02}:{at % 12 * 5 + 4:02}.000\n{line}\n"
        for at, line in enumerate(lines)
    )
    return "\n".join(["WEBVTT\n", *cues])


def drop_video(folder, video_id, number=0):
    """Put a new coffee video in the inbox."""
    lines = [f"this is take {video_id}", *sample_speech(number)]
    return write(folder / f"data/inbox/How to {COFFEE} [{video_id}].en.vtt", vtt(lines))


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result
