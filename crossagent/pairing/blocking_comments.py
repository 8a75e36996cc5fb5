"""Finds the human's open comment that holds up a file. No agreement or approval overrules one."""

from collections.abc import Collection
from functools import cache

from crossagent.changes import ancestry
from crossagent.changes.snapshots import saved_versions
from crossagent.model.branches import Branch
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.call import Call
from crossagent.pairing.findings import as_they_stand


class BlockingComments:
    """The open comments that bear on one change.

    A comment holds its own file. One on a plan, or on a file that has no change, holds every file, because
    the change as a whole has yet to meet it.
    """

    def __init__(self, call: Call, branch: Branch, changed: Collection[str]) -> None:
        self._call = call
        self._branch = branch
        self._comments_of = cache(self._open_comments)
        self._on_whole_change = self._on_unchanged_files(changed)

    def on(self, path: str, agreed_on: Collection[str]) -> TrackedFinding | None:
        """Return a comment that holds a file. `agreed_on` has the branches on which its change was agreed."""
        branches = dict.fromkeys([self._branch.id, *sorted(agreed_on)])
        comments = [comment for branch in branches for comment in self._comments_of(branch)]
        own = [comment for comment in comments if comment.finding.path == path]
        return next(iter(own + self._on_whole_change), None)

    def _open_comments(self, branch_id: str) -> list[TrackedFinding]:
        return as_they_stand(self._call, self._call.store.findings.open_comments_on(branch_id))

    def _on_unchanged_files(self, changed: Collection[str]) -> list[TrackedFinding]:
        """Return the comments outside the change, less those on work that is left for a later commit."""
        outside = [
            comment for comment in self._comments_of(self._branch.id) if comment.finding.path not in changed
        ]
        paths = {comment.finding.path for comment in outside} - {""}
        if not paths:
            return outside
        worktree = self._call.workspace.worktree
        on_disk = saved_versions(worktree, paths)
        has_commit = ancestry.head_commit(self._call.workspace)
        committed = ancestry.sides_in(worktree, "HEAD", paths) if has_commit else {}
        uncommitted = {path for path in paths if on_disk[path] and on_disk[path] != committed.get(path)}
        return [comment for comment in outside if comment.finding.path not in uncommitted]
