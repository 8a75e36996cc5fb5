"""Stores what a driver answers to findings, and what a peer says of the human's comments."""

import time
from collections.abc import Sequence
from pathlib import Path

from crossagent.changes import ancestry
from crossagent.changes.snapshots import saved_versions
from crossagent.changes.workspace import locate
from crossagent.model.comments import MET, is_declined, is_met_in, response_text
from crossagent.model.findings import FollowUps
from crossagent.model.requests import Request
from crossagent.model.topics import Response, Round, TrackedFinding
from crossagent.pairing.branches import current_branch
from crossagent.pairing.call import Call
from crossagent.pairing.findings import Answer, find, masked_reason, resolve_finding
from crossagent.replies.follow_ups import words_after_id
from crossagent.store import Store


def take_answers(call: Call, answers: Sequence[Answer]) -> None:
    """Store a driver's answers. Each closes a peer's finding, but leaves the human's comment open."""
    with call.store.transaction():
        for answer in answers:
            if not find(call, answer.id).comment:
                resolve_finding(call, answer.id, answer.state, answer.reason)
            tracked = find(call, answer.id)
            awaits_answer = tracked.finding.state == "open" if tracked.comment else tracked.handed_to
            if awaits_answer:
                response = Response(
                    by="driver",
                    name=call.driver.label,
                    is_done=answer.state == "applied",
                    text=masked_reason(call, answer.reason) or "",
                    head=ancestry.head_commit(call.workspace),
                    at=time.time(),
                )
                _add(call.store, tracked, response)


def to_comments(store: Store, answers: Sequence[Answer]) -> list[Answer]:
    """Return those of a driver's answers that are to the human's comments."""
    return [answer for answer in answers if (tracked := store.findings.get(answer.id)) and tracked.comment]


def comments_for(store: Store, round_: Round) -> list[TrackedFinding]:
    """Return the open comments that a round puts before its peers: those that stood when it began."""
    comments = store.findings.open_comments_on(round_.branch)
    return [tracked for tracked in comments if tracked.raised_at <= round_.created_at]


def take_peers_word(store: Store, round_: Round, request: Request, follow_ups: FollowUps) -> None:
    """Store what a real peer has said of each comment. To call one withdrawn is not a peer's right."""
    for tracked in comments_for(store, round_) if request.peer.is_real else ():
        if follow_ups.get(tracked.id) in ("fixed", "standing", "unclear"):
            response = Response(
                by="peer",
                name=str(request.peer),
                is_done=follow_ups[tracked.id] == "fixed",
                text=words_after_id(request.answer.rationale, tracked.id),
                round=round_.id,
                head=ancestry.head_commit(locate(Path(round_.worktree))),
                at=time.time(),
            )
            _add(store, tracked, response)


def settle_met_comments(store: Store, round_: Round) -> None:
    """Settle the comments that a round has found met, now that all its peers have spoken."""
    for tracked in comments_for(store, round_):
        if is_met_in(tracked, round_.id):
            tracked.finding.state = "settled"
            tracked.finding.reason = MET
            _note_edit(tracked, Path(round_.worktree))
            store.findings.put(tracked)


def closed_since_last_commit(call: Call) -> list[TrackedFinding]:
    """Return the comments that a peer has settled, and the handed findings that a driver has closed."""
    store = call.store
    branch = current_branch(call)
    handed = [tracked for tracked in store.findings.of_work(branch) if tracked.finding.state != "open"]
    met = [tracked for tracked in store.findings.comments_on(branch.id) if tracked.finding.state == "settled"]
    closed = [tracked for tracked in (*handed, *met) if tracked.responses]
    head = ancestry.head_commit(call.workspace) if closed else None
    return [tracked for tracked in closed if tracked.responses[-1].head == head]


def _note_edit(tracked: TrackedFinding, worktree: Path) -> None:
    """Record whether a comment was met by a change to its file, so that the gate refuses the old content."""
    path = tracked.finding.path
    if (comment := tracked.comment) and comment.side:
        has_changed = saved_versions(worktree, [path])[path] != comment.side
        comment.is_met_by_edit = has_changed and not is_declined(tracked)


def _add(store: Store, tracked: TrackedFinding, response: Response) -> None:
    tracked.responses.append(response)
    if tracked.comment:
        tracked.finding.reason = response_text(response)
    store.findings.put(tracked)
