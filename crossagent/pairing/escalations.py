"""Opens escalations, and records the human's decisions on them."""

import time
from dataclasses import replace

from crossagent.changes.quotes import located
from crossagent.model import rules
from crossagent.model.continuity import TopicQuery
from crossagent.model.location import Location
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.records import DecidedVia, Decision, Escalation, Positions
from crossagent.model.requests import Cancelled, Request
from crossagent.model.text import shortened
from crossagent.model.topics import Round, Topic, TrackedEscalation
from crossagent.pairing import drivers, rounds, stakes, topics
from crossagent.pairing.branches import current_branch
from crossagent.pairing.call import Call
from crossagent.pairing.outcomes import end_earlier_plans, open_escalation
from crossagent.pairing.requests import advance, transition
from crossagent.pairing.reviews import present_escalation
from crossagent.pairing.roles import has_left, refuse_reviewer
from crossagent.prompts.decisions import decision_line
from crossagent.store import Store
from crossagent.waiting import Wait


def escalate(
    call: Call, positions: Positions, ref: str | None = None, topic: str | None = None
) -> Escalation:
    """Put a question to the human. If the caller already has an open escalation, fill that one in."""
    if not positions.question.strip():
        raise call.refusal("empty_question")
    stated = {name: call.short_text(text, name) for name, text in positions if text.strip()}
    if ref := call.short_text(ref or "", "ref"):
        ref = str(located(call.workspace, call.caller.cwd, ref))
    query = TopicQuery(
        call.driver,
        current_branch(call),
        call.worktree,
        call.workspace.checkout,
        call.topic_name(topic),
        kind="question",
    )
    drivers.adopt(call, topic)
    with call.store.transaction():
        if tracked := call.store.escalations.open_of(call.driver.key):
            return present_escalation(call, _fill_in(call, tracked, stated, ref))
        about = _topic_to_escalate(call, query, stated["question"])
        disputed = _disputed_round(call.store, about, ref)
        tracked = open_escalation(call.store, about, Positions(**stated), ref or None, "driver", disputed)
    call.alert(Note("calls_to_decide", stated["question"]), call.worktree)
    return present_escalation(call, tracked)


def decide(call: Call, id_: str | None, decision: Decision, note: str | None, via: DecidedVia) -> Escalation:
    """Record the human's decision, and send it to the driver's pane. An earlier decision stands."""
    refuse_reviewer(call)
    note = call.short_text(note or "", "note") or None
    if decision == "answer" and not note:
        raise call.refusal("empty_answer")
    drivers.adopt(call)
    id_ = _find(call, id_).id  # before the transaction, which would create a store for a wrong id
    store = call.store
    with store.transaction():
        tracked = _find_decidable(call, id_)
        escalation = tracked.escalation
        is_own = tracked.driver.key == call.caller.key
        if escalation.status == "decided":
            take_unheard(call)
            too_late = call.say(Note("already_decided", id_, Note("text", escalation.decided_via or "")))
            return present_escalation(call, tracked).model_copy(update={"warnings": [too_late]})
        escalation.status = "decided"
        escalation.decision = decision
        escalation.note = note
        escalation.decided_via = via if call.caller.human or via == "form" else "relayed"
        tracked.decided_at = time.time()
        tracked.heard = is_own
        if not is_own and tracked.driver.address:
            tracked.notice = store.requests.put(_notice(tracked, tracked.driver.address)).id
        store.escalations.put(tracked)
        _close_topic(store, escalation.topic)
        topic = store.topics.get(escalation.topic)
        if (
            decision == "accept"
            and topic
            and topic.kind != "question"
            and (about := store.rounds.get(tracked.about))
        ):
            end_earlier_plans(store, topic, about)
    if tracked.notice:
        advance(call, tracked.notice)
    return present_escalation(call, tracked)


def accept_to_confirm(call: Call, id_: str | None) -> Escalation | None:
    """Return the escalation if it is open and an accept would cover code, which the human must confirm.

    This decides nothing, so it is safe to repeat. It refuses a caller whom `decide` would refuse.
    """
    refuse_reviewer(call)
    drivers.adopt(call)
    escalation = present_escalation(call, _find_decidable(call, id_))
    return escalation if escalation.status == "open" and escalation.covers else None


def leave_unconfirmed(call: Call, id_: str) -> Escalation:
    """Return an escalation whose accept the human has not confirmed, with the other ways to decide it."""
    escalation = present_escalation(call, _find(call, id_))
    if escalation.status == "open":
        escalation.next = call.say(Note("not_confirmed", id_))
    else:  # the human decided elsewhere while the form was open
        take_unheard(call)
    return escalation


def wait_decision(call: Call, id_: str | None, wait: Wait) -> Escalation:
    """Wait until the human has decided an escalation, by default the caller's latest, and return it."""
    drivers.adopt(call)
    tracked = _find(call, id_)
    was_decided = tracked.escalation.status == "decided"
    drivers.note_told(call, tracked.id)
    for _ in wait.ticks(0.05, 0.1):
        tracked = _find(call, tracked.id)
        if tracked.escalation.status == "decided":
            if was_decided or not has_left(call, wait):
                take_unheard(call)
            return present_escalation(call, tracked)
        wait.report(call.say(Note("awaits_human", tracked.id)))
    return present_escalation(call, tracked).model_copy(update={"next": call.say(Note("undecided"))})


def news(call: Call) -> list[str]:
    """Return a sentence for each decision that the caller has not heard yet, and mark those as heard."""
    drivers.adopt(call)
    return [call.say(Note("decided_meanwhile", decision_line(decided))) for decided in take_unheard(call)]


def take_unheard(call: Call) -> list[Escalation]:
    """Return the decisions that the caller has not heard yet, and cancel the notices of them."""
    store = call.store
    if not store.escalations.unheard_by(call.caller.key):
        return []
    with store.transaction():
        unheard = store.escalations.unheard_by(call.caller.key)
        for tracked in unheard:
            store.escalations.put(tracked.model_copy(update={"heard": True}))
            notice = store.requests.get(tracked.notice)
            if notice and notice.state == "queued":
                transition(call, notice, Cancelled())
    return [tracked.escalation for tracked in unheard]


def open_escalations(call: Call, everywhere: bool = False) -> list[Escalation]:
    """Return the undecided escalations of this worktree, or of all the repository's."""
    undecided = call.store.escalations.open(None if everywhere else call.worktree)
    return [present_escalation(call, tracked) for tracked in undecided]


def decisions(call: Call, id_: str | None = None) -> list[Escalation]:
    """Return the decisions that are still in force, oldest first. With an id, return only that one."""
    found = filter(None, [call.store.escalations.get(id_)]) if id_ else call.store.escalations.all()
    return [
        present_escalation(call, tracked)
        for tracked in found
        if tracked.escalation.decision and not tracked.escalation.withdrawn
    ]


def withdraw(call: Call, id_: str) -> Escalation:
    """Take a decision back, so that peers are no longer told it and it covers no code."""
    if not call.caller.human:
        raise call.refusal("human_withdraws")
    with call.store.transaction():
        tracked = _find(call, id_)
        if tracked.escalation.status == "open":
            raise call.refusal("no_decision", tracked.id)
        tracked.escalation.withdrawn = True
        return present_escalation(call, call.store.escalations.put(tracked))


def _fill_in(call: Call, tracked: TrackedEscalation, stated: dict[str, str], ref: str) -> TrackedEscalation:
    """Add the driver's words to its open escalation. What the peer stated cannot be reworded.

    The files that an accept covers stay as they were when the card opened, whatever the new words are about.
    """
    fixed = set(tracked.peers_words)
    escalation = stakes.with_covers(call.store, tracked)
    if escalation.covers and escalation.raised_by != "driver":
        fixed.add("peer")  # the human must see the objection that an accept would overrule
    added = {name: text for name, text in stated.items() if name not in fixed}
    tracked.escalation = tracked.escalation.model_copy(update={**added, "ref": ref or tracked.escalation.ref})
    tracked.driver = call.driver
    return call.store.escalations.put(tracked)


def _topic_to_escalate(call: Call, query: TopicQuery, question: str) -> Topic:
    """Return the named topic, else the driver's latest open one, else a new one."""
    own = [topic for topic in call.store.topics.of_work(query.branch) if topic.driver.key == query.driver.key]
    name = query.name or next((topic.id for topic in own if topic.status == "open"), None)
    topic = topics.find_topic(call, replace(query, name=name)).topic
    if not topic:
        return topics.start_topic(call, query, question)
    if topic.driver.key == query.driver.key:
        topic.driver = query.driver  # its pane or its conversation may have changed
    return topic


def _disputed_round(store: Store, topic: Topic, ref: str) -> Round | None:
    """Return the round whose code an accept would cover: the last, if it got a verdict on the ref's file."""
    finished = [round_ for round_ in store.rounds.of_topic(topic.id) if round_.finished]
    if not finished or (ref and Location.parse(ref).path not in topic.files):
        return None
    verdict = rules.joint_verdict(store.requests.of_round(finished[-1].id))
    return finished[-1] if rules.uses_round(verdict) else None


def _notice(tracked: TrackedEscalation, driver: PeerAddress) -> Request:
    """Return the request that takes a decision to the conversation in which the driver escalated."""
    return Request(
        purpose="notice",
        decision=tracked.id,
        peer=driver,
        worktree=tracked.escalation.worktree,
        follows=tracked.driver.conversation,
        follows_since=tracked.driver.called_at or time.time(),
    )


def _close_topic(store: Store, topic_id: str) -> None:
    """Mark a topic as decided, and its driver's reviews as read."""
    if topic := store.topics.get(topic_id):
        store.topics.put(topic.model_copy(update={"status": "decided", "active_at": time.time()}))
    for round_ in store.rounds.of_topic(topic_id):
        if not round_.aside:
            rounds.mark_read(store, round_.id)


def _find_decidable(call: Call, id_: str | None) -> TrackedEscalation:
    """Return an escalation that the caller may decide: an agent's own, or any for the human."""
    tracked = _find(call, id_)
    if not call.caller.human and tracked.driver.key != call.caller.key:
        raise call.refusal("others_escalation", tracked.id)
    return tracked


def _find(call: Call, id_: str | None) -> TrackedEscalation:
    """Return the escalation with this id, by default the caller's latest. Raise if there is none."""
    escalations = call.store.escalations
    tracked = escalations.get(id_) if id_ else escalations.latest_of(call.caller.key)
    if tracked:
        return tracked
    if id_:
        raise call.refusal("no_escalation", repr(shortened(id_, 40)))
    raise call.refusal("no_escalation_yet")
