"""Turns what was selected and typed for :PairComment into the core's comment."""

from typing import Any

from crossagent import pairing
from crossagent.changes import sources
from crossagent.changes.contents import ContentReader
from crossagent.changes.file_encodings import buffer_lines
from crossagent.editor.selections import read_selection
from crossagent.errors import CrossagentError
from crossagent.model.attachments import Excerpt
from crossagent.model.location import Location
from crossagent.model.records import DecidedVia
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.call import Call

_MOST_QUOTED_LINES = 40


def save_comment(call: Call, via: DecidedVia, subject: dict[str, Any], text: str) -> TrackedFinding:
    """Store a comment on a `crossagent.CommentSubject` of the Lua side."""
    if "id" in subject:
        return pairing.comments.edit(call, via, subject["id"], text)
    if "topic" in subject:
        return pairing.comments.add_to_plan(call, via, subject["topic"], text, subject["quote"])
    removed = _removed_lines(call, subject["changed"], *subject["removed"]) if "removed" in subject else ""
    if "selection" not in subject:  # the file is deleted, or has no text
        whole = Location(str(call.workspace.worktree / subject["changed"]["path"]), 1, 1)
        return pairing.comments.add(call, via, whole, text, Excerpt(first_line=1, lines=[""]), removed)
    selected = read_selection(call, subject["selection"])
    lines = selected.selection
    if not lines.path:
        raise CrossagentError("This buffer is no file of the project. Comment in the file itself.")
    location = Location(lines.path, lines.line, lines.end_line)
    return pairing.comments.add(call, via, location, text, selected.context, removed)


def _removed_lines(call: Call, changed: dict[str, Any], first: int, last: int) -> str:
    """Return some lines of a changed file's old side, masked. A withheld file has none to quote."""
    worktree = call.workspace.worktree
    old_file = worktree / changed.get("source", changed["path"])
    text = ContentReader(worktree, lambda _: {}).text(changed["before"])
    if not text or sources.is_secret(call.workspace, call.redactor, old_file):
        return ""
    last = min(last, first + _MOST_QUOTED_LINES - 1)
    excerpt = sources.masked_excerpt(buffer_lines(text, ""), first, last, call.redactor)
    return "\n".join(excerpt.lines[first - excerpt.first_line : last - excerpt.first_line + 1])
