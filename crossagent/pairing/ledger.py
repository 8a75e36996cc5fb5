"""The rules of pairing, applied to the store. Each function is one transaction and touches no pane."""

import secrets
import time
from collections.abc import Sequence

from crossagent.panes.processes import Process
from crossagent.protocol import rules
from crossagent.protocol.prompts import place
from crossagent.protocol.proposal import Proposal
from crossagent.protocol.records import Escalation, Positions
from crossagent.protocol.state import (
    Choice,
    Driver,
    Request,
    Round,
    Topic,
    TrackedEscalation,
    TrackedFinding,
)
from crossagent.store import Store


def new_nonce() -> str:
    return secrets.token_hex(6)


def obstacle(store: Store, proposal: Proposal) -> TrackedEscalation | Round | None:
    """What must be dealt with before this driver may send: an open escalation, or a review not yet read."""
    if escalation := store.open_escalation(proposal.driver.key):
        return escalation
    topic = open_topic(store, proposal)
    if topic and (escalation := store.escalations.first("topic = ? AND open", topic.id)):
        return escalation
    recent = time.time() - rules.IDLE_TOPIC_SECONDS
    for round_ in store.rounds.where(
        "NOT read AND (NOT finished OR created_at > ?) ORDER BY created_at", recent
    ):
        on_topic = topic is not None and round_.topic == topic.id
        if round_.driver == proposal.driver.key or on_topic:
            seats = {request.seat for request in store.requests_of(round_.id)}
            if on_topic or round_.digest == proposal.digest or not seats.isdisjoint(proposal.seats):
                return round_
    return None


def admit(store: Store, proposal: Proposal) -> TrackedEscalation | Round:
    """Store the round and its requests, or return what stands in its way."""
    with store.transaction():
        if blocked := obstacle(store, proposal):
            return blocked
        now = time.time()
        topic = open_topic(store, proposal) or start_topic(store, proposal)
        topic.driver, topic.status, topic.active_at = proposal.driver, "open", now
        topic.files = proposal.files_with(topic)
        round_ = proposal.as_round(store.topics.put(topic), now)
        store.attach(store.rounds.put(round_).id, proposal.attachments)
        for seat in proposal.seats:
            request = Request(
                purpose="review", seat=seat, worktree=proposal.worktree, nonce=new_nonce(), queued_at=now
            )
            request.round, request.sender = round_.id, proposal.driver.seat
            store.requests.put(request)
        if len(proposal.seats) == 1:
            store.choices.put(Choice(id=proposal.driver.key, seat=proposal.seats[0]))
        return round_


def open_topic(store: Store, proposal: Proposal) -> Topic | None:
    if proposal.new_topic:
        return None
    driver, name = proposal.driver, proposal.topic
    named = store.topics.get(name)
    if named and driver.human and named.driver.key == driver.key:
        return named  # a person may take up any topic of theirs again
    recent = time.time() - rules.IDLE_TOPIC_SECONDS
    own = store.topics.where(
        "driver = ? AND status = 'open' AND active_at > ? ORDER BY active_at DESC", driver.key, recent
    )
    for topic in own:
        matches = name in (topic.id, topic.name) if name else topic.kind == proposal.kind
        is_live = not rules.has_lapsed(topic, proposal.branch, time.time())
        if matches and is_live and topic.worktree == proposal.worktree:
            return topic
    return None


def start_topic(store: Store, proposal: Proposal) -> Topic:
    """Close the driver's lapsed topics, and make a new one."""
    for old in store.topics.where("driver = ? AND status = 'open'", proposal.driver.key):
        if old.worktree == proposal.worktree and rules.has_lapsed(old, proposal.branch, time.time()):
            old.status = "lapsed"
            store.topics.put(old)
    topic = proposal.as_topic(time.time())
    topic.id = proposal.topic if proposal.topic and not store.topics.get(proposal.topic) else ""
    return store.topics.put(topic)


def adopt(store: Store, driver: Driver, name: str | None) -> None:
    """Hand a restarted or cleared agent the topic that it names, with its count and all that it is owed."""
    if driver.human or not _is_orphan(store.topics.get(name), driver):
        return
    with store.transaction():
        if (topic := store.topics.get(name)) and _is_orphan(topic, driver):
            topic.driver = driver
            store.topics.put(topic)
            for round_ in store.rounds.where("topic = ?", topic.id):
                store.rounds.put(round_.model_copy(update={"driver": driver.key}))
            for tracked in store.escalations.where("topic = ? AND open", topic.id):
                store.escalations.put(tracked.model_copy(update={"driver": driver}))


def _is_orphan(topic: Topic | None, heir: Driver) -> bool:
    if not topic or topic.status != "open" or topic.driver == heir or not topic.driver.seat:
        return False
    return topic.driver.seat == heir.seat or Process(topic.driver.seat.pid).session() is None


def is_held_back(store: Store, request: Request) -> bool:
    round_ = store.rounds.get(request.round)
    return round_ is not None and store.open_escalation(round_.driver) is not None


def update(
    store: Store, seen: Request, findings: Sequence[TrackedFinding] = (), /, **changes: object
) -> Request | None:
    """Change a request and all that follows from it, unless it has moved on since it was seen."""
    with store.transaction():
        stored = store.requests.get(seen.id)
        if not stored or (stored.nonce, stored.state) != (seen.nonce, seen.state) or not stored.unfinished:
            return None
        if changes.get("state") == "sending" and is_held_back(store, stored):
            return None
        request = store.requests.put(
            stored.model_copy(update={"stuck": stored.stuck and "state" not in changes, **changes})
        )
        round_ = None if request.unfinished else store.rounds.get(request.round)
        if round_:
            requests = store.requests_of(round_.id)
            if request.state == "answered" and rules.uses_round(request.verdict):
                _renew_findings(store, round_, request, requests, findings)
            if not any(each.unfinished for each in requests):
                _finish_round(store, round_, requests)
        return request


def cancel_round(store: Store, round_id: str) -> None:
    with store.transaction():
        for request in store.requests_of(round_id):
            update(store, request, state="cancelled", reason="The request was cancelled.")


def mark_read(store: Store, round_id: str) -> None:
    with store.transaction():
        if (round_ := store.rounds.get(round_id)) and round_.finished:
            round_.read = True
            store.rounds.put(round_)


def _renew_findings(
    store: Store, round_: Round, request: Request, panel: Sequence[Request], raised: Sequence[TrackedFinding]
) -> None:
    """A peer's review settles each earlier finding that it does not repeat, its predecessor's too."""
    others = {each.seat.pane for each in panel if each.id != request.id}
    earlier = [
        old
        for old in store.findings.where("topic = ?", round_.topic)
        if old.review != round_.id and old.finding.author not in others and not old.told
    ]
    for is_repeat in (rules.says_the_same, rules.is_at_the_same_lines):
        for new in raised:
            still = [
                old for old in earlier if old.finding.state == "open" and is_repeat(old.finding, new.finding)
            ]
            if still and not new.id:
                new.id = still[0].id
                earlier.remove(still[0])
    for old in earlier:
        old.finding.state = "settled" if old.finding.state == "open" else old.finding.state
        old.told = True
        store.findings.put(old)
    for tracked in raised:
        tracked.id = tracked.finding.id = tracked.id or store.findings.new_id()
        store.findings.put(tracked)
    request.findings = [each.finding for each in raised]
    store.requests.put(request)


def _finish_round(store: Store, round_: Round, requests: Sequence[Request]) -> None:
    topic = store.topics.get(round_.topic)
    assert topic
    verdict = rules.joint_verdict(requests)
    round_.finished = True
    round_.read = rules.joint_status(requests) == "cancelled"
    topic.active_at = time.time()
    if rules.uses_round(verdict):
        topic.rounds = round_.number
    escalation = store.escalations.first("topic = ? AND open", topic.id)
    if not escalation and (
        verdict == "ESCALATE" or (rules.is_deadlock(round_, verdict) and topic.status == "open")
    ):
        positions = rules.positions_after(topic, round_, requests)
        placed = store.findings.where("topic = ? AND open ORDER BY raised_at DESC, rowid", topic.id)
        ref = next((place(each.finding) for each in placed if each.excerpt), round_.ref)
        escalation = open_escalation(store, topic, positions, ref)
        escalation.escalation.raised_by = "peer" if verdict == "ESCALATE" else "cap"
        store.escalations.put(escalation)
    if verdict == "AGREE" and topic.status == "open" and not escalation:
        topic.status = "agreed"
    round_.escalation = escalation.id if escalation else None
    store.rounds.put(round_)
    store.topics.put(topic)


def open_escalation(store: Store, topic: Topic, positions: Positions, ref: str | None) -> TrackedEscalation:
    id_ = store.escalations.new_id()
    escalation = Escalation(
        id=id_,
        status="open",
        ref=ref,
        raised_by="driver",
        topic=topic.id,
        worktree=topic.worktree,
        **dict(positions),
    )
    asked = store.requests.where("round IN (SELECT id FROM rounds WHERE topic = ?)", topic.id)
    tracked = TrackedEscalation(
        id=id_,
        escalation=escalation,
        driver=topic.driver,
        branch=topic.branch,
        files=sorted({*topic.files, *([ref.rpartition(":")[0] or ref] if ref else [])}),
        peers=sorted({request.seat.key for request in asked}),
    )
    return store.escalations.put(tracked)
