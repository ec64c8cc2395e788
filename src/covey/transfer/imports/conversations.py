"""Past transcripts, streamed through the collector that hooks use, so both keep the same."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import cast

import msgspec

from covey.agents.capture.collector import DraftCollector
from covey.agents.capture.transcript import advance
from covey.agents.state import Agent, Task, ago, extend
from covey.agents.state.roster import SILENT_SECONDS
from covey.agents.state.store import safe
from covey.learn import prepare
from covey.learn.wording import Wordings, text_hash
from covey.model import MAIN, Author, CoveyError, Draft
from covey.service import Context
from covey.sources.textfile import unreadable
from covey.sources.transcripts import Origin, Turn, read_origin, read_transcript, text_at
from covey.store import Selection, Transaction
from covey.transfer.job import Job, short_hash, size_of
from covey.transfer.sync import Change, add_new

_STEP_BYTES = 8 * 2**20
_STEP_DRAFTS = 50
_MOST_TOLD = 200
_LARGE_BYTES = 16 * 2**20
"""In an import of more, embedding its passages would take as long as all the rest."""
_UNNAMED = "subagent"


@dataclass(slots=True)
class _Place:
    """How far a transcript was read. It holds no text, which could be secret."""

    head: str = ""
    """Tells apart another file under the same name, and a reading under other settings."""
    offset: int = 0
    size: int = 0
    """Of the file, once it was read to its end and nothing in it was still going on."""
    noted: int = 0
    """How far version 0.1 read it, which kept its notes and passages but no episodes."""


@dataclass(frozen=True, slots=True)
class _Removed:
    """When the forgotten episodes of a conversation were said."""

    times: frozenset[str]
    until: str
    """All that was stored up to this time was forgotten. Hooks may have missed its start."""


def import_transcript(job: Job, path: Path) -> None:
    with job.skipping(path):
        try:
            origin = read_origin(path)
            if origin is None and size_of(path) > 2:
                raise CoveyError(
                    "unreadable",
                    f"{path} is not a Claude Code or Codex transcript, nor a covey export: its "
                    "lines are not their JSON in UTF-8. Give the file as it was written.",
                )
            job.count(job.uri(path), "transcript", Change())
            if origin and not origin.internal:
                _Reading(job, path, origin).run()
        except (PermissionError, FileNotFoundError) as error:
            raise unreadable(path, error) from error
    job.done += size_of(path)


def add_drafts(
    ctx: Context, drafts: list[Draft], *, dry_run: bool, hurried: bool = False
) -> Change:
    """Add what the store has never held. The store itself passes over an episode that it has."""
    episodes = [] if dry_run else [draft for draft in drafts if draft.tier == "episode"]
    others = [draft for draft in drafts if dry_run or draft.tier != "episode"]
    change = add_new(ctx, others, dry_run=dry_run, hurried=hurried)
    change.added += sum(map(bool, ctx.write(episodes, explicit=False)))
    return change


class _Reading:
    """One pass over a transcript.

    One that has grown is read from its start, since what its new part means depends on the rest.
    Only what comes after the place is stored.
    """

    def __init__(self, job: Job, path: Path, origin: Origin) -> None:
        self._job, self._path, self._origin, self._uri = job, path, origin, job.uri(path)
        with path.open("rb") as file:
            old_head = f"{short_hash(file.readline(4096).strip())} {job.rules}"
        head = f"{old_head} {job.ctx.settings.episodes != 'off'}"
        place = msgspec.convert(job.mark(f"transcript {self._uri}") or {}, _Place)
        self._size = size_of(path)
        same = place.head == head and place.offset <= self._size
        self._place = place if same else _Place(head, noted=place.offset * (place.head == old_head))
        self._ended_at = self._place.offset if self._place.size else None
        self._forgotten: list[str] = []
        self._removed: dict[Context, _Removed] = {}
        self._follows_removed = False
        self._waiting: dict[Context, list[Draft]] = {}

    def run(self) -> None:
        place, collector, last = self._place, None, None
        if place.size == self._size:
            return
        for turn in read_transcript(self._path):
            if collector and turn.session not in (None, collector.agent.session):
                self._end(collector, wanted=turn.offset > place.offset)
                collector = None
            collector = collector or self._collector(turn)
            self._hear(collector, turn)
            last = turn
        # The hooks, or the next import, will see the end of a turn that is still going on.
        over = not (last and last.at and last.at > ago(SILENT_SECONDS))
        if collector and over:
            self._end(collector, wanted=True)
        place.size = self._size if over else 0
        self._save(last.offset if last else 0)

    def _hear(self, collector: DraftCollector, turn: Turn) -> None:
        agent, place = collector.agent, self._place
        if turn.subagent and not agent.id:
            return  # Old versions wrote a subagent's rows among those of its main agent.
        extend(agent.told, turn.told, _MOST_TOLD)
        if turn.role == "user" and not agent.id:
            agent.task = safe(Task(turn.text))
        advance(agent, collector, turn, settled=True)
        self._take(collector, wanted=turn.offset >= place.offset)
        if turn.offset == self._ended_at:  # So a turn that was cut off here is replaced.
            self._end(collector, wanted=False)
        if turn.offset > place.offset:
            self._job.progress(self._path.name, turn.offset)
            waiting = sum(map(len, self._waiting.values()))
            if waiting >= _STEP_DRAFTS or turn.offset - place.offset >= _STEP_BYTES:
                self._save(turn.offset)

    def _end(self, collector: DraftCollector, *, wanted: bool) -> None:
        collector.pause()
        self._take(collector, wanted=wanted)

    def _take(self, collector: DraftCollector, *, wanted: bool) -> None:
        for ctx, draft in collector.drafts():
            if draft.source.type in ("report", "prompt") and _is_forgotten(ctx, draft):
                self._forgotten.append(draft.text.casefold())
            if draft.tier == "episode":
                # What was forgotten must not come back inside the episode in which it was said.
                new = not any(words in draft.text.casefold() for words in self._forgotten)
            else:
                new = collector.agent.offset > self._place.noted
            if (kept := self._less_removed(ctx, draft)) and wanted and new:
                source = replace(kept.source, uri=self._uri)
                self._waiting.setdefault(ctx, []).append(replace(kept, source=source))

    def _less_removed(self, ctx: Context, draft: Draft) -> Draft | None:
        """Nothing from a stretch that was forgotten, nor its end as the next turn's heading."""
        if ctx not in self._removed:
            self._removed[ctx] = _removed_from(ctx)
        removed, at = self._removed[ctx], draft.at or ""
        if draft.kind in ("exchange", "report") and draft.tier == "episode":
            draft = replace(draft, heading=None) if self._follows_removed else draft
            self._follows_removed = at in removed.times or at <= removed.until
        return None if at and at <= removed.until else draft

    def _save(self, offset: int) -> None:
        """The place moves only once what came before it is stored."""
        hurried = self._job.total > _LARGE_BYTES
        for ctx, drafts in self._waiting.items():
            change = add_drafts(ctx, drafts, dry_run=self._job.dry_run, hurried=hurried)
            self._job.count(self._uri, "transcript", change)
        self._waiting, self._place.offset = {}, offset
        self._job.set_mark(f"transcript {self._uri}", msgspec.to_builtins(self._place))

    def _collector(self, first: Turn) -> DraftCollector:
        origin = self._origin
        session = first.session or origin.session or self._path.stem
        agent_id = origin.agent_id or (self._path.stem if first.subagent else None)
        name = origin.agent or (self._launched_as(first.text) if agent_id else MAIN)
        ctx = self._job.acting_as(Author(agent=name, agent_id=agent_id, session=session))
        agent = Agent(session=session, id=agent_id or "", type=name)
        return DraftCollector(ctx, agent, imported_from=origin.folder or "")

    def _launched_as(self, task: str) -> str:
        """In older layouts only the call that started a subagent names its type."""
        name = f"{Path(self._origin.session or '').name}.jsonl"
        parents = [folder / name for folder in self._path.parents[:3] if (folder / name).is_file()]
        launches = _launches(parents[0], size_of(parents[0])) if parents else {}
        return launches.get(short_hash(task), _UNNAMED)


def _removed_from(ctx: Context) -> _Removed:
    own = Selection(tier="episode", session=ctx.caller.session)
    times = frozenset(each.at for each in ctx.listing(replace(own, statuses=["forgotten"])))
    if not times:
        return _Removed(times, "")
    kept = [each.at for each in ctx.listing(replace(own, statuses=["active"]))]
    first_kept = min(kept, default=None)
    before = (at for at in times if first_kept is None or at < first_kept)
    return _Removed(times, max(before, default=""))


def _is_forgotten(ctx: Context, draft: Draft) -> bool:
    memory = prepare(
        replace(draft, files=()),
        scope=ctx.write_scope,
        author=ctx.caller,
        checkout=ctx.checkout,
        exclude=(),
    )
    store = cast(Transaction, ctx.backend(memory.scope).store)  # `holders` only reads
    held = {each.status for each in Wordings(store).holders(memory, text_hash(memory))}
    return held == {"forgotten"}


@lru_cache(maxsize=8)
def _launches(transcript: Path, _size: int) -> dict[str, str]:
    """The type of agent that each task was given to."""
    return {
        short_hash(text_at(call.input, "prompt").strip()): agent
        for turn in read_transcript(transcript, holding=b"subagent_type")
        for call in turn.calls
        if (agent := text_at(call.input, "subagent_type"))
    }
