"""The files that a caller works in: a git worktree, or a plain folder."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from covey.checkout import freshness, renames
from covey.checkout.anchors import make_anchor
from covey.checkout.files import read_inside, real
from covey.checkout.project import Aliases, deleted_root, known_root
from covey.checkout.repository import Repository, repository_at
from covey.model import Anchor, Memory

# Claude Code removes a subagent's worktree, and git's record of it, when the agent ends.
_AGENT_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")


@dataclass(frozen=True, slots=True, kw_only=True)
class Checkout:
    """Its branch and commit are those at the time of `locate`: get one for each request."""

    folder: Path
    root: Path
    repository: Repository | None = None
    branch: str | None = None
    commit: str | None = None
    _folders: dict[Path, tuple[Path, bool]] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    @property
    def main_root(self) -> Path:
        """The root of the repository's first worktree."""
        return self.repository.main_root if self.repository else self.root

    @property
    def superproject(self) -> "Checkout | None":
        """The checkout that this one is a submodule of."""
        if not self.repository or self.repository.git_dir == self.root / ".git":
            return None
        outer = _enclosing(self.root.parent)
        inside = outer and self.repository.common_dir.is_relative_to(outer.git_dir / "modules")
        return locate(str(self.root.parent)) if inside else None

    def relative(self, path: str) -> str | None:
        """The path from the project's root, also for one in another worktree. None if outside."""
        if not path or "\0" in path:
            return None
        near = self.folder / path
        target = near if os.path.lexists(near) else self.root / path
        found = self._within(target)
        return found if found or target == near else self._within(near)

    def anchor(self, files: Iterable[str], text: str) -> tuple[Anchor, ...]:
        """An anchor for each of these project-relative files that exists."""
        found = ((path, read_inside(self.root, path)) for path in dict.fromkeys(files))
        return tuple(make_anchor(path, data, text) for path, data in found if data is not None)

    def judge(self, memory: Memory) -> freshness.Verdict:
        return freshness.judge(self, memory)

    def former_names(self, path: str) -> tuple[str, ...]:
        """What a project-relative file was called before, latest first."""
        if not self.repository or not self.commit:
            return ()
        return renames.former_names(self.repository, self.commit, path)

    def _within(self, path: Path) -> str | None:
        # Only the folder is resolved: a file that is a symlink keeps the name it was cited by.
        path = real(path) if path.name == ".." else path
        folder, owned = self._resolved(path.parent)
        path, roots = folder / path.name, [self.root]
        if self.repository and not owned:
            roots += self.repository.worktrees()
        holders = [root for root in roots if path.is_relative_to(root)]
        root = max(holders, key=lambda root: len(root.parts), default=path)
        return None if root == path else _AGENT_WORKTREE.sub("", path.relative_to(root).as_posix())

    def _resolved(self, folder: Path) -> tuple[Path, bool]:
        """Its real path, and whether that is in this worktree and not in another inside it."""
        if folder not in self._folders:
            found = real(folder)
            self._folders[folder] = found, _enclosing(found) == self.repository
        return self._folders[folder]


def locate(folder: str, aliases: Aliases | None = None) -> Checkout:
    """The checkout that a folder is part of, or was before it was deleted.

    With `aliases`, a subfolder of a known project without git gets that project's root, and so
    does a subfolder of a deleted checkout.
    """
    here = real(folder)
    repository = _enclosing(here)
    in_agent_worktree = repository and _AGENT_WORKTREE.match(
        f"{here.relative_to(repository.root).as_posix()}/"
    )
    if aliases is not None and not in_agent_worktree and (root := deleted_root(here, aliases)):
        return Checkout(folder=here, root=root)
    if repository is None:
        root = known_root(here, aliases) if aliases is not None else None
        return Checkout(folder=here, root=root or here)
    branch, commit = repository.head()
    return Checkout(
        folder=here, root=repository.root, repository=repository, branch=branch, commit=commit
    )


def _enclosing(folder: Path) -> Repository | None:
    for candidate in (folder, *folder.parents):
        if repository := repository_at(candidate):
            # A repository of dotfiles must not swallow every folder under the home folder.
            at_home = candidate != folder and candidate == real(os.path.expanduser("~"))
            return None if at_home else repository
    return None
