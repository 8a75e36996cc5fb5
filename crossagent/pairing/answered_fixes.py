"""Makes a finding's fix of the `suggestion` block in the answer to a question about it."""

from pathlib import Path

from crossagent.changes.reviewed_files import ReviewedFiles
from crossagent.changes.workspace import locate
from crossagent.model.location import Location
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.call import Call
from crossagent.pairing.present_code import as_asked_about
from crossagent.replies.citations import Citation
from crossagent.replies.fences import find_fences
from crossagent.replies.files import KnownFiles
from crossagent.replies.placing import place_findings, with_lost_indent
from crossagent.replies.suggestions import is_suggestion, read_edits


def with_fix_from(call: Call, tracked: TrackedFinding, answer: str, asked_at: float) -> TrackedFinding | None:
    """Return a copy of the finding with the answer's fix, or None if the answer has none that is certain."""
    lines = [line.removesuffix("\r") for line in answer.split("\n")]
    fences = find_fences(lines)
    if not any(map(is_suggestion, fences)):
        return None
    shown = as_asked_about(call.store, call.redactor, tracked)
    finding = shown.tracked.finding
    if shown.now:
        finding = finding.model_copy(update={"line": shown.now.line, "end_line": shown.now.end_line})
    workspace = locate(Path(tracked.worktree))
    round_ = call.store.rounds.get(tracked.review)
    reviewed = None
    if round_ and round_.target != "worktree":
        reviewed = ReviewedFiles(workspace, call.store.snapshot(round_))
    own = Citation(finding.path, 0, 0, finding.line, finding.end_line)
    edits = read_edits(lines, -1, fences, own, KnownFiles(workspace, [finding.path], reviewed))
    unplaced = finding.model_copy(update={"suggestion": None, "edits": edits})
    [placed] = place_findings(workspace, call.redactor, [], [unplaced], asked_at, reviewed)

    fixed = tracked.model_copy(deep=True)
    is_own = [Location(edit.path, edit.line, edit.end_line) == finding.location for edit in edits]
    if is_own == [True] and tracked.excerpt:
        fixed.finding.suggestion = with_lost_indent(edits[0].text, tracked.excerpt, tracked.finding.line)
        fixed.finding.edits = []
        fixed.edit_excerpts = []
    elif not (shown.now or reviewed) and any(edit.path == finding.path for edit in edits):
        return None  # the question had the numbers of lines that have changed, and the file has others
    elif placed.finding.edits:
        fixed.finding.suggestion = None
        fixed.finding.edits = placed.finding.edits
        fixed.edit_excerpts = placed.edit_excerpts
    else:
        return None
    return fixed
