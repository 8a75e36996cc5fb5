"""Moves a request through its stages, one step at a time.

Any process may take a step, and several may at once: `transition` accepts a change only from one that saw the
latest state. So no process owns a request, and the death of one delays nothing.
"""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from crossagent.debug import log
from crossagent.model.findings import FollowUps
from crossagent.model.notes import Note
from crossagent.model.participants import Briefing, PeerAddress
from crossagent.model.requests import Cancelled, Carried, Delivered, Progress, Queued, Request, Sending, Stage
from crossagent.model.topics import TrackedFinding
from crossagent.model.turns import Turn
from crossagent.pairing import clearing, copies, handovers, obstacles, outcomes, replies, unread
from crossagent.pairing.call import Call
from crossagent.pairing.compose import compose
from crossagent.pairing.naming import fallback_for
from crossagent.store import Store
from crossagent.transports.base import Arrived, Ended, NoSuchPeer, Ready, Waiting, Working
from crossagent.transports.copies.keeping import remove_ended_copies, start_copy

UNSENT_SECONDS = 600
_HEAD_START_SECONDS = 2
_ACTIVITY_KEPT = 20
_TOPICS_KEPT = 50


def attend(call: Call) -> bool:
    """Move each of the worktree's requests on by a step. Return whether there may be more to do."""
    requests = [request for request in call.store.requests.unfinished() if request.worktree == call.worktree]
    for request in requests:
        advance(call, request.id, is_onlooker=True)
    remove_ended_copies(call.store)
    is_review_owed = unread.pass_on(call)
    return bool(requests or is_review_owed or call.store.escalations.open(call.worktree))


def advance(call: Call, id_: str, is_onlooker: bool = False) -> None:
    """Move a request on as far as it can go at once, unless another thread is already doing so."""
    stepping = _step_lock(call.store, id_)
    if not stepping.acquire(blocking=False):
        return
    try:
        while request := call.store.requests.if_unfinished(id_):
            if is_onlooker and _is_left_to_its_driver(request):
                break
            if not _step(call, request):
                break
    finally:
        stepping.release()


def collect_reply(call: Call, id_: str) -> None:
    """Store what has come of a request that has gone out. Nothing is sent, and nobody is waited for."""
    with _step_lock(call.store, id_):
        while (request := call.store.requests.if_unfinished(id_)) and not isinstance(request.stage, Queued):
            event, progress = call.transport_to(request.peer).step(call.store, request)
            if isinstance(event, Ended):
                _end(call, request, event, progress)
            if not (isinstance(event, Arrived) and _store_arrival(call, request, event.turn, progress)):
                break


def transition(
    call: Call,
    seen: Request,
    stage: Stage,
    progress: Progress | None = None,
    notes: Sequence[Note] = (),
    findings: Sequence[TrackedFinding] = (),
    follow_ups: FollowUps | None = None,
    to: PeerAddress | None = None,
    is_news_only: bool = False,
) -> Request | None:
    """Store a request's move to a stage, with all that follows from it. Nothing else changes a request.

    Return None, and change nothing, if another process has moved the request since it was `seen`.
    """
    store = call.store
    with store.transaction():
        stored = store.requests.if_unfinished(seen.id)
        if not stored or stored.version != seen.version:
            return None
        if is_news_only and stored.stage != seen.stage:
            stage = stored.stage  # another process has stored news since, and ours may be the older
        stored.progress = {**stored.progress, **(progress or {})}
        request = stored.moved(stage, to)
        request.notes = list(dict.fromkeys([*stored.notes, *notes]))
        store.requests.put(request)
        alert = (
            None if request.unfinished else outcomes.take_outcome(store, request, findings, follow_ups or {})
        )
    if (stored.state, stored.why) != (request.state, request.why):
        log.debug("request %s: %s -> %s (%s)", request.id, stored.state, request.state, _kinds(request.why))
    if request.nonce != stored.nonce or not request.unfinished:
        left_behind = call.transport_to(stored.peer).cancel(stored if to else request)
        remove_ended_copies(store)
        if left_behind:
            request.notes += left_behind
            store.requests.put(request)
    reached_dialog = _is_at_dialog(request.why) and not _is_at_dialog(stored.why)
    if request.unfinished and request.wants_reply and reached_dialog:
        alert = Note("calls_to_dialog", request.peer)
    if alert:
        call.alert(alert, request.worktree, request.peer)
    return request


def _is_left_to_its_driver(request: Request) -> bool:
    """Return whether an onlooker should wait, so that a headless peer is started by its driver's process."""
    is_new = request.state == "queued" and time.time() - request.queued_at < _HEAD_START_SECONDS
    return is_new and not request.peer.stays_open


def _step(call: Call, request: Request) -> bool:
    """Ask the transport what has happened, and act on it. Return whether more may follow at once."""
    if unread.is_needless(call.store, request):
        transition(call, request, Cancelled())
        return False
    if handovers.drop_closed(call.store, request):
        return True
    if request.purpose == "hand" and not request.about:
        transition(call, request, Cancelled(why=Note("all_closed")))
        return False
    if ahead := clearing.unfinished_clearing(call.store, request):
        return _await_clearing(call, request, ahead)
    event, progress = call.transport_to(request.peer).step(call.store, request)
    if isinstance(event, Ready) and obstacles.holds_back(call.store, request):
        event = Waiting(Note("held_back"))
    elif isinstance(event, Ready) and (obstacle := handovers.obstacle(call, request)):
        event = Waiting(obstacle)
    is_late = not request.goes_to_driver and time.time() - request.queued_at > UNSENT_SECONDS
    match event:
        case Waiting() | Ready() if is_late:
            last_reason = (request.why and request.why.cause) or Note("nobody_waited")
            why = event.why if isinstance(event, Waiting) else last_reason
            _end(call, request, Ended(Turn.failed(Note("unreachable", cause=why))), progress)
        case Waiting(why, behind):
            _store_news(call, request, Note("unsent", cause=why), progress)
            if behind:  # its driver may be gone
                advance(replace(call, store=behind.store), behind.request.id)
                return not behind.store.requests.if_unfinished(behind.request.id)
        case Ready() if clearing.is_outdated(call.store, request, event):
            transition(call, request, Cancelled())
        case Ready() if clearing.begin_clearing(call.store, request, event):
            return True
        case Ready():
            _send(call, request, event)
        case Arrived(turn):
            return bool(_store_arrival(call, request, turn, progress))
        case Working(on, activity):
            if on and on.kind == "retrying_after":  # an API's error may quote a key
                on = replies.redacted(call, on)
            _store_news(call, request, on, progress, activity)
        case Ended():
            return _end(call, request, event, progress)
    return False


def _await_clearing(call: Call, review: Request, reset: Request) -> bool:
    """Move on the clearing that a review waits for. Return whether it has ended."""
    advance(call, reset.id)
    unfinished = call.store.requests.if_unfinished(reset.id)
    if not unfinished:
        return True
    why = unfinished.why or Note("working")
    if why.kind != "unsent":
        why = Note("unsent", cause=Note("clearing") if why.kind == "working" else why)
    _store_news(call, review, why, {})
    return False


def _store_news(
    call: Call, request: Request, why: Note | None, progress: Progress, activity: Sequence[Note] = ()
) -> None:
    """Store what an unfinished request waits for, and what its peer has done lately."""
    stage = request.stage.model_copy(update={"why": why})
    if isinstance(stage, Delivered) and len(activity) > stage.actions:
        new_actions = activity[stage.actions :][-_ACTIVITY_KEPT:]
        masked_actions = [
            replies.redacted(call, action)
            for action in copies.with_relative_paths(call.store, request, new_actions)
        ]
        stage.activity = [*stage.activity, *masked_actions][-_ACTIVITY_KEPT:]
        stage.actions = len(activity)
    if progress or stage != request.stage:
        transition(call, request, stage, progress, is_news_only=True)


def _send(call: Call, request: Request, ready: Ready) -> None:
    files = copies.files_for(call, request, ready)
    prompt, carried, notes = compose(call.store, call.redactor, request, ready, files.off_disk)
    carried.only_ours = ready.only_ours
    sending = Sending(retry=request.retry, carried=carried)

    def store_first(progress: Progress) -> bool:
        with call.store.transaction():
            if obstacles.holds_back(call.store, request) or unread.is_needless(call.store, request):
                return False
            is_ours = transition(call, request, sending, progress, [*notes, *files.notes]) is not None
        if is_ours and files.copy:
            start_copy(call.store, request, files.copy)
        return is_ours

    if refusal := ready.send(prompt, store_first):
        _end(call, request, Ended(Turn.failed(refusal)), {})


def _store_arrival(call: Call, request: Request, turn: Turn, progress: Progress) -> Request | None:
    """Mark the request as delivered, and record that the peer now knows what its prompt carried."""
    assert isinstance(request.stage, Sending)
    store = call.store
    carried = request.stage.carried
    peer_key = request.peer.key
    with store.transaction():
        arrived = transition(call, request, Delivered(retry=request.retry, carried=carried), progress)
        if not arrived:
            return None
        _update_briefing(store, request, carried, turn)
        for decided in filter(None, map(store.escalations.get, carried.decisions)):
            decided.peers = [key for key in decided.peers if key != peer_key]
            decided.heard = decided.heard or request.purpose == "notice"
            store.escalations.put(decided)
    return arrived


def _update_briefing(store: Store, request: Request, carried: Carried, turn: Turn) -> None:
    """Record what the peer's conversation holds now that a request has arrived in it."""
    if request.purpose == "reset":
        store.briefings.delete(request.peer.key)
        return
    briefing = store.briefings.get(request.peer.key)
    if not briefing or briefing.conversation != turn.conversation:
        if not carried.brief and not carried.only_ours:
            return
        briefing = Briefing(
            id=request.peer.key, conversation=turn.conversation, at=0, only_ours=True, knows_role=False
        )
    briefing.knows_role = briefing.knows_role or carried.brief
    briefing.at = time.time()
    briefing.mark = turn.mark
    briefing.nonce = request.nonce
    briefing.rules = sorted({*briefing.rules, *carried.rules})
    briefing.only_ours = briefing.only_ours and carried.only_ours
    if (round_ := store.rounds.get(request.round)) and round_.topic not in briefing.topics:
        briefing.topics = [*briefing.topics, round_.topic][-_TOPICS_KEPT:]
    store.briefings.put(briefing)


def _end(call: Call, request: Request, ended: Ended, progress: Progress) -> bool:
    """Store the outcome of a finished turn. Return whether the request is to be sent anew at once."""
    failure = ended.turn.failure
    if failure and failure.kind == "dropped" and request.may_ask_again:  # the model never saw it
        return bool(transition(call, request, Queued(retry=request.retry), progress))
    if isinstance(request.stage, Sending) and not failure:
        arrived = _store_arrival(call, request, ended.turn, progress)
        if not arrived:
            return False
        request = arrived
    ended = replace(ended, turn=copies.without_copy_paths(call.store, request, ended.turn))
    stage, notes, findings, follow_ups = replies.judge(call, request, ended)
    if request.round and failure and failure.kind in ("out_of_quota", "signed_out"):
        try:
            if fallback := fallback_for(call, request):
                fell_back = Note("fell_back", fallback, replies.failure_note(call, request, failure))
                notes = [*ended.turn.notes, fell_back]
                return bool(transition(call, request, Queued(), progress, notes, to=fallback))
        except NoSuchPeer as error:
            notes = [*notes, Note("no_fallback", error)]
    transition(call, request, stage, progress, notes, findings, follow_ups)
    return False


def _is_at_dialog(why: Note | None) -> bool:
    return why is not None and (why.kind in ("dialog", "blocked") or _is_at_dialog(why.cause))


def _kinds(note: Note | None) -> str:
    """Return the kinds of a note and its causes, which the debug log may hold as they quote nobody."""
    return f"{note.kind} {_kinds(note.cause)}".strip() if note else ""


@lru_cache(maxsize=64)
def _step_lock(store: Store, id_: str) -> threading.Lock:
    return threading.Lock()
