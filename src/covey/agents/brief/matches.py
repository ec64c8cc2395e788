"""What memory holds for a task. It is the slow part of a brief, and can be found ahead of it."""

from dataclasses import dataclass

from covey.recall import Candidate, Query
from covey.recall.episodes import Stretch
from covey.recall.episodes.worth import pieces_of
from covey.service import Context
from covey.service.episodes import stretches_for


@dataclass(frozen=True, slots=True)
class Matches:
    """The notes and the stretches for a query, before any are left out as already heard."""

    notes: list[Candidate]
    stretches: list[Stretch]
    _basis: tuple[object, ...]

    @classmethod
    def find(cls, ctx: Context, query: Query) -> "Matches":
        basis = _basis(ctx, query)
        found = cls(ctx.rank(query), stretches_for(ctx, query), basis)
        pieces_of(found.stretches)  # Their paragraphs are kept for the quotes.
        return found

    def hold_for(self, ctx: Context, query: Query) -> bool:
        """Whether `find` would give the same now, to this reader."""
        return self._basis == _basis(ctx, query)


def _basis(ctx: Context, query: Query) -> tuple[object, ...]:
    episodes = [scopes for _, scopes in ctx.episode_backends()]
    return query, ctx.caller.folder, ctx.scopes, episodes, ctx.settings, ctx.heads()
