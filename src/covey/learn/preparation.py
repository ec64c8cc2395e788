"""Check a draft and make it safe to keep."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from covey.checkout import Checkout
from covey.learn.amendment import Labels
from covey.learn.changes import with_cues
from covey.learn.paths import is_excluded, named_paths, with_relative_paths, without_place
from covey.learn.redaction import MARK, holds_key, redact
from covey.model import (
    Author,
    CoveyError,
    Draft,
    Guard,
    Memory,
    Source,
    limits,
    new_id,
    times,
    timestamp,
)
from covey.model.characters import UNSEEN
from covey.model.patterns import check_pattern

_TASK_CHARS = 2_000
_NAMES = [each.name for each in fields(Author)]
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]{0,40}[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)")
_LINE_ENDS = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_UNSEEN = re.compile(f"[{UNSEEN}\x1c-\x1f]")
_PRIVATE_TAG = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_COMMIT = re.compile(r"[0-9a-f]{4,64}")
_SURROGATES = re.compile(r"[\ud800-\udfff]")


def prepare(
    draft: Draft, *, scope: str, author: Author, checkout: Checkout | None, exclude: Sequence[str]
) -> Memory:
    """The memory that a draft would become. Nothing is stored."""
    _check_sizes(draft)
    _check_scope(scope)
    text = _prose(draft.text, checkout)
    if not text:
        state = "all marked <private>" if clean(draft.text) else "empty"
        raise CoveyError("empty_text", f"The text is {state}. Say what should be remembered.")
    now = timestamp()
    at = now if draft.at is None else _moment(draft.at)
    files = tuple(dict.fromkeys(filter(None, (_file(path, checkout) for path in draft.files))))
    why = _prose(draft.why, checkout)
    commit = draft.commit if draft.commit and _COMMIT.fullmatch(draft.commit) else None
    memory = Memory(
        **_names(author),
        id=new_id(),
        scope=scope,
        tier=draft.tier,
        text=text,
        why=why,
        when=_prose(draft.when, checkout),
        cues=safe_cues(draft.cues, checkout, exclude),
        expires=_ending(draft.expires, at),
        reach=_patterns(draft.reach),
        kind=kind_of(draft.kind),
        topic=_label(draft.topic),
        key=_key(draft.key),
        pinned=draft.pinned,
        files=files,
        heading=_shortened(_prose(draft.heading, checkout), limits.LABEL_CHARS),
        task=_shortened(_prose((draft.task or "")[: limits.TEXT_CHARS], checkout), _TASK_CHARS),
        source=_source(draft.source),
        data=draft.data and safe_data(draft.data),
        anchors=checkout.anchor(files, f"{text}\n{why or ''}") if checkout and files else (),
        branch=_label(checkout.branch) if checkout else None,
        commit=commit or (checkout.commit if checkout else None),
        supersedes=draft.supersedes,
        at=at,
        recorded_at=now,
    )
    if exclude:
        _check_excluded(memory, checkout, exclude)
    return memory


def made_safe(memory: Memory) -> Memory:
    """A memory from elsewhere, such as an export, with each of its texts cleaned and redacted.

    It loses its guard, since a file must not be able to stop an agent's edits.
    """
    anchors = (
        replace(anchor, path=_safe(anchor.path), identifiers=tuple(map(_safe, anchor.identifiers)))
        for anchor in memory.anchors
    )
    return replace(
        memory,
        **_names(memory),
        text=_prose(memory.text, None) or (memory.text and MARK),
        why=_prose(memory.why, None),
        when=_shortened(_prose(memory.when, None), limits.WHEN_CHARS),
        cues=safe_cues(memory.cues, None, ()),
        expires=_ending(memory.expires, _moment(memory.at)),
        reach=_patterns(memory.reach[: limits.FILES]),
        guard=None,
        kind=kind_of(memory.kind),
        topic=_label(memory.topic),
        key=_key(memory.key),
        files=tuple(dict.fromkeys(map(_safe, memory.files))),
        anchors=tuple(anchors),
        heading=_prose(memory.heading, None),
        task=_prose(memory.task, None),
        source=_source(memory.source),
        data=memory.data and safe_data(memory.data),
        branch=_label(memory.branch),
        commit=_label(memory.commit),
        at=_moment(memory.at),
        recorded_at=_moment(memory.recorded_at),
    )


def labelled(memory: Memory, labels: Labels) -> Memory:
    """A memory with these labels, made safe."""
    reach = memory.reach if labels.reach is None else _patterns(labels.reach[: limits.FILES])
    return replace(
        memory,
        when=memory.when or _shortened(_prose(labels.when, None), limits.WHEN_CHARS),
        cues=with_cues(memory.cues, safe_cues(labels.cues, None, ())),
        reach=reach,
        kind=kind_of(labels.kind[: limits.LABEL_CHARS]) if labels.kind else memory.kind,
        at=_moment(labels.at) if labels.at else memory.at,
    )


def safe_guard(guard: Guard | None) -> Guard:
    """A guard as it may be stored. One that could stop nothing is refused."""
    given = (*guard.files, *guard.commands) if guard else ()
    limits.within(len(given), limits.FILES, "Patterns and commands in a guard", "Give fewer.")
    for text in given:
        limits.within(len(text), limits.LABEL_CHARS, "Characters in a guard", "Shorten it.")
        if _safe(text) != clean(text):
            raise CoveyError("invalid_argument", "A guard holds a credential. Leave that part out.")
    safe = guard and Guard(files=_patterns(guard.files), commands=_patterns(guard.commands))
    if not (safe and (safe.files or safe.commands)):
        raise CoveyError(
            "invalid_argument", "A guard needs something to stop. Give --file or --command."
        )
    for pattern in safe.files:
        check_pattern(pattern)
    return safe


def signature(author: Author) -> Author:
    """An author as the store may hold it: the names alone, redacted."""
    return Author(**_names(author))


def clean(text: str) -> str:
    """Text that any database can hold and any terminal can show."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text.strip()
    text = _LINE_ENDS.sub("\n", _TERMINAL_CODES.sub("", text))
    return _SURROGATES.sub("\ufffd", _UNSEEN.sub("", text)).strip()


def without_private(text: str) -> str:
    """A text without what stands inside <private>…</private>. An unclosed one runs to the end."""
    if "<" not in text:
        return text
    kept, depth, start = [], 0, 0
    tags = list(_PRIVATE_TAG.finditer(text))
    last_closing = max((tag.start() for tag in tags if tag[1]), default=0)
    for tag in tags:
        quoted = text[tag.start() - 1 : tag.start()] == text[tag.end() : tag.end() + 1] == "`"
        if quoted and tag.start() > last_closing:
            continue  # It is only spoken of. One that is closed later may be meant, and so counts.
        if not depth:
            kept.append(text[start : tag.start()])
        depth, start = max(depth - 1, 0) if tag[1] else depth + 1, tag.end()
    return "".join(kept) + ("" if depth else text[start:])


def safe_cues(
    cues: Sequence[str], checkout: Checkout | None, exclude: Sequence[str]
) -> tuple[str, ...]:
    """The latest cues, cut short. Nobody chose their words, so a bad one is only left out."""
    found = (_prose(cue[: limits.TEXT_CHARS], checkout) for cue in cues[-limits.CUES :])
    allowed = (cue for cue in found if cue and not _is_kept_out(cue, (), checkout, exclude))
    return tuple(dict.fromkeys(" ".join(cue.split())[: limits.CUE_CHARS] for cue in allowed))


@lru_cache(maxsize=64)
def kind_of(kind: str | None) -> str:
    """A kind in its one stored spelling."""
    words = re.sub(r"[\s_-]+", " ", _label(kind) or "").strip(" :").lower()
    return "dead end" if words == "deadend" else words or "finding"


def safe_data(data: str) -> str:
    """JSON with its secrets redacted and all else as it was, in ASCII that any store can hold."""
    limits.within(len(data), limits.DATA_CHARS, "Characters in the value, as JSON", "Split it up.")
    try:
        return json.dumps(_without_secrets(json.loads(data), ""), separators=(",", ":"))
    except (ValueError, RecursionError):
        raise CoveyError(
            "invalid_argument", "The value is not JSON, or is nested too deeply. Simplify it."
        ) from None


def _without_secrets(value: object, name: str) -> object:
    if isinstance(value, dict):
        names = {key: str(_without_secrets(key, "")) for key in value}
        return {names[key]: _without_secrets(part, names[key]) for key, part in value.items()}
    if isinstance(value, list):
        return [_without_secrets(part, name) for part in value]
    if isinstance(value, str) and (safe := _safe(value)) != clean(value):
        value = safe
    # A password has no shape of its own, and only the name of its field gives it away.
    field = json.dumps({name: str(value)[:300]}, ensure_ascii=False)
    secret = isinstance(value, str | int) and redact(field).startswith(f'{{"{name}": "{MARK}')
    return MARK if secret and not str(value).startswith(MARK) else value


def _safe(text: str) -> str:
    return redact(clean(text))


def _check_sizes(draft: Draft) -> None:
    for name, text in (("text", draft.text), ("why", draft.why or "")):
        fix = "Split it up, or add it as a document with `covey add`."
        limits.within(len(text), limits.TEXT_CHARS, f"Characters in `{name}`", fix)
    for name, label in (("kind", draft.kind), ("topic", draft.topic), ("key", draft.key)):
        limits.within(
            len(label or ""), limits.LABEL_CHARS, f"Characters in `{name}`", "Shorten it."
        )
    limits.within(len(draft.when or ""), limits.WHEN_CHARS, "Characters in `when`", "Shorten it.")
    limits.within(len(draft.files), limits.FILES, "Cited files", "Cite those that matter most.")
    limits.within(len(draft.reach), limits.FILES, "Patterns in `reach`", "Give fewer.")
    for path in (*draft.files, *draft.reach):
        limits.within(len(path), limits.LABEL_CHARS, "Characters in a path", "Give one path each.")


@lru_cache(maxsize=64)
def _check_scope(scope: str) -> None:
    """Redacted, two scopes would become one. A project's name is not the caller's to change."""
    if not scope.startswith("project:") and holds_key(scope):
        raise CoveyError("invalid_scope", "This scope's name holds a credential. Choose another.")


def _check_excluded(memory: Memory, checkout: Checkout | None, exclude: Sequence[str]) -> None:
    paths = [*memory.files, *memory.reach]
    # The source of these is a transcript, so `*.jsonl` would otherwise end all capture.
    spoken = memory.tier == "episode" or memory.source.type in ("handoff", "report", "prompt")
    if memory.source.uri and not spoken:
        paths.append(memory.source.uri.removeprefix("file://"))
    said = f"{memory.text} {memory.why} {memory.when} {memory.heading}"
    if _is_kept_out(said, paths, checkout, exclude):
        raise CoveyError(
            "excluded",
            "This names a path that the `exclude` setting covers, so it was not kept. "
            "Leave the path out, or change `exclude` in config.toml or .covey.toml.",
        )


def _is_kept_out(
    text: str, paths: Sequence[str], checkout: Checkout | None, exclude: Sequence[str]
) -> bool:
    for path in {*paths, *named_paths(text)} if exclude else ():
        relative = checkout.relative(path) if checkout else None
        # A folder above the project may happen to have an excluded name.
        spellings = {relative} if relative and path.startswith("/") else {relative, path}
        if any(is_excluded(spelling, exclude) for spelling in spellings if spelling):
            return True
    return False


def _prose(text: str | None, checkout: Checkout | None) -> str | None:
    if not text:
        return None
    # Cleaning comes first, since a colour code in the middle of a key would hide it.
    text = without_private(clean(text)).strip()
    return redact(with_relative_paths(text, checkout) if checkout else text) or None


def _patterns(patterns: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_label, patterns))))


@lru_cache(maxsize=64)  # A batch gives the same names and kinds again and again.
def _label(text: str | None) -> str | None:
    return " ".join(redact(without_private(clean(text))).split()) or None if text else None


def _shortened(text: str | None, size: int) -> str | None:
    return text[:size] if text else None


def _key(key: str | None) -> str | None:
    whole = clean(key or "")
    if not whole or (redacted := redact(whole)) == whole:
        return whole or None
    # Without this mark two keys could become one, and each write would retire the other's.
    return f"{redacted} #{hashlib.sha256(whole.encode()).hexdigest()[:8]}"


def _file(path: str, checkout: Checkout | None) -> str | None:
    path = without_place(clean(path).replace("\n", " "))
    relative = checkout.relative(path) if checkout and path else None
    return redact(relative or path)


@lru_cache(maxsize=64)
def _source(source: Source) -> Source:
    return Source(
        type=_label(source.type) or "write",
        uri=(source.uri and _safe(source.uri)) or None,
        place=_label(source.place),
    )


def _names(author: Author) -> dict[str, Any]:
    return {name: _label(getattr(author, name)) for name in _NAMES}


def _moment(at: str) -> str:
    try:
        return timestamp(datetime.fromisoformat(at.strip()))
    except (ValueError, OverflowError):
        raise CoveyError(
            "invalid_time",
            f"`at` is {redact(at[:200])[:60]!r}, which is not a date. "
            "Write it as 2026-03-14 or 2026-03-14T09:30:00Z.",
        ) from None


def _ending(expires: str | None, at: str) -> str | None:
    if not (expires and expires.strip()):
        return None
    if moment := times.ending(expires[:200], at):
        return moment
    raise CoveyError(
        "invalid_time",
        f"`expires` is {redact(expires[:200])[:60]!r}, which is not a time. {times.FORMS}",
    )
