"""Presents stored rounds as the reviews that the fronts show."""

import time
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.snapshots import changed_since
from crossagent.changes.workspace import locate
from crossagent.errors import CrossagentError
from crossagent.model import rules
from crossagent.model.findings import other_peers
from crossagent.model.notes import Note
from crossagent.model.records import Escalation, Finding, PeerReview, Review
from crossagent.model.requests import Delivered, Request
from crossagent.model.text import listing, shortened
from crossagent.model.topics import Round, TrackedEscalation
from crossagent.pairing import stakes
from crossagent.pairing.call import Call
from crossagent.pairing.findings import as_they_stand
from crossagent.prompts.decisions import decision_line
from crossagent.store.tables import FRESH_SECONDS


class Outstanding(NamedTuple):
    """A review that is under way, or finished and not yet read."""

    id: str
    mine: bool
    finished: bool
    started_at: float
    peers: str  # those that have yet to answer
    reason: str
    stuck: str  # the peers that wait for something that will not pass by itself


def find_round(call: Call, id_: str | None) -> Round:
    """Return the round with this id, by default the caller's latest."""
    round_ = call.store.rounds.get(id_) if id_ else call.store.rounds.latest_of(call.caller.key)
    if round_:
        return round_
    if id_:
        raise call.refusal("no_review", repr(shortened(id_, 40)))
    raise call.refusal("no_review_yet")


def find_own_round(call: Call, id_: str | None) -> Round:
    """Return a round that the caller may cancel or retry: an agent's own, or any for the human."""
    round_ = find_round(call, id_)
    if round_.driver != call.caller.key and not call.caller.human:
        raise call.refusal("others_request", round_.id)
    return round_


def review(call: Call, id_: str | None) -> Review:
    """Return the review with this id, by default the caller's latest, without waiting for it."""
    return present_review(call, find_round(call, id_))


def present_review(call: Call, round_: Round, even_pending: bool = False) -> Review:
    """Return a round's review, marked as stale if git shows that its code has changed since."""
    result = stored_review(call, round_)
    _add_open_comments(call, round_, result)
    snapshot = call.store.snapshot(round_)
    has_code = snapshot.versions or snapshot.base
    is_worth_comparing = result.verdict or (even_pending and not round_.finished)
    if not has_code or not is_worth_comparing:
        return result
    workspace = locate(Path(round_.worktree))
    hook_index = call.caller.git_index if round_.worktree == call.worktree else None
    try:
        result.changed = changed_since(workspace, snapshot, round_.diff, hook_index, round_.created_at)
        warning = Note("stale", listing(result.changed)) if result.changed else None
    except CrossagentError as error:
        warning = Note("not_compared", error)
    if warning:
        result.stale = True
        result.warnings.append(call.say(warning))
        if result.status == "answered" and result.verdict == "AGREE":
            result.next = call.say(Note("review_again"))
    return result


def present_escalation(call: Call, tracked: TrackedEscalation) -> Escalation:
    """Return an escalation with advice on what to do next."""
    escalation = stakes.with_covers(call.store, tracked)
    if stakes.is_unconfirmed_accept(escalation):
        advice = Note("decided_without_code", decision_line(escalation), Note("accept_not_own"))
    elif escalation.decision:
        advice = Note("decided", decision_line(escalation))
    elif escalation.covers:
        advice = Note(
            "needs_human_on_code", call.say(Note("needs_human")), stakes.effect_of_accept(escalation, 5)
        )
    else:
        advice = Note("needs_human")
    escalation.next = call.say(advice)
    return escalation


def stored_review(call: Call, round_: Round) -> Review:
    """Return a round's review from the store alone, without asking git whether it is stale."""
    requests = call.store.requests.of_round(round_.id)
    result = Review(
        status=rules.joint_status(requests),
        verdict=rules.joint_verdict(requests),
        id=round_.id,
        topic=round_.topic,
        round=round_.number,
        worktree=round_.worktree,
        findings=_findings(call, round_, requests),
        warnings=_warnings(call, round_, requests),
        next=call.say(rules.advice_after(round_, requests)),
    )
    errors = [
        finding.id for finding in result.findings if finding.severity == "error" and finding.state == "open"
    ]
    if errors and result.verdict == "AGREE":
        result.warnings.append(call.say(Note("agreed_with_error", listing(errors))))
        result.next = call.say(Note("answer_errors"))
    if proved := [
        finding.id for finding in result.findings if finding.reproduced and finding.state == "open"
    ]:
        result.next += " " + call.say(Note("use_proofs", listing(proved)))
    if tracked := call.store.escalations.get(round_.escalation):
        result.escalation = present_escalation(call, tracked)
        result.next = result.escalation.next
        if not tracked.escalation.decision:
            result.status = "needs_human"
    peer_reviews = [_peer_review(call, request) for request in requests]
    return _of_panel(result, peer_reviews) if len(requests) > 1 else _of_one_peer(result, peer_reviews[0])


def outstanding(call: Call) -> list[Outstanding]:
    """Return the worktree's reviews that are under way, and the caller's own that it has yet to read."""
    found = []
    for round_ in call.store.rounds.unread():
        is_mine = round_.driver == call.caller.key
        is_fresh = time.time() - round_.created_at < FRESH_SECONDS
        if is_fresh and round_.worktree == call.worktree and (is_mine or not round_.finished):
            found.append(_outstanding(call, round_, is_mine))
    return found


def reason_of(call: Call, request: Request) -> str | None:
    """Return what a request waits for, or why it has ended with no answer."""
    reason = call.say(request.why) if request.why else None
    return f"{request.peer}: {reason}" if request.unfinished else reason


def progress_of(call: Call, request: Request) -> str:
    """Return what an unfinished request waits for, or else what its peer did last."""
    why = request.why or Note("working")
    activity = _last_activity(call, request) if why.kind == "working" else None
    return activity or call.say(why)


def _add_open_comments(call: Call, round_: Round, result: Review) -> None:
    """Tell the driver of the human's comments that a verdict leaves open. An AGREE is then not enough."""
    comments = call.store.findings.open_comments_on(round_.branch) if result.verdict else []
    if not comments or not round_.finished:
        return
    result.open_comments = [tracked.id for tracked in comments]
    ids = listing(result.open_comments)
    result.warnings.append(call.say(Note("comments_open", ids)))
    if result.verdict == "AGREE" and not result.escalation:
        result.next = call.say(Note("answer_comments", ids))


def _outstanding(call: Call, round_: Round, is_mine: bool) -> Outstanding:
    requests = call.store.requests.of_round(round_.id)
    waiting = {str(request.peer): request.why for request in requests if request.unfinished and request.why}
    reason = next((why for why in waiting.values() if why.kind != "working"), Note("working"))
    return Outstanding(
        id=round_.id,
        mine=is_mine,
        finished=round_.finished,
        started_at=round_.created_at,
        peers=", ".join(waiting),
        reason=call.say(reason),
        stuck=", ".join(peer for peer, why in waiting.items() if why.is_stuck),
    )


def _last_activity(call: Call, request: Request) -> str | None:
    stage = request.stage
    return call.say(stage.activity[-1]) if isinstance(stage, Delivered) and stage.activity else None


def _warnings(call: Call, round_: Round, requests: list[Request]) -> list[str]:
    """Return the warnings of a round and of its requests. In a panel, a request's names its peer."""
    warnings = [call.say(note) for note in round_.notes]
    for request in requests:
        prefix = f"{request.peer}: " if len(requests) > 1 else ""
        warnings += [prefix + call.say(note) for note in request.notes]
    return warnings


def _findings(call: Call, round_: Round, requests: list[Request]) -> list[Finding]:
    """Return a round's findings as they were raised, in their present state. Those on shared lines lead."""
    raised = {finding.id: finding for request in requests for finding in request.answer.findings}
    if not raised:
        return []
    branch = call.store.branches.get(round_.branch)
    of_work = call.store.findings.of_work(branch) if branch else []
    stored = {tracked.id: tracked for tracked in of_work if tracked.finding.state == "open"}
    own = [tracked for tracked in call.store.findings.of_topic(round_.topic) if tracked.id in raised]
    # A review that is yet to be read shows what the peer raised, even where the code has changed meanwhile.
    stored |= {tracked.id: tracked for tracked in (as_they_stand(call, own) if round_.read else own)}
    also_by = other_peers(stored.values())
    for id_ in raised.keys() & stored.keys():
        present = stored[id_].finding
        # Several peers of this round may have upheld it, and the store has what they said together.
        finding = present if stored[id_].review == round_.id else raised[id_]
        update = {"state": present.state, "reason": present.reason, "also_by": also_by[id_]}
        raised[id_] = finding.model_copy(update=update)
    shared = [finding for finding in raised.values() if finding.also_by]
    shared.sort(key=lambda finding: (finding.path, finding.line))
    return [*shared, *(finding for finding in raised.values() if not finding.also_by)]


def _peer_review(call: Call, request: Request) -> PeerReview:
    answer = request.answer
    return PeerReview(
        status=rules.joint_status([request]),
        verdict=answer.verdict,
        pane=request.peer.pane,
        harness=request.peer.harness,
        rationale=answer.rationale,
        reason=reason_of(call, request),
        source=answer.source,
        peer=request.peer.profile_name,
        transport=request.peer.transport,
        model=answer.model,
        usage=answer.usage,
        activity=_last_activity(call, request),
        ran=answer.ran,
    )


def _of_one_peer(result: Review, peer_review: PeerReview) -> Review:
    """Return the review with its only peer's details as its own fields."""
    details = {name: value for name, value in peer_review if name not in ("status", "verdict")}
    return result.model_copy(update=details)


def _of_panel(result: Review, peer_reviews: list[PeerReview]) -> Review:
    """Return the review with each peer's part in `reviews`, and a summary of them in its own fields."""
    verdicts = [f"{part.label}: {part.verdict or part.status}" for part in peer_reviews]
    reasons = [f"{part.reason};" if part.status == "pending" else part.reason for part in peer_reviews]
    activities = [f"{part.label} {part.activity}" for part in peer_reviews if part.activity]
    summary = {
        "reviews": peer_reviews,
        "rationale": "; ".join(verdicts),
        "reason": " ".join(filter(None, reasons)) or None,
        "activity": "; ".join(activities) or None,
    }
    return result.model_copy(update=summary)
