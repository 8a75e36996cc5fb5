"""What verdicts mean for a topic, and what the driver is told to do next."""

from collections.abc import Sequence

from crossagent.protocol.prompts import decision_line
from crossagent.protocol.records import NOT_STATED, Escalation, Finding, Positions, Review, Status, Verdict
from crossagent.protocol.state import Request, Round, Topic
from crossagent.protocol.text import shortened

IDLE_TOPIC_SECONDS = 3600
POSITION_LENGTH = 300
GRAVITY: tuple[Verdict, ...] = ("ESCALATE", "OBJECT", "ADJUST", "UNPARSED", "AGREE")
WHEN_STUCK = (
    "Waiting will not help: tell your user the reason. Then call wait_reply once they have acted, or cancel."
)


def has_lapsed(topic: Topic, branch: str | None, now: float) -> bool:
    return topic.branch != branch or now - topic.active_at > IDLE_TOPIC_SECONDS


def joint_verdict(requests: Sequence[Request]) -> Verdict | None:
    """The gravest verdict, but no AGREE while a peer has not answered."""
    given = [request.verdict if request.state == "answered" else None for request in requests]
    gravest = next((verdict for verdict in GRAVITY if verdict in given), None)
    return None if gravest == "AGREE" and None in given else gravest


def joint_status(requests: Sequence[Request]) -> Status:
    states = {request.state for request in requests}
    if any(request.unfinished for request in requests):
        return "pending"
    return "answered" if "answered" in states else "failed" if "failed" in states else "cancelled"


def uses_round(verdict: Verdict | None) -> bool:
    return verdict not in (None, "UNPARSED")


def is_deadlock(round_: Round, verdict: Verdict | None) -> bool:
    return verdict in ("ADJUST", "OBJECT") and round_.cap is not None and round_.number >= round_.cap


def says_the_same(old: Finding, new: Finding) -> bool:
    return (old.path, old.message) == (new.path, new.message)


def is_at_the_same_lines(old: Finding, new: Finding) -> bool:
    return old.path == new.path and old.line <= new.end_line and new.line <= old.end_line


def positions_after(topic: Topic, round_: Round, requests: Sequence[Request]) -> Positions:
    """What the human is shown. A side that stated no position is given its last words."""
    verdict = joint_verdict(requests)
    gravest = [request for request in requests if request.verdict == verdict]
    stated = gravest[0].positions or Positions()
    dissent = [request for request in requests if uses_round(request.verdict) and request.verdict != "AGREE"]
    words = " ".join(
        (f"{request.seat}: " if len(requests) > 1 else "")
        + shortened(request.rationale, POSITION_LENGTH // len(dissent))
        for request in dissent
    )
    if verdict == "ESCALATE":
        asked = [each.positions.question if each.positions else "" for each in gravest]
        question = "\n".join(filter(None, asked)) or shortened(gravest[0].rationale, POSITION_LENGTH)
    else:
        question = f'No agreement after {round_.number} rounds on "{topic.subject}". Which way do we go?'
    return Positions(
        question=question or NOT_STATED,
        driver=stated.driver or shortened(round_.message, POSITION_LENGTH),
        driver_cost=stated.driver_cost or NOT_STATED,
        peer=stated.peer or words or NOT_STATED,
        peer_cost=stated.peer_cost or NOT_STATED,
    )


def after_escalation(escalation: Escalation) -> str:
    if escalation.status == "decided":
        return f"{decision_line(escalation)} - go on that way, and do not reopen it."
    return (
        "Stop and pick no side: show your user the question, both positions and both costs; then call "
        "relay_decision with decision (accept: yours, reject: the peer's, answer: something else) and note "
        "(their words) once they answer in chat, or wait_decision while they decide in Neovim."
    )


def after_review(review: Review, cap: int | None) -> str:
    if review.escalation:
        return after_escalation(review.escalation)
    if review.status == "pending":
        return "No answer yet: call wait_reply, or repeat the same discuss; it is sent only once."
    if review.status == "failed":
        return "No round was used: tell your user the reason, then call discuss again or go on alone."
    if review.status == "cancelled":
        return "No round was used: call discuss when you want a review."
    last = "; the next round is the last" if cap and review.round == cap - 1 else ""
    return {
        "AGREE": "Go on: this topic is closed.",
        "ADJUST": f"Fix each point or rebut it with facts, then call discuss with only what changed{last}.",
        "OBJECT": f"Do not go on as it stands: fix it or argue with facts, then call discuss again{last}.",
        "UNPARSED": "The peer gave no verdict and no round was used: read its text, then call discuss again.",
    }.get(
        review.verdict or "", "Not every peer answered: call discuss for the missing one, or tell your user."
    )
