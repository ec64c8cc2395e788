"""mem0's half of `benchmarks.rival`, run in its own environment: a job in, milliseconds out.

It keeps mem0's defaults (Qdrant in the process), with no language model and covey's embedder.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from mem0 import Memory

from covey.text.embedder import load_embedder


class SameEmbedder:
    def __init__(self, known):
        """`known` has the vectors of the notes that fill the store, which is not timed."""
        self._embedder, self._known = load_embedder("english"), known

    def embed(self, text, memory_action=None):
        if known := self._known.get(text):
            vector = np.frombuffer(bytes.fromhex(known), np.int8)
        else:
            vector = np.mean(list(self._embedder.embed(text).values()), axis=0)
        return (vector / np.linalg.norm(vector)).tolist()

    def embed_batch(self, texts, memory_action=None):
        return [self.embed(text) for text in texts]


def timed(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def main():
    job = json.load(sys.stdin)
    folder = Path(job["folder"])
    unused = {"provider": "openai", "config": {"api_key": "never used"}}
    store = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "llm": unused,
            "embedder": unused,
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": str(folder / "history.db"),
        }
    )
    memory.embedding_model = SameEmbedder(dict(job["held"]))
    for text, _ in job["held"]:
        memory.add(text, user_id="u", infer=False)
    reads = [
        timed(lambda query=query: memory.search(query, filters={"user_id": "u"}, top_k=5))
        for query in job["queries"]
    ]
    writes = [timed(lambda t=t: memory.add(t, user_id="u", infer=False)) for t in job["texts"]]
    print(json.dumps({"write": writes, "pack": reads}))


if __name__ == "__main__":
    main()
