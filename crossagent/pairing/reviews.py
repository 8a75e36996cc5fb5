"""Shows stored rounds as reviews."""

import time
from typing import NamedTuple

from crossagent.pairing.call import Call
from crossagent.protocol import rules
from crossagent.protocol.notes import Note
from crossagent.protocol.records import Escalation, PeerReview, Review
from crossagent.protocol.requests import Request
from crossagent.protocol.state import Round, TrackedEscalation
from crossagent.protocol.text import shortened
from crossagent.store.tables import FRESH_SECONDS


class Outstanding(NamedTuple):
    id: str
    mine: bool
    finished: bool
    started_at: float
    peers: str
    reason: str
    stuck: str  # the peers that wait for something that will not pass by itself


def find_round(call: Call, id_: str | None) -> Round:
    """The one named, else the caller's latest."""
    if found := call.store.rounds.get(id_) if id_ else call.store.rounds.latest_of(call.caller.key):
        return found
    if id_:
        raise call.refusal("no_review", repr(shortened(id_, 40)))
    raise call.refusal("no_review_yet")


def review(call: Call, id_: str | None) -> Review:
    return review_of(call, find_round(call, id_))


def shown(call: Call, tracked: TrackedEscalation) -> Escalation:
    advice = rules.after_escalation(tracked.escalation)
    return tracked.escalation.model_copy(update={"next": call.say(advice)})


def review_of(call: Call, round_: Round) -> Review:
    requests, raised = call.store.requests.of_round(round_.id), call.store.escalations.get(round_.escalation)
    parts, is_panel = [_part(call, request) for request in requests], len(requests) > 1
    result = Review(
        status=rules.joint_status(requests),
        verdict=rules.joint_verdict(requests),
        id=round_.id,
        topic=round_.topic,
        round=round_.number,
        worktree=round_.worktree,
        warnings=[*map(call.say, round_.notes)],
        next=call.say(rules.after_round(round_, requests)),
    )
    if raised:
        result.escalation = shown(call, raised)
        result.next = result.escalation.next
        result.status = result.status if raised.escalation.decision else "needs_human"
    now = {each.id: each.finding for each in call.store.findings.of_topic(round_.topic)}
    for request in requests:
        whose = f"{request.peer}: " if is_panel else ""
        result.warnings += [whose + call.say(note) for note in request.notes]
        result.findings += request.answer.findings
    for finding in result.findings:
        finding.state, finding.reason = now[finding.id].state, now[finding.id].reason
    if not is_panel:
        return result.model_copy(update=parts[0].model_dump(exclude={"status", "verdict"}))
    reasons = [f"{each.reason};" if each.status == "pending" else each.reason for each in parts]
    verdicts = [f"{each.harness} {each.pane}: {each.verdict or each.status}" for each in parts]
    result.reviews, result.rationale = parts, "; ".join(verdicts)
    result.reason = " ".join(filter(None, reasons)) or None
    return result


def outstanding(call: Call) -> list[Outstanding]:
    """The worktree's reviews that are under way, and the caller's own that it has yet to read."""
    found = []
    for round_ in call.store.rounds.unread():
        mine, is_fresh = round_.driver == call.caller.key, time.time() - round_.created_at < FRESH_SECONDS
        if is_fresh and round_.worktree == call.worktree and (mine or not round_.finished):
            requests = call.store.requests.of_round(round_.id)
            waiting = {str(each.peer): each.why for each in requests if each.unfinished and each.why}
            why = next((each for each in waiting.values() if each.kind != "working"), Note("working"))
            stuck = [peer for peer, each in waiting.items() if each.is_stuck]
            state = round_.finished, round_.created_at, ", ".join(waiting), call.say(why), ", ".join(stuck)
            found.append(Outstanding(round_.id, mine, *state))
    return found


def reason_of(call: Call, request: Request) -> str | None:
    said = call.say(request.why) if request.why else None
    return f"{request.peer}: {said}" if request.unfinished else said


def _part(call: Call, request: Request) -> PeerReview:
    said = request.answer.model_dump(include={"verdict", "rationale", "source"})
    status, peer = rules.joint_status([request]), request.peer
    return PeerReview(
        status=status, pane=peer.pane, harness=peer.harness, reason=reason_of(call, request), **said
    )
