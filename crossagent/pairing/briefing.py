"""Briefs a peer in a turn of its own, after clearing it if asked to."""

import time
from dataclasses import replace
from typing import Literal

from crossagent.errors import CrossagentError
from crossagent.pairing import ledger
from crossagent.pairing.attending import refuse_reviewer
from crossagent.pairing.caller import Caller
from crossagent.pairing.claims import is_driving
from crossagent.pairing.courier import advance
from crossagent.pairing.peers import briefed_in, pick
from crossagent.pairing.seats import observe
from crossagent.pairing.waiting import Wait
from crossagent.protocol.records import Briefed
from crossagent.protocol.state import Choice, Request, Seat

_ERRAND_SECONDS = 24  # a reset and a brief together stay within any client's timeout


def brief(caller: Caller, pane: str | None, force: bool, wait: Wait) -> Briefed:
    refuse_reviewer(caller)
    peer, store = pick(caller, pane), caller.store
    seen = observe(peer.seat, caller.agents)
    if force and is_driving(peer.pane, peer.seat):
        raise CrossagentError(
            f"{peer.seat} is driving a topic of its own, so it is not cleared. Brief it without force."
        )
    if force and not peer.agent.reset_command:
        raise CrossagentError(
            f"No way to clear {peer.seat} is known. Set reset_command in [harness.{peer.agent.name}]."
        )
    store.choices.put(Choice(id=caller.key, seat=peer.seat))
    stuck = None
    if force:
        stuck = _errand(caller, peer.seat, "reset", peer.agent.reset_command or "", wait)
        if not stuck:
            store.briefings.delete("id = ?", peer.seat.key)
    if not stuck and (force or not (seen and briefed_in(store, peer, seen.sight.screen))):
        stuck = _errand(caller, peer.seat, "brief", "", wait)
    advice = (
        "Call brief again once that has passed, or call discuss, which briefs by itself."
        if stuck
        else "Call discuss."
    )
    return Briefed(briefed=not stuck, pane=peer.seat.pane, reason=stuck, next=advice)


def _errand(
    caller: Caller, seat: Seat, purpose: Literal["brief", "reset"], text: str, wait: Wait
) -> str | None:
    """Send a message that needs no review, and say why if that failed. It is not left queued."""
    store = caller.store
    request = Request(
        purpose=purpose, seat=seat, worktree=caller.worktree, nonce=ledger.new_nonce(), queued_at=time.time()
    )
    request.notice, request.sender = text, caller.seat
    store.requests.put(request)
    for _ in replace(
        wait, began=time.monotonic(), seconds=min(wait.seconds or _ERRAND_SECONDS, _ERRAND_SECONDS)
    ).ticks():
        advance(store, caller.config, request)
        request = store.requests.get(request.id) or request
        if not request.unfinished:
            return request.reason if request.state != "answered" else None
        wait.report(f"{seat}: {request.reason or 'working'}")
    if request.state == "queued" or purpose == "reset":
        ledger.update(store, request, state="cancelled")
    return None if request.state == "delivered" else f"{seat}: {request.reason or 'it has not answered'}"
