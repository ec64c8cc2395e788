"""The second step: which paragraphs of some stretches to send, within a budget."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from covey.recall.episodes.paragraphs import Paragraph, opening
from covey.recall.episodes.scores import as_probability
from covey.recall.episodes.stretches import Stretch
from covey.recall.episodes.worth import Piece, pieces_of, worth_of
from covey.recall.query import Candidate
from covey.text import count_tokens

HEAD_TOKENS = 45
"""About what an episode's id, kind, date and labels take."""
_TURN_TOKENS = 5
"""What a speaker's name, and the marks for what is left out, add to a paragraph."""
_REPLY_TOKENS, _REPLY_CHARS = 50, 280
_LEAST_WORTH = 0.025
"""The chance of being needed at which a paragraph of the usual length is worth its tokens."""
_USUAL_TOKENS, _THRIFT = 80, 0.7
_WHOLE_COMMIT_TOKENS = 350

_Key = tuple[str, int, int]


class _Choice:
    """Paragraphs taken one by one, each with all that must not be left out beside it."""

    def __init__(self, stretches: Sequence[Stretch], budget: int, told: Collection[str]) -> None:
        self.chosen: dict[str, dict[_Key, Piece]] = {}
        """By the id of each stretch's best episode."""
        self._left, self._told = budget, told
        self._openings: dict[str, Paragraph | None] = {}
        every = pieces_of(stretches)
        weighed = zip(worth_of(every).tolist() if every else (), every, strict=True)
        self.ranked = sorted(
            (
                (worth / ((piece.paragraph.tokens + 20) / _USUAL_TOKENS) ** _THRIFT, piece)
                for worth, piece in weighed
                if piece.episode.id not in told
            ),
            key=lambda each: -each[0],
        )
        self._by_episode: dict[str, list[Piece]] = defaultdict(list)
        self._best: dict[str, Piece] = {}
        for _, piece in self.ranked:
            self._by_episode[piece.episode.id].append(piece)
            # What follows a stretch's last word is on another subject, and amends nothing.
            if piece.episode.at <= piece.stretch.last.at:
                self._best.setdefault(piece.stretch.best.id, piece)

    def take(self, piece: Piece) -> bool:
        """Add it with the later words on it. False if they do not all fit."""
        own = self.chosen.get(piece.stretch.best.id)
        if own and _key(piece) in own:
            return True
        if piece.paragraph.tokens + _TURN_TOKENS + HEAD_TOKENS * (not own) > self._left:
            return False
        new = {
            _key(each): each
            for each in self._with_later_words(piece)
            if _key(each) not in self.chosen.get(each.stretch.best.id, ())
        }
        stretches = {each.stretch.best.id: each.stretch for each in new.values()}
        cost = sum(each.paragraph.tokens + _TURN_TOKENS for each in new.values()) + sum(
            HEAD_TOKENS + count_tokens(_order(stretch.later))
            for id_, stretch in stretches.items()
            if id_ not in self.chosen
        )
        if cost > self._left:
            return False
        self._left -= cost
        for key, each in new.items():
            self.chosen.setdefault(each.stretch.best.id, {})[key] = each
        return True

    def _with_later_words(self, piece: Piece) -> Iterator[Piece]:
        stretch = piece.stretch
        yield piece
        yield from self._pushback(piece)
        if piece.episode.at < stretch.last.at:
            closing = self._by_episode[stretch.last.id]
            asked = [each for each in closing if each.paragraph.speaker == "User"]
            for each in (*asked[:1], *[each for each in closing if each not in asked][:1]):
                yield each
                yield from self._pushback(each)
        if later := self._best.get(stretch.later or ""):
            yield from self._with_later_words(later)

    def _pushback(self, piece: Piece) -> Iterator[Piece]:
        """The user's reply, unless it is long enough to be on a subject of its own."""
        reply = piece.stretch.replies.get(piece.episode.id)
        if reply is None or reply.id in self._told:
            return
        if reply.id not in self._openings:
            self._openings[reply.id] = opening(reply, _REPLY_CHARS)
        said = self._openings[reply.id]
        most = _REPLY_TOKENS if said and said.reasons else _REPLY_TOKENS // 3
        if said and said.tokens <= most and not said.text.startswith("/"):
            yield Piece(piece.stretch, reply, said)


def quote(
    stretches: Sequence[Stretch], budget: int, *, reason: str, told: Collection[str] = ()
) -> list[Candidate]:
    """A candidate for each stretch that is worth quoting, after any that may amend it."""
    if not stretches or stretches[0].best.id in told:
        return []
    choice, first = _Choice(stretches, budget, told), stretches[0]
    # A commit's message was written to be read whole.
    whole = first.best.kind == "commit" and count_tokens(first.best.text) <= _WHOLE_COMMIT_TOKENS
    heard: set[bool] = set()
    for worth, piece in choice.ranked:
        # Of the best stretch, each side's best paragraph goes however little it seems worth.
        asks, leading = piece.paragraph.speaker in ("User", "Task"), piece.stretch is first
        wanted = worth >= _LEAST_WORTH or (leading and (whole or asks not in heard))
        if wanted and choice.take(piece) and leading:
            heard.add(asks)
    by_id = {stretch.best.id: stretch for stretch in stretches}

    def latest_first(id_: str | None) -> list[str]:
        return [*latest_first(by_id[id_].later), id_] if id_ and id_ in choice.chosen else []

    # A stretch goes by the episode of its best paragraph, for `covey show` to start from.
    leads = {id_: next(iter(own.values())).episode for id_, own in choice.chosen.items()}
    candidates = []
    for id_ in dict.fromkeys(each for one in choice.chosen for each in latest_first(one)):
        later = by_id[id_].later
        later = leads[later].id if later and later in leads else later
        lines = [_order(later)] if later else []
        pieces = (piece for _, piece in sorted(choice.chosen[id_].items()))
        for _, own in groupby(pieces, lambda piece: piece.episode.id):
            lines += spoken(piece.paragraph for piece in own)
        match = as_probability(by_id[id_].score)
        candidates.append(
            Candidate(
                memory=leads[id_],
                score=match,
                relevant=True,
                reason=f"{reason} ({match:.2f})",
                quote="\n".join(lines),
                later=later,
            )
        )
    return candidates


def spoken(chosen: Iterable[Paragraph]) -> list[str]:
    """Paragraphs of one episode as a line for each turn, with a mark for what is left out."""
    lines = []
    for (_, speaker), own in groupby(chosen, lambda each: (each.turn, each.speaker)):
        parts, place, rest = [f"{speaker}:"] if speaker else [], 0, 0
        for each in own:
            parts.append(each.text if each.place == place else f"… {each.text}")
            place, rest = each.place + 1, each.rest
        lines.append(" ".join(parts) + " …" * bool(rest))
    return lines


def cost(candidate: Candidate) -> int:
    """The tokens that a quoted episode takes in a brief."""
    return HEAD_TOKENS + count_tokens(candidate.quote.replace("\n", "\n  > "))


def _key(piece: Piece) -> _Key:
    """In the order said."""
    return f"{piece.episode.at} {piece.episode.id}", piece.paragraph.turn, piece.paragraph.place


def _order(later: str | None) -> str:
    return f"(Said before {later}, which wins where they differ.)" if later else ""
