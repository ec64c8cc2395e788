"""Brings a source's drafts into step with the store, in transactions too short to delay a brief."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from covey.learn import Labels, clean, prepare, redact
from covey.learn.wording import Wordings, is_withdrawn, text_hash
from covey.model import CoveyError, Draft, Memory
from covey.service import Context, writes
from covey.sources.prose import word_count
from covey.store import Selection, Transaction

_BATCH = 25
_SAMPLES = 200

Step = Callable[[int, int], None]
_Pair = tuple[Draft, Memory]


@dataclass(slots=True)
class Change:
    """What a source did to the store or, in a dry run, would do."""

    added: int = 0
    removed: int = 0
    excluded: int = 0
    elsewhere: int = 0
    """Notes that another source holds, and that this one must bring if that one drops them."""
    texts: list[str] = field(default_factory=list)
    """In a dry run: the first of what would be added, redacted."""

    def include(self, other: "Change") -> None:
        self.added += other.added
        self.removed += other.removed
        self.excluded += other.excluded
        self.elsewhere += other.elsewhere
        self.texts += other.texts[: _SAMPLES - len(self.texts)]


def safe(text: str) -> str:
    """Call before a reader cuts the text up: the second half of a key does not look like one."""
    return redact(clean(text))


def sync_source(
    ctx: Context,
    uri: str,
    drafts: Sequence[Draft],
    *,
    source_type: str | None = None,
    dry_run: bool = False,
    by: Context | None = None,
    step: Step | None = None,
) -> Change:
    """Make these drafts, whose `source.uri` is `uri`, all that the store holds from that source.

    What is unchanged keeps its id, and what was forgotten or corrected stays so. It is safe to
    repeat after an interruption. `step(done, total)` is called before each transaction. `by`
    takes back what is stale, for an author who may write but not remove.
    """
    change, scope = Change(), ctx.write_scope
    own = Selection(scopes=[scope], source_uri=redact(uri), source_type=source_type)
    held = ctx.backend(scope).store.find(own)
    wanted = _less_forgotten(ctx, _prepared(ctx, drafts, change), held, change)
    standing = [old for old in held if old.status in ("active", "quarantined")]
    stale = [old for old in standing if not _still_says(wanted.get(text_hash(old)), old)]
    # A person's correction of a passage keeps its source, in which its words never stood.
    stale = [old for old in stale if old.tier == "note" or not (old.supersedes and drafts)]
    leaving = {old.id for old in stale}
    new = [pair for pair in wanted.values() if not _is_held(ctx, pair[1], leaving, change)]
    change.removed = len(stale)
    if edit := _edited_note(stale, new):
        old, pair = edit
        stale.remove(old)
        new[new.index(pair)] = (replace(pair[0], supersedes=old.id), pair[1])
    # First, or an edited note would seem to repeat or contradict its own earlier wording.
    for start in range(0, 0 if dry_run else len(stale), _BATCH):
        ids = [old.id for old in stale[start : start + _BATCH]]
        (by or ctx).writer(scope).withdraw(ids, ctx.caller)
    for old in standing if not dry_run else ():
        if old.status == "active" and old.id not in leaving and text_hash(old) in wanted:
            _relabel(by or ctx, old, wanted[text_hash(old)])
    _write(ctx, new, change, dry_run, step)
    return change


def add_new(
    ctx: Context, drafts: Sequence[Draft], *, dry_run: bool = False, hurried: bool = False
) -> Change:
    """Add those whose words the scope has never held: to read a thing again confirms nothing.

    A `hurried` one leaves its passages to be embedded in the background.
    """
    change = Change()
    pairs = _prepared(ctx, drafts, change).values()
    new = [pair for pair in pairs if not _holders(ctx, pair[1])]
    _write(ctx, new, change, dry_run, None, hurried)
    return change


def latest_seq(ctx: Context, uri: str) -> int:
    """The last change to a source's memories. It moves when anyone removes or replaces them."""
    own = Selection(scopes=[ctx.write_scope], source_uri=redact(uri))
    return max((m.seq for m in ctx.backend(ctx.write_scope).store.find(own, limit=1)), default=0)


def _prepared(ctx: Context, drafts: Sequence[Draft], change: Change) -> dict[str, _Pair]:
    """Each draft with the memory that it would be, by the hash of its words."""
    pairs: dict[str, _Pair] = {}
    scope, exclude = ctx.write_scope, ctx.settings.exclude
    for draft in drafts if ctx.may_write else ():
        try:
            memory = prepare(
                draft, scope=scope, author=ctx.caller, checkout=ctx.checkout, exclude=exclude
            )
        except CoveyError as error:
            if error.code == "invalid_settings":
                raise
            change.excluded += error.code == "excluded"
        else:
            pairs.setdefault(text_hash(memory), (draft, memory))
    return pairs


def _less_forgotten(
    ctx: Context, wanted: dict[str, _Pair], held: list[Memory], change: Change
) -> dict[str, _Pair]:
    """An edit beside a forgotten passage must not bring its lines back inside a new one."""
    gone = {
        line
        for old in held
        if old.status == "forgotten" and not is_withdrawn(ctx.backend(old.scope).store, old)
        for line in _sayings(old.text)
    }
    standing = {text_hash(old) for old in held if old.status == "active"}
    kept = {}
    for words, (draft, memory) in wanted.items():
        lines = memory.text.split("\n")
        rest = [line for line in lines if gone.isdisjoint(_sayings(line))]
        if memory.tier == "note" or words in standing or rest == lines:
            kept[words] = (draft, memory)
        else:
            kept |= _prepared(ctx, [replace(draft, text="\n".join(rest))], change)
    return kept


def _sayings(text: str) -> Iterator[str]:
    return (line.strip(" -*+") for line in text.split("\n") if word_count(line) >= 4)


def _still_says(pair: _Pair | None, old: Memory) -> bool:
    if pair is None:
        return False
    new, place = pair[1], old.source.place or ""
    # Each edit moves the lines below it, which is not worth a new memory; a new page number is.
    moved = place.startswith("page") and place != new.source.place
    # A confirmation may have added to the reason that the store holds.
    return not moved and (new.why or "").rstrip(".") in (old.why or "")


def _relabel(ctx: Context, old: Memory, pair: _Pair) -> None:
    """The same words under new front matter, or read by a newer covey, keep their id."""
    draft, new = pair
    labels = Labels(
        when=None if old.when else new.when,
        reach=new.reach if new.reach != old.reach else None,
        kind=new.kind if draft.kind and new.kind != old.kind else None,
        at=new.at if draft.commit and new.at < old.at else None,
    )
    if labels != Labels():
        ctx.writer(old.scope).describe(old.id, ctx.caller, labels)


def _holders(ctx: Context, memory: Memory) -> list[Memory]:
    store = cast(Transaction, ctx.backend(memory.scope).store)  # `holders` only reads
    return Wordings(store).holders(memory, text_hash(memory))


def _is_held(ctx: Context, memory: Memory, leaving: set[str], change: Change) -> bool:
    holders = [each for each in _holders(ctx, memory) if each.id not in leaving]
    standing = [each for each in holders if each.status in ("active", "quarantined")]
    if standing and all(each.reach != memory.reach for each in standing):
        return any(each.source.uri == memory.source.uri for each in standing)
    if any(each.source.uri == memory.source.uri for each in standing):
        return True
    if not standing:
        return any(each.status == "forgotten" or _was_corrected(ctx, each) for each in holders)
    change.elsewhere += memory.tier == "note"
    return memory.tier == "note"  # each file keeps its own copy of a passage


def _was_corrected(ctx: Context, old: Memory) -> bool:
    """By someone else: a file that takes back its own edit may say again what it said before."""
    successor = ctx.get(old.superseded_by or "")
    return successor is None or successor.source.uri != old.source.uri


def _edited_note(stale: list[Memory], new: list[_Pair]) -> tuple[Memory, _Pair] | None:
    """One note gone and one come in its place is a correction, of which running agents are told."""
    before = [old for old in stale if old.tier == "note" and old.status == "active"]
    after = [pair for pair in new if pair[1].tier == "note"]
    if len(before) == len(after) == 1 and before[0].source.place == after[0][1].source.place:
        return before[0], after[0]
    return None


def _write(
    ctx: Context,
    new: list[_Pair],
    change: Change,
    dry_run: bool,
    step: Step | None,
    hurried: bool = False,
) -> None:
    if dry_run:
        change.include(Change(added=len(new), texts=[memory.text for _, memory in new]))
        return
    for start in range(0, len(new), _BATCH):
        if step:
            step(start, len(new))
        entries = [
            writes.entry_for(
                ctx, draft, False, ctx.caller, embed_later=hurried and draft.tier == "passage"
            )
            for draft, _ in new[start : start + _BATCH]
        ]
        outcomes = [each.outcome for each in writes.admit(ctx, entries) if each]
        change.elsewhere += outcomes.count("confirmed")
        change.added += len(outcomes) - outcomes.count("confirmed")
