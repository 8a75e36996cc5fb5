"""Lets the human approve the hunk that they were shown, and take that back."""

from collections.abc import Sequence
from typing import NamedTuple

from crossagent.changes.carrying import Replacement, applied, replacements
from crossagent.changes.conflicts import unmerged_paths
from crossagent.changes.file_diffs import Hunk, new_ranges
from crossagent.changes.file_encodings import is_text_of
from crossagent.changes.merges import from_other_parents
from crossagent.changes.own_commits import steps_from_head, tidying_steps
from crossagent.model.records import DecidedVia
from crossagent.model.steps import FileContent, Step
from crossagent.model.text import one_line
from crossagent.pairing.approval import require_own_hand
from crossagent.pairing.call import Call
from crossagent.pairing.hunk_marks import MarkedFile
from crossagent.pairing.steps import with_lines
from crossagent.pairing.vouching import approve_steps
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
    hunks = [marked.hunk for marked in chosen]
    steps = _steps_of_file(file, hunks) if is_last else _steps_of_hunk(file, hunks[0])
    voucher = approve_steps(call, with_lines(call, file.marker.reader, steps), errors)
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


def _steps_of_file(file: MarkedFile, chosen: list[Hunk]) -> list[Step]:
    """Return the steps that cover all of a file, once its last open hunks are chosen.

    From another start the file may have changes that were not on show, such as a teammate's undone commit.
    Those stay open, and the list shows them next.
    """
    version = file.diff.version
    change = file.marker.change
    steps = [
        Step(part.path, part.before, part.after)
        for part in change.versions.values()
        if part.path in (version.path, version.source)
    ]
    if version.source and file.diff.has_lines:  # as a rename, it is carried over edits to the old file
        steps.append(Step(version.path, version.before, version.after, version.source))
    tidying = tidying_steps(change)
    for step in _from_other_starts(file):
        is_shown = step in tidying or not _has_lines(file, step) or _is_all_on_show(file, step)
        steps += [step] if is_shown else _part_within(file, step, chosen)
    return steps


def _steps_of_hunk(file: MarkedFile, hunk: Hunk) -> list[Step]:
    """Return the steps that make this hunk alone: from the base, and from the gate's other starts."""
    version = file.diff.version
    if hunk.kind == "rename":
        return [Step(version.path, version.before, version.before, version.source)]
    steps = [Step(version.path, version.before, file.marker.reader.side_for(file.diff.with_only(hunk)))]
    for step in _from_other_starts(file):
        if _has_lines(file, step):
            steps += _part_within(file, step, [hunk])
    return steps


def _from_other_starts(file: MarkedFile) -> list[Step]:
    """Return a file's change from HEAD and from a merge's other parents, as the gate also judges those."""
    change = file.marker.change
    from_parents = [
        Step(version.path, version.before, version.after)
        for part in from_other_parents(change)
        for version in part.versions.values()
    ]
    names = (file.path, file.diff.version.source)
    return [step for step in (*from_parents, *steps_from_head(change)) if step.path in names]


def _has_lines(file: MarkedFile, step: Step) -> bool:
    """Return whether a step to the file's present content can be split into edits of lines."""
    has_old_lines = file.marker.reader.digests(step.before) is not None
    return step.path == file.path and file.diff.has_lines and has_old_lines


def _is_all_on_show(file: MarkedFile, step: Step) -> bool:
    edits = _edits_of(file, step)
    return _within(edits, [marked.hunk for marked in file.hunks]) == edits


def _part_within(file: MarkedFile, step: Step, hunks: list[Hunk]) -> list[Step]:
    """Return a step cut down to its edits inside these hunks, or no step if it has none there."""
    reader = file.marker.reader
    start = reader.content(step.before)
    edits = _within(_edits_of(file, step), hunks)
    content = FileContent(start.mode, applied(start.lines, edits))
    return [step._replace(after=reader.side_for(content))] if edits else []


def _edits_of(file: MarkedFile, step: Step) -> list[Replacement]:
    return replacements(file.marker.reader.content(step.before).lines, file.diff.new.lines)


def _within(edits: list[Replacement], hunks: list[Hunk]) -> list[Replacement]:
    """Return the edits whose new lines lie inside one of these hunks."""
    spans = [hunk.new for hunk in hunks if hunk.kind in ("lines", "whole")]
    return [
        edit
        for edit, lines in zip(edits, new_ranges(edits), strict=True)
        if any(span.start <= lines.start and lines.stop <= span.stop for span in spans)
    ]
