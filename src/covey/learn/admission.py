"""What a write does to its scope: create, confirm, supersede, conflict or wait for review."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property

import msgspec

from covey.learn.changes import absorb, check_unchanged, current, indexed, inherit, retire
from covey.learn.comparison import Comparison
from covey.learn.entry import Entry
from covey.learn.eviction import horizon
from covey.learn.undo import Journal
from covey.learn.wording import Wordings, may_merge, text_hash
from covey.model import Author, CoveyError, EventType, Memory, Outcome, Written
from covey.recall import Index
from covey.store import Selection, Store, Transaction

_MOST_CONFLICTS = 3
_WRITTEN = "written"
RETRY_WINDOW = 20_000
"""For how many changes to a store an idempotency key is remembered, at least."""


def author_identity(author: Author) -> Author:
    """Two authors are independent if any of their names differ."""
    return Author(
        person=author.person,
        api_key=author.api_key,
        agent=author.agent,
        agent_id=author.agent_id,
        session=author.session,
    )


def expire_retry_keys(store: Store, window: int = RETRY_WINDOW) -> None:
    """A retry after this is still no second memory, since it repeats the first."""
    oldest = store.head() - window
    expired = [key for key, first in store.records(_WRITTEN).items() if first["seq"] <= oldest]
    # In parts, so that no hook's write waits long for its turn.
    for start in range(0, len(expired), 1000):
        with store.transaction() as transaction:
            for key in expired[start : start + 1000]:
                transaction.put_record(_WRITTEN, key, None)


def _receipt(entry: Entry) -> str | None:
    """Where the answer to a write is kept for its retries."""
    if entry.idempotency_key is None or entry.memory.tier == "episode":
        return None
    names = [entry.memory.api_key, entry.memory.scope, entry.idempotency_key]
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32]


class Admission:
    """The writes of one transaction. All that is slow was done before it began."""

    def __init__(self, transaction: Transaction, index: Index) -> None:
        self._transaction = transaction
        self._index = index
        self._wordings = Wordings(transaction)
        self._authors: dict[str, set[Author]] = {}
        self._free_keys: set[str | None] = set()

    @cached_property
    def _horizon(self) -> str:
        return horizon(self._transaction)

    def admit(self, writes: Sequence[tuple[Entry, Comparison]]) -> list[Written | None]:
        """What each write would look up is read first, for all of them: most find nothing."""
        receipts = [_receipt(entry) for entry, _ in writes]
        answered = self._transaction.records_at(_WRITTEN, list(filter(None, receipts)))
        self._wordings.expect([(entry.memory.scope, each.text_hash) for entry, each in writes])
        keys = {entry.memory.key for entry, _ in writes if entry.memory.key}
        self._free_keys = {*(keys - self._transaction.taken("key", keys))}
        results: list[Written | None] = []
        for receipt, (entry, comparison) in zip(receipts, writes, strict=True):
            if receipt in answered:
                results.append(msgspec.convert(answered[receipt], Written))
                continue
            decide = self._keep_episode if entry.memory.tier == "episode" else self._decide
            results.append(written := decide(entry, comparison))
            self._free_keys.discard(entry.memory.key)
            if written and receipt:
                answered[receipt] = msgspec.to_builtins(written)
                self._transaction.put_record(_WRITTEN, receipt, answered[receipt])
        return results

    def release(self, memory: Memory, comparison: Comparison, by: Author) -> Written:
        """Admit a quarantined memory as if it were written now."""
        entry = Entry(replace(memory, status="active"))
        if memory.tier == "episode":
            return self._enter(entry, comparison, [], None, approver=by)
        holders = self._wordings.holders(memory, comparison.text_hash)
        written = self._enter(entry, comparison, holders, self._named(entry), approver=by)
        if written.id != memory.id:
            self._transaction.put(replace(memory, supersedes=None), "approved", by)
            retire(self._transaction, memory.id, by, successor=written.id)
        return written

    def _keep_episode(self, entry: Entry, comparison: Comparison) -> Written | None:
        """An episode is stored once for good, so its wording serves as its retry key."""
        memory = entry.memory
        if memory.at <= self._horizon or self._wordings.holders(memory, comparison.text_hash):
            return None
        if memory.status == "quarantined":
            return self._quarantine(entry, comparison, [])
        if any(old.at > memory.at for old in self._replaced(entry, None)):
            return None
        return self._enter(entry, comparison, [], None)

    def _decide(self, entry: Entry, comparison: Comparison) -> Written | None:
        memory = entry.memory
        named = self._named(entry)
        if entry.explicit and memory.supersedes and named is None:
            raise CoveyError(
                "not_found",
                f"No memory in {memory.scope} has the id {memory.supersedes[:40]!r}. A correction "
                "is written to the scope of what it replaces: `covey show ID` names that scope.",
            )
        holders = list(filter(entry.may_meet, self._wordings.holders(memory, comparison.text_hash)))
        if not entry.explicit and self._is_past(entry, holders, named):
            return None
        if memory.status == "quarantined":
            return self._quarantine(entry, comparison, holders)
        if named:
            check_unchanged(self._transaction, named, entry.expected_seq)
        corrects = memory.tier != "data" and self._replaced(entry, named)
        with Journal(self._transaction).part() if corrects else nullcontext():
            return self._enter(entry, comparison, holders, named)

    def _named(self, entry: Entry) -> Memory | None:
        wanted = entry.memory.supersedes
        named = self._transaction.get([wanted]).get(wanted) if wanted else None
        return named if named and entry.may_meet(named) else None

    def _is_past(self, entry: Entry, holders: list[Memory], named: Memory | None) -> bool:
        """Whether a capture or import says something that the store has already moved on from."""
        memory = entry.memory
        own = {each.status for each in holders if may_merge(each, memory)}
        if "active" in own and not (named and named.status == "superseded"):
            return False
        same_fact = (each for each in holders if each.key in (None, memory.key or each.key))
        if "active" not in own and any(each.status == "forgotten" for each in same_fact):
            return True
        if named and named.status == "active":
            return False  # a correction may go back to what was said before
        later = any(old.at > memory.at for old in self._replaced(entry, named))
        return later or ("superseded" in own and "active" not in own)

    def _quarantine(
        self, entry: Entry, comparison: Comparison, holders: list[Memory]
    ) -> Written | None:
        memory = entry.memory
        # Only the author's own writes are looked at, so the answer tells nothing of anyone else's.
        for own in () if entry.explicit else holders:
            if author_identity(own) == author_identity(memory) and own.status in (
                "quarantined",
                "active",
            ):
                return None
        saved = self._transaction.put(
            memory, "quarantined", author_identity(memory), digest=comparison.text_hash
        )
        return Written(id=saved.id, seq=saved.seq, outcome="quarantined")

    def _enter(
        self,
        entry: Entry,
        comparison: Comparison,
        holders: list[Memory],
        named: Memory | None,
        approver: Author | None = None,
    ) -> Written:
        memory = replace(entry.memory, supersedes=None) if entry.memory.supersedes else entry.memory
        by = approver or author_identity(memory)
        replaced = self._replaced(entry, named)
        rivals = replaced or holders or comparison.repeats
        duplicate = self._duplicate(entry, comparison, holders, replaced) if rivals else None
        replaced = [old for old in replaced if duplicate is None or old.id != duplicate.id]
        for old in replaced:
            retire(self._transaction, old.id, by, successor=(duplicate or memory).id)
            memory = inherit(memory, old)
        if entry.whole:
            memory = replace(memory, when=entry.memory.when)
        retired = tuple(old.id for old in replaced)
        if duplicate:
            return self._confirm(duplicate.id, replace(entry, memory=memory), comparison, retired)
        conflicting: tuple[str, ...] = ()
        if comparison.conflicting or memory.conflicts:
            conflicting = self._mark_conflicts(replace(entry, memory=memory), comparison, by)
            memory = replace(memory, conflicts=conflicting)
        related = retired or conflicting
        event: EventType = "approved" if approver else "created"
        saved = self._transaction.put(
            memory,
            event,
            by,
            related_id=related[0] if related else None,
            digest=comparison.text_hash,
        )
        if comparison.features is not None:
            self._index.save(self._transaction, saved.id, comparison.features)
        outcome: Outcome = "superseded" if retired else "conflict" if conflicting else "created"
        return Written(id=saved.id, seq=saved.seq, outcome=outcome, related=related)

    def _replaced(self, entry: Entry, named: Memory | None) -> list[Memory]:
        """The active memories that a write takes the place of, by id or by key."""
        memory, seen = entry.memory, set()
        # Whoever corrects an old version means the fact, which its successor now holds.
        while named and named.superseded_by and named.id not in seen:
            seen.add(named.id)
            named = self._transaction.get([named.superseded_by]).get(named.superseded_by)
        found = [named] if named and named.status == "active" else []
        if memory.key and memory.key not in self._free_keys:
            holder = Selection(scopes=[memory.scope], key=memory.key, statuses=["active"])
            found += self._transaction.find(holder)
        # A key that an episode shares with a note, by chance, retires neither.
        alike = (old for old in found if (old.tier == "episode") == (memory.tier == "episode"))
        return list({old.id: old for old in alike if entry.may_meet(old)}.values())

    def _duplicate(
        self, entry: Entry, comparison: Comparison, holders: list[Memory], replaced: list[Memory]
    ) -> Memory | None:
        """The active memory that a write only repeats."""
        keys = [each.key for each in (entry.memory, *replaced) if each.key]
        memory = replace(entry.memory, key=keys[0] if keys else None)
        for old in replaced:
            # The smallest change counts here, since changing it is what the writer came to do.
            new_reason = memory.supersedes and memory.why and memory.why != old.why
            edited = new_reason or entry.whole
            if old.text == memory.text and may_merge(old, memory) and not edited:
                return old
        going = {old.id for old in replaced}
        staying = (old for old in holders if old.status == "active" and old.id not in going)
        for old in staying:
            if may_merge(old, memory) and (
                not memory.key or text_hash(old) == comparison.text_hash
            ):
                return old
        for old in self._active(entry, comparison.repeats):
            if old.id not in going and not (memory.key or old.key):
                self._wordings.remember(comparison.text_hash, old)
                return old
        return None

    def _confirm(
        self, duplicate_id: str, entry: Entry, comparison: Comparison, retired: tuple[str, ...]
    ) -> Written:
        duplicate, repeat = current(self._transaction, duplicate_id), entry.memory
        before = duplicate
        independent = self._is_new_author(duplicate, author_identity(repeat))
        merged = replace(
            absorb(duplicate, repeat),
            confirmations=duplicate.confirmations + independent,
            supersedes=duplicate.supersedes or repeat.supersedes,
        )
        # Reading one transcript twice is no news, and must not make a stale note look fresh.
        unanchored = replace(
            merged, anchors=duplicate.anchors, branch=duplicate.branch, commit=duplicate.commit
        )
        if entry.explicit or retired or unanchored != duplicate:
            duplicate = self._transaction.put(merged, "confirmed", author_identity(repeat))
            if comparison.grown and comparison.grown[0] == duplicate.id:
                self._index.save(self._transaction, *comparison.grown)
            elif indexed(merged) != indexed(before):
                self._transaction.drop_features(duplicate.id)  # The index reads it anew.
        outcome: Outcome = "superseded" if retired else "confirmed"
        return Written(id=duplicate.id, seq=duplicate.seq, outcome=outcome, related=retired)

    def _is_new_author(self, memory: Memory, author: Author) -> bool:
        if memory.id not in self._authors:
            history = self._transaction.history(memory.id)
            repeaters = {author_identity(event) for event in history if event.type == "confirmed"}
            self._authors[memory.id] = {author_identity(memory), *repeaters}
        known = author in self._authors[memory.id]
        self._authors[memory.id].add(author)
        return not known

    def _mark_conflicts(self, entry: Entry, comparison: Comparison, by: Author) -> tuple[str, ...]:
        memory = entry.memory
        conflicting = [
            other
            for other in self._active(entry, comparison.conflicting)
            if len(other.conflicts) < _MOST_CONFLICTS and not (other.key and memory.key)
        ][:_MOST_CONFLICTS]
        for other in conflicting:
            marked = replace(other, conflicts=(*other.conflicts, memory.id))
            self._transaction.put(marked, "conflict", by, related_id=memory.id)
        return tuple(other.id for other in conflicting)

    def _active(self, entry: Entry, ids: tuple[str, ...]) -> list[Memory]:
        """Those still active: another writer may have had a turn since they were compared."""
        found = self._transaction.get(ids).values() if ids else ()
        return [each for each in found if each.status == "active" and entry.may_meet(each)]
