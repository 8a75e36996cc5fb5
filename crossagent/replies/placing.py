"""Checks the lines of findings and of their fixes against the code that the peer saw."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from crossagent.changes.excerpts import SeenFile
from crossagent.changes.reviewed_files import ReviewedFiles
from crossagent.changes.workspace import Workspace
from crossagent.model.attachments import UNNAMED, Attachment, Excerpt
from crossagent.model.records import Edit, Finding
from crossagent.redaction.redactor import Redactor
from crossagent.replies.suggestions import as_text


class PlacedFinding(NamedTuple):
    """A finding whose lines exist, with the code at them and at each part of its fix."""

    finding: Finding
    excerpt: Excerpt | None
    edit_excerpts: list[Excerpt | None]


def place_findings(
    workspace: Workspace,
    redactor: Redactor,
    code: list[Attachment],
    findings: Sequence[Finding],
    sent_at: float,
    reviewed: ReviewedFiles | None = None,
) -> list[PlacedFinding]:
    """Return the findings with their code. Lines or a fix that do not fit the file move into the message.

    `reviewed` has the files of a review of a commit or an index. Any other review is of the disk.
    """
    seen = _SeenCode(workspace, redactor, code, sent_at, reviewed)
    return [_placed(seen, finding.model_copy()) for finding in findings]


class _SeenCode:
    """The files as the peer saw them. Each is read once."""

    def __init__(
        self,
        workspace: Workspace,
        redactor: Redactor,
        code: list[Attachment],
        sent_at: float,
        reviewed: ReviewedFiles | None,
    ) -> None:
        self._reviewed = reviewed
        self._workspace = workspace
        self._redactor = redactor
        self._sent_at = sent_at
        self._sent: defaultdict[str, list[Attachment]] = defaultdict(list)
        for attachment in code:
            self._sent[attachment.path].append(attachment)
        self._files: dict[str, SeenFile] = {}

    def file(self, path: str) -> SeenFile:
        """Return one file as the peer saw it."""
        if path not in self._files:
            sent = self._sent.get(path, [])
            self._files[path] = SeenFile(
                self._workspace, self._redactor, path, sent, self._sent_at, self._reviewed
            )
        return self._files[path]

    def existing_end(self, path: str, line: int, end_line: int) -> int:
        """Return the last line of a range that the file has, or 0 if it has none of them."""
        if path == UNNAMED or self.file(path).shows(line, end_line):
            return end_line
        last_line = self.file(path).last_line
        if last_line is None:
            return end_line if self.file(path).exists() else 0
        return min(end_line, last_line) if line <= last_line else 0


def _placed(seen: _SeenCode, finding: Finding) -> PlacedFinding:
    """Correct a finding's lines and fix. A fix of exactly its own lines becomes its `suggestion`."""
    if finding.line:
        end_line = seen.existing_end(finding.path, finding.line, finding.end_line)
        if not end_line:
            if f":{finding.line}" not in finding.message:
                finding.message = f"{finding.location} {finding.message}".strip()
            finding.line = 0
        finding.end_line = end_line

    edits = _checked_edits(seen, finding.edits)
    if not edits:
        finding.message = "\n".join([finding.message, *map(as_text, finding.edits)])
    elif not finding.line:
        finding.path = edits[0].path
        finding.line = edits[0].line
        finding.end_line = edits[0].end_line

    excerpt = seen.file(finding.path).excerpt(finding.line, finding.end_line) if finding.line else None
    ranges = [(edit.path, edit.line, edit.end_line) for edit in edits]
    if ranges == [(finding.path, finding.line, finding.end_line)]:
        finding.suggestion = edits[0].text
        finding.edits = []
    else:
        finding.edits = edits
    edit_excerpts = [seen.file(edit.path).excerpt(edit.line, edit.end_line) for edit in finding.edits]
    return PlacedFinding(finding, excerpt, edit_excerpts)


def _checked_edits(seen: _SeenCode, edits: Sequence[Edit]) -> list[Edit]:
    """Return all parts of a fix, or none if any is for lines that do not exist."""
    checked = []
    for edit in edits:
        if seen.existing_end(edit.path, edit.line, edit.end_line) != edit.end_line:
            return []
        old = seen.file(edit.path).excerpt(edit.line, edit.end_line)
        checked.append(edit.model_copy(update={"text": with_lost_indent(edit.text, old, edit.line)}))
    return checked


def with_lost_indent(text: str, old: Excerpt | None, line: int) -> str:
    """Give back the two or three columns that code loses if the peer did not indent it with its fence.

    That is plain only where the file indents by fours, and with those columns the fix does too.
    """
    if not old or any(indent % 4 for indent in _indents(old.lines)):
        return text
    new_indents = _indents(text.split("\n"))
    old_indents = _indents(old.lines[line - old.first_line :])
    if not new_indents or not old_indents:
        return text
    lost = old_indents[0] - new_indents[0]
    if lost not in (2, 3) or any((indent + lost) % 4 for indent in new_indents):
        return text
    return re.sub(r"^(?=.)", " " * lost, text, flags=re.MULTILINE)


def _indents(lines: Sequence[str]) -> list[int]:
    return [len(line) - len(line.lstrip(" ")) for line in lines if line.strip()]
