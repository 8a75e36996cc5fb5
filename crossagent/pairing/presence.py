"""Decides whether the code that a finding is about is still there."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from crossagent.changes import sources
from crossagent.changes.following import follow
from crossagent.changes.matching import SourceText
from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import saved_versions, survey
from crossagent.changes.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.model.attachments import UNNAMED, Excerpt
from crossagent.model.branches import Branch
from crossagent.model.findings import has_cited_line, has_line_around, has_line_in_place
from crossagent.model.snapshots import Snapshot, Version
from crossagent.model.topics import TrackedFinding
from crossagent.store import Store

GONE = "its code is gone"
_MOST_NEW_FILES = 200  # that are searched for the code of a file that is gone


def still_there(
    store: Store, branch: Branch, workspace: Workspace, findings: Sequence[TrackedFinding]
) -> list[TrackedFinding]:
    """Return those of a branch's findings whose code a worktree still has, in the files that have it.

    The human's comments are all returned, because no edit to their code ends them.
    """
    if not findings:
        return []
    search = _CodeSearch(store, branch, workspace)
    return [
        tracked for tracked in map(search.locate, findings) if tracked.comment or search.is_there(tracked)
    ]


def where_they_are(
    store: Store, branch: Branch, workspace: Workspace, findings: Sequence[TrackedFinding]
) -> list[TrackedFinding]:
    """Return all these findings, each in the file that has its code now, if any has."""
    return [*map(_CodeSearch(store, branch, workspace).locate, findings)] if findings else []


class _CodeSearch:
    """Looks for findings' code in one worktree, and reads each file and record once."""

    def __init__(self, store: Store, branch: Branch, workspace: Workspace) -> None:
        self._store = store
        self._workspace = workspace
        self._landed_at = branch.landed_at
        implemented = [topic.active_at for topic in store.topics.of_work(branch) if topic.is_implemented]
        self._agreed_at = max(implemented, default=branch.landed_at)
        self._topic = cache(store.topics.get)
        self._text = cache(self._read_text)
        self._snapshot = cache(self._read_snapshot)
        self._new_files = cache(self._list_new_files)
        self._saved_side = cache(lambda path: saved_versions(workspace.worktree, [path])[path])

    def locate(self, tracked: TrackedFinding) -> TrackedFinding:
        """Return a finding under its file's present name, and a comment also at its present lines."""
        seen = tracked.cited
        if seen and seen.is_withheld:
            return tracked
        tracked = self._follow_rename(tracked)
        text = self._text(tracked.finding.path) if tracked.comment and seen else None
        now = follow(seen, SourceText(text)) if seen and text else None
        if not seen or not now or now.line == seen.line:
            return tracked
        above = seen.above[max(0, len(seen.above) - now.line + 1) :]
        excerpt = Excerpt(first_line=now.line - len(above), lines=[*above, *seen.cited, *seen.below])
        lines = {"line": now.line, "end_line": now.line + seen.end_line - seen.line}
        return tracked.model_copy(
            update={"finding": tracked.finding.model_copy(update=lines), "excerpt": excerpt}
        )

    def _follow_rename(self, tracked: TrackedFinding) -> TrackedFinding:
        """Return a finding in the new file that has its lines, if its own is gone."""
        finding = tracked.finding
        topic = self._topic(tracked.topic)
        if not topic or not tracked.excerpt or not finding.path or self._text(finding.path) is not None:
            return tracked
        if topic.active_at <= self._landed_at and finding.severity != "error":  # it is not worth asking git
            return tracked
        base = tracked.comment.head if tracked.comment else self._snapshot(tracked.review).base
        for path in self._new_files(base):
            if has_line_in_place(tracked, self._text(path) or ""):
                edits = [
                    edit.model_copy(update={"path": path}) if edit.path == finding.path else edit
                    for edit in finding.edits
                ]
                return tracked.model_copy(
                    update={"finding": finding.model_copy(update={"path": path, "edits": edits})}
                )
        return tracked

    def is_there(self, tracked: TrackedFinding) -> bool:
        """Return whether a finding's code is there. One on no code ends when its work has landed."""
        topic = self._topic(tracked.topic)
        if not topic:
            return False
        has_landed = topic.active_at <= self._landed_at
        if topic.kind == "plan" and has_landed:
            return False
        path = tracked.finding.path
        reviewed = self._reviewed_version(tracked)
        # While its topic awaits a round, an edit may be half a fix, and a selection may be of unsaved lines.
        awaits_round = topic.status == "open" and topic.active_at > self._agreed_at
        if path in ("", UNNAMED):
            return not has_landed
        text = self._text(path)
        if text is None:  # a finding may be about a file that is missing, or that its change deletes
            had_file = bool(reviewed.after) if reviewed else bool(tracked.excerpt) and not awaits_round
            return not has_landed and not had_file
        if tracked.excerpt and has_cited_line(tracked, text):
            return True
        if reviewed and reviewed.before and self._saved_side(path) == reviewed.before:  # it was taken back
            return False
        if not tracked.excerpt:
            return not has_landed
        return awaits_round and (has_line_around(tracked, text) or not reviewed)

    def _reviewed_version(self, tracked: TrackedFinding) -> Version | None:
        versions = reversed(self._snapshot(tracked.review).versions)  # a diff comes after a quote
        return next((version for version in versions if version.path == tracked.finding.path), None)

    def _read_snapshot(self, review: str) -> Snapshot:
        round_ = self._store.rounds.get(review)
        return self._store.snapshot(round_) if round_ else Snapshot()

    def _read_text(self, path: str) -> str | None:
        """Return a file's text, "" if it cannot be read as text, or None if there is no such file."""
        file = self._workspace.worktree / path
        with suppress(CrossagentError, OSError, ValueError):
            return sources.searchable_text(file) if file.is_file() else None
        return ""

    def _list_new_files(self, base: str | None) -> list[str]:
        """Return the files that the worktree has and a commit lacks, by default HEAD."""
        with suppress(CrossagentError):
            scope = resolve_scope(self._workspace, True)
            versions = survey(replace(scope, base=base or scope.base)).versions.values()
            return sorted(version.path for version in versions if not version.before)[:_MOST_NEW_FILES]
        return []
