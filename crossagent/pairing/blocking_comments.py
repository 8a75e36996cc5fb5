"""Finds the human's open comment that holds up a file. No agreement or approval overrules one."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache

from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import survey
from crossagent.errors import CrossagentError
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
        has_file = any(comment.finding.path for comment in outside)
        uncommitted = self._uncommitted_files() if has_file else set()
        return [comment for comment in outside if comment.finding.path not in uncommitted]

    def _uncommitted_files(self) -> set[str]:
        with suppress(CrossagentError):  # there are too many untracked files to tell
            versions = survey(resolve_scope(self._call.workspace, True)).versions.values()
            return {version.path for version in versions if version.after}
        return set()
