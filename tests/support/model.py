"""The embedding model, present or absent."""

import os
import subprocess
import sys

import pytest
from filelock import FileLock

from covey.text.embedder import load_embedder
from covey.text.models import DEFAULT_MODEL
from tests.support.sandbox import MODEL_CACHE

_ENVIRONMENT = {**os.environ, "HF_HOME": MODEL_CACHE, "COVEY_MODEL_DIR": ""}


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The default model is in the cache that every test's HF_HOME names."""
    fetch = "from covey.text import fetch_model; fetch_model()"
    with FileLock(tmp_path_factory.getbasetemp().parent / "model.lock"):  # One worker downloads.
        subprocess.run([sys.executable, "-c", fetch], env=_ENVIRONMENT, check=True)
    return load_embedder(DEFAULT_MODEL)  # While it is held, no later test loads it again.


@pytest.fixture
def no_model(home, tmp_path, monkeypatch):
    """No model has been fetched, so keywords alone serve. Gives the empty model folder."""
    monkeypatch.setenv("COVEY_MODEL_DIR", str(tmp_path / "models"))
    return tmp_path / "models"
