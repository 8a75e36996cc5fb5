"""Keeps two requests out of one pane, across repositories, by a claim in a pane option.

A claim names the last request that pressed a key in the pane. The pane is taken while that request is
unfinished, so there is nothing to release and no crash can leave it locked.
"""

import base64
import contextlib
import os
import time
from pathlib import Path
from typing import NamedTuple

from crossagent.errors import CrossagentError
from crossagent.model.participants import PeerAddress
from crossagent.model.requests import Request
from crossagent.store import Store, open_store
from crossagent.transports.base import Holder
from crossagent.transports.pane.tmux import Pane, Tmux


class Claim(NamedTuple):
    """The parsed value of a pane's claim option."""

    request: str
    nonce: str
    entered: int  # how many times Enter has been pressed since the paste
    at: float
    store_token: str


def store_token(store: Store) -> str:
    """Encode the store's folder in characters that mean nothing to tmux."""
    return base64.urlsafe_b64encode(os.fsencode(store.folder)).decode()


def store_named(token: str) -> Store:
    """Open the store that a token of `store_token` names."""
    return open_store(Path(os.fsdecode(base64.urlsafe_b64decode(token))))


def new_claim(store: Store, request: Request, enters: int) -> str:
    """Return the value of the claim option for a request that is about to press keys."""
    return f"{request.id}:{request.nonce}:{enters}:{time.time():.4f}:{store_token(store)}"


def claim_on(pane: Pane) -> Claim | None:
    """Return the pane's claim, or None if no request has pressed a key in it."""
    with contextlib.suppress(ValueError):
        request, nonce, enters, at, token = pane.claim.split(":")
        return Claim(request, nonce, int(enters), float(at), token)
    return None


def holder_of(pane: Pane) -> Holder | None:
    """Return the unfinished request that has claimed this pane. An unreadable store holds no pane."""
    with contextlib.suppress(CrossagentError, ValueError):
        if claim := claim_on(pane):
            store = store_named(claim.store_token)
            request = store.requests.if_unfinished(claim.request)
            return Holder(store, request, claim.nonce) if request else None
    return None


def would_deadlock(request: Request, pane: Pane) -> bool:
    """Return whether the request is the newest in a ring of agents that each wait for the next."""
    trail = [(request.peer, pane)]
    passed = {request.peer}
    while trail and request.sender:
        for earlier in _sent_by(*trail.pop()):
            if earlier.queued_at > request.queued_at or earlier.peer in passed:
                continue
            if earlier.peer == request.sender:
                return True
            passed.add(earlier.peer)
            if capture := Tmux(earlier.peer.socket).look(earlier.peer.pane):
                trail.append((earlier.peer, capture.pane))
    return False


def _sent_by(address: PeerAddress, pane: Pane) -> list[Request]:
    """Return the unfinished requests that the agent in this pane has sent."""
    if pane.drives:
        with contextlib.suppress(CrossagentError, ValueError):
            unfinished = store_named(pane.drives).requests.unfinished()
            return [request for request in unfinished if request.sender == address]
    return []
