"""Shows stored rounds as reviews."""

import time
from dataclasses import dataclass

from crossagent.errors import CrossagentError
from crossagent.pairing.caller import Caller
from crossagent.protocol import rules
from crossagent.protocol.records import Escalation, PeerReview, Review
from crossagent.protocol.state import Request, Round, TrackedEscalation
from crossagent.protocol.text import shortened
from crossagent.store import FRESH_SECONDS, Store


@dataclass(frozen=True)
class Progress:
    id: str
    topic: str
    mine: bool
    finished: bool
    started_at: float
    peers: str
    reason: str
    stuck: bool


def find_round(caller: Caller, id_: str | None) -> Round:
    """The one named, else the caller's latest."""
    rounds = caller.store.rounds
    found = rounds.get(id_) if id_ else rounds.first("driver = ? ORDER BY rowid DESC", caller.key)
    if found:
        return found
    if id_:
        raise CrossagentError(
            f"There is no review {shortened(id_, 40)!r}. Leave out the id to get your latest."
        )
    raise CrossagentError("You have sent no request yet. Use discuss first.")


def review(caller: Caller, id_: str | None) -> Review:
    return review_of(caller.store, find_round(caller, id_))


def shown(tracked: TrackedEscalation) -> Escalation:
    return tracked.escalation.model_copy(update={"next": rules.after_escalation(tracked.escalation)})


def review_of(store: Store, round_: Round) -> Review:
    requests = store.requests_of(round_.id)
    is_panel = len(requests) > 1
    raised = store.escalations.get(round_.escalation)
    tracked = {each.id: each.finding for each in store.findings.where("topic = ?", round_.topic)}
    result = Review(
        status="needs_human"
        if raised and raised.escalation.status == "open"
        else rules.joint_status(requests),
        verdict=rules.joint_verdict(requests),
        reason=" ".join(filter(None, (_reason(request, is_panel) for request in requests))) or None,
        findings=[
            finding.model_copy(
                update={"state": tracked[finding.id].state, "reason": tracked[finding.id].reason}
            )
            for request in requests
            for finding in request.findings
        ],
        id=round_.id,
        topic=round_.topic,
        round=round_.number,
        worktree=round_.worktree,
        escalation=shown(raised) if raised else None,
        warnings=[
            *round_.warnings,
            *(
                f"{request.seat}: " * is_panel + warning
                for request in requests
                for warning in request.warnings
            ),
        ],
    )
    if is_panel:
        result.reviews = [_part(request) for request in requests]
        verdicts = (
            f"{request.seat}: {request.verdict or rules.joint_status([request])}" for request in requests
        )
        result.rationale = "; ".join(verdicts)
    else:
        only = _part(requests[0])
        result.rationale, result.pane, result.harness, result.source = (
            only.rationale,
            only.pane,
            only.harness,
            only.source,
        )
    is_stuck = result.status == "pending" and all(each.stuck for each in requests if each.unfinished)
    result.next = rules.WHEN_STUCK if is_stuck else rules.after_review(result, round_.cap)
    return result


def outstanding(caller: Caller) -> list[Progress]:
    found = []
    unread = "NOT read AND created_at > ? AND worktree = ? ORDER BY created_at"
    for round_ in caller.store.rounds.where(unread, time.time() - FRESH_SECONDS, caller.worktree):
        mine = round_.driver == caller.key
        if mine or not round_.finished:
            requests = caller.store.requests_of(round_.id)
            waiting = [request for request in requests if request.unfinished] or requests
            peers = ", ".join(str(request.seat) for request in waiting)
            reason = next(filter(None, (request.reason for request in waiting)), "working")
            stuck = any(request.stuck for request in waiting)
            found.append(
                Progress(
                    round_.id, round_.topic, mine, round_.finished, round_.created_at, peers, reason, stuck
                )
            )
    return found


def _part(request: Request) -> PeerReview:
    return PeerReview(
        status=rules.joint_status([request]),
        verdict=request.verdict,
        pane=request.seat.pane,
        harness=request.seat.harness,
        rationale=request.rationale,
        reason=_reason(request, False),
        source=request.source,
    )


def _reason(request: Request, is_panel: bool) -> str | None:
    if request.unfinished:
        return f"{request.seat}: {request.reason or 'working'}" + ";" * is_panel
    return request.reason
