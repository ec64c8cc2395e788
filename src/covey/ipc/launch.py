"""Starts a daemon, with as much of its caller's environment as it needs and no credentials."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping

from covey.ipc.home import STARTING, write_private

_START_SECONDS = 5.0
_REACHING = (
    *("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
    *("SUDO_UID", "PGSERVICEFILE", "PGSYSCONFDIR", "KRB5", "SSL_CERT_"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
)
"""The beginnings of the variables that say how to reach git, PostgreSQL and the network."""
_RUNNING = (
    *("PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "TMP", "TEMP", "LANG", "LC_"),
    *("COMSPEC", "USERNAME", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH", "NIX_LD"),
    # Not PYTHONDONTWRITEBYTECODE, under which every start would compile numpy again.
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONPYCACHEPREFIX", "PYTHONUTF8"),
    *("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME", "COVEY_MODEL_DIR"),
)
# Left alone, glibc and OpenBLAS reserve memory for each thread and core.
_LEAN = {"MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1"}


def launch(home: str, env: Mapping[str, str]) -> None:
    """Launch a daemon, unless another caller is doing so.

    The marker only spares the machine thirty interpreters; the daemon's lock keeps it single.
    """
    os.makedirs(home, mode=0o700, exist_ok=True)
    marker = os.path.join(home, STARTING)
    if not _claim(marker):
        return
    try:
        # On a full disk a daemon could neither start nor log why, so its caller finds out here.
        write_private(marker, str(os.getpid()).encode())
    except OSError:
        os.unlink(marker)
        raise
    running = {name: value for name, value in env.items() if name.startswith(_RUNNING)}
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "covey.daemon", home],
        cwd=home,
        env=running | reaching_variables(env) | _LEAN,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        # With no console at all, each git that it ran on Windows would open a window.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
        | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    if hasattr(os, "fork"):
        process.wait()  # It forks at once, so that no caller is left with a zombie.


def reaching_variables(env: Mapping[str, str]) -> dict[str, str]:
    """The variables by which a daemon reaches git, PostgreSQL and the network as its caller does.

    Of git's settings in `GIT_CONFIG_KEY_n` only `safe.*` are taken, since others hold tokens.
    """
    found = {name: value for name, value in env.items() if name.startswith(_REACHING) and value}
    keys = sorted(name for name in env if name.startswith("GIT_CONFIG_KEY_"))
    for number, name in enumerate(name for name in keys if env[name].lower().startswith("safe.")):
        found[f"GIT_CONFIG_KEY_{number}"] = env[name]
        found[f"GIT_CONFIG_VALUE_{number}"] = env.get(name.replace("KEY", "VALUE"), "")
        found["GIT_CONFIG_COUNT"] = str(number + 1)
    return found


def _claim(marker: str) -> bool:
    try:
        os.close(os.open(marker, os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        try:
            return abs(time.time() - os.stat(marker).st_mtime) > _START_SECONDS
        except FileNotFoundError:
            return False
    return True
