"""The episodes that a request may read: those for a query, and those around one."""

from collections.abc import Callable, Collection

from covey.model import Memory
from covey.model.episode import split_turns
from covey.recall import Candidate, Query
from covey.recall.episodes import Stretch, find_stretches, quote
from covey.recall.episodes.failures import same_failures
from covey.recall.episodes.matches import rank_episodes
from covey.recall.episodes.scores import MATCH, as_probability, score_for
from covey.service.context import Context
from covey.store import Selection
from covey.text import terms

_AROUND = 3
_LONGEST_CONVERSATION = 5000
_LEAST_TERMS, _ENOUGH_CHARS = 5, 200


def episode_budget(budget: int) -> int:
    """The tokens for episodes beside a budget for notes. A decision must arrive whole."""
    return budget + budget // 3


def stretches_for(
    ctx: Context,
    query: Query,
    *,
    wanted: Callable[[Memory], bool] = lambda _: True,
    among: Collection[str] | None = None,
    gated: bool = True,
) -> list[Stretch]:
    """The stretches that are worth sending unasked. Without `gated`, the best of `among`."""
    if ctx.settings.episodes == "off":
        return []
    threshold = ctx.settings.threshold
    least = (MATCH if threshold is None else score_for(threshold)) if gated else None
    found = []
    for backend, scopes in ctx.episode_backends():
        with backend.index.episodes(query, scopes) as view:
            found += find_stretches(
                view,
                wanted=lambda each: worth_pushing(each) and wanted(each),
                among=among,
                least=least,
            )
    return sorted(found, key=lambda stretch: -stretch.score)


def quoted_for(ctx: Context, query: Query, tokens: int) -> list[Candidate]:
    """The episodes for a pack that has so many tokens left."""
    return quote(stretches_for(ctx, query), tokens, reason="matches the task")


def search_all(ctx: Context, query: Query, limit: int) -> list[Candidate]:
    """The best of all tiers, however weak. `relevant` says whether one would be sent unasked."""
    found = ctx.rank(query, limit=limit)
    for backend, scopes in ctx.episode_backends():
        with backend.index.episodes(query, scopes) as view:
            found += [
                Candidate(
                    memory=each, score=as_probability(score), relevant=score >= MATCH, reason="said"
                )
                for each, score in rank_episodes(view, limit)
            ]
    return sorted(found, key=lambda candidate: -candidate.score)[:limit]


def worth_pushing(episode: Memory) -> bool:
    """False for what is only for search, or for the agent that meets the same error."""
    if episode.kind == "failure" or episode.misled > episode.helped:
        return False
    if episode.kind == "commit" and episode.files and not episode.anchors:
        return False  # Its files were gone by the time that it was imported.
    if episode.heading:
        return True  # A turn that answers another may settle much in two words.
    # "Done." and "A few fixes" tell nothing, and a report's task is not what it found.
    told = " ".join(text for speaker, text in split_turns(episode.text) if speaker != "Task")
    return len(terms(told[:_ENOUGH_CHARS])) >= _LEAST_TERMS


def fixes_for(ctx: Context, query: Query) -> list[Memory]:
    """The failures whose error is the query's text."""
    found = []
    for backend, scopes in ctx.episode_backends() if ctx.settings.episodes != "off" else ():
        with backend.index.episodes(query, scopes) as view:
            found += same_failures(view, query.text)
    return found


def conversation(
    ctx: Context, session: str, agent_id: str | None, limit: int = _LONGEST_CONVERSATION
) -> list[Memory]:
    """One agent's episodes in one conversation, in the order said."""
    selection = Selection(statuses=["active"], tier="episode", session=session)
    own = (each for each in ctx.select(selection, limit=limit) if each.agent_id == agent_id)
    return sorted(own, key=lambda each: (each.at, each.seq))


def around(ctx: Context, episode: Memory) -> list[Memory]:
    """The few episodes before and after one, in the order said."""
    if episode.tier != "episode" or not episode.session:
        return []
    said = conversation(ctx.reading([episode.scope]), episode.session, episode.agent_id)
    before = [each for each in said if (each.at, each.seq) < (episode.at, episode.seq)]
    after = [each for each in said[len(before) :] if each.id != episode.id]
    return before[-_AROUND:] + after[:_AROUND]
