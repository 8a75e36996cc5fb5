"""Work that no call is waiting for, and checks on the caller's own pane."""

from crossagent.errors import CrossagentError
from crossagent.pairing.caller import Caller
from crossagent.pairing.claims import claim_on
from crossagent.pairing.courier import advance
from crossagent.pairing.seats import observe
from crossagent.pairing.waiting import Wait


def attend(caller: Caller) -> bool:
    """Move the worktree's requests on by a step. True while there is, or may come to be, more to do."""
    requests = caller.store.requests.where("worktree = ? AND unfinished", caller.worktree)
    for request in requests:
        advance(caller.store, caller.config, request)
    return bool(requests or caller.store.escalations.first("worktree = ? AND open", caller.worktree))


def refuse_reviewer(caller: Caller) -> None:
    claim = claim_on(caller.pane) if caller.pane and not caller.human else None
    if claim and (held := claim.holder()) and held.purpose == "review":
        advance(claim.store, caller.config, held)  # it may be long over, with nobody to notice
        if (held := claim.holder()) and held.state != "queued" and held.nonce == claim.nonce:
            raise CrossagentError(
                "You are the peer in a review, so you cannot drive or decide now. "
                "End your turn with your REVIEW and VERDICT."
            )


def has_left(caller: Caller, wait: Wait) -> bool:
    """Whether the result would reach nobody. Some clients drop a call on Esc without cancelling it."""
    if wait.stop.is_set():
        return True
    seen = caller.host and caller.seat and observe(caller.seat, caller.agents)
    return bool(seen and seen.reading.state in ("idle", "draft"))
