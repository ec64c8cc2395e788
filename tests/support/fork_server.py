"""Imports covey and loads its model once, then forks for each connection from `forks`.

A connection brings three streams and an order. It is sent the pid, and later the exit status.
"""

import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import socket
import subprocess
import sys
import traceback

from covey.cli import main
from covey.text.embedder import load_embedder
from covey.text.models import DEFAULT_MODEL
from tests.support import forks

_PRELOADED = ("cli.commands", "daemon", "hosts", "operations", "server")


def serve(listener):
    del sys.path[0]  # The folder that it started in.
    address = listener.getsockname()
    forks.address, subprocess.Popen = lambda: address, forks.Popen
    for name in _PRELOADED:
        package = importlib.import_module(f"covey.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
    supervisors = []
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        _held = load_embedder(DEFAULT_MODEL)  # A test may have fetched it since the last fork.
        gc.freeze()
        link, _ = listener.accept()
        with link:
            if not (pid := os.fork()):
                listener.close()
                _and_exit(_supervise, link)
        supervisors = [each for each in [*supervisors, pid] if not os.waitpid(each, os.WNOHANG)[0]]


def _supervise(link):
    _, streams, _, _ = socket.recv_fds(link, 1, 3)
    with link.makefile("rb") as order:
        order = json.load(order)
    if not (pid := os.fork()):
        link.close()
        _and_exit(_become, streams, *order)
    for stream in streams:
        os.close(stream)
    link.sendall(pid.to_bytes(4))
    link.sendall(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]).to_bytes(4, signed=True))


def _become(streams, command, folder, env, new_session):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin, sys.stdout, sys.stderr = (
        open(number, mode, encoding="utf-8", closefd=False)  # noqa: SIM115
        for number, mode in enumerate("rww")
    )
    sys.stderr.reconfigure(line_buffering=True)
    if new_session:
        os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    if command[0] == sys.executable:
        sys.argv = command[command.index("-m") + 1 :]
        runpy.run_module(sys.argv[0], run_name="__main__")
    else:
        sys.argv = command
        main()


def _and_exit(work, *arguments):
    """End as Python would, less the time to take its modules apart."""
    status = 1
    try:
        work(*arguments)
        status = 0
    except SystemExit as ending:
        status = ending.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
