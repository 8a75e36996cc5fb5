"""Escalations, and the human's decisions on them."""

import time
from dataclasses import replace

from crossagent.context import relative_path
from crossagent.errors import CrossagentError
from crossagent.pairing import ledger
from crossagent.pairing.attending import has_left, refuse_reviewer
from crossagent.pairing.caller import Caller
from crossagent.pairing.courier import advance
from crossagent.pairing.receiving import announce
from crossagent.pairing.reviews import shown
from crossagent.pairing.waiting import Wait
from crossagent.protocol.prompts import decision_line
from crossagent.protocol.proposal import Proposal
from crossagent.protocol.records import NOT_STATED, DecidedVia, Decision, Escalation, Positions
from crossagent.protocol.state import Request, Topic, TrackedEscalation
from crossagent.protocol.text import encodable, shortened

_MAX_FIELD = 4000


def escalate(
    caller: Caller, positions: Positions, ref: str | None = None, topic: str | None = None
) -> Escalation:
    if not positions.question.strip():
        raise CrossagentError("The question is empty. Say what the human must decide.")
    stated = {name: _clean(caller, text, name) for name, text in positions if text.strip()}
    if ref:
        path, colon, lines = _clean(caller, ref, "ref").rpartition(":")
        ref = (
            f"{relative_path(caller.workspace, path)}:{lines}"
            if colon
            else relative_path(caller.workspace, lines)
        )
    store, driver, topic = caller.store, caller.driver, caller.topic_name(topic)
    ledger.adopt(store, driver, topic)
    with store.transaction():
        if tracked := store.open_escalation(caller.key):
            if tracked.escalation.raised_by == "peer":
                # The peer's question and what it said of its own side stay in its words.
                theirs = ("question", "peer", "peer_cost")
                stated = {
                    k: v
                    for k, v in stated.items()
                    if k not in theirs or getattr(tracked.escalation, k) == NOT_STATED
                }
            tracked.escalation = tracked.escalation.model_copy(
                update={**stated, "ref": ref or tracked.escalation.ref}
            )
            return shown(store.escalations.put(tracked))
        proposal = Proposal(
            driver,
            caller.worktree,
            caller.workspace.branch(),
            "question",
            stated["question"],
            "",
            [],
            None,
            topic,
        )
        filled = Positions(**(dict.fromkeys(Positions.model_fields, NOT_STATED) | stated))
        tracked = ledger.open_escalation(store, _topic_to_escalate(caller, proposal), filled, ref)
    announce(caller.tmux, tracked.escalation)
    return shown(tracked)


def decide(
    caller: Caller, id_: str | None, decision: Decision, note: str | None, via: DecidedVia
) -> Escalation:
    """The first decision stands. A driver that is not waiting for it gets it in its pane."""
    refuse_reviewer(caller)
    note = _clean(caller, note or "", "note") or None
    if decision == "answer" and not note:
        raise CrossagentError("An answer needs its text. Give the user's words as the note.")
    store, id_ = caller.store, _find(caller, id_).id  # a wrong id makes no store
    with store.transaction():
        tracked = _find(caller, id_)
        is_own = tracked.driver.key == caller.key
        if not caller.human and not is_own:
            raise CrossagentError(f"{tracked.id} is another driver's escalation. Leave it to the user.")
        if tracked.escalation.status == "decided":
            late = shown(tracked)
            late.warnings = [
                f"{tracked.id} was already decided ({late.decided_via}), and that decision stands."
            ]
            hear(caller)
            return late
        via = via if caller.human else "relayed"
        update = {"status": "decided", "decision": decision, "note": note, "decided_via": via}
        tracked.escalation = tracked.escalation.model_copy(update=update)
        tracked.heard = is_own
        notice = None if is_own else _notice(tracked)
        tracked.notice = store.requests.put(notice).id if notice else None
        store.escalations.put(tracked)
        if topic := store.topics.get(tracked.escalation.topic):
            topic.status, topic.active_at = "decided", time.time()
            store.topics.put(topic)
        for round_ in store.rounds.where("topic = ? AND NOT read", tracked.escalation.topic):
            ledger.mark_read(store, round_.id)
    if notice:
        advance(store, caller.config, notice)
    return shown(tracked)


def wait_decision(caller: Caller, id_: str | None, wait: Wait) -> Escalation:
    tracked = first = _find(caller, id_)
    for _ in wait.ticks(0.05, 0.1):
        tracked = _find(caller, tracked.id)
        if tracked.escalation.status == "decided":
            if first is tracked or first.escalation.status == "decided" or not has_left(caller, wait):
                hear(caller)
            return shown(tracked)
        wait.report(f"waiting for the human to decide {tracked.id}")
    result = shown(tracked)
    result.next = (
        "Not decided yet: call wait_decision again, or end your turn and ask your user; "
        "if they answer in chat, call relay_decision."
    )
    return result


def hear(caller: Caller) -> list[Escalation]:
    """The decisions that this driver learns of now, and so need not be sent to its pane."""
    store = caller.store
    unheard = "driver = ? AND NOT open AND NOT json_extract(data, '$.heard')"
    if not store.escalations.first(unheard, caller.key):
        return []
    with store.transaction():
        news = store.escalations.where(unheard, caller.key)
        for tracked in news:
            tracked.heard = True
            store.escalations.put(tracked)
            if (notice := store.requests.get(tracked.notice)) and notice.state == "queued":
                ledger.update(store, notice, state="cancelled")
    return [each.escalation for each in news]


def escalations(caller: Caller, everywhere: bool = False) -> list[Escalation]:
    found = caller.store.escalations.where(
        "open AND (? OR worktree = ?) ORDER BY rowid", everywhere, caller.worktree
    )
    return [shown(each) for each in found]


def decisions(caller: Caller, id_: str | None = None) -> list[Escalation]:
    """Those that requests still carry, oldest first."""
    found = caller.store.escalations.where("NOT open AND id = coalesce(?, id) ORDER BY rowid", id_)
    return [shown(each) for each in found if not each.escalation.withdrawn]


def withdraw(caller: Caller, id_: str) -> Escalation:
    if not caller.human:
        raise CrossagentError("Only the user can withdraw a decision. Ask them to run this command.")
    with caller.store.transaction():
        tracked = _find(caller, id_)
        if tracked.escalation.status == "open":
            raise CrossagentError(f"{tracked.id} has no decision to withdraw. Accept, reject or answer it.")
        tracked.escalation.withdrawn = True
        return shown(caller.store.escalations.put(tracked))


def _find(caller: Caller, id_: str | None) -> TrackedEscalation:
    table = caller.store.escalations
    found = table.get(id_) if id_ else table.first("driver = ? ORDER BY open DESC, rowid DESC", caller.key)
    if found:
        return found
    if id_:
        raise CrossagentError(
            f"There is no escalation {shortened(id_, 40)!r}. `crossagent escalations` lists the open ones."
        )
    raise CrossagentError("You have no escalation, so there is nothing to decide. Go on with discuss.")


def _topic_to_escalate(caller: Caller, proposal: Proposal) -> Topic:
    latest = caller.store.topics.first("driver = ? AND status = 'open' ORDER BY active_at DESC", caller.key)
    wanted = replace(proposal, topic=latest.id) if latest and not proposal.topic else proposal
    return ledger.open_topic(caller.store, wanted) or ledger.start_topic(caller.store, proposal)


def _notice(tracked: TrackedEscalation) -> Request | None:
    escalation, seat = tracked.escalation, tracked.driver.seat
    text = f"{decision_line(escalation, _MAX_FIELD)}\nTopic {escalation.topic} is closed. Go on that way."
    if not seat:
        return None
    return Request(
        purpose="notice",
        seat=seat,
        worktree=escalation.worktree,
        nonce=ledger.new_nonce(),
        queued_at=time.time(),
        notice=text,
        decisions=[tracked.id],
    )


def _clean(caller: Caller, text: str, name: str) -> str:
    if len(text) > _MAX_FIELD:
        raise CrossagentError(f"`{name}` is over {_MAX_FIELD} characters. Say it in a few lines.")
    return caller.redactor.redact(encodable(text), name).text.strip()
