"""The two rules that stop a driver from sending: an open escalation, and a review that it has not read."""

import time
from collections.abc import Sequence

from crossagent.model.participants import Driver, PeerAddress
from crossagent.model.requests import Request
from crossagent.model.topics import Round, TrackedEscalation
from crossagent.pairing.topics import TopicMatch
from crossagent.store import Store

_UNREAD_SECONDS = 3600  # an older review no longer answers a new message, though its findings stay


def blocking_escalation(store: Store, driver: Driver) -> TrackedEscalation | None:
    """Return an agent's open escalation. None blocks the human, who may ask the peer about it first."""
    return None if driver.human else store.escalations.open_of(driver.key)


def holds_back(store: Store, request: Request) -> bool:
    """Return whether a stored request must wait, because its driver has an open escalation."""
    round_ = store.rounds.get(request.round)
    tracked = store.escalations.open_of(round_.driver) if round_ else None
    return tracked is not None and not tracked.driver.human


def unread_rounds(store: Store, driver: Driver) -> list[Round]:
    """Return the driver's rounds that are under way, or recent and not yet read. The oldest comes first."""
    recent = time.time() - _UNREAD_SECONDS
    return [
        round_
        for round_ in store.rounds.unread()
        if round_.driver == driver.key and (not round_.finished or round_.created_at >= recent)
    ]


def round_in_the_way(
    store: Store, match: TopicMatch, peers: Sequence[PeerAddress], fingerprint: str
) -> Round | None:
    """Return an unread round that came from this same call, is in its topic, or went to one of its peers."""
    topic = match.topic or match.predecessor
    for round_ in unread_rounds(store, match.query.driver):
        if round_.digest == fingerprint or (topic and round_.topic == topic.id):
            return round_
        if any(request.peer in peers for request in store.requests.of_round(round_.id)):
            return round_
    return None
