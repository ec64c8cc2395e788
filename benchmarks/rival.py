"""covey beside mem0: the same notes, queries and embedder, one after the other."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from statistics import median

from benchmarks.kit import ROOT, Options, Sandbox, sandbox, table
from benchmarks.stores import CONFIG, SCOPE, notes, rows, stock
from benchmarks.timing import timed
from covey import Covey
from covey.recall.index.features import ENCODER, from_bytes
from covey.store import open_store

_MEM0 = ["mem0ai==2.2.1", "onnxruntime", "pystemmer", "tokenizers<1"]
_SINGLES = 200
_HISTORIES = ("curl-history", "hindsight-history")


def run(options: Options) -> None:
    size, batch = options.size or (300 if options.quick else 10_000), 200 if options.quick else 3000
    made = islice(notes(seed=size + 1), _SINGLES + batch)
    texts = [f"{note['text']}, because {note['why']}" for note in made]
    queries = [row["query"] for row in rows("queries") if row["kind"] == "short"][:60]
    own_environment = dict(os.environ)
    with sandbox(config=CONFIG) as box:
        memory = _warm(box, size)
        job = {"held": list(_held(box)), "texts": texts[:_SINGLES], "queries": queries}
        packs = [timed(partial(memory.pack, query)) for query in queries]
        writes = {"Notes, each like some ten in the store": _writes(memory, texts)}
        if commits := _commits(options)[: len(texts)]:
            writes["Commit messages"] = _writes(_warm(box, size), commits)
        box.covey("stop")
        theirs = _mem0(box, job, own_environment)
    single, embedded, _ = next(iter(writes.values()))
    pairs = {
        "pack": (median(packs), median(theirs["pack"])),
        "write": (single, median(theirs["write"])),
        "write and its embedding, mean": (embedded, sum(theirs["write"]) / _SINGLES),
    }
    table(
        f"Median ms at {size:,} memories",
        ["Operation", "covey", "mem0", "Times faster"],
        [[name, mine, other, other / mine] for name, (mine, other) in pairs.items()],
    )
    table(
        f"covey's ms for each memory: {_SINGLES} single writes, then {batch:,} in one call",
        ["Texts", "write", "write_many", "Times faster"],
        [[name, one, many, one / many] for name, (one, _, many) in writes.items()],
    )


def _warm(box: Sandbox, size: int) -> Covey:
    box.covey("stop")
    stock(box.home, size)
    memory = Covey()
    memory.pack("Load the model and the index")
    return memory


def _writes(memory: Covey, texts: list[str]) -> tuple[float, float, float]:
    """Ms for each memory: of a write, of that with its embedding, and of a `write_many`."""
    started = time.perf_counter()
    singles = [timed(partial(memory.write, text)) for text in texts[:_SINGLES]]
    while memory.call("status")["unindexed"]:
        time.sleep(0.1)
    embedded = (time.perf_counter() - started) * 1000 / _SINGLES
    rest = [{"text": text} for text in texts[_SINGLES:]]
    return median(singles), embedded, timed(partial(memory.write_many, rest)) / len(rest)


def _commits(options: Options) -> list[str]:
    files = (options.corpora / name / "memories.jsonl" for name in _HISTORIES)
    lines = (line for file in files if file.exists() for line in file.read_bytes().splitlines())
    return [json.loads(line)["text"] for line in lines]


def _held(box: Sandbox) -> Iterator[tuple[str, str]]:
    """Each note of covey's store with its vector, so that mem0's is filled without the model."""
    with closing(open_store(box.home)) as store:
        vectors = {key: from_bytes(raw).vector for key, raw in store.features(SCOPE, ENCODER)}
        for key, note in store.get(vectors).items():
            yield f"{note.text}, because {note.why}", vectors[key].hex()


def _mem0(box: Sandbox, job: dict, environment: dict[str, str]) -> dict[str, list[float]]:
    folder = box.home.parent / "mem0"
    done = subprocess.run(
        ["uv", "run", "--quiet", "--isolated", "--no-project"]
        + [f"--with={requirement}" for requirement in _MEM0]
        + ["python", str(ROOT / "benchmarks" / "rivals" / "mem0_side.py")],
        input=json.dumps({"folder": str(folder), **job}),
        env=environment
        | {"PYTHONPATH": str(ROOT / "src"), "MEM0_DIR": str(folder), "MEM0_TELEMETRY": "False"},
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])
