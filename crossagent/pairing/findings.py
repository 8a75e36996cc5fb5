"""Lists the open findings, and records that one was applied, dismissed or reopened."""

import time
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from crossagent.model.branches import Branch
from crossagent.model.findings import other_peers
from crossagent.model.records import DecidedVia, Finding
from crossagent.model.text import encodable, shortened
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.branches import current_branch
from crossagent.pairing.call import Call
from crossagent.pairing.drivers import may_inherit
from crossagent.pairing.presence import GONE, still_there

_MAX_REASON = 2000


# The driver's answer to a finding. A docstring here would become part of the tool's schema.
class Answer(BaseModel, defer_build=True):
    id: str
    state: Literal["applied", "dismissed"]
    reason: str | None = None


def open_findings(call: Call, branch: Branch | None = None) -> list[TrackedFinding]:
    """Return the open findings of a branch, by default the checked-out one, for display and not to store."""
    branch = branch or current_branch(call)
    stored = call.store.findings.open_on(branch)
    findings = still_there(call.store, branch, call.workspace, stored)
    also_by = other_peers([tracked for tracked in findings if not tracked.comment])
    return [
        tracked.model_copy(
            update={
                "finding": tracked.finding.model_copy(update={"also_by": also_by.get(tracked.id, [])}),
                "worktree": call.worktree,
            }
        )
        for tracked in findings
    ]


def as_they_stand(call: Call, findings: Sequence[TrackedFinding]) -> list[TrackedFinding]:
    """Return findings for display, with each of this branch whose code is gone as settled.

    That is never stored, because the code may come back, as from a stash.
    """
    store = call.store
    stored_open = [tracked for tracked in findings if tracked.finding.state == "open"]
    if not stored_open:
        return [*findings]
    branch = current_branch(call)
    topics = {
        topic
        for topic in {tracked.topic for tracked in stored_open}
        if any(other.id == branch.id for other in store.branches.of_topic(topic))
    }
    here = [tracked for tracked in stored_open if tracked.topic in topics]
    left = {tracked.id: tracked for tracked in still_there(store, branch, call.workspace, here)}
    gone = {tracked.id for tracked in here} - left.keys()
    settled = {"state": "settled", "reason": GONE}
    return [
        tracked.model_copy(update={"finding": tracked.finding.model_copy(update=settled)})
        if tracked.id in gone
        else left.get(tracked.id, tracked)
        for tracked in findings
    ]


def may_have_findings(call: Call, review: str) -> bool:
    """Return whether a review has yet to end, or has an open finding."""
    round_ = call.store.rounds.get(review)
    return round_ is not None and (not round_.finished or call.store.findings.any_open_from(round_))


def find(call: Call, id_: str) -> TrackedFinding:
    """Return the finding with this id, or raise an error that says there is none."""
    if tracked := call.store.findings.get(id_):
        return tracked
    raise call.refusal("no_finding", repr(shortened(id_, 40)))


def resolve_finding(
    call: Call,
    id_: str,
    state: Literal["applied", "dismissed"],
    reason: str | None = None,
    via: DecidedVia = "relayed",
) -> Finding:
    """Mark a finding as applied or dismissed. The peer is sent the reason with the next round.

    `via` matters only for a comment, which takes the human's own hand.
    """
    reason = masked_reason(call, reason)
    _require_right_to_answer(call, find(call, id_), via)
    with call.store.transaction():
        tracked = find(call, id_)
        tracked.finding.state = state
        tracked.finding.reason = reason
        tracked.told = False
        return call.store.findings.put(tracked).finding


def reopen(call: Call, id_: str, via: DecidedVia = "relayed") -> Finding:
    """Open a closed finding again, as if it had just been raised."""
    _require_right_to_answer(call, find(call, id_), via)
    with call.store.transaction():
        tracked = find(call, id_)
        if tracked.finding.state != "open":
            tracked.finding.state = "open"
            tracked.finding.reason = None
            tracked.told = False
            tracked.raised_at = time.time()
            tracked.given_up_by = []
            tracked.responses = []
        return call.store.findings.put(tracked).finding


def masked_reason(call: Call, reason: str | None) -> str | None:
    """Return the reason for an answer as it is stored: masked, and on one line."""
    if not reason:
        return None
    return shortened(call.redactor.redact(encodable(reason), "the reason").text, _MAX_REASON) or None


def require_own_hand(call: Call, via: DecidedVia) -> None:
    """Refuse to make or change a comment unless a person does it, at a terminal or in their own editor."""
    if not call.caller.human or via == "relayed":
        raise call.refusal("human_comments")


def _require_right_to_answer(call: Call, tracked: TrackedFinding, via: DecidedVia) -> None:
    """Refuse all but the human, the finding's driver or its heir, and an agent that was handed it."""
    if tracked.comment:
        require_own_hand(call, via)
    if call.caller.human or (tracked.handed_to and tracked.handed_to == call.driver.address):
        return
    topics = filter(None, map(call.store.topics.get, (tracked.topic, *tracked.earlier_topics)))
    if not any(may_inherit(call, topic) for topic in topics):
        raise call.refusal("others_finding", tracked.id)
