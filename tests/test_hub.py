"""Fetching models, against a mock of the hub on 127.0.0.1."""

import hashlib
import json
import os
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import run

from scriptgraph.storage.hub import converted

FILES = {"config.json": b"{}", "model.safetensors": b"weights", "tokenizer.json": b'{"words": []}'}
COMMIT = "a" * 40
FETCH = """
import sys
from scriptgraph.errors import ScriptgraphError
from scriptgraph.storage.hub import fetch
import time; time.sleep = lambda seconds: None
try:
    print(*sorted(file.name for file in fetch(sys.argv[1]).folder.iterdir()))
except ScriptgraphError as error:
    print(type(error).__name__, error)"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        name, headers, status = self.path.rpartition("/")[2], {}, 200
        if "/tree/" in self.path:
            body = json.dumps(
                [
                    {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                    for path, data in FILES.items()
                ]
            ).encode()
        elif self.path.startswith("/api/"):
            body = json.dumps({"id": "mock/model", "sha": COMMIT}).encode()
        elif "gated" in self.path:
            body, headers, status = b"", {"X-Error-Code": "GatedRepo"}, 403
        else:
            body = FILES.get(name, b"")
            headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha1(body).hexdigest()}"'}
        self.send_response(status)
        for key, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET" and name == "tokenizer.json" and self.server.breaks:
            self.server.breaks -= 1
        elif self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path),
        }
        settings |= {"NO_PROXY": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1", "XDG_CACHE_HOME": str(tmp_path)}

        def fetch(name, breaks=0):
            server.breaks = breaks
            return run(sys.executable, "-c", FETCH, name, env=settings).stdout.strip()

        yield fetch
        server.shutdown()


def test_a_download_that_broke_off_is_a_passing_fault_and_is_finished_later(hub):
    assert hub("mock/model", breaks=1000).startswith("PassingFault The model mock/model is not whole")
    assert hub("mock/model", breaks=8) == " ".join(FILES)


def test_a_model_that_was_whole_is_mended_when_it_loses_a_file_and_follows_its_branch(hub, tmp_path):
    assert hub("mock/model") == " ".join(FILES)
    snapshot = tmp_path / "models--mock--model/snapshots" / COMMIT
    (snapshot / "tokenizer.json").unlink()
    assert hub("mock/model") == " ".join(FILES)
    later = shutil.copytree(snapshot, snapshot.with_name("b" * 40))
    (later / "vocab.txt").touch()
    (tmp_path / "models--mock--model/refs/main").write_text(later.name)
    assert hub("mock/model").endswith("vocab.txt")


def test_fetching_needs_no_cache_but_the_hubs(hub, tmp_path):
    (tmp_path / "scriptgraph").touch()  # where the folder would be
    assert hub("mock/model") == " ".join(FILES)


def test_a_new_conversion_removes_those_that_have_long_gone_unused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    unused, used = (converted("a model", key, Path.mkdir) for key in ("onnx-unused", "onnx-used"))
    for folder in (unused, used):
        os.utime(folder, (0, 0))
    converted("a model", used.name, Path.mkdir)
    converted("another", "onnx-new", Path.mkdir)
    assert (unused.exists(), used.exists()) == (False, True)


def test_a_gated_model_is_called_gated(hub):
    assert "is gated" in hub("mock/gated")
