"""What pane options say about an agent. They live in tmux, so they hold across repositories.

A claim names the last request that pressed a key in the pane. The pane is taken while that request is
unfinished, so there is nothing to release and no crash can leave it locked.
"""

import base64
import contextlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

from crossagent.errors import CrossagentError
from crossagent.panes.tmux import Pane, Tmux
from crossagent.protocol.rules import IDLE_TOPIC_SECONDS
from crossagent.protocol.state import Request, Seat
from crossagent.store import Store, open_store


def store_token(store: Store) -> str:
    """The store's folder in characters that mean nothing to tmux."""
    return base64.urlsafe_b64encode(os.fsencode(store.folder)).decode()


def _store_named(token: str) -> Store:
    return open_store(Path(os.fsdecode(base64.urlsafe_b64decode(token))))


def new_claim(store: Store, request: Request, enters: int) -> str:
    return f"{request.id}:{request.nonce}:{enters}:{time.time():.4f}:{store_token(store)}"


@dataclass(frozen=True)
class Claim:
    request: str
    nonce: str
    entered: int  # how many times Enter has been pressed since the paste
    at: float
    store: Store

    def holder(self) -> Request | None:
        """The request, if it is unfinished. A store that can't be read holds no pane."""
        with contextlib.suppress(CrossagentError):
            return self.store.requests.first("id = ? AND unfinished", self.request)
        return None


def claim_on(pane: Pane) -> Claim | None:
    with contextlib.suppress(ValueError):
        request, nonce, enters, at, token = pane.claim.split(":")
        return Claim(request, nonce, int(enters), float(at), _store_named(token))
    return None


def is_driving(pane: Pane, seat: Seat) -> bool:
    if pane.drives:
        with contextlib.suppress(CrossagentError, ValueError):
            store, since = _store_named(pane.drives), time.time() - IDLE_TOPIC_SECONDS
            topics = store.topics.where("pane = ? AND status = 'open'", pane.id)
            return any(
                topic.driver.seat == seat
                and (topic.active_at > since or store.open_escalation(topic.driver.key))
                for topic in topics
            )
    return False


def closes_a_circle(request: Request, pane: Pane) -> bool:
    """Whether the request is the newest in a ring of agents that each wait for the next."""
    trail, passed = [(request.seat, pane)], {request.seat}
    while trail and request.sender:
        for earlier in _sent_by(*trail.pop()):
            if earlier.queued_at > request.queued_at or earlier.seat in passed:
                continue
            if earlier.seat == request.sender:
                return True
            passed.add(earlier.seat)
            if sight := Tmux(earlier.seat.socket).look(earlier.seat.pane):
                trail.append((earlier.seat, sight.pane))
    return False


def _sent_by(seat: Seat, pane: Pane) -> list[Request]:
    if pane.drives:
        with contextlib.suppress(CrossagentError, ValueError):
            return [
                each for each in _store_named(pane.drives).requests.where("unfinished") if each.sender == seat
            ]
    return []
