"""The failures with a fix that are the same error as one just met."""

from covey.model import Memory
from covey.model.episode import split_turns
from covey.recall.episodes.matches import rank_episodes
from covey.recall.rank.ranker import EpisodeView
from covey.text import terms

_MOST_JUDGED = 24
_SAME = 0.85
"""The share of one error's words that the other must hold. A missing module's name counts."""
_LEAST_TERMS = 3


def same_failures(view: EpisodeView, error: str) -> list[Memory]:
    """The latest first, since a later fix may have replaced an earlier one."""
    met = _lines(error)
    failures = (each for each, _ in rank_episodes(view, _MOST_JUDGED) if each.kind == "failure")
    same = [each for each in failures if _is_same(met, _lines(_error_of(each)))]
    return sorted(same, key=lambda each: (each.at, each.id), reverse=True)


def _error_of(failure: Memory) -> str:
    return "\n".join(text for speaker, text in split_turns(failure.text) if speaker == "Error")


def _lines(error: str) -> list[frozenset[str]]:
    """Each line's words, less those with digits: times, ports and addresses differ each time."""
    words = (frozenset(t for t in terms(line) if t.isalpha()) for line in error.splitlines())
    return [line for line in words if line]


def _is_same(met: list[frozenset[str]], known: list[frozenset[str]]) -> bool:
    """True where they share a telling line. The others may name another test or file."""
    if met == known:
        return bool(met)
    return any(
        len(own & other) >= max(_SAME * max(len(own), len(other)), _LEAST_TERMS)
        for own in met
        for other in known
    )
