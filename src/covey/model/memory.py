"""A memory, the draft that it starts as, and the events that change it."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

Tier = Literal["note", "passage", "episode", "data"]
"""`data` is kept for the program that wrote it, and never ranked or put in a brief."""
Status = Literal["active", "superseded", "quarantined", "forgotten"]
Outcome = Literal["created", "confirmed", "superseded", "conflict", "quarantined"]
Freshness = Literal["fresh", "changed", "gone", "unknown"]
EventType = Literal[
    "created",
    "confirmed",
    "superseded",
    "conflict",
    "quarantined",
    "approved",
    "settled",
    "forgotten",
    "purged",
    "pinned",
    "unpinned",
    "helped",
    "misled",
    "disputed",
    "used",
    "cued",
    "guarded",
    "unguarded",
    "expired",
    "undone",
    "redacted",
    "evicted",
]
"""`redacted`: it quoted a purged memory in its heading, task or cues. `evicted`: it is deleted."""

RANKED: tuple[Tier, ...] = ("note", "passage")
"""The tiers that are ranked together. Episodes have a ranker of their own."""

DERIVED = "derived"
"""The type of source of what covey's own language model wrote."""

MAIN = "main"
"""The agent type of the one that talks to the user."""

ID_PATTERN = r"m\d[0-9a-z]{10}"
"""A regular expression for a whole id."""
_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def new_id() -> str:
    """53 random bits, short enough for a model to quote whole and never an English word."""
    digit, bits = divmod(secrets.randbelow(10 << 50), 1 << 50)
    return f"m{digit}" + "".join([_ID_ALPHABET[bits >> shift & 31] for shift in range(0, 50, 5)])


def timestamp(moment: datetime | None = None) -> str:
    """A moment (now, by default) in the one stored spelling, which sorts as text."""
    moment = moment or datetime.now(UTC)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """Where a memory came from."""

    type: str = "write"
    uri: str | None = None
    place: str | None = None
    """Where in the file or transcript: `page 3`, `line 40`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Anchor:
    """What a cited file looked like when the memory was written."""

    path: str
    fingerprint: str
    identifiers: tuple[str, ...] = ()
    """Names in the memory's text that the file contained."""
    marks: tuple[str, ...] = ()
    """Hashes of the parts of the file that the memory is about."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Guard:
    """The edits and commands that are refused once, with a note as the reason."""

    files: tuple[str, ...] = ()
    """Patterns of paths."""
    commands: tuple[str, ...] = ()
    """Texts, any of which stops a command that holds it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Author:
    """Who did something."""

    person: str | None = None
    api_key: str | None = None
    """The name of the key, never the key."""
    agent: str | None = None
    agent_id: str | None = None
    session: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
    """Something to remember, as it was said: not yet checked, redacted or anchored."""

    text: str
    why: str | None = None
    when: str | None = None
    """The tasks and symptoms for which it matters. Indexed, and not sent in briefs."""
    cues: tuple[str, ...] = ()
    """Like `when`, but not from its writer: an error that was met, a task that it helped."""
    expires: str | None = None
    reach: tuple[str, ...] = ()
    """Patterns of the paths that it holds for. Empty is the whole project."""
    kind: str | None = None
    topic: str | None = None
    key: str | None = None
    pinned: bool = False
    files: tuple[str, ...] = ()
    supersedes: str | None = None
    at: str | None = None
    scope: str | None = None
    tier: Tier = "note"
    heading: str | None = None
    task: str | None = None
    source: Source = Source()
    commit: str | None = None
    """The commit that it came from, if that is not the one that is checked out."""
    data: str | None = None
    idempotency_key: str | None = None
    expected_seq: int | None = None
    """The `seq` at which its writer saw what it supersedes. A change since then refuses it."""
    whole: bool = False
    """True for an edit of what it supersedes: a field that it leaves empty is meant to be."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory(Author):
    """One stored note, passage, episode or value, with its author and its present state."""

    id: str
    scope: str
    text: str
    at: str
    """When it was said."""
    recorded_at: str
    seq: int = 0
    """The place in the feed of its latest change."""
    tier: Tier = "note"
    kind: str = "finding"
    status: Status = "active"
    why: str | None = None
    when: str | None = None
    """The tasks and symptoms for which it matters. Indexed, and not sent in briefs."""
    cues: tuple[str, ...] = ()
    """Like `when`, but not from its writer: an error that was met, a task that it helped."""
    expires: str | None = None
    reach: tuple[str, ...] = ()
    """Patterns of the paths that it holds for. Empty is the whole project."""
    topic: str | None = None
    key: str | None = None
    pinned: bool = False
    files: tuple[str, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    guard: Guard | None = None
    heading: str | None = None
    """The section that a passage stood under."""
    task: str | None = None
    """What its author was working on, so that a like task finds it."""
    source: Source = Source()
    data: str | None = None
    """The JSON that a program stored, exact but for secrets. `text` says it in words."""
    branch: str | None = None
    commit: str | None = None
    supersedes: str | None = None
    superseded_by: str | None = None
    conflicts: tuple[str, ...] = ()
    """Active memories that it seems to contradict."""
    confirmations: int = 0
    """How many independent authors have said it again."""
    helped: int = 0
    misled: int = 0
    uses: int = 0
    """How many agents have opened or cited it, or said that it helped."""
    disputed: bool = False
    """Someone called it wrong, and nobody has settled that."""
    freshness: Freshness = "unknown"
    """For one reader's checkout. Set when it is read, and never stored."""

    def has_expired(self, now: str | None = None) -> bool:
        return self.expires is not None and self.expires <= (now or timestamp())


@dataclass(frozen=True, slots=True, kw_only=True)
class Event(Author):
    """One change in a store's feed. It holds no text, so text can be erased in one place."""

    seq: int
    type: EventType
    memory_id: str
    scope: str
    at: str
    related_id: str | None = None
    """The successor, or the other side of a conflict."""
