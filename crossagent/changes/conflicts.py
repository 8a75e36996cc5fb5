"""Finds the files that a merge, rebase or cherry-pick has left in conflict."""

from crossagent.changes.git import git
from crossagent.changes.patches import decode_name
from crossagent.changes.scope import Scope


def unmerged_paths(scope: Scope) -> set[str]:
    """Return the files of the scope's index that have not been marked as resolved."""
    entries = git(scope.worktree, "ls-files", "-z", "--unmerged", index=scope.index).split(b"\0")[:-1]
    return {decode_name(entry.partition(b"\t")[2]) for entry in entries}
