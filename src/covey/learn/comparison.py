"""How a write stands to its neighbours, worked out before the write lock is taken."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from covey.learn.changes import absorb, indexed, inherit
from covey.learn.compare.claims import claim_of
from covey.learn.compare.conflicts import contradicts
from covey.learn.compare.repeats import repeats
from covey.learn.entry import Entry
from covey.learn.neighbours import nearest
from covey.learn.wording import may_merge, text_hash
from covey.model import Memory
from covey.recall import Features, Index
from covey.recall.index.features import hashes
from covey.recall.index.segment import Segment
from covey.store import Reader, Selection
from covey.text import terms

_AT_ONCE = 128
"""Claims in one look at a scope's index, for which its readers wait."""
_NEIGHBOURS = 5
_LONGEST_CLAIM = 600
"""In characters. A longer note says many things, and rules cannot tell which it contradicts."""
_SPOKEN = ("write", "handoff", "prompt")
_SERIES = 3
"""A note that seems to contradict this many is more likely the next of a series."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """What was found out about a memory before it is admitted."""

    text_hash: str
    features: Features | None = None
    repeats: tuple[str, ...] = ()
    """Notes that it says again in other words."""
    conflicting: tuple[str, ...] = ()
    """Notes that it seems to contradict."""
    grown: tuple[str, Features] | None = None
    """The memory that it repeats, and that one's features once it has this reason or file too."""


class _Claim(NamedTuple):
    place: int
    memory: Memory
    features: Features


class Comparer:
    """Compares each memory of a batch with the store and with those before it."""

    def __init__(self, store: Reader, index: Index) -> None:
        self._store = store
        self._index = index

    def compare(self, entries: Sequence[Entry]) -> list[Comparison]:
        """The verdicts rest on words, so they are the same for an entry that is embedded later."""
        digests = [text_hash(entry.memory) for entry in entries]
        # An exact repeat is admission's to find. Here that only spares the model some work.
        said = self._store.taken(
            "digest", [each for each, e in zip(digests, entries, strict=True) if not e.embed_later]
        )
        keys = self._store.taken("key", [each.memory.key for each in entries if each.memory.key])
        compared: list[Comparison] = []
        claims: dict[str, list[_Claim]] = defaultdict(list)
        for place, (entry, digest) in enumerate(zip(entries, digests, strict=True)):
            memory = entry.memory
            if memory.status != "active" or memory.tier == "data":
                compared.append(Comparison(text_hash=digest))
            elif digest in said and (duplicate := self._duplicate(memory, digest)):
                compared.append(Comparison(text_hash=digest, grown=self._grown(duplicate, entry)))
            else:
                stored = self._as_stored(entry, keys)
                features = self._index.encode(stored, meaning=not entry.embed_later)
                compared.append(Comparison(text_hash=digest, features=features))
                if _is_claim(memory):
                    claims[memory.scope].append(_Claim(place, memory, features))
        for scope, some in claims.items():
            for place, near in self._near(scope, some):
                compared[place] = self._judged(compared[place], entries[place], near)
        return compared

    def _near(self, scope: str, claims: list[_Claim]) -> Iterator[tuple[int, list[Memory]]]:
        """For each claim that has any, its neighbours in the store and then in the batch."""
        batch, earlier = {claim.memory.id: claim.memory for claim in claims}, []
        if len(claims) > 1:
            earlier = [Segment()]
            earlier[0].put({claim.memory.id: claim.features for claim in claims})
        for start in range(0, len(claims), _AT_ONCE):
            some = claims[start : start + _AT_ONCE]
            asked = [hashes(dict.fromkeys(terms(claim_of(each.memory.text)))) for each in some]
            with self._index.segments(scope) as segments:
                ids = nearest(asked, segments, _NEIGHBOURS)
            stored = self._store.get(set(chain(*ids)))
            rows = np.arange(start, start + len(some))
            before = nearest(asked, earlier, _NEIGHBOURS, rows=rows)
            for claim, old, new in zip(some, ids, before, strict=True):
                near = [stored[key] for key in old if key in stored] + [batch[key] for key in new]
                if near:
                    yield claim.place, near

    def _judged(self, comparison: Comparison, entry: Entry, near: list[Memory]) -> Comparison:
        memory = entry.memory
        near = [old for old in near if old.status == "active" and _may_compare(old, memory)]
        same = [old for old in near if _says_the_same(old, memory)]
        conflicting = [old.id for old in near if old not in same and _is_rival(old, memory)]
        if not (same or conflicting):
            return comparison
        return replace(
            comparison,
            repeats=tuple(old.id for old in same),
            conflicting=tuple(conflicting) if len(conflicting) < _SERIES else (),
            grown=self._grown(same[0], entry) if same else None,
        )

    def _as_stored(self, entry: Entry, taken_keys: Collection[str]) -> Memory:
        """A correction is found by the cues that it inherits too."""
        memory = entry.memory
        if memory.tier == "episode":
            return memory
        replaced = list(self._store.get([memory.supersedes]).values()) if memory.supersedes else []
        if memory.key in taken_keys:
            holder = Selection(scopes=[memory.scope], key=memory.key, statuses=["active"])
            replaced += self._store.find(holder, limit=1)
        stored = reduce(inherit, replaced, memory)
        return replace(stored, when=memory.when) if entry.whole else stored

    def _duplicate(self, memory: Memory, words: str) -> Memory | None:
        """The memory that this one will confirm, so that it needs no embedding of its own."""
        if memory.key or memory.supersedes or memory.tier == "episode":
            return None
        selection = Selection(scopes=[memory.scope], digest=words, statuses=["active"])
        found = self._store.find(selection, limit=1)
        return next((old for old in found if may_merge(old, memory)), None)

    def _grown(self, old: Memory, repeat: Entry) -> tuple[str, Features] | None:
        new = absorb(old, repeat.memory)
        if indexed(new) == indexed(old):
            return None
        return old.id, self._index.encode(new, meaning=not repeat.embed_later)


def _is_claim(memory: Memory) -> bool:
    return memory.tier == "note" and len(memory.text) <= _LONGEST_CLAIM


def _may_compare(old: Memory, new: Memory) -> bool:
    """Two commits both happened, and the author of one file meant both of its notes."""
    if old.source.type == new.source.type == "git" or old.reach != new.reach:
        return False
    one_file = new.source.uri and old.source.uri == new.source.uri
    return _is_claim(old) and not (one_file and new.source.type not in _SPOKEN)


def _about_other_files(old: Memory, new: Memory) -> bool:
    return bool(old.files and new.files) and set(old.files).isdisjoint(new.files)


def _says_the_same(old: Memory, new: Memory) -> bool:
    if old.key or new.key or _about_other_files(old, new) or not may_merge(old, new):
        return False
    return repeats(old.text, new.text)


def _is_rival(old: Memory, new: Memory) -> bool:
    if old.key and new.key:
        return False  # their writer keeps them apart
    if old.kind == new.kind == "dead end":
        return False  # both were tried, and both failed
    if "git" in (old.source.type, new.source.type):
        return False  # a commit says what was done once, and not what holds
    if _about_other_files(old, new) and not _names_its_files(old, new):
        return False
    return contradicts(old.text, new.text)


def _names_its_files(old: Memory, new: Memory) -> bool:
    """True where the files differ because they are what the two notes disagree on."""
    return all(any(path in each.text for path in each.files) for each in (old, new))
