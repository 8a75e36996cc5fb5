"""Tells a driver, through its agent's hooks, that it pairs and what it has left unreviewed.

No model is asked, no peer is started, and nobody is waited for. An error of ours never stops an agent.
"""

import time

from crossagent.debug import log
from crossagent.model import rules
from crossagent.model.hook_events import FinishedTurn
from crossagent.model.reminders import Conversation
from crossagent.model.topics import Round
from crossagent.pairing.asking import Ask
from crossagent.pairing.call import Call
from crossagent.pairing.expected_peers import expected_peers
from crossagent.pairing.left_behind import LeftBehind, changed_contents, left_behind
from crossagent.prompts.reminders import greeting, reminder

MOST_IN_A_ROW = 2  # some agents go on for as long as a hook tells them to
_OLDER_DIGESTS_KEPT = 500
_SAME_START_SECONDS = 5  # an agent may run our hook from two of its config files


def at_turn_end(call: Call, turn: FinishedTurn) -> str | None:
    """Return what the driver must still do before it ends this turn, or None to let it end."""
    try:
        return _remind(call, turn)
    except Exception as error:  # noqa: BLE001
        log.debug("no reminder, because of %s", type(error).__name__)
        return None


def at_conversation_start(call: Call, conversation: str) -> str | None:
    """Return the text that tells a new conversation that it pairs and with whom, or None if it does not."""
    try:
        return _greet(call, conversation)
    except Exception as error:  # noqa: BLE001
        log.debug("no greeting, because of %s", type(error).__name__)
        return None


def _greet(call: Call, conversation: str) -> str | None:
    if not call.store.markers.is_auto() or _is_peer(call, time.time()):
        return None
    stored = call.store.conversations.get(conversation)
    record = stored.model_copy() if stored else Conversation(id=conversation)
    if abs(time.time() - record.greeted_at) < _SAME_START_SECONDS:
        return None
    if not stored:  # what is changed already is not this conversation's work, even if a stash rewrites it
        record.known = changed_contents(call)
    peers = expected_peers(call, Ask("", kind="plan"))
    if peers:
        record.greeted_at = time.time()
    is_stored = call.store.conversations.replace(stored, record)
    return greeting(peers) if peers and is_stored else None


def _remind(call: Call, turn: FinishedTurn) -> str | None:
    store = call.store
    stored = store.conversations.get(turn.conversation)
    record = stored.model_copy() if stored else Conversation(id=turn.conversation)
    last_round = _last_round(call, turn, record)
    if not call.workspace.git_dir or not (last_round or store.markers.is_auto()):
        return None
    if _is_peer(call, turn.began_at):
        return None
    if _began_with_the_user(call, turn, record):
        record.in_a_row = 0
    record.last_round = last_round.id if last_round else None

    turn = record.with_postponed(turn)
    record.postponed = turn if turn.has_background_work else None
    must_answer = record.in_a_row > 0 or _has_read_an_error(call, turn, last_round)
    text = None
    if record.postponed:
        record.postponed_at = time.time()
    elif turn.edited or turn.writing_spans or must_answer:
        found = left_behind(call, turn, set(record.known), must_answer)
        record.known = _with_digests(record.known, found)
        if record.in_a_row < MOST_IN_A_ROW and not _has_failed(call, last_round):
            text = "\n".join(filter(None, map(_reminder_of, found)))
    if text:
        record.in_a_row += 1
        record.reminded_at = time.time()
    # Of two hooks that run at once, only the one that stores its record speaks.
    is_stored = record == stored or store.conversations.replace(stored, record)
    return text if text and is_stored else None


def _began_with_the_user(call: Call, turn: FinishedTurn, record: Conversation) -> bool:
    """Return whether the user's prompt began this turn, and neither a hook nor our notice of a review."""
    if turn.is_continuation or turn.began_at <= record.reminded_at:
        return False
    earlier = call.store.rounds.get(record.last_round)
    return not (earlier and earlier.notice and earlier.read_at >= turn.began_at)


def _has_read_an_error(call: Call, turn: FinishedTurn, last_round: Round | None) -> bool:
    """Return whether the driver has been given a review with an error in this very turn."""
    if not last_round or last_round.read_at < turn.began_at:
        return False
    requests = call.store.requests.of_round(last_round.id)
    return any(finding.severity == "error" for request in requests for finding in request.answer.findings)


def _reminder_of(left: LeftBehind) -> str | None:
    """Return the reminder for one worktree, or None if nothing is due there or nothing could be done."""
    call = left.call
    if not left.unreviewed or _awaits_decision(call):
        return None
    diff = left.unreviewed.diff
    peers = expected_peers(call, Ask("", kind="implementation" if diff else None, diff=diff))
    return reminder(left.unreviewed, peers) if peers else None


def _with_digests(known: list[str], found: list[LeftBehind]) -> list[str]:
    """Return the digests of what is there now, after the latest of those that were known before."""
    present = dict.fromkeys(digest for left in found for digest in left.digests)
    older = [digest for digest in known if digest not in present]
    return [*older[-_OLDER_DIGESTS_KEPT:], *present]


def _last_round(call: Call, turn: FinishedTurn, record: Conversation) -> Round | None:
    """Return the latest round that this conversation has sent, or None if it has never called `discuss`.

    An agent's hooks may know a conversation by another id than its calls do. A round from within the turn
    ties the two together.
    """
    rounds = call.store.rounds
    latest = rounds.latest_of(call.caller.key)
    if latest and latest.created_at >= turn.began_at:
        return latest
    names = [*filter(None, (turn.conversation, call.driver.conversation))]
    found = filter(None, (rounds.get(record.last_round), rounds.latest_from_conversation(names)))
    return max(found, key=lambda round_: round_.created_at, default=None)


def _is_peer(call: Call, since: float) -> bool:
    """Return whether the caller was started as a peer, or has been sent a peer's request since that time."""
    address = call.driver.address
    if not address:
        return False
    holder = call.desk.holder()
    if address.name or (holder and not holder.request.goes_to_driver):
        return True
    # Its driver may have taken the reply from the transcript before this hook ran.
    briefing = call.store.briefings.get(address.key)
    request = call.store.requests.with_nonce(briefing.nonce) if briefing and briefing.at >= since else None
    return request is not None and not request.goes_to_driver


def _has_failed(call: Call, last_round: Round | None) -> bool:
    """Return whether the conversation's last request failed, and no later one of anybody's was answered."""
    requests = call.store.requests
    if not last_round or rules.joint_status(requests.of_round(last_round.id)) != "failed":
        return False
    [newest] = call.store.rounds.newest(1)
    return rules.joint_status(requests.of_round(newest.id)) != "answered"


def _awaits_decision(call: Call) -> bool:
    """Return whether an escalation is open in this worktree, or anywhere for this driver."""
    return any(
        tracked.escalation.worktree == call.worktree or tracked.driver.is_same_as(call.driver)
        for tracked in call.store.escalations.open()
    )
