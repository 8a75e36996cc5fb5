"""Finds the open errors of a branch that hold up a file, whatever has been agreed since."""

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
    """The open errors that real peers have raised about a branch's code."""

    def __init__(self, call: Call, branch: Branch, reader: ContentReader) -> None:
        self._store = call.store
        self._reader = reader
        self._files_of = cache(self._reviewed_files)
        errors = [error for error in call.store.findings.open_on(branch, "error") if error.is_real]
        self._raised_in = {error.id: error.finding.path for error in errors}  # before any rename
        self._errors = [error for error in as_they_stand(call, errors) if error.finding.state == "open"]

    def on(self, version: Version) -> list[TrackedFinding]:
        """Return the errors whose lines are in this file, and those that its review found elsewhere."""
        return [error for error in self._errors if self._holds_up(error, version)]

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
