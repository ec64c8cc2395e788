"""The episodes that an agent is told: for its task, for the code in hand, and for an error."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

from covey.agents.brief.builder import BriefBuilder
from covey.agents.host import Action
from covey.agents.state import extend
from covey.agents.state.store import is_by
from covey.checkout.symbols import Sight, sight_of
from covey.model import Memory
from covey.recall import Candidate, Query
from covey.recall.episodes import Stretch, quote
from covey.recall.episodes.paragraphs import reasons_in
from covey.recall.episodes.quotes import cost
from covey.service.episodes import episode_budget, fixes_for, stretches_for
from covey.store import Selection

_MOST_CITING = 60
_FILES_PER_STEP = 4
_AT_THE_START = 0.9
"""The share of its room that a task's brief may take. The rest waits for the code that it opens."""
_GLIMPSE_TOKENS = 130
"""For an episode on the code that is being read, where the task does not call for it."""
_EDIT_TOKENS = 300
_FEW_CONVERSATIONS = 3


def add_episodes(brief: BriefBuilder, query: Query, found: list[Stretch] | None = None) -> None:
    """The turns that settle something about a task. `found` serve if it has heard none of them."""
    if brief.episode_room:
        wanted = _unheard(brief)
        said = (e for each in found or () for e in (*each.episodes, *each.replies.values()))
        if found is None or not all(map(wanted, said)):
            found = stretches_for(brief.ctx, query, wanted=wanted)
        _offer(brief, found, int(brief.episode_room * _AT_THE_START), "matches the task")


def add_new_episodes(brief: BriefBuilder, arrived: Sequence[Memory]) -> None:
    """What other agents have just said or reported on this agent's task."""
    task = brief.agent.task
    # The main agent gets its subagents' reports from its host, and is briefed at each prompt.
    ids = [each.id for each in arrived if each.tier == "episode" and not is_by(each, brief.agent)]
    if ids and brief.agent.id and task.text and brief.episode_room:
        query = brief.ask(task.text, task.description)
        found = stretches_for(brief.ctx, query, wanted=_unheard(brief), among=ids)
        _offer(brief, found, brief.episode_room // 2, "new, and matches the task")


def add_episodes_on_code(brief: BriefBuilder, actions: Sequence[Action]) -> None:
    """What was said about the code that these calls read or edit, once for each part of a file."""
    checkout, agent = brief.ctx.checkout, brief.agent
    if checkout is None or not brief.episode_room:
        return
    calls = [(a, path) for a in actions if not a.failed for path in (*a.edited, *a.opened)]
    for action, given in calls[:_FILES_PER_STEP]:
        path = checkout.relative(given)
        seen = f"{path} {action.lines} {action.new}".encode(errors="replace")
        about = f"code {zlib.crc32(seen)}"
        if path is None or about in agent.has:
            continue
        extend(agent.has, [about])
        names = (path, *checkout.former_names(path))
        citing = [each for name in names for each in _citing(brief, name)]
        if citing:
            sight = sight_of(checkout, path, action.lines, action.old, action.new)
            _add_citing(brief, citing, names, sight, editing=bool(action.edited))


def add_fix(brief: BriefBuilder, error: str) -> None:
    """What made the same error go away before. The latest fix is the one that holds."""
    for failure in fixes_for(brief.ctx, brief.ask(error))[:1]:
        if _unheard(brief)(failure):
            reason = "the fix of an error that it met"
            brief.offer(
                [
                    Candidate(
                        memory=failure, score=1, relevant=True, reason=reason, quote=failure.text
                    )
                ]
            )


def _citing(brief: BriefBuilder, path: str) -> list[Memory]:
    selection = Selection(statuses=["active"], tier="episode", file=path)
    found = brief.ctx.select(selection, limit=_MOST_CITING)
    return [each for each in found if each.id not in brief.agent.has]


def _add_citing(
    brief: BriefBuilder, citing: list[Memory], names: Sequence[str], sight: Sight, *, editing: bool
) -> None:
    task, wanted = brief.agent.task, _unheard(brief)
    query = replace(brief.ask(task.text or names[0], task.description), files=tuple(names))
    reason = f"about code in {names[0]}"

    def best(among: Iterable[Memory], *, gated: bool) -> list[Stretch]:
        ids = [each.id for each in among]
        return stretches_for(brief.ctx, query, wanted=wanted, among=ids, gated=gated) if ids else []

    def symbols(episode: Memory) -> set[str]:
        return {name for a in episode.anchors if a.path in names for name in a.identifiers}

    unspent = episode_budget(brief.ctx.budget) - brief.agent.spent_on_episodes
    # What names other parts of the file is about those.
    here = [e for e in citing if sight.whole or not symbols(e) or symbols(e) & sight.symbols]
    if found := best(filter(_says_why, here), gated=True):
        _offer(brief, found, _EDIT_TOKENS if editing else min(unspent, _EDIT_TOKENS), reason)
    elif not sight.whole:
        naming = [each for each in citing if symbols(each) & sight.symbols and _says_why(each)]
        _offer(brief, best(naming, gated=False), _EDIT_TOKENS, reason)
    elif sight.short and len({each.session or each.id for each in citing}) <= _FEW_CONVERSATIONS:
        # A file that is seldom talked about is what that talk was about.
        about_it = [e for e in citing if _says_why(e) and (symbols(e) or e.files[0] in names)]
        _offer(
            brief,
            best(about_it, gated=False),
            _EDIT_TOKENS if editing else min(unspent, _GLIMPSE_TOKENS),
            reason,
        )


def _says_why(episode: Memory) -> bool:
    return episode.kind != "commit" or reasons_in(episode.text) > 1


def _offer(brief: BriefBuilder, found: Sequence[Stretch], tokens: int, reason: str) -> None:
    offered = [each for each in brief.offers if each.memory.tier == "episode"]
    room = min(tokens, brief.episode_room - sum(map(cost, offered)))
    told = {*brief.agent.has, *(each.memory.id for each in offered)}
    candidates = quote(found, room, reason=reason, told=told)
    brief.offer(candidates)
    sent = {each.memory.id for each in candidates}
    for stretch in found:
        ids = [each.id for each in stretch.episodes]
        if not sent.isdisjoint(ids):
            extend(brief.agent.has, (id_ for id_ in ids if id_ not in sent))


def _reported(brief: BriefBuilder) -> set[tuple[str | None, str | None]]:
    """The agents of whose reports this one has a passage, or is about to get one."""
    offered = [each.memory for each in brief.offers if each.relevant]
    heard = [*offered, *brief.ctx.get_many(brief.agent.told[-20:]).values()]
    return {(each.session, each.agent_id) for each in heard if each.tier == "passage"}


def _unheard(brief: BriefBuilder) -> Callable[[Memory], bool]:
    """A test for episodes that are not in the agent's own context, as its own turns are."""
    agent, summarized = brief.agent, None
    reported = cache(partial(_reported, brief))

    def wanted(episode: Memory) -> bool:
        nonlocal summarized
        if episode.kind == "report" and (episode.session, episode.agent_id) in reported():
            return False
        handed_to_it = episode.kind == "report" and not agent.id
        if episode.session != agent.session or not (handed_to_it or is_by(episode, agent)):
            return True
        if summarized is None:
            own = Selection(statuses=["active"], kind="summary", session=agent.session)
            summarized = max((each.at for each in brief.ctx.select(own, limit=1)), default="")
        return episode.kind != "summary" and episode.at < summarized

    return wanted
