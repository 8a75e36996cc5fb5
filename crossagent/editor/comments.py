"""Turns what was selected and typed for :PairComment into the core's comment."""

from typing import Any

from crossagent import pairing
from crossagent.editor.selections import read_selection
from crossagent.errors import CrossagentError
from crossagent.model.location import Location
from crossagent.model.records import DecidedVia
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.call import Call


def save_comment(call: Call, via: DecidedVia, subject: dict[str, Any], text: str) -> TrackedFinding:
    """Store a comment on a `crossagent.CommentSubject` of the Lua side."""
    if "id" in subject:
        return pairing.comments.edit(call, via, subject["id"], text)
    if "topic" in subject:
        return pairing.comments.add_to_plan(call, via, subject["topic"], text, subject["quote"])
    selected = read_selection(call, subject["selection"])
    lines = selected.selection
    if not lines.path:
        raise CrossagentError("This buffer is no file of the project. Comment in the file itself.")
    location = Location(lines.path, lines.line, lines.end_line)
    return pairing.comments.add(call, via, location, text, selected.context)
