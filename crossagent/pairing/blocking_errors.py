"""Finds the open errors of a branch that hold up a file, whatever has been agreed since."""

from collections.abc import Collection
from functools import cache

from crossagent.changes.contents import ContentReader
from crossagent.changes.encoding import decode
from crossagent.model.branches import Branch
from crossagent.model.findings import has_cited_line
from crossagent.model.snapshots import Version
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.call import Call
from crossagent.pairing.findings import as_they_stand


class BlockingErrors:
    """The open errors that real peers have raised about a branch's code, or where that was agreed."""

    def __init__(self, call: Call, branch: Branch, reader: ContentReader) -> None:
        self._call = call
        self._store = call.store
        self._branch = branch
        self._reader = reader
        self._files_of = cache(self._reviewed_files)
        self._errors_of = cache(self._open_errors)
        self._raised_in: dict[str, str] = {}  # each error's file before any rename

    def on(self, version: Version, agreed_on: Collection[str]) -> list[TrackedFinding]:
        """Return the errors whose lines are in this file, and those that its review found elsewhere.

        `agreed_on` has the ids of the branches on which the file's change was agreed.
        """
        branches = dict.fromkeys([self._branch.id, *sorted(agreed_on)])
        return [
            error
            for branch in branches
            for error in self._errors_of(branch)
            if self._holds_up(error, version)
        ]

    def _open_errors(self, branch_id: str) -> list[TrackedFinding]:
        branch = self._store.branches.get(branch_id)
        stored = self._store.findings.open_on(branch, "error") if branch else []
        errors = [error for error in stored if error.is_real]
        self._raised_in |= {error.id: error.finding.path for error in errors}
        return [error for error in as_they_stand(self._call, errors) if error.finding.state == "open"]

    def _holds_up(self, error: TrackedFinding, version: Version) -> bool:
        reviewed = self._files_of(error.review)
        if reviewed is None:
            return False
        if error.finding.path != version.path:
            return version.path in reviewed and self._raised_in[error.id] not in reviewed
        lines = self._reader.text(version.after)
        return bool(version.after) and (lines is None or has_cited_line(error, decode(b"".join(lines))))

    def _reviewed_files(self, review: str) -> set[str] | None:
        """Return the files of a review, or None if it was about a plan."""
        round_ = self._store.rounds.get(review)
        topic = self._store.topics.get(round_.topic) if round_ else None
        if not round_ or not topic or (round_.kind or topic.kind) == "plan":
            return None
        return {version.path for version in self._store.snapshot(round_).versions}
