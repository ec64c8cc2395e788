"""What the index keeps of a memory: hashed terms and vectors, but none of its text."""

import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from covey.model import Memory
from covey.model.episode import gist
from covey.text import is_common, terms
from covey.text.embedder import DIMENSIONS, Embedder, quantized
from covey.text.networks import States

ENCODER = "features/5"
"""Change it when the same memory would give other features. Stores then re-index themselves."""
FORMER_ENCODER = "features/4"
"""What it embedded is near enough to serve until then."""

Hashes = NDArray[np.uint32]
Numbers = NDArray[np.float64]

SIGN_BYTES = DIMENSIONS // 8
_MOST_SIGNS = 48
_COMMON_WEIGHT = 0.25
_COMMON_BIT, _CUE_BIT = 1, 2  # the two last bits of a hash


class Features(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One memory as the index sees it. Saved as an array, so new fields go last."""

    passage: bool
    terms: bytes
    """The hash of each distinct term, those that have `signs` first."""
    counts: bytes
    """How often each of `terms` occurs."""
    context: bytes
    """The hashes of its whole paths, and of the terms of its task and its free cues."""
    model: str = ""
    """The model that has read it, if any has."""
    vector: bytes = b""
    """The meaning of what it says. Empty where no model could read it."""
    signs: bytes = b""
    """The meaning of its main terms, one bit for each dimension."""
    commit: bool = False
    """Whether it came from git's history."""
    conversation: str = ""
    """For an episode, what it shares with those before and after it. Else empty."""
    at: float = 0
    """For an episode, when it was said, in seconds since 1970."""
    when: bytes = b""
    """The meaning of its `when` line, whose terms are among `terms`."""
    cues: tuple[bytes, ...] = ()
    """The terms in `context`, for its task and then each free cue. Empty where it has no cue."""

    @property
    def episode(self) -> bool:
        return bool(self.conversation)

    def without_meaning(self) -> "Features":
        return msgspec.structs.replace(self, model="", vector=b"", signs=b"", when=b"")


to_bytes = msgspec.msgpack.encode
from_bytes = msgspec.msgpack.Decoder(Features).decode


def intact(raw: bytes | None) -> Features | None:
    """None for what is missing or damaged. One such row would otherwise fail every search."""
    try:
        features = from_bytes(raw or b"")
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    signs, rest = divmod(len(features.signs), SIGN_BYTES)
    fits = (
        len(features.terms) == 4 * len(features.counts)
        and {len(features.vector), len(features.when)} <= {0, DIMENSIONS}
        and signs <= len(features.counts)
        and not (rest or any(len(each) % 4 for each in (features.context, *features.cues)))
    )
    return features if fits else None


def extract(memory: Memory, embedder: Embedder | None) -> Features:
    """A memory's features: its terms alone, where there is no embedder."""
    episode = memory.tier == "episode"
    heading = None if episode else memory.heading  # an episode's repeats the one before it
    said = "\n".join(filter(None, (memory.topic, heading, memory.text, memory.why)))
    own = Counter(terms(" ".join((said, *memory.files))))
    when = Counter(terms(memory.when) if memory.when else ())
    counts = own + when if when else own
    read = gist(memory.text) if episode and embedder else said
    # Read apart, so that a symptom is not averaged away with its cause.
    claim, situation = _meanings(read, own, embedder), _meanings(memory.when, when, embedder)
    main = [*_telling(claim, _MOST_SIGNS), *_telling(situation, _MOST_SIGNS // 2)]
    signed = [] if episode else list(dict.fromkeys(main))
    ordered = list(dict.fromkeys([*signed, *counts]))
    meanings = situation | claim
    given = (terms(cue) if cue else () for cue in (memory.task, *memory.cues))
    cues = [{_hash(term) | _CUE_BIT for term in cue} for cue in given]
    signs = [meanings[term] > 0 for term in signed]
    return Features(
        passage=memory.tier == "passage",
        terms=_packed(map(_hash, ordered)),
        counts=bytes([count if (count := counts[term]) < 255 else 255 for term in ordered]),
        context=_packed(sorted({_path_hash(path) for path in memory.files}.union(*cues))),
        model=embedder.name if embedder else "",
        vector=_vector(claim, own),
        signs=np.packbits(signs).tobytes() if signs else b"",
        commit=memory.source.type == "git",
        conversation=_conversation(memory) if episode else "",
        at=datetime.fromisoformat(memory.at).timestamp() if episode else 0,
        when=_vector(situation, when),
        cues=tuple(_packed(sorted(cue)) for cue in cues) if memory.cues else (),
    )


def _meanings(
    text: str | None, counts: Counter[str], embedder: Embedder | None
) -> dict[str, States]:
    meanings = embedder.embed(text) if embedder and text else {}
    return {term: vector for term, vector in meanings.items() if term in counts}


def _telling(meanings: Iterable[str], count: int) -> list[str]:
    return sorted(meanings, key=is_common)[:count]


def _vector(meanings: Mapping[str, States], counts: Counter[str]) -> bytes:
    if not meanings:
        return b""
    shares = weights(hashes(meanings)) * [counts[term] for term in meanings]
    return quantized(shares @ np.array(list(meanings.values()))).tobytes()


def _conversation(episode: Memory) -> str:
    return f"{episode.session} {episode.agent_id or ''}" if episode.session else episode.id


def hashes(found: Iterable[str]) -> Hashes:
    return np.fromiter(map(_hash, found), np.uint32)


def path_hashes(paths: Iterable[str]) -> Hashes:
    return np.fromiter(map(_path_hash, paths), np.uint32)


def as_cue(found: Hashes) -> Hashes:
    """Set apart, or a task shared by a report's passages would make its own words look common."""
    return found | np.uint32(_CUE_BIT)


def as_term(cue: Hashes) -> Hashes:
    return cue & ~np.uint32(_CUE_BIT)


def is_cue(found: Hashes) -> NDArray[np.bool_]:
    return found & _CUE_BIT > 0


def weights(found: Hashes) -> Numbers:
    """What each term counts for in any store."""
    return np.where(found & _COMMON_BIT, _COMMON_WEIGHT, 1.0)


def _packed(found: Iterable[int]) -> bytes:
    return array("I", found).tobytes()


def _path_hash(path: str) -> int:
    return _hash(f"/{path}")  # no term starts with a slash


@lru_cache(maxsize=8192)
def _hash(term: str) -> int:
    return zlib.crc32(term.encode("utf-8", "replace")) & ~3 | _COMMON_BIT * is_common(term)
