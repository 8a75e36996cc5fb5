"""Finds the worktree and the repository that a folder belongs to.

This runs for every pane, again and again. So it reads git's files itself, and asks git only whether a
subfolder is part of the checkout above it, which it remembers.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from crossagent import environment
from crossagent.changes.git import git
from crossagent.errors import CrossagentError
from crossagent.model.text import one_line

_OTHER_SYSTEMS = {".jj": "jj", ".hg": "Mercurial", ".sl": "Sapling"}


@dataclass(frozen=True)
class Workspace:
    """A git worktree, or a plain folder, which has no `git_dir`."""

    worktree: Path  # outside git, the folder itself
    git_dir: Path | None = None
    common_dir: Path | None = None
    why_outside: str | None = field(default=None, compare=False)  # why no checkout above answers for it

    def not_in_git(self, remedy: str) -> CrossagentError:
        """Return the error for a command that needs a repository and has none."""
        cause = f": {self.why_outside}" if self.why_outside else ""
        return CrossagentError(one_line(f"{self.worktree} is not in a git repository{cause}. {remedy}"))

    def branch(self) -> str | None:
        """Return the name of the branch that is checked out or being rebased, or None if there is none."""
        if self.git_dir is None:
            return None
        with suppress(OSError, CrossagentError):
            head = (self.git_dir / "HEAD").read_bytes().strip()
            if head == b"ref: refs/heads/.invalid":  # a reftable repository keeps HEAD in a binary table
                head = b"ref: " + git(self.worktree, "symbolic-ref", "--quiet", "HEAD").strip()
            for rebase in ("rebase-merge", "rebase-apply"):  # a rebase detaches HEAD until it is done
                if (self.git_dir / rebase / "head-name").is_file():
                    head = b"ref: " + (self.git_dir / rebase / "head-name").read_bytes().strip()
            if head.startswith(b"ref: refs/heads/"):
                return head.removeprefix(b"ref: refs/heads/").decode(errors="backslashreplace")
        return None

    @property
    def checkout(self) -> str | None:
        """Return a name for this worktree that stays the same when the repository is moved."""
        return os.path.relpath(self.git_dir, self.common_dir) if self.git_dir and self.common_dir else None


def locate(folder: Path) -> Workspace:
    """Return the worktree that a folder is part of, or else the folder alone. This never raises.

    A submodule is a repository of its own.
    """
    folder = Path(os.path.realpath(folder))  # Path.resolve raises on a loop of links
    ceilings = _ceilings()
    for top in (folder, *folder.parents):
        if top != folder and top in ceilings:
            return Workspace(folder, why_outside=f"GIT_CEILING_DIRECTORIES ends git's search at {top}")
        if workspace := _checkout_at(top):
            cause = None if top == folder else _why_not_part_of(workspace, folder)
            return Workspace(folder, why_outside=cause) if cause else workspace
        if cause := _why_search_ends_at(top):
            return Workspace(folder, why_outside=cause)
    return Workspace(folder)


def hides_untracked_files(worktree: Path) -> bool:
    """Return whether this is a checkout of the home folder in which `git status` lists no untracked file.

    That is how dotfiles are kept, and the untracked files are then all else that the user has. In a project
    the same setting only saves time, and a new file is still part of the work.
    """
    home = environment.current().get("HOME")
    if not home or not Path(os.path.realpath(home)).is_relative_to(worktree):
        return False
    setting = git(worktree, "config", "--type=bool-or-str", "--get", "status.showUntrackedFiles")
    return setting.strip() == b"false"


def _ceilings() -> set[Path]:
    """Return the folders that git does not go up into when it looks for a repository."""
    listed = environment.current().get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    return {Path(os.path.realpath(folder)) for folder in listed if folder.startswith("/")}


def _checkout_at(top: Path) -> Workspace | None:
    """Return the worktree whose top is this very folder, if it is one and can be read."""
    with suppress(OSError, ValueError):
        git_dir = top / ".git"
        if git_dir.is_file():
            git_dir = _path_in(git_dir, b"gitdir: ")
        if (git_dir / "HEAD").is_file():
            git_dir = Path(os.path.realpath(git_dir))
            pointer = git_dir / "commondir"
            return Workspace(top, git_dir, _path_in(pointer) if pointer.is_file() else git_dir)
    return None


def _path_in(pointer: Path, label: bytes = b"") -> Path:
    """Return the path that one of git's pointer files holds after its label."""
    target = os.fsdecode(pointer.read_bytes().removeprefix(label).rstrip(b"\r\n"))
    return Path(os.path.realpath(pointer.parent / target))


def _why_search_ends_at(top: Path) -> str | None:
    """Return the cause if this folder is the top of a working copy that git cannot read."""
    for marker, system in _OTHER_SYSTEMS.items():
        if os.path.lexists(top / marker):
            return f"{top} is a {system} workspace with no .git"
    dot_git = top / ".git"
    with suppress(OSError):
        if top.name != ".git" and all((top / name).exists() for name in ("HEAD", "objects", "refs")):
            return f"{top} is a bare repository, which has no worktree"
        # An empty .git folder is passed over, as git does: it was never a repository.
        if os.path.lexists(dot_git) and (not dot_git.is_dir() or any(dot_git.iterdir())):
            return f"{dot_git} leads to no repository, which `git worktree repair` may fix"
    return None


def _why_not_part_of(workspace: Workspace, folder: Path) -> str | None:
    """Return the cause if the checkout above a folder sees nothing in it."""
    assert workspace.git_dir and workspace.common_dir
    inside = folder.relative_to(workspace.worktree)
    deciding_files = [
        workspace.git_dir / "index",
        workspace.common_dir / "config",
        workspace.common_dir / "info/exclude",
        *(workspace.worktree / above / ".gitignore" for above in (inside, *inside.parents)),
    ]
    return _ask_git_why_not(workspace.worktree, inside, tuple(map(_changed_at, deciding_files)))


@lru_cache(maxsize=256)
def _ask_git_why_not(worktree: Path, inside: Path, _cache_key: tuple[int, ...]) -> str | None:
    """Return the cause if git would ignore or hide a new file in this subfolder, and shows no file there."""
    new_file = os.fsencode(f"./{inside}/new-file\0")
    pathspec = f":(literal){inside}"
    listing = ("ls-files", "--cached", "--others", "--exclude-standard", "--", pathspec)
    try:
        is_ignored = git(worktree, "check-ignore", "-z", "--stdin", feed=new_file)
        if is_ignored and not git(worktree, *listing, at_most=1):
            return f"the checkout at {worktree} ignores it"
        if hides_untracked_files(worktree) and not git(worktree, "ls-files", "--", pathspec, at_most=1):
            return f"the checkout at {worktree} tracks nothing in it, and shows no untracked files"
    except CrossagentError as error:  # any other failure is shown by the first command that needs git
        if "is in submodule" in str(error):
            return f"it is in a submodule of {worktree} that `git submodule update --init` has not set up"
    return None


def _changed_at(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_ctime_ns
    return 0
