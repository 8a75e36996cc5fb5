"""Which worktree and repository a folder belongs to. It runs for every pane, so it starts no process."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from crossagent.context.git import git
from crossagent.errors import CrossagentError


@dataclass(frozen=True)
class Workspace:
    worktree: Path  # outside git, the folder itself
    git_dir: Path | None = None
    common_dir: Path | None = None

    def branch(self) -> str | None:
        if self.git_dir is None:
            return None
        with suppress(OSError, CrossagentError):
            head = (self.git_dir / "HEAD").read_bytes().strip()
            if head == b"ref: refs/heads/.invalid":  # a reftable repository keeps HEAD in a binary table
                head = b"ref: " + git(self.worktree, "symbolic-ref", "--quiet", "HEAD").strip()
            if head.startswith(b"ref: refs/heads/"):
                return head.removeprefix(b"ref: refs/heads/").decode(errors="backslashreplace")
        return None


def locate(folder: Path) -> Workspace:
    """A submodule is a repository of its own. What cannot be read is passed over."""
    folder = Path(os.path.realpath(folder))  # Path.resolve raises on a loop of links
    for top in (folder, *folder.parents):
        with suppress(OSError, ValueError):
            git_dir = top / ".git"
            if git_dir.is_file():
                git_dir = _follow(git_dir, b"gitdir: ")
            if (git_dir / "HEAD").is_file():
                git_dir = Path(os.path.realpath(git_dir))
                link = git_dir / "commondir"
                return Workspace(top, git_dir, _follow(link) if link.is_file() else git_dir)
    return Workspace(folder)


def _follow(pointer: Path, label: bytes = b"") -> Path:
    target = os.fsdecode(pointer.read_bytes().removeprefix(label).rstrip(b"\r\n"))
    return Path(os.path.realpath(pointer.parent / target))
