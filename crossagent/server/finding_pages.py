"""Gives findings in full, a page at a time, for the `findings` tool."""

from collections.abc import Iterator

from crossagent import pairing
from crossagent.model.finding_text import most_severe_first
from crossagent.model.participants import YOU
from crossagent.model.records import Finding, Record
from crossagent.model.text import page
from crossagent.pairing.call import Call
from crossagent.server.sizes import MAX_RESULT_BYTES, size_of

_PAGE_BYTES = MAX_RESULT_BYTES - 300  # the rest is for the page's other fields
_LEAST_PIECE_BYTES = 100
_ABOUT_COMMENTS = " Author `you` is your user, the human: answer those with `answers` of discuss."


class FindingEntry(Finding):
    """A finding, or one piece of a finding that is larger than a page."""

    continues: bool = False  # the next entry has more of its message, fix, proof or reason


class FindingPage(Record):
    """One page of findings, the most severe first."""

    findings: list[FindingEntry]
    total: int  # the findings on all pages
    next_offset: int | None = None
    next: str


def findings_page(call: Call, review_id: str | None, offset: int) -> FindingPage:
    """Return a page of the branch's open findings, or of all the findings of the review with this id."""
    if offset < 0:
        raise call.refusal("bad_offset")
    if review_id:
        findings = pairing.reviews.stored_review(call, pairing.reviews.find_round(call, review_id)).findings
    else:
        findings = [tracked.finding for tracked in pairing.findings.open_findings(call)]
    entries = [entry for finding in most_severe_first(findings) for entry in _entries_of(finding)]
    result = FindingPage(findings=[], total=len(findings), next="That is all.")
    room = _PAGE_BYTES
    for index, entry in enumerate(entries[offset:], offset):
        room -= size_of(entry) + 1
        if room < 0 and result.findings:
            same_id = f"id {review_id} and " if review_id else ""
            result.next_offset = index
            result.next = f"Call findings again with {same_id}offset {index} for the rest."
            break
        result.findings.append(entry)
    if any(entry.author == YOU and entry.state == "open" for entry in result.findings):
        result.next += _ABOUT_COMMENTS
    return result


def _entries_of(finding: Finding) -> list[FindingEntry]:
    """Return a finding as one entry, or if it is larger than a page as several whose texts join up."""
    whole = FindingEntry(**finding.model_dump())
    if size_of(whole) <= _PAGE_BYTES:
        return [whole]
    blank = whole.model_copy(
        update={
            "message": "",
            "suggestion": None,
            "edits": [],
            "proof": None,
            "reason": None,
            "continues": True,
        }
    )
    room = _PAGE_BYTES - size_of(blank)
    entries = [
        blank.model_copy(update={name: piece})
        for name in ("message", "suggestion", "proof", "reason")
        if (text := getattr(finding, name)) is not None
        for piece in _pieces(text, room)
    ]
    for edit in finding.edits:
        for piece in _pieces(edit.text, room - size_of(edit.model_copy(update={"text": ""}))):
            entries.append(blank.model_copy(update={"edits": [edit.model_copy(update={"text": piece})]}))
    entries[-1].continues = False
    return entries


def _pieces(text: str, room: int) -> Iterator[str]:
    """Yield a text in pieces of at most `room` bytes. An empty text is one piece."""
    offset: int | None = 0
    while offset is not None:
        piece, offset = page(text, offset, max(room, _LEAST_PIECE_BYTES))
        yield piece
