"""Waits for a round's replies, and gives the review to the caller."""

import time

from crossagent.model import rules
from crossagent.model.records import Review
from crossagent.model.topics import Round
from crossagent.pairing import rounds, topics, unread
from crossagent.pairing.call import Call
from crossagent.pairing.escalations import news
from crossagent.pairing.requests import advance
from crossagent.pairing.reviews import find_round, present_review, progress_of
from crossagent.pairing.roles import has_left
from crossagent.waiting import Wait

STUCK_SECONDS = 5  # then the caller is told, though the request stays and goes once it can


def wait_reply(call: Call, id_: str | None, wait: Wait) -> Review:
    """Wait for the named review, by default the caller's latest, and return it."""
    round_ = find_round(call, id_)
    await_round(call, round_, wait)
    return give_review(call, round_, wait)


def await_round(call: Call, round_: Round, wait: Wait) -> None:
    """Advance a round's requests until all have ended, all are stuck, or the wait is over."""
    requests = call.store.requests.of_round(round_.id)
    last_not_stuck = time.monotonic()
    for _ in wait.ticks():
        for request in requests:
            advance(call, request.id)
        requests = [request for request in call.store.requests.of_round(round_.id) if request.unfinished]
        if not rules.is_stuck(requests):
            last_not_stuck = time.monotonic()
        if not requests or time.monotonic() - last_not_stuck > STUCK_SECONDS:
            return
        wait.report("; ".join(f"{request.peer}: {progress_of(call, request)}" for request in requests))


def give_review(call: Call, before_wait: Round, wait: Wait, is_repeat: bool = False) -> Review:
    """Return a round's review as it is now. If the caller is its driver, mark it as read once it is out."""
    round_ = find_round(call, before_wait.id)
    result = present_review(call, round_, even_pending=is_repeat)
    if round_.driver != call.caller.key:
        if call.caller.human and round_.finished:
            wait.once_delivered(lambda: unread.mark_seen(call, round_.id))
        return result
    if result.stale and result.verdict == "AGREE":
        topics.reopen(call.store, round_)
    # A review that reaches nobody stays unread, so that the same call gets it again.
    if before_wait.finished or not has_left(call, wait):
        if round_.finished:
            wait.once_delivered(lambda: rounds.mark_read(call.store, round_.id))
        result.warnings += news(call)
    return result
