"""Takes a review that nobody has collected to its driver's pane, or else tells the human of it."""

import time
from contextlib import suppress

from crossagent.model import rules
from crossagent.model.notes import Note
from crossagent.model.participants import Driver
from crossagent.model.requests import Failed, Request
from crossagent.model.topics import Round
from crossagent.pairing.call import Call
from crossagent.store import Store
from crossagent.transports.base import PeerStatus, Unreachable

HEAD_START_SECONDS = 2  # for a call that waits for the review, and marks it as read once it is out
PANELESS_SECONDS = 10  # a driver that cannot be looked at may be between two calls of `wait_reply`


def pass_on(call: Call) -> bool:
    """Queue a notice of each unread review whose driver is at rest. Return whether any is still owed."""
    owed = [
        round_
        for round_ in call.store.rounds.owed()
        if round_.owed_to == "driver" and round_.worktree == call.worktree and not round_.notice
    ]
    for round_ in owed:
        if _is_overdue(call.store, round_):
            status = _look_at_driver(call, round_)
            if not _is_at_work(status):
                _pass_on_one(call, round_, status)
    return bool(owed)


def unattended_worktrees(store: Store) -> set[str]:
    """Return the worktrees in which a driver is owed a review that it asked for with a command."""
    unread = store.rounds.unread()
    return {round_.worktree for round_ in unread if round_.owed_to == "driver" and round_.from_shell}


def is_needless(store: Store, request: Request) -> bool:
    """Return whether a request is a notice that has yet to be pasted, of a review that has been read."""
    if not request.tells_of or request.state != "queued":
        return False
    round_ = store.rounds.get(request.tells_of)
    return round_ is None or round_.read or round_.owed_to != "driver"


def end_notice(store: Store, notice: Request) -> Note | None:
    """Store what came of a notice, in the caller's transaction. Return the alert for the human, if any."""
    round_ = store.rounds.get(notice.tells_of)
    if not round_ or round_.read or round_.owed_to != "driver":
        return None
    if isinstance(notice.stage, Failed):
        return _leave_to_human(store, round_)
    store.rounds.put(round_.model_copy(update={"owed_to": None}))
    return None


def awaits_human(call: Call, round_: Round) -> bool:
    """Return whether an agent's review is for the human to read.

    That is also so where no process has been running that could pass it on.
    """
    if round_.read or not round_.finished or round_.owed_to != "driver":
        return round_.owed_to == "human" and not round_.read
    status = _look_at_driver(call, round_)
    driver = _driver_of(call.store, round_)
    if driver and driver.address and not status:
        return True
    return not round_.notice and not _is_at_work(status) and _is_overdue(call.store, round_)


def left_to_human(call: Call) -> list[Round]:
    """Return the worktree's reviews that did not reach their drivers, and that the human has yet to read."""
    owed = call.store.rounds.owed()
    return [round_ for round_ in owed if round_.owed_to == "human" and round_.worktree == call.worktree]


def mark_seen(call: Call, round_id: str) -> None:
    """Record that the human has read a review in its driver's place. The driver can still collect it."""
    round_ = call.store.rounds.get(round_id)
    if not round_ or not awaits_human(call, round_):
        return
    with call.store.transaction():
        if round_ := call.store.rounds.get(round_id):
            call.store.rounds.put(round_.model_copy(update={"owed_to": None}))


def announce_leaving(call: Call) -> None:
    """Tell the human that the caller goes away without its review. No process may be left to say so later."""
    store = call.store
    for round_ in store.rounds.unread():
        if round_.owed_to != "driver" or round_.driver != call.caller.key:
            continue
        if round_.finished:
            _pass_on_one(call, round_, None)
        else:
            call.alert(Note("left_unread", round_.id), round_.worktree)


def _pass_on_one(call: Call, seen: Round, status: PeerStatus | None) -> None:
    """Queue the notice of a review. With no pane, or no known conversation to go to, alert the human."""
    store = call.store
    driver = _driver_of(store, seen)
    alert = None
    with store.transaction():
        if store.rounds.get(seen.id) != seen:  # it has been read, or another process has passed it on
            return
        if status and driver and driver.conversation:
            notice = Request(
                purpose="notice",
                tells_of=seen.id,
                peer=status.address,
                worktree=seen.worktree,
                follows=driver.conversation,
                follows_since=driver.called_at,
            )
            store.rounds.put(seen.model_copy(update={"notice": store.requests.put(notice).id}))
        else:
            alert = _leave_to_human(store, seen)
    if alert:
        call.alert(alert, seen.worktree, driver.address if driver else None)


def _leave_to_human(store: Store, round_: Round) -> Note | None:
    """Store that the human is to read a review, and return the alert. An escalation has its own."""
    store.rounds.put(round_.model_copy(update={"owed_to": None if round_.escalation else "human"}))
    if round_.escalation:
        return None
    return Note(
        "calls_to_unread", round_.id, Note("text", rules.outcome_line(store.requests.of_round(round_.id)))
    )


def _driver_of(store: Store, round_: Round) -> Driver | None:
    """Return the driver that asked for a review, as it last called, unless another has taken its topic."""
    topic = store.topics.get(round_.topic)
    return topic.driver if topic and topic.driver.key == round_.driver else None


def _is_overdue(store: Store, round_: Round) -> bool:
    driver = _driver_of(store, round_)
    patience = HEAD_START_SECONDS if driver and driver.address else PANELESS_SECONDS
    return abs(time.time() - round_.finished_at) >= patience


def _look_at_driver(call: Call, round_: Round) -> PeerStatus | None:
    """Return the status of a review's driver, or None if it has gone or has no pane that we can reach."""
    driver = _driver_of(call.store, round_)
    with suppress(Unreachable):
        return call.look(driver.address) if driver and driver.address else None
    return None


def _is_at_work(status: PeerStatus | None) -> bool:
    return status is not None and status.state in ("busy", "blocked")
