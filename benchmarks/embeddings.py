"""An embedder that reads each text once, for fits that go over the same texts again and again."""

import sqlite3
import threading
from pathlib import Path

import numpy as np

from covey.recall.index.features import ENCODER
from covey.text import fetch_model, model_folder
from covey.text.embedder import DIMENSIONS, Embedder


class RememberingEmbedder(Embedder):
    """Keeps its answers in a file in `cache`, which may be deleted."""

    def __init__(self, name: str, cache: Path) -> None:
        fetch_model(name, progress=True)
        super().__init__(name, model_folder(name))
        cache.mkdir(parents=True, exist_ok=True)
        path = cache / f"{name}-{ENCODER.replace('/', '-')}.db"
        self._saved = sqlite3.connect(
            path, isolation_level=None, timeout=60, check_same_thread=False
        )
        self._lock = threading.Lock()
        self._saved.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS texts (text TEXT PRIMARY KEY, terms TEXT, vectors BLOB)"
        )

    def embed(self, text: str) -> dict[str, np.ndarray]:
        find = "SELECT terms, vectors FROM texts WHERE text = ?"
        with self._lock:
            if not (row := self._saved.execute(find, [text]).fetchone()):
                read = super().embed(text)
                row = " ".join(read), np.array(list(read.values()), np.float32).tobytes()
                self._saved.execute("INSERT OR IGNORE INTO texts VALUES (?, ?, ?)", [text, *row])
        vectors = np.frombuffer(row[1], np.float32).reshape(-1, DIMENSIONS)
        return dict(zip(row[0].split(), vectors, strict=True))
