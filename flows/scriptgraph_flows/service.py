"""`scriptgraph serve`."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_urlsafe
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import available_timezones

import psutil
from dotenv import dotenv_values, set_key
from prefect import get_client, serve
from prefect.exceptions import ObjectNotFound
from prefect.schedules import Cron
from prefect.settings import PREFECT_API_AUTH_STRING, get_current_settings, temporary_settings
from prefect.types.entrypoint import EntrypointType

from scriptgraph.errors import ScriptgraphError
from scriptgraph.progress import log
from scriptgraph.workspace import layout
from scriptgraph.workspace.creation import tool_environment
from scriptgraph.workspace.entry import open_workspace
from scriptgraph_flows.dag import process_group
from scriptgraph_flows.flows import WORKSPACE, induce, reground

_START_SECONDS = 180
_SERVER_HOME = layout.PRIVATE / "prefect"
_PASSWORD_FILE = Path(".env")
_PASSWORD = "PREFECT_API_AUTH_STRING"


def _answers() -> bool:
    with get_client(sync_client=True) as client:
        return client.api_healthcheck() is None


def _closed_to_strangers(port: int) -> dict[str, str]:
    """A new server's settings. Its password goes in .env, where Prefect's own commands find it."""
    _PASSWORD_FILE.touch(0o600)
    password = dotenv_values(_PASSWORD_FILE).get(_PASSWORD) or f"scriptgraph:{token_urlsafe()}"
    set_key(_PASSWORD_FILE, _PASSWORD, password)
    _PASSWORD_FILE.chmod(0o600)
    os.environ[_PASSWORD] = password
    return {
        _PASSWORD: password,
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port},http://localhost:{port}",
    }


@contextmanager
def _local_server(url: str) -> Iterator[None]:
    address = urlsplit(url)
    if address.hostname not in ("127.0.0.1", "localhost") or not address.port:
        raise ScriptgraphError(
            f"No Prefect server answers at {url}. Start it, or name a port of 127.0.0.1 in prefect.toml."
        )
    _SERVER_HOME.mkdir(parents=True, exist_ok=True)
    logs = _SERVER_HOME / "server.log"
    environment = (
        {"PREFECT_HOME": str(_SERVER_HOME.resolve())} | tool_environment() | _closed_to_strangers(address.port)
    )
    command = ["prefect", "server", "start", "--host", "127.0.0.1", "--port", str(address.port), "--analytics-off"]
    log.info("Starting a Prefect server at %s. Its password is in %s.", url.removesuffix("/api"), _PASSWORD_FILE)
    with (
        logs.open("w") as out,
        process_group(command, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=out) as server,
        temporary_settings({PREFECT_API_AUTH_STRING: environment[_PASSWORD]}),
    ):
        deadline = time.monotonic() + _START_SECONDS
        while not _answers():
            if server.poll() is not None or time.monotonic() > deadline:
                raise ScriptgraphError(
                    f"The Prefect server did not start. See {logs}, or choose another port in prefect.toml."
                )
            time.sleep(0.5)
        yield


def _refuse_a_shared_server(url: str, description: str) -> None:
    """Deployments have fixed names, so two workspaces on one server would take each other's runs."""
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        served = client.read_deployment_by_name("induce/howto100m")
        if served.description != description and served.status == "READY" and not served.paused:
            raise ScriptgraphError(
                f"{url} serves another workspace. Stop that one, or choose another port in prefect.toml."
            )


def _end_children() -> None:
    children = psutil.Process().children(recursive=True)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for child in children:
            with suppress(psutil.Error):
                end(child)
        _, children = psutil.wait_procs(children, timeout=10)


def serve_workspace() -> None:
    params = open_workspace()
    url = get_current_settings().api.url
    if not url:
        raise ScriptgraphError('prefect.toml names no server. Under [api], add url = "http://127.0.0.1:4200/api".')
    if params.reground.timezone not in available_timezones():
        raise ScriptgraphError(
            f"{layout.PARAMS}: reground.timezone is not a time zone. Write one such as Europe/Berlin."
        )
    try:
        schedule = Cron(params.reground.cron, timezone=params.reground.timezone)
    except ValueError:
        raise ScriptgraphError(
            f"{layout.PARAMS}: reground.cron is not a cron schedule. For every hour, write '0 * * * *'."
        ) from None
    os.environ[WORKSPACE] = str(Path.cwd())
    description = f"The scriptgraph workspace {Path.cwd()}"
    options: dict[str, Any] = {"entrypoint_type": EntrypointType.MODULE_PATH, "description": description}
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with ExitStack() as cleanup, suppress(KeyboardInterrupt):
        cleanup.callback(_end_children)
        if _answers():
            _refuse_a_shared_server(url, description)
        else:
            cleanup.enter_context(_local_server(url))
        deployments: list[Any] = [
            induce.to_deployment("howto100m", **options),
            reground.to_deployment("new-videos", schedule=schedule, **options),
        ]
        log.info("Serving induce/howto100m, and reground/new-videos at %r. Ctrl-C stops.", params.reground.cron)
        serve(*deployments, limit=1, query_seconds=2, print_starting_message=False)
