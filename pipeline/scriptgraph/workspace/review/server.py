"""The review page's server. It listens on 127.0.0.1, and every address starts with a secret token."""

import asyncio
import os
import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from scriptgraph.corrections.changes import Change
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.files import parse_json
from scriptgraph.params import validated
from scriptgraph.storage.disk import to_json
from scriptgraph.workspace import layout
from scriptgraph.workspace.entry import open_workspace
from scriptgraph.workspace.review.homes import InducedFolder, Workspace
from scriptgraph.workspace.review.session import Review

_MOST_BYTES = 65_536  # of a change
# With no referrer, a link to a video does not give the token away.
_HEADERS = {"Referrer-Policy": "same-origin", "X-Frame-Options": "DENY", "Cache-Control": "no-store"}


def make_app(review: Review, token: str) -> Starlette:
    turn = asyncio.Lock()

    async def guard(request: Request, onward: Callable[[Request], Awaitable[Response]]) -> Response:
        given = request.url.path.split("/")[1]
        own = f"http://{request.headers['host']}"
        if not secrets.compare_digest(given.encode(), token.encode()) or request.headers.get("origin", own) != own:
            return PlainTextResponse("Open the address that `scriptgraph review` printed.", 403)
        length = request.headers.get("content-length", "")
        if request.method == "POST" and not (length.isdecimal() and int(length) <= _MOST_BYTES):
            return PlainTextResponse(f"A change has to state its length, of {_MOST_BYTES:,} bytes at most.", 413)
        try:
            response = await onward(request)
        except (ScriptgraphError, OSError) as error:
            response = PlainTextResponse(str(error).encode(errors="replace"), 400)
        response.headers.update(_HEADERS)
        return response

    def route(name: str, work: Callable[..., object], *fields: str, method: str = "GET") -> Route:
        """`work` is given these fields of the query, of which `body` stands for the request's body."""

        async def endpoint(request: Request) -> Response:
            given = dict(request.query_params, body=(await request.body()).decode(errors="replace"))
            async with turn:
                answer = await run_in_threadpool(work, *(given.get(field, "") for field in fields))
            return answer if isinstance(answer, Response) else Response(to_json(answer), media_type="application/json")

        return Route(f"/{token}/review/{name}", endpoint, methods=[method])

    def change(body: str) -> object:
        return review.change(validated(Change, parse_json(body, "The change"), "The change"))

    def recording(link: str) -> Response:
        path = review.recording(link)
        return FileResponse(path) if path else PlainTextResponse("There is no such recording.", 404)

    routes = [
        route("", lambda: HTMLResponse(review.page())),
        route("task", review.view, "task"),
        route("stamp", review.stamp),
        route("transcripts", review.transcripts, "task"),
        route("recording", recording, "link"),
        route("change", change, "body", method="POST"),
        route("undo", review.undo, "task", method="POST"),
    ]
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"], www_redirect=False)
    return Starlette(routes=routes, middleware=[hosts, Middleware(BaseHTTPMiddleware, guard)])


def serve_review(folder: Path, port: int, say: Callable[[str], object]) -> None:
    """Until Ctrl-C, for a workspace or a folder that `induce` has written. `say` is given the page's address."""
    home: Workspace | InducedFolder = InducedFolder(folder)
    if (folder / layout.PARAMS).exists() and not home.ids.exists():
        os.chdir(folder)
        home = Workspace(open_workspace())
    try:
        listening = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise ScriptgraphError(f"Port {port} cannot be used ({error.strerror}). Choose another --port.") from None
    token = secrets.token_urlsafe(24)
    with listening, Review(home) as review, suppress(KeyboardInterrupt):
        say(f"http://127.0.0.1:{listening.getsockname()[1]}/{token}/review/")
        config = uvicorn.Config(make_app(review, token), log_level="warning", proxy_headers=False)
        uvicorn.Server(config).run([listening])
