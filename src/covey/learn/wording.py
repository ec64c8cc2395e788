"""When two texts are the same words, and how a store remembers words that it no longer holds."""

import hashlib
import hmac
import re
import secrets
import unicodedata
from collections.abc import Collection
from dataclasses import replace

from covey.model import Memory
from covey.store import Reader, Selection, Transaction

_CROWD = 8
_LEAD = re.compile(r"(?:note|fyi|nb|important|reminder): ", re.IGNORECASE)
_QUOTED = re.compile(r"""(?<!\w)["'“‘]([^"'“”‘’]{1,200})["'”’](?!\w)""")
_ARTICLE = re.compile(r"(?<!\S)(?:the|an|a) (?=\w)")
_FULL_STOP = re.compile(r"(?<=[\w)\]%])[.!。]$")


def plain(text: str) -> str:
    """A note without what never changes its meaning: quotes, articles, a capital, a full stop."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if lead := _LEAD.match(text):
        text = text[lead.end() :]
    if text.partition(" ")[0][1:].islower() or text.startswith("A "):
        text = text[0].lower() + text[1:]
    text = _QUOTED.sub(r"\1", text).replace("`", "").replace("’", "'")
    return _FULL_STOP.sub("", _ARTICLE.sub("", text))


def text_hash(memory: Memory) -> str:
    """Equal for exact repeats. It is stored, so what goes into it must never change."""
    if memory.tier == "note":
        words = plain(memory.text)
    elif memory.tier == "episode":
        # The same words in another conversation are another episode.
        words = f"{memory.session or ''}\n{memory.agent_id or ''}\n{' '.join(memory.text.split())}"
    else:
        words = f"{memory.heading or ''}\n{' '.join(memory.text.split())}"
    return hashlib.sha256(f"{memory.tier}\n{words}".encode()).hexdigest()[:32]


def withdrawn(digest: str) -> str:
    """The digest of a memory that its source dropped: no repeat finds it, but a purge does."""
    return f"-{digest}"


def is_withdrawn(reader: Reader, memory: Memory) -> bool:
    if memory.status != "forgotten" or not memory.text:
        return False
    return reader.count(Selection(id_prefix=memory.id, digest=withdrawn(text_hash(memory)))) > 0


def may_merge(old: Memory, new: Memory) -> bool:
    """Whether two memories with the same words are one memory."""
    if old.data != new.data or (old.key and new.key and old.key != new.key):
        return False
    if old.reach != new.reach:
        return False  # two packages may give the same rule, and each keeps its own
    if new.tier == "passage":
        # Each file keeps its own copy of a passage, which must outlive the other file.
        return old.source.uri == new.source.uri or old.source.type == new.source.type == "report"
    # The same words as advice and as a dead end say opposite things.
    kinds = {old.kind, new.kind} - {"finding"}
    return len(kinds) < 2 or "dead end" not in kinds


class Wordings:
    """Finds a scope's memories by their words, also words that were merged away or purged."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._secret: str | None = transaction.record("ledger", "secret")
        self._new: set[str] = set()

    def expect(self, wordings: Collection[tuple[str, str]]) -> None:
        """Find out at once which of these scopes' digests are new, to spare `holders` a search."""
        digests = {digest for _, digest in wordings}
        self._new = digests - self._transaction.taken("digest", digests)
        if self._secret:
            hashes = {self._hash(scope, digest): digest for scope, digest in wordings}
            self._new -= {hashes[each] for each in self._transaction.records_at("wording", hashes)}

    def holders(self, memory: Memory, digest: str) -> list[Memory]:
        """Memories of any status with these words. Of a crowd, those that matter to `memory`."""
        if digest in self._new:
            self._new.remove(digest)  # It is about to be stored.
            return []
        same_words = Selection(scopes=[memory.scope], digest=digest)
        found = self._transaction.find(same_words, limit=_CROWD)
        # One value may stand under thousands of keys, and one licence in thousands of files.
        if len(found) == _CROWD:
            uri = memory.source.uri if memory.tier == "passage" else None
            own = replace(same_words, key=memory.key, source_uri=uri)
            for selection in (replace(own, statuses=["active"]), own):
                found += self._transaction.find(selection, limit=_CROWD)
        if self._secret and (
            other := self._transaction.record("wording", self._hash(memory.scope, digest))
        ):
            holders = self._transaction.get([other]).values()
            found += [each for each in holders if not is_withdrawn(self._transaction, each)]
        return found

    def remember(self, digest: str, holder: Memory) -> None:
        if self._secret is None:
            self._secret = secrets.token_hex(32)
            self._transaction.put_record("ledger", "secret", self._secret)
        self._transaction.put_record("wording", self._hash(holder.scope, digest), holder.id)

    def _hash(self, scope: str, digest: str) -> str:
        return hmac.digest(
            f"{self._secret}".encode(), f"{scope}\n{digest}".encode(), "sha256"
        ).hex()
