"""Finds the human's comment that holds up a file. No agreement or approval overrules one."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache, cached_property

from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import Change, survey
from crossagent.errors import CrossagentError
from crossagent.model.branches import Branch
from crossagent.model.notes import Note
from crossagent.model.snapshots import Version, blob_of
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.call import Call
from crossagent.pairing.findings import as_they_stand

COMMENT_REASONS = ("open_comment", "before_comment")


class BlockingComments:
    """The comments that bear on one change.

    An open comment holds its own file. One on a plan, or on a file that has no change, holds every file,
    because the change as a whole has yet to meet it. One that an edit has met holds the content from before.
    """

    def __init__(self, call: Call, branch: Branch, change: Change) -> None:
        self._call = call
        self._branch = branch
        self._changed = set(change.paths)
        self._head = change.scope.head
        self._open_on = cache(self._open_comments)
        self._whole_on = cache(self._on_whole_change)

    def why(self, version: Version, agreed_on: Collection[str]) -> Note | None:
        """Return why a comment holds a file. `agreed_on` has the branches on which its change was agreed."""
        branches = dict.fromkeys([self._branch.id, *sorted(agreed_on)])
        own = [
            tracked
            for branch in branches
            for tracked in self._open_on(branch)
            if tracked.finding.path == version.path
        ]
        if holding := own or [tracked for branch in branches for tracked in self._whole_on(branch)]:
            return Note("open_comment", holding[0].id)
        met = self._met_by_edits.get((version.path, blob_of(version.after)))
        return Note("before_comment", met) if met else None

    def _open_comments(self, branch_id: str) -> list[TrackedFinding]:
        return as_they_stand(self._call, self._call.store.findings.open_comments_on(branch_id))

    def _on_whole_change(self, branch_id: str) -> list[TrackedFinding]:
        """Return a branch's comments outside the change, less those on work that is left for a later commit.

        Those of another branch count only if they were made on this same commit, and so on this work.
        """
        return [
            tracked
            for tracked in self._open_on(branch_id)
            if branch_id == self._branch.id or (tracked.comment and tracked.comment.head == self._head)
            if tracked.finding.path not in self._changed
            if not tracked.finding.path or tracked.finding.path not in self._uncommitted_files
        ]

    @cached_property
    def _uncommitted_files(self) -> set[str]:
        with suppress(CrossagentError):  # there are too many untracked files to tell
            versions = survey(resolve_scope(self._call.workspace, True)).versions.values()
            return {version.path for version in versions if version.after}
        return set()

    @cached_property
    def _met_by_edits(self) -> dict[tuple[str, str], str]:
        """Return the ids of the present work's comments that an edit has met, by their old path and blob."""
        return {
            (tracked.finding.path, blob_of(tracked.comment.side)): tracked.id
            for tracked in self._call.store.findings.comments_on(self._branch.id)
            if tracked.comment and tracked.comment.is_met_by_edit and tracked.finding.state == "settled"
            if tracked.raised_at > self._branch.landed_at
        }
