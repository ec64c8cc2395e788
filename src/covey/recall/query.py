"""What goes into ranking, and what comes out."""

from dataclasses import dataclass

from covey.model import Memory


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """A task or a question, with what is known of its reader."""

    text: str
    description: str = ""
    """The few words that name the task, where the host has them."""
    files: tuple[str, ...] = ()
    """Those that the reader is working on, relative to the project."""
    session: str | None = None
    """Writes from the reader's own session rank higher."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """A ranked memory, with the gate's verdict on it."""

    memory: Memory
    score: float
    relevant: bool
    """Whether it passed the gate, and so is worth sending unasked."""
    reason: str
    """Why it passed or did not, in a few words for a person. It quotes no memory text."""
    lead: bool = False
    """True for a near miss that is worth naming in one line."""
    quote: str = ""
    """For an episode, the turns to send in place of its text."""
    later: str | None = None
    """The id of an episode that may overrule it, and without which it is not sent."""
