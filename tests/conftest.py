"""Every test runs in a temporary HOME with a clean environment."""

import gc
import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The other cores run other tests.

pytest_plugins = [
    "tests.support.sandbox",
    "tests.support.model",
    "tests.support.postgres",
    "tests.support.service",
]


def pytest_collection_finish():
    gc.freeze()  # Or each full collection walks every library that any test imports.
