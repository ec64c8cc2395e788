"""The paths that a draft names: made relative to the project, and held against `exclude`."""

import re
from collections.abc import Sequence

from covey.checkout import Checkout
from covey.model.patterns import matches_path

_WORD = re.compile(r"[^\s`'\"“”‘’<>|()\[\]{},;=*，。：（）]+")
_ABSOLUTE = re.compile(r"/[^/]+/|[A-Za-z]:[\\/]")
_PLACE = re.compile(r"(?::\d{1,9}(?:[-:]\d{1,9})?|#L\d{1,9}(?:-L?\d{1,9})?)$")


def is_excluded(path: str, patterns: Sequence[str]) -> bool:
    """True where the `exclude` setting covers a path that is relative to the project."""
    return matches_path(path, patterns)


def without_place(path: str) -> str:
    """`app.py:40-52` is `app.py`."""
    return _PLACE.sub("", path)


def named_paths(text: str) -> set[str]:
    """The words of a text that have the look of a path: a slash or a dot."""
    words = {without_place(word.rstrip(".:!?")) for word in _WORD.findall(text)}
    return {word for word in words if "://" not in word and any(mark in word for mark in "/\\.")}


def with_relative_paths(text: str, checkout: Checkout) -> str:
    """An absolute path would send a reader in another worktree to the wrong copy of a file."""

    def shorten(match: re.Match[str]) -> str:
        word = match[0]
        if not _ABSOLUTE.match(word):
            return word
        path = without_place(word.rstrip(".:!?")).rstrip("/")
        relative = checkout.relative(path)
        return word if relative in (None, "", ".") else f"{relative}{word[len(path) :]}"

    # A root with a space or a bracket in it is not one word.
    if not _WORD.fullmatch(root := checkout.root.as_posix()):
        text = text.replace(f"{root}/", "")
    return _WORD.sub(shorten, text) if _ABSOLUTE.search(text) else text
