"""Repeats, conflicts and redaction: what is found, and what is wrongly merged, marked or hidden.

`data/pairs.jsonl` is model-written and model-labelled. The rules were written with its
`development` part and the outside pairs in view, and never with the texts of its `held-out` part.
That part's counts were used once, to drop the rule that a swapped word is a conflict.
"""

import json
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from benchmarks.kit import Options, sandbox, table
from covey.learn import Entry, StoreWriter, prepare, redact
from covey.learn.wording import plain
from covey.model import Author, Draft
from covey.recall import Index
from covey.store import open_store

PAIRS = Path(__file__).parent / "data" / "pairs.jsonl"
STORES = ("findings", "curl-history", "hindsight-history")


def run(options: Options) -> None:
    sets = defaultdict(list)
    for pair in _read(PAIRS):
        sets[pair["part"]].append(pair)
    if outside := _read(options.corpora / "pairs.jsonl"):
        sets["outside"] = outside
    size = options.size or (150 if options.quick else None)
    corpora = {name: _read(options.corpora / name / "memories.jsonl")[:size] for name in STORES}
    with sandbox(model=False) as box, closing(open_store(box.home)) as store:
        writer = StoreWriter(store, Index(store))
        table(
            "Pairs, each written to a scope of its own",
            ["Pairs", "Facts lost", "Exact", "Reworded merged", "Updates noticed", "False alarms"],
            [_score(writer, name, pairs) for name, pairs in sets.items()],
        )
        table(
            "Notes and commit messages, all written as plain notes to one scope",
            ["Corpus", "Distinct texts", "Merged", "Marked as a conflict"],
            [_fill(writer, name, memories) for name, memories in corpora.items() if memories],
        )
    rows = (row for path in options.corpora.glob("*/*.jsonl") for row in _read(path))
    texts = {text for row in rows if (text := row.get("text") or row.get("query"))}
    changed = sum(redact(text) != text for text in texts)
    table("Redaction of texts that hold no secret", ["Texts", "Changed"], [[len(texts), changed]])


def _score(writer: StoreWriter, name: str, pairs: list[dict[str, str]]) -> list[str]:
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for number, pair in enumerate(pairs):
        scope = f"{name}:{number}"
        _write(writer, scope, pair["old"])
        label = "exact" if plain(pair["old"]) == plain(pair["new"]) else "reworded"
        label = label if pair["label"] == "duplicate" else pair["label"]
        outcomes[label][_write(writer, scope, pair["new"])] += 1

    def share(outcome: str, *labels: str) -> str:
        counts = sum((outcomes[label] for label in labels), Counter[str]())
        return f"{counts[outcome]} of {counts.total()}"

    return [
        name,
        share("confirmed", "update", "related", "unrelated"),
        share("confirmed", "exact"),
        share("confirmed", "reworded"),
        share("conflict", "update"),
        share("conflict", "related", "unrelated"),
    ]


def _fill(writer: StoreWriter, name: str, memories: list[dict[str, str]]) -> list[object]:
    texts = {plain(memory["text"]): memory["text"] for memory in memories}.values()
    outcomes = Counter(_write(writer, "all:notes", text) for text in texts)
    return [name, len(texts), outcomes["confirmed"], outcomes["conflict"]]


def _write(writer: StoreWriter, scope: str, text: str) -> str:
    memory = prepare(Draft(text=text), scope=scope, author=Author(), checkout=None, exclude=())
    [written] = writer.admit([Entry(memory, embed_later=True)])
    assert written
    return written.outcome


def _read(path: Path) -> list[dict[str, str]]:
    lines = path.read_bytes().splitlines() if path.exists() else []
    return [json.loads(line) for line in lines]
