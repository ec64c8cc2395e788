"""Tasks put to stores of many sizes and mixes of cues, measured in this process for the fit."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from benchmarks import corpora
from benchmarks.corpora import Corpus, Row
from covey.model import Memory
from covey.recall import Features, Query
from covey.recall.index.encoded_query import EncodedQuery, encode_query
from covey.recall.index.features import extract
from covey.recall.index.routine import Direction, meaning_of
from covey.recall.index.segment import Segment, blended
from covey.recall.index.usual import Saved, Usual, units
from covey.recall.rank.measure import Measurements, measure
from covey.text import terms
from covey.text.embedder import Embedder

REPORTED = ("small", "small, cued", "large", "large, cued")
"""The stores that are asked as a hook asks. Others get tasks in all three forms."""
_STRANGERS = 16
"""How many prompts on no project, and on another project, each store gets."""
_FEW = (1, 2, 3, 5, 8, 15, 30, 60)

Indexed = dict[str, tuple[Memory, Features]]


@dataclass(frozen=True)
class Trial:
    """One task put to one store. The task's labels name memories by their ids there."""

    corpus: str
    store: str
    task: Row
    measured: Measurements | None


class Trials:
    """`routine` gives, for a set's name, a direction that was fitted without that set.

    What is usual is likewise learned without the store's set and the task's.
    """

    def __init__(
        self,
        sets: Sequence[Corpus],
        padding: Sequence[Corpus],
        embedder: Embedder | None,
        routine: Mapping[str, Direction],
    ) -> None:
        self._sets, self._padding = sets, padding
        self._embedder, self._routine = embedder, routine
        self._extract, self._encode = cache(extract), cache(encode_query)
        self._large = cache(self._large_store)
        self._model = embedder.name if embedder else None
        self._projects = {c.name: self._project(c) for c in sets if c.name in corpora.TUNING}
        self._usual = cache(self._usual_without)

    def usual(self, without: Collection[str] = ()) -> Saved:
        """The terms that several of the tuning sets use, and the mean of their notes."""
        projects = [each for name, each in self._projects.items() if name not in without]
        words = defaultdict(list)
        for term, count in sorted(Counter(t for used, _ in projects for t in used).items()):
            if count > 1:
                words[round(count / len(projects), 2)].append(term)
        centre = np.mean([mean for _, mean in projects], axis=0).round().astype(int).tolist()
        listed = {share: " ".join(words[share]) for share in sorted(words)}
        return Saved(listed, {self._model: centre} if self._model else {})

    def _usual_without(self, names: frozenset[str]) -> Usual:
        found = self.usual(names)
        return Usual(found.words, found.centres)

    def _project(self, corpus: Corpus) -> tuple[set[str], np.ndarray]:
        notes = self._indexed(corpora.cued(corpus)).values()
        texts = [f"{note.text} {note.why or ''} {note.when or ''}" for note, _ in notes]
        texts += [task["query"] for task in corpus.queries]
        vectors = units(blended([features for _, features in notes]))
        return {term for text in texts for term in terms(text)}, vectors.mean(axis=0)

    def of(self, corpus: Corpus) -> Iterator[Trial]:
        chance = random.Random(corpus.name)
        plain, cued = self._indexed(corpus), self._indexed(corpora.cued(corpus))
        half = {key: chance.choice([plain, cued])[key] for key in plain}
        stores = {"small": _Store(plain), "small, cued": _Store(cued), "half cued": _Store(half)}
        if self._padding:
            stores["large"], stores["large, cued"] = self._large(False), self._large(True)
            stores["all sets"] = self._large(None)
        for name, store in stores.items():
            for task in [*self._tasks(corpus), *self._strangers(corpus, chance, name)]:
                yield self._trial(corpus, name, store, task, None if name in REPORTED else chance)
        for task in [*self._tasks(corpus) * 2, *self._strangers(corpus, chance, "few") * 2]:
            few = _few(chance.choice([plain, half, cued]), task, chance)
            yield self._trial(corpus, "few", _Store(few), task, chance)
        tasks = self._tasks(corpus)
        for earlier, later in ((tasks[::2], tasks[1::2]), (tasks[1::2], tasks[::2])):
            store = _Store(self._used(half, earlier))
            yield from (self._trial(corpus, "used", store, task, chance) for task in later)

    def of_history(self, corpus: Corpus) -> Iterator[Trial]:
        """Each query sees only what was said before it."""
        for group in corpus.groups():
            store = _Store({})
            for said, query in corpus.replay(group):
                store.add(self._indexed(replace(corpus, memories=said)))
                yield self._trial(corpus, "history", store, _labelled(corpus, query), None)

    def _trial(
        self, corpus: Corpus, name: str, store: "_Store", task: Row, chance: random.Random | None
    ) -> Trial:
        forms = as_queries(task)
        query = chance.choices(forms, [3, 2, 1][: len(forms)])[0] if chance else forms[0]
        unseen = self._usual(frozenset({corpus.name, task.get("set", corpus.name)}))
        encoded = self._encode(query, self._embedder)
        parts = tuple(replace(p, particular=unseen.particular(p.terms)) for p in encoded.parts)
        encoded = replace(encoded, parts=parts, centre=unseen.centre(self._model))
        if (direction := self._routine.get(task.get("set"))) and len(encoded.parts[0].vectors):
            meaning = meaning_of(encoded.parts[0].vectors, encoded.parts[0].emphasis)
            encoded = replace(encoded, routine=direction.routine(meaning))
        return Trial(corpus.name, name, task, store.measure(encoded))

    def _tasks(self, corpus: Corpus) -> list[Row]:
        return [_labelled(corpus, task) for task in corpus.queries]

    def _strangers(self, corpus: Corpus, chance: random.Random, store: str) -> list[Row]:
        """A set that is held out gets prompts that are held out too."""
        held_out = corpus.name in corpora.HELD_OUT
        chat = corpora.off_topic(held_out=held_out)
        others = [
            task | {"relevant": [], "harmless": [], "off": "other-repo"}
            for other in self._sets
            if other is not corpus and (other.name in corpora.HELD_OUT) == held_out
            for task in self._tasks(other)
            if task["relevant"] and not store.startswith(("large", "all"))  # which hold its notes
        ]
        count = len(chat) if held_out else _STRANGERS
        return chance.sample(chat, count) + chance.sample(others, min(2 * count, len(others)))

    def _large_store(self, cued: bool | None) -> "_Store":
        """Every set and the padding; for None, the sets alone, with every other one cued."""
        store = _Store({})
        for place, corpus in enumerate(self._sets):
            with_cues = place % 2 if cued is None else cued
            store.add(self._indexed(corpora.cued(corpus) if with_cues else corpus))
        for corpus in () if cued is None else self._padding:
            undated = [row | {"at": ""} for row in corpus.memories]
            store.add(self._indexed(replace(corpus, memories=undated)))
        return store

    def _used(self, notes: Indexed, tasks: Sequence[Row]) -> Indexed:
        """After these tasks, each of which has become a cue of the notes that it needed."""
        used = {}
        for key, (memory, _) in notes.items():
            cues = tuple(task["query"][:300] for task in tasks if key in task["relevant"])
            memory = replace(memory, cues=cues)
            used[key] = memory, self._extract(memory, self._embedder)
        return used

    def _indexed(self, corpus: Corpus) -> Indexed:
        memories = (_memory(corpus, row) for row in corpus.memories)
        return {each.id: (each, self._extract(each, self._embedder)) for each in memories}


class _Store:
    def __init__(self, memories: Indexed) -> None:
        self._memories: Indexed = {}
        self._segment = Segment()
        self.add(memories)

    def add(self, memories: Indexed) -> None:
        self._memories |= memories
        self._segment.put({key: features for key, (_, features) in memories.items()})

    def measure(self, encoded: EncodedQuery) -> Measurements | None:
        return measure(encoded, [self._segment], lambda ids: [self._memories[key] for key in ids])


def as_queries(task: Row) -> list[Query]:
    """As a hook gets it, as `pack` does, and cut to a few words."""
    if "description" not in task:
        return [Query(text=task["query"])]
    hook = Query(text=task["query"], description=task["description"])
    return [hook, Query(text=task["query"]), Query(text=task["description"])]


def _few(notes: Indexed, task: Row, chance: random.Random) -> Indexed:
    """What is learned first bears on the work in hand, so half of these hold a needed note."""
    needed = (
        chance.sample(task["relevant"], 1) if task["relevant"] and chance.random() < 0.5 else []
    )
    keys = [*needed, *chance.sample(sorted(notes), chance.choice(_FEW) - len(needed))]
    return {key: notes[key] for key in keys}


def _labelled(corpus: Corpus, task: Row) -> Row:
    names = ("relevant", "harmless")
    labels = {name: [f"{corpus.name} {key}" for key in task.get(name, ())] for name in names}
    return task | labels | {"set": corpus.name}


def _memory(corpus: Corpus, row: Row) -> Memory:
    return Memory(
        id=f"{corpus.name} {row['id']}",
        scope=corpus.name,
        text=row["text"],
        why=row.get("why"),
        when=row.get("when"),
        files=tuple(row.get("files", ())),
        at=row.get("at", ""),
        recorded_at="",
    )
