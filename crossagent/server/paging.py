"""Keeps a tool's result under the size at which an agent would cut it, and says what was left out."""

from typing import Any

from crossagent.model.finding_text import most_severe_first
from crossagent.model.records import Check, Escalation, History, PaneText, PeerList, Record, Review
from crossagent.model.text import page
from crossagent.server.long_reviews import shortened_review
from crossagent.server.sizes import cut_escalation, room_beside


def fitted(record: Record) -> dict[str, Any]:
    """Return a record as the data of a tool's result, shortened if it is too large for one."""
    if isinstance(record, Review):
        record = record.model_copy(update={"findings": most_severe_first(record.findings)})
    if room_beside(record) >= 0:
        return record.model_dump(mode="json")
    if isinstance(record, Review):
        return shortened_review(record)
    shorter = record.model_copy(deep=True)
    _shorten(shorter)
    return shorter.model_dump(mode="json")


def _shorten(record: Record) -> None:
    """Shorten a record other than a review, in place."""
    if isinstance(record, Escalation):
        cut_escalation(record, 1000)
    elif isinstance(record, History):
        for escalation in record.decisions or []:
            cut_escalation(escalation, 200)
        while record.decisions and room_beside(record) < 200:
            record.decisions.pop()
            record.next = "Some decisions were left out for size: pass `topic` to see a topic's own."
    elif isinstance(record, PaneText):
        record.warnings.append("The top was left out for size.")
        text = record.content
        record.content = ""
        record.content = page(text[::-1], 0, room_beside(record))[0][::-1]
    elif isinstance(record, Check):
        record.warnings.append("Some files were left out for size; `crossagent check --json` lists all.")
        for files in (record.covered, record.unseen, record.to_approve, record.uncovered):
            while files and room_beside(record) < 0:
                del files[len(files) // 2 :]
    elif isinstance(record, PeerList):
        record.next = (
            "More agents are open than fit here: ask the user for the peer's pane, or narrow `scope`."
        )
        while room_beside(record) < 0:
            record.peers.pop()
