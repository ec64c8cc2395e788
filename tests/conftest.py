"""Every test runs in a temporary HOME with a clean environment."""

import gc
import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The other cores run other tests.
# Left alone, `-n auto` counts two cores that are threads of one as one.
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
os.environ.setdefault("PYTEST_XDIST_AUTO_NUM_WORKERS", str(_CORES))

pytest_plugins = [
    "tests.support.sandbox",
    "tests.support.model",
    "tests.support.postgres",
    "tests.support.service",
]


def pytest_collection_finish():
    gc.freeze()  # Or each full collection walks every library that any test imports.
