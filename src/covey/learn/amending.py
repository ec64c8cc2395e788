"""What each action of an amendment does to a store."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from covey.learn.admission import Admission
from covey.learn.amendment import Amended, Amendment
from covey.learn.changes import check_unchanged, current, indexed, inherit, retire, unmark
from covey.learn.comparison import Comparer
from covey.learn.entry import Entry
from covey.learn.preparation import labelled, safe_guard, signature
from covey.learn.purging import purge
from covey.learn.quotes import Quotes
from covey.learn.ratings import has_used, misleads, rate
from covey.learn.undo import Journal, undo
from covey.learn.wording import is_withdrawn, text_hash, withdrawn
from covey.model import Author, CoveyError, EventType, Left, Memory
from covey.recall import Features, Index
from covey.store import Store, Transaction

_UNDOABLE = (
    *("forget", "withdraw", "approve", "reject", "keep", "unanchor"),
    *("pin", "unpin", "guard", "unguard"),
)
_QUOTED = ("report", "prompt")
"""The sources whose memories are cut word for word from an episode."""
_PASSED_OVER = ("not_found", "not_active", "nothing_to_review", "said_elsewhere")
"""Refusals that leave one memory of several as it is, and let the rest go ahead."""

Owns = Callable[[Memory], bool]
"""True where the author may purge a memory, or review it in quarantine."""


class Step:
    """One amendment. Making it does all that is slow, so that `run` holds the lock briefly."""

    def __init__(
        self, store: Store, index: Index, amendment: Amendment, by: Author, owns: Owns
    ) -> None:
        self._index, self._asked, self._by, self._owns = index, amendment, signature(by), owns
        self._erased: list[Memory] = []
        self._quotes: Quotes | None = None
        slow = amendment.action in ("approve", "used", "describe")
        memories = store.get(amendment.ids).values() if slow else ()
        held = [
            Entry(replace(each, status="active"))
            for each in memories
            if amendment.action == "approve" and each.status == "quarantined"
        ]
        compared = Comparer(store, index).compare(held)
        self._comparisons = {e.memory.id: each for e, each in zip(held, compared, strict=True)}
        self._features: dict[tuple[object, ...], Features] = {
            (old.id, indexed(new)): index.encode(new)
            for old in memories
            if indexed(new := labelled(old, amendment.labels)) != indexed(old)
        }

    def run(self, transaction: Transaction) -> Amended:
        asked, ids = self._asked, list(dict.fromkeys(self._asked.ids))
        for memory in transaction.get([*ids, *filter(None, [asked.other])]).values():
            check_unchanged(transaction, memory, asked.expected_seq)
        if asked.action == "undo":
            restored, left = undo(transaction, ids, self._by, self._check_undo)
            return Amended(memories=tuple(restored), left=tuple(left))
        journal, done, left = Journal(transaction), [], []
        for memory_id in ids:
            try:
                with journal.part() if asked.action in _UNDOABLE else nullcontext():
                    done.append(self._act(transaction, current(transaction, memory_id)).id)
            except CoveyError as error:
                alone = len(ids) == 1 and asked.action not in ("withdraw", "expire")
                if alone or error.code not in _PASSED_OVER:
                    raise
                left.append(Left(id=memory_id, reason=error.message))
        memories = tuple(transaction.get(done).values())
        return Amended(memories=memories, left=tuple(left), erased=tuple(self._erased))

    def _act(self, transaction: Transaction, memory: Memory) -> Memory:
        by, action = self._by, self._asked.action
        if memory.status == "quarantined" and action in ("forget", "approve", "reject"):
            self._check_owner(memory, "review")
        match action:
            case "forget":
                return self._forget(transaction, memory)
            case "purge":
                self._check_owner(memory, "purge")
                self._erased += purge(transaction, memory, by, self._owns)
                return memory
            case "withdraw" | "expire":
                return self._withdraw(transaction, memory)
            case "approve":
                return self._approve(transaction, memory)
            case "reject":
                if memory.status != "quarantined" and memory.id not in self._asked.codeless:
                    _check_contested(memory)
                return retire(transaction, memory.id, by)
            case "keep":
                return transaction.put(
                    unmark(transaction, memory, by, self._sides(memory)), "settled", by
                )
            case "unanchor":
                return self._unanchor(transaction, memory)
            case "pin" | "unpin":
                pinned = replace(_active(memory), pinned=action == "pin")
                return self._put(transaction, pinned, "pinned" if pinned.pinned else "unpinned")
            case "guard" | "unguard":
                _check_person(by)
                guard = safe_guard(self._asked.guard) if action == "guard" else None
                guarded = replace(_active(memory), guard=guard)
                return self._put(transaction, guarded, "guarded" if guard else "unguarded")
            case "used" | "describe":
                return self._describe(transaction, _active(memory))
            case "helped" | "misled" | "disputed":
                return rate(transaction, _active(memory), by, action)
        raise AssertionError(action)

    def _put(self, transaction: Transaction, memory: Memory, event: EventType) -> Memory:
        same = memory == current(transaction, memory.id)
        return memory if same else transaction.put(memory, event, self._by)

    def _forget(self, transaction: Transaction, memory: Memory) -> Memory:
        if memory.status == "forgotten" and not is_withdrawn(transaction, memory):
            return memory
        if memory.source.type in _QUOTED:
            # Or its words would come straight back in a brief, as the episode that holds them.
            self._quotes = self._quotes or Quotes(transaction)
            for episode in transaction.get([e.id for e in self._quotes.copies(memory)]).values():
                if episode.status == "active":
                    retire(transaction, episode.id, self._by)
        return retire(transaction, memory.id, self._by, digest=text_hash(memory))

    def _withdraw(self, transaction: Transaction, memory: Memory) -> Memory:
        """Forget a memory in such a way that its words may come again."""
        if memory.status != "quarantined":
            _active(memory)
        expiring = self._asked.action == "expire"
        if expiring and not memory.has_expired():
            raise CoveyError("said_elsewhere", f"{memory.id} has been given more time.")
        if not expiring and memory.tier == "note" and memory.confirmations:
            raise CoveyError("said_elsewhere", f"{memory.id} stays: someone else has said it too.")
        event: EventType = "expired" if expiring else "forgotten"
        digest = withdrawn(text_hash(memory))
        return retire(transaction, memory.id, self._by, digest=digest, event=event)

    def _approve(self, transaction: Transaction, memory: Memory) -> Memory:
        """Let a memory out of quarantine, or settle a conflict, dispute or complaint its way.

        Returns the active memory, which is an earlier one if the approved one only repeats it.
        """
        by = self._by
        if memory.status == "quarantined":
            if memory.id not in self._comparisons:
                raise _nothing_to_review(memory, "was just reviewed by someone else")
            admission = Admission(transaction, self._index)
            return current(
                transaction, admission.release(memory, self._comparisons[memory.id], by).id
            )
        if memory.id in self._asked.codeless:
            memory = self._unanchor(transaction, memory)
            if not (memory.conflicts or memory.disputed):
                return memory
        _check_contested(memory)
        losers = transaction.get(self._sides(memory) if memory.conflicts else ()).values()
        for loser in losers:
            retire(transaction, loser.id, by, successor=memory.id)
        before = memory = current(transaction, memory.id)
        for loser in losers:
            memory = inherit(memory, loser)
        if indexed(memory) != indexed(before):
            transaction.drop_features(memory.id)
        memory = replace(memory, disputed=False)
        if misleads(memory):
            return transaction.put(replace(memory, misled=0), "approved", by)
        return transaction.put(memory, "settled", by)

    def _sides(self, memory: Memory) -> tuple[str, ...]:
        """The other sides that a verdict on this memory is about."""
        other = self._asked.other
        if sides := tuple(each for each in memory.conflicts if other in (None, each)):
            return sides
        raise _nothing_to_review(memory, f"is in no conflict with {other or 'another'}")

    def _unanchor(self, transaction: Transaction, memory: Memory) -> Memory:
        """Keep a memory whose code is gone. It is no longer checked against any checkout."""
        return transaction.put(replace(_active(memory), anchors=(), misled=0), "approved", self._by)

    def _describe(self, transaction: Transaction, memory: Memory) -> Memory:
        new = labelled(memory, self._asked.labels)
        if features := self._features.get((memory.id, indexed(new))):
            self._index.save(transaction, memory.id, features)
        elif indexed(new) != indexed(memory):
            transaction.drop_features(memory.id)  # It changed meanwhile; the index reads it anew.
        if self._asked.action == "used" and not has_used(transaction, memory, self._by):
            return transaction.put(replace(new, uses=new.uses + 1), "used", self._by)
        return self._put(transaction, new, "cued")

    def _check_undo(self, now: Memory, then: Memory) -> None:
        if "quarantined" in (now.status, then.status):
            self._check_owner(now, "review")
        if now.guard != then.guard:
            _check_person(self._by)

    def _check_owner(self, memory: Memory, action: str) -> None:
        if not self._owns(memory):
            raise CoveyError(
                "forbidden", f"Only an admin key may {action} a memory that another key wrote."
            )


def _active(memory: Memory) -> Memory:
    if memory.status != "active":
        fix = f"Use {memory.superseded_by}, which replaced it." if memory.superseded_by else ""
        raise CoveyError(
            "not_active", f"{memory.id} is {memory.status}. {fix or 'Choose an active memory.'}"
        )
    return memory


def _check_person(by: Author) -> None:
    if by.agent or by.agent_id or by.session:
        raise CoveyError(
            "forbidden",
            "Only a person sets or lifts a guard, and this call came from an agent or its session. "
            "Run it in a terminal of your own, or use `covey ui`.",
        )


def _check_contested(memory: Memory) -> None:
    if not (memory.conflicts or memory.disputed or misleads(memory)):
        raise _nothing_to_review(memory, f"is {memory.status} and not waiting for review")


def _nothing_to_review(memory: Memory, state: str) -> CoveyError:
    return CoveyError("nothing_to_review", f"{memory.id} {state}. `covey review` lists what waits.")
