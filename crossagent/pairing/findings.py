"""The driver's side of a finding's life. The ledger settles those that the peer drops."""

import time
from typing import Literal

from crossagent.errors import CrossagentError
from crossagent.pairing.caller import Caller
from crossagent.protocol.records import Finding, Record
from crossagent.protocol.state import TrackedFinding
from crossagent.protocol.text import encodable, shortened
from crossagent.store import FRESH_SECONDS


class Answer(Record):
    id: str
    state: Literal["applied", "dismissed"]
    reason: str | None = None


def open_findings(caller: Caller) -> list[TrackedFinding]:
    """Those of the last day, on this worktree's present branch."""
    fresh = "open AND raised_at > ? AND worktree = ?"
    on_branch = "(SELECT json_extract(data, '$.branch') FROM topics WHERE id = topic) IS ?"
    since = time.time() - FRESH_SECONDS
    return caller.store.findings.where(
        f"{fresh} AND {on_branch} ORDER BY raised_at, rowid",
        since,
        caller.worktree,
        caller.workspace.branch(),
    )


def may_have_findings(caller: Caller, review: str) -> bool:
    """Whether it has yet to end, or has an open finding that its branch would show."""
    own = "open AND raised_at > ? AND json_extract(data, '$.review') = ?"
    return bool(
        caller.store.rounds.first("id = ? AND NOT finished", review)
        or caller.store.findings.first(own, time.time() - FRESH_SECONDS, review)
    )


def resolve_finding(
    caller: Caller, id_: str, state: Literal["applied", "dismissed"], reason: str | None = None
) -> Finding:
    said = shortened(caller.redactor.redact(encodable(reason or ""), "the reason").text, 2000) or None
    with caller.store.transaction():
        tracked = caller.store.findings.get(id_)
        if not tracked:
            raise CrossagentError(
                f"There is no finding {shortened(id_, 40)!r}. Use an id from the review's findings."
            )
        tracked.finding.state, tracked.finding.reason, tracked.told = state, said, False
        return caller.store.findings.put(tracked).finding
