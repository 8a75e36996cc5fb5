"""Reads files as a review had them, from git's objects and never from the disk."""

from contextlib import suppress
from functools import cached_property

from crossagent.changes import sources
from crossagent.changes.blobs import blob_head
from crossagent.changes.committed import CommittedFiles
from crossagent.changes.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.model.snapshots import Snapshot, blob_of
from crossagent.redaction.redactor import Redactor

_LINK_MODE = "120000"


class ReviewedFiles:
    """The files on the new side of a reviewed change: those of a commit, with the change's own over them."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace = workspace
        self._commit = snapshot.head or snapshot.base  # earlier releases stored no head
        # A file that was only quoted was read from the disk, whatever the diff compared.
        self._changed = {
            version.path: version
            for version in snapshot.versions
            if version.shown_as == "diff" or snapshot.target == "worktree"
        }

    @cached_property
    def paths(self) -> set[str]:
        """The paths of all the files."""
        committed = self._committed.paths if self._committed else []
        deleted = {path for path, version in self._changed.items() if not version.after}
        return {*committed, *self._changed} - deleted

    @property
    def is_pruned(self) -> bool:
        """Whether git no longer has the commit."""
        return bool(self._commit) and self._committed is None

    def is_withheld(self, path: str, redactor: Redactor) -> bool:
        """Return whether a file is never shown. A link is judged by its own name and by its target's."""
        version = self._changed.get(path)
        names = [path, self._real_path(path), version.source if version else None]
        return any(redactor.withholds(name) for name in names if name)

    def read_lines(self, path: str, redactor: Redactor) -> list[bytes] | None:
        """Return a file's lines, or None if it is absent, withheld, not text, or not among git's objects."""
        if self.is_withheld(path, redactor):
            return None
        content = self._content(self._real_path(path))
        if content is None or len(content) > sources.MAX_FILE_BYTES:
            return None
        return sources.text_lines(content)

    def _real_path(self, path: str) -> str:
        if path in self._changed or not self._committed:
            return path
        return self._committed.resolve(path) or path

    def _content(self, path: str) -> bytes | None:
        limit = sources.MAX_FILE_BYTES + 1
        with suppress(CrossagentError):  # it was pruned, or was only ever on the disk
            if version := self._changed.get(path):
                blob = blob_of(version.after)
                is_file = blob and not version.after.startswith(_LINK_MODE)
                return blob_head(self._workspace.worktree, blob, limit) if is_file else None
            if self._committed and self._committed.resolve(path) == path:
                return self._committed.head(path, limit)
        return None

    @cached_property
    def _committed(self) -> CommittedFiles | None:
        with suppress(CrossagentError):
            if self._commit:
                return CommittedFiles(self._workspace.worktree, self._commit)
        return None
