"""Lists the worktrees of a repository, and says what git is in the middle of in each."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.ancestry import find_trunk
from crossagent.changes.git import git
from crossagent.changes.workspace import Workspace, locate
from crossagent.errors import CrossagentError

# A path may hold a line break, and the option -z needs git 2.36. So a path ends at the line that follows it.
_ENTRY = re.compile(
    rb"^worktree (?P<path>.+?)\n(?:(?P<bare>bare)|HEAD \w+(?:\nbranch refs/heads/(?P<branch>[^\n]+))?)$",
    re.MULTILINE | re.DOTALL,
)
# While git waits for the user to go on with a command, it keeps one of these in the worktree's git directory.
_OPERATIONS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


class ListedWorktree(NamedTuple):
    """A worktree as git lists it. Its folder may be gone."""

    path: Path
    branch: str | None


def list_worktrees(workspace: Workspace) -> list[ListedWorktree]:
    """Return the worktrees of a workspace's repository. A bare repository is not one of them.

    For a folder outside git, or where git cannot list them, return that folder alone.
    """
    own = ListedWorktree(workspace.worktree, workspace.branch())
    entries: list[re.Match[bytes]] = []
    with suppress(CrossagentError):
        entries = list(_ENTRY.finditer(git(workspace.worktree, "worktree", "list", "--porcelain")))
    if not entries:
        return [own]
    main, *linked = entries
    worktrees = [_listed(entry) for entry in linked]
    if main["bare"]:
        is_in_bare = workspace.worktree.is_relative_to(_listed(main).path)
        return worktrees if workspace.git_dir or is_in_bare else [own]
    if not workspace.git_dir:
        return [own]
    if workspace.git_dir == workspace.common_dir:
        return [own, *worktrees]
    # Git names the git directory as the main worktree if the two are apart, as in a submodule.
    is_main_known = locate(_listed(main).path).git_dir == workspace.common_dir
    return [_listed(main), *worktrees] if is_main_known else worktrees


def operation_in_progress(workspace: Workspace) -> str | None:
    """Return the git command that is unfinished in a worktree, such as "rebase", or None."""
    git_dir = workspace.git_dir
    return next((name for file, name in _OPERATIONS.items() if git_dir and (git_dir / file).exists()), None)


def base_of_own_commits(worktree: Path, at_most: int) -> str | None:
    """Return the short name of the trunk's ref if HEAD has commits that it lacks, but not too many."""
    trunk = find_trunk(worktree)
    if not trunk:
        return None
    count = int(
        git(worktree, "rev-list", "--count", f"--max-count={at_most + 1}", f"{trunk.ref}..HEAD", "--")
    )
    return re.sub(r"^refs/(heads|remotes)/", "", trunk.ref) if 0 < count <= at_most else None


def _listed(entry: re.Match[bytes]) -> ListedWorktree:
    branch = entry["branch"].decode(errors="backslashreplace") if entry["branch"] else None
    return ListedWorktree(Path(os.path.realpath(os.fsdecode(entry["path"]))), branch)
