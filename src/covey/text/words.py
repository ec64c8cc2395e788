"""A text as the words that are worth matching, and as sentences."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

from covey.text.common import COMMON_WORDS, STOP_WORDS
from covey.text.stems import language_of, script_language, stem

_HAN = "\u3005\u3400-\u9fff"
_HIRAGANA = "\u3041-\u309f"
# With Thai, katakana and Hangul: words that are not set apart by spaces, or that carry particles.
_UNSPACED = f"{_HAN}{_HIRAGANA}\u0e00-\u0e7f\u30a1-\u30fa\u30fc-\u30ff\uac00-\ud7a3"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"  # with Indic vowel signs
_WORD = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+(?:[_-]+{_LETTER}+)*)")
_ASCII_WORD = re.compile("[A-Za-z0-9]+(?:[_-]+[A-Za-z0-9]+)*")
"""What `_WORD` finds in such a text, in a third of the time."""
_JOINT = re.compile(r"[_-]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
_ONE_HAN = re.compile(f"[{_HAN}]")
_GRAMMAR = re.compile(f"[{_HIRAGANA}的了是在和把被请吗]|^[{_HAN}]$")
SENTENCE_END = re.compile(
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<=[^\d\s][.!?]) +(?=\S)"
    r"|(?<=\d[.!?])(?<!^\d\.)(?<!\W\d\.) +(?=[A-Z])|(?<=[。！？])|\n"
)
_LONGEST_WORD = 80
_SMALL_MARKS = str.maketrans(dict.fromkeys('`,;:()"*', " "))
_STOP_WORDS = frozenset(STOP_WORDS.split())


def terms(text: str) -> list[str]:
    """Stems in order, less stop words. `loadCart` gives `load`, `cart` and `loadcart`."""
    if not text.isascii():
        return [term for term, _, _ in spans(unicodedata.normalize("NFKC", text))]
    language, words = language_of(set(text.lower().split())), _ASCII_WORD.findall(text)
    return [term for word in words for term in _word_terms(word[:_LONGEST_WORD], language)]


def spans(text: str) -> Iterator[tuple[str, int, int]]:
    """Each term, with where its word starts and ends."""
    language = language_of(set(text.lower().split()))
    for match in _WORD.finditer(text):
        start, end = match.span()
        if match[1]:
            yield from _character_pairs(text, start, end)
        else:
            for term in _word_terms(match[2][:_LONGEST_WORD], language):
                yield term, start, end


def spelled_out(text: str) -> str:
    """With identifiers as plain words, which is how a model reads them best."""
    return _JOINT.sub(" ", unicodedata.normalize("NFKC", text))


def condensed(text: str) -> str:
    """Without stop words and small marks. A model reads that in half the time."""
    words = text.translate(_SMALL_MARKS).split()
    return " ".join(word for word in words if word.lower() not in _STOP_WORDS)


def is_common(term: str) -> bool:
    """Whether a term turns up in texts on any subject."""
    return term in _common_terms() or (not term.isascii() and bool(_GRAMMAR.search(term)))


def sentences(text: str) -> list[str]:
    """Sentences, lines and list items."""
    return [part for piece in SENTENCE_END.split(text) if (part := piece.strip())]


@cache
def _common_terms() -> frozenset[str]:
    return frozenset(term for word in COMMON_WORDS.split() for term in terms(word))


def _character_pairs(text: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    for at in range(start, end):
        if end - start == 1 or _ONE_HAN.match(text, at):  # one character may be a word
            yield text[at], at, at + 1
        if at + 1 < end:
            yield text[at : at + 2], at, at + 2


@lru_cache(maxsize=8192)
def _word_terms(word: str, language: str) -> tuple[str, ...]:
    if by_script := script_language(word):
        pieces = _JOINT.split(word.lower())
        return tuple(_unaccented(stem(piece, by_script)) for piece in pieces)
    parts = [part.casefold() for part in _JOINT.split(_unaccented(word))]
    if len(parts) > 1:
        parts.append("".join(parts))
    found = [stem(part, "english") for part in parts if part not in _STOP_WORDS]
    # Beside the English stem, which is all that a query of one word or a name in code gets.
    if language != "english" and len(parts) == len(found) == 1 and not is_common(found[0]):
        own = _unaccented(stem(word.casefold(), language))
        found += [own] * (own != found[0])
    return tuple(found)


def _unaccented(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", word))
