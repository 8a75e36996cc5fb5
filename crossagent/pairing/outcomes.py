"""Applies the end of a request to its round, its topic and the findings, inside the caller's transaction."""

import time
from collections.abc import Sequence
from typing import Any

from crossagent.model import rules
from crossagent.model.continuity import is_unrelated_task
from crossagent.model.findings import FollowUps
from crossagent.model.location import Location
from crossagent.model.notes import Note
from crossagent.model.participants import human_key
from crossagent.model.positions import NOT_STATED, positions_after
from crossagent.model.records import Escalation, Finding, Positions, RaisedBy
from crossagent.model.requests import Request
from crossagent.model.topics import Remark, Round, Topic, TrackedEscalation, TrackedFinding
from crossagent.pairing import responses
from crossagent.pairing.renewal import mark_told, renew
from crossagent.pairing.stakes import files_at_stake
from crossagent.pairing.unread import end_notice
from crossagent.store import Store


def take_outcome(
    store: Store, request: Request, raised: Sequence[TrackedFinding], follow_ups: FollowUps
) -> Note | None:
    """Store all that follows from a request's end. Return the alert for the human, if one is due."""
    if request.tells_of:
        return end_notice(store, request)
    round_ = store.rounds.get(request.round)
    if not round_:
        _end_remarks(store, request)
        for fixed in raised:
            _take_fix(store, fixed)
        return None
    others = [other for other in store.requests.of_round(round_.id) if other.id != request.id]
    if rules.uses_round(request.answer.verdict):
        panel = {other.peer.handle for other in others}
        request.answer.findings = renew(store, round_, request, panel, raised, follow_ups)
        store.requests.put(request)
        responses.take_peers_word(store, round_, request, follow_ups)
    if any(other.unfinished for other in others):
        return None
    return _finish_round(store, round_)


def open_escalation(
    store: Store,
    topic: Topic,
    positions: Positions,
    ref: str | None,
    raised_by: RaisedBy,
    about: Round | None,
) -> TrackedEscalation:
    """Store a new escalation on a topic. A position that is left empty is shown as not stated."""
    id_ = store.escalations.new_id()
    sides: dict[str, Any] = {name: text or NOT_STATED for name, text in positions}
    escalation = Escalation(
        id=id_, status="open", ref=ref, raised_by=raised_by, topic=topic.id, worktree=topic.worktree, **sides
    )
    escalation.covers = files_at_stake(store, about.id if about else None)
    stated = [name for name in ("question", "peer", "peer_cost") if getattr(positions, name)]
    requests = store.requests.of_round(about.id) if about else []
    ref_files = [Location.parse(ref).path] if ref else []
    tracked = TrackedEscalation(
        id=id_,
        escalation=escalation,
        driver=topic.driver,
        branch=topic.branch,
        files=sorted({*topic.files, *ref_files}),
        peers=sorted({request.peer.key for request in store.requests.of_topic(topic.id)}),
        peers_words=stated if raised_by == "peer" else [],
        about=about.id if about else None,
        practice=raised_by != "driver" and rules.is_practice_dissent(requests),
    )
    return store.escalations.put(tracked)


def _finish_round(store: Store, round_: Round) -> Note | None:
    """Count a round whose last request has ended, and escalate if due. Return any alert for the human."""
    topic = store.topics.get(round_.topic)
    assert topic
    requests = store.requests.of_round(round_.id)
    verdict = rules.joint_verdict(requests)
    status = rules.joint_status(requests)
    mark_told(store, round_, requests)
    responses.settle_met_comments(store, round_)

    alert = None
    tracked = store.escalations.open_on(topic.id)
    is_deadlock = rules.is_deadlock(round_, verdict) and topic.status == "open"
    if not tracked and (verdict == "ESCALATE" or is_deadlock):
        tracked = _escalate(store, topic, round_, requests, "cap" if is_deadlock else "peer")
        alert = Note("calls_to_decide", tracked.escalation.question)
    elif round_.driver == human_key(round_.worktree) and status != "cancelled":
        peers = ", ".join(str(request.peer) for request in requests)
        alert = Note("calls_to_read", f"{verdict or status} from {peers}")

    if not round_.aside and rules.uses_round(verdict):
        topic.rounds = round_.number
        if verdict == "AGREE" and topic.status == "open" and not tracked:
            _take_agreement(store, topic, round_, requests)
            if (
                topic.status != "open"
                and topic.kind != "question"
                and any(request.peer.is_real for request in requests)
            ):
                end_earlier_plans(store, topic, round_)
    topic.active_at = time.time()
    store.topics.put(topic)
    round_.finished = True
    round_.finished_at = time.time()
    round_.read = status == "cancelled"
    round_.escalation = tracked.id if tracked else None
    store.rounds.put(round_)
    return alert


def _take_agreement(store: Store, topic: Topic, round_: Round, requests: list[Request]) -> None:
    """Close a topic as agreed. If the AGREE leaves an error or a comment open, keep a round for the fix."""
    findings = [finding for request in requests for finding in request.answer.findings]
    has_error = any(finding.severity == "error" for finding in findings)
    has_comment = any(
        topic.kind == "implementation" or (tracked.comment and tracked.comment.plan == topic.id)
        for tracked in responses.comments_for(store, round_)
    )
    if rules.is_on_the_matter(round_, topic) and not has_error and not has_comment:
        topic.status = "agreed"
    elif round_.cap:
        topic.rounds = min(topic.rounds, round_.cap - 1)


def end_earlier_plans(store: Store, agreed: Topic, round_: Round) -> None:
    """Settle the findings on the plans that an agreed topic implements or replaces."""
    branch = store.branches.get(round_.branch)
    reason = "the plan is implemented" if agreed.kind == "implementation" else "the plan is replaced"
    for plan in store.topics.of_work(branch, "plan") if branch else ():
        is_another_s_dispute = plan.status == "open" and not plan.driver.is_same_as(agreed.driver)
        if plan.id == agreed.id or is_another_s_dispute or store.escalations.open_on(plan.id):
            continue
        is_parent_branch_s = agreed.kind == "plan" and plan.branch != agreed.branch
        if is_parent_branch_s or (agreed.kind != "plan" and is_unrelated_task(plan.task, agreed.task)):
            continue
        if plan.status == "open":
            store.topics.put(plan.model_copy(update={"status": "lapsed"}))
        for tracked in store.findings.of_topic(plan.id):
            if tracked.topic == plan.id and tracked.finding.state == "open":
                tracked.finding.state = "settled"
                tracked.finding.reason = reason
                tracked.told = True
                store.findings.put(tracked)


def _escalate(
    store: Store, topic: Topic, round_: Round, requests: list[Request], raised_by: RaisedBy
) -> TrackedEscalation:
    findings = [tracked.finding for tracked in store.findings.of_topic(topic.id)]
    still_open = [finding for finding in findings if finding.state == "open"]
    positions = positions_after(topic, round_, requests, still_open)
    ref = _disputed_location(positions.question, still_open) if still_open else round_.ref
    return open_escalation(store, topic, positions, ref, raised_by, round_)


def _disputed_location(question: str, findings: list[Finding]) -> str | None:
    """Return the named finding's location, else the most severe one's, or None on a tie."""
    for finding in findings:
        if finding.line and f"{finding.path}:{finding.line}" in question:
            return str(finding.location)
    worst = rules.most_severe(*(finding.severity for finding in findings))
    locations = {str(finding.location) for finding in findings if finding.severity == worst}
    if len(locations) > 1:
        return None
    return locations.pop() or None


def _take_fix(store: Store, fixed: TrackedFinding) -> None:
    """Store the fix that came with the answer to a question, in place of the finding's earlier one."""
    if tracked := store.findings.get(fixed.id):
        tracked.finding.suggestion = fixed.finding.suggestion
        tracked.finding.edits = fixed.finding.edits
        tracked.edit_excerpts = fixed.edit_excerpts
        store.findings.put(tracked)


def _end_remarks(store: Store, request: Request) -> None:
    """Store the answer to the human's question about findings, or why a question or a hand-over failed."""
    for tracked in filter(None, map(store.findings.get, request.about)):
        if request.purpose == "hand" and request.why:
            tracked.handed_to = None
            tracked.remarks.append(Remark(request=request.id, question=request.words))
        for remark in tracked.remarks:
            if remark.request == request.id:
                remark.answer = None if request.why else request.answer.rationale
                remark.failure = request.why
        store.findings.put(tracked)
