"""Clears a started peer's conversation before a review of other work, so that it does not only grow.

The clearing is a request of its own, which the review waits for. So any process can finish it.
"""

import time
from pathlib import Path

from crossagent.changes.workspace import locate
from crossagent.model.requests import Request
from crossagent.model.topics import Topic
from crossagent.store import Store
from crossagent.transports.base import Ready

# After this long, a next round is unlikely enough that the conversation is not kept for it.
_NEXT_ROUND_SECONDS = 3600


def unfinished_clearing(store: Store, review: Request) -> Request | None:
    """Return the clearing that a review has to wait for, if there is one."""
    return store.requests.if_unfinished(_id_for(review)) if review.state == "queued" else None


def begin_clearing(store: Store, review: Request, ready: Ready) -> bool:
    """Store a clearing ahead of a review, if one is due and untried. Return whether it is under way."""
    if review.state != "queued" or not _is_due(store, review, ready):
        return False
    with store.transaction():
        if tried := store.requests.get(_id_for(review)):
            return tried.unfinished
        clearing = Request(
            id=_id_for(review),
            purpose="reset",
            clears_for=review.id,
            peer=review.peer,
            worktree=review.worktree,
            follows=ready.conversation,
            follows_since=time.time(),
        )
        store.requests.put(clearing)
    return True


def is_outdated(store: Store, request: Request, ready: Ready) -> bool:
    """Return whether a request is a clearing that its review no longer needs or may have."""
    if not request.clears_for:
        return False
    review = store.requests.if_unfinished(request.clears_for)
    return not review or ready.conversation != request.follows or not _is_due(store, review, ready)


def _id_for(review: Request) -> str:
    """Return the id of a review's clearing. Every process gets the same, so there is only one."""
    return f"{review.id}-clear"


def _is_due(store: Store, review: Request, ready: Ready) -> bool:
    """Return whether the peer may be cleared, and its conversation is only about other work that rests."""
    if not ready.only_ours or not ready.conversation:
        return False
    round_ = store.rounds.get(review.round)
    branch = store.branches.get(round_.branch) if round_ else None
    briefing = store.briefings.get(review.peer.key)
    if not branch or not briefing or not briefing.topics:
        return False
    # Topics go with the work through a rename or `switch -c`, and leave it once it has landed.
    if any(topic.id in briefing.topics for topic in store.topics.of_work(branch)):
        return False
    return not any(map(_awaits_next_round, filter(None, map(store.topics.get, briefing.topics))))


def _awaits_next_round(topic: Topic) -> bool:
    """Return whether a topic is open and recent, and its branch is still checked out."""
    if topic.status != "open" or time.time() - topic.active_at > _NEXT_ROUND_SECONDS:
        return False
    worktree = Path(topic.worktree)
    return worktree.is_dir() and locate(worktree).branch() == topic.branch
