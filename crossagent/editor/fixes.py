"""Turns a finding's suggested fix into edits to buffers, and into a diff to read."""

import difflib
import os
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from crossagent.changes import file_encodings
from crossagent.changes.matching import SourceText
from crossagent.editor.markup import StyledRow, piece, row, spaced
from crossagent.errors import CrossagentError
from crossagent.model.attachments import MASK, CitedLines
from crossagent.model.location import Location

Target = str | int  # a file's path, or the number of a buffer that is no file


class FixPart(NamedTuple):
    """The new text that a fix suggests for one range of lines."""

    location: Location
    text: str
    target: Target | None = None
    seen: CitedLines | None = None


class BufferEdit(NamedTuple):
    """One part of a fix, as lines to replace in a buffer."""

    location: Location  # as the peer gave it
    target: Target
    first: int
    last: int
    old_lines: list[str]
    lines: list[str]


def buffer_edits(
    parts: Sequence[FixPart], texts: dict[Target, SourceText], line: int | None
) -> list[BufferEdit]:
    """Return the edit for each part of a fix, or refuse the whole fix.

    For a fix in one part, `line` is where Neovim has followed its lines to.
    """
    edits = []
    for part in parts:
        if not part.seen or part.target is None or part.target not in texts:
            raise CrossagentError(f"There is no {part.location} here. Make the change by hand.")
        text = texts[part.target]
        first = line or text.find(part.seen).line
        last = first + len(part.seen.cited) - 1
        lines = replacement(part.seen, text, first, part.text)
        edits.append(BufferEdit(part.location, part.target, first, last, text.lines[first - 1 : last], lines))
    for lower, upper in pairwise(bottom_up(edits)):
        if lower.target == upper.target and upper.last >= lower.first:
            raise CrossagentError("Two parts of this fix are for the same lines. Make the change by hand.")
    return edits


def bottom_up(edits: Sequence[BufferEdit]) -> list[BufferEdit]:
    """Order the edits so that none moves the lines of a later one."""
    return sorted(edits, key=lambda edit: (str(edit.target), -edit.first))


def replacement(seen: CitedLines, text: SourceText, first: int, suggestion: str) -> list[str]:
    """Return the suggestion as lines of the buffer, or refuse it unless the peer saw the lines at `first`."""
    rows = slice(first - 1, first - 1 + len(seen.cited))
    old_lines = text.lines[rows]
    decoded = text.decoded(seen)
    if seen.doubt:
        raise CrossagentError(f"{seen.doubt} Make the change by hand.")
    if decoded.cited != old_lines and any(MASK in line for line in seen.cited):
        raise CrossagentError("The peer saw these lines redacted. Make the change by hand.")
    if decoded.cited != old_lines:
        raise CrossagentError("These lines have changed since the review. Edit them by hand.")
    if MASK in suggestion and not any(MASK in line for line in old_lines):
        raise CrossagentError("The suggestion holds a redacted value. Make the change by hand.")
    if not suggestion:
        return []
    suggestion = suggestion.removeprefix("\ufeff")  # a diff shows the BOM, and Neovim writes its own
    if decoded.lines != seen.lines:
        suggestion = file_encodings.decode_suggestion(suggestion, seen.lines, old_lines, text.codec)
    file_encodings.encode_or_refuse(suggestion, text.codec)
    ending = "\r" if text.raw_lines[rows][0].endswith("\r") else ""
    return [line.removesuffix("\r") + ending for line in suggestion.split("\n")]


def suggested_diff(parts: Sequence[FixPart], finding_location: Location) -> list[StyledRow]:
    """Lay out a fix as a diff against the lines that the peer saw."""
    diffs = [
        (
            part.location,
            _diff(part.seen.cited if part.seen else [], part.text.split("\n") if part.text else []),
        )
        for part in parts
    ]
    return _with_locations(diffs, finding_location)


def edits_diff(edits: Sequence[BufferEdit], finding_location: Location) -> list[StyledRow]:
    """Lay out as a diff what applying a fix will do to the buffers."""
    diffs = [
        (edit.location, _diff(edit.old_lines, [line.removesuffix("\r") for line in edit.lines]))
        for edit in edits
    ]
    return _with_locations(diffs, finding_location)


def _with_locations(diffs: list[tuple[Location, list[StyledRow]]], finding: Location) -> list[StyledRow]:
    """Put its location over each diff, unless there is only one and it is at the finding's own lines."""
    if [location for location, _ in diffs] == [finding]:
        return diffs[0][1]
    return spaced([row(piece(location, "Place")), *rows] for location, rows in diffs)


def _diff(old: list[str], new: list[str]) -> list[StyledRow]:
    """Compare two lists of lines, less the indentation that all of them share."""
    shared = os.path.commonprefix([line for line in (*old, *new) if line.strip()])  # noqa: RUF071 - not paths
    indent = len(shared) - len(shared.lstrip())
    old = [line[indent:] for line in old]
    new = [line[indent:] for line in new]
    rows = []
    for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            rows += [row(piece(f"  {line}", "Muted")) for line in old[start:end]]
        else:
            rows += [row(piece(f"- {line}", "Removed")) for line in old[start:end]]
            rows += [row(piece(f"+ {line}", "Added")) for line in new[new_start:new_end]]
    return rows
