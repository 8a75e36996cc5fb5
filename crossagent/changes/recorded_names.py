"""Lists the names of the files whose content a look at git's recent history would show."""

from pathlib import Path

from crossagent.changes.git import git

_RECENT_COMMITS = 200


def tracked_names(worktree: Path) -> list[str]:
    """Return the paths in the index and in HEAD."""
    listed = git(worktree, "ls-files", "-z")
    if _has_head(worktree):
        listed += git(worktree, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "HEAD", "--")
    return _names(listed)


def recently_changed_names(worktree: Path) -> list[str]:
    """Return the paths that the latest commits of all branches, and the last stash, add, change or delete."""
    latest = ("rev-list", f"--max-count={_RECENT_COMMITS}")
    commits = {*git(worktree, *latest, "--all").splitlines(keepends=True)}
    if _has_head(worktree) and len(commits) < _RECENT_COMMITS:
        # HEAD's first commit may add every file. Each is still in HEAD, or a later commit deletes it.
        commits -= {*git(worktree, *latest, "--max-parents=0", "HEAD", "--").splitlines(keepends=True)}
    options = ("--stdin", "-r", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
    return _names(git(worktree, "diff-tree", *options, feed=b"".join(commits)))


def _has_head(worktree: Path) -> bool:
    return bool(git(worktree, "rev-parse", "--verify", "--quiet", "HEAD"))


def _names(listed: bytes) -> list[str]:
    return listed.decode(errors="surrogateescape").split("\0")[:-1]
