"""Tells the user's own work in progress from commits that are somebody else's, or that others may have."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from crossagent.changes.ancestry import changes_between, find_trunk
from crossagent.changes.git import git
from crossagent.changes.patches import decode_name
from crossagent.changes.scope import is_ancestor
from crossagent.changes.snapshots import Change
from crossagent.errors import CrossagentError
from crossagent.model.snapshots import blob_of
from crossagent.model.steps import Step

_MOST_COMMITS = 500  # more than that are nobody's work in progress
_COMMIT_OR_FILE = re.compile(rb"([0-9a-f]+)\0|:\d+ \d+ \w+ (\w+) \w\0([^\0]+)\0")


@dataclass
class FileCommits:
    """What is known of the commits that changed one file."""

    blobs: set[str] = field(default_factory=set)  # the contents that they gave it
    is_by_others: bool = False  # one of them has another author than the user
    is_shared: bool = False  # one of them is on a remote or the trunk

    def may_be_replaced_by(self, side: str) -> bool:
        """Return whether a content only tidies the user's commits, and is no older copy from among them."""
        return not self.is_by_others and blob_of(side) not in self.blobs


def by_file(worktree: Path, base: str, head: str) -> dict[str, FileCommits]:
    """Return the commits from `base` to `head` by file, or nothing if they are many or are no such range."""
    with suppress(CrossagentError):  # the base has been pruned
        commits = (f"--max-count={_MOST_COMMITS}", head, "--not", base)
        people = ("--no-commit-header", "--format=%H\t%ae\t%ce")
        rows = decode_name(git(worktree, "rev-list", *people, *commits)).splitlines()
        if rows and len(rows) < _MOST_COMMITS and is_ancestor(worktree, base, head):
            trunk = find_trunk(worktree)
            unshared = (
                git(worktree, "rev-list", *commits, "--remotes", trunk.ref).decode().split() if trunk else []
            )
            return _sorted_by_file(worktree, [row.split("\t") for row in rows], set(unshared))
    return {}


def steps_from_head(change: Change) -> list[Step]:
    """Return the uncommitted part of a change that starts before HEAD, which a commit hook will see."""
    scope = change.scope
    if scope.target == "commit" or scope.base == scope.head:
        return []
    now = {version.path: version.after for version in change.versions.values()}
    committed = changes_between(scope.worktree, scope.base, scope.head, with_renames=False)
    steps = [
        Step(path, at_head, now.get(path, in_base), seen="implied")
        for path, in_base, at_head, *_ in committed
    ]
    return [step for step in steps if step.before != step.after]


def tidying_steps(change: Change) -> list[Step]:
    """Return the steps from HEAD that only rework the user's own commits. The peer sees no other's undone."""
    scope = change.scope
    steps = [] if scope.is_merging else steps_from_head(change)
    commits = by_file(scope.worktree, scope.base, scope.head) if steps else {}
    return [
        step for step in steps if step.path in commits and commits[step.path].may_be_replaced_by(step.after)
    ]


def _sorted_by_file(worktree: Path, commits: list[list[str]], unshared: set[str]) -> dict[str, FileCommits]:
    """Ask git which files these commits changed. Each commit is its id, its author and its committer."""
    user = decode_name(git(worktree, "config", "user.email")).strip()
    by_others = {commit for commit, author, committer in commits if author != (user or committer)}
    feed = "".join(f"{commit}\n" for commit, _, _ in commits).encode()
    output = git(
        worktree, "diff-tree", "--stdin", "-r", "--raw", "-z", "--no-abbrev", "--no-renames", feed=feed
    )
    files: dict[str, FileCommits] = {}
    commit = ""
    for heading, blob, name in _COMMIT_OR_FILE.findall(output):
        if heading:
            commit = heading.decode()
            continue
        found = files.setdefault(decode_name(name), FileCommits())
        found.blobs.add(blob.decode())
        found.is_by_others |= commit in by_others
        found.is_shared |= commit not in unshared
    return files
