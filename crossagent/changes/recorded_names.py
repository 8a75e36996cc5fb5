"""Lists the names of the files whose content a look at git's recent history would show."""

from pathlib import Path

from crossagent.changes.git import git

_RECENT_COMMITS = 200


def tracked_names(worktree: Path) -> list[str]:
    """Return the paths in the index and in HEAD."""
    has_head = git(worktree, "rev-parse", "--verify", "--quiet", "HEAD")
    return _names(git(worktree, "ls-files", "-z", *(["--with-tree=HEAD"] if has_head else [])))


def recently_changed_names(worktree: Path) -> list[str]:
    """Return the paths that the latest commits of all branches, and the last stash, add, change or delete."""
    commits = git(worktree, "rev-list", "--all", f"--max-count={_RECENT_COMMITS}")
    options = ("--stdin", "-r", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
    return _names(git(worktree, "diff-tree", *options, feed=commits))


def _names(listed: bytes) -> list[str]:
    return listed.decode(errors="surrogateescape").split("\0")[:-1]
