"""The rules of pairing, applied to the store: who may send, and what a review does to its topic."""

import time
from collections.abc import Sequence
from typing import Any

from crossagent.pairing import findings
from crossagent.pairing.call import Call
from crossagent.protocol import rules
from crossagent.protocol.location import Location
from crossagent.protocol.proposal import Proposal
from crossagent.protocol.records import Escalation, Positions, RaisedBy
from crossagent.protocol.requests import Request
from crossagent.protocol.state import Choice, Round, Topic, TrackedEscalation, TrackedFinding
from crossagent.store import Store


def obstacle(store: Store, proposal: Proposal) -> TrackedEscalation | Round | None:
    """What must be dealt with before this driver may send: an open escalation, or a review not yet read."""
    topic = open_topic(store, proposal)
    on_topic = store.escalations.open_on(topic.id) if topic else None
    if escalation := store.escalations.open_of(proposal.driver.key) or on_topic:
        return escalation
    recent = time.time() - rules.IDLE_TOPIC_SECONDS
    for round_ in store.rounds.unread():
        if round_.finished and round_.created_at < recent:
            continue
        if topic and round_.topic == topic.id:
            return round_
        if round_.driver == proposal.driver.key:
            asked = {request.peer for request in store.requests.of_round(round_.id)}
            if round_.digest == proposal.digest or not asked.isdisjoint(proposal.peers):
                return round_
    return None


def admit(store: Store, proposal: Proposal) -> TrackedEscalation | Round:
    """Store the round and its requests, or return what stands in its way."""
    with store.transaction():
        if blocked := obstacle(store, proposal):
            return blocked
        topic, driver = open_topic(store, proposal) or start_topic(store, proposal), proposal.driver
        topic.driver, topic.status, topic.active_at = driver, "open", time.time()
        topic.files = proposal.files_with(topic)
        round_ = store.rounds.put(proposal.as_round(store.topics.put(topic)))
        store.attach(round_.id, proposal.attachments)
        for peer in proposal.peers:
            store.requests.put(
                Request(
                    purpose="review",
                    round=round_.id,
                    peer=peer,
                    sender=driver.address,
                    worktree=topic.worktree,
                )
            )
        if len(proposal.peers) == 1:
            store.choices.put(Choice(id=driver.key, peer=proposal.peers[0]))
        return round_


def open_topic(store: Store, proposal: Proposal) -> Topic | None:
    """The topic that the proposal continues."""
    if proposal.new_topic:
        return None
    driver, name = proposal.driver, proposal.topic
    named = store.topics.get(name)
    if named and driver.human and named.driver.key == driver.key:
        return named  # a person may take up any topic of theirs again
    for topic in store.topics.open_of(driver.key, since=time.time() - rules.IDLE_TOPIC_SECONDS):
        matches = name in (topic.id, topic.name) if name else topic.kind == proposal.kind
        if matches and topic.worktree == proposal.worktree and not rules.has_lapsed(topic, proposal.branch):
            return topic
    return None


def start_topic(store: Store, proposal: Proposal) -> Topic:
    """Close the driver's lapsed topics, and make a new one."""
    for old in store.topics.open_of(proposal.driver.key):
        if old.worktree == proposal.worktree and rules.has_lapsed(old, proposal.branch):
            old.status = "lapsed"
            store.topics.put(old)
    topic = proposal.as_topic()
    topic.id = proposal.topic if proposal.topic and not store.topics.get(proposal.topic) else ""
    return store.topics.put(topic)


def adopt(call: Call, name: str | None) -> None:
    """Hand a restarted or cleared agent the topic that it names, with its count and all that it is owed."""
    store, heir = call.store, call.driver
    seen = None if heir.human else store.topics.get(name)
    if not seen or seen.status != "open" or seen.driver == heir or not seen.driver.address:
        return
    if seen.driver.address != heir.address and call.look(seen.driver.address):
        return  # its driver is still there
    with store.transaction():
        if (topic := store.topics.get(name)) and topic.driver == seen.driver:
            store.topics.put(topic.model_copy(update={"driver": heir}))
            for round_ in store.rounds.of_topic(topic.id):
                store.rounds.put(round_.model_copy(update={"driver": heir.key}))
            if tracked := store.escalations.open_on(topic.id):
                store.escalations.put(tracked.model_copy(update={"driver": heir}))


def holds_back(store: Store, request: Request) -> bool:
    """Nothing of a driver's is sent while it has an open escalation."""
    round_ = store.rounds.get(request.round)
    return round_ is not None and store.escalations.open_of(round_.driver) is not None


def mark_read(store: Store, round_id: str) -> None:
    with store.transaction():
        if (round_ := store.rounds.get(round_id)) and round_.finished and not round_.read:
            store.rounds.put(round_.model_copy(update={"read": True}))


def take_outcome(store: Store, request: Request, raised: Sequence[TrackedFinding]) -> Escalation | None:
    """Applies a request's end to its round and topic, and returns what the human must then decide."""
    if not (round_ := store.rounds.get(request.round)):
        return None
    others = [each for each in store.requests.of_round(round_.id) if each.id != request.id]
    if rules.uses_round(request.answer.verdict):
        request.answer.findings = findings.renew(store, round_, {each.peer.pane for each in others}, raised)
        store.requests.put(request)
    return None if any(each.unfinished for each in others) else _finish_round(store, round_)


def _finish_round(store: Store, round_: Round) -> Escalation | None:
    topic, requests = store.topics.get(round_.topic), store.requests.of_round(round_.id)
    assert topic
    verdict, tracked = rules.joint_verdict(requests), store.escalations.open_on(topic.id)
    is_deadlock = rules.is_deadlock(round_, verdict) and topic.status == "open"
    if not tracked and (verdict == "ESCALATE" or is_deadlock):
        placed = [each for each in store.findings.of_topic(topic.id) if each.excerpt]
        still_open = [each for each in placed if each.finding.state == "open"]
        newest = max(still_open, key=lambda each: each.raised_at, default=None)
        ref = str(newest.finding.location) if newest else round_.ref
        positions = rules.positions_after(topic, round_, requests)
        tracked = open_escalation(store, topic, positions, ref, "cap" if is_deadlock else "peer")
    if verdict == "AGREE" and topic.status == "open" and not tracked:
        topic.status = "agreed"
    topic.rounds, topic.active_at = round_.number if rules.uses_round(verdict) else topic.rounds, time.time()
    round_.finished, round_.read = True, rules.joint_status(requests) == "cancelled"
    round_.escalation = tracked.id if tracked else None
    store.rounds.put(round_)
    store.topics.put(topic)
    return tracked.escalation if tracked else None


def open_escalation(
    store: Store, topic: Topic, positions: Positions, ref: str | None, raised_by: RaisedBy
) -> TrackedEscalation:
    """A position that is left empty is shown as not stated."""
    id_ = store.escalations.new_id()
    sides: dict[str, Any] = {name: text or rules.NOT_STATED for name, text in positions}
    escalation = Escalation(
        id=id_, status="open", ref=ref, raised_by=raised_by, topic=topic.id, worktree=topic.worktree, **sides
    )
    stated = [name for name in ("question", "peer", "peer_cost") if getattr(positions, name)]
    tracked = TrackedEscalation(
        id=id_,
        escalation=escalation,
        driver=topic.driver,
        branch=topic.branch,
        files=sorted({*topic.files, *([Location.parse(ref).path] if ref else [])}),
        peers=sorted({request.peer.key for request in store.requests.of_topic(topic.id)}),
        peers_words=stated if raised_by == "peer" else [],
    )
    return store.escalations.put(tracked)
