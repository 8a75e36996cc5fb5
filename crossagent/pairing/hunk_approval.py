"""Lets the human approve the hunk that they were shown, and take that back."""

from collections.abc import Sequence
from typing import NamedTuple

from crossagent.changes.carrying import applied, replacements
from crossagent.changes.conflicts import unmerged_paths
from crossagent.changes.file_diffs import Hunk, new_ranges
from crossagent.changes.file_encodings import is_text_of
from crossagent.changes.own_commits import steps_from_head
from crossagent.model.records import DecidedVia
from crossagent.model.steps import FileContent, Step
from crossagent.model.text import one_line
from crossagent.pairing.approval import require_own_hand
from crossagent.pairing.call import Call
from crossagent.pairing.hunk_marks import MarkedFile
from crossagent.pairing.steps import NewSteps, with_lines
from crossagent.pairing.vouching import approve_steps, steps_of_approval
from crossagent.pairing.walk import branch_change, walk


class LiveBuffer(NamedTuple):
    """A file as the human's editor has it."""

    lines: Sequence[str]
    encoding: str = ""  # its 'fileencoding'
    is_unsaved: bool = False


class ShownFile(NamedTuple):
    """A file's change as it was before the human's eyes. Its sides are written as in a `Version`."""

    path: str
    before: str
    after: str
    source: str | None = None  # the path that it was renamed from
    errors: Sequence[str] = ()  # the ids of the errors that were listed with it
    buffer: LiveBuffer | None = None


def approve_hunk(call: Call, via: DecidedVia, base: str | None, shown: ShownFile, key: str | None) -> str:
    """Approve the hunk with this key, or with None all of the file. Return the id of the approval."""
    require_own_hand(call, via)
    file = _file_as_shown(call, base, shown)
    chosen = [marked for marked in file.hunks if key in (None, marked.hunk.key)]
    errors = [error for marked in chosen for error in marked.errors]
    if not chosen or not set(errors) <= set(shown.errors):
        raise call.refusal("hunk_changed", one_line(shown.path))
    if not any(marked.why for marked in chosen):
        raise call.refusal("hunk_is_covered", one_line(shown.path))
    for marked in chosen:
        if marked.why and marked.why.kind == "escalated":
            raise call.refusal("hunk_is_escalated", marked.why.detail)
    is_last = not any(marked.why for marked in file.hunks if marked not in chosen)
    steps = _steps_of_file(call, file) if is_last else _steps_of_hunk(call, file, chosen[0].hunk)
    voucher = approve_steps(call, steps, errors)
    assert voucher
    return voucher


def take_back(call: Call, via: DecidedVia, approval: str) -> list[str]:
    """Delete an approval, and return the files that it was about."""
    require_own_hand(call, via)
    voucher = call.store.vouchers.get(approval)
    call.store.vouchers.delete(approval)
    return voucher.files if voucher else []


def _file_as_shown(call: Call, base: str | None, shown: ShownFile) -> MarkedFile:
    """Return a file with its present marks, or refuse it if it is not what the human has looked at."""
    name = one_line(shown.path)
    if shown.buffer and shown.buffer.is_unsaved:
        raise call.refusal("save_first", name)
    change = branch_change(call, base).change
    files = walk(call, change, only={shown.path, shown.source}).files
    file = next((file for file in files if file.path == shown.path), None)
    if not file or (file.diff.version.before, file.diff.version.after) != (shown.before, shown.after):
        raise call.refusal("hunk_changed", name)
    if file.path in unmerged_paths(change.scope):
        raise call.refusal("unmerged", name)
    buffer = shown.buffer
    if buffer and not is_text_of(file.diff.file_in(change.scope.worktree), buffer.lines, buffer.encoding):
        raise call.refusal("look_again", name)
    return file


def _steps_of_file(call: Call, file: MarkedFile) -> NewSteps:
    """Return the steps that cover all of a file, as `crossagent approve` would store them."""
    version = file.diff.version
    steps = steps_of_approval(call, file.marker.change, [*filter(None, (version.path, version.source))])
    if version.source and file.diff.has_lines:  # as a rename, it is carried over edits to the old file
        rename = Step(version.path, version.before, version.after, version.source)
        steps.steps.extend(with_lines(call, file.marker.reader, [rename]).steps)
    return steps


def _steps_of_hunk(call: Call, file: MarkedFile, hunk: Hunk) -> NewSteps:
    """Return the steps that make this hunk alone: from the base, and from HEAD for a commit hook."""
    version = file.diff.version
    reader = file.marker.reader
    if hunk.kind == "rename":
        return with_lines(call, reader, [Step(version.path, version.before, version.before, version.source)])
    steps = [Step(version.path, version.before, reader.side_for(file.diff.with_only(hunk)))]
    for uncommitted in steps_from_head(file.marker.change) if hunk.kind == "lines" else ():
        if uncommitted.path != version.path or reader.digests(uncommitted.before) is None:
            continue
        at_head = reader.content(uncommitted.before)
        edits = replacements(at_head.lines, file.diff.new.lines)
        within = [
            edit
            for edit, lines in zip(edits, new_ranges(edits), strict=True)
            if hunk.new.start <= lines.start and lines.stop <= hunk.new.stop
        ]
        if within:
            content = FileContent(at_head.mode, applied(at_head.lines, within))
            steps.append(uncommitted._replace(after=reader.side_for(content)))
    return with_lines(call, reader, steps)
