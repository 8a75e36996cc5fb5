"""Words a hunk for the list of :PairChanges: its mark, its lines and what it does."""

from crossagent.changes.file_diffs import PLAIN_MODES
from crossagent.changes.file_encodings import buffer_lines
from crossagent.editor.markup import Piece, piece
from crossagent.editor.messages import count
from crossagent.model.text import one_line, shortened
from crossagent.pairing.call import Call
from crossagent.pairing.hunk_marks import MarkedFile, MarkedHunk

_COVERED = {"peer": "✓ agreed", "human": "✓ approved", "hook": "✓ by a hook", "merge": "✓ merged in"}
_OPEN = {
    "unreviewed": piece("○ not yet seen", "Blocked"),
    "seen_in_part": piece("◐ partly covered", "Blocked"),
    "needs_approval": piece("○ needs approval", "Blocked"),
    "objected": piece("✗ objected", "Error"),
    "asked_for_changes": piece("✗ to adjust", "Error"),
    "rejected": piece("✗ rejected", "Error"),
    "open_error": piece("✗ open error", "Error"),
    "unfixed_error": piece("✗ unfixed error", "Error"),
    "escalated": piece("! escalated", "Error"),
}
_SAID_BY_THE_MARK = ("unreviewed", "seen_in_part", "objected", "asked_for_changes")
_KINDS = {"120000": "link", "160000": "submodule", "nested": "nested repository", "stamp": "huge file"}
_PREVIEW_LENGTH = 120


def mark_of(marked: MarkedHunk) -> Piece:
    """Return the sign and the word for what the gate says of a hunk, with their highlight group."""
    if not marked.why and any(tracked.comment for tracked in marked.findings):
        return piece("! your comment", "Blocked")
    if not marked.why:
        return piece(_COVERED[marked.by or "peer"], "Idle")
    if marked.why.kind == "seen_in_part" and not marked.open_lines:
        return _OPEN["unreviewed"]
    return _OPEN.get(marked.why.kind) or piece("○ not covered", "Blocked")


def reason_of(call: Call, marked: MarkedHunk) -> str:
    """Return the gate's reason, where neither the mark nor a finding under the hunk gives it."""
    if marked.unseen:
        return f"the peer was only told its name ({marked.unseen})"
    if not marked.why or marked.why.kind in _SAID_BY_THE_MARK or marked.why.detail in marked.errors:
        return ""
    return call.say(marked.why)


def span_of(marked: MarkedHunk) -> str:
    """Return the numbers of a hunk's lines. Removed ones have that of the line before them."""
    lines = marked.hunk.new
    if marked.hunk.kind != "lines":
        return ""
    return f"{lines.start + 1}-{lines.stop}" if len(lines) > 1 else str(max(lines.stop, 1))


def description_of(call: Call, file: MarkedFile, marked: MarkedHunk) -> list[Piece]:
    """Return what a hunk does, in a few words or by its first line."""
    version = file.diff.version
    hunk = marked.hunk
    if hunk.kind == "lines":
        added = piece(f"+{len(hunk.new)} " if hunk.new else "", "Added")
        removed = piece(f"-{len(hunk.old)} " if hunk.old else "", "Removed")
        return [added, removed, _preview(file, marked)]
    facts = []
    if hunk.kind == "whole" and (edit := _whole_edit(call, file)):
        facts.append(edit)
    if hunk.kind != "mode" and version.source:
        facts.append(f"renamed from {one_line(version.source)}")
    modes = (file.diff.old.mode, file.diff.new.mode)
    if hunk.kind != "rename" and set(modes) == set(PLAIN_MODES):
        facts.append("made executable" if modes == PLAIN_MODES else "no longer executable")
    return [piece(", ".join(facts))]


def _whole_edit(call: Call, file: MarkedFile) -> str:
    """Return what has become of the content of a file that is not split into hunks."""
    diff = file.diff
    version = diff.version
    side = version.after or version.before
    mode = side.partition(" ")[0]
    if mode not in PLAIN_MODES:
        noun = _KINDS.get(mode, "unreadable file")
    elif call.redactor.withholds(version.path):
        noun = "withheld file"
    elif diff.has_lines or file.marker.reader.is_text_on_disk(diff.name):
        noun = "file"
    else:
        noun = "binary file"
    size = f", {count(len(diff.new.lines or diff.old.lines), 'line')}" if diff.has_lines else ""
    if not version.before or not version.after:
        return f"{'new' if version.after else 'deleted'} {noun}{size}"
    is_same_content = version.before.partition(" ")[2] == version.after.partition(" ")[2]
    return "" if is_same_content and mode in PLAIN_MODES else f"changed {noun}"


def _preview(file: MarkedFile, marked: MarkedHunk) -> Piece:
    """Return the first line that needs a look, or words for a change that the eye would miss."""
    reader = file.marker.reader
    hunk = marked.hunk
    old = (reader.text(file.diff.version.before) or [])[hunk.old.start : hunk.old.stop]
    text = reader.text(file.diff.version.after) or []
    new = text[hunk.new.start : hunk.new.stop]
    if old and new and buffer_lines(old, "") == buffer_lines(new, ""):
        return piece(" (only line endings or encoding)")
    if b"".join(old).split() == b"".join(new).split():
        return piece(" (only white space)")
    unsettled = [line for lines in marked.open_lines for line in text[lines.start : lines.stop]]
    first = next(filter(bytes.strip, (*unsettled, *new, *old)))
    return piece(f" {shortened(buffer_lines([first], '')[0], _PREVIEW_LENGTH)}", "Muted")
