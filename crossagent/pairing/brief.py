"""Briefs a peer in a turn of its own, after clearing it if asked to."""

import time
from dataclasses import replace
from typing import Literal

from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.records import Briefed
from crossagent.model.requests import Cancelled, Request
from crossagent.pairing.call import Call
from crossagent.pairing.choosing import pick, remember_choice
from crossagent.pairing.requests import advance, transition
from crossagent.pairing.reviews import reason_of
from crossagent.pairing.roles import refuse_reviewer
from crossagent.waiting import Wait

_SEND_SECONDS = 24  # a reset and a brief together stay within any client's timeout


def brief(call: Call, pane: str | None, force: bool, wait: Wait) -> Briefed:
    """Pair with a peer and tell it its role, unless it knows it. With `force`, clear it first."""
    refuse_reviewer(call)
    peer = pick(call, pane)
    if not peer.stays_open:
        raise call.refusal("no_pane", peer)
    status = call.look(peer)
    if force and status and status.drives:
        raise call.refusal("clears_driver", peer)
    if force and status and not status.can_reset:
        raise call.refusal("cannot_clear", peer.harness)
    remember_choice(call, peer)
    failure = None
    if force:
        failure = _clear_and_brief(call, peer, wait)
    elif not (status and status.briefed):
        failure = _send(call, peer, "brief", wait)
    advice = call.say(Note("brief_again" if failure else "discuss"))
    return Briefed(briefed=not failure, pane=peer.pane, reason=failure, next=advice)


def _clear_and_brief(call: Call, peer: PeerAddress, wait: Wait) -> str | None:
    """Clear a peer and brief it again. Return the reason if either failed."""
    return _send(call, peer, "reset", wait) or _send(call, peer, "brief", wait)


def _send(call: Call, peer: PeerAddress, purpose: Literal["brief", "reset"], wait: Wait) -> str | None:
    """Send a message that needs no review, and return the reason if that failed. It is not left queued."""
    requests = call.store.requests
    seconds = min(wait.seconds or _SEND_SECONDS, _SEND_SECONDS)
    request = Request(purpose=purpose, peer=peer, worktree=call.worktree, sender=call.desk.address())
    requests.put(request)
    for _ in replace(wait, began=time.monotonic(), seconds=seconds).ticks():
        advance(call, request.id)
        request = requests.get(request.id) or request
        if not request.unfinished:
            return reason_of(call, request)
        wait.report(reason_of(call, request) or "")
    if request.state == "queued" or purpose == "reset":
        transition(call, request, Cancelled())
    return None if request.state == "delivered" else reason_of(call, request)
