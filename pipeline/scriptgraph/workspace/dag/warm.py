"""DVC starts a process for each stage, and importing takes longer than most stages do. So on Linux, a run's first
stage starts a server that forks for each stage, and imports for the later ones while it waits. It loads no model, and
ends with the run.

This module is imported before every stage, so it imports little.
"""

import gc
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import NoReturn
from zlib import crc32

import psutil

from scriptgraph.process import tune_process
from scriptgraph.workspace.parents import end_with, is_alive, running_parents

_STARTED = b"s"
_KILLED = 137


def _is_ours(connection: socket.socket) -> bool:
    _, user, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.getuid())


def _connect(owner: psutil.Process) -> socket.socket:
    place = crc32(os.fsencode(f"{os.path.realpath('.')} {sys.executable} {__file__}"))
    address = f"\0scriptgraph-{owner.pid}-{owner.create_time():.0f}-{place}"  # abstract, so no file is left behind
    with socket.socket(socket.AF_UNIX) as listening, suppress(OSError):  # it is taken if the server is there
        listening.bind(address)
        listening.listen()
        command = [sys.executable, "-P", "-m", __name__, str(listening.fileno()), str(owner.pid)]
        quiet = subprocess.DEVNULL
        subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, pass_fds=[listening.fileno()], start_new_session=True
        )
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    return connection


def run_warm(arguments: list[str]) -> int | None:
    """The command's exit code, or none if no server has taken it on."""
    if sys.platform != "linux" or not (parents := running_parents()):
        return None
    end_with(parents)
    try:
        connection = _connect(parents[-1])
        if not _is_ours(connection):
            return None
        socket.send_fds(connection, [b"?"], [0, 1, 2])
        connection.sendall(json.dumps([arguments, dict(os.environ)]).encode() + b"\n")
        if connection.recv(1) != _STARTED:
            return None
    except OSError:
        return None
    with suppress(ConnectionError):
        if code := connection.recv(1):
            return code[0]
    print("error: the stage was killed, perhaps for want of memory.", file=sys.stderr)
    return _KILLED


def _run_command(connection: socket.socket) -> NoReturn:
    """In a fork of the server, with the caller's streams and environment. It ends if the caller does."""

    def watch() -> None:
        with suppress(OSError):
            connection.recv(1)
        os.kill(os.getpid(), signal.SIGTERM)

    code: object = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number, given in enumerate(socket.recv_fds(connection, 1, 3)[1]):
            os.dup2(given, number)
            os.close(given)
        sys.argv[1:], environment = json.loads(connection.makefile().readline())
        os.environ.clear()
        os.environ.update(environment)
        connection.sendall(_STARTED)
        threading.Thread(target=watch, daemon=True).start()
        import_module("scriptgraph.cli").main()
    except SystemExit as ending:
        code = ending.code or 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            connection.sendall(bytes([code if isinstance(code, int) else 1]))
        os._exit(0)


def _warm_up() -> Iterator[object]:
    """What several stages would each do, a piece at a time and the most urgent first."""
    yield import_module("scriptgraph.cli"), import_module("scriptgraph.workspace.dag.running")
    from scriptgraph.params import load_params, read_yaml
    from scriptgraph.text.words import is_english
    from scriptgraph.workspace import layout
    from scriptgraph.workspace.dag.declarations import BY_NAME

    yield read_yaml(layout.DAG), load_params(layout.PARAMS)
    yield import_module("pandas")  # pyarrow imports it to write any table
    for name in BY_NAME:
        yield import_module(f"scriptgraph.workspace.stages.{name}")
    yield is_english("warm")  # loads the dictionary
    yield import_module("scipy.optimize")


def _serve(listening: socket.socket, owner: psutil.Process) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    tune_process()
    warming = _warm_up()
    while is_alive(owner):
        wait = 0.2
        # Once all is done there is no next piece. If one fails, each stage does the rest and reports the fault.
        with suppress(Exception):
            next(warming)
            wait = 0
        listening.settimeout(wait)
        gc.freeze()  # a fork that looked over these objects would copy their pages
        with suppress(TimeoutError, BlockingIOError), listening.accept()[0] as connection:
            if _is_ours(connection) and not os.fork():
                listening.close()
                _run_command(connection)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), psutil.Process(int(sys.argv[2])))
