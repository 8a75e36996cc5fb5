"""Lays out a finding for reading: its message, its fix, and what the human asked about it."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from crossagent.editor import fixes
from crossagent.editor.locator import Locator, author_of, summary_of
from crossagent.editor.markup import Piece, StyledRow, indented, piece, row, rows_of, spaced
from crossagent.exports.markdown import first_sentence
from crossagent.model.comments import outcome_of, response_text
from crossagent.model.records import Finding
from crossagent.model.text import one_line
from crossagent.model.topics import Remark, Response, TrackedFinding
from crossagent.pairing.call import Call

_STATE_SIGN = {"applied": "✓", "dismissed": "✗", "settled": "✓"}


def heading(tracked: TrackedFinding, with_author: bool) -> list[Piece]:
    """Return the line that gives a finding's severity or state, its location and its id."""
    finding = tracked.finding
    is_open = finding.state == "open"
    pieces = _badge(tracked)
    if finding.path:
        pieces.append(piece(f"  {finding.location}", "Place" if is_open else "Muted"))
    facts = [finding.id]
    if with_author:
        facts.append(author_of(tracked))
    if finding.also_by:
        facts.append(f"also {', '.join(finding.also_by)}")
    return pieces + [piece(f" · {fact}", "Muted") for fact in facts]


def _badge(tracked: TrackedFinding) -> list[Piece]:
    """Return an open finding's severity and whether it is reproduced, or else what has become of it."""
    finding = tracked.finding
    if finding.state == "open":
        severity = piece(f"● {'comment' if tracked.comment else finding.severity}", finding.severity.title())
        return [severity, piece(" reproduced", "Strong")] if finding.reproduced else [severity]
    style = "Muted" if finding.state == "dismissed" else "Idle"
    how_settled = finding.reason if finding.state == "settled" else None  # fixed, or withdrawn
    if tracked.comment and finding.state == "dismissed":
        how_settled = "taken back"
    return [piece(f"{_STATE_SIGN[finding.state]} {how_settled or finding.state}", style)]


def _brief_line(tracked: TrackedFinding) -> list[Piece]:
    """Return a finding on one line: its badge, its file's name and line, and its first sentence."""
    finding = tracked.finding
    is_open = finding.state == "open"
    name = PurePosixPath(finding.path).name
    place = f" {name}:{finding.line}" if finding.line else f" {name}".rstrip()
    summary = piece(f"  {summary_of(tracked)}", "" if is_open else "Muted")
    return row(*_badge(tracked), piece(place, "Place" if is_open else "Muted"), summary)["line"]


def _proof_rows(finding: Finding) -> list[StyledRow]:
    if not finding.proof:
        return []
    heading = "It failed when the peer ran:" if finding.reproduced else "Proof, not seen to fail:"
    command = [row(piece(f"  {line}", "Code")) for line in finding.proof.split("\n")]
    return [row(piece(heading, "Label")), *command]


def full_body(call: Call, locator: Locator, tracked: TrackedFinding) -> list[StyledRow]:
    """Return all that goes under a finding's heading."""
    finding = tracked.finding
    message = rows_of(finding.message)
    if tracked.handed_to and finding.state == "open" and not tracked.responses:
        message.insert(0, row(piece(f"Handed to {tracked.handed_to}", "Busy")))
    diff = fixes.suggested_diff(locator.fix_parts(tracked), finding.location)
    return spaced([message, diff, _proof_rows(finding), *_discussion(call, tracked)])


def fix_preview(tracked: TrackedFinding, edits: Sequence[fixes.BufferEdit]) -> list[StyledRow]:
    """Return the preview of :PairApply. It has only the message's first sentence, so that the diff shows."""
    message = rows_of(first_sentence(tracked.finding.message, 160))
    return spaced([message, fixes.edits_diff(edits, tracked.finding.location)])


def list_entry(call: Call, locator: Locator, tracked: TrackedFinding, with_author: bool) -> list[StyledRow]:
    """Return a finding's rows in the review window. One that is not open shrinks to its first sentence."""
    if tracked.finding.state == "open":
        body = full_body(call, locator, tracked)
    else:
        body = [row(piece(summary_of(tracked), "Muted"))]
        for block in _discussion(call, tracked):
            body += block
    rows = [row(*heading(tracked, with_author)), *indented(body, piece("  "))]
    for styled in rows:
        styled["finding"] = tracked.id
    rows[0]["brief"] = _brief_line(tracked)
    return rows


def _discussion(call: Call, tracked: TrackedFinding) -> list[list[StyledRow]]:
    """Return a block for each question about a finding, one for its answers, and one for its reason."""
    blocks = [_question_and_answer(call, tracked, remark) for remark in tracked.remarks]
    blocks.append([row(*response_line(response)) for response in tracked.responses])
    reason = tracked.finding.reason
    is_a_response = any(reason in (response.text, response_text(response)) for response in tracked.responses)
    if tracked.finding.state != "settled" and reason and not is_a_response:
        blocks.append([row(piece("Reason: ", "Label"), piece(reason))])
    return blocks


def response_line(response: Response) -> list[Piece]:
    """Return who has answered a finding, with what outcome and in which words."""
    return [
        piece("│ ", "Muted"),
        piece(f"{response.name}: ", "Label"),
        piece(outcome_of(response), "Idle" if response.is_done else "Warning"),
        piece(f". {one_line(response.text)}" if response.text else ""),
    ]


def _question_and_answer(call: Call, tracked: TrackedFinding, remark: Remark) -> list[StyledRow]:
    if remark.answer is not None:
        answer = rows_of(remark.answer)
    elif remark.failure:
        answer = [row(piece(call.say(remark.failure), "Error"))]
    else:
        request = call.store.requests.get(remark.request)
        reason = call.say(request.why) if request and request.why else "working"
        answer = [row(piece(f"{reason}…", "Busy"))]
    exchange = [
        *_with_speaker("You", rows_of(remark.question)),
        *_with_speaker(tracked.harness or "crossagent", answer),
    ]
    return indented(exchange, piece("│ ", "Muted"), piece("│ ", "Muted"))


def _with_speaker(speaker: str, rows: list[StyledRow]) -> list[StyledRow]:
    return indented(rows, piece(f"{speaker}: ", "Label"), piece(""))
