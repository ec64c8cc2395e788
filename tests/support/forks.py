"""Commands, daemons and servers, forked from one Python that has already imported covey.

Importing is most of what a short-lived process costs. A fork is still a process of its own, with
its own environment, folder and streams, and it runs the program's entry point. It shares the first
Python's modules, locale, hash seed and command line, so a test of those uses `cold_starts`.

This is the tests' end. `fork_server` is that first Python.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

_DAEMON = [sys.executable, "-P", "-m", "covey.daemon"]
_Popen = subprocess.Popen

address = None
"""Gives the fork server's address. While it is None, every program starts afresh."""


class Fork:
    """`covey …` or the daemon, with as much of `Popen` as their callers use."""

    def __init__(self, command, *, env, cwd=".", start_new_session=False, **options):
        self.returncode = None
        self._link = socket.socket(socket.AF_UNIX)
        self._link.connect(address())
        with open(os.devnull, "r+b") as nothing:
            given = [options.get(name) for name in ("stdin", "stdout", "stderr")]
            streams = [nothing if each in (None, subprocess.DEVNULL) else each for each in given]
            socket.send_fds(self._link, [b"."], [stream.fileno() for stream in streams])
        order = [command, os.path.abspath(cwd), env, start_new_session]
        self._link.sendall(json.dumps(order, default=os.fspath).encode())
        self._link.shutdown(socket.SHUT_WR)
        self.pid = self._number()

    def _number(self):
        number = self._link.recv(4)
        assert number, "the fork server has failed"
        return int.from_bytes(number, signed=True)

    def wait(self):
        if self.returncode is None:
            self.returncode = self._number()
            self._link.close()
        return self.returncode

    def poll(self):
        if self.returncode is None:
            with suppress(BlockingIOError):
                self._link.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
                self.wait()
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class Popen(_Popen):
    """Takes the place of `subprocess.Popen`, so that a daemon that covey launches is a fork too."""

    def __new__(cls, args, *rest, **options):
        if address and isinstance(args, list) and args[: len(_DAEMON)] == _DAEMON:
            return Fork(args, **options)
        return super().__new__(cls)


class ForkServer:
    """It starts when first needed, and ends when its input closes."""

    def __init__(self, env):
        self._env, self._process = env, None
        self._starting = threading.Lock()

    def address(self):
        with self._starting:
            if self._process is None:
                self._start()
        return self._address

    def _start(self):
        # Not in TMPDIR, where some tests expect nothing to be left.
        self._address = os.path.join(tempfile.mkdtemp(prefix="covey-", dir="/tmp"), "forks")
        with socket.create_server(self._address, family=socket.AF_UNIX) as listener:
            self._process = _Popen(
                [sys.executable, "-m", f"{__package__}.fork_server", str(listener.fileno())],
                cwd=Path(__file__).parents[2],
                env=self._env,
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
            )

    def close(self):
        if self._process:
            self._process.communicate()
            shutil.rmtree(os.path.dirname(self._address))


def start(command, **options):
    """Start `covey …`. Its streams are files, or ends of pipes."""
    return (Fork if address else _Popen)(command, **options)


def run(command, *, input, **options):
    """Run `covey …` to its end, as `subprocess.run` does with text and captured output."""
    if not address:
        return subprocess.run(
            command, input=input, capture_output=True, encoding="utf-8", **options
        )
    with _scratch() as stdin, _scratch() as stdout, _scratch() as stderr:
        stdin.write(input)
        stdin.seek(0)
        fork = Fork(command, stdin=stdin, stdout=stdout, stderr=stderr, **options)
        try:
            status = fork.wait()
        finally:
            fork.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(command, status, stdout.read(), stderr.read())


def _scratch():
    return tempfile.TemporaryFile("w+", encoding="utf-8")
