"""Follows a file across renames, committed or not."""

import os
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath

from covey.checkout import files, git
from covey.checkout.anchors import likeness
from covey.checkout.content import Content
from covey.checkout.repository import COMMIT, Repository
from covey.model import Anchor

RECENT_COMMITS = 300
_CANDIDATES = 30
_LISTED = 5000
_PLAIN_FOLDERS = 200
_RECHECK_SECONDS = 30
_ALIKE = 0.5
_RENAMES = ("-r", "-z", "-M", "-l200", "--diff-filter=R", "--name-status")


@dataclass(frozen=True, slots=True)
class _Uncommitted:
    lost: tuple[str, ...]
    new: tuple[str, ...]


def present_name(
    root: Path, repository: Repository | None, anchor: Anchor, written_at: str | None
) -> str | None:
    """Where a cited file is now, given that it has left its path."""
    names = [anchor.path]
    if repository and (commit := repository.head()[1]):
        names += _follow(anchor.path, reversed(_recent(repository, commit)))
        if written_at and COMMIT.fullmatch(written_at) and not _is_file(root, names[-1]):
            # An older rename, or one that the reader's branch does not have yet.
            names += _follow(anchor.path, _between(repository, written_at, commit))
    if found := next((name for name in reversed(names) if _is_file(root, name)), None):
        return found
    state = _state(root, repository, names[-1])
    found = _successor(root, repository, anchor, state)
    if found and not _is_file(root, found):  # it has moved again
        found = _successor(root, repository, anchor, _state(root, repository, found))
    return found


def former_names(repository: Repository, commit: str, path: str) -> tuple[str, ...]:
    state = _state(repository.root, repository, path)
    names = list(_predecessor(repository, commit, path, state))
    backwards = ((new, old) for old, new in _recent(repository, commit))
    names += _follow(names[0] if names else path, backwards)
    # A name that another file has taken since is that file's.
    return tuple(name for name in dict.fromkeys(names) if not _is_file(repository.root, name))


def _follow(path: str, renames: Iterable[tuple[str, str]]) -> list[str]:
    names = [path]
    for before, after in renames:
        if before == names[-1]:
            names.append(after)
    return names[1:]


@lru_cache(maxsize=32)
def _recent(repository: Repository, commit: str) -> tuple[tuple[str, str], ...]:
    """Renames as (old, new), latest first."""
    commits = git.run(repository.root, "rev-list", f"-{RECENT_COMMITS}", commit, "--") or b""
    arguments = ("diff-tree", "--stdin", "--no-commit-id", *_RENAMES)
    return _pairs(git.fields(repository.root, *arguments, feed=commits))


@lru_cache(maxsize=128)
def _between(repository: Repository, old: str, new: str) -> tuple[tuple[str, str], ...]:
    return _pairs(git.fields(repository.root, "diff-tree", *_RENAMES, old, new, "--"))


def _pairs(fields: list[str]) -> tuple[tuple[str, str], ...]:
    return tuple(zip(fields[1::3], fields[2::3], strict=False))


def _state(root: Path, repository: Repository | None, path: str) -> object:
    """Changes when a file comes or goes beside `path`. Moves elsewhere show within a while."""
    folders = (files.signature(root / folder) for folder in PurePosixPath(path).parents)
    index = repository and (repository.head(), files.signature(repository.git_dir / "index"))
    return index, next(filter(None, folders), ()), time.monotonic() // _RECHECK_SECONDS


@lru_cache(maxsize=256)
def _successor(
    root: Path, repository: Repository | None, anchor: Anchor, state: object
) -> str | None:
    new = (
        _uncommitted(repository, state).new
        if repository and shutil.which("git")
        else _plain_files(root, state)
    )
    scores = {
        path: likeness(anchor, Content(data))
        for path in _likeliest(new, anchor.path)
        if (data := files.read_inside(root, path))
    }
    return _most_alike(scores)


@lru_cache(maxsize=256)
def _predecessor(repository: Repository, commit: str, path: str, state: object) -> tuple[str, ...]:
    changes = _uncommitted(repository, state)
    if not changes.lost or path not in changes.new:
        return ()
    content = Content(files.read_inside(repository.root, path) or b"")
    lost = _likeliest(changes.lost, path)
    versions = map(Content, git.blobs(repository.root, [f"{commit}:{name}" for name in lost]))
    scores = {
        name: content.share_of(old.sketch()) for name, old in zip(lost, versions, strict=True)
    }
    found = _most_alike(scores)
    return (found,) if found else ()


@lru_cache(maxsize=16)
def _uncommitted(repository: Repository, _state: object) -> _Uncommitted:
    """Files that have gone or appeared since the last commit, staged or not."""
    root, commit = repository.root, repository.head()[1]
    listing = ("ls-files", "-z", "-t", "--deleted", "--others", "--exclude-standard")
    changes = [(line[0], line[2:]) for line in git.fields(root, *listing)]
    if commit:
        staged = git.fields(root, "diff-index", "--cached", "-z", "--name-status", commit, "--")
        changes += zip(staged[::2], staged[1::2], strict=False)
    else:
        changes += (("A", path) for path in git.fields(root, "ls-files", "-z"))
    return _Uncommitted(  # ls-files says R for removed, and ? for untracked
        lost=tuple(path for tag, path in changes if tag in "RD")[:_LISTED],
        new=tuple(path for tag, path in changes if tag in "?A")[:_LISTED],
    )


@lru_cache(maxsize=8)
def _plain_files(root: Path, _state: object) -> tuple[str, ...]:
    found: list[str] = []
    for folder, folders, names in islice(os.walk(root), _PLAIN_FOLDERS):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        prefix = Path(folder).relative_to(root)
        found += ((prefix / name).as_posix() for name in names[: _LISTED - len(found)])
    return tuple(found)


def _likeliest(paths: Iterable[str], other: str) -> list[str]:
    """The few worth reading: those with the same name, the same ending, the nearest folder."""
    name, ending = os.path.basename(other), os.path.splitext(other)[1]

    def distance(path: str) -> tuple[bool, bool, int]:
        shared = len(set(path.split("/")) & set(other.split("/")))
        return os.path.basename(path) != name, not path.endswith(ending), -shared

    return sorted(paths, key=distance)[:_CANDIDATES]


def _most_alike(scores: dict[str, float]) -> str | None:
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= _ALIKE else None


def _is_file(root: Path, path: str) -> bool:
    return os.path.isfile(root / path)
