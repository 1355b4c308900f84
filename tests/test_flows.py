"""Both deployments, through the real command line and a real server."""

import json
import re
import signal
import socket
import subprocess

import httpx
import psutil
import pytest
from dotenv import dotenv_values
from filelock import FileLock
from helpers import drop_video, dvc, environment, graphs, run, wait_for, write

from scriptgraph.params import edit_params, load_params


class Service:
    def __init__(self, folder, home):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        write(folder / "prefect.toml", (folder / "prefect.toml").read_text().replace("4200", str(port)))
        edit_params(folder / "params.yaml", {"reground.cron": "0 0 29 2 *"})
        self.folder, self.env = folder, {"PREFECT_HOME": str(home)}
        self.api = httpx.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False, timeout=60)
        self.process = subprocess.Popen(["scriptgraph", "serve"], cwd=folder, env=environment(**self.env))

    def ready(self):
        assert self.process.poll() is None
        password = dotenv_values(self.folder / ".env").get("PREFECT_API_AUTH_STRING", ":")
        self.api.auth = tuple(password.split(":"))
        try:
            token = self.api.get("/csrf-token", params={"client": "test"}).json().get("token", "")
            self.api.headers.update({"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": "test"})
            deployments = self.api.post("/deployments/filter")
            return deployments.is_success and len(deployments.json()) == 2
        except httpx.TransportError:
            return False

    def prefect(self, *arguments):
        return run("prefect", *arguments, cwd=self.folder, env=self.env).stdout

    def start(self, deployment, *arguments):
        return re.search(r"UUID: (\S+)", self.prefect("deployment", "run", deployment, *arguments))[1]

    def state(self, flow):
        return self.api.get(f"/flow_runs/{flow}").json()["state_type"]

    def finish(self, flow, state="COMPLETED"):
        wait_for(lambda: self.state(flow) in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED"))
        assert self.state(flow) == state
        return flow

    def artifact(self, flow, key):
        found = self.api.post("/artifacts/filter", json={"artifacts": {"flow_run_id": {"any_": [flow]}}}).json()
        return next((artifact["data"] for artifact in found if artifact["key"] == key), None)

    def logs(self, flow):
        found = self.api.post("/logs/filter", json={"logs": {"flow_run_id": {"any_": [flow]}}}).json()
        return "\n".join(f"{'task' if line['task_run_id'] else 'flow'}: {line['message']}" for line in found)

    def whole_log(self, flow):
        """Lines reach the server in batches, the last of them after the run's final state."""
        wait_for(lambda: "flow: Finished in state" in self.logs(flow))
        return self.logs(flow)

    def stages(self):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return [child for child in children if child.name() == "scriptgraph"]


@pytest.fixture
def service(workspace, tmp_path):
    service = Service(workspace, tmp_path / "prefect")
    try:
        wait_for(service.ready)
        yield service
    finally:
        service.process.terminate()
        service.process.wait(60)


def test_a_day_of_service(service, workspace):
    before = graphs(workspace)["brew-pour-over-coffee"]["videos"]
    overrides = json.dumps({"decode.edge_threshold": 0.45})
    induce = service.start("induce/howto100m", "--param", f"overrides={overrides}", "--param", "target=report")
    queued = service.start("reground/new-videos")
    assert "Nothing new" in service.artifact(service.finish(queued), "new-videos")
    first, second = (service.api.get(f"/flow_runs/{service.finish(flow)}").json() for flow in (induce, queued))
    assert first["end_time"] <= second["start_time"]
    assert "- edge:" in service.artifact(induce, "graph-changes")
    assert "graphs.edges" in service.artifact(induce, "metrics")
    assert "Running stage 'report'" in service.whole_log(induce)

    # Strangers start nothing, and no run can send the transcripts elsewhere.
    start = f"/deployments/{first['deployment_id']}/create_flow_run"
    foreign = {"Origin": "http://elsewhere.invalid", "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in service.api.options(start, headers=foreign).headers
    assert service.api.post(start, json={}, auth=None).status_code == 401
    assert service.api.post(start, json={}, headers={"Prefect-Csrf-Token": ""}).status_code == 403
    elsewhere = json.dumps({"llm": {"base_url": "http://127.0.0.1:9/v1", "model": "other"}})
    refused = service.finish(service.start("induce/howto100m", "--param", f"overrides={elsewhere}"), "FAILED")
    assert "where data is sent" in service.whole_log(refused)
    assert load_params(workspace / "params.yaml").llm.model is None
    assert ".env" not in run("git", "status", "--porcelain", cwd=workspace).stdout

    # One video is grounded, but is too few to train for.
    edit_params(workspace / "params.yaml", {"reground.retrain_share": 0.02})
    drop_video(workspace, "new-0")
    assert "/new-0" in service.artifact(service.finish(service.start("reground/new-videos")), "new-videos")
    assert "train" in json.loads(dvc(workspace, "status", "--json").stdout)
    assert graphs(workspace)["brew-pour-over-coffee"]["videos"] == before

    # Holding the stages' lock keeps a stage alive until it is cancelled.
    for number in (1, 2):
        drop_video(workspace, f"new-{number}", number)
    with FileLock(workspace / ".scriptgraph/stage.lock"):
        cancelled = service.start("induce/howto100m")
        stages = wait_for(service.stages)
        service.prefect("flow-run", "cancel", cancelled)
        service.finish(cancelled, "CANCELLED")
        assert not psutil.wait_procs(stages, 20)[1]

        by_hand = subprocess.Popen(["dvc", "repro", "collect"], cwd=workspace, env=environment())
        waiting = service.start("reground/new-videos")
        wait_for(lambda: "Waiting for the DVC run" in service.logs(waiting))
    assert by_hand.wait(120) == 0
    assert "Brew Pour Over Coffee" in service.artifact(service.finish(waiting), "new-videos")
    assert graphs(workspace)["brew-pour-over-coffee"]["videos"] == before + 3
    assert json.loads(dvc(workspace, "status", "--json").stdout).keys() == {"version"}

    # A fault that may pass is tried again, and any other is not.
    flaky = "stages:\n  flaky:\n    cmd: test -e tried || { touch tried; exit 75; }\n"
    write(workspace / "dvc.yaml", (workspace / "dvc.yaml").read_text().replace("stages:\n", flaky, 1))
    retried = service.finish(service.start("induce/howto100m", "--param", "target=flaky"))
    assert service.whole_log(retried).count("task: Running stage 'flaky'") == 2
    write(workspace / "data/sample/labelled/bad.csv", "no header")
    log = service.whole_log(service.finish(service.start("induce/howto100m"), "FAILED"))
    assert log.count("task: Running stage 'ingest'") == 1
    assert "bad.csv, line 1" in log
    assert "Traceback" not in log
    assert load_params(workspace / "params.yaml").decode.edge_threshold == 0.45

    started = psutil.Process(service.process.pid).children(recursive=True)
    service.process.send_signal(signal.SIGINT)
    assert service.process.wait(60) == 0
    assert not psutil.wait_procs(started, 5)[1]
