"""The search index of one store: in memory for each scope in use, kept current from the feed."""

import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from pathlib import Path
from typing import Literal

from covey.model import CoveyError, Memory
from covey.recall.index.cache import IndexCache
from covey.recall.index.encoded_query import EncodedQuery, encode_query
from covey.recall.index.features import ENCODER, Features, Numbers, extract, to_bytes
from covey.recall.index.saved import SavedFeatures
from covey.recall.index.segment import Segment
from covey.recall.index.shortlist import similarities
from covey.recall.index.snapshots import Snapshots
from covey.recall.index.upkeep import Upkeep
from covey.recall.query import Candidate, Query
from covey.recall.rank.gate import Gate, with_second_chance
from covey.recall.rank.measure import Fetch, measure, measure_among
from covey.recall.rank.neighbours import with_neighbours
from covey.store.contract import Selection, Store, Transaction
from covey.text import DEFAULT_MODEL, find_model
from covey.text.embedder import Embedder, load_embedder

_GIVE_WAY_SECONDS = 0.5
"""How long background work waits for readers before each memory. Endless readers only slow it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class IndexStatus:
    """How a store is being searched just now."""

    model: str
    mode: Literal["hybrid", "keywords"]
    pending: int
    """How many memories are still to be embedded."""


@dataclass(frozen=True, slots=True, kw_only=True)
class EpisodeView:
    """What a ranker of episodes works on. It holds only until its `with` block ends."""

    query: EncodedQuery
    segments: Sequence[Segment]
    """The episodes of each scope that has any."""
    fetch: Fetch
    model: str


class _ModelIndex:
    """All that depends on the model, so that a change of model replaces it in one step."""

    def __init__(self, store: Store, model: str, folder: Path | None) -> None:
        self.model = _checked(model)
        self.saved = SavedFeatures(store, model)
        files = Snapshots(folder, store, model)
        self.cache = IndexCache(self.saved, files)
        self.upkeep = Upkeep(self.saved, self.cache, files)
        # A running agent's task is ranked again whenever a sibling writes.
        self._encode_query = lru_cache(maxsize=128)(encode_query)
        self._extract = lru_cache(maxsize=1024)(extract)
        self._loaded: Embedder | None = None
        self.embedding = threading.Lock()

    @property
    def embedder(self) -> Embedder | None:
        """The model, loaded as soon as its files are here."""
        self._loaded = self._loaded or load_embedder(self.model)
        return self._loaded

    def encoded(self, query: Query) -> EncodedQuery:
        said = Query(
            text=query.text.strip() or " ".join(query.files), description=query.description
        )
        return self._encode_query(said, self.embedder).with_files(query.files)

    def unread(self, scopes: Collection[str], most: int) -> list[tuple[str, str]]:
        """The id and scope of notes that wait for the model, the newest first."""
        with self.cache.current(scopes) as indexes:
            return [
                (key, scope)
                for scope, index in zip(sorted(set(scopes)), indexes, strict=True)
                for key in index.notes.unread(most)
            ]

    def features(self, unstored: Memory) -> Features:
        return self._extract(unstored, self.embedder)


class Index:
    """One store's ranker, safe to share between threads. A read first catches up with the feed."""

    encoder = ENCODER
    """The name that it saves features under. They are of use with any model, or none."""

    def __init__(
        self, store: Store, model: str = DEFAULT_MODEL, folder: Path | None = None
    ) -> None:
        """Large scopes' indexes are kept in `folder`, which may be deleted at any time."""
        self._store, self._folder = store, folder
        self._state = _ModelIndex(store, model, folder)
        self._readers = 0
        self._reader_left = threading.Condition()

    @property
    def embedder(self) -> Embedder | None:
        """The model in use, or None while keywords serve alone."""
        return self._state.embedder

    def encoded(self, query: Query) -> EncodedQuery:
        """The query's terms and vectors. Recent ones are kept, so ranking it costs no more."""
        return self._state.encoded(query)

    def use_model(self, name: str) -> None:
        """Change the model. Keywords serve for each memory until `maintain` has embedded it."""
        if name != self._state.model:
            self._state = _ModelIndex(self._store, name, self._folder)

    def rank(
        self,
        query: Query,
        scopes: Collection[str],
        *,
        limit: int = 20,
        among: Collection[str] | None = None,
        skip: Collection[str] = (),
        threshold: float | None = None,
    ) -> list[Candidate]:
        """Active memories, best first. `among` and `skip` pick some, and alter no verdict."""
        state = self._state
        with self.busy():
            encoded = state.encoded(query)
            with state.cache.current(scopes) as indexes:
                fetch = partial(state.saved.fetch, scopes)
                count = limit + len(skip) if among is None else 0
                everything = [segment for index in indexes for segment in index]
                measured = [measure(encoded, everything, fetch, count, _held(among, everything))]
                # Documents and commits make a subject look common, which must not cost a note.
                notes = [index.notes for index in indexes if index.notes.rows]
                if 0 < len(notes) < len(everything):
                    measured.append(measure(encoded, notes, fetch, count, _held(among, notes)))
        gate = Gate.of(state.model)
        judged = (gate.verdicts(query, each, threshold) if each else [] for each in measured)
        candidates = reduce(with_second_chance, judged)
        if among is None:
            candidates = with_neighbours(candidates, self._store)
        ids = {each.memory.id for each in candidates} if among is None else set(among)
        ids -= set(skip)
        return [each for each in candidates if each.memory.id in ids][:limit]

    @contextmanager
    def episodes(self, query: Query, scopes: Collection[str]) -> Iterator[EpisodeView]:
        """The scopes' episodes, for this thread alone. Call no other method meanwhile."""
        state = self._state
        with self.busy():
            encoded = state.encoded(query)
            # With none to read, it need not queue behind those who rank these scopes' notes.
            with state.cache.current(scopes if self._has_episodes(scopes) else ()) as indexes:
                yield EpisodeView(
                    query=encoded,
                    segments=[index.episodes for index in indexes if index.episodes.rows],
                    fetch=partial(state.saved.fetch, scopes),
                    model=state.model,
                )

    @contextmanager
    def segments(self, scope: str) -> Iterator[list[Segment]]:
        """A scope's notes and passages, for this thread alone. Call no other method meanwhile."""
        with self._state.cache.current([scope]) as (index,):
            yield list(index)

    def judge(
        self, query: Query, memories: Sequence[Memory], *, threshold: float | None = None
    ) -> list[Candidate]:
        """The best of some memories that are in no store."""
        if not memories:
            return []
        state = self._state
        features = [(memory, state.features(memory)) for memory in memories]
        measurements = measure_among(state.encoded(query), features)
        return Gate.of(state.model).verdicts(query, measurements, threshold) if measurements else []

    def encode(self, memory: Memory, *, meaning: bool = True) -> Features:
        """The slow part of a write: call it outside the transaction.

        Without `meaning`, and for an episode, it gives terms alone, to be embedded later.
        """
        now = meaning and memory.tier != "episode"
        return extract(memory, self._state.embedder if now else None)

    def save(self, transaction: Transaction, memory_id: str, features: Features) -> None:
        transaction.put_features(memory_id, ENCODER, to_bytes(features))

    def similarities(self, memories: Sequence[Memory]) -> Numbers:
        """A square table of cosines between what these memories say, from 0 to 1.

        Those of the store cost no model call. A high one does not mean that two agree:
        "ascending" and "descending" come to 0.98.
        """
        return similarities(self.features(memories))

    def features(self, memories: Sequence[Memory]) -> list[Features]:
        """Those saved for each memory. One that is in no store is embedded, and kept a while."""
        state = self._state
        found: dict[str, Features] = {}
        for scope in {memory.scope for memory in memories}:
            found |= state.saved.of(scope, [memory.id for memory in memories])
        return [found.get(each.id) or state.features(each) for each in memories]

    def citing(self, scopes: Collection[str], paths: Iterable[str]) -> list[Memory]:
        """The active notes and passages that cite any of these files."""
        found = {
            memory.id: memory
            for path in paths
            for tier in ("note", "passage")
            for memory in self._store.find(
                Selection(scopes=scopes, statuses=["active"], tier=tier, file=path)
            )
        }
        return list(found.values())

    def maintain(self) -> bool:
        """One short step of background work, giving way to readers. True while more remains."""
        state = self._state
        return state.upkeep.step(state.embedder, self._give_way)

    def embed_notes(self, scopes: Collection[str], *, most: int) -> bool:
        """Embed the newest waiting notes of these scopes now. True if more wait."""
        state = self._state
        if not (embedder := state.embedder):
            return False
        if not state.unread(scopes, 1):
            return False
        with state.embedding:  # readers take turns, so that none repeats another's work
            waiting = state.unread(scopes, most + 1)
            state.upkeep.embed(dict(waiting[:most]), embedder)
        return len(waiting) > most

    def is_behind(self, scopes: Collection[str], *, by: int) -> bool:
        """Whether more than so many notes and passages waited for the model at the last read."""
        indexes = self._state.cache.glance(scopes)
        return sum(segment.count_unread() for index in indexes for segment in index) > by

    def erase(self, scope: str | None = None) -> None:
        """Delete what is on disk of a scope's index, or of all. Call it after a purge."""
        self._state.upkeep.erase(scope)

    def status(self) -> IndexStatus:
        state = self._state
        mode: Literal["hybrid", "keywords"] = "hybrid" if state.embedder else "keywords"
        return IndexStatus(model=state.model, mode=mode, pending=state.upkeep.pending())

    def _has_episodes(self, scopes: Collection[str]) -> bool:
        if any(index.episodes.ids for index in self._state.cache.glance(scopes)):
            return True
        stored = Selection(scopes=scopes, statuses=["active"], tier="episode")
        return bool(self._store.find(stored, limit=1))

    def _give_way(self) -> None:
        with self._reader_left:
            self._reader_left.wait_for(lambda: not self._readers, _GIVE_WAY_SECONDS)

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Background embedding gives way until the block ends."""
        with self._reader_left:
            self._readers += 1
        try:
            yield
        finally:
            with self._reader_left:
                self._readers -= 1
                self._reader_left.notify_all()


def _held(ids: Collection[str] | None, segments: Sequence[Segment]) -> list[str]:
    return [key for key in ids or () if any(key in segment.rows for segment in segments)]


def _checked(model: str) -> str:
    try:
        find_model(model)
    except ValueError as error:
        raise CoveyError("bad_setting", str(error)) from None
    return model
