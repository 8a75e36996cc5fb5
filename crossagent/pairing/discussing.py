"""A driver's calls: discuss, wait and cancel."""

import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from crossagent.context import gather
from crossagent.errors import CrossagentError
from crossagent.pairing import ledger
from crossagent.pairing.attending import has_left, refuse_reviewer
from crossagent.pairing.caller import Caller
from crossagent.pairing.claims import store_token
from crossagent.pairing.courier import advance
from crossagent.pairing.deciding import hear
from crossagent.pairing.findings import Answer, resolve_finding
from crossagent.pairing.letters import contents_for
from crossagent.pairing.peers import pick
from crossagent.pairing.reviews import find_round, review_of, shown
from crossagent.pairing.seats import observe
from crossagent.pairing.sending import remove_files
from crossagent.pairing.waiting import Wait
from crossagent.panes.tmux import DRIVES
from crossagent.protocol import rules
from crossagent.protocol.attachments import Selection
from crossagent.protocol.prompts import decision_line, review_letter
from crossagent.protocol.proposal import Proposal
from crossagent.protocol.records import Kind, Review
from crossagent.protocol.state import Round, Seat, TrackedEscalation
from crossagent.protocol.text import encodable

STUCK_SECONDS = 5  # then the caller is told, though the request stays and goes once it can


@dataclass(frozen=True)
class Ask:
    message: str
    kind: Kind = "implementation"
    pane: str | None = None
    topic: str | None = None
    diff: bool | str = False
    refs: Sequence[str] = ()
    selection: Selection | None = None
    panel: Sequence[str] = ()
    answers: Sequence[Answer] = ()
    new_topic: bool = False


@dataclass(frozen=True)
class Preview:
    text: str
    warnings: list[str]


def discuss(caller: Caller, ask: Ask, wait: Wait) -> Review:
    store = caller.store
    refuse_reviewer(caller)
    ledger.adopt(store, caller.driver, ask.topic)
    if escalation := store.open_escalation(caller.key):
        return _locked(caller, escalation)
    proposal = _proposal(caller, ask, _seats(caller, ask))
    earlier = ledger.obstacle(store, proposal)
    outcome = earlier or _admit(caller, ask, _with_context(caller, ask, proposal))
    if isinstance(outcome, TrackedEscalation):
        return _locked(caller, outcome)
    if outcome.digest != proposal.digest:
        return _not_sent(_await_review(caller, outcome, replace(wait, seconds=0)), "message")
    if caller.seat and caller.pane and caller.pane.drives != store_token(store):
        caller.tmux.set_option(caller.pane.id, DRIVES, store_token(store))
    is_stale = earlier and _code_has_changed(caller, ask, proposal, outcome)
    result = _await_review(caller, outcome, wait)
    return _not_sent(result, "code") if is_stale else result


def wait_reply(caller: Caller, id_: str | None, wait: Wait) -> Review:
    return _await_review(caller, find_round(caller, id_), wait)


def cancel(caller: Caller, id_: str | None = None) -> Review:
    """The peer's turn is left to run: no key is pressed to stop it."""
    round_ = find_round(caller, id_)
    if not caller.human and round_.driver != caller.key:
        raise CrossagentError(
            f"{round_.id} is another driver's request. Leave out the id to cancel your own."
        )
    ledger.cancel_round(caller.store, round_.id)
    remove_files(path for request in caller.store.requests_of(round_.id) for path in request.files)
    result = wait_reply(caller, round_.id, Wait(0))
    if round_.finished:
        result.warnings.append("It had already ended, so nothing was cancelled.")
    return result


def follow_up(caller: Caller, message: str, topic: str | None = None) -> Ask:
    """The next round of a topic, by default the caller's latest, with its kind and its kind of diff."""
    own = "driver = ?1 AND topic = coalesce(?2, topic) ORDER BY rowid DESC"
    last = caller.store.rounds.first(own, caller.key, topic)
    found = caller.store.topics.get(last.topic) if last else None
    if not last or not found:
        raise CrossagentError("You have no topic to reply to. Start one with :PairDiscuss.")
    return Ask(message, found.kind, topic=found.id, diff=last.diff)


def preview(caller: Caller, ask: Ask) -> Preview:
    """The request as a peer that remembers nothing would get it."""
    proposal = _with_context(
        caller, ask, _proposal(caller, replace(ask, message=ask.message.strip() or "…"), [])
    )
    topic = ledger.open_topic(caller.store, proposal) or proposal.as_topic(time.time())
    topic.files = proposal.files_with(topic)
    contents = contents_for(
        caller.store, topic, proposal.as_round(topic, time.time()), proposal.attachments, "", None
    )
    return Preview(review_letter("", replace(contents, brief=False)).body, proposal.warnings)


def _admit(caller: Caller, ask: Ask, proposal: Proposal) -> TrackedEscalation | Round:
    with caller.store.transaction():
        for answer in ask.answers:
            resolve_finding(caller, answer.id, answer.state, answer.reason)
        return ledger.admit(caller.store, proposal)


def _code_has_changed(caller: Caller, ask: Ask, proposal: Proposal, round_: Round) -> bool:
    try:
        return _with_context(caller, ask, proposal).attachments != caller.store.attachments(round_.id)
    except CrossagentError:  # it could be gathered then
        return True


def _seats(caller: Caller, ask: Ask) -> list[Seat]:
    if ask.panel and ask.pane:
        raise CrossagentError("Pass either `pane` or `panel`, not both.")
    panes: Sequence[str | None] = ask.panel or [ask.pane]
    if (
        not ask.panel
        and not ask.pane
        and (topic := ledger.open_topic(caller.store, _proposal(caller, ask, [])))
    ):
        last = caller.store.rounds.first("topic = ? ORDER BY rowid DESC", topic.id)
        panel = [request.seat for request in caller.store.requests_of(last.id)] if last else []
        if len(panel) > 1:  # a panel's next round goes to those of it that are still there
            panes = [seat.pane for seat in panel if observe(seat, caller.agents)] or panes
    try:
        return list(dict.fromkeys(pick(caller, pane).seat for pane in panes))
    except CrossagentError:
        # A peer may have answered before it left. Naming its seat leads to that review, and sends nothing.
        unread = caller.store.rounds.first("driver = ? AND NOT read ORDER BY rowid DESC", caller.key)
        seats = [request.seat for request in caller.store.requests_of(unread.id)] if unread else []
        if seats and ledger.obstacle(caller.store, _proposal(caller, ask, seats)):
            return seats
        raise


def _proposal(caller: Caller, ask: Ask, seats: Sequence[Seat]) -> Proposal:
    message, limit = encodable(ask.message), caller.config.defaults.max_request_bytes
    if not message.strip():
        raise CrossagentError("The message is empty. Say what the peer should review, and why.")
    if len(message.encode()) > limit:
        raise CrossagentError(f"The message is over max_request_bytes ({limit}). Shorten it.")
    call = (message, ask.kind, ask.diff, list(ask.refs), ask.selection, sorted(seat.pane for seat in seats))
    return Proposal(
        driver=caller.driver,
        worktree=caller.worktree,
        branch=caller.workspace.branch(),
        kind=ask.kind,
        message=message,
        digest=hashlib.sha256(ascii(call).encode()).hexdigest()[:16],
        seats=seats,
        cap=None if caller.human else caller.config.defaults.max_rounds,
        topic=caller.topic_name(ask.topic),
        new_topic=ask.new_topic,
        diff=ask.diff,
    )


def _with_context(caller: Caller, ask: Ask, proposal: Proposal) -> Proposal:
    gathered = gather(
        caller.workspace,
        caller.config,
        cwd=caller.cwd,
        diff=ask.diff,
        refs=ask.refs,
        selection=ask.selection,
        spent=len(proposal.message.encode()),
    )
    masked = caller.redactor.redact(proposal.message, "the message")
    placed = [each for each in gathered.attachments if each.kind != "diff" and each.path]
    lines = placed and re.search(rf"{re.escape(placed[0].path)}:\d+(-\d+)?", placed[0].title)
    return replace(
        proposal,
        message=masked.text,
        attachments=gathered.attachments,
        ref=lines[0] if lines else placed[0].path if placed else None,
        warnings=list(dict.fromkeys([*masked.warnings, *gathered.warnings])),
    )


def _await_review(caller: Caller, round_: Round, wait: Wait) -> Review:
    store, last_hope = caller.store, time.monotonic()
    for _ in wait.ticks():
        for request in store.requests.where("round = ? AND unfinished", round_.id):
            advance(store, caller.config, request)
        waiting = store.requests.where("round = ? AND unfinished", round_.id)
        if not all(request.stuck for request in waiting):
            last_hope = time.monotonic()
        if not waiting or time.monotonic() - last_hope > STUCK_SECONDS:
            break
        wait.report("; ".join(f"{request.seat}: {request.reason or 'working'}" for request in waiting))
    latest = find_round(caller, round_.id)
    result = review_of(store, latest)
    # A review that reaches nobody stays unread, so that the same call gets it again.
    if latest.finished and latest.driver == caller.key and (round_.finished or not has_left(caller, wait)):
        wait.once_delivered(lambda: ledger.mark_read(store, latest.id))
        for decided in hear(caller):
            result.warnings.append(f"The human has decided meanwhile. {decision_line(decided)}")
    return result


def _locked(caller: Caller, tracked: TrackedEscalation) -> Review:
    for round_ in caller.store.rounds.where("topic = ? AND NOT read", tracked.escalation.topic):
        if round_.escalation == tracked.id:
            ledger.mark_read(caller.store, round_.id)
            result = review_of(caller.store, round_)
            break
    else:
        result = Review(status="needs_human", escalation=shown(tracked), topic=tracked.escalation.topic)
    result.sent, result.next = False, rules.after_escalation(tracked.escalation)
    result.warnings.append(f"Nothing was sent: escalation {tracked.id} waits for the human's decision.")
    return result


def _not_sent(earlier: Review, what: str) -> Review:
    earlier.sent = False
    earlier.warnings.append(f"Your new {what} was not sent: this is the earlier request {earlier.id}.")
    if earlier.status == "pending":
        earlier.next = (
            "Call wait_reply, or discuss with the earlier message, to get its answer; or cancel it."
        )
    elif earlier.status != "needs_human":
        earlier.next = (
            f"This is about your earlier {what}: take it in, then call discuss to send the new one."
        )
    return earlier
