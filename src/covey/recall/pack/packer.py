"""From ranked candidates to the text that one reader gets."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from covey.checkout import Checkout
from covey.model import CoveyError, Explanation, Lead, Memory, Pack
from covey.recall.pack import frame
from covey.recall.pack.excerpt import excerpt
from covey.recall.pack.freshness import CheckedMemory, Lookup, version_for_reader
from covey.recall.pack.freshness import check_freshness as check_freshness
from covey.recall.pack.likeness import close, says_the_same
from covey.recall.pack.reach import paths_in, within
from covey.recall.query import Candidate
from covey.settings import Settings
from covey.text import count_tokens

OVER_BUDGET = "over budget"
OVER_RULE_BUDGET = "over the budget for rules"
OVER_EPISODE_BUDGET = "over the budget for episodes"
MOST_LEADS = 3
_PASSAGE_TOKENS = 140
_FRAME_TOKENS = count_tokens(frame.frame([]))


def check_budget(budget: int) -> None:
    """Refuse a budget that the frame alone would fill."""
    if budget <= _FRAME_TOKENS:
        raise CoveyError(
            "budget_too_small",
            f"A budget of {budget} tokens cannot hold any memory. One note takes about 100 "
            "with its frame, and the default is 600.",
        )


@dataclass(slots=True)
class _Share:
    """A number of tokens, and how many are taken."""

    budget: int
    used: int = 0

    @property
    def left(self) -> int:
        return self.budget - self.used


@dataclass(slots=True)
class _Group:
    """Notes on one point, each with its line. They are shown together, the newer first."""

    first: Memory
    lines: list[tuple[Memory, str]] = field(default_factory=list)


class Packer:
    """Takes candidates in order, and keeps those that hold here, say something new and fit.

    The text has notices, notes, episodes, rules and leads, in that order. Episodes have
    `episode_budget`, or without one what the notes leave. Leads have what all others leave.
    """

    def __init__(
        self,
        *,
        budget: int,
        chars: int | None,
        query: str,
        skip: Collection[str],
        checkout: Checkout | None,
        lookup: Lookup,
        files: Sequence[str] = (),
        rule_budget: int = 0,
        episode_budget: int | None = None,
        leads: int = 0,
    ) -> None:
        self._chars, self._query, self._skip, self._files = chars, query, skip, files
        self._checkout, self._lookup, self._most_leads = checkout, lookup, leads
        self._notes, self._rules = _Share(budget, _FRAME_TOKENS), _Share(rule_budget)
        self._episodes = self._notes if episode_budget is None else _Share(episode_budget)
        self._length = len(frame.frame([]))
        self._notices: list[str] = []
        self._groups: list[_Group] = []
        self._rule_lines: list[str] = []
        self._waiting: list[Candidate] = []
        self._known: list[Memory] = []
        self._held: dict[str, Candidate] = {}
        self._sent: dict[str, Memory] = {}
        self._verdicts: dict[str, Explanation] = {}

    @property
    def rule_tokens(self) -> int:
        """What the rules in the pack take."""
        return self._rules.used

    @property
    def episode_room(self) -> int:
        """The tokens that are left for episodes."""
        return self._episodes.left

    @property
    def episode_tokens(self) -> int:
        """What the episodes take of a budget of their own, once `pack` has been called."""
        return 0 if self._episodes is self._notes else self._episodes.used

    def remark(self, notices: Iterable[str]) -> None:
        """Add covey's own lines. The caller has already decided that they are worth their cost."""
        lines = list(map(frame.inert, notices))
        self._notices += lines
        self._notes.used += tokens_of(lines)
        self._length += sum(len(line) + 1 for line in lines)

    def require(self, candidate: Candidate) -> bool:
        """Add a memory that the reader asked for by number, whatever its state in the checkout."""
        checked = check_freshness(candidate.memory, self._checkout)
        fits = any(self._add(candidate, g) for g in (self._with_conflicting(checked), [checked]))
        if not fits:
            self._explain(candidate, OVER_BUDGET)
        return fits

    def offer(self, candidate: Candidate) -> None:
        """Add a candidate if it deserves a place. An episode waits until the notes have theirs."""
        if candidate.memory.tier == "episode":
            self._waiting.append(candidate)
            return
        if not candidate.relevant and (older := self._overruled_by(candidate.memory)):
            candidate = replace(candidate, relevant=True, reason=f"newer, on the point of {older}")
        if checked := self._admit(candidate, lead=candidate.lead):
            if not candidate.relevant:
                self._hold(candidate, candidate.reason)
            elif not self._add(candidate, self._with_conflicting(checked)):
                self._hold(candidate, OVER_BUDGET)
            elif checked.memory.id != candidate.memory.id:
                self._explain(candidate, f"this checkout has the code of {checked.memory.id}")

    def offer_rule(self, candidate: Candidate) -> None:
        """Add a rule in its short form, from the budget for rules."""
        if checked := self._admit(candidate):
            group = self._unsent(self._with_conflicting(checked))
            lines = [frame.rule_line(self._cut(each.memory), each.labels) for each in group]
            lines = lines if self._rule_lines else [frame.RULES, *lines]
            if self._take(self._rules, lines):
                self._rule_lines += lines
                self._record(candidate, group)
            else:
                self._explain(candidate, OVER_RULE_BUDGET)

    def pack(self, seq: int, *, ending: bool = True) -> Pack:
        """The result. Call it once. Its `ending` is the leads and the count of what did not fit."""
        lines = [*self._notices]
        for group in self._groups:
            group.lines.sort(key=lambda each: (each[0].at, each[0].recorded_at), reverse=True)
            lines += (text for _, text in group.lines)
        for candidate in self._waiting:
            lines += self._quote(candidate)
        lines += self._rule_lines
        leads, last = self._ending() if ending else ([], [])
        text = frame.frame([*lines, *last]) if lines or leads else ""
        return Pack(
            text=text,
            tokens=count_tokens(text),
            seq=seq,
            memories=tuple(self._sent.values()),
            leads=tuple(leads),
            explain=tuple(self._verdicts.values()),
        )

    def _admit(self, candidate: Candidate, *, lead: bool = False) -> CheckedMemory | None:
        """The version to send, or None, with the reason noted, if the reader should not get it."""
        verdict = self._verdicts.get(candidate.memory.id)
        if verdict and (verdict.sent or not candidate.relevant):
            return None
        if not (candidate.relevant or lead):
            self._explain(candidate, candidate.reason)
            return None
        checked = check_freshness(candidate.memory, self._checkout)
        checked = version_for_reader(checked, self._checkout, self._lookup)
        if reason := self._objection(checked):
            self._explain(candidate, reason)
            return None
        return checked

    def _objection(self, checked: CheckedMemory) -> str | None:
        memory = checked.memory
        if memory.id in self._skip:
            self._known.append(memory)
            return "already told"
        if memory.expires and memory.has_expired():
            return f"expired on {memory.expires[:10]}"
        if memory.reach and self._paths and not within(memory.reach, self._paths):
            return f"holds only for {', '.join(memory.reach[:3])}"
        if checked.obsolete:
            return "its code is gone from this checkout"
        same = self._repeated(memory)
        return same and f"near-copy of {same}"

    def _overruled_by(self, memory: Memory) -> str | None:
        """The id of a note in the pack on whose point this memory is the later word."""
        sent = (group.first for group in self._groups)
        return next((each.id for each in sent if each.at < memory.at and close(memory, each)), None)

    def _repeated(self, memory: Memory) -> str | None:
        """The id of a memory that the reader has or gets, and that says the same."""
        for other in () if memory.tier == "episode" else self._known:
            apart = other.id in (memory.id, *memory.conflicts)
            covers = not apart and other.reach in ((), memory.reach)
            if covers and says_the_same(memory.text, other.text):
                return other.id
        return None

    @cached_property
    def _paths(self) -> list[str]:
        return [*self._files, *paths_in(self._query, self._checkout)]

    def _with_conflicting(self, checked: CheckedMemory) -> list[CheckedMemory]:
        """Both sides of a conflict go together, newer first, or a reader would trust just one."""
        ids = checked.memory.conflicts[:3]
        others = (self._lookup(id_) for id_ in ids if id_ not in self._skip)
        group = [checked, *(check_freshness(other, self._checkout) for other in others if other)]
        return sorted(group, key=lambda one: (one.memory.at, one.memory.recorded_at), reverse=True)

    def _unsent(self, group: Iterable[CheckedMemory]) -> list[CheckedMemory]:
        return [checked for checked in group if checked.memory.id not in self._sent]

    def _add(self, candidate: Candidate, group: Sequence[CheckedMemory]) -> bool:
        group = self._unsent(group)
        lines = [frame.line(self._cut(checked.memory), checked.labels) for checked in group]
        if not self._take(self._notes, lines):
            return False
        place = next((each for each in self._groups if close(candidate.memory, each.first)), None)
        if place is None:
            self._groups.append(place := _Group(candidate.memory))
        place.lines += zip((checked.memory for checked in group), lines, strict=True)
        self._record(candidate, group)
        return True

    def _quote(self, candidate: Candidate) -> list[str]:
        if candidate.later and not (candidate.later in self._sent or candidate.later in self._skip):
            self._explain(candidate, f"{candidate.later} may overrule it, and is not sent")
            return []
        if not (checked := self._admit(candidate)):
            return []
        turns = candidate.quote or self._cut(checked.memory).text
        lines = frame.episode_lines(checked.memory, turns, checked.labels)
        if not self._take(self._episodes, lines):
            self._explain(candidate, OVER_EPISODE_BUDGET)
            return []
        self._record(candidate, [checked])
        return lines

    def _ending(self) -> tuple[list[Lead], list[str]]:
        """The leads, and the last lines. What passed the gate but did not fit leads first."""
        held = [each for key, each in self._held.items() if key not in self._sent]
        held = [each for each in held if not self._repeated(each.memory)]
        missed = [each.memory for each in held if each.relevant]
        shares = {id(each): each for each in (self._notes, self._rules, self._episodes)}
        spare = _Share(sum(share.left for share in shares.values()))
        counted = bool(missed) and self._take(spare, [frame.held_back(missed)])
        leads: list[Lead] = []
        lines: list[str] = []
        for candidate in sorted(held, key=lambda each: not each.relevant):
            memory = candidate.memory
            # A section of an instruction file has no `seq`, and cannot be opened by its id.
            openable = memory.seq and lead_mark(memory.id) not in self._skip
            if len(leads) == self._most_leads or not openable:
                continue
            lead = Lead(id=memory.id, text=frame.opening_words(memory))
            more = [*([] if leads else [frame.LEADS]), frame.lead_line(lead)]
            if self._take(spare, more):
                leads, lines = [*leads, lead], lines + more
                self._explain(candidate, f"named as a lead: {self._verdicts[lead.id].reason}")
        named = {lead.id for lead in leads}
        missed = [memory for memory in missed if memory.pinned or memory.id not in named]
        return leads, [*lines, frame.held_back(missed)] if counted and missed else lines

    def _hold(self, candidate: Candidate, reason: str) -> None:
        self._held[candidate.memory.id] = candidate
        self._explain(candidate, reason)

    def _take(self, share: _Share, lines: Sequence[str]) -> bool:
        length = self._length + sum(len(line) + 1 for line in lines)
        tokens = tokens_of(lines)
        if tokens > share.left or (self._chars and length > self._chars):
            return False
        share.used, self._length = share.used + tokens, length
        return True

    def _record(self, candidate: Candidate, group: Iterable[CheckedMemory]) -> None:
        for memory in (checked.memory for checked in group):
            self._sent[memory.id] = replace(memory, data=None)
            own = memory.id == candidate.memory.id
            self._known += [] if memory.tier == "episode" else [memory]
            reason = candidate.reason if own else f"goes with {candidate.memory.id}"
            self._explain(replace(candidate, memory=memory), reason, sent=True)

    def _cut(self, memory: Memory) -> Memory:
        if memory.tier == "note":
            return memory
        budget = self._notes.budget
        tokens = max(min(_PASSAGE_TOKENS, budget // 2), budget // 5, _FRAME_TOKENS)
        return replace(memory, text=excerpt(memory.text, self._query, tokens))

    def _explain(self, candidate: Candidate, reason: str, *, sent: bool = False) -> None:
        memory = candidate.memory
        self._verdicts[memory.id] = Explanation(
            id=memory.id,
            text=memory.text[:200],
            score=round(candidate.score, 3),
            sent=sent,
            reason=reason,
        )


class Reader(Protocol):
    """Whom a pack is for: the part of a request's context that packing needs."""

    @property
    def checkout(self) -> Checkout | None: ...

    @property
    def settings(self) -> Settings: ...

    def get(self, memory_id: str) -> Memory | None: ...


def packer_for(
    reader: Reader,
    *,
    budget: int,
    query: str = "",
    files: Sequence[str] = (),
    skip: Collection[str] = (),
    chars: int | None = None,
    rule_budget: int = 0,
    episode_budget: int | None = None,
) -> Packer:
    """A packer for one reader, who works on `files` and has been told `skip`."""
    return Packer(
        budget=budget,
        chars=chars,
        query=query,
        files=files,
        skip=skip,
        checkout=reader.checkout,
        lookup=reader.get,
        rule_budget=rule_budget,
        episode_budget=episode_budget,
        leads=MOST_LEADS if reader.settings.leads else 0,
    )


def lead_mark(memory_id: str) -> str:
    """The entry in `skip` for a memory that the reader has had as a lead, and may yet get whole."""
    return f"lead {memory_id}"


def tokens_of(lines: Iterable[str]) -> int:
    """What some lines add to a pack, with their line ends."""
    return sum(count_tokens(line) + 1 for line in lines)
