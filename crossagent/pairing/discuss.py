"""A driver's calls: discuss, wait and cancel."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from crossagent.context import gather
from crossagent.errors import CrossagentError
from crossagent.pairing import topics
from crossagent.pairing.call import Call
from crossagent.pairing.compose import contents_for
from crossagent.pairing.escalations import hear
from crossagent.pairing.findings import Answer, resolve_finding
from crossagent.pairing.peers import pick
from crossagent.pairing.requests import advance, transition
from crossagent.pairing.reviews import find_round, review, review_of, shown
from crossagent.pairing.roles import has_left, refuse_reviewer
from crossagent.protocol import rules
from crossagent.protocol.attachments import Selection
from crossagent.protocol.notes import Note
from crossagent.protocol.prompts import decision_line, review_prompt
from crossagent.protocol.proposal import Proposal
from crossagent.protocol.records import Kind, Review
from crossagent.protocol.requests import Cancelled
from crossagent.protocol.state import PeerAddress, Round, TrackedEscalation
from crossagent.protocol.text import digest, encodable
from crossagent.waiting import Wait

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


def discuss(call: Call, ask: Ask, wait: Wait) -> Review:
    """Get a review. Repeating a call joins the request that it made, and sends nothing."""
    refuse_reviewer(call)
    topics.adopt(call, ask.topic)
    if escalation := call.store.escalations.open_of(call.caller.key):
        return _locked(call, escalation)
    proposal = _proposal(call, ask, _choose_peers(call, ask))
    earlier = topics.obstacle(call.store, proposal)
    round_ = earlier or _store(call, ask, _with_context(call, ask, proposal))
    if isinstance(round_, TrackedEscalation):
        return _locked(call, round_)
    if round_.digest != proposal.digest:
        result = _await_review(call, round_, replace(wait, seconds=0))
        return _not_sent(call, result, Note("old_message", round_.id), Note("resend_message"))
    call.desk.mark_as_driver()
    is_stale = earlier and _code_has_changed(call, ask, proposal, round_)
    result = _await_review(call, round_, wait)
    return _not_sent(call, result, Note("old_code", round_.id), Note("resend_code")) if is_stale else result


def wait_reply(call: Call, id_: str | None, wait: Wait) -> Review:
    return _await_review(call, find_round(call, id_), wait)


def cancel(call: Call, id_: str | None = None) -> Review:
    round_ = find_round(call, id_)
    if not call.caller.human and round_.driver != call.caller.key:
        raise call.refusal("others_request", round_.id)
    while unfinished := [each for each in call.store.requests.of_round(round_.id) if each.unfinished]:
        transition(call, unfinished[0], Cancelled())
    result = wait_reply(call, round_.id, Wait(0))
    if round_.finished:
        result.warnings.append(call.say(Note("already_ended")))
    return result


def follow_up(call: Call, message: str, topic: str | None = None) -> Ask:
    """The next round of a topic, by default the caller's latest, with its kind and its kind of diff."""
    last = call.store.rounds.latest_of(call.caller.key, topic)
    if not last or not (found := call.store.topics.get(last.topic)):
        raise call.refusal("no_topic_yet")
    return Ask(message, found.kind, topic=found.id, diff=last.diff)


def preview(call: Call, ask: Ask) -> tuple[str, list[Note]]:
    """The request as a peer that remembers nothing would get it, and its warnings."""
    proposal = _with_context(call, ask, _proposal(call, replace(ask, message=ask.message.strip() or "…"), []))
    topic = topics.open_topic(call.store, proposal) or proposal.as_topic()
    topic.files = proposal.files_with(topic)
    contents = contents_for(call.store, topic, proposal.as_round(topic), proposal.attachments, "", None)
    return review_prompt("", replace(contents, brief=False)).body, proposal.notes


def _choose_peers(call: Call, ask: Ask) -> list[PeerAddress]:
    if ask.panel and ask.pane:
        raise call.refusal("pane_and_panel")
    store, names = call.store, ask.panel or [ask.pane or ""]
    if not any(names) and (topic := topics.open_topic(store, _proposal(call, ask, []))):
        latest = store.rounds.of_topic(topic.id)[-1:]
        panel = [request.peer for round_ in latest for request in store.requests.of_round(round_.id)]
        if len(panel) > 1:  # a panel's next round goes to those of it that are still there
            names = [peer.pane for peer in panel if call.look(peer)] or names
    try:
        return list(dict.fromkeys(pick(call, name) for name in names))
    except CrossagentError:
        # A peer may have answered before it left. Its address leads to that review, and sends nothing.
        unread = [each for each in store.rounds.unread() if each.driver == call.caller.key]
        peers = [request.peer for last in unread[-1:] for request in store.requests.of_round(last.id)]
        if peers and topics.obstacle(store, _proposal(call, ask, peers)):
            return peers
        raise


def _proposal(call: Call, ask: Ask, peers: Sequence[PeerAddress]) -> Proposal:
    message, limit = encodable(ask.message), call.config.defaults.max_request_bytes
    if not message.strip():
        raise call.refusal("empty_message")
    if len(message.encode()) > limit:
        raise call.refusal("long_message", limit)
    panes = sorted(peer.pane for peer in peers)
    return Proposal(
        driver=call.driver,
        worktree=call.worktree,
        branch=call.workspace.branch(),
        kind=ask.kind,
        message=message,
        topic=call.topic_name(ask.topic),
        digest=digest(ascii((message, ask.kind, ask.diff, list(ask.refs), ask.selection, panes))),
        peers=peers,
        cap=None if call.caller.human else call.config.defaults.max_rounds,
        new_topic=ask.new_topic,
        diff=ask.diff,
    )


def _with_context(call: Call, ask: Ask, proposal: Proposal) -> Proposal:
    """Gathers the code, and redacts it and the message."""
    spent, cwd = len(proposal.message.encode()), call.caller.cwd
    code = gather(
        call.workspace,
        call.config,
        cwd=cwd,
        diff=ask.diff,
        refs=ask.refs,
        selection=ask.selection,
        spent=spent,
    )
    masked = call.redactor.redact(proposal.message, "the message")
    notes = list(dict.fromkeys([*masked.warnings, *code.warnings]))
    return replace(
        proposal, message=masked.text, attachments=code.attachments, ref=code.first_quote, notes=notes
    )


def _store(call: Call, ask: Ask, proposal: Proposal) -> TrackedEscalation | Round:
    with call.store.transaction():
        for answer in ask.answers:
            resolve_finding(call, answer.id, answer.state, answer.reason)
        return topics.admit(call.store, proposal)


def _code_has_changed(call: Call, ask: Ask, proposal: Proposal, round_: Round) -> bool:
    try:
        return _with_context(call, ask, proposal).attachments != call.store.attachments(round_.id)
    except CrossagentError:  # it could be gathered then
        return True


def _await_review(call: Call, round_: Round, wait: Wait) -> Review:
    """Delivers, and waits for the replies."""
    requests, last_hope = call.store.requests.of_round(round_.id), time.monotonic()
    for _ in wait.ticks():
        for request in requests:
            advance(call, request.id)
        requests = [each for each in call.store.requests.of_round(round_.id) if each.unfinished]
        last_hope = last_hope if rules.is_stuck(requests) else time.monotonic()
        if not requests or time.monotonic() - last_hope > STUCK_SECONDS:
            break
        wait.report("; ".join(f"{each.peer}: {call.say(each.why)}" for each in requests if each.why))
    latest = find_round(call, round_.id)
    result = review_of(call, latest)
    # A review that reaches nobody stays unread, so that the same call gets it again.
    if latest.finished and latest.driver == call.caller.key and (round_.finished or not has_left(call, wait)):
        wait.once_delivered(lambda: topics.mark_read(call.store, latest.id))
        result.warnings += [call.say(Note("decided_meanwhile", decision_line(each))) for each in hear(call)]
    return result


def _locked(call: Call, tracked: TrackedEscalation) -> Review:
    result = Review(status="needs_human", escalation=shown(call, tracked), topic=tracked.escalation.topic)
    if unread := next((each for each in call.store.rounds.unread() if each.escalation == tracked.id), None):
        topics.mark_read(call.store, unread.id)
        result = review(call, unread.id)
    result.sent, result.next = False, call.say(Note("needs_human"))
    result.warnings.append(call.say(Note("locked", tracked.id)))
    return result


def _not_sent(call: Call, earlier: Review, warning: Note, advice: Note) -> Review:
    earlier.sent = False
    earlier.warnings.append(call.say(warning))
    if earlier.status != "needs_human":
        earlier.next = call.say(Note("await_earlier") if earlier.status == "pending" else advice)
    return earlier
