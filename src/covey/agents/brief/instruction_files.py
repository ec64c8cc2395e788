"""Instruction files: what an agent already has from them, and what it lacks."""

import hashlib
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import islice
from pathlib import Path

from covey.agents.host import Host
from covey.checkout.files import real
from covey.learn import is_excluded, redact
from covey.learn.paths import named_paths
from covey.model import CoveyError, Memory, Source
from covey.recall import Candidate, Query
from covey.service import Context
from covey.sources.instructions import Section, instruction_files, read_sections
from covey.sources.textfile import read_text
from covey.store import Selection

_MOST_SECTIONS = 200
_FILE_BYTES = 2**20
_EMBEDDING = threading.Lock()
_PROMOTED = re.compile(r"\bcovey:(m\d[0-9a-z]+)")


class InstructionFiles:
    """The instruction files of one agent during one hook. None is read until it is asked for.

    `loaded` are the paths that the host has said it loaded, beyond those in its own table.
    """

    def __init__(
        self, ctx: Context, host: Host, agent_type: str, loaded: Iterable[str] = ()
    ) -> None:
        self._ctx, self._host, self._type, self._reported = ctx, host, agent_type, loaded
        self._is_loaded = cache(self._look_up)

    @cached_property
    def sections(self) -> list[Memory]:
        """The sections that the host does not give this agent, redacted and less the excluded.

        A file that was imported has none, since the store serves its rules one by one.
        """
        lacked = [path for path in self._files if real(path) not in self._loaded]
        lacked = [path for path in lacked if not self._is_imported(path)]
        sections = (section for path in lacked for section in read_sections(path))
        return list(islice(filter(None, map(self._as_memory, sections)), _MOST_SECTIONS))

    def lacking(self, query: Query) -> list[Candidate]:
        """The `sections`, judged against a task."""
        if not self.sections:
            return []
        index = self._ctx.service.local.index
        with _EMBEDDING:  # Or ten agents that start together would each embed the same sections.
            return index.judge(query, self.sections, threshold=self._ctx.settings.threshold)

    def warm(self) -> None:
        """Embed the sections in the background, since a long file takes more than a hook has."""
        threading.Thread(target=self.lacking, args=(Query(text="rules"),), daemon=True).start()

    def unheard(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """The candidates, less those promoted into or imported from a file that the agent has."""
        return [
            replace(each, memory=self._as_promoted(each.memory))
            for each in candidates
            if not self._has(each.memory)
        ]

    def lacked(self, memories: Iterable[Memory]) -> list[Memory]:
        """Like `unheard`, for memories."""
        return [self._as_promoted(each) for each in memories if not self._has(each)]

    @cached_property
    def _files(self) -> list[Path]:
        """The files that are served from disk to an agent that lacks them."""
        if (checkout := self._ctx.checkout) is None:
            return []
        own = self._host.user_instructions(self._ctx.caller.env)
        return list(dict.fromkeys([*instruction_files(checkout.root), *own]))

    @cached_property
    def _loaded(self) -> set[Path]:
        """The real paths of the files that the agent has from its host."""
        if (checkout := self._ctx.checkout) is None:
            return set()
        env = self._ctx.caller.env
        listed = self._host.instructions(self._type, checkout.root, checkout.folder, env)
        return {*map(real, listed), *map(real, self._reported)}

    @cached_property
    def _promoted(self) -> set[str]:
        paths = list(self._loaded)
        if checkout := self._ctx.checkout:
            paths += self._host.definitions(self._type, checkout.root, self._ctx.caller.env)
        found: set[str] = set()
        for path in paths:
            with suppress(CoveyError, OSError):
                found.update(_promoted_in(path, path.stat().st_mtime_ns))
        return found

    def _as_promoted(self, memory: Memory) -> Memory:
        """The wording that was promoted, for one of its repeats, so that a rule arrives once."""
        lead = self._ctx.get(id_) if (id_ := self._leads.get(memory.id)) else None
        return lead if lead and lead.status == "active" else memory

    @cached_property
    def _leads(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for path in self._files:
            with suppress(CoveyError, OSError):
                found |= _promoted_in(path, path.stat().st_mtime_ns)
        return {repeat: lead for repeat, lead in found.items() if repeat != lead}

    def _has(self, memory: Memory) -> bool:
        source = memory.source
        if memory.id in self._promoted:
            return True
        imported = source.type == "instructions" and memory.seq
        return bool(imported and source.uri and self._is_loaded(source.uri))

    def _look_up(self, uri: str) -> bool:
        checkout = self._ctx.checkout
        return checkout is not None and real(checkout.root / uri) in self._loaded

    def _is_imported(self, path: Path) -> bool:
        copies = Selection(
            statuses=["active"], source_type="instructions", source_uri=self._uri(path)
        )
        return bool(self._ctx.select(copies, limit=1))

    def _uri(self, path: Path) -> str:
        checkout = self._ctx.checkout
        inside = checkout is not None and path.is_relative_to(checkout.root)
        return (path.relative_to(checkout.root) if checkout and inside else path).as_posix()

    def _unpromoted(self, section: Section) -> str:
        """A section less the notes that the store has too, and serves with their freshness."""
        lines = section.text.splitlines()
        kept = (line for line in lines if not any(map(self._ctx.get, _PROMOTED.findall(line))))
        return "\n".join(kept).strip()

    def _as_memory(self, section: Section) -> Memory | None:
        """A section as a write would keep it. None if it is empty, or `exclude` covers it."""
        uri, exclude = self._uri(section.path), self._ctx.settings.exclude
        text = _redacted(self._unpromoted(section))
        heading = _redacted(section.heading or "")
        named = (uri, *section.globs, *named_paths(f"{heading}\n{text}")) if exclude else ()
        if not text or any(is_excluded(each, exclude) for each in named):
            return None
        return Memory(
            id="s" + hashlib.sha256(f"{heading}\n{text}".encode()).hexdigest()[:8],
            scope="",
            tier="passage",
            kind="rule",
            heading=heading or None,
            text=text,
            reach=section.globs,
            cues=section.globs,
            source=Source(type="instructions", uri=uri),
            at="",
            recorded_at="",
        )


_redacted = lru_cache(maxsize=4 * _MOST_SECTIONS)(redact)


@lru_cache(maxsize=256)
def _promoted_in(path: Path, _modified: int) -> dict[str, str]:
    """Each id, with the first id on its line: the note whose words the rule has."""
    lines = map(_PROMOTED.findall, read_text(path, _FILE_BYTES).splitlines())
    return {each: ids[0] for ids in lines for each in ids}
